//! The swarm as a world and a schedule of seven systems.

use sinew::prelude::*;

use super::rules::{self, Creature, Glyph, Health, Position, Screen};

pub struct Simulation {
    pub world: World,
    pub schedule: Schedule,
}

impl Simulation {
    pub fn new(entities: u32, seed: u32) -> Result<Self, Error> {
        let mut world = World::new();
        for index in 0..entities {
            let creature = Creature::new(index, seed);
            let entity = world.spawn((creature.position, creature.kind, creature.health, creature.glyph));
            if let Some(velocity) = creature.velocity {
                world.insert(entity, velocity)?;
            }
            if let Some(damage) = creature.damage {
                world.insert(entity, damage)?;
            }
            if let Some(mind) = creature.mind {
                world.insert(entity, mind)?;
            }
        }

        // The result is that of running these in order, whichever of them overlap.
        let mut schedule = Schedule::new();
        schedule.add(par_each(rules::travel));
        schedule.add(par_each(rules::think));
        schedule.add(par_each(rules::steer));
        schedule.add(par_each(rules::revive));
        schedule.add(par_each(rules::hurt));
        schedule.add(par_each(rules::dress));
        schedule.add(draw);
        Ok(Self { world, schedule })
    }

    /// Runs one frame, lending it the screen.
    pub fn step(&mut self, screen: &mut Screen) -> Result<(), Error> {
        let report = self.schedule.run_with(&mut self.world, screen)?;
        assert!(report.is_clean(), "no system here can fail: {report:?}");
        Ok(())
    }

    pub fn checksum(&self, screen: &Screen) -> u64 {
        let creatures = self.world.query::<(&Position, &Health, &Glyph)>().into_iter();
        screen.checksum(creatures.map(|(position, health, glyph)| rules::score(position, health, glyph)))
    }
}

fn draw(mut visible: Query<(&Position, &Glyph)>, mut screen: CtxMut<Screen>) {
    let screen = &mut *screen;
    screen.clear();
    visible.for_each(|(position, glyph)| screen.draw(position, glyph));
}
