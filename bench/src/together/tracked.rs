//! Writes to a component that has readers, in a world that has a snapshot.
//!
//! bevy_ecs has no snapshots, and its readers cost a writer nothing, so it does the same work for any number of them.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

/// Whether a mover is written in the rows that write 10%. Those are scattered.
#[inline(always)]
fn is_chosen(velocity: &Velocity) -> bool {
    velocity.0.z > 0.75
}

fn marked_mover(index: usize) -> Mover {
    let (position, mut velocity) = mover(index);
    if mix(mix(1, index as u64), 1).is_multiple_of(10) {
        velocity.0.z = 1.0;
    }
    (position, velocity)
}

/// A world of [`LARGE`] movers with sparse shields, whose positions and shields have readers.
trait Tracked {
    type Id: Copy;

    fn new(readers: usize) -> (Self, Vec<Self::Id>)
    where
        Self: Sized;
    /// Has every reader visit the changed positions, and gives a sum of what they saw.
    fn read_positions(&mut self) -> u64;
    fn read_shields(&mut self) -> u64;
    fn take_snapshot(&mut self) {}
}

/// Times the writes of each frame, and with `READS` the readers' visits too. `write` is given the entities, shuffled.
fn frames<T: Tracked, const READS: bool>(
    clock: &mut Clock,
    readers: usize,
    write: impl Fn(&mut T, &[T::Id]),
) -> u64 {
    let (mut world, ids) = T::new(readers);
    let ids = shuffled(ids);
    let finish_frame = |world: &mut T| {
        let seen = mix(world.read_positions(), world.read_shields());
        world.take_snapshot();
        seen
    };
    // Libraries differ on whether a new entity counts as changed.
    finish_frame(&mut world);
    clock.frames().fold(0, |sum, _| {
        let seen = clock.time(|| {
            write(&mut world, &ids);
            if READS { world.read_positions() } else { 0 }
        });
        mix(mix(sum, seen), finish_frame(&mut world))
    })
}

/// Adds one way of writing to each of some rows, which are given with their numbers of readers.
macro_rules! add {
    ($registry:ident, $variant:literal, $reads:literal, [$($row:ident $readers:literal),*], $write:expr) => {$(
        $registry.add(W::$row, $variant, |clock| frames::<Game, $reads>(clock, $readers, $write));
    )*};
}

/// The loops, which both libraries spell alike but for `$each` and `$parallel`.
macro_rules! loops {
    ($registry:ident, $each:ident, $parallel:ident) => {
        add!($registry, "for_each", false, [MutAll 1, MutAll4 4, MutAll16 16], |game, _| {
            $each!(game.movers(), |(mut position, velocity)| advance(&mut position, velocity))
        });
        add!($registry, "for_each", false, [MutSome 1, MutSome4 4, MutSome16 16], |game, _| write_some(game));
        add!($registry, "for_each", true, [MutFrame 4], |game, _| write_some(game));
        add!($registry, "for", false, [MutAllFor 4], |game, _| {
            for (mut position, velocity) in game.movers() {
                advance(&mut position, velocity);
            }
        });
        add!($registry, "for", false, [MutSomeFor 4], |game, _| {
            for (mut position, velocity) in game.movers() {
                if is_chosen(velocity) {
                    advance(&mut position, velocity);
                }
            }
        });
        add!($registry, "parallel", false, [MutAllParallel 4], |game, _| {
            $parallel!(game.movers(), |(mut position, velocity)| advance(&mut position, velocity))
        });
        add!($registry, "for_each", false, [MutAllSparse 4], |game, _| {
            $each!(game.shields(), |mut shield| shield.0 += 1.0)
        });
        add!($registry, "Mut", false, [GetMutTracked 1, GetMutTracked4 4, GetMutTracked16 16], |game, ids| {
            let mut positions = game.positions();
            for &id in ids {
                nudge(&mut positions.get_mut(id).unwrap().0);
            }
        });
        add!($registry, "Mut", false, [GetMutTrackedSparse 4], |game, ids| {
            let mut shields = game.shields();
            for &id in ids {
                shields.get_mut(id).unwrap().0 += 1.0;
            }
        });
        add!($registry, "World::get_mut", false, [GetMutTrackedWorld 4], |game, ids| {
            for &id in ids {
                nudge(&mut game.world.get_mut::<Position>(id).unwrap().0);
            }
        });

        fn write_some(game: &mut Game) {
            $each!(game.movers(), |(mut position, velocity)| if is_chosen(velocity) {
                advance(&mut position, velocity);
            })
        }
    };
}

pub fn register(registry: &mut Registry) {
    with_sinew::register(registry.library(SINEW));
    #[cfg(feature = "bevy_ecs")]
    with_bevy::register(registry.library("bevy_ecs"));
}

mod with_sinew {
    use super::*;
    use sinew::prelude::*;

    #[derive(Clone, Copy, Component)]
    #[component(sparse)]
    struct Shield(f32);

    struct Game {
        world: World,
        readers: Vec<String>,
        snapshot: Option<Snapshot>,
    }

    impl Game {
        fn movers(&mut self) -> Query<'_, (Mut<'static, Position>, &'static Velocity)> {
            self.world.query_mut()
        }

        fn positions(&mut self) -> Query<'_, Mut<'static, Position>> {
            self.world.query_mut()
        }

        fn shields(&mut self) -> Query<'_, Mut<'static, Shield>> {
            self.world.query_mut()
        }

        fn read<T: Component>(&mut self, see: impl Fn(u64, &T) -> u64) -> u64 {
            let mut sum = 0;
            for name in &self.readers {
                self.world.reader(name).query::<&T, Changed<T>>().for_each(|value| sum = see(sum, value));
            }
            sum
        }
    }

    impl Tracked for Game {
        type Id = Entity;

        fn new(readers: usize) -> (Game, Vec<Entity>) {
            let mut world = World::new();
            let ids = (0..LARGE).map(|index| world.spawn((marked_mover(index), Shield(0.0)))).collect();
            let readers = (0..readers).map(|at| format!("reader {at}")).collect();
            (Game { world, readers, snapshot: None }, ids)
        }

        fn read_positions(&mut self) -> u64 {
            self.read(notice)
        }

        fn read_shields(&mut self) -> u64 {
            self.read(|sum, shield: &Shield| sum + shield.0 as u64)
        }

        fn take_snapshot(&mut self) {
            self.snapshot = Some(self.world.snapshot().unwrap());
        }
    }

    macro_rules! each {
        ($query:expr, $body:expr) => {
            $query.for_each($body)
        };
    }

    macro_rules! parallel {
        ($query:expr, $body:expr) => {
            $query.par_for_each($body)
        };
    }

    pub fn register(registry: &mut Registry) {
        loops!(registry, each, parallel);
        add!(registry, "&mut", false, [GetMutTracked 1, GetMutTracked4 4, GetMutTracked16 16], |game, ids| {
            let mut positions = game.world.query_mut::<&mut Position>();
            for &id in ids {
                nudge(&mut positions.get_mut(id).unwrap().0);
            }
        });
        add!(registry, "&mut", false, [MutAllSparse 4], |game, _| {
            game.world.query_mut::<&mut Shield>().for_each(|shield| shield.0 += 1.0)
        });
    }
}

#[cfg(feature = "bevy_ecs")]
mod with_bevy {
    use super::{Registry, Tracked, W, frames, is_chosen, marked_mover};
    use crate::scenario::*;
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::SystemState;
    use bevy_tasks::{ComputeTaskPool, TaskPool};

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Shield(f32);

    type Reader<T> = SystemState<Query<'static, 'static, &'static T, Changed<T>>>;

    struct Game {
        world: World,
        movers: QueryState<(&'static mut Position, &'static Velocity)>,
        positions: QueryState<&'static mut Position>,
        shields: QueryState<&'static mut Shield>,
        readers: Vec<(Reader<Position>, Reader<Shield>)>,
    }

    impl Game {
        fn movers(&mut self) -> Query<'_, '_, (&'static mut Position, &'static Velocity)> {
            self.movers.query_mut(&mut self.world)
        }

        fn positions(&mut self) -> Query<'_, '_, &'static mut Position> {
            self.positions.query_mut(&mut self.world)
        }

        fn shields(&mut self) -> Query<'_, '_, &'static mut Shield> {
            self.shields.query_mut(&mut self.world)
        }
    }

    impl Tracked for Game {
        type Id = Entity;

        fn new(readers: usize) -> (Game, Vec<Entity>) {
            ComputeTaskPool::get_or_init(TaskPool::default);
            let mut world = World::new();
            let ids = (0..LARGE).map(|index| world.spawn((marked_mover(index), Shield(0.0))).id()).collect();
            let readers = (0..readers).map(|_| (Reader::new(&mut world), Reader::new(&mut world))).collect();
            let (movers, positions, shields) = (world.query(), world.query(), world.query());
            (Game { world, movers, positions, shields, readers }, ids)
        }

        fn read_positions(&mut self) -> u64 {
            let readers = self.readers.iter_mut();
            readers.map(|(reader, _)| reader.get(&self.world).unwrap().iter().fold(0, notice)).sum()
        }

        fn read_shields(&mut self) -> u64 {
            let see = |sum, shield: &Shield| sum + shield.0 as u64;
            let readers = self.readers.iter_mut();
            readers.map(|(_, reader)| reader.get(&self.world).unwrap().iter().fold(0, see)).sum()
        }
    }

    macro_rules! each {
        ($query:expr, $body:expr) => {
            $query.iter_mut().for_each($body)
        };
    }

    macro_rules! parallel {
        ($query:expr, $body:expr) => {
            $query.par_iter_mut().for_each($body)
        };
    }

    pub fn register(registry: &mut Registry) {
        loops!(registry, each, parallel);
    }
}
