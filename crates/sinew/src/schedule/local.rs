//! Local schedules, and the line between them and the game.
//!
//! Peers draw at different rates, or not at all. If drawing could write the game's state, or the game could read
//! drawing's, they would drift apart. A system's parameters say what it can do, so both are refused when the plan is
//! made. Commands cannot be foreseen, and are checked as they are applied.

use super::Schedule;
use super::access::Access;
use super::directory::NodeId;
use crate::change::Reading;
use crate::error::Error;

impl Schedule {
    /// An empty schedule for what one machine shows: drawing, sound and menus. Running it or not never changes a
    /// checksum, a save's bytes or what another reader sees.
    ///
    /// Its systems read anything, and write only `local` components and resources, and what is lent to them. One that
    /// could write more is an `Err` before the run, as is a fixed step. Its commands may insert and remove local
    /// components and resources; any other is skipped and reported. It leaves [`Time`](crate::Time) alone, and its
    /// systems run on the calling thread.
    ///
    /// Its readers do not rewind. To them a restore or a load is a change: `Added`, `Changed` and `Removed` name
    /// what [`diff`](crate::Snapshot::diff) would. For that, a restore compares the values that it replaces, of the
    /// types that they watch.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component, Clone, PartialEq)]
    /// struct Health(i32);
    /// #[derive(Component)]
    /// #[component(local)]
    /// struct Label(String);
    ///
    /// fn label(hurt: Query<(Entity, &Health), Changed<Health>>, mut commands: Commands) {
    ///     for (entity, health) in &hurt {
    ///         commands.insert(entity, Label(format!("{} hp", health.0)));
    ///     }
    /// }
    ///
    /// let mut hud = Schedule::local("hud");
    /// hud.add(label);
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(9));
    /// let unhurt = world.snapshot()?;
    /// world.insert(hero, Health(2))?;
    /// hud.run(&mut world)?;
    /// world.restore(&unhurt)?;
    /// hud.run(&mut world)?;
    /// assert_eq!(world.get::<Label>(hero).unwrap().0, "9 hp");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn local(name: impl Into<String>) -> Schedule {
        Schedule { is_local: true, ..Schedule::named(name) }
    }

    /// Fails if a system, phase or condition crosses the line. Otherwise makes a local schedule's units local.
    pub(super) fn settle_locality(&mut self) -> Result<(), Error> {
        for node in self.nodes() {
            let system = || self.header(node).path.clone();
            let mut accesses = self.units(node).map(|unit| &unit.access);
            if !self.is_local {
                if let Some(name) = accesses.find_map(Access::local_type) {
                    return Err(Error::DependsOnLocal { system: system(), name });
                }
            } else if let Some(name) = accesses.find_map(Access::written_in_game) {
                return Err(Error::WritesGameState { system: system(), name });
            } else if matches!(node, NodeId::Phase(at) if self.phases[at].fixed_step.is_some()) {
                return Err(Error::WritesGameState {
                    system: system(),
                    name: "sinew.Time, by its fixed step",
                });
            }
        }
        if self.is_local {
            for system in &mut self.systems {
                system.body.is_local = true;
                system.body.access.is_pinned = true;
            }
            let headers = self.systems.iter_mut().map(|system| &mut system.header);
            for header in headers.chain(self.phases.iter_mut().map(|phase| &mut phase.header)) {
                header.conditions.iter_mut().for_each(|condition| condition.unit.is_local = true);
            }
        }
        Ok(())
    }
}

impl Access {
    /// A local type that its parameters name.
    fn local_type(&self) -> Option<&'static str> {
        let removed = self.readings.iter().filter_map(|reading| match *reading {
            Reading::Removals(info) => Some(info),
            _ => None,
        });
        let mut named = self.uses().map(|(info, _)| info).chain(removed).chain(self.local_term);
        named.find(|info| info.options.local).map(|info| info.name)
    }

    /// Something of the game's that it could write.
    fn written_in_game(&self) -> Option<&'static str> {
        let written = self.uses().find(|(info, writes)| *writes && !info.options.local);
        if self.exclusive { Some("the whole world") } else { written.map(|(info, _)| info.name) }
    }
}
