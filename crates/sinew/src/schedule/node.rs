//! Systems and phases as they were declared.
//!
//! Both have a name, dependencies and run conditions, and can be disabled, so both hold a [`Header`] and most
//! code treats them alike, as nodes. The code that a node runs, be it a system's body or a condition, is a [`Unit`].

use super::access::Access;
use super::balance::Cost;
use super::condition::{RunCondition, are_met};
use super::context::Lent;

use super::system::{Built, Outcome, Runnable};
use crate::change::Claimant;
use crate::raw::{ReaderId, Version, without_paths};
use crate::world::World;
use std::any::TypeId;
use std::sync::Arc;

/// A system's body, or one run condition.
pub(super) struct Unit {
    pub runnable: Box<dyn Runnable>,
    /// Empty if it reads no changes, removals or events.
    pub reader_name: String,
    /// The names that its reader had in earlier versions of the program.
    pub former_names: Vec<String>,
    /// Stands for it in the worlds in which it reads.
    pub claimant: Option<Arc<Claimant>>,
    /// The reader's id, and the epoch of the world's readers in which it was given.
    bound: (ReaderId, u64),
    pub access: Access,
    pub rust_name: &'static str,
    pub code: TypeId,
    pub has_needs: bool,
    /// Whether it is in a local schedule.
    pub is_local: bool,
}

impl Unit {
    pub fn new(built: Built) -> Unit {
        Unit {
            runnable: built.runnable,
            reader_name: String::new(),
            former_names: Vec::new(),
            claimant: None,
            bound: (ReaderId::NOBODY, 0),
            access: built.access,
            rust_name: built.rust_name,
            code: built.code,
            has_needs: built.has_needs,
            is_local: false,
        }
    }

    pub fn is_reader(&self) -> bool {
        !self.access.readings.is_empty()
    }

    pub fn name_reader(&mut self, name: String) {
        if self.is_reader() {
            (self.reader_name, self.bound.1) = (name, 0);
        }
    }

    /// Names its reader for a schedule. `owner` is the code and Rust name of the system that it belongs to.
    pub fn join_schedule(&mut self, name: String, former_names: Vec<String>, owner: (TypeId, &'static str)) {
        if self.is_reader() {
            let (code, rust_name) = owner;
            self.claimant =
                Some(Arc::new(Claimant { code, rust_name, readings: self.access.readings.clone() }));
            self.former_names = former_names;
            self.name_reader(name);
        }
    }

    /// Looked up for each use, since a system on `&mut World` may have swapped the world.
    #[inline]
    pub fn reader(&mut self, world: &mut World) -> ReaderId {
        if !self.reader_name.is_empty() && self.bound.1 != world.changes.reader_epoch() {
            self.bind(world);
        }
        self.bound.0
    }

    #[cold]
    fn bind(&mut self, world: &mut World) {
        self.bound =
            (world.changes.reader_id(&self.reader_name, self.is_local), world.changes.reader_epoch());
    }

    pub fn enrol(&mut self, world: &mut World) {
        let reader = self.reader(world);
        for &reading in &self.access.readings {
            world.enrol(reader, reading);
        }
    }

    #[inline]
    pub fn run_alone(&mut self, world: &mut World, lent: &mut Lent<'_>) -> Outcome {
        let reader = self.reader(world);
        self.runnable.run_alone(world, lent, &self.access, reader)
    }
}

/// What systems and phases have in common.
#[derive(Default)]
pub(super) struct Header {
    pub enabled: bool,
    pub conditions: Vec<RunCondition>,
    pub runs: u64,
    pub skips: u64,
    /// With its module's prefix. For a phase, only the last step of its path follows that.
    pub name: String,
    pub path: String,
    pub after: Vec<Reference>,
    pub before: Vec<Reference>,
}

/// One end of a dependency, as it was declared.
pub(super) struct Reference {
    pub other: Other,
    /// That of the module in which it was declared.
    pub prefix: String,
}

/// How a dependency knows the system or phase at its other end.
pub(super) enum Other {
    Named(String),
    IfPresent(String),
    /// A function's type, and that type's name.
    Function(TypeId, &'static str),
    /// The path of an entity that a phase's entity depends on. It need not be a phase.
    Linked(String),
}

impl Header {
    pub fn new(name: &str, path: &str) -> Header {
        Header { enabled: true, name: name.to_owned(), path: path.to_owned(), ..Header::default() }
    }

    pub fn condition_units(&self) -> impl Iterator<Item = &Unit> {
        self.conditions.iter().map(|condition| &condition.unit)
    }

    /// Whether it is enabled and its conditions hold.
    #[inline]
    pub fn is_due(&mut self, world: &mut World, lent: &mut Lent<'_>) -> Outcome {
        if self.enabled && !self.conditions.is_empty() {
            are_met(&mut self.conditions, world, lent)
        } else {
            Ok(self.enabled)
        }
    }
}

/// Where a system's name came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    Closure,
    Function,
    Given,
}

pub(super) struct SystemNode {
    /// Until the tables change from this version, it has nothing to do and need not be asked.
    pub idle_at: Version,
    /// Whether it may write what an `entered` or `exited` of the schedule looks at.
    pub writes_state: bool,
    pub body: Unit,
    pub header: Header,
    pub naming: Naming,
    /// That of its module, such as `game.lava.`.
    pub prefix: String,
    /// The types by which `after_system` knows it.
    pub known_as: Vec<TypeId>,
    /// As written in `renamed_from`.
    pub former_names: Vec<String>,
    /// As written in `in_phase`.
    pub phase: Option<String>,
    /// Decides whether to overlap it.
    pub cost: Cost,
    /// How its turn went, from then until the end of a segment that runs in waves.
    pub outcome: Outcome,
    /// How many phases had been declared before it.
    pub phases_before: usize,
}

impl SystemNode {
    pub fn new(mut built: Built, prefix: &str, phases_before: usize) -> SystemNode {
        let name = without_paths(built.rust_name);
        let is_function =
            name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !name.contains(['(', '{']);
        let (name, naming) =
            if is_function { (name.as_str(), Naming::Function) } else { ("closure", Naming::Closure) };
        let name = &format!("{prefix}{name}");
        SystemNode {
            writes_state: false,
            prefix: prefix.to_owned(),
            known_as: std::mem::take(&mut built.known_as),
            idle_at: Version::default(),
            body: Unit::new(built),
            header: Header::new(name, name),
            naming,
            former_names: Vec::new(),
            phase: None,
            cost: Cost::default(),
            outcome: Ok(false),
            phases_before,
        }
    }

    /// Its body, and then its conditions.
    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        std::iter::once(&self.body).chain(self.header.condition_units())
    }

    pub fn is_reader(&self) -> bool {
        self.units().any(Unit::is_reader)
    }

    /// To be called straight after the body, so that its writes do not set off its own conditions.
    #[inline]
    pub fn hide_own_writes(&mut self, world: &mut World) {
        for condition in &mut self.header.conditions {
            condition.pass_over_changes(world);
        }
    }

    pub fn conflicts(&self, other: &SystemNode) -> bool {
        self.units().any(|mine| other.units().any(|theirs| mine.access.conflicts(&theirs.access)))
    }
}

pub(super) struct PhaseNode {
    pub header: Header,
    /// The step in seconds, and the most steps in one run.
    pub fixed_step: Option<(f32, u32)>,
}
