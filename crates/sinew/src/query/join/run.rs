//! Runs a join's plan, a batch of rows at a time.
//!
//! Nested loops that interpret a plan for each row would spend their time on the plan. So each step turns a batch of
//! the rows before it into candidates, and tests those in tight loops. Steps go depth first, so the rows come in the
//! order of nested loops, and memory stays at a batch for each variable.

use super::graph::{Adjacency, Candidate, Constraint, Graph, Test, keep_if};
use super::known_links::KnownLinks;
use super::plan::{CandidateSource, JoinStep, Spelling, plan, print};
use crate::raw::EntityIndex;
use crate::relation::{End, Reach};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

/// A step stops adding candidates once it has this many.
const BATCH: usize = 512;

/// A step with its current batch.
struct Level {
    /// For this step's variable and each earlier one, in the order of the steps: its value in each row.
    columns: Vec<Vec<EntityIndex>>,
    /// The first row that the next step, or the caller, has yet to take.
    next: usize,
    /// A scan's entities, listed once, and how many of them the current earlier row has been given.
    scan: Option<Vec<EntityIndex>>,
    scanned: usize,
}

impl Level {
    #[inline]
    fn len(&self) -> usize {
        self.columns.last().map_or(1, Vec::len)
    }
}

/// A link that leads from each of a batch's rows to a step's variable.
struct Route<'a, R> {
    links: &'a R,
    from: End,
    starts: &'a [EntityIndex],
}

impl<R: Adjacency> Route<'_, R> {
    fn list(&self, row: u32) -> impl Iterator<Item = Candidate> {
        self.links.others(self.starts[row as usize], self.from).map(move |entity| Candidate { row, entity })
    }

    /// Adds one row's candidates, and says how many links it walked in vain.
    ///
    /// A plan knows only averages, and a few entities may have all of a relation's links. Walking those again for
    /// each row would take quadratic time. So a long list races the others that the variable must be in.
    fn follow_or_shorter(&self, rivals: &[Self], long: usize, row: u32, found: &mut Vec<Candidate>) -> usize {
        let (before, mut own) = (found.len(), self.list(row));
        found.extend(own.by_ref().take(long));
        let mut lists: SmallVec<[_; 2]> = rivals.iter().map(|rival| rival.list(row)).collect();
        let shorter = own.find_map(|candidate| {
            found.push(candidate);
            lists.iter_mut().position(|list| list.next().is_none())
        });
        let Some(shorter) = shorter else { return 0 };
        let (wasted, start) = (found.drain(before..).len(), self.starts[row as usize]);
        found.extend(rivals[shorter].list(row).filter(|candidate| match self.from {
            End::Source => self.links.contains(start, candidate.entity),
            End::Target => self.links.contains(candidate.entity, start),
        }));
        wasted
    }
}

pub(crate) struct Run<G, R> {
    graph: G,
    constraints: Vec<Constraint<R>>,
    steps: Vec<JoinStep>,
    /// For each variable, the step that binds it.
    positions: Vec<usize>,
    /// One with a single empty row, and then one for each step.
    levels: Vec<Level>,
    candidates: Vec<Candidate>,
    /// For each constraint that has been put to many rows.
    known_links: Vec<Option<KnownLinks>>,
    reach: Reach,
    /// How many more rows, candidates and links it may look at. Below zero it has given up.
    budget: i64,
}

impl<G: Graph, R: Adjacency> Run<G, R> {
    pub fn new(graph: G, variables: usize, constraints: Vec<Constraint<R>>) -> Self {
        let steps = plan(&graph, variables, &constraints);
        let mut positions = vec![0; variables];
        steps.iter().enumerate().for_each(|(at, step)| positions[step.variable] = at);
        let level = |width| Level { columns: vec![Vec::new(); width], next: 0, scan: None, scanned: 0 };
        let levels = (0..=variables).map(level).collect();
        let (candidates, reach) = Default::default();
        let known_links = constraints.iter().map(|_| None).collect();
        Run { graph, constraints, steps, positions, levels, candidates, known_links, reach, budget: i64::MAX }
    }

    /// What it was made from.
    pub fn question(&self) -> (&G, &[Constraint<R>]) {
        (&self.graph, &self.constraints)
    }

    pub fn print(&self, spelling: &Spelling) -> String {
        print(&self.steps, spelling)
    }

    /// From now on, gives up after looking at about this many entities and links.
    pub fn limit(&mut self, work: u64) {
        self.budget = work.try_into().unwrap_or(i64::MAX);
    }

    pub fn has_given_up(&self) -> bool {
        self.budget < 0
    }

    /// Moves to the next row, and gives each variable's value in it.
    #[inline(always)]
    pub fn next_row(&mut self) -> Option<impl Fn(usize) -> EntityIndex> {
        let depth = self.steps.len();
        if self.levels[depth].next == self.levels[depth].len() && !self.refill() {
            return None;
        }
        let (last, positions) = (&mut self.levels[depth], &self.positions);
        last.next += 1;
        let (columns, row) = (&last.columns, last.next - 1);
        Some(
            #[inline(always)]
            move |variable: usize| columns[positions[variable]][row],
        )
    }

    /// Gives the last level new rows, unless there are no more.
    #[inline(never)]
    fn refill(&mut self) -> bool {
        while let Some(deepest) = self.levels.iter().rposition(|level| level.next < level.len()) {
            if self.has_given_up() || deepest == self.steps.len() {
                break;
            }
            self.expand(deepest);
            for at in 0..self.steps[deepest].checks.len() {
                self.check(deepest, self.steps[deepest].checks[at]);
            }
            self.gather(deepest);
        }
        let last = self.levels.last_mut().expect("there is a first level");
        if self.budget < 0 {
            // A check that was cut short has no answer.
            last.next = last.len();
        }
        last.next < last.len()
    }

    /// Makes candidates that pass the filter, for the next rows of the level before the step.
    fn expand(&mut self, step: usize) {
        let JoinStep { variable, source, .. } = self.steps[step];
        self.candidates.clear();
        let first_row = self.levels[step].next;
        match source {
            CandidateSource::Follow(at, from) => self.follow(step, self.constraints[at].clone(), from),
            _ => self.scan(step),
        }
        self.budget -= (self.candidates.len() + self.levels[step].next - first_row) as i64;
        self.graph.keep(variable, &mut self.candidates);
    }

    fn follow(&mut self, step: usize, constraint: Constraint<R>, from: End) {
        let Run { constraints, steps, positions, levels, candidates, reach, budget, .. } = self;
        let Level { columns, next, .. } = &mut levels[step];
        let starts = &columns[positions[constraint.ends[from as usize]]];
        match &constraint.test {
            Test::Link(links) if from == End::Source && links.is_exclusive() => {
                let (first_target, mut are_all_linked) = (links.first_targets(), true);
                let (starts, first_row) = (&starts[*next..starts.len().min(*next + BATCH)], *next as u32);
                candidates.extend(starts.iter().enumerate().map(|(at, &start)| {
                    let entity = first_target(start).unwrap_or_else(|| {
                        are_all_linked = false;
                        EntityIndex::NONE
                    });
                    Candidate { row: first_row + at as u32, entity }
                }));
                *next += starts.len();
                if !are_all_linked {
                    keep_if(candidates, |candidate| candidate.entity != EntityIndex::NONE);
                }
            }
            Test::Link(links) | Test::Reach(links) => {
                let JoinStep { variable, ref checks, long_list, .. } = steps[step];
                let as_rival = |&at: &usize| {
                    let Constraint { ends, test: Test::Link(links), wanted: true } = &constraints[at] else {
                        return None;
                    };
                    let from = if ends[1] == variable { End::Source } else { End::Target };
                    Some(Route { links, from, starts: columns.get(positions[ends[from as usize]])? })
                };
                let rivals: SmallVec<[_; 2]> = checks.iter().filter_map(as_rival).collect();
                for (row, start) in (*next as u32..).zip(starts[*next..].iter().copied()).take(BATCH) {
                    let add = |entity| candidates.push(Candidate { row, entity });
                    if matches!(constraint.test, Test::Reach(_)) {
                        reach.start_at(start);
                        std::iter::from_fn(|| search(reach, links, from, budget)).for_each(add);
                    } else if rivals.is_empty() {
                        links.others(start, from).for_each(add);
                    } else {
                        let planned = Route { links, from, starts };
                        *budget -= planned.follow_or_shorter(&rivals, long_list, row, candidates) as i64;
                    }
                    *next += 1;
                    if candidates.len() >= BATCH {
                        break;
                    }
                }
            }
            Test::Same => unreachable!("a plan follows only links"),
        }
    }

    fn scan(&mut self, step: usize) {
        if self.levels[step + 1].scan.is_none() {
            self.levels[step + 1].scan = Some(self.list(&self.steps[step]));
        }
        let [before, Level { scan: Some(list), scanned, .. }] = &mut self.levels[step..=step + 1] else {
            unreachable!("it has just been listed");
        };
        while before.next < before.len() && self.candidates.len() < BATCH {
            let (row, part) = (before.next as u32, &list[*scanned..list.len().min(*scanned + BATCH)]);
            self.candidates.extend(part.iter().map(|&entity| Candidate { row, entity }));
            *scanned += part.len();
            if *scanned == list.len() {
                (before.next, *scanned) = (before.next + 1, 0);
            }
        }
    }

    /// A scan's entities in order of index, each once.
    fn list(&self, step: &JoinStep) -> Vec<EntityIndex> {
        let mut list = Vec::new();
        match step.source {
            CandidateSource::Ends(at, end) => match &self.constraints[at].test {
                Test::Link(links) | Test::Reach(links) => links.list_ends(end, &mut list),
                Test::Same => unreachable!("a plan scans only links"),
            },
            _ => self.graph.list(step.variable, &mut list),
        }
        // Without an early exit, this vectorises.
        if list.iter().zip(list.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b)) {
            return list;
        }
        let slots = list.iter().max().map_or(0, |highest| highest.index() + 1);
        if slots / 512 > list.len() {
            list.sort_unstable();
            list.dedup();
            return list;
        }
        let mut set = FixedBitSet::with_capacity(slots);
        list.drain(..).for_each(|entity| set.insert(entity.index()));
        list.extend(set.into_ones().map(EntityIndex::new));
        list
    }

    fn check(&mut self, step: usize, at: usize) {
        let Constraint { ends, test, wanted } = self.constraints[at].clone();
        let Run { levels, candidates, known_links, reach, budget, .. } = self;
        // Each end is an earlier variable, or else the candidate itself.
        let columns =
            ends.map(|variable| levels[step].columns.get(self.positions[variable]).map(Vec::as_slice));
        let pair = move |Candidate { row, entity }| {
            let value = |column: Option<&[EntityIndex]>| column.map_or(entity, |column| column[row as usize]);
            [value(columns[0]), value(columns[1])]
        };
        *budget -= candidates.len() as i64;
        match &test {
            Test::Same => {
                keep_if(candidates, |candidate| matches!(pair(candidate), [a, b] if a == b) == wanted)
            }
            Test::Link(links) if links.is_exclusive() => {
                let first_target = links.first_targets();
                keep_if(candidates, |candidate| {
                    let [source, target] = pair(candidate);
                    (first_target(source) == Some(target)) == wanted
                });
            }
            Test::Link(links) if candidates.len() < BATCH / 4 => keep_if(candidates, |candidate| {
                let [source, target] = pair(candidate);
                links.contains(source, target) == wanted
            }),
            Test::Link(links) => {
                let known = known_links[at].get_or_insert_with(KnownLinks::new);
                match columns {
                    [Some(sources), None] => {
                        known.keep(candidates, links, wanted, |row, own| [sources[row], own])
                    }
                    [None, Some(targets)] => {
                        known.keep(candidates, links, wanted, |row, own| [own, targets[row]])
                    }
                    _ => known.keep(candidates, links, wanted, |_, own| [own; 2]),
                }
            }
            Test::Reach(links) => {
                // A climb is short. Otherwise neighbouring candidates share their earlier end, and so one search.
                let from =
                    if links.is_exclusive() || columns[1].is_none() { End::Source } else { End::Target };
                let mut is_started = false;
                keep_if(candidates, |candidate| {
                    let [start, goal] = [from, from.opposite()].map(|end| pair(candidate)[end as usize]);
                    if !std::mem::replace(&mut is_started, true) || reach.start() != Some(start) {
                        reach.start_at(start);
                    }
                    while !reach.has_found(goal) && search(reach, links, from, budget).is_some() {}
                    reach.has_found(goal) == wanted
                });
            }
        }
    }

    /// Makes the candidates that are left the step's rows.
    fn gather(&mut self, step: usize) {
        let [before, level] = &mut self.levels[step..=step + 1] else {
            unreachable!("each step has a level")
        };
        level.columns.iter_mut().for_each(Vec::clear);
        // Following an exclusive relation often keeps every row, once.
        let first = self.candidates.first().map_or(0, |candidate| candidate.row);
        let is_a_run = (first..).zip(&self.candidates).fold(true, |all, (row, each)| all & (each.row == row));
        for (new, old) in level.columns.iter_mut().zip(&before.columns) {
            if is_a_run {
                new.extend_from_slice(&old[first as usize..][..self.candidates.len()]);
            } else {
                new.extend(self.candidates.iter().map(|candidate| old[candidate.row as usize]));
            }
        }
        level.columns[step].extend(self.candidates.iter().map(|candidate| candidate.entity));
        level.next = 0;
    }
}

/// The next entity of a search, which pays for each link that it follows and ends when the budget does.
fn search(reach: &mut Reach, links: &impl Adjacency, from: End, budget: &mut i64) -> Option<EntityIndex> {
    let left = std::cell::Cell::from_mut(budget);
    let others = |entity| links.others(entity, from).inspect(|_| left.set(left.get() - 1));
    if left.get() < 0 { None } else { reach.next(others) }
}
