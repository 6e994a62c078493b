//! Chooses the order in which a join binds its variables.
//!
//! The order in which terms are written says nothing of their cost. So each variable is tried as the first, the
//! others are added by whichever step leaves the fewest rows, and the cheapest of those plans wins. The estimates
//! use only counts and exact arithmetic, so that every machine picks the same plan.

use super::graph::{Adjacency, Constraint, Graph, Test};
use crate::relation::End;
use smallvec::SmallVec;
use std::fmt::Write;

/// A guess at how many more entities a chain of links reaches than one link does.
const REACH: f64 = 4.0;
/// What a step along a list costs, in candidates that are found in other ways: each waits for the one before.
const LIST_STEP: f64 = 6.0;
/// The links of this many entities are counted and not guessed, unless they have this many.
const FEW_ENTITIES: usize = 32;
const FEW_LINKS: usize = 256;

/// Binds one variable.
#[derive(Clone)]
pub(super) struct JoinStep {
    pub variable: usize,
    pub source: CandidateSource,
    /// The constraints that can first be tested now, by position.
    pub checks: SmallVec<[usize; 4]>,
    /// A list that it follows is far longer than expected once it has this many links.
    pub long_list: usize,
    /// How many rows are expected after it.
    rows: f64,
}

/// Where a step finds its candidates.
#[derive(Clone, Copy)]
pub(super) enum CandidateSource {
    /// Among those who pass the variable's filter, in order of index.
    Filter,
    /// Among those who are this end of some link of a constraint, in order of index.
    Ends(usize, End),
    /// Along a constraint's links, from its variable at this end, which is bound.
    Follow(usize, End),
}

struct Planner<'a, G, R> {
    graph: &'a G,
    constraints: &'a [Constraint<R>],
    /// For each variable, the most entities that it can stand for, and the shortest list that has them all.
    scans: Vec<(f64, CandidateSource)>,
    /// For each constraint, from each end.
    fan_outs: Vec<[f64; 2]>,
}

/// The relation that a constraint can be followed along.
fn path<R>(constraint: &Constraint<R>) -> Option<&R> {
    constraint.relation().filter(|_| constraint.wanted)
}

pub(super) fn plan<R: Adjacency>(
    graph: &impl Graph,
    variables: usize,
    constraints: &[Constraint<R>],
) -> Vec<JoinStep> {
    let scan = |variable| {
        let mut best = (graph.at_most(variable), CandidateSource::Filter);
        for (at, constraint) in constraints.iter().enumerate().filter(|_| graph.fixed(variable).is_none()) {
            for end in [End::Source, End::Target]
                .into_iter()
                .filter(|&end| constraint.ends[end as usize] == variable)
            {
                if let Some(links) = path(constraint).filter(|links| links.len() < best.0) {
                    best = (links.len(), CandidateSource::Ends(at, end));
                }
            }
        }
        (best.0 as f64, best.1)
    };
    let scans: Vec<_> = (0..variables).map(scan).collect();
    let from_each_end = |constraint: &Constraint<R>| {
        [End::Source, End::Target]
            .map(|end| fan_out(graph, constraint, end, scans[constraint.ends[end as usize]].0))
    };
    let fan_outs = constraints.iter().map(from_each_end).collect();
    let planner = Planner { graph, constraints, scans, fan_outs };
    let plans = (0..variables).map(|first| planner.starting_with(first));
    plans.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, steps)| steps).unwrap_or_default()
}

impl<G: Graph, R: Adjacency> Planner<'_, G, R> {
    /// A plan, with how many candidates it is expected to try.
    fn starting_with(&self, first: usize) -> (f64, Vec<JoinStep>) {
        let mut is_bound = vec![false; self.scans.len()];
        let (mut cost, mut steps) = (0.0, Vec::<JoinStep>::with_capacity(is_bound.len()));
        loop {
            let rows = steps.last().map_or(1.0, |step| step.rows);
            let open =
                (0..is_bound.len()).filter(|&next| !is_bound[next] && (next == first || !steps.is_empty()));
            let options = open.map(|variable| self.step(variable, &is_bound, rows));
            let Some((tried, step)) = options.min_by(|a, b| (a.0 + a.1.rows).total_cmp(&(b.0 + b.1.rows)))
            else {
                return (cost, steps);
            };
            cost += tried;
            is_bound[step.variable] = true;
            steps.push(step);
        }
    }

    /// The best way to bind the variable to each of `rows`, with how many candidates it is expected to try.
    fn step(&self, variable: usize, is_bound: &[bool], rows: f64) -> (f64, JoinStep) {
        let (size, mut source) = self.scans[variable];
        let (mut tried, mut kept) = (size, size);
        let mut checks = SmallVec::<[usize; 4]>::new();
        for (at, constraint) in self.constraints.iter().enumerate() {
            let is_ready = constraint.ends.iter().all(|&end| end == variable || is_bound[end]);
            if !is_ready || !constraint.ends.contains(&variable) {
                continue;
            }
            checks.push(at);
            let from = if constraint.ends[1] == variable { End::Source } else { End::Target };
            if let Some(links) = path(constraint).filter(|_| constraint.ends[0] != constraint.ends[1]) {
                let fan_out = self.fan_outs[at][from as usize];
                kept *= (fan_out / size.max(1.0)).min(1.0);
                let is_list = from == End::Target || !links.is_exclusive();
                let cost = if is_list { fan_out * LIST_STEP } else { fan_out };
                let is_best = if matches!(source, CandidateSource::Follow(..)) {
                    cost <= tried
                } else {
                    fan_out <= size
                };
                if is_best && self.graph.fixed(variable).is_none() {
                    (tried, source) = (cost, CandidateSource::Follow(at, from));
                }
            }
        }
        let mut long_list = 0;
        if let CandidateSource::Follow(followed, from) = source {
            checks.retain(|at| *at != followed);
            long_list = (self.fan_outs[followed][from as usize] * 4.0 + 8.0) as usize;
        }
        // A search costs far more than a look-up, so it sees only what the others leave.
        checks.sort_by_key(|&at| matches!(self.constraints[at].test, Test::Reach(_)));
        let cap = |count: f64| count.min(f64::MAX / 1e20);
        (cap(rows * tried.max(1.0)), JoinStep { variable, source, checks, long_list, rows: cap(rows * kept) })
    }
}

/// How many entities a constraint is expected to lead to from one at this end, of `size` that there may be.
fn fan_out<R: Adjacency>(graph: &impl Graph, constraint: &Constraint<R>, from: End, size: f64) -> f64 {
    let Some(links) = path(constraint) else { return 0.0 };
    let variable = constraint.ends[from as usize];
    // The guess is that all links are theirs, which is far too many for a few entities.
    let mut total = links.len();
    if graph.at_most(variable) <= FEW_ENTITIES {
        let mut few = Vec::new();
        graph.list(variable, &mut few);
        let counted = few.iter().flat_map(|&entity| links.others(entity, from)).take(FEW_LINKS).count();
        total = if counted < FEW_LINKS { counted } else { total };
    }
    let most = if from == End::Source && links.is_exclusive() { 1.0 } else { f64::MAX };
    let one_link = (total as f64 / size.max(1.0)).min(most);
    if matches!(constraint.test, Test::Reach(_)) { one_link * REACH } else { one_link }
}

/// How a plan spells its parts.
pub(crate) struct Spelling {
    /// Each variable's name, and its filter if it has one.
    pub variables: Vec<(String, Option<String>)>,
    pub constraints: Vec<String>,
}

/// A line for each step.
pub(super) fn print(steps: &[JoinStep], Spelling { variables, constraints }: &Spelling) -> String {
    let mut text = String::new();
    for (number, step) in (1..).zip(steps) {
        let (name, filter) = &variables[step.variable];
        let how = match step.source {
            CandidateSource::Follow(at, _) => format!("follow {} to", constraints[at]),
            CandidateSource::Ends(at, End::Source) => format!("scan the sources of {} for", constraints[at]),
            CandidateSource::Ends(at, End::Target) => format!("scan the targets of {} for", constraints[at]),
            CandidateSource::Filter => "scan for".to_owned(),
        };
        let checks = filter.iter().chain(step.checks.iter().map(|&at| &constraints[at]));
        let checks: String = checks.map(|check| format!(", check {check}")).collect();
        _ = writeln!(text, "{number}. {how} {name}{checks} (about {:.0} rows)", step.rows);
    }
    text
}
