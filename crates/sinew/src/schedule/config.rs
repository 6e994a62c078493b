//! The builders that `add` and `phase` return.
//!
//! A system or phase is in the schedule as soon as it is declared. Its builder only borrows that node and fills
//! it in, so there is no final call to forget.

use super::condition::{IntoCondition, RunCondition};
use super::node::{Naming, PhaseNode, SystemNode};
use std::fmt;

/// Configures a system. Names resolve at the next run, so they may be declared later.
pub struct SystemConfig<'a>(pub(super) &'a mut SystemNode);

/// Configures a phase. Names resolve at the next run, so they may be declared later.
pub struct PhaseConfig<'a>(pub(super) &'a mut PhaseNode);

macro_rules! common_methods {
    ($config:ident) => {
        impl $config<'_> {
            /// Runs this after the system or phase with that name or path. Across phases, it orders the phases.
            pub fn after(self, name: impl Into<String>) -> Self {
                self.0.header.after.push(name.into());
                self
            }

            /// Runs this before the system or phase with that name or path.
            pub fn before(self, name: impl Into<String>) -> Self {
                self.0.header.before.push(name.into());
                self
            }

            /// Skips this in runs where the condition, or any other given, is false when its turn comes.
            ///
            /// Changes and events wait for a system that is skipped, and for a condition that held while
            /// a later one did not. What a system itself writes, other than by commands, does not set off
            /// `Added` or `Changed` in its own conditions.
            ///
            /// # Panics
            /// If the condition has a parameter that writes.
            #[track_caller]
            pub fn run_if<Marker>(self, condition: impl IntoCondition<Marker>) -> Self {
                self.0.header.conditions.push(RunCondition::new(condition.build(), true));
                self
            }

            /// Like [`run_if`](Self::run_if), and skips this where the condition is true.
            #[track_caller]
            pub fn run_unless<Marker>(self, condition: impl IntoCondition<Marker>) -> Self {
                self.0.header.conditions.push(RunCondition::new(condition.build(), false));
                self
            }

            /// Starts it disabled, until [`Schedule::enable`](crate::Schedule::enable).
            pub fn disabled(self) -> Self {
                self.0.header.enabled = false;
                self
            }
        }

        impl fmt::Debug for $config<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($config)).field(&self.0.header.name).finish()
            }
        }
    };
}
common_methods!(SystemConfig);
common_methods!(PhaseConfig);

impl SystemConfig<'_> {
    /// Names the system. A function has its bare name by default; a closure needs one to be referred to,
    /// or to read changes, removals or events.
    pub fn named(self, name: impl Into<String>) -> Self {
        self.0.header.name = name.into();
        self.0.naming = Naming::Given;
        self
    }

    /// Declares a name that the system used to have, so that it reads on from where an older save left off.
    /// Its conditions do too. If the schedule had another name then, give both, as in `main/on_hit`.
    /// Of several former names, give the latest first.
    pub fn renamed_from(self, name: impl Into<String>) -> Self {
        self.0.former_names.push(name.into());
        self
    }

    /// Always runs the system on the thread that runs the schedule, where its conditions are asked too.
    /// Otherwise timing decides whether it moves to a thread of rayon's pool.
    ///
    /// Use it for a system that draws, uses thread-local state or needs a large stack. Such systems keep their
    /// order among themselves, and others may still overlap them. Its parallel loops still use the pool.
    pub fn on_calling_thread(self) -> Self {
        self.0.body.access.is_pinned = true;
        self
    }

    /// Puts the system in a phase. Systems without one share a phase, declared with the first of them.
    pub fn in_phase(self, phase: impl Into<String>) -> Self {
        self.0.phase = Some(phase.into());
        self
    }
}

impl PhaseConfig<'_> {
    /// Runs the phase once for each `step` seconds of [`Time`](crate::Time), with `dt` set to `step`.
    /// A run catches up by at most `max_steps`, and further steps are lost.
    ///
    /// Its conditions are asked for each step, and a step that they refuse is not made up for. Fixed phases
    /// that follow one another take their steps in the order of time.
    ///
    /// # Panics
    /// Unless both are positive and finite.
    #[track_caller]
    pub fn fixed_step(self, step: f32, max_steps: u32) -> Self {
        let path = &self.0.header.path;
        assert!(
            step > 0.0 && step.is_finite() && max_steps > 0,
            "the step of {path} and its cap must be positive"
        );
        self.0.fixed_step = Some((step, max_steps));
        self
    }
}
