//! Sinew's snapshots and checksums.

use std::ops::Range;

use sinew::prelude::*;

use super::rules::*;
use super::{Game, WINDOW};

/// With `TUNED` the loops are `for_each`, and otherwise plain.
pub struct Match<const TUNED: bool> {
    world: World,
    units: Vec<Entity>,
    spent: Vec<Entity>,
    kept: [Option<Snapshot>; WINDOW + 1],
}

macro_rules! visit {
    ($query:expr, |$item:pat_param| $body:expr) => {
        if TUNED {
            $query.for_each(|$item| $body)
        } else {
            for $item in $query {
                $body
            }
        }
    };
}

impl<const TUNED: bool> Game for Match<TUNED> {
    fn new(entities: usize) -> Self {
        let mut world = World::new();
        let units = world.spawn_batch(units(entities));
        world.spawn_batch(scenery(entities));
        world.spawn_batch(bullets(entities));
        Match { world, units, spent: Vec::new(), kept: Default::default() }
    }

    fn simulate(&mut self, frame: usize) {
        let Match { world, spent, .. } = self;
        visit!(world.query_mut::<(&mut Place, &Speed)>(), |(place, speed)| travel(place, speed));
        visit!(world.query_mut::<&mut Health>(), |health| heal(health));
        visit!(world.query_mut::<(Entity, &mut Fuse)>(), |(bullet, fuse)| if burn(fuse) {
            spent.push(bullet)
        });
        let count = spent.len();
        spent.drain(..).for_each(|bullet| world.despawn(bullet).unwrap());
        world.extend(volley(frame, count));
    }

    fn save(&mut self, place: usize) -> u64 {
        // Dropped first, so that the new one can use its memory.
        self.kept[place] = None;
        self.kept[place].insert(self.world.snapshot().unwrap()).checksum().unwrap()
    }

    fn restore(&mut self, place: usize) {
        self.world.restore(self.kept[place].as_ref().unwrap()).unwrap();
    }

    fn shove(&mut self, units: Range<usize>) {
        self.units[units].iter().for_each(|&unit| shove(self.world.get_mut(unit).unwrap()));
    }

    /// Hashes are kept on a snapshot's pages, so taking one is part of the cost.
    fn checksum(&mut self) -> u64 {
        self.save(0)
    }

    fn outcome(&mut self) -> u64 {
        let all = self.world.query::<(&Place, Option<&Health>, Option<&Fuse>)>();
        all.iter().map(|(place, health, fuse)| score(place, health, fuse)).fold(0, u64::wrapping_add)
    }
}
