//! A delta costs what changed, in bytes and in memory.

use std::cell::Cell;

use sinew::prelude::*;

use super::{empty, sent};
use crate::heap::allocated_bytes;
use crate::support::{A, B, Ping, Sparse, Tag};

const CROWD: i32 = 20_000;

/// One parent, whose children have been given readers, a backlog of events and a name.
fn crowded() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let parent = world.spawn(());
    let crowd = world.spawn_batch((0..CROWD).map(|n| (A(n), B(n))));
    crowd.iter().for_each(|&child| world.relate(child, ChildOf, parent).unwrap());
    world.set_name(crowd[15_000], "Far").unwrap();
    world.reader("idle").query::<(), Changed<A>>();
    world.reader("idle").events::<Ping>().count();
    world.query_mut::<&mut A>().for_each(|a| a.0 += 1);
    world.send_all((0..CROWD).map(Ping));
    (world, crowd)
}

#[test]
fn a_small_edit_to_a_large_world_is_small() -> Result<(), Error> {
    let ((mut server, crowd), mut mirror) = (crowded(), World::new());
    mirror.register::<Tag>();
    mirror.register::<Sparse>();
    mirror.restore(&server.snapshot()?)?;
    let parent = server.target::<ChildOf>(crowd[0]).unwrap();
    // Each with the most that it may allocate, in KiB. A copy of the world's links alone would take 470.
    let edits: [(&dyn Fn(&mut World), usize); 10] = [
        (&|_| {}, 20),
        (&|world| _ = world.insert(crowd[9000], A(-1)), 30),
        (&|world| _ = world.insert(crowd[10], (Tag, Sparse(1))), 100),
        (&|world| _ = world.despawn(crowd[700]), 250),
        (&|world| _ = world.spawn_child(parent, (A(0), B(0))), 200),
        (&|world| _ = (world.despawn(crowd[5000]), world.spawn_child(parent, (A(0), B(0)))), 300),
        // The first makes the queue grow.
        (&|world| world.send(Ping(0)), 200),
        (&|world| world.send(Ping(0)), 30),
        (&|world| world.query_mut::<&mut B>().for_each(|b| b.0 = b.0.max(1)), 40),
        (&|world| _ = world.reorder::<ChildOf>(crowd[12_000], parent, 3), 4000),
    ];
    _ = (server.snapshot()?.state_hash(), mirror.snapshot()?.state_hash());
    for (number, (edit, most)) in edits.into_iter().enumerate() {
        let before = server.snapshot()?;
        edit(&mut server);
        let (after, start) = (server.snapshot()?, allocated_bytes());
        let delta = sent(&before, &after);
        mirror.apply_delta(&delta)?;
        let (allocated, size) = ((allocated_bytes() - start) >> 10, delta.to_bytes().len());
        assert!(size < 200 && allocated <= most, "edit {number}: {size} bytes, {allocated} KiB");
    }
    Ok(())
}

#[test]
fn an_entity_that_moves_does_not_send_what_it_had() -> Result<(), Error> {
    let mut world = World::new();
    let book = world.spawn(super::sample::Mind::Asleep);
    world.insert(
        book,
        super::sample::Pack { label: "long ".repeat(500), ..super::sample::packs()[0].clone() },
    )?;
    let before = world.snapshot()?;
    world.insert(book, Tag)?;
    assert!(sent(&empty(), &before).to_bytes().len() > 2500);
    assert!(sent(&before, &world.snapshot()?).to_bytes().len() < 100);
    Ok(())
}

thread_local!(static VISITS: Cell<usize> = const { Cell::new(0) });

fn counted<S: serde::Serializer>(number: &u64, to: S) -> Result<S::Ok, S::Error> {
    VISITS.set(VISITS.get() + 1);
    to.serialize_u64(*number)
}

#[derive(Component, Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Counted(#[serde(serialize_with = "counted")] u64);

/// For long enough that every page gets a new ground several times.
#[test]
fn scattered_writes_cost_their_rows_and_not_their_pages() -> Result<(), Error> {
    let (mut server, mut mirror) = (World::new(), World::new());
    mirror.register::<Counted>();
    let all = server.spawn_batch((0..4096).map(Counted));
    let mut before = server.snapshot()?;
    mirror.apply_delta(&sent(&empty(), &before))?;
    let mut rng = fastrand::Rng::with_seed(1);
    for frame in 0..60 {
        for page in all.chunks(512) {
            let row = if frame / 10 == 3 { 7 } else { rng.usize(..512) };
            server.get_mut::<Counted>(page[row]).unwrap().0 += 1;
        }
        let after = server.snapshot()?;
        VISITS.set(0);
        mirror.apply_delta(&sent(&before, &after))?;
        assert!(VISITS.get() < 8 * 12, "frame {frame}: {}", VISITS.get());
        before = after;
    }
    assert!(all.iter().all(|&entity| mirror.get::<Counted>(entity) == server.get(entity)));

    // A world with no patches agrees on the hash that they led to.
    mirror.read_from(&super::saved(&server)[..])?;
    assert_eq!(mirror.state_hash(), before.state_hash());
    Ok(())
}
