//! Finding entities by value.

use crate::support::*;
use sinew::prelude::*;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn holders(world: &World, number: i32) -> Vec<Entity> {
    world.find(&A(number)).unwrap().collect()
}

#[test]
fn an_index_is_right_after_each_kind_of_write() {
    let writes: [fn(&mut World, Entity, i32); 9] = [
        |world, entity, number| world.insert(entity, A(number)).unwrap(),
        |world, entity, number| world.insert(entity, (A(number), B(0))).unwrap(),
        |world, entity, number| world.get_mut::<A>(entity).unwrap().0 = number,
        |world, entity, number| world.query_mut::<Mut<A>>().get_mut(entity).unwrap().0 = number,
        |world, entity, number| world.query_mut::<&mut A>().get_many_mut([entity]).unwrap()[0].0 = number,
        |world, _, number| world.query_mut::<&mut A>().single_mut().unwrap().0 = number,
        |world, _, number| world.query_mut::<&mut A>().par_for_each_chunk(|values| values.fill(A(number))),
        |world, _, number| {
            world.query_mut::<Option<&mut A>>().into_iter().flatten().for_each(|a| a.0 = number)
        },
        |world, _, number| world.reader("r").query::<&mut A, Changed<A>>().for_each(|a| a.0 = number),
    ];
    let mut world = World::new();
    let entity = world.spawn(A(0));
    assert_eq!(world.find(&A(0)).unwrap_err(), Error::MissingIndex("A"));
    world.add_index::<A>();
    for (write, old) in writes.into_iter().zip(0..) {
        assert_eq!(holders(&world, old), [entity]);
        write(&mut world, entity, old + 1);
        assert_eq!((holders(&world, old), holders(&world, old + 1)), (vec![], vec![entity]));
    }
}

#[test]
fn it_answers_in_entity_order_without_the_hidden() -> Result<(), Error> {
    let (mut world, [first, second, third, fourth]) = world_of();
    world.add_index::<A>();
    world.spawn_prefab(A(1));
    [fourth, first, third, second].into_iter().try_for_each(|entity| world.insert(entity, A(1)))?;
    world.disable(third)?;
    assert_eq!(holders(&world, 1), [first, second, fourth]);
    world.enable(third)?;
    world.despawn(first)?;
    let recycled = world.spawn(A(1));
    assert_eq!(holders(&world, 1), sorted([recycled, second, third, fourth]));
    Ok(())
}

#[test]
fn a_value_gains_and_loses_any_number_of_holders_in_any_order() {
    let mut world = World::new();
    world.add_index::<A>();
    let mut entities = world.spawn_batch([A(0); 1100]);
    let mut random = fastrand::Rng::with_seed(3);
    for (from, to) in [(0, 1), (1, 2)] {
        random.shuffle(&mut entities);
        for (moved, &entity) in (1..).zip(&entities) {
            world.insert(entity, A(to)).unwrap();
            if !(10..1090).contains(&moved) || moved % 205 == 0 {
                assert_eq!(holders(&world, to), sorted(entities[..moved].to_vec()));
                assert_eq!(holders(&world, from), sorted(entities[moved..].to_vec()));
            }
        }
    }
}

#[test]
fn values_that_nobody_holds_any_more_do_not_pile_up() {
    let mut world = World::new();
    world.add_index::<A>();
    let wanderer = world.spawn(A(0));
    let before = crate::heap::held_bytes();
    for cell in 0..5000 {
        world.insert(wanderer, A(cell)).unwrap();
        assert_eq!((holders(&world, cell - 1), holders(&world, cell)), (vec![], vec![wanderer]));
    }
    assert!(crate::heap::held_bytes() - before < 4000);
}

#[test]
fn a_look_up_costs_the_writes_before_it_and_not_the_world() {
    static TOUCHES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component, Clone, Eq)]
    struct Cell(u32);
    impl PartialEq for Cell {
        fn eq(&self, other: &Cell) -> bool {
            TOUCHES.fetch_add(1, Relaxed);
            self.0 == other.0
        }
    }
    impl Hash for Cell {
        fn hash<H: Hasher>(&self, state: &mut H) {
            TOUCHES.fetch_add(1, Relaxed);
            self.0.hash(state);
        }
    }

    let mut world = World::new();
    world.add_index::<Cell>();
    let entities = world.spawn_batch((0..5000).map(Cell));
    assert!(world.find(&Cell(70)).unwrap().eq([entities[70]]));
    TOUCHES.store(0, Relaxed);
    world.get_mut::<Cell>(entities[4000]).unwrap().0 = 70;
    assert!(world.find(&Cell(70)).unwrap().eq([entities[70], entities[4000]]));
    assert!(TOUCHES.load(Relaxed) < 50);
}

#[test]
fn systems_see_their_own_and_earlier_writes() -> Result<(), Error> {
    fn step(walkers: Query<Entity, With<Tag>>, mut cells: IndexedMut<A>) {
        for walker in walkers.in_entity_order() {
            let ahead = A(cells.get(walker).unwrap().0 + 1);
            if cells.find(&ahead).next().is_none() {
                *cells.get_mut(walker).unwrap() = ahead;
            }
        }
    }
    let mut world = World::new();
    let walkers = world.spawn_batch([1, 0, 0].map(|cell| (A(cell), Tag)));
    let (mut schedule, log) = (Schedule::new(), Log::new());
    schedule.add(step);
    schedule.add(logging!(log, |cells: Indexed<A>| (0..3)
        .flat_map(|cell| cells.find(&A(cell)))
        .for_each(|it| log.push(it))));
    assert_mentions(schedule.run(&mut world)?, &["step", "add_index"]);
    world.add_index::<A>();
    assert!(schedule.run(&mut world)?.is_clean());
    assert_eq!(log.take(), [walkers[2], walkers[1], walkers[0]]);
    Ok(())
}

#[test]
fn after_a_restore_an_index_hashes_only_the_values_that_went_back() -> Result<(), Error> {
    static HASHED: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component, Clone, Copy, PartialEq, Eq)]
    struct Tile(usize);
    impl Hash for Tile {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            HASHED.fetch_add(1, Relaxed);
            self.0.hash(hasher);
        }
    }

    let mut world = World::new();
    world.add_index::<Tile>();
    let crowd = world.spawn_batch((0..5000).map(Tile));
    let before = world.snapshot()?;
    crowd.iter().step_by(500).for_each(|&entity| world.get_mut::<Tile>(entity).unwrap().0 += 1);
    world.despawn(crowd[77])?;
    assert!(world.find(&Tile(1))?.eq([crowd[0], crowd[1]]));

    world.restore(&before)?;
    HASHED.store(0, Relaxed);
    assert!(world.find(&Tile(1))?.eq([crowd[1]]));
    assert!(HASHED.load(Relaxed) < 40, "{HASHED:?}");
    assert!((0..5000).all(|at| world.find(&Tile(at)).unwrap().eq([crowd[at]])));
    Ok(())
}
