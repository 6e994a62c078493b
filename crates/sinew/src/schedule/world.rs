//! What a world itself offers of the schedule: setting the time, and running one system without a schedule.

use super::context::{Lend, Lent};
use super::node::SystemNode;
use super::run::record;
use super::system::IntoSystem;
use super::{Time, lent};
use crate::error::Error;
use crate::report::Report;
use crate::world::World;
use crate::world::probe::{self, Actor};

/// No schedule gives a reader this name, since theirs hold a slash.
const READER: &str = "sinew.run_once";

impl World {
    /// Sets [`Time::dt`] for the following runs, and adds the resource if it is missing.
    pub fn set_dt(&mut self, seconds: f32) {
        match self.resource_mut::<Time>() {
            Ok(time) => time.dt = seconds,
            Err(_) => _ = self.insert_resource(Time::new(seconds)),
        }
    }

    /// Runs one system and applies its commands: for set-up, for tests, and to hold several queries that
    /// write. It builds the system anew, so in a loop prefer a [`Schedule`](crate::Schedule).
    ///
    /// The system is a new reader each time: it sees everything as added, the events still held, and no
    /// removals. No time passes and no event expires. It fails only if a context is missing.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// world.run_once(|mut commands: Commands| _ = commands.spawn(Health(1)))?;
    /// world.run_once(each(|health: &mut Health| health.0 *= 2))?;
    /// assert_eq!(world.query::<&Health>().single()?.0, 2);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If two of its parameters could alias.
    #[track_caller]
    pub fn run_once<Marker>(&mut self, system: impl IntoSystem<Marker>) -> Result<Report, Error> {
        self.run_once_with(system, ())
    }

    /// [`run_once`](Self::run_once), with a context as in [`Schedule::run_with`](crate::Schedule::run_with).
    #[track_caller]
    pub fn run_once_with<'a, Marker>(
        &mut self,
        system: impl IntoSystem<Marker>,
        context: impl Lend<'a>,
    ) -> Result<Report, Error> {
        self.run_node(SystemNode::new(system.build(), "", 0), &mut lent(context))
    }

    fn run_node(&mut self, mut node: SystemNode, lent: &mut Lent<'_>) -> Result<Report, Error> {
        let SystemNode { body, header, .. } = &mut node;
        if let Some(context) = body.access.contexts.iter().find(|context| !lent.has(context.id)) {
            return Err(Error::MissingContext { system: header.path.clone(), context: context.name });
        }
        // The guards below would panic a second time.
        self.storage.check_copy();
        body.name_reader(READER.to_owned());
        probe::enter(self, Actor::System(&header.path));
        // Only a panic sets this off.
        let mut world = scopeguard::guard(&mut *self, |world| world.changes.any_resource_written());
        let outcome = if body.is_reader() {
            let mut world = scopeguard::guard(&mut **world, |world| _ = world.forget_reader(READER));
            body.run_alone(&mut world, lent)
        } else {
            body.run_alone(&mut world, lent)
        };
        scopeguard::ScopeGuard::into_inner(world);
        let mut report = Report::default();
        record(header, outcome, &mut report);
        probe::leave(self);
        probe::enter(self, Actor::Commands(&header.path));
        body.runnable.queues(&mut |queue| report.add_skipped(Some(&header.path), queue.flush(self)));
        probe::leave(self);
        report.add_skipped(None, self.take_errors());
        Ok(report)
    }
}
