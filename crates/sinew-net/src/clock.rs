//! Time between polls, for timeouts.

use std::time::{Duration, Instant};

/// While this process is suspended, as in a debugger, it cannot hear anyone. So a long gap counts as a short one.
const LONGEST_LAP: Duration = Duration::from_millis(250);

pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Clock {
        Clock(Instant::now())
    }

    /// The time since the last call.
    pub fn lap(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.0, Instant::now());
        self.0 - before
    }
}

/// How much of a lap counts as another machine's silence.
pub fn as_silence(lap: Duration) -> Duration {
    lap.min(LONGEST_LAP)
}
