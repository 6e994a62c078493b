//! hecs, with its archetypes' columns copied by hand.

use std::ops::Range;

use hecs::{Entity, World};

use super::by_hand::{Checksum, Columns, Kept};
use super::rules::*;
use super::{Game, WINDOW};

pub struct Match {
    world: World,
    units: Vec<Entity>,
    spent: Vec<Entity>,
    kept: [Kept; WINDOW + 1],
}

/// Runs `$body` on each column of an archetype.
macro_rules! columns {
    ($table:expr, [$($borrow:tt)*], |$column:pat_param| $body:expr) => {
        columns!($table, [$($borrow)*], |$column| $body; Place Speed Health Team Look Fuse)
    };
    ($table:expr, $borrow:tt, |$column:pat_param| $body:expr; $($type:ty)*) => {$(
        if let Some($column) = columns!(@get $table, $borrow, $type) {
            $body
        }
    )*};
    (@get $table:expr, [$($borrow:tt)*], $type:ty) => { $table.get::<$($borrow)* $type>() };
}

fn list(world: &World, to: &mut impl Columns) {
    for table in world.archetypes().filter(|table| !table.is_empty()) {
        to.add(table.ids());
        columns!(table, [&], |column| to.add(&column));
    }
}

impl Game for Match {
    fn new(entities: usize) -> Self {
        let mut world = World::new();
        let units = world.spawn_batch(units(entities)).collect();
        world.spawn_batch(scenery(entities));
        world.spawn_batch(bullets(entities));
        Match { world, units, spent: Vec::new(), kept: Default::default() }
    }

    fn simulate(&mut self, frame: usize) {
        let Match { world, spent, .. } = self;
        // Whole columns vectorise, as hecs' iterators do not.
        for table in world.archetypes() {
            if let (Some(mut places), Some(speeds)) = (table.get::<&mut Place>(), table.get::<&Speed>()) {
                travel_all(&mut places, &speeds);
            }
            if let Some(mut healths) = table.get::<&mut Health>() {
                healths.iter_mut().for_each(heal);
            }
        }
        for (bullet, fuse) in world.query_mut::<(Entity, &mut Fuse)>() {
            if burn(fuse) {
                spent.push(bullet);
            }
        }
        let count = spent.len();
        spent.drain(..).for_each(|bullet| world.despawn(bullet).unwrap());
        world.spawn_batch(volley(frame, count));
    }

    fn save(&mut self, place: usize) -> u64 {
        list(&self.world, self.kept[place].rewind());
        self.kept[place].checksum.0
    }

    fn restore(&mut self, place: usize) {
        let Match { world, spent, kept, .. } = self;
        let kept = kept[place].rewind();
        for table in world.archetypes().filter(|table| !table.is_empty() && !table.has::<Fuse>()) {
            kept.skip(1);
            columns!(table, [&mut], |mut column| kept.copy_back(&mut column));
        }
        spent.extend(world.query_mut::<Entity>().with::<&Fuse>());
        spent.drain(..).rev().for_each(|bullet| world.despawn(bullet).unwrap());
        world.spawn_batch(kept.bullets());
    }

    fn shove(&mut self, units: Range<usize>) {
        self.units[units]
            .iter()
            .for_each(|&unit| shove(self.world.query_one_mut::<&mut Place>(unit).unwrap()));
    }

    fn checksum(&mut self) -> u64 {
        let mut checksum = Checksum::default();
        list(&self.world, &mut checksum);
        checksum.0
    }

    fn outcome(&mut self) -> u64 {
        let all = self.world.query_mut::<(&Place, Option<&Health>, Option<&Fuse>)>();
        all.into_iter().map(|(place, health, fuse)| score(place, health, fuse)).fold(0, u64::wrapping_add)
    }
}
