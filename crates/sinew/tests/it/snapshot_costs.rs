//! Snapshots and restores cost the work, and not the world.

use crate::heap::{allocated_bytes, held_bytes};
use crate::support::*;
use sinew::prelude::*;
use sinew::reflect::View;

fn allocated(work: impl FnOnce()) -> usize {
    let before = allocated_bytes();
    work();
    allocated_bytes() - before
}

/// A world whose first table is empty, so that no other world numbers its tables alike.
fn crowd() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let passing = world.spawn(Tag);
    world.despawn(passing).unwrap();
    let entities = world.spawn_batch((0..100_000).map(A));
    (world, entities)
}

/// Rolls back to the snapshot again and again, with frames and other snapshots in between.
fn assert_only_the_first_restore_copies(world: &mut World, snapshot: &Snapshot, entities: &[Entity]) {
    assert!(allocated(|| world.restore(snapshot).unwrap()) > 1_000_000);
    for &entity in &entities[..3] {
        let bytes = allocated(|| {
            world.insert(entity, B(1)).unwrap();
            let later = world.snapshot().unwrap();
            for frame in [snapshot, &later, snapshot] {
                world.restore(frame).unwrap();
                assert_eq!(world.get::<B>(entity), frame.get(entity));
            }
        });
        assert!(bytes < 100_000, "{bytes}");
    }
    assert!(entities.iter().all(|&entity| world.get::<A>(entity) == snapshot.get(entity)));
}

#[test]
fn only_the_first_restore_after_shrinking_copies_the_world() {
    let (mut world, entities) = crowd();
    let snapshot = world.snapshot().unwrap();
    world.shrink_to_fit();
    assert_only_the_first_restore_copies(&mut world, &snapshot, &entities);
}

#[test]
fn only_the_first_restore_of_another_worlds_snapshots_copies_the_world() {
    let (mut leader, entities) = crowd();
    let mut follower = World::from_iter([B(0)]);
    follower.spawn(C(0));
    assert_only_the_first_restore_copies(&mut follower, &leader.snapshot().unwrap(), &entities);
    for &entity in &entities[..3] {
        leader.insert(entity, C(1)).unwrap();
        let next = leader.snapshot().unwrap();
        let bytes = allocated(|| follower.restore(&next).unwrap());
        assert!(bytes < 100_000, "{bytes}");
        assert_eq!(follower.get(entity), Some(&C(1)));
    }
}

#[test]
fn snapshots_that_give_one_number_to_different_tables_are_restored_in_turn() {
    let mut origin = World::new();
    let entities = origin.spawn_batch((0..1500).map(A));
    let common = origin.snapshot().unwrap();
    let fork = |edit: fn(&mut World, Entity)| {
        let mut world = World::new();
        world.restore(&common).unwrap();
        edit(&mut world, entities[1499]);
        world.snapshot().unwrap()
    };
    let forks =
        [fork(|world, last| _ = world.insert(last, B(1))), fork(|world, last| _ = world.insert(last, C(2)))];
    let mut world = World::from_iter([Tag]);
    for snapshot in [&forks[0], &forks[1], &common, &forks[0]] {
        world.restore(snapshot).unwrap();
        for &entity in &entities {
            assert_eq!(
                (world.get::<A>(entity), world.get::<B>(entity), world.get::<C>(entity)),
                (snapshot.get(entity), snapshot.get(entity), snapshot.get(entity))
            );
        }
    }
}

#[test]
fn a_sparse_value_a_link_and_a_name_on_the_millionth_entity_cost_a_page_each() -> Result<(), Error> {
    let mut world = World::new();
    let entities = world.spawn_batch(std::iter::repeat_n((), 1_000_000));
    let (first, last) = (entities[0], entities[999_999]);
    let bare = world.snapshot()?;
    let before = held_bytes();
    world.insert(last, Sparse(1))?;
    world.relate(last, ChildOf, first)?;
    world.set_name(last, "last")?;
    let full = world.snapshot()?;
    for snapshot in [&bare, &full] {
        world.restore(snapshot)?;
        let held = held_bytes() - before;
        assert!(held < 150_000, "{held}");
        assert_eq!(world.get::<Sparse>(last), snapshot.get(last));
        assert_eq!(world.target::<ChildOf>(last), snapshot.target::<ChildOf>(last));
    }
    assert_eq!((world.remove(last), world.name(last)), (Some(Sparse(1)), Some("last")));
    Ok(())
}

/// Writes both columns, and keeps a snapshot in place of an older one.
fn play_frames(world: &mut World, kept: &mut [Option<Snapshot>; 4], frames: usize) {
    for frame in 0..frames {
        world.query_mut::<(&mut A, &mut B)>().for_each(|(a, b)| (a.0, b.0) = (a.0 + 1, b.0 - 1));
        kept[frame % 4] = None;
        kept[frame % 4] = Some(world.snapshot().unwrap());
    }
}

#[test]
fn a_snapshot_takes_the_memory_of_one_that_was_dropped() {
    let mut world = World::from_iter((0..1000).map(|n| (A(n), B(n))));
    let (entity, mut kept) = (world.entities().last().unwrap(), Default::default());
    play_frames(&mut world, &mut kept, 8);
    // Each frame has 8,000 bytes of values.
    let bytes = allocated(|| play_frames(&mut world, &mut kept, 12));
    assert!(bytes < 12 * 1000, "{bytes}");
    for (frame, snapshot) in (17..).zip(kept.iter().flatten()) {
        assert_eq!(
            (snapshot.get(entity), snapshot.get(entity)),
            (Some(&A(999 + frame)), Some(&B(999 - frame)))
        );
    }
}

#[test]
fn no_memory_of_snapshots_is_kept_once_their_world_is_gone() {
    let play = |world_goes_first: bool| {
        let (mut world, mut kept) = (World::from_iter((0..1000).map(|n| (A(n), B(n)))), Default::default());
        play_frames(&mut world, &mut kept, 8);
        if world_goes_first { drop((world, kept)) } else { drop((kept, world)) }
    };
    // What is made once for the process is made on another thread.
    std::thread::spawn(move || play(true)).join().unwrap();
    let before = held_bytes();
    for world_goes_first in [false, true] {
        play(world_goes_first);
        assert_eq!(held_bytes(), before);
    }
}

#[test]
fn a_thread_keeps_a_bounded_part_of_a_dropped_history_and_none_once_it_shrinks() {
    let mut world = World::from_iter((0..100_000).map(|n| (A(n), B(n))));
    let all: Vec<_> = world.entities().collect();
    let held_after_history = |world: &mut World| {
        let mut history = History::new(20);
        for _ in 0..20 {
            // Every other page is copied by itself.
            all.chunks(512)
                .step_by(2)
                .flatten()
                .for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 += 1);
            history.record(world).unwrap();
        }
        drop(history);
        held_bytes()
    };
    world.shrink_to_fit();
    let bare = held_bytes();
    let with_spares = held_after_history(&mut world);
    // Dropping any world frees the thread's spare memory.
    drop(World::new());
    let spare = with_spares - held_bytes();
    assert!((100_000..=256 << 10).contains(&spare), "{spare}");
    held_after_history(&mut world);
    world.shrink_to_fit();
    assert!(held_bytes() - bare < 20_000, "{}", held_bytes() - bare);
}

#[cfg(feature = "serde")]
#[test]
fn checksums_keep_chains_of_patches_short_but_leave_a_few_rows_cheap() {
    // The most that one snapshot adds, when each frame writes so many rows, this far from the last frame's.
    let dearest = |writes: usize, stride: usize, checksums: bool| {
        let mut world = World::new();
        let all = world.spawn_batch((0..512).map(A));
        let (mut kept, mut most) = (vec![world.snapshot().unwrap()], 0);
        kept.reserve(6);
        for frame in 0..6 {
            if checksums {
                kept[frame].checksum().unwrap();
            }
            all[frame * stride..][..writes]
                .iter()
                .for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 += 1);
            most = most.max(allocated(|| kept.push(world.snapshot().unwrap())));
        }
        most
    };
    let page = 512 * size_of::<A>();
    for (writes, stride, checksums) in [(3, 3, true), (30, 0, true), (20, 20, false)] {
        assert!(dearest(writes, stride, checksums) < page, "{writes}");
    }
    assert!(dearest(20, 20, true) > page);
}

#[test]
fn snapshots_that_share_pages_are_read_and_dropped_on_many_threads() {
    let marker = std::sync::Arc::new(());
    #[derive(Component, Clone)]
    struct Counted(#[allow(dead_code, reason = "only its drop matters")] std::sync::Arc<()>);

    let mut world = World::new();
    let all = world.spawn_batch((0..2000).map(|n| (A(n), Counted(marker.clone()))));
    std::thread::scope(|scope| {
        for &entity in all.iter().step_by(250) {
            world.insert(entity, (A(-1), Counted(marker.clone()))).unwrap();
            let snapshot = world.snapshot().unwrap();
            scope.spawn(move || {
                let mut copy = World::new();
                copy.restore(&snapshot).unwrap();
                drop(snapshot);
                assert_eq!(copy.snapshot().unwrap().get(entity), Some(&A(-1)));
            });
        }
        drop(world);
    });
    assert_eq!(std::sync::Arc::strong_count(&marker), 1);
}

#[test]
fn listing_an_entitys_components_allocates_only_the_list() {
    let mut world = World::new();
    let entity = world.spawn((A(1), B(2), Sparse(3), SparseTag));
    let snapshot = world.snapshot().unwrap();
    let mut names = Vec::new();
    let bytes = allocated(|| names = snapshot.components(entity));
    assert_eq!(
        (bytes, &names[..]),
        (names.capacity() * size_of::<&str>(), &["A", "B", "Sparse", "SparseTag"][..])
    );
}

#[test]
fn a_restore_whose_clone_panics_registers_nothing() {
    mod theirs {
        #[derive(sinew::Component)]
        pub struct Fragile(pub u8);
        impl Clone for Fragile {
            fn clone(&self) -> Fragile {
                Fragile(self.0.checked_sub(1).expect("no clones are left"))
            }
        }
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Fragile(u8);

    let mut other = World::from_iter([(theirs::Fragile(1), A(1), Sparse(2))]);
    other.send(Ping(1));
    let snapshot = other.snapshot().unwrap();
    let mut world = World::from_iter([B(1)]);
    let report = View::from(&world).report().to_string();
    assert_mentions(panic_message(|| world.restore(&snapshot)), &["no clones are left"]);
    assert_eq!(View::from(&world).report().to_string(), report);
    // The name is still free.
    let entity = world.spawn((Fragile(5), A(1), Sparse(2)));
    assert_eq!(world.snapshot().unwrap().get(entity), Some(&Fragile(5)));
}

#[test]
fn shrinking_gives_back_the_plans_of_prefabs() -> Result<(), Error> {
    let held = |is_planned: bool| {
        let (mut world, before) = (World::new(), crate::heap::held_bytes());
        for _ in 0..300 {
            let prefab = world.spawn_prefab(A(0));
            world.spawn_child(prefab, (B(0), Prefab))?;
            if is_planned { world.instantiate(prefab) } else { world.clone_entity(prefab) }?;
        }
        world.clear();
        world.shrink_to_fit();
        Ok::<_, Error>(crate::heap::held_bytes() - before)
    };
    let (planned, unplanned) = (held(true)?, held(false)?);
    assert!(planned < unplanned + 20_000, "{planned} and {unplanned}");
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_load_clones_no_component_or_resource_and_leaves_a_world_that_rewinds() -> Result<(), Error> {
    use std::cell::Cell;
    thread_local!(static CLONES: Cell<usize> = const { Cell::new(0) });

    #[derive(Component, Resource, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Label(String);
    impl Clone for Label {
        fn clone(&self) -> Label {
            CLONES.set(CLONES.get() + 1);
            Label(self.0.clone())
        }
    }
    let labelled = |count: i32| {
        let mut world = World::from_iter((0..count).map(|n| (Label(n.to_string()), A(n), Sparse(n))));
        world.insert_resource(Label(count.to_string()));
        world
    };
    let sum =
        |world: &World| world.query::<(&A, &Sparse)>().iter().map(|(a, sparse)| a.0 + sparse.0).sum::<i32>();
    let (saved, mut bytes) = (labelled(1024), Vec::new());
    saved.write_to(&mut bytes, Format::Binary)?;
    // Its columns must grow, are just long enough, or have room to spare.
    for count in [1, 1024, 3000] {
        let mut world = labelled(count);
        let (before, old_sum) = (world.snapshot()?, sum(&world));
        CLONES.set(0);
        world.read_from(&bytes[..])?;
        assert_eq!((CLONES.get(), sum(&world), world.checksum()), (0, sum(&saved), saved.checksum()));
        let loaded = world.snapshot()?;
        world.spawn((Label(String::new()), A(1), Sparse(1)));
        for (snapshot, expected) in [(&before, old_sum), (&loaded, sum(&saved))] {
            world.restore(snapshot)?;
            assert_eq!((sum(&world), world.checksum()), (expected, snapshot.checksum()));
        }
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_query_finds_the_moved_columns_of_a_load_that_a_drop_cut_short() -> Result<(), Error> {
    #[derive(Resource, Clone, serde::Serialize, serde::Deserialize)]
    struct Fuse(bool);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(!self.0, "the fuse blew");
        }
    }
    let sum = |world: &World| world.query::<&A>().iter().map(|a| a.0).sum::<i32>();
    let (mut world, mut bytes) = (World::new(), Vec::new());
    World::from_iter([A(2); 1024]).write_to(&mut bytes, Format::Binary)?;
    world.spawn_batch([A(1); 1024]);
    world.insert_resource(Fuse(true));
    assert_eq!(sum(&world), 1024);
    assert_mentions(panic_message(|| world.read_from(&bytes[..])), &["the fuse blew"]);
    assert_eq!(sum(&world), 2048);
    Ok(())
}
