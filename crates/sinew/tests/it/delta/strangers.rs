//! Bytes that are damaged, or made to do harm.

use sinew::prelude::*;
use sinew::{Delta, Replay};

use super::game::{self, check_forged_delta, check_replay, replay_of, sealed};
use super::{empty, sent};
use crate::heap::allocated_bytes;
use crate::support::{A, assert_mentions};

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let bytes = sent(&empty(), &World::from_iter([A(1), A(2)]).snapshot().unwrap()).to_bytes();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(Delta::from_bytes(&changed).is_err() && Delta::from_bytes(&bytes[..at]).is_err());
    }
    assert_mentions(Delta::from_bytes(b"{\x1b[0m").unwrap_err(), &["not a Sinew delta", r"\x1b"]);
    assert_mentions(Delta::from_bytes(&[bytes[0], 2, 0]).unwrap_err(), &["version 2", "only up to 1"]);
    assert_mentions(Delta::from_bytes(&bytes[..40]).unwrap_err(), &["cut short"]);
}

#[test]
fn a_forged_delta_is_refused_or_gives_a_possible_world() {
    let (states, mut random) = (game::history(), fastrand::Rng::with_seed(1));
    let mut taken = 0;
    for pair in states.windows(2) {
        let (keyframe, true_bytes) =
            (sent(&empty(), &pair[0]).to_bytes(), sent(&pair[0], &pair[1]).to_bytes());
        let mut world = game::blank_world();
        for attempt in 0..150 {
            let mut bytes = true_bytes.clone();
            // The values come first, and the structure is where the rules are.
            let at = random.usize(bytes.len() / 3..bytes.len() - 8);
            bytes[at] = bytes[at].wrapping_add([1, 2, 255, 254, random.u8(..)][random.usize(..5)]);
            if attempt % 5 == 0 {
                check_replay(replay_of(&[keyframe.clone(), sealed(bytes.clone())]));
            }
            world.restore(&pair[0]).unwrap();
            taken += usize::from(check_forged_delta(&mut world, bytes));
        }
    }
    assert!((30..500).contains(&taken), "{taken}");
}

/// A delta from the empty world with this body.
fn forged(body: &[&[u8]]) -> Vec<u8> {
    sealed([&sent(&empty(), &empty()).to_bytes()[..18], &body.concat(), &[0; 8]].concat())
}

#[test]
fn shapes_past_their_limit_are_refused() {
    // Each type has one value, a record of one byte under a key of 90 letters, and a shape of its own.
    let shape = [&[94, 14, 1, 90][..], &[b'k'; 90], &[3]].concat();
    let long_number = |number: usize| [number as u8 | 0x80, (number >> 7) as u8 | 0x80, (number >> 14) as u8];
    let one_type = |number| [&[0, 1, b'A', 1, 1][..], &long_number(number), &shape, &[1, 7]].concat();
    let refusal = |count: usize| {
        let types: Vec<u8> = (1..=count).flat_map(one_type).collect();
        Delta::from_bytes(&forged(&[&long_number(count), &types])).unwrap_err().to_string()
    };
    let (below, past) = (refusal((4 << 20) / 94), refusal((4 << 20) / 94 + 1));
    assert!(below.contains("listed twice") && past.contains("limit of 4194304 bytes"), "{below}; {past}");
}

#[test]
fn a_huge_claim_allocates_nothing() {
    const HUGE: &[u8] = &[0xf0, 0xff, 0xff, 0xff, 0x0f];
    /// A list edit that gives no rows, to a list of none.
    const NOTHING: &[u8] = &[0, 0];
    const TYPE_A: &[u8] = &[1, 0, 1, b'A', 1];
    let bodies: [&[&[u8]]; 7] = [
        // Types, values, slots, free slots, rows, a far name, and removals.
        &[HUGE],
        &[TYPE_A, HUGE, &[1, 1, 3, 1, 0]],
        &[&[0], HUGE, &[0], NOTHING, &[0; 6]],
        &[&[0], NOTHING, HUGE, &[0], &[0; 6]],
        &[TYPE_A, &[0], NOTHING, NOTHING, &[0, 1, 1, 0], HUGE, &[0, 0], &[0; 4]],
        &[&[0], NOTHING, NOTHING, &[0, 0, 0, 1], HUGE, &[1, b'x', 0, 0]],
        &[TYPE_A, &[0], NOTHING, NOTHING, &[0, 0, 0, 0, 1, 0], HUGE, &[0, 0, 0, 0, 0]],
    ];
    let mut world = World::new();
    world.register::<A>();
    world.apply_delta(&Delta::from_bytes(&forged(&[&[0], NOTHING, NOTHING, &[0; 6]])).unwrap()).unwrap();
    for (number, body) in bodies.into_iter().enumerate() {
        let (bytes, start) = (forged(body), allocated_bytes());
        let delta = Delta::from_bytes(&bytes);
        assert_eq!(delta.is_ok(), number >= 2, "{number}: {delta:?}");
        assert!(delta.and_then(|delta| world.apply_delta(&delta)).is_err());
        assert!(Replay::from_bytes(replay_of(&[bytes])).unwrap().frame(0).is_err());
        assert!(allocated_bytes() - start < 64 << 10, "{number}");
    }
    let (file, start) = (game::replay_of_stored(&[(vec![0; 9], 1 << 29)]), allocated_bytes());
    assert_mentions(Replay::from_bytes(file).unwrap().frame(0).unwrap_err(), &["frame 0", "is damaged"]);
    assert!(allocated_bytes() - start < 64 << 10);
}

/// A sender whose types have the same names and fewer rules can make states that the mirror must not take.
#[test]
fn the_rules_of_the_mirrors_types_hold() -> Result<(), Error> {
    #[derive(Relation, Clone)]
    struct Follows;
    #[derive(Component, Clone)]
    #[component(sparse)]
    struct Traitor;
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(symmetric)]
    struct Wed(u8);
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(symmetric, exclusive, name = "Wed")]
    struct Faithful(u8);

    type Edit = fn(&mut World, [Entity; 3]) -> Result<(), Error>;
    let edits: [(Edit, &str); 4] = [
        (|world, [a, b, c]| world.relate(a, Follows, b).and(world.relate(a, Follows, c)), "is exclusive"),
        (|world, [a, b, _]| world.relate(a, Follows, b).and(world.relate(b, Follows, a)), "a cycle"),
        (|world, [a, b, c]| world.relate(a, Wed(0), b).and(world.relate(c, Wed(0), b)), "is exclusive"),
        (|world, [a, ..]| world.insert(a, (super::sample::Hero, Traitor)).map(drop), "only one of \"side\""),
    ];
    for (edit, cause) in edits {
        let ((mut sender, entities), mut mirror) = (crate::support::world_of(), super::sample::blank_world());
        mirror.register_relation::<Faithful>();
        edit(&mut sender, entities)?;
        assert_mentions(mirror.apply_delta(&sent(&empty(), &sender.snapshot()?)).unwrap_err(), &[cause]);
        assert!(mirror.is_empty());
    }
    Ok(())
}

#[test]
fn a_slot_that_is_listed_many_times_is_not_copied_each_time() -> Result<(), Error> {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct T(String);

    let mut world = World::from_iter([T("x".repeat(100_000))]);
    let base = world.snapshot()?;
    // The type and the one slot, and then a table of 256 rows that each hold that slot.
    let table: &[u8] = &[1, 1, 0, 0x80, 2, 4, 0, 0, 0, 0, 0];
    let mut bytes = forged(&[&[1, 0, 1, b'T', 1, 0], &[1, 0, 0, 0, 0], table, &[1; 255], &[0; 5]]);
    bytes[2..10].copy_from_slice(&base.state_hash()?.to_le_bytes());
    let bytes = sealed(bytes);
    let mut replay = Replay::from_bytes(replay_of(&[sent(&empty(), &base).to_bytes(), bytes.clone()]))?;

    let start = allocated_bytes();
    assert_mentions(
        world.apply_delta(&Delta::from_bytes(&bytes)?).unwrap_err(),
        &["slot 0 is put in two places"],
    );
    assert_mentions(replay.frame(1).unwrap_err(), &["slot 0 is put in two places"]);
    assert!(allocated_bytes() - start < 4 << 20);
    Ok(())
}
