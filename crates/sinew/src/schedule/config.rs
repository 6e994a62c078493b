//! The builders that `add` and `phase` return.
//!
//! A system or phase is in the schedule as soon as it is declared. Its builder only borrows that node and fills
//! it in, so there is no final call to forget.

use super::condition::{IntoCondition, RunCondition};
use super::node::{Naming, Other, PhaseNode, Reference, SystemNode};
use std::any::{TypeId, type_name};
use std::fmt;

/// Configures a system. Names resolve at the next run, so they may be declared later.
pub struct SystemConfig<'a>(pub(super) &'a mut SystemNode, pub(super) Prefix<'a>);

/// Configures a phase. Names resolve at the next run, so they may be declared later.
pub struct PhaseConfig<'a>(pub(super) &'a mut PhaseNode, pub(super) Prefix<'a>);

/// That of the module that is being built.
type Prefix<'a> = &'a str;

macro_rules! common_methods {
    ($config:ident) => {
        impl $config<'_> {
            /// Runs this after the system or phase with that name or path. Across phases, it orders the phases.
            pub fn after(self, name: impl Into<String>) -> Self {
                self.comes_after(Other::Named(name.into()))
            }

            /// Runs this before the system or phase with that name or path.
            pub fn before(self, name: impl Into<String>) -> Self {
                self.comes_before(Other::Named(name.into()))
            }

            /// Like [`after`](Self::after), and no error if nothing has that name: for a module that may be absent.
            pub fn after_if_present(self, name: impl Into<String>) -> Self {
                self.comes_after(Other::IfPresent(name.into()))
            }

            /// Like [`before`](Self::before), and no error if nothing has that name.
            pub fn before_if_present(self, name: impl Into<String>) -> Self {
                self.comes_before(Other::IfPresent(name.into()))
            }

            /// Like [`after`](Self::after), for the system that was added as this function or as `each` of it,
            /// whatever it is named. If it was added several times, the one in the nearest module is meant.
            pub fn after_system<Func: 'static>(self, _function: Func) -> Self {
                self.comes_after(Other::Function(TypeId::of::<Func>(), type_name::<Func>()))
            }

            /// Like [`before`](Self::before), for a function as in [`after_system`](Self::after_system).
            pub fn before_system<Func: 'static>(self, _function: Func) -> Self {
                self.comes_before(Other::Function(TypeId::of::<Func>(), type_name::<Func>()))
            }

            fn comes_after(self, other: Other) -> Self {
                self.0.header.after.push(Reference { other, prefix: self.1.to_owned() });
                self
            }

            fn comes_before(self, other: Other) -> Self {
                self.0.header.before.push(Reference { other, prefix: self.1.to_owned() });
                self
            }

            /// Skips this in runs where the condition, or any other given, is false when its turn comes.
            ///
            /// Changes and events wait for a system that is skipped, and for a condition that held while
            /// a later one did not. What a system itself writes, other than by commands, does not set off
            /// `Added`, `Changed` or `resource_changed` in its own conditions.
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
        self.0.header.name = format!("{}{}", self.1, name.into());
        self.0.naming = Naming::Given;
        self
    }

    /// Declares a name that the system used to have, so that it reads on from where an older save left off.
    /// Its conditions do too. If the schedule had another name then, give both, as in `main/on_hit`.
    /// Of several former names, give the latest first. In a module, a name may be one from inside it, or
    /// one that the system had before it moved there.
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
