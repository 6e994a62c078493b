//! After any edits, losses and late joins, a mirror equals the server and can take over from it.

use proptest::prelude::*;
use sinew::prelude::*;
use sinew::save::SaveFile;
use sinew::{Recorder, Replay};

use super::game::{self, Edit, KINDS_OF_EDIT, edit};
use super::{empty, saved, sent};
use crate::property::{check, sequence};

#[derive(Clone, Debug)]
enum Step {
    Edit(Edit),
    /// A frame ends, and each mirror whose bit is set gets its packet.
    Send(u8),
    /// A mirror gives way to a new one.
    Join(usize),
    /// The server goes back so many frames.
    Rewind(usize),
    /// A mirror that is up to date becomes the server, and the old server goes on beside it as a check.
    TakeOver,
}

fn steps(len: usize) -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        50 => (0..KINDS_OF_EDIT, 0..=u16::MAX, 0..=u16::MAX).prop_map(Step::Edit),
        8 => (0..4_u8).prop_map(Step::Send),
        1 => (0..2_usize).prop_map(Step::Join),
        1 => (0..4_usize).prop_map(Step::Rewind),
        1 => Just(Step::TakeOver),
    ];
    sequence(step, len)
}

/// A world, and the server's snapshot of the last state that it has acknowledged.
struct Mirror(World, Snapshot);

impl Mirror {
    fn new() -> Mirror {
        Mirror(game::blank_world(), empty())
    }

    fn catch_up(&mut self, now: &Snapshot) {
        let (delta, own_before) = (sent(&self.1, now), self.0.snapshot().unwrap());
        self.0.apply_delta(&delta).unwrap();
        // Its tables and links lie elsewhere, and its pages have another history.
        assert_eq!(own_before.delta(&self.0.snapshot().unwrap()).unwrap().to_bytes(), delta.to_bytes());
        self.1 = now.clone();
    }
}

fn play(crowd: u16, steps: Vec<Step>) {
    let (mut server, mut former) = (game::world(crowd), None::<World>);
    let mut mirrors = [Mirror::new(), Mirror::new()];
    let (mut frames, mut recorder) = (vec![server.snapshot().unwrap()], Recorder::new(Vec::new()).unwrap());
    recorder.record(&frames[0]).unwrap();
    for step in steps.into_iter().chain([Step::Send(3)]) {
        match step {
            Step::Edit(change) => {
                former.iter_mut().chain([&mut server]).for_each(|world| edit(world, change))
            }
            Step::Send(delivered) => {
                let now = frames.push_mut(server.snapshot().unwrap());
                recorder.record(now).unwrap();
                let mirrors = mirrors.iter_mut().zip([1, 2]).filter(|(_, bit)| delivered & bit != 0);
                mirrors.for_each(|(mirror, _)| mirror.catch_up(now));
                assert!(former.iter().all(|former| former.state_hash() == now.state_hash()));
            }
            Step::Join(which) => mirrors[which] = Mirror::new(),
            Step::Rewind(back) => {
                let then = &frames[frames.len().saturating_sub(back + 1)];
                former.iter_mut().chain([&mut server]).for_each(|world| world.restore(then).unwrap());
            }
            Step::TakeOver => {
                mirrors[0].catch_up(&server.snapshot().unwrap());
                let heir = std::mem::replace(&mut mirrors[0], Mirror::new()).0;
                former = Some(std::mem::replace(&mut server, heir));
            }
        }
    }
    // Saves are compared too, since they do not rest on the hashes that pages keep.
    let expected = saved(&server);
    assert!(mirrors.iter().map(|mirror| &mirror.0).chain(&former).all(|world| saved(world) == expected));

    let mut replay = Replay::from_bytes(recorder.into_inner()).unwrap();
    for frame in [frames.len() / 2, frames.len() - 1] {
        assert_eq!(replay.frame(frame).unwrap().differences(&SaveFile::of(&frames[frame]).unwrap()), [""; 0]);
    }
}

#[test]
fn in_a_small_world() {
    check(16, steps(150), |steps| play(4, steps));
}

#[test]
fn in_a_world_of_several_pages() {
    check(4, steps(100), |steps| play(1020, steps));
}

#[test]
fn links_keep_both_their_orders() {
    let edits = (prop::sample::select(&[2, 14, 14, 14, 15, 16, 17, 21, 21, 22, 23, 0]), 0..27_u16, 0..4_u16);
    let step = prop_oneof![6 => edits.prop_map(Step::Edit), 1 => (0..4_u8).prop_map(Step::Send)];
    check(15, sequence(step, 150), |steps| play(5, steps));
}
