//! Decides from measured times which systems of a segment to overlap.

use super::node::SystemNode;
use super::plan::Segment;
use crate::cpu::{take_widest_loop, threads};
use crate::sort::sort_by;
use std::time::Duration;

/// Waking a thread and waiting for it costs tens of microseconds.
const WORTH_A_HAND_OFF: Duration = Duration::from_micros(100);

/// What a system took when it was last measured.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    /// Its time, multiplied by the threads that it used.
    work: Duration,
    /// Whether it has a parallel loop, and so fills the threads by itself.
    pub is_wide: bool,
}

/// Runs `work`, and records how long it took where there are threads that could use the figure.
#[inline]
pub(super) fn timed<R>(time: &mut Duration, work: impl FnOnce() -> R) -> R {
    let start = cfg!(feature = "parallel").then(std::time::Instant::now);
    let result = work();
    *time = start.map_or(Duration::ZERO, |start| start.elapsed());
    result
}

pub(super) fn weighed<R>(cost: &mut Cost, work: impl FnOnce() -> R) -> R {
    take_widest_loop();
    let result = timed(&mut cost.work, work);
    let width = take_widest_loop();
    *cost = Cost { work: cost.work * width.max(1) as u32, is_wide: width > 0 };
    result
}

/// How one wave runs: some systems one by one, then the others at the same time, the longest first.
#[derive(Default)]
pub(super) struct Turn {
    pub alone: Vec<usize>,
    pub together: Vec<usize>,
    /// The work that other threads could do while its longest system runs.
    idle: Duration,
}

/// A turn for each wave, or none if overlapping would save less than it costs.
///
/// A wide system overlaps only where it hides behind a longer one that is not, and may be put off for that.
pub(super) fn turns(segment: &Segment, nodes: &[SystemNode]) -> Vec<Turn> {
    let mut turns = Vec::new();
    if !segment
        .systems
        .iter()
        .any(|&system| nodes[system].cost.work > WORTH_A_HAND_OFF / segment.systems.len() as u32)
    {
        return turns;
    }
    let others = threads() as u32 - 1;
    for wave in &segment.waves {
        let (mut turn, mut total, mut longest) = (Turn::default(), Duration::ZERO, Duration::ZERO);
        for &system in wave.iter().filter(|&&system| !nodes[system].cost.is_wide) {
            (total, longest) = (total + nodes[system].cost.work, longest.max(nodes[system].cost.work));
            turn.alone.push(system);
        }
        if total - longest > WORTH_A_HAND_OFF {
            turn.together.append(&mut turn.alone);
        }
        turns.push(Turn { idle: (longest * others).saturating_sub(total - longest), ..turn });
    }

    let mut left_alone = Vec::new();
    for (&system, waves) in segment.systems.iter().zip(&segment.possible_waves) {
        let Cost { work, is_wide: true } = nodes[system].cost else { continue };
        let pays = work / (others + 1) > WORTH_A_HAND_OFF;
        match turns[waves.clone()].iter_mut().find(|turn| pays && turn.idle >= work) {
            Some(turn) => {
                turn.together.append(&mut turn.alone);
                turn.together.push(system);
                turn.idle -= work;
            }
            None => left_alone.push((waves.start, system)),
        }
    }
    if turns.iter().all(|turn| turn.together.is_empty()) {
        return Vec::new();
    }
    for (wave, system) in left_alone {
        turns[wave].alone.push(system);
    }
    for turn in &mut turns {
        let rank = |&system: &usize| (!nodes[system].cost.is_wide, nodes[system].cost.work);
        sort_by(&mut turn.together, |left, right| rank(right).cmp(&rank(left)));
    }
    turns
}
