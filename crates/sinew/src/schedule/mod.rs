//! The schedule: which systems run, in what order, and which of them at the same time.
//!
//! A game wants its systems spread over threads, and a rewind wants the same result from every run. So the
//! schedule fixes one order, and overlaps systems only where nobody could tell that from running them one at a
//! time. Declarations become a run in five steps:
//!
//! 1. **Declarations.** `add` and `phase` store nodes (`node`), which builders fill in (`config`). A function
//!    becomes a system (`system`, `each`) or a run condition (`condition`) through its parameters (`param`,
//!    `resource`, `context`), which say what it reads and writes (`access`) and are made from its `cell`.
//!    Some conditions have a `memory` of earlier turns, and a `module` prefixes the names declared in it.
//! 2. **The order.** Names are resolved (`directory`), and `after`, `before` and the order of declaration
//!    sort the phases and their systems (`graph`).
//! 3. **Segments.** Each phase is cut wherever queued commands must be applied (`plan`). Within a segment,
//!    no entity is spawned, despawned or moved.
//! 4. **Waves.** Each segment's systems are grouped into waves, in which no two conflict (`plan`). The plan is
//!    kept until a declaration changes.
//! 5. **A run.** `execute` begins and ends it, and `readers` matches its readers with the world's. `pace` picks
//!    the next phase or fixed step, by `time`, and `run` gives each system its turn. `balance` picks the waves
//!    whose measured times would repay threads, and `overlap` runs those. `step` takes the same turns one call
//!    at a time.
//!
//! `world` runs a system without a schedule. `local` keeps drawing and the game apart.
//! `explain`, `describe`, `dot` and `timing` show a schedule to its user.

mod access;
mod balance;
mod cell;
mod condition;
mod config;
mod context;
mod describe;
mod directory;
mod dot;
#[cfg(feature = "serde")]
mod dynamic;
mod each;
mod execute;
mod explain;
mod graph;
mod local;
mod memory;
mod module;
mod node;
mod overlap;
mod pace;
mod param;
mod plan;
mod readers;
mod resource;
mod run;
mod span;
mod step;
mod system;
mod time;
mod timing;
mod world;

/// What `#[derive(SystemParam)]` expands to.
pub(crate) mod derived {
    pub use super::access::Declaration;
    pub use super::cell::WorldCell;
    pub use super::context::Contexts;
    /// Which reader a system is.
    pub type ReaderId = crate::raw::ReaderId;
}

pub use condition::{IntoCondition, any, has_events, has_resource};
pub use config::{PhaseConfig, SystemConfig};
pub use context::{Ctx, CtxMut, Lend};
pub use describe::{PhaseReport, ScheduleReport, SystemReport};
#[cfg(feature = "serde")]
pub use dynamic::{WithQueries, with_queries};
pub use each::{Each, each, par_each};
pub use explain::{OrderReason, ScheduleEntry};
pub use memory::{entered, every_runs, every_seconds, exited, in_state, resource_changed};
pub use param::SystemParam;
pub use resource::{Res, ResMut};
pub use step::Step;
pub use system::{IntoSystem, SystemOutput};
pub use time::Time;
pub use timing::Timing;

use crate::error::Error;
use crate::raw::Numbering;
use crate::report::Report;
use crate::world::World;
use context::Lent;
use directory::last_step;
use node::{Header, PhaseNode, SystemNode};
use plan::RunPlan;
use std::fmt;
use std::sync::Arc;

/// When systems that share no written data run at the same time. The result is the same under each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Executor {
    /// Where their measured times would repay the hand-off to another thread.
    #[default]
    Auto,
    /// Never. Parallel loops inside a system still use threads.
    Serial,
    /// Wherever it is allowed, however small the work: for tests of determinism.
    Overlapping,
}

/// Systems, grouped in phases. One [`run`](Self::run) is one frame or one turn; the caller owns the loop.
///
/// A run equals running the phases one at a time, and within each its systems, always taking the
/// earliest declared whose dependencies have run. A schedule holds code and no game state, so it works
/// on any world, and on a restored one as on the original.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
///
/// fn bury(bodies: Query<(Entity, &Health), Changed<Health>>, mut commands: Commands) {
///     for (entity, health) in &bodies {
///         if health.0 <= 0 {
///             commands.despawn(entity);
///         }
///     }
/// }
///
/// let mut schedule = Schedule::new();
/// schedule.add(bury).after("starve");
/// schedule.add(each(|health: &mut Health| health.0 -= 1)).named("starve");
///
/// let mut world = World::new();
/// world.spawn(Health(1));
/// assert!(schedule.run(&mut world)?.is_clean() && world.is_empty());
/// # Ok::<(), Error>(())
/// ```
pub struct Schedule {
    /// That of the copy of the library that made it, which alone may add systems and run them.
    numbering: Numbering,
    name: String,
    is_local: bool,
    systems: Vec<SystemNode>,
    phases: Vec<PhaseNode>,
    /// While a module is being built, what it puts before each name, such as `game.lava.`.
    prefix: String,
    /// `None` after any change, until the next run.
    plan: Option<Box<RunPlan>>,
    executor: Executor,
    runs: u64,
    /// Whether the last run found systems worth overlapping.
    overlaps: bool,
    /// By system, while timings are on.
    tallies: Option<Vec<timing::Tally>>,
    /// Where a run that is being stepped through goes on.
    paused: Option<step::Pause>,
    /// Lets a world tell whether this schedule has run on it.
    identity: Arc<()>,
}

impl Default for Schedule {
    fn default() -> Self {
        Schedule::new()
    }
}

fn lent<'a>(context: impl Lend<'a>) -> Lent<'a> {
    let mut lent = Lent::default();
    context.lend(&mut lent);
    lent
}

impl Schedule {
    /// An empty schedule named `main`.
    pub fn new() -> Schedule {
        Schedule::named("main")
    }

    /// An empty schedule. A world knows each reader of changes, removals and events as `schedule/system`,
    /// so schedules that run on one world and share system names need different names.
    pub fn named(name: impl Into<String>) -> Schedule {
        Schedule {
            numbering: Numbering::default(),
            name: name.into(),
            is_local: false,
            systems: Vec::new(),
            phases: Vec::new(),
            prefix: String::new(),
            plan: None,
            executor: Executor::Auto,
            runs: 0,
            overlaps: false,
            tallies: None,
            paused: None,
            identity: Arc::new(()),
        }
    }

    /// The schedule's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many runs it has finished.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Adds a system: a function of [`SystemParam`](trait@SystemParam)s or of `&mut World`, or one made by [`each`](fn@each).
    ///
    /// # Panics
    /// If two of its parameters could alias.
    #[track_caller]
    pub fn add<Marker>(&mut self, system: impl IntoSystem<Marker>) -> SystemConfig<'_> {
        self.add_node(SystemNode::new(system.build(), &self.prefix, self.phases.len()))
    }

    fn add_node(&mut self, node: SystemNode) -> SystemConfig<'_> {
        self.numbering.check_is_running();
        self.abandon_run();
        self.plan = None;
        if let Some(tallies) = &mut self.tallies {
            tallies.push(Default::default());
        }
        SystemConfig(self.systems.push_mut(node), &self.prefix)
    }

    /// Declares the phase with this path, such as `game.phases.Input`, or configures it further.
    pub fn phase(&mut self, path: &str) -> PhaseConfig<'_> {
        let at = self.declare_phase(&self.prefix.clone(), path);
        PhaseConfig(&mut self.phases[at], &self.prefix)
    }

    fn declare_phase(&mut self, prefix: &str, path: &str) -> usize {
        self.abandon_run();
        self.plan = None;
        let name = format!("{prefix}{}", last_step(path));
        let path = format!("{prefix}{path}");
        self.phases.iter().position(|phase| phase.header.path == path).unwrap_or_else(|| {
            self.phases.push(PhaseNode { header: Header::new(&name, &path), fixed_step: None });
            self.phases.len() - 1
        })
    }

    /// Lets a system or phase run again. It then sees all the changes and events that it missed.
    pub fn enable(&mut self, path: &str) -> Result<(), Error> {
        self.resolve(path).map(|(node, _)| self.header_mut(node).enabled = true)
    }

    /// Stops a system or phase from running. The order of the rest stays. This is not rewound: for that,
    /// use a condition on a resource.
    pub fn disable(&mut self, path: &str) -> Result<(), Error> {
        self.resolve(path).map(|(node, _)| self.header_mut(node).enabled = false)
    }

    /// Chooses when systems overlap.
    pub fn set_executor(&mut self, executor: Executor) {
        self.executor = executor;
    }

    /// Runs each phase once, or a fixed-step phase as often as is due.
    ///
    /// A mistake in the schedule, such as a cycle or an unknown name, is an `Err` before any system runs.
    /// A system's own `Err` and a skipped command go into the [`Report`], and the run goes on. If a system
    /// panics, the commands still queued are dropped, and what an overlapping system wrote may stand.
    /// In the middle of a [stepped](Self::step) run, it
    /// finishes that run.
    pub fn run(&mut self, world: &mut World) -> Result<Report, Error> {
        self.execute(world, &mut Lent::default(), None)
    }

    /// [`run`](Self::run), lending `&mut context`, or a tuple of such borrows, to systems that take
    /// [`Ctx`] or [`CtxMut`].
    pub fn run_with<'a>(&mut self, world: &mut World, context: impl Lend<'a>) -> Result<Report, Error> {
        self.execute(world, &mut lent(context), None)
    }

    /// Runs one phase alone. [`Time`]'s frame and elapsed time stay as they are.
    pub fn run_phase(&mut self, world: &mut World, phase: &str) -> Result<Report, Error> {
        self.run_phase_with(world, phase, ())
    }

    /// [`run_phase`](Self::run_phase), with a context as in [`run_with`](Self::run_with).
    pub fn run_phase_with<'a>(
        &mut self,
        world: &mut World,
        phase: &str,
        context: impl Lend<'a>,
    ) -> Result<Report, Error> {
        let phase = self.phase_directory().find(&self.prefix, phase, None)?;
        self.execute(world, &mut lent(context), Some(phase))
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule").field("name", &self.name).field("order", &self.order()).finish()
    }
}
