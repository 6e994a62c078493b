//! Runs property tests on proptest, so that they are repeatable and a failure shrinks to a small case.
//!
//! Every run tries the same cases. `PROPTEST_CASES=1000` tries more, and `PROPTEST_RNG_SEED=7` others.
//! Shrinking stops after a minute, or after `PROPTEST_MAX_SHRINK_TIME` milliseconds. If a model test crashes or
//! hangs, `PROPTEST_TIMEOUT=1000` gives each case a second in a child process, so that it shrinks too, slowly.

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestError, TestRunner, contextualize_config};
use std::ops::Range;
use std::sync::Mutex;

/// Runs `test` on `cases` inputs. If it panics on one, this panics with the smallest such input it can find.
#[track_caller]
pub fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        // The default generator is cryptographic, and without optimisation slower than the tests.
        rng_algorithm: RngAlgorithm::XorShift,
        failure_persistence: None,
        // The largest number would mean four attempts for each case.
        max_shrink_iters: u32::MAX - 1,
        max_shrink_time: 60_000,
        // A child process is told which test to run. The harness names each test's thread after it.
        test_name: std::thread::current().name().map(|name| kept(format!("it::{name}"))),
        ..Config::default()
    });
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    match outcome {
        Ok(()) => {}
        Err(TestError::Fail(reason, input)) => panic!("{reason}\nsmallest failing input: {input:?}"),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
    }
}

/// The text, for good. A list points to it, or LeakSanitizer would report it.
fn kept(text: String) -> &'static str {
    static KEPT: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let text = &*text.leak();
    KEPT.lock().unwrap().push(text);
    text
}

/// Exactly `len` steps, which shrink to as few as a failure needs.
///
/// proptest's `vec` never shrinks below the least length that it draws, and tries once to drop each element.
/// A step often becomes needless only when a later one has gone, so this drops runs of steps, long ones
/// first, and goes on until no step can go.
pub fn sequence<S: Strategy>(step: S, len: usize) -> impl Strategy<Value = Vec<S::Value>> {
    Sequence { step, len }
}

#[derive(Debug)]
struct Sequence<S> {
    step: S,
    len: usize,
}

impl<S: Strategy> Strategy for Sequence<S> {
    type Tree = Shrinker<S::Tree>;
    type Value = Vec<S::Value>;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker {
            steps: (0..self.len).map(|_| self.step.new_tree(runner)).collect::<Result<_, _>>()?,
            current: None,
            planned: Vec::new(),
            run_len: self.len * 2,
            has_shrunk: false,
            has_simplified: false,
        })
    }
}

enum Attempt {
    Without(Range<usize>),
    Simpler(usize),
}

struct Shrinker<T> {
    steps: Vec<T>,
    current: Option<Attempt>,
    /// The rest of this pass. It is taken from the end, so dropping steps moves none that it names.
    planned: Vec<Attempt>,
    /// How many steps this pass drops at a time.
    run_len: usize,
    has_shrunk: bool,
    has_simplified: bool,
}

impl<T: ValueTree> Shrinker<T> {
    /// Returns false if no pass is left.
    fn plan_pass(&mut self) -> bool {
        let len = self.steps.len();
        if self.run_len > 1 || self.has_shrunk {
            self.run_len = self.run_len.div_ceil(2);
            self.has_shrunk = false;
            let runs = (0..len).step_by(self.run_len).map(|start| start..len.min(start + self.run_len));
            self.planned = runs.map(Attempt::Without).collect();
        } else if !self.has_simplified {
            self.has_simplified = true;
            // Simpler steps may need fewer others.
            self.has_shrunk = len > 0;
            self.planned = (0..len).map(Attempt::Simpler).collect();
        } else {
            return false;
        }
        true
    }

    /// Returns false if there is none.
    fn start_next_attempt(&mut self) -> bool {
        loop {
            while let Some(attempt) = self.planned.pop() {
                let is_possible = match attempt {
                    Attempt::Without(_) => true,
                    Attempt::Simpler(at) => self.steps[at].simplify(),
                };
                if is_possible {
                    self.current = Some(attempt);
                    return true;
                }
            }
            if !self.plan_pass() {
                self.current = None;
                return false;
            }
        }
    }
}

impl<T: ValueTree> ValueTree for Shrinker<T> {
    type Value = Vec<T::Value>;

    fn current(&self) -> Vec<T::Value> {
        let is_kept = |at: &usize| !matches!(&self.current, Some(Attempt::Without(run)) if run.contains(at));
        (0..self.steps.len()).filter(is_kept).map(|at| self.steps[at].current()).collect()
    }

    /// The current attempt still fails, so it is kept.
    fn simplify(&mut self) -> bool {
        match self.current.take() {
            Some(Attempt::Without(run)) => {
                self.steps.drain(run);
                self.has_shrunk = true;
            }
            Some(again @ Attempt::Simpler(_)) => self.planned.push(again),
            None => {}
        }
        self.start_next_attempt()
    }

    /// The current attempt passes, so it is given up.
    fn complicate(&mut self) -> bool {
        match self.current {
            None => return false,
            Some(Attempt::Simpler(at)) if self.steps[at].complicate() => {}
            Some(_) => _ = self.start_next_attempt(),
        }
        true
    }
}

#[test]
fn a_failure_shrinks_to_the_steps_that_it_needs() {
    let rises_far = |steps: &[u32]| {
        steps
            .iter()
            .position(|&step| step < 100)
            .is_some_and(|low| steps[low..].iter().any(|&step| step >= 900))
    };
    let message = crate::support::panic_message(|| {
        check(5, (sequence(0..1000_u32, 300), 0..1000), |(steps, _)| assert!(!rises_far(&steps)));
    });
    assert!(message.ends_with("smallest failing input: ([0, 900], 0)"), "{message}");
}
