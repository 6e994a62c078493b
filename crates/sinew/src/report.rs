//! What went wrong in a run without stopping it.
//!
//! One system's error, or a command aimed at an entity that has just died, should not end a frame. So such failures
//! are gathered as the run goes on, and the caller gets them all at its end.

use crate::error::{Error, affixed};
use std::fmt;

/// Any error that a system may return.
pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The failures of one run of a schedule, or of one applied command buffer.
///
/// ```
/// use sinew::prelude::*;
///
/// fn tick(_: Res<Time>) {}
///
/// let mut schedule = Schedule::new();
/// schedule.add(tick);
/// let report = schedule.run(&mut World::new())?;
/// assert_eq!(report.to_string(), "tick: there is no resource sinew.Time; add it with `set_dt`");
/// assert!(report.into_result().is_err());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Report {
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<Warning>,
}

/// A system that returned `Err` or lacked a resource, or a command that was skipped.
#[derive(Debug, thiserror::Error)]
#[error(
    "{}{}{error}",
    affixed("", .system.as_ref(), ": "),
    if *.is_skipped_command { "skipped a command: " } else { "" }
)]
#[non_exhaustive]
pub struct Failure {
    /// The path of the system that failed or queued the command, if one did.
    pub system: Option<String>,
    /// Whether a command was skipped, as opposed to a system failing.
    pub is_skipped_command: bool,
    /// The cause. The library's own causes downcast to [`Error`].
    pub error: Box<dyn std::error::Error + Send + Sync>,
}

/// A reader that no system seems to use, or that two share. It prints with its cure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub(crate) reader: String,
    pub(crate) cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// It is named after the schedule that ran.
    Lost,
    /// It is named after another schedule.
    LostElsewhere,
    /// The Rust names of the two systems.
    Shared([&'static str; 2]),
}

impl Warning {
    /// The reader's name, as [`World::forget_reader`](crate::World::forget_reader) takes it.
    pub fn reader(&self) -> &str {
        &self.reader
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The name may come from a file, so it is quoted and escaped.
        write!(f, "the reader {:?} ", self.reader)?;
        match self.cause {
            Cause::Lost => f.write_str(
                "has a place that no system reads from, and what it has not seen is kept for ever; if its system \
                 was renamed, declare `renamed_from`, and otherwise call `Schedule::forget_lost_readers` or \
                 `World::forget_reader`",
            ),
            Cause::LostElsewhere => f.write_str(
                "belongs to a schedule that is gone or has yet to run, and what it has not seen is kept until then; \
                 if its schedule was renamed, give the system this whole name in `renamed_from`, and if it is \
                 gone, call `World::forget_reader`",
            ),
            Cause::Shared([first, second]) => write!(
                f,
                "is shared by {first} and {second} in two schedules, so each misses what the other has seen; \
                 give the schedules names of their own with `Schedule::named`, or the systems with `named`"
            ),
        }
    }
}

impl Report {
    /// Whether nothing failed. [Warnings](Self::warnings) do not count.
    #[must_use]
    pub fn is_clean(&self) -> bool {
        self.failures.is_empty()
    }

    /// Every failure, in the order of the schedule.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// The readers of changes, removals or events that seem lost or shared, sorted by name. A warning comes
    /// again in later runs, and is never an error.
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = &Warning> {
        self.warnings.iter()
    }

    /// The systems that failed.
    pub fn system_errors(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| !failure.is_skipped_command)
    }

    /// The commands that were skipped.
    pub fn skipped_commands(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| failure.is_skipped_command)
    }

    /// The first system's failure as an `Err`, for a caller that wants to stop there. Skipped commands,
    /// which are routine when entities die, do not count.
    pub fn into_result(mut self) -> Result<(), Failure> {
        match self.failures.iter().position(|failure| !failure.is_skipped_command) {
            Some(at) => Err(self.failures.swap_remove(at)),
            None => Ok(()),
        }
    }

    pub(crate) fn add_skipped(&mut self, system: Option<&str>, errors: Vec<Error>) {
        for error in errors {
            let system = system.map(str::to_owned);
            self.failures.push(Failure { system, is_skipped_command: true, error: Box::new(error) });
        }
    }

    #[cold]
    pub(crate) fn add_failed(&mut self, system: &str, error: AnyError) {
        self.failures.push(Failure { system: Some(system.to_owned()), is_skipped_command: false, error });
    }
}

/// Every failure, in the order of the schedule.
impl IntoIterator for Report {
    type Item = Failure;
    type IntoIter = std::vec::IntoIter<Failure>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.failures.into_iter()
    }
}

/// One failure a line.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for failure in &self.failures {
            write!(f, "{separator}{failure}")?;
            separator = "\n";
        }
        Ok(())
    }
}
