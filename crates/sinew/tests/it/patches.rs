//! Snapshots of scattered writes, whose pages are patches over earlier ones.

use crate::heap::held_bytes;
use crate::property::{check, sequence};
use crate::support::*;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::Index;
use sinew::prelude::*;

type State = Vec<(Entity, Option<A>, Option<B>, Option<Sparse>)>;

fn state_of(world: &World) -> State {
    let copied =
        |entity| (entity, world.get(entity).copied(), world.get(entity).copied(), world.get(entity).copied());
    world.entities().map(copied).collect()
}

fn state_in(snapshot: &Snapshot) -> State {
    let copied = |entity| {
        (entity, snapshot.get(entity).copied(), snapshot.get(entity).copied(), snapshot.get(entity).copied())
    };
    snapshot.entities().map(copied).collect()
}

/// The ways in which a row comes to differ, most of which keep its table's length.
#[derive(Clone, Copy, Debug)]
enum Scribble {
    GetMut,
    Insert,
    ThroughQuery,
    Neighbours,
    Respawn,
    Reinsert,
    Newcomer { leaves: bool },
    Spawn,
    Despawn,
    WholeColumn,
}

fn scribbles() -> impl Strategy<Value = Vec<(Scribble, Index, i32)>> {
    let scribble = prop_oneof![
        8 => Just(Scribble::GetMut),
        6 => Just(Scribble::Insert),
        5 => Just(Scribble::ThroughQuery),
        4 => Just(Scribble::Neighbours),
        5 => Just(Scribble::Respawn),
        5 => Just(Scribble::Reinsert),
        4 => any::<bool>().prop_map(|leaves| Scribble::Newcomer { leaves }),
        1 => Just(Scribble::Spawn),
        1 => Just(Scribble::Despawn),
        1 => Just(Scribble::WholeColumn),
    ];
    vec((scribble, any::<Index>(), any::<i32>()), 0..6)
}

fn scribble(world: &mut World, (how, whom, value): (Scribble, Index, i32)) {
    let entity = world.entities().nth(whom.index(world.len())).unwrap();
    let is_near = |other: Entity| other.index().abs_diff(entity.index()) < 3;
    match how {
        Scribble::GetMut => world.get_mut::<A>(entity).unwrap().0 = value,
        Scribble::Insert => world.insert(entity, (A(value), Sparse(value))).unwrap(),
        Scribble::ThroughQuery => world.query_mut::<&mut A>().get_mut(entity).unwrap().0 = value,
        Scribble::Neighbours => {
            world.query_mut::<(Entity, Mut<A>, Mut<Sparse>)>().par_for_each(|(other, mut a, mut sparse)| {
                if is_near(other) {
                    (a.0, sparse.0) = (value, value);
                }
            })
        }
        Scribble::Respawn => {
            world.despawn(entity).unwrap();
            world.spawn((A(value), B(value), Sparse(value)));
        }
        Scribble::Reinsert => {
            world.remove::<(B, Sparse)>(entity);
            world.insert(entity, (B(value), Sparse(value))).unwrap();
        }
        Scribble::Newcomer { leaves } => {
            let newcomer = world.spawn((A(value), B(value), Sparse(value)));
            world.get_mut::<B>(newcomer).unwrap().0 ^= 1;
            world.despawn(if leaves { newcomer } else { entity }).unwrap();
        }
        Scribble::Spawn => _ = world.spawn((A(value), B(value), Sparse(value))),
        Scribble::Despawn => world.despawn(entity).unwrap(),
        Scribble::WholeColumn => world.query_mut::<&mut B>().for_each(|b| b.0 ^= value),
    }
}

#[test]
fn any_snapshot_of_scattered_writes_reads_compares_and_restores_exactly() {
    for entities in [300, 512, 1030] {
        check(1, sequence((scribbles(), 0..8_usize, weighted(0.33)), 120), |frames| {
            let mut world = World::new();
            world.spawn_batch((0..entities).map(|number| (A(number), B(number), Sparse(number))));
            let mut taken = vec![(world.snapshot().unwrap(), state_of(&world))];
            for (scribbles, age, restores) in frames {
                scribbles.into_iter().for_each(|one| scribble(&mut world, one));
                let (earlier, earlier_state) = &taken[taken.len() - 1 - age % taken.len()];
                if restores {
                    world.restore(earlier).unwrap();
                    assert_eq!(state_of(&world), *earlier_state);
                    continue;
                }
                let (snapshot, state) = (world.snapshot().unwrap(), state_of(&world));
                assert_eq!(state_in(&snapshot), state);
                let differs = |now: &&(Entity, _, _, _)| {
                    earlier_state
                        .binary_search_by_key(&now.0, |then| then.0)
                        .is_ok_and(|at| earlier_state[at] != **now)
                };
                assert!(earlier.diff(&snapshot).changed().eq(state.iter().filter(differs).map(|now| now.0)));
                #[cfg(feature = "serde")]
                if age < 5 {
                    snapshot.state_hash().unwrap();
                }
                taken.push((snapshot, state));
            }
            #[cfg(feature = "serde")]
            for (snapshot, _) in taken.iter().step_by(5) {
                world.restore(snapshot).unwrap();
                world.shrink_to_fit();
                assert_eq!(world.state_hash(), snapshot.state_hash());
            }
        });
    }
}

#[test]
fn a_history_of_scattered_writes_costs_a_fraction_of_its_pages() -> Result<(), Error> {
    #[derive(Component, Clone, Copy)]
    struct Wide([u64; 4]);

    let mut world = World::new();
    let mut history = History::new(usize::MAX);
    let mut rng = fastrand::Rng::with_seed(1);
    let entities = world.spawn_batch((0..10_000).map(|_| Wide([0; 4])));
    history.record(&mut world)?;
    let before = held_bytes();
    for _ in 0..100 {
        (0..100).for_each(|_| world.get_mut::<Wide>(*rng.choice(&entities).unwrap()).unwrap().0[0] += 1);
        history.record(&mut world)?;
    }
    let (grown, whole_copies) = (held_bytes() - before, 100 * 10_000 * size_of::<Wide>());
    assert!(grown as usize * 5 < whole_copies, "{grown} bytes");
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_value_that_a_patch_hides_cannot_fail_the_state_hash() -> Result<(), Error> {
    #[derive(Component, Clone, Copy, serde::Serialize)]
    enum Task {
        Idle(u32),
        #[serde(skip)]
        Busy,
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..512).map(|row| if row == 7 { Task::Busy } else { Task::Idle(0) }));
    assert!(world.snapshot()?.state_hash().is_err());
    world.insert(all[7], Task::Idle(0))?;
    assert_eq!(world.snapshot()?.state_hash()?, World::from_iter([Task::Idle(0); 512]).state_hash()?);
    Ok(())
}
