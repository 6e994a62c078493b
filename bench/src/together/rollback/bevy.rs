//! bevy_ecs, with its tables' columns copied by hand through contiguous queries.

use std::ops::Range;

use bevy_ecs::prelude::*;

use super::by_hand::{Checksum, Columns, Kept};
use super::rules::*;
use super::{Game, WINDOW};

pub struct Match {
    world: World,
    queries: Queries,
    units: Vec<Entity>,
    spent: Vec<Entity>,
    kept: [Kept; WINDOW + 1],
}

type Writes<T> = &'static mut T;

#[expect(clippy::type_complexity, reason = "a query reads best in full")]
struct Queries {
    movers: QueryState<(Writes<Place>, &'static Speed)>,
    units: QueryState<(Entity, Writes<Place>, Writes<Speed>, Writes<Health>, Writes<Team>)>,
    scenery: QueryState<(Entity, Writes<Place>, Writes<Look>)>,
    bullets: QueryState<(Entity, &'static Place, &'static Speed, Writes<Fuse>)>,
    /// An `Entity` cannot be read as bytes, so a table's pass through here.
    ids: Vec<u32>,
}

impl Queries {
    fn list(&mut self, world: &mut World, to: &mut impl Columns) {
        macro_rules! tables {
            ($query:ident: $($column:ident)*) => {
                for (entities, $($column),*) in self.$query.contiguous_iter_mut(world).unwrap() {
                    self.ids.clear();
                    self.ids.extend(entities.iter().map(|entity| entity.to_bits() as u32));
                    to.add(&self.ids);
                    $(to.add(&$column[..]);)*
                }
            };
        }
        tables!(units: places speeds healths teams);
        tables!(scenery: places looks);
        tables!(bullets: places speeds fuses);
    }
}

impl Game for Match {
    fn new(entities: usize) -> Self {
        let mut world = World::new();
        let units = world.spawn_batch(units(entities)).collect();
        world.spawn_batch(scenery(entities));
        world.spawn_batch(bullets(entities));
        let queries = Queries {
            movers: world.query(),
            units: world.query(),
            scenery: world.query(),
            bullets: world.query(),
            ids: Vec::new(),
        };
        Match { world, queries, units, spent: Vec::new(), kept: Default::default() }
    }

    fn simulate(&mut self, frame: usize) {
        let Match { world, queries, spent, .. } = self;
        for (mut places, speeds) in queries.movers.contiguous_iter_mut(world).unwrap() {
            travel_all(places.bypass_change_detection(), speeds);
        }
        for (_, _, _, mut healths, _) in queries.units.contiguous_iter_mut(world).unwrap() {
            healths.bypass_change_detection().iter_mut().for_each(heal);
        }
        for (bullets, _, _, mut fuses) in queries.bullets.contiguous_iter_mut(world).unwrap() {
            for (&bullet, fuse) in bullets.iter().zip(fuses.bypass_change_detection()) {
                if burn(fuse) {
                    spent.push(bullet);
                }
            }
        }
        let count = spent.len();
        spent.drain(..).for_each(|bullet| _ = world.despawn(bullet));
        world.spawn_batch(volley(frame, count));
        world.clear_trackers();
    }

    fn save(&mut self, place: usize) -> u64 {
        self.queries.list(&mut self.world, self.kept[place].rewind());
        self.kept[place].checksum.0
    }

    fn restore(&mut self, place: usize) {
        let Match { world, queries, spent, kept, .. } = self;
        let kept = kept[place].rewind();
        macro_rules! tables {
            ($query:ident: $($column:ident)*) => {
                for (_, $(mut $column),*) in queries.$query.contiguous_iter_mut(world).unwrap() {
                    kept.skip(1);
                    $(kept.copy_back($column.bypass_change_detection());)*
                }
            };
        }
        tables!(units: places speeds healths teams);
        tables!(scenery: places looks);
        spent.extend(queries.bullets.iter(world).map(|(bullet, ..)| bullet));
        spent.drain(..).rev().for_each(|bullet| _ = world.despawn(bullet));
        world.spawn_batch(kept.bullets());
    }

    fn shove(&mut self, units: Range<usize>) {
        self.units[units].iter().for_each(|&unit| shove(&mut self.world.get_mut(unit).unwrap()));
    }

    fn checksum(&mut self) -> u64 {
        let mut checksum = Checksum::default();
        self.queries.list(&mut self.world, &mut checksum);
        checksum.0
    }

    fn outcome(&mut self) -> u64 {
        let mut all = self.world.query::<(&Place, Option<&Health>, Option<&Fuse>)>();
        all.iter(&self.world)
            .map(|(place, health, fuse)| score(place, health, fuse))
            .fold(0, u64::wrapping_add)
    }
}
