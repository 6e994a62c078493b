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

impl Report {
    /// Whether nothing failed.
    #[must_use]
    pub fn is_clean(&self) -> bool {
        self.failures.is_empty()
    }

    /// Every failure, in the order of the schedule.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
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
