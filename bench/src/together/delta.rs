//! Keeping a mirror of [`LARGE`] movers: all that both ends do for one frame, after the writes.
//!
//! bevy_ecs sends the values that `Changed` finds, with the index of each entity. Unlike a delta, that carries no
//! spawns, despawns or orders, and neither end can tell whether the mirror is right.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

trait Mirrored {
    /// A server and a mirror that is up to date.
    fn new() -> Self;
    fn nudge(&mut self, index: usize);
    /// Brings the mirror up to date, and gives the size of the packet.
    fn send(&mut self) -> usize;
    fn mirror_checksum(&mut self) -> u64;
}

/// Which entities a frame writes.
type Choice = fn(usize, usize) -> bool;

fn percentile(frame: usize, index: usize) -> u64 {
    mix(mix(1, frame as u64), index as u64) % 100
}

fn frames<M: Mirrored, const WEIGHS: bool>(clock: &mut Clock, is_written: Choice) -> u64 {
    let mut pair = M::new();
    let write = |pair: &mut M, frame| {
        (0..LARGE).filter(|&index| is_written(frame, index)).for_each(|index| pair.nudge(index));
    };
    // What a frame costs depends on the few before it.
    for frame in 100..120 {
        write(&mut pair, frame);
        pair.send();
    }
    for frame in clock.frames() {
        write(&mut pair, frame);
        if WEIGHS { clock.count(pair.send()) } else { _ = clock.time(|| pair.send()) }
    }
    pair.mirror_checksum()
}

fn add<M: Mirrored>(registry: &mut Registry, variant: &'static str) {
    const FEW: Choice = |frame, index| percentile(frame, index) < 1;
    const CLUSTERED: Choice = |frame, index| index / WRITES == frame * 37 % 100;
    const MOST: Choice = |frame, index| percentile(frame, index) < 80;
    registry.add(W::Delta, variant, |clock| frames::<M, false>(clock, FEW));
    registry.add(W::DeltaClustered, variant, |clock| frames::<M, false>(clock, CLUSTERED));
    registry.add(W::DeltaMost, variant, |clock| frames::<M, false>(clock, MOST));
    registry.add(W::DeltaBytes, variant, |clock| frames::<M, true>(clock, FEW));
    registry.add(W::DeltaMostBytes, variant, |clock| frames::<M, true>(clock, MOST));
}

pub fn register(registry: &mut Registry) {
    add::<with_sinew::Pair>(registry.library(SINEW), "snapshot and delta");
    #[cfg(feature = "bevy_ecs")]
    add::<with_bevy::Pair>(registry.library("bevy_ecs"), "Changed in postcard");
}

mod with_sinew {
    use super::*;
    use sinew::{Delta, Entity, Snapshot, World};

    pub struct Pair {
        server: World,
        ids: Vec<Entity>,
        sent: Snapshot,
        mirror: World,
    }

    impl Mirrored for Pair {
        fn new() -> Pair {
            let (mut server, mut mirror) = (World::new(), World::new());
            mirror.register::<Position>();
            mirror.register::<Velocity>();
            let sent = server.snapshot().unwrap();
            let ids = server.spawn_batch((0..LARGE).map(mover));
            let mut pair = Pair { server, ids, sent, mirror };
            pair.send();
            pair
        }

        fn nudge(&mut self, index: usize) {
            nudge(&mut self.server.get_mut::<Position>(self.ids[index]).unwrap().0);
        }

        fn send(&mut self) -> usize {
            let now = self.server.snapshot().unwrap();
            let packet = self.sent.delta(&now).unwrap().to_bytes();
            self.sent = now;
            self.mirror.apply_delta(&Delta::from_bytes(&packet).unwrap()).unwrap();
            packet.len()
        }

        fn mirror_checksum(&mut self) -> u64 {
            checksum(self.mirror.query::<(&Position, &Velocity)>().iter().map(|(at, speed)| (*at, *speed)))
        }
    }
}

#[cfg(feature = "bevy_ecs")]
mod with_bevy {
    use super::*;
    use bevy_ecs::prelude::{Changed, Entity, Query, QueryState, World};
    use bevy_ecs::system::SystemState;

    pub struct Pair {
        server: World,
        ids: Vec<Entity>,
        changed: SystemState<Query<'static, 'static, (Entity, &'static Position), Changed<Position>>>,
        values: Vec<(u32, Position)>,
        mirror: World,
        /// By the index of the server's entity.
        twins: Vec<Entity>,
        positions: QueryState<&'static mut Position>,
    }

    impl Mirrored for Pair {
        fn new() -> Pair {
            let (mut server, mut mirror) = (World::new(), World::new());
            let ids: Vec<_> = server.spawn_batch((0..LARGE).map(mover)).collect();
            let mut twins =
                vec![Entity::PLACEHOLDER; ids.iter().map(|id| id.index_u32() as usize + 1).max().unwrap()];
            for (id, twin) in ids.iter().zip(mirror.spawn_batch((0..LARGE).map(mover))) {
                twins[id.index_u32() as usize] = twin;
            }
            let (changed, positions) = (SystemState::new(&mut server), mirror.query());
            let mut pair = Pair { server, ids, changed, values: Vec::new(), mirror, twins, positions };
            pair.send();
            pair
        }

        fn nudge(&mut self, index: usize) {
            nudge(&mut self.server.get_mut::<Position>(self.ids[index]).unwrap().0);
        }

        fn send(&mut self) -> usize {
            self.values.clear();
            let changed = self.changed.get(&self.server).unwrap();
            changed.iter().for_each(|(id, position)| self.values.push((id.index_u32(), *position)));
            let packet = postcard::to_stdvec(&self.values).unwrap();

            let mut positions = self.positions.query_mut(&mut self.mirror);
            for (index, position) in postcard::from_bytes::<Vec<(u32, Position)>>(&packet).unwrap() {
                *positions.get_mut(self.twins[index as usize]).unwrap() = position;
            }
            packet.len()
        }

        fn mirror_checksum(&mut self) -> u64 {
            let mut movers = self.mirror.query::<(&Position, &Velocity)>();
            checksum(movers.iter(&self.mirror).map(|(at, speed)| (*at, *speed)))
        }
    }
}
