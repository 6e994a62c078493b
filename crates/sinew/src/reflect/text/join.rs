//! A text query with variables, as a join over any view.
//!
//! A view finds links by their relation's name, which is too slow for a loop. So each variable's matches become a
//! set, and each relation that is named a pair of sorted lists, before the join starts.

use super::{Parsed, TextSubject};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::join::{Adjacency, Candidate, Graph, Run, Spelling, keep_if};
use crate::raw::EntityIndex;
use crate::reflect::entity_set::EntitySet;
use crate::reflect::{Mismatch, View, printable};
use crate::relation::End;
use rustc_hash::FxHashMap;
use std::fmt;
use std::rc::Rc;

/// A join may look at this many entities and links, plus `WORK_PER_ITEM` for each that it could look at.
const BASE_WORK: u64 = 20_000_000;
const WORK_PER_ITEM: u64 = 32;

/// One relation's links from both ends.
struct SortedLinks([Side; 2]);

struct Side {
    /// By entity, where its part of `others` starts; and one more, where the last ends.
    starts: Vec<usize>,
    /// The far ends, by near end and then by index.
    others: Vec<EntityIndex>,
    /// Whether no entity has two.
    is_single: bool,
}

impl SortedLinks {
    fn of(view: View<'_>, relation: &str) -> SortedLinks {
        let (mut pairs, is_symmetric) = (Vec::new(), view.backend.is_symmetric(relation));
        view.backend.for_each_link(relation, &mut |[source, target]| {
            pairs.push([source, target]);
            pairs.extend((is_symmetric && source != target).then_some([target, source]));
        });
        SortedLinks([0, 1].map(|near| {
            pairs.sort_unstable_by_key(|ends| (ends[near], ends[1 - near]));
            let mut starts = Vec::new();
            for (at, ends) in pairs.iter().enumerate() {
                starts.resize(ends[near].index() + 1, at);
            }
            starts.push(pairs.len());
            let is_single = pairs.array_windows().all(|[a, b]| a[near] != b[near]);
            Side { starts, others: pairs.iter().map(|ends| ends[1 - near]).collect(), is_single }
        }))
    }

    fn side(&self, entity: EntityIndex, end: End) -> &[EntityIndex] {
        let side = &self.0[end as usize];
        match side.starts.get(entity.index()..) {
            Some(&[start, end, ..]) => &side.others[start..end],
            _ => &[],
        }
    }
}

impl Adjacency for Rc<SortedLinks> {
    fn len(&self) -> usize {
        self.0[0].others.len()
    }

    fn is_exclusive(&self) -> bool {
        self.0[0].is_single
    }

    fn others(&self, entity: EntityIndex, end: End) -> impl Iterator<Item = EntityIndex> {
        self.side(entity, end).iter().copied()
    }

    fn contains(&self, source: EntityIndex, target: EntityIndex) -> bool {
        self.side(source, End::Source).binary_search(&target).is_ok()
    }

    fn list_ends(&self, end: End, list: &mut Vec<EntityIndex>) {
        list.extend(&self.0[end.opposite() as usize].others);
    }
}

/// Those who pass one variable's filter.
#[derive(Clone)]
struct TextDomain {
    set: EntitySet,
    len: usize,
    first: Option<EntityIndex>,
}

type Sets = Vec<TextDomain>;

impl Graph for Sets {
    fn fixed(&self, variable: usize) -> Option<EntityIndex> {
        self[variable].first.filter(|_| self[variable].len == 1)
    }

    fn at_most(&self, variable: usize) -> usize {
        self[variable].len
    }

    fn list(&self, variable: usize, list: &mut Vec<EntityIndex>) {
        list.extend(self[variable].set.indexes());
    }

    fn keep(&mut self, variable: usize, candidates: &mut Vec<Candidate>) {
        keep_if(candidates, |candidate| self[variable].set.contains(candidate.entity));
    }
}

/// The rows of [`View::join`], found as they are asked for. Each has an entity for each of the
/// [`variables`](Self::variables). None comes twice, and a world, its snapshot and its save give the same order.
pub struct TextJoinRows<'a> {
    view: View<'a>,
    run: Run<Sets, Rc<SortedLinks>>,
    spelling: Spelling,
    /// The subjects that are variables, and not given entities.
    shown: Vec<usize>,
    limit: u64,
    has_ended: bool,
}

impl<'a> TextJoinRows<'a> {
    /// With `only`, the query's own entity is that one.
    pub(super) fn new(view: View<'a>, mut query: Parsed<'a>, only: Option<Entity>) -> Self {
        let shown = (0..query.subjects.len()).filter(|&at| query.subjects[at].given.is_none()).collect();
        query.subjects[0].given = only;
        let domain = |subject| {
            let set = view.select(subject);
            let first = set.indexes().next();
            TextDomain { len: set.len(), first, set }
        };
        let sets = query.subjects.iter_mut().map(domain).collect();
        let mut relations = FxHashMap::default();
        let mut links =
            |name| Rc::clone(relations.entry(name).or_insert_with(|| Rc::new(SortedLinks::of(view, name))));
        let constraints =
            query.constraints.iter().map(|(constraint, _)| constraint.map(&mut links)).collect();
        let run = Run::new(sets, query.subjects.len(), constraints);
        let spell = |TextSubject { name, texts, .. }| {
            (
                printable(&name).into_owned(),
                (!texts.is_empty()).then(|| printable(&texts.join(", ")).into_owned()),
            )
        };
        let spelling = Spelling {
            variables: query.subjects.into_iter().map(spell).collect(),
            constraints: query.constraints.iter().map(|(_, text)| printable(text).into_owned()).collect(),
        };
        let items = view.len() + relations.values().map(Adjacency::len).sum::<usize>();
        TextJoinRows { view, run, spelling, shown, limit: 0, has_ended: false }
            .max_work(BASE_WORK + WORK_PER_ITEM * items as u64)
    }

    /// The variables' names, such as `?this` and `?port`, in the order of each row.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.shown.iter().map(|&at| &*self.spelling.variables[at].0)
    }

    /// The steps that find the rows, one to a line, for a person to read.
    pub fn plan(&self) -> String {
        self.run.print(&self.spelling)
    }

    /// Gives up with [`Error::JoinTooLarge`] after looking at about this many more entities and links. Otherwise it
    /// does so after 20 million, plus 32 for each entity and each link of the relations that it names.
    #[must_use]
    pub fn max_work(mut self, work: u64) -> Self {
        self.limit = work;
        self.run.limit(work);
        self
    }

    fn check_finished(&self) -> Result<(), Error> {
        if self.run.has_given_up() { Err(Error::JoinTooLarge { limit: self.limit }) } else { Ok(()) }
    }

    pub(super) fn first_column(mut self) -> Result<EntitySet, Error> {
        let mut found = self.view.nobody();
        while let Some(value) = self.run.next_row() {
            found.insert(value(0));
        }
        self.check_finished().map(|()| found)
    }

    /// Why there is no row: a variable that nobody can be, or the first constraint that those before it rule out.
    pub(super) fn first_unmet(mut self) -> Result<Option<Mismatch>, Error> {
        let (sets, constraints) = self.run.question();
        let (sets, constraints) = (sets.clone(), constraints.to_vec());
        if let Some(at) = sets.iter().position(|domain| domain.len == 0) {
            let (name, terms) = &self.spelling.variables[at];
            return Ok(Some(Mismatch::new(terms.as_ref().unwrap_or(name), format!("nobody can be {name}"))));
        }
        let has_row = self.run.next_row().is_some();
        if self.check_finished().map(|()| has_row)? {
            return Ok(None);
        }
        // Together they share one more limit. If they use it up, the last constraint is still a true answer.
        let has_no_row = |&count: &usize| {
            let mut run = Run::new(sets.clone(), sets.len(), constraints[..count].to_vec());
            run.limit(self.limit / constraints.len() as u64);
            run.next_row().is_none() && !run.has_given_up()
        };
        let count = (1..constraints.len()).find(has_no_row).unwrap_or(constraints.len());
        let reason = if count == 1 {
            "no entities make this hold"
        } else {
            "no entities make this hold with the terms before it"
        };
        Ok(Some(Mismatch::new(&self.spelling.constraints[count - 1], reason)))
    }
}

impl Iterator for TextJoinRows<'_> {
    type Item = Result<Vec<Entity>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(value) = self.run.next_row() {
            let handle = |&at| self.view.backend.entity(value(at)).expect("rows hold the living");
            return Some(Ok(self.shown.iter().map(handle).collect()));
        }
        let is_news = !std::mem::replace(&mut self.has_ended, true);
        self.check_finished().err().filter(|_| is_news).map(Err)
    }
}

impl fmt::Debug for TextJoinRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TextJoinRows")
            .field("variables", &Vec::from_iter(self.variables()))
            .finish_non_exhaustive()
    }
}
