//! A mirror and a replay of one crowd.

use anyhow::Result;
use sinew::prelude::*;
use sinew::{Delta, Recorder, Replay};

use crate::{Costs, Health, crowd, wound};

const FRAMES: usize = 20;

fn new_mirror() -> World {
    let mut mirror = World::new();
    mirror.register::<Health>();
    mirror
}

pub fn run(size: usize, costs: &mut Costs) -> Result<()> {
    let ((mut world, all), mut mirror) = (crowd(size)?, new_mirror());
    let mut sent = World::new().snapshot()?;
    let mut send = |[make, apply]: [&'static str; 2], world: &mut World| -> Result<()> {
        let now = world.snapshot()?;
        let packet = costs.of(make, || sent.delta(&now).map(|delta| delta.to_bytes()))?;
        costs.of(apply, || mirror.apply_delta(&Delta::from_bytes(&packet)?))?;
        sent = now;
        Ok(())
    };
    send(["make: the whole world", "apply: the whole world"], &mut world)?;
    wound(&mut world, &all);
    send(["make: 1% changed", "apply: 1% changed"], &mut world)?;
    world.insert(all[1], Health { hp: 0, max: 0 })?;
    send(["make: one changed", "apply: one changed"], &mut world)?;
    world.despawn(all[2])?;
    send(["make: one despawned", "apply: one despawned"], &mut world)?;
    all.iter().skip(50).step_by(100).try_for_each(|&entity| world.despawn(entity))?;
    send(["make: 1% despawned", "apply: 1% despawned"], &mut world)?;

    let mut recorder = Recorder::new(Vec::new())?;
    costs.of("record the first frame", || recorder.record(&world.snapshot()?))?;
    costs.of("record 20 frames of 1%", || {
        (0..FRAMES).try_for_each(|_| {
            wound(&mut world, &all);
            recorder.record(&world.snapshot()?)
        })
    })?;
    let (mut replay, mut viewer) = (Replay::from_bytes(recorder.into_inner())?, new_mirror());
    costs.of("load the 19th frame", || replay.load(FRAMES - 2, &mut viewer))?;
    replay.load(FRAMES - 1, &mut viewer)?;
    costs.of("load the next frame", || replay.load(FRAMES, &mut viewer))?;
    costs.of("open a frame without the types", || replay.frame(FRAMES / 2))?;
    Ok(())
}
