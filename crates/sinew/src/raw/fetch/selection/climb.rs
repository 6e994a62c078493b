//! Finding, for many entities, the nearest ancestor that holds a component.
//!
//! Siblings tend to be neighbours, so they share one climb. But each step
//! waits for the one before, and a deep tree would cost the square of its depth. So once climbing looks set to take
//! longer than that would, the holder is worked out for every slot at once, in a few passes whose loads do not wait for
//! each other.

use super::super::state::first_value;
use super::{Answer, Sieve, WORD};
use crate::raw::{
    EntityIndex, Location, Places, Row, Structure, Table, TypeInfo, low_bits, ones, word_of_differences,
};

/// The way to a component on an ancestor.
#[derive(Clone, Copy)]
pub struct Climb {
    pub(crate) relation: &'static TypeInfo,
    /// Whether the entity's own component comes first.
    pub(crate) with_self: bool,
}

/// One step of a climb costs about as much as answering for this many slots.
const SLOTS_PER_STEP: usize = 2;
/// The steps to come are judged by the first ones, once those have cost this fraction of answering for every slot.
const TRIAL: usize = 32;

/// With at most this many runs of siblings in a word, each is filled by a loop of its own.
const FEW_RUNS: usize = 3;

/// The parents that a sieve gives are not trusted: an answer is always nothing, or the place of a live value.
pub(super) struct Climber {
    component: &'static TypeInfo,
    climb: Climb,
    /// By table, as `column_of` gives them. Empty if there are more tables than entities to ask about.
    columns: Vec<Answer>,
    allowance: Allowance,
    /// Empty until climbing is given up.
    forest: WholeForest,
    answers: WindowAnswers,
}

/// Says how long to go on climbing.
#[derive(Default)]
struct Allowance {
    /// How many entities it may be asked about in all, and how many it has been.
    expected: usize,
    asked: usize,
    /// How many steps have been taken beyond the parents, and how many would cost as much as the whole forest.
    steps: usize,
    budget: usize,
}

impl Allowance {
    #[inline]
    fn is_spent(&self) -> bool {
        self.steps > 8 + self.budget / TRIAL
            && (self.steps as u64).saturating_mul(self.expected as u64)
                > (self.budget as u64).saturating_mul(self.asked as u64)
    }
}

#[derive(Default)]
struct WindowAnswers {
    found: Vec<Answer>,
    /// A bit for each that is something.
    located: Vec<u64>,
}

impl WindowAnswers {
    /// Makes room for this many, which are all located until the caller says otherwise.
    #[inline]
    fn begin(&mut self, count: usize) -> (&mut [Answer], &mut [u64]) {
        self.found.resize(count, Answer::NOTHING);
        self.located.clear();
        self.located.resize(count.div_ceil(WORD), !0);
        (&mut self.found[..count], &mut self.located)
    }

    /// `answer` is told each entity's position.
    #[inline(always)]
    fn fill(&mut self, entities: &[EntityIndex], answer: impl Fn(usize, EntityIndex) -> Answer) {
        let (found, located) = self.begin(entities.len());
        for (at, (found, &entity)) in found.iter_mut().zip(entities).enumerate() {
            *found = answer(at, entity);
            if !found.is_something() {
                std::hint::cold_path();
                located[at / WORD] &= !(1 << (at % WORD));
            }
        }
    }
}

impl Climber {
    pub fn new(component: &'static TypeInfo, climb: Climb) -> Climber {
        let (columns, allowance, forest, answers) = Default::default();
        Climber { component, climb, columns, allowance, forest, answers }
    }

    /// Forgets all but the memory that it uses. Until the next call, the component's holders must keep their rows, and
    /// its values their addresses.
    pub fn begin(&mut self, structure: &Structure, expected: usize) {
        let tables = structure.tables();
        self.columns.clear();
        if tables.len() <= expected && !self.component.options.sparse {
            self.columns.extend(tables.iter().map(|table| column_of(table, self.component)));
        }
        if self.forest.holders.is_empty() {
            // The last list did without, and it is as long as the slots.
            self.forest = WholeForest::default();
        }
        self.forest.holders.clear();
        let budget = (structure.slots().all().len() + tables.len()) / SLOTS_PER_STEP + 8;
        self.allowance = Allowance { expected, asked: 0, steps: 0, budget };
    }

    /// The answers for the last entities that were located.
    #[inline]
    pub fn found(&self) -> &[Answer] {
        &self.answers.found
    }

    /// Finds the value at least for each of the `open` entities, and gives a bit for each that has one. `first` is the
    /// first entity's place, if the others are in the rows after it.
    pub fn locate(
        &mut self,
        structure: &Structure,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
        first: Option<Location>,
        open: &[u64],
    ) -> &[u64] {
        let Climber { component, climb, columns, allowance, forest, answers } = self;
        let (component, size) = (*component, component.layout.size());
        allowance.asked += entities.len();
        let mut may_hold = climb.with_self;
        if let Some(first) = first.filter(|_| may_hold && !component.options.sparse) {
            let column = column_of(structure.table(first.table), component);
            if column.is_something() {
                answers.fill(entities, |at, _| column.offset((first.row.index() + at) * size));
                return &answers.located;
            }
            may_hold = false;
        }
        let parents = sieve.parents(climb.relation);
        if forest.holders.is_empty() {
            let climbs = Climbs { allowance, parents, entities, open };
            let climbed = if component.options.sparse {
                let index = structure.sparse_set(component.index).map_or(Places::BLANK, |set| set.index());
                climbs.answer(answers, may_hold, |entity| Answer::in_set(index.value(entity.index())))
            } else {
                let (slots, columns) = (structure.slots().all(), &columns[..]);
                climbs.answer(answers, may_hold, move |entity| {
                    let Some(slot) = slots.get(entity.index()) else { return Answer::NOTHING };
                    let column = columns.get(slot.at.table.index()).copied().unwrap_or_else(|| {
                        std::hint::cold_path();
                        let table = structure.tables().get(slot.at.table.index());
                        table.map_or(Answer::NOTHING, |table| column_of(table, component))
                    });
                    column.offset(slot.at.row.index() * size)
                })
            };
            if climbed.is_some() {
                return &answers.located;
            }
            forest.work_out(structure, component, parents);
        }
        forest.answer(answers, entities, (!may_hold).then_some(parents));
        &answers.located
    }
}

/// Where a table component's row 0 is.
#[inline(never)]
fn column_of(table: &Table, component: &TypeInfo) -> Answer {
    Answer(first_value(table, component))
}

/// The climbs from one window's entities. `value` gives an entity's own, and takes any index.
struct Climbs<'a> {
    allowance: &'a mut Allowance,
    parents: Places<'a, EntityIndex>,
    entities: &'a [EntityIndex],
    open: &'a [u64],
}

impl Climbs<'_> {
    /// Gives up once answering for every slot would be quicker. With `may_hold`, an entity's own value comes first.
    #[inline(never)]
    fn answer(
        mut self,
        answers: &mut WindowAnswers,
        may_hold: bool,
        value: impl Fn(EntityIndex) -> Answer + Copy,
    ) -> Option<()> {
        let (parents, entities) = (self.parents, self.entities);
        let (found, located) = answers.begin(entities.len());
        let mut runs = SiblingRuns::new();
        for (word, (found, entities)) in found.chunks_mut(WORD).zip(entities.chunks(WORD)).enumerate() {
            let count = runs.find(parents, entities);
            // With no branch on an answer, the runs' look-ups do not wait for each other.
            let mut lacking = 0_u64;
            for (run, answer) in runs.answers[..count].iter_mut().enumerate() {
                *answer = value(runs.parents[usize::from(runs.starts[run]) % WORD]);
                lacking |= u64::from(!answer.is_something()) << run;
            }
            let mut missing = 0;
            for run in ones(lacking) {
                let start = usize::from(runs.starts[run]);
                let members = low_bits(usize::from(runs.starts[run + 1])) & !low_bits(start);
                if self.open[word] & members != 0 {
                    runs.answers[run] = self.beyond(runs.parents[start], value)?;
                }
                missing |= if runs.answers[run].is_something() { 0 } else { members };
            }
            runs.spread(count, found);
            if may_hold {
                for (bit, (found, &entity)) in found.iter_mut().zip(entities).enumerate() {
                    let own = value(entity);
                    *found = if own.is_something() { own } else { *found };
                    missing &= !(u64::from(own.is_something()) << bit);
                }
            }
            located[word] = !missing;
        }
        Some(())
    }

    /// The value above a parent that has none.
    #[inline]
    fn beyond(&mut self, parent: EntityIndex, value: impl Fn(EntityIndex) -> Answer) -> Option<Answer> {
        if parent == EntityIndex::NONE {
            return Some(Answer::NOTHING);
        }
        if self.allowance.is_spent() {
            return None;
        }
        let mut ancestor = parent;
        loop {
            self.allowance.steps += 1;
            ancestor = self.parents.value(ancestor.index());
            let found = value(ancestor);
            if found.is_something() || ancestor == EntityIndex::NONE {
                return Some(found);
            }
        }
    }
}

/// A word of entities, cut where the parent changes. A guess at where that is would often be wrong, so none is made.
struct SiblingRuns {
    /// By entity, with a spare one so that whole words are compared.
    parents: [EntityIndex; WORD + 1],
    /// By run. After the last one's start comes its end.
    starts: [u8; WORD + 1],
    answers: [Answer; WORD],
}

impl SiblingRuns {
    #[inline]
    fn new() -> SiblingRuns {
        SiblingRuns {
            parents: [EntityIndex::NONE; WORD + 1],
            starts: [0; WORD + 1],
            answers: [Answer::NOTHING; WORD],
        }
    }

    /// Says how many runs there are.
    #[inline(never)]
    fn find(&mut self, parents: Places<'_, EntityIndex>, entities: &[EntityIndex]) -> usize {
        match entities.first_chunk::<WORD>() {
            // With its length known, the loop is unrolled.
            Some(entities) => parents.gather(entities, &mut self.parents),
            None => parents.gather(entities, &mut self.parents),
        }
        let changes = word_of_differences(&self.parents[1..], &self.parents[..WORD]) << 1;
        let mut count = 0;
        for start in ones((changes | 1) & low_bits(entities.len())) {
            self.starts[count % WORD] = start as u8;
            count += 1;
        }
        self.starts[count] = entities.len() as u8;
        count
    }

    /// Gives each entity its run's answer.
    #[inline(never)]
    fn spread(&self, count: usize, found: &mut [Answer]) {
        if count <= FEW_RUNS {
            for (bounds, &answer) in self.starts[..=count].windows(2).zip(&self.answers) {
                found[usize::from(bounds[0])..usize::from(bounds[1])].fill(answer);
            }
            return;
        }
        let mut is_start = [0; WORD];
        self.starts[1..count].iter().for_each(|&start| is_start[usize::from(start) % WORD] = 1_u8);
        let mut run = 0;
        for (found, &is_start) in found.iter_mut().zip(&is_start) {
            run += usize::from(is_start);
            *found = self.answers[run % WORD];
        }
    }
}

/// The answers for every slot, and for one more that stands for nobody.
#[derive(Default)]
struct WholeForest {
    /// The holder at or above each.
    holders: Vec<u32>,
    /// Each one's own value.
    values: Vec<Answer>,
}

impl WholeForest {
    #[inline(never)]
    fn work_out(&mut self, structure: &Structure, component: &TypeInfo, parents: Places<'_, EntityIndex>) {
        let nobody = structure.slots().all().len();
        self.values.clear();
        self.values.resize(nobody + 1, Answer::NOTHING);
        // A holder points at itself, and anyone else at their parent.
        self.holders.extend((0..nobody + 1).map(move |slot| parents.value(slot).index().min(nobody) as u32));
        let (holders, values) = (&mut self.holders[..], &mut self.values[..]);
        for table in structure.holders(component.index) {
            let (column, size) = (column_of(table, component), component.layout.size());
            for (row, holder) in table.entities().iter().enumerate() {
                holders[holder.index()] = holder.index() as u32;
                values[holder.index()] = if component.options.sparse {
                    Answer::in_set(Row::new(row))
                } else {
                    column.offset(row * size)
                };
            }
        }
        // Each pass at least halves every distance. Where parents come before their children, one is enough.
        for _ in 0..u32::BITS {
            let mut differences = 0;
            for slot in 0..holders.len() {
                let above = holders[holders[slot] as usize];
                holders[slot] = above;
                differences |= holders[above as usize] ^ above;
            }
            if differences == 0 {
                break;
            }
        }
    }

    /// With `parents`, a search starts at those.
    #[inline(never)]
    fn answer(
        &self,
        answers: &mut WindowAnswers,
        entities: &[EntityIndex],
        parents: Option<Places<'_, EntityIndex>>,
    ) {
        let (holders, values) = (&self.holders[..], &self.values[..]);
        let from = move |start: EntityIndex| {
            holders.get(start.index()).map_or(Answer::NOTHING, |&holder| values[holder as usize])
        };
        match parents {
            Some(parents) => answers.fill(entities, |_, entity| from(parents.value(entity.index()))),
            None => answers.fill(entities, |_, entity| from(entity)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Driver;
    use super::*;
    use crate::prelude::*;
    use crate::raw::{ByEntity, Stamps, TableId};

    #[derive(Component)]
    struct Health(u8);

    struct GivenParents<'a>(Places<'a, EntityIndex>);

    impl Sieve for GivenParents<'_> {
        fn driver(&self) -> Driver {
            Driver::Tables
        }

        fn sift(&self, _: &[EntityIndex], _: Option<TableId>, _: &mut [u64]) {}

        fn parents(&self, _: &TypeInfo) -> Places<'_, EntityIndex> {
            self.0
        }

        fn stamps(&self, _: &mut Stamps) {}
    }

    #[test]
    fn climbing_a_chain_costs_its_length_in_either_direction() {
        for is_reversed in [false, true] {
            let mut world = World::new();
            let entities: Vec<_> = world.spawn_batch([(); 3000]).into_iter().map(Entity::slot).collect();
            let mut chain = entities.clone();
            if is_reversed {
                chain.reverse();
            }
            world.insert(chain[0].with_generation(1), Health(1)).unwrap();
            let mut parents = ByEntity::default();
            chain.windows(2).for_each(|pair| *parents.reach(pair[1].index()) = pair[0]);

            let mut climber =
                Climber::new(Health::info(), Climb { relation: ChildOf::info(), with_self: false });
            climber.begin(&world.storage, entities.len());
            let mut matches = 0;
            for window in entities.chunks(WORD) {
                climber.locate(&world.storage, &GivenParents(parents.places()), window, None, &[!0]);
                matches += climber.found().iter().filter(|found| found.is_something()).count();
            }
            let steps = climber.allowance.steps;
            assert!(matches == 2999 && steps < 2 * 3000, "{matches} in {steps} steps");
        }
    }
}
