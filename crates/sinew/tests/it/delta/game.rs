//! A world that uses every store, the edits that a game makes to it, and what must hold of bytes from a stranger.
//! The fuzzers use it too.

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::reflect::Fields;
use sinew::save::SaveFile;
use sinew::{Delta, Replay};

use super::sample::{self, Allied, Follows, Health, Hero, Mind, Owes, Poisoned, Position, Shout, Traitor};

/// `Copy`, so that its pages are patched.
#[derive(Component, Resource, Event, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed(pub u16, pub Option<f32>);

/// It has a field and no bytes.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Hollow(());

/// It has no field, and yet a column.
#[derive(Component, Clone)]
pub struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(symmetric, exclusive)]
pub struct Wed(String);

/// It knows the Rust types, and none that is defined at run time.
pub fn blank_world() -> World {
    let mut world = sample::blank_world_v2();
    world.register::<Speed>();
    world.register::<Hollow>();
    world.register::<Guard>();
    world.register_resource::<Speed>();
    world.register_event::<Speed>();
    world.register_relation::<Wed>();
    world
}

/// The world of the save fixtures, with so many more entities.
pub fn world(crowd: u16) -> World {
    let mut world = blank_world();
    world.restore(&sample::world_v2().unwrap().snapshot().unwrap()).unwrap();
    world.spawn_batch((0..crowd).map(|n| (Speed(n, None), Health(n.into()))));
    world
}

pub const KINDS_OF_EDIT: u8 = 36;

/// A kind of edit, and two numbers that choose its entities and values.
pub type Edit = (u8, u16, u16);

/// An edit that the world refuses does nothing.
pub fn edit(world: &mut World, (kind, first, second): Edit) {
    // Links and names meet among a few, and values are spread over all.
    let among = if (14..26).contains(&kind) { 9 } else { usize::MAX }.min(world.len().max(1));
    let [Some(a), Some(b)] = [first, second].map(|n| world.entities().nth(usize::from(n) % among)) else {
        return drop(world.spawn_batch((0..5).map(Health)));
    };
    let (small, reader) = (second % 4, ["hud", "map"][usize::from(first % 2)]);
    match kind {
        0 => _ = world.spawn((Speed(second, Some(-0.0)), Health(1))),
        1 => _ = world.spawn_child(a, (Position { x: 0.5, y: f32::from(small) }, Hollow(()), Guard)),
        2 | 3 => _ = world.despawn(a),
        4 => _ = world.insert(a, Speed(small, None)),
        5 => _ = world.insert(a, Mind::Hunting { prey: b, grudge: a }),
        6 => _ = world.insert(a, (Poisoned(small as u8), Guard)),
        7 if small < 2 => _ = world.insert(a, Hero),
        7 => _ = world.insert(a, Traitor),
        8 => _ = world.remove::<Speed>(a),
        9 => _ = (world.remove::<Poisoned>(a), world.remove::<Health>(b)),
        10 => world.query_mut::<&mut Speed>().for_each(|speed| speed.0 ^= u16::from(speed.0 % 7 == small)),
        11 => world.query_mut::<Mut<Speed>>().for_each(|mut speed| {
            if speed.0 % 61 == second % 61 {
                speed.1 = Some(first.into());
            }
        }),
        12 => _ = world.spawn_batch((0..second % 80).map(|n| (Speed(n, None), Health(2)))),
        13 => {
            let kept = world.snapshot().unwrap();
            _ = (world.despawn(a), world.spawn(()));
            let heir = world.entities().find(|other| other.index() == a.index());
            heir.inspect(|&heir| _ = world.despawn(heir));
            _ = world.restore_entity(a, &kept);
        }
        14 | 15 => _ = world.relate(a, Owes((first / 9 % 3).into()), b),
        16 => _ = world.unrelate::<Owes>(a, b),
        17 => _ = world.relate(a, ChildOf, b),
        18 => _ = (world.relate(a, Follows, b), world.unrelate::<ChildOf>(b, a)),
        19 => _ = (world.unrelate::<Allied>(a, b), world.relate(a, Allied, b)),
        20 => _ = world.relate(a, Wed(format!("year {small}")), b),
        21 => {
            let creditor = world.targets::<Owes>(a).next_back();
            creditor.inspect(|&creditor| _ = world.reorder::<Owes>(a, creditor, small.into()));
        }
        22 => _ = world.target::<ChildOf>(a).map(|parent| world.reorder::<ChildOf>(a, parent, small.into())),
        23 => {
            let creditor = world.target::<Owes>(a);
            if let Some((creditor, Ok(Some(debt)))) = creditor.map(|to| (to, world.unrelate::<Owes>(a, to))) {
                world.relate(a, debt, creditor).unwrap();
            }
        }
        24 => _ = world.set_name(a, ["Ada", "Bo", "Cy", "Hero"][usize::from(small)]),
        25 => _ = world.remove_name(a),
        26 if small == 0 => _ = world.remove_resource::<Speed>(),
        26 => _ = world.insert_resource(Speed(small, None)),
        27 => _ = (world.send(Shout(format!("{second}!"))), world.send(Speed(small, None))),
        28 => _ = world.reader(reader).events::<Shout>().count(),
        29 => _ = world.reader(reader).query::<Entity, Changed<Speed>>().into_iter().count(),
        30 => {
            _ = world
                .reader(reader)
                .query::<Entity, Or<(Added<Poisoned>, Changed<Health>)>>()
                .into_iter()
                .count()
        }
        31 => _ = world.reader(reader).removed::<Speed>().count(),
        32 if small == 0 => _ = world.forget_reader(reader),
        32 => _ = Schedule::new().run(world),
        33 => {
            world.define_component("mod.Mana", &Fields::parse(r#"{"now": "u16"}"#).unwrap()).unwrap();
            world.insert_json(a, "mod.Mana", &format!(r#"{{"now": {small}}}"#)).unwrap();
        }
        34 => _ = world.remove_by_stable_name(a, "mod.Mana"),
        _ => world.shrink_to_fit(),
    }
}

/// The sample world, and the same after each round of edits. Together they make every kind of edit.
pub fn history() -> Vec<Snapshot> {
    let mut world = world(3);
    let mut frames = vec![world.snapshot().unwrap()];
    for round in 0..4 {
        for kind in (0..KINDS_OF_EDIT).filter(|kind| kind % 2 == round % 2) {
            edit(&mut world, (kind, u16::from(kind + round) * 5, u16::from(kind * 3 + round) % 7));
        }
        frames.push(world.snapshot().unwrap());
    }
    frames
}

/// A delta's bytes with a true hash in place of their last eight.
pub fn sealed(mut delta: Vec<u8>) -> Vec<u8> {
    delta.truncate(delta.len().saturating_sub(8));
    delta.extend(xxhash_rust::xxh3::xxh3_64(&delta).to_le_bytes());
    delta
}

/// Applies a delta whose hashes are all put right, as a stranger could do. It is refused with a printable message and
/// the world as it was, or gives a world that a save can hold. Says whether it was taken.
pub fn check_forged_delta(world: &mut World, mut bytes: Vec<u8>) -> bool {
    let start = world.state_hash().unwrap();
    bytes.resize(bytes.len().max(26), 0);
    bytes[2..10].copy_from_slice(&start.to_le_bytes());
    let mut apply =
        |bytes: &[u8]| Delta::from_bytes(&sealed(bytes.to_vec())).and_then(|delta| world.apply_delta(&delta));
    let outcome = apply(&bytes).or_else(|error| {
        let message = error.to_string();
        let Some(rest) = message.strip_prefix("the delta leads to the state ") else { return Err(error) };
        let end: u64 = rest.split(' ').next().unwrap().parse().unwrap();
        bytes[10..18].copy_from_slice(&end.to_le_bytes());
        apply(&bytes).unwrap();
        Ok(())
    });
    if let Err(error) = outcome {
        assert!(!error.to_string().contains(char::is_control));
        assert_eq!(world.state_hash(), Ok(start));
        return false;
    }
    let (mut saved, mut loaded) = (Vec::new(), blank_world());
    world.write_to(&mut saved, Format::Binary).unwrap();
    loaded.read_from(&saved[..]).unwrap();
    assert_eq!(loaded.state_hash(), world.state_hash());
    for entity in world.entities() {
        assert_eq!(world.path(entity).and_then(|path| world.lookup(&path)), Some(entity));
    }
    true
}

/// A replay of deltas that need not be well formed, stored as LZ4 literals. The first is a keyframe.
pub fn replay_of(deltas: &[Vec<u8>]) -> Vec<u8> {
    let literals = |delta: &Vec<u8>| {
        let mut stored = vec![(delta.len().min(15) as u8) << 4];
        if let Some(rest) = delta.len().checked_sub(15) {
            stored.extend(std::iter::repeat_n(255, rest / 255).chain([(rest % 255) as u8]));
        }
        ([&stored[..], delta].concat(), delta.len())
    };
    replay_of_stored(&Vec::from_iter(deltas.iter().map(literals)))
}

/// A replay with true hashes around frames of any stored bytes, each with the length that it claims to unpack to.
pub fn replay_of_stored(frames: &[(Vec<u8>, usize)]) -> Vec<u8> {
    let mut file = b"\x89SINRP\r\n\x01\0\0\0".to_vec();
    for ((stored, len), frame) in frames.iter().zip(0..) {
        let hash = |bytes: &[u8]| xxhash_rust::xxh3::xxh3_64_with_seed(bytes, frame) as u32;
        let words = [stored.len() as u32, *len as u32 | u32::from(frame == 0) << 31, hash(stored)];
        let words = words.map(u32::to_le_bytes).concat();
        file.extend([&words[..], &hash(&words).to_le_bytes(), stored].concat());
    }
    file
}

/// Each frame is refused with a printable message, or is a save that opens again.
pub fn check_replay(bytes: Vec<u8>) {
    let Ok(mut replay) = Replay::from_bytes(bytes) else { return };
    let mut world = blank_world();
    for frame in (0..replay.len()).take(8) {
        match replay.frame(frame) {
            Ok(file) => {
                let mut saved = Vec::new();
                file.write_to(&mut saved, Format::Binary).unwrap();
                assert_eq!(SaveFile::from_bytes(&saved).unwrap().differences(&file), [""; 0]);
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        }
        let before = world.state_hash();
        assert!(replay.load(frame, &mut world).is_ok() || world.state_hash() == before);
    }
}
