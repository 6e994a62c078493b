//! A Rhai engine that a script can neither escape nor hang.
//!
//! It has no files, no clock and no sleep. Work is counted in operations and not in time, so a script that is stopped
//! is stopped at the same place on every machine.

use anyhow::{Error, anyhow};
use rhai::debugger::{DebuggerCommand, DebuggerEvent};
use rhai::{Engine, EvalAltResult, FLOAT, INT, Position};
use sinew::reflect::printable;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// For loading a script, and for each call of one of its functions.
const MAX_OPERATIONS: u64 = 100_000;

pub struct Sandbox {
    pub engine: Engine,
    operations: Arc<AtomicU64>,
    /// How far the script has come. Where a limit stops a function, Rhai's error has only the place of its call.
    reached: Arc<Mutex<Position>>,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let mut engine = Engine::new();
        let operations = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&operations);
        let reached = Arc::new(Mutex::new(Position::NONE));
        let marker = Arc::clone(&reached);
        engine.register_debugger(
            |_, debugger| debugger,
            move |_, event, _, _, position| {
                if matches!(event, DebuggerEvent::Start | DebuggerEvent::Step) && !position.is_none() {
                    *marker.lock().unwrap() = position;
                }
                Ok(DebuggerCommand::StepInto)
            },
        );
        let no_sleep = || Err::<(), Box<EvalAltResult>>("a script cannot sleep".into());
        engine
            .on_progress(move |_| (counter.fetch_add(1, Relaxed) >= MAX_OPERATIONS).then(Default::default))
            .on_print(|text| println!("{}", printable(text)))
            .on_debug(|text, _, _| println!("{}", printable(text)))
            .disable_symbol("eval")
            .register_fn("sleep", move |_: INT| no_sleep())
            .register_fn("sleep", move |_: FLOAT| no_sleep())
            .set_strict_variables(true)
            .set_fail_on_invalid_map_property(true)
            // Rhai's own depths differ between debug and release builds.
            .set_max_call_levels(16)
            .set_max_expr_depths(64, 64)
            .set_max_string_size(1 << 16)
            .set_max_array_size(1 << 12)
            .set_max_map_size(1 << 12);
        Sandbox { engine, operations, reached }
    }

    /// Runs some of a script, with a fresh allowance of operations.
    pub fn run<T>(&self, work: impl FnOnce(&Engine) -> Result<T, Box<EvalAltResult>>) -> Result<T, Error> {
        self.operations.store(0, Relaxed);
        work(&self.engine).map_err(|error| {
            let cause = error.unwrap_inner();
            let (position, reached) =
                (cause.position().or_else(error.position()), *self.reached.lock().unwrap());
            match cause {
                EvalAltResult::ErrorTerminated(..) => at(
                    reached,
                    format!("stopped after {MAX_OPERATIONS} operations; is this an endless loop?"),
                ),
                _ => at(
                    position.or_else(reached),
                    cause.to_string().trim_end_matches(&format!(" ({position})")),
                ),
            }
        })
    }
}

/// A mistake somewhere in a system.
pub fn in_system(declaration: Position, mistake: impl Display) -> Error {
    at(declaration, format!("in the system declared here, {mistake}"))
}

/// A mistake at a place in the script.
pub fn at(position: Position, mistake: impl ToString) -> Error {
    let line = position.line().map(|line| format!("line {line}: ")).unwrap_or_default();
    anyhow!("{line}{}", printable(&mistake.to_string()))
}
