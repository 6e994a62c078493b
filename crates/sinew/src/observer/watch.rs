//! Observers of a join's rows.
//!
//! One change can make or end rows that it is no part of, as when a link closes a chain. So a watch keeps its rows.
//! A change only notes which of them may differ, and when the operation is complete, the join runs again for those.
//! The rows are a cache: after a restore they are found anew, without a word.

use crate::entity::Entity;
use crate::query::join::{Pin, Question};
use crate::raw::{EntityIndex, TypeInfo};
use crate::relation::Entities;
use smallvec::SmallVec;
use std::collections::BTreeSet;

pub(super) type JoinRow = SmallVec<[Entity; 4]>;

pub(super) struct Watch {
    pub question: Question,
    /// Whether it tells of the rows that come, or of those that go.
    pub tells_new: bool,
}

/// What a watch knows between operations.
#[derive(Default)]
pub(super) struct Watched {
    /// Each row once for each variable, behind that variable and its entity.
    rows: BTreeSet<(Pin, JoinRow)>,
    /// The rows that agree with all the pins of one of these may have come or gone.
    doubts: Vec<SmallVec<[Pin; 2]>>,
}

impl Watched {
    pub fn new(watch: &Watch, world: Entities<'_>) -> Watched {
        let mut watched = Watched::default();
        watch.question.for_each_row(world, &[], |row| watched.add(JoinRow::from_slice(row)));
        watched
    }

    fn add(&mut self, row: JoinRow) {
        self.rows.extend(row.iter().copied().enumerate().map(|pin| (pin, row.clone())));
    }

    pub fn all(&self) -> impl Iterator<Item = &JoinRow> {
        self.rows.iter().take_while(|((variable, _), _)| *variable == 0).map(|(_, row)| row)
    }

    fn with(&self, pin: Pin) -> impl Iterator<Item = &JoinRow> {
        self.rows.range((pin, JoinRow::new())..).take_while(move |(own, _)| *own == pin).map(|(_, row)| row)
    }

    /// An entity has come or gone, or its components have.
    pub fn doubt_entity(&mut self, watch: &Watch, entity: Entity) {
        self.doubts.extend(watch.question.pins_of_entity(entity));
    }

    /// A link has been made, or is about to be broken.
    pub fn doubt_link(
        &mut self,
        watch: &Watch,
        world: Entities<'_>,
        relation: &TypeInfo,
        ends: [EntityIndex; 2],
    ) {
        watch.question.pins_of_link(world, relation, ends, &mut self.doubts);
    }

    /// Brings the rows up to date, and gives those that the watch tells of, in order.
    pub fn settle(&mut self, watch: &Watch, world: Entities<'_>) -> Vec<JoinRow> {
        let mut doubts = std::mem::take(&mut self.doubts);
        doubts.sort_unstable();
        doubts.dedup();
        let mut told = Vec::new();
        for pins in doubts {
            let mut old: BTreeSet<JoinRow> = match pins[..] {
                [] => self.all().cloned().collect(),
                [only] => self.with(only).cloned().collect(),
                [first, second, ..] => {
                    // One of the two may be in very many rows, so they are walked in step to find the rarer.
                    let shorter = self.with(first).zip(self.with(second)).count();
                    let rarer = if self.with(first).nth(shorter).is_none() { first } else { second };
                    self.with(rarer)
                        .filter(|row| pins.iter().all(|&(at, entity)| row[at] == entity))
                        .cloned()
                        .collect()
                }
            };
            let mut new = Vec::new();
            watch.question.for_each_row(world, &pins, |row| {
                new.extend((!old.remove(row)).then(|| JoinRow::from_slice(row)));
            });
            for row in &old {
                row.iter().copied().enumerate().for_each(|pin| _ = self.rows.remove(&(pin, row.clone())));
            }
            new.iter().for_each(|row| self.add(row.clone()));
            if watch.tells_new { told.extend(new) } else { told.extend(old) }
        }
        told.sort_unstable();
        told
    }
}
