//! Putting a schedule together from parts that do not know each other.
//!
//! Two authors will both call a system `update`. So a module prefixes the names that are declared inside it, and
//! a name that is used inside it is looked for there first, and then in each module around it.

use super::Schedule;
use super::node::{Other, Reference};
use crate::entity::Entity;
use crate::error::Error;
use crate::relation::check_path;
use crate::types::{ChildOf, DependsOn};
use crate::world::World;
use rustc_hash::FxHashSet;
use std::iter;

/// A module's prefix, such as `game.lava.`, then that of each module around it, and last the empty one.
pub(super) fn outwards(prefix: &str) -> impl Iterator<Item = &str> {
    prefix.rmatch_indices('.').map(|(dot, _)| &prefix[..=dot]).chain(iter::once(""))
}

/// What a phase depends on, directly or through entities that are not among `phases`.
fn dependencies(world: &World, phase: Entity, phases: &FxHashSet<Entity>) -> Vec<Entity> {
    let mut found = Vec::new();
    let mut reached = FxHashSet::default();
    let mut waiting = vec![phase];
    while let Some(entity) = waiting.pop() {
        for target in world.targets::<DependsOn>(entity).filter(|&target| reached.insert(target)) {
            found.push(target);
            waiting.extend((!phases.contains(&target)).then_some(target));
        }
    }
    found
}

impl Schedule {
    /// Runs `build`, and puts `name` and a dot before the name of each system and phase that it declares.
    /// Modules nest.
    ///
    /// A name that `build` gives to `after`, `before`, `in_phase` and the like is looked for in this module first,
    /// and then in each one around it.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// fn update() {}
    /// fn cool() {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.module("lava", |schedule| {
    ///     schedule.add(cool).after("update");
    ///     schedule.add(update).after_if_present("weather.update");
    /// });
    /// schedule.module("weather", |schedule| _ = schedule.add(update));
    /// assert_eq!(schedule.order()?, ["weather.update", "lava.update", "lava.cool"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn module<T>(&mut self, name: &str, build: impl FnOnce(&mut Schedule) -> T) -> T {
        let inner = format!("{}{name}.", self.prefix);
        let outer = std::mem::replace(&mut self.prefix, inner);
        build(&mut scopeguard::guard(self, |schedule| schedule.prefix = outer))
    }

    /// Declares a phase for each named child of `parent`, under that entity's path. Each runs after the phases that
    /// it [`DependsOn`], directly or through other entities, and otherwise they keep the order of the children.
    ///
    /// The links are read now, since a schedule works on any world. Calling it again replaces the order that they
    /// gave. It fails, and changes nothing, if `parent` is dead, or if it or an ancestor has no name.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// let mut world = World::new();
    /// let render = world.module("game.phases.Render")?;
    /// let update = world.module("game.phases.Update")?;
    /// world.relate(render, DependsOn, update)?;
    ///
    /// let mut schedule = Schedule::new();
    /// let phases = world.module("game.phases")?;
    /// schedule.add_phases(&world, phases)?;
    /// schedule.add(|| {}).named("draw").in_phase("Render");
    /// schedule.add(|| {}).named("steer").in_phase("Update");
    /// assert_eq!(schedule.order()?, ["game.phases.Update.steer", "game.phases.Render.draw"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn add_phases(&mut self, world: &World, parent: Entity) -> Result<(), Error> {
        check_path(&world.path(parent).ok_or(Error::NoSuchEntity(parent))?)?;
        let named = || world.sources::<ChildOf>(parent).filter(|&child| world.name(child).is_some());
        let phases = named().collect();
        let path = |entity| world.path(entity).expect("links join living entities");
        for phase in named() {
            let at = self.declare_phase("", &path(phase));
            let after = &mut self.phases[at].header.after;
            after.retain(|reference| !matches!(reference.other, Other::Linked(_)));
            after.extend(
                dependencies(world, phase, &phases)
                    .into_iter()
                    .map(|earlier| Reference { other: Other::Linked(path(earlier)), prefix: String::new() }),
            );
        }
        Ok(())
    }
}
