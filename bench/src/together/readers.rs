//! Frames of systems with plain `for` loops: one writes positions, and the others ask what changed.
//!
//! Both libraries spell these systems alike, but for the type that marks only real writes.

use crate::libraries::{Registry, SINEW};

/// The rows and their systems. The module supplies `Tracked<T>`, `Shield`, `Seen` and `frames!`.
macro_rules! rows {
    () => {
        /// Each entity's `Charge` is a number below 100, so this writes that share of them, scattered.
        fn write<const PERCENT: u8>(mut movers: Query<(Tracked<Position>, &Velocity, &Charge)>) {
            for (mut position, velocity, charge) in &mut movers {
                if charge.0 < f32::from(PERCENT) {
                    advance(&mut position, velocity);
                }
            }
        }

        fn see<F: QueryFilter + 'static>(changed: Query<&Position, F>, mut seen: ResMut<Seen>) {
            let mut sum = 0;
            for position in &changed {
                sum = notice(sum, position);
            }
            seen.sum = mix(seen.sum, sum);
        }

        /// Four of these are four readers.
        fn see_all<const READER: usize>(changed: Query<&Position, Changed<Position>>, seen: ResMut<Seen>) {
            see(changed, seen);
        }

        fn derive(mut moved: Query<(&Position, Tracked<Rotation>), Changed<Position>>) {
            for (position, mut rotation) in &mut moved {
                rotation.0 = position.0;
            }
        }

        fn count_derived(turned: Query<&Rotation, Changed<Rotation>>, mut seen: ResMut<Seen>) {
            let mut count = 0;
            for rotation in &turned {
                count += u64::from(rotation.0.y > 1.0);
            }
            seen.sum += count;
        }

        fn ask<F: QueryFilter + 'static>(query: Query<&Position, F>, mut seen: ResMut<Seen>) {
            seen.sum += seen.ids.iter().filter(|&&id| query.contains(id)).count() as u64;
        }

        pub fn register(registry: &mut Registry) {
            type Moved = Changed<Position>;
            frames!(registry, ChangedHalf, 1, [write::<50>, see::<Moved>]);
            frames!(
                registry,
                ChangedTables,
                256,
                [write::<100>, see_all::<0>, see_all::<1>, see_all::<2>, see_all::<3>]
            );
            frames!(registry, ChangedSomeTables, 256, [write::<10>, see::<Moved>]);
            frames!(registry, ChangedDerived, 1, [write::<10>, derive, count_derived]);
            frames!(registry, ChangedWith, 1, [write::<50>, see::<(Moved, With<Shield>)>]);
            frames!(registry, ChangedWithout, 1, [write::<100>, see::<(Moved, Without<Shield>)>]);
            frames!(registry, ChangedGet, 1, [write::<10>, ask::<Moved>]);
            frames!(registry, SparseJoinContains, 1, [ask::<With<Shield>>]);
        }
    };
}

/// Fills a world with [`LARGE`](crate::scenario::LARGE) movers in some tables, one in ten with a sparse shield.
macro_rules! populate {
    ($tables:expr, |$parts:ident| $spawn:expr, |$id:ident, $part:ident| $insert:expr) => {{
        let spawn = |index: usize| {
            let random = mix(mix(1, index as u64), 1);
            let $parts = (spinner(index), Charge((random % 100) as f32));
            let $id = $spawn;
            for_each_tag!(index % $tables, Tag => {
                let $part = Tag;
                $insert
            });
            if (random / 100).is_multiple_of(10) {
                let $part = Shield;
                $insert;
            }
            $id
        };
        Seen { sum: 0, ids: shuffled((0..LARGE).map(spawn).collect()) }
    }};
}

pub fn register(registry: &mut Registry) {
    on_sinew::register(registry.library(SINEW));
    #[cfg(feature = "bevy_ecs")]
    on_bevy::register(registry.library("bevy_ecs"));
}

mod on_sinew {
    use crate::clock::Clock;
    use crate::libraries::Registry;
    use crate::scenario::*;
    use sinew::QueryFilter;
    use sinew::prelude::*;

    type Tracked<T> = Mut<'static, T>;

    #[derive(Component)]
    #[component(sparse)]
    struct Shield;

    #[derive(Resource)]
    struct Seen {
        sum: u64,
        ids: Vec<Entity>,
    }

    fn run(clock: &mut Clock, tables: usize, mut schedule: Schedule) -> u64 {
        let mut world = World::new();
        let seen = populate!(tables, |parts| world.spawn(parts), |id, part| world.insert(id, part).unwrap());
        world.insert_resource(seen);
        clock.repeat(|| assert!(schedule.run(&mut world).unwrap().is_clean()));
        world.resource::<Seen>().unwrap().sum
    }

    macro_rules! frames {
        ($registry:ident, $row:ident, $tables:literal, [$($system:expr),*]) => {
            $registry.add(crate::workload::Workload::$row, "for", |clock| {
                let mut schedule = Schedule::new();
                $(schedule.add($system).named(stringify!($system).replace(|c: char| !c.is_alphanumeric(), ""));)*
                run(clock, $tables, schedule)
            })
        };
    }

    rows!();
}

#[cfg(feature = "bevy_ecs")]
mod on_bevy {
    use crate::clock::Clock;
    use crate::libraries::Registry;
    use crate::scenario::*;
    use bevy_ecs::prelude::*;
    use bevy_ecs::query::QueryFilter;
    use bevy_ecs::schedule::SingleThreadedExecutor;

    type Tracked<T> = &'static mut T;

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Shield;

    #[derive(Resource)]
    struct Seen {
        sum: u64,
        ids: Vec<Entity>,
    }

    fn run(clock: &mut Clock, tables: usize, mut schedule: Schedule) -> u64 {
        let mut world = World::new();
        let seen = populate!(tables, |parts| world.spawn(parts).id(), |id, part| _ =
            world.entity_mut(id).insert(part));
        world.insert_resource(seen);
        schedule.set_executor(SingleThreadedExecutor::new());
        clock.repeat(|| schedule.run(&mut world));
        world.resource::<Seen>().sum
    }

    macro_rules! frames {
        ($registry:ident, $row:ident, $tables:literal, [$($system:expr),*]) => {
            $registry.add(crate::workload::Workload::$row, "for", |clock| {
                let mut schedule = Schedule::default();
                schedule.add_systems(($($system,)*).chain());
                run(clock, $tables, schedule)
            })
        };
    }

    rows!();
}
