//! The order of a cascade.
//!
//! Each match has a *seat*, which is its place in the query's order. An entity's *turn* is the lowest seat among itself
//! and its descendants. So those who share a turn form one line of descent, which ends at that seat's occupant, and
//! the order is turn by turn, each line from the top. It rests on nothing but the seats' order and the links.

use super::super::matcher::Matcher;
use super::repair::RepairLists;
use super::seating::Seating;
use super::steps::{Steps, step};
use crate::raw::{Blank, ByEntity, CascadeStep, EntityIndex, Inputs, Places, Span, Structure};
use crate::relation::{Links, ParentsVersion};

/// The seat of an entity that does not match, and the turn of one with no match among itself and its descendants.
pub(super) const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct CascadeNode {
    pub seat: u32,
    pub turn: u32,
    /// These two hold only while it has a turn.
    pub parent: EntityIndex,
    /// Itself if it matches, or else its nearest ancestor that does. It is what its children read.
    pub nearest: EntityIndex,
}

impl Blank for CascadeNode {
    const BLANK: &CascadeNode =
        &CascadeNode { seat: NEVER, turn: NEVER, parent: EntityIndex::NONE, nearest: EntityIndex::NONE };
}

#[derive(Default)]
pub(super) struct CascadeOrder {
    pub steps: Steps,
    pub seating: Seating,
    pub nodes: ByEntity<CascadeNode>,
    /// At least the entities that have a turn and no seat, so that starting afresh need not search for them.
    pub unseated: Vec<EntityIndex>,
    /// Those who share one turn, lowest first.
    pub line: Vec<EntityIndex>,
    pub lists: RepairLists,
    /// What it is the order of.
    lineage: u64,
    rows: Inputs,
    parents: ParentsVersion,
}

impl CascadeOrder {
    /// Makes it the order of these rows. It cannot be updated afterwards.
    pub fn make_for_one_loop(&mut self, structure: &Structure, links: &Links, matches: &[Span]) {
        self.blank_nodes();
        self.seating.seat_as_they_come(structure, matches);
        self.build(structure, links.parents().places());
    }

    /// Makes it the order of the query's own matches.
    pub fn update(&mut self, matcher: Matcher<'_>, links: &Links) {
        let Matcher { structure, state, .. } = matcher;
        if self.lineage != structure.version().lineage {
            *self = CascadeOrder { lineage: structure.version().lineage, ..CascadeOrder::default() };
        }
        let (rows, parents) = (state.inputs(structure, &matcher), links.parents());
        if rows == self.rows && parents.version() == self.parents {
            return;
        }
        let matches = (rows != self.rows).then(|| matcher.spans());
        let new_rows = matches.as_deref().map(|matches| [state.tables(), matches]);
        let relinked = parents.changed_since(self.parents);
        if relinked.and_then(|relinked| self.repair(structure, links, new_rows, relinked)).is_none() {
            self.blank_nodes();
            if let Some([tables, matches]) = new_rows {
                self.seating.reseat(structure, tables, matches);
            }
            self.build(structure, parents.places());
        }
        (self.rows, self.parents) = (rows, parents.version());
    }

    /// It costs the nodes that were used, and not the slots.
    fn blank_nodes(&mut self) {
        for &entity in self.seating.occupants.iter().chain(&self.unseated) {
            if entity != EntityIndex::NONE {
                *self.nodes.reach_unmarked(entity.index()) = *CascadeNode::BLANK;
            }
        }
        self.unseated.clear();
    }

    /// Works it all out from the seating. No node has a seat or a turn.
    fn build(&mut self, structure: &Structure, parents: Places<'_, EntityIndex>) {
        let CascadeOrder { steps, seating: Seating { occupants, .. }, nodes, unseated, line, .. } = self;
        #[cfg(test)]
        super::repair::tests::WORK.with(|work| work.set(work.get() + occupants.len()));
        for (&entity, seat) in occupants.iter().zip(0..).filter(|seated| *seated.0 != EntityIndex::NONE) {
            *nodes.reach_unmarked(entity.index()) =
                CascadeNode { seat, turn: NEVER, parent: parents.value(entity.index()), nearest: entity };
        }
        steps.fill(occupants.len(), |turn, block| {
            let Some(mut entity) = occupants[turn as usize].some() else { return };
            let CascadeNode { turn: own_turn, parent, .. } = nodes.places().value(entity.index());
            if own_turn != NEVER {
                return;
            }
            // Most lines are one long.
            let above = parent.some().map(|parent| nodes.places().value(parent.index()));
            if above.is_none_or(|above| above.turn != NEVER) {
                nodes.reach_unmarked(entity.index()).turn = turn;
                let above = above.map_or(EntityIndex::NONE, |above| above.nearest);
                return block.push(step(turn, structure.slots().location(entity), above));
            }
            let above = loop {
                if entity == EntityIndex::NONE {
                    break entity;
                }
                let node = nodes.reach_unmarked(entity.index());
                if node.turn != NEVER {
                    break node.nearest;
                }
                node.turn = turn;
                if node.seat == NEVER {
                    node.parent = parents.value(entity.index());
                    unseated.push(entity);
                }
                line.push(entity);
                entity = node.parent;
            };
            descend_line(structure, nodes, line, above, block, |_| {});
        });
    }
}

/// Empties the line from the top, whose nearest match is `above`, and adds its steps. `note` hears of each entity whose
/// children now read another.
#[inline(always)]
pub(super) fn descend_line(
    structure: &Structure,
    nodes: &mut ByEntity<CascadeNode>,
    line: &mut Vec<EntityIndex>,
    mut above: EntityIndex,
    steps: &mut Vec<CascadeStep>,
    mut note: impl FnMut(EntityIndex),
) {
    while let Some(entity) = line.pop() {
        let node = nodes.reach_unmarked(entity.index());
        if node.seat != NEVER {
            steps.push(step(node.turn, structure.slots().location(entity), above));
            above = entity;
        }
        if std::mem::replace(&mut node.nearest, above) != above {
            note(entity);
        }
    }
}
