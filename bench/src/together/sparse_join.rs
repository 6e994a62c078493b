//! Loops over movers that need, exclude or only ask about a sparse component.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

/// Whether a mover holds the sparse component of this number. The holders are scattered.
fn holds(index: usize, component: u64, percent: u64) -> bool {
    mix(mix(component, index as u64), 1) % 100 < percent
}

/// Half of the movers.
fn holders<Id: Copy>(movers: &[Id]) -> impl Iterator<Item = Id> {
    movers.iter().enumerate().filter(|&(index, _)| holds(index, 1, 50)).map(|(_, &id)| id)
}

/// The movers whose first sparse component comes or goes in a frame of `sparse_join_churn`: 1% of them.
fn toggled(frame: usize, movers: usize) -> impl Iterator<Item = usize> {
    (frame % 100..movers).step_by(100)
}

#[inline(always)]
fn push(position: &mut Position, velocity: &Velocity, boost: f32) {
    position.0.x += velocity.0.x * boost;
    position.0.y += velocity.0.y * boost;
    position.0.z += velocity.0.z * boost;
}

/// Adds each row, as `for_each` and as a `for` loop. `$cases` makes those two from a share of holders, a query and
/// its body.
macro_rules! rows {
    ($cases:ident, $registry:ident) => {
        for_shares!($cases, $registry, [SparseJoin1 1, SparseJoin10 10, SparseJoin50 50],
            (&mut Position, &Velocity, &Boost), (), |p, v, boost| push(p, v, boost.0));
        for_shares!($cases, $registry, [SparseJoinWith 10],
            (&mut Position, &Velocity), With<Boost>, |p, v| advance(p, v));
        for_shares!($cases, $registry, [SparseJoinWithout1 1, SparseJoinWithout10 10, SparseJoinWithout50 50],
            (&mut Position, &Velocity), Without<Boost>, |p, v| advance(p, v));
        for_shares!($cases, $registry, [SparseJoinOption 10, SparseJoinOptionChurn 10],
            (&mut Position, &Velocity, Option<&Boost>), (),
            |p, v, boost| if let Some(boost) = boost { push(p, v, boost.0) } else { advance(p, v) });
        for_shares!($cases, $registry, [SparseJoinHas 50], (&mut Position, &Velocity, Has<Boost>), (),
            |p, v, is_boosted| if is_boosted { push(p, v, 2.0) } else { advance(p, v) });
        for_shares!($cases, $registry, [SparseJoinTwo 50], (&mut Position, &Velocity, &Boost, &Drag), (),
            |p, v, boost, drag| push(p, v, boost.0 * drag.0));
        for_shares!($cases, $registry, [SparseJoinChurn 10, SparseJoinChurn50 50, SparseJoinSmall 10, SparseJoinTables 10],
            (&mut Position, &Velocity, &Boost), (), |p, v, boost| push(p, v, boost.0));
        for_shares!($cases, $registry, [SparseJoinWithoutChurn 10, SparseJoinWithoutTables 10],
            (&mut Position, &Velocity), Without<Boost>, |p, v| advance(p, v));
    };
}

macro_rules! for_shares {
    ($cases:ident, $registry:ident, [], $($query:tt)*) => {};
    ($cases:ident, $registry:ident, [$row:ident $percent:literal $(, $rows:ident $rest:literal)*], $($query:tt)*) => {
        $cases!($registry, W::$row, $percent, $($query)*);
        for_shares!($cases, $registry, [$($rows $rest),*], $($query)*);
    };
}

fn churns(row: W) -> bool {
    use W::*;
    matches!(
        row,
        SparseJoinChurn
            | SparseJoinChurn50
            | SparseJoinWithoutChurn
            | SparseJoinOptionChurn
            | SparseJoinSmall
    ) || tables(row) > 1
}

/// How many tables the movers are spread over.
fn tables(row: W) -> usize {
    if matches!(row, W::SparseJoinTables | W::SparseJoinWithoutTables) { 256 } else { 1 }
}

pub fn register(registry: &mut Registry) {
    on_sinew::register(registry.library(SINEW));
    #[cfg(feature = "bevy_ecs")]
    on_bevy::register(registry.library("bevy_ecs"));
}

mod on_sinew {
    use super::*;
    use sinew::prelude::*;

    #[derive(Component)]
    #[component(sparse)]
    struct Boost(f32);
    #[derive(Component)]
    #[component(sparse)]
    struct Drag(f32);

    fn run(clock: &mut Clock, row: W, percent: u64, pass: fn(&mut World)) -> u64 {
        let mut world = World::new();
        let movers = world.spawn_batch((0..row.spec().units).map(mover));
        for (index, &entity) in movers.iter().enumerate() {
            for_each_tag!(index % tables(row), Tag => world.insert(entity, Tag).unwrap());
            if holds(index, 1, percent) {
                world.insert(entity, Boost(2.0)).unwrap();
            }
            if row == W::SparseJoinTwo && holds(index, 2, percent) {
                world.insert(entity, Drag(0.25)).unwrap();
            }
        }
        let mut frame = 0;
        clock.repeat(|| {
            if churns(row) {
                for index in toggled(frame / 2, movers.len()) {
                    if world.remove::<Boost>(movers[index]).is_none() {
                        world.insert(movers[index], Boost(2.0)).unwrap();
                    }
                }
                frame += 1;
            }
            pass(&mut world);
        });
        checksum(world.query::<&Position>().iter())
    }

    fn look_up(clock: &mut Clock) -> u64 {
        let mut world = World::new();
        let movers = world.spawn_batch((0..LARGE).map(mover));
        holders(&movers).for_each(|entity| world.insert(entity, Boost(2.0)).unwrap());
        let (movers, mut sum) = (shuffled(movers), 0);
        clock.repeat(|| {
            let query = world.query::<(&Position, &Boost)>();
            let found = movers.iter().filter_map(|&entity| query.get(entity));
            sum =
                found.fold(sum, |sum, (position, boost)| read(sum, position) ^ u64::from(boost.0.to_bits()));
        });
        sum
    }

    pub fn register(registry: &mut Registry) {
        registry.add(W::SparseJoinGet, "Query::get", look_up);
        macro_rules! cases {
            ($to:ident, $row:expr, $percent:expr, $data:ty, $filter:ty, |$($item:ident),*| $body:expr) => {
                $to.add($row, "for_each", |clock| {
                    run(clock, $row, $percent, |world| {
                        world.query_mut::<$data>().filter::<$filter>().for_each(|($($item),*)| $body);
                    })
                });
                $to.add($row, "for loop", |clock| {
                    run(clock, $row, $percent, |world| {
                        for ($($item),*) in world.query_mut::<$data>().filter::<$filter>() {
                            $body;
                        }
                    })
                });
            };
        }
        rows!(cases, registry);
    }
}

#[cfg(feature = "bevy_ecs")]
mod on_bevy {
    use super::*;
    use bevy_ecs::prelude::*;
    use bevy_ecs::query::{QueryData, QueryFilter};

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Boost(f32);
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Drag(f32);

    fn run<D: QueryData, F: QueryFilter>(
        clock: &mut Clock,
        row: W,
        percent: u64,
        pass: fn(&mut QueryState<D, F>, &mut World),
    ) -> u64 {
        let mut world = World::new();
        let movers: Vec<Entity> = world.spawn_batch((0..row.spec().units).map(mover)).collect();
        for (index, &entity) in movers.iter().enumerate() {
            for_each_tag!(index % tables(row), Tag => world.entity_mut(entity).insert(Tag));
            if holds(index, 1, percent) {
                world.entity_mut(entity).insert(Boost(2.0));
            }
            if row == W::SparseJoinTwo && holds(index, 2, percent) {
                world.entity_mut(entity).insert(Drag(0.25));
            }
        }
        let mut query = world.query_filtered::<D, F>();
        let mut frame = 0;
        clock.repeat(|| {
            if churns(row) {
                for index in toggled(frame / 2, movers.len()) {
                    let mut entity = world.entity_mut(movers[index]);
                    if entity.take::<Boost>().is_none() {
                        entity.insert(Boost(2.0));
                    }
                }
                frame += 1;
            }
            pass(&mut query, &mut world);
        });
        checksum(world.query::<&Position>().iter(&world))
    }

    fn look_up(clock: &mut Clock) -> u64 {
        let mut world = World::new();
        let movers: Vec<Entity> = world.spawn_batch((0..LARGE).map(mover)).collect();
        holders(&movers).for_each(|entity| _ = world.entity_mut(entity).insert(Boost(2.0)));
        let mut state = world.query::<(&Position, &Boost)>();
        let (movers, mut sum) = (shuffled(movers), 0);
        clock.repeat(|| {
            let query = state.query(&world);
            let found = movers.iter().filter_map(|&entity| query.get(entity).ok());
            sum =
                found.fold(sum, |sum, (position, boost)| read(sum, position) ^ u64::from(boost.0.to_bits()));
        });
        sum
    }

    pub fn register(registry: &mut Registry) {
        registry.add(W::SparseJoinGet, "Query::get", look_up);
        macro_rules! cases {
            ($to:ident, $row:expr, $percent:expr, $data:ty, $filter:ty, |$p:ident, $($item:ident),*| $body:expr) => {
                $to.add($row, "for_each", |clock| {
                    run::<$data, $filter>(clock, $row, $percent, |query, world| {
                        query.iter_mut(world).for_each(|(mut $p, $($item),*)| {
                            let $p = $p.bypass_change_detection();
                            $body;
                        });
                    })
                });
                $to.add($row, "for loop", |clock| {
                    run::<$data, $filter>(clock, $row, $percent, |query, world| {
                        for (mut $p, $($item),*) in query.iter_mut(world) {
                            let $p = $p.bypass_change_detection();
                            $body;
                        }
                    })
                });
            };
        }
        rows!(cases, registry);
    }
}
