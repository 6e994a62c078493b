//! Turns a query's types into its expression, and works out once what every loop over it needs to know.
//!
//! Types cannot be inspected at run time, so each term describes itself. The result is untyped, which lets the code
//! that matches tables and explains mismatches be compiled once for all queries.

use super::cascade::KeptOrders;
use super::{Expr, QueryFilter, Term};
use crate::raw::{
    Bounds, Change, Climb, Component, Describe, QueryData, QueryState, Table, TableFilter, TypeInfo, Use,
    without_paths,
};
use crate::types::{Disabled, Hidden, Prefab};
use std::any::type_name;

/// A query with its types erased.
pub struct Plan {
    /// The query as it was typed.
    pub(crate) text: String,
    pub(super) expr: Expr,
    /// The parts of it whose answers can differ between the rows of a table.
    pub(super) by_row: Vec<Expr>,
    /// Those of them that a selection does not settle by its own bounds and look-ups.
    pub(super) sifted: Vec<Expr>,
    /// The terms that go by row, which a kept list of rows rests on. Optional data is among them: it
    /// decides no match, but the list holds its places and is ordered by it.
    pub(super) row_terms: Vec<Term>,
    /// Terms, by position, that are handed out only for the matching entities that also meet an expression.
    pub(super) guards: Vec<(usize, Expr)>,
    /// The hidden entities that it sees.
    pub(super) allowed: Hidden,
    /// The changes that it asks about, each once.
    pub(crate) tracked: Vec<(&'static TypeInfo, Change)>,
    /// Some of them, of which every match has at least one. Empty if an entity can match with no change.
    pub(super) needed_changes: Vec<(&'static TypeInfo, Change)>,
    /// A local component that it names.
    pub(crate) local_term: Option<&'static TypeInfo>,
    /// The one term that depends on the row, if every match must pass it and it is about a change in a table.
    pub(super) only_change: Option<(&'static TypeInfo, Change)>,
    pub(super) cascades: KeptOrders,
}

/// What a query's terms have declared so far.
#[derive(Default)]
pub struct Terms {
    fetched: usize,
    /// For each piece of data that is sparse or on an ancestor, the term for having it.
    looked_up: Vec<Term>,
    guards: Vec<(usize, Expr)>,
    /// The hiding tags among the components that it names.
    named: Hidden,
    local_term: Option<&'static TypeInfo>,
}

impl Terms {
    /// Notes that the query names the component, and gives the expression for having it.
    pub(super) fn mention(&mut self, info: &'static TypeInfo) -> Expr {
        self.named.disabled |= info == Disabled::info();
        self.named.prefab |= info == Prefab::info();
        self.local_term = self.local_term.or(info.options.local.then_some(info));
        Expr::has(info)
    }

    /// The expressions that hide those whose tag has not been named.
    pub(super) fn hiding(&self) -> impl Iterator<Item = Expr> + use<> {
        hiding(self.named)
    }
}

fn hiding(allowed: Hidden) -> impl Iterator<Item = Expr> {
    let tags = [(!allowed.disabled).then(Disabled::info), (!allowed.prefab).then(Prefab::info)];
    tags.into_iter().flatten().map(|tag| Expr::has(tag).negated())
}

impl Describe for Terms {
    type Expr = Expr;

    fn fetch(&mut self, info: &'static TypeInfo, _: Use) -> Expr {
        self.fetched += 1;
        self.looked_up.extend(info.options.sparse.then_some(Term::Has(info)));
        self.mention(info)
    }

    fn optional(&mut self, describe: fn(&mut Terms) -> Expr) -> Expr {
        let first = self.fetched;
        let expr = describe(self);
        if self.fetched - first > 1 {
            self.guards.extend((first..self.fetched).map(|term| (term, expr.clone())));
        }
        expr
    }

    fn fetch_above(&mut self, component: &'static TypeInfo, Climb { relation, with_self }: Climb) -> Expr {
        self.fetch(component, Use::ReadAnywhere);
        Expr::Term(*self.looked_up.push_mut(Term::Above { relation, component, with_self }))
    }

    fn all(parts: Vec<Expr>) -> Expr {
        Expr::all(parts)
    }

    fn any(parts: Vec<Expr>) -> Expr {
        Expr::Any(parts)
    }
}

/// A query's state before it has seen any table. `at_most` limits the hidden entities that it may see, whatever
/// it names.
///
/// # Panics
/// If `D` borrows a component mutably and a second time.
pub(crate) fn state_of<D: QueryData, F: QueryFilter>(at_most: Option<Hidden>) -> QueryState<Plan> {
    let plan = Plan::new([&D::describe, &F::describe], [type_name::<D>(), type_name::<F>()], at_most);
    let text = plan.text.clone();
    QueryState::new::<D>(plan.bounds(), plan).unwrap_or_else(|info| {
        panic!(
            "the query {text} borrows {} mutably and a second time; name it once (`&mut` also reads, \
             and `cascade` reads a parent's)",
            info.name
        )
    })
}

/// The same for a query that was built at run time, which names each component that it fetches once.
#[cfg(feature = "serde")]
pub(super) fn untyped_state(
    fetched: &[(&'static TypeInfo, bool)],
    describe: &dyn Fn(&mut Terms) -> Expr,
    text: &str,
) -> QueryState<Plan> {
    let plan = Plan::new([describe, &<() as QueryFilter>::describe], [text, "()"], None);
    QueryState::untyped(fetched, plan.bounds(), plan).expect("each component comes once")
}

/// The entities that a query with this filter would see.
pub(crate) fn filter_of<F: QueryFilter>() -> Expr {
    Plan::new([&<() as QueryData>::describe, &F::describe], ["()", "()"], None).expr
}

fn goes_by_row(term: &Term) -> bool {
    !matches!(term, Term::Has(info) if !info.options.sparse)
}

/// Whether a part that goes by row is a sparse bound or a look-up that must succeed.
fn is_settled_by_selection(part: &Expr) -> bool {
    match part {
        Expr::Not(inner) => matches!(**inner, Expr::Term(Term::Has(_))),
        _ => matches!(part, Expr::Term(Term::Has(_) | Term::Above { .. })),
    }
}

impl Plan {
    fn new(
        parts: [&dyn Fn(&mut Terms) -> Expr; 2],
        [data, filter]: [&str; 2],
        at_most: Option<Hidden>,
    ) -> Plan {
        let mut terms = Terms::default();
        let parts = parts.map(|describe| describe(&mut terms));
        let named = terms.named;
        let limit = at_most.unwrap_or(named);
        let allowed =
            Hidden { disabled: named.disabled && limit.disabled, prefab: named.prefab && limit.prefab };
        let expr = Expr::all(parts.into_iter().chain(hiding(allowed)));

        let by_row: Vec<_> =
            expr.conjuncts().iter().filter(|part| part.mentions(goes_by_row)).cloned().collect();
        let sifted = by_row.iter().filter(|part| !is_settled_by_selection(part)).cloned().collect();
        let mut row_terms = expr.collect(|term| Some(*term).filter(goes_by_row));
        terms.looked_up.retain(|term| !row_terms.contains(term));
        row_terms.append(&mut terms.looked_up);
        let only_change = match by_row[..] {
            [Expr::Term(Term::Saw(info, change))] if !info.options.sparse => Some((info, change)),
            _ => None,
        };
        let text = if filter == "()" { format!("<{data}>") } else { format!("<{data}, {filter}>") };
        let tracked = expr.collect(|term| match *term {
            Term::Saw(info, change) => Some((info, change)),
            _ => None,
        });
        Plan {
            text: without_paths(&text),
            needed_changes: expr.needed_changes().unwrap_or_default(),
            expr,
            by_row,
            sifted,
            row_terms,
            guards: terms.guards,
            allowed,
            tracked,
            local_term: terms.local_term,
            only_change,
            cascades: KeptOrders::default(),
        }
    }

    /// The components that every match has, and those that none has. They are what keeps two queries apart.
    fn bounds(&self) -> Bounds {
        let named = self.expr.collect(|term| match *term {
            Term::Has(info) | Term::Saw(info, _) => Some(info),
            _ => None,
        });
        let is_ruled_out = |info, is_held: bool| {
            let answer = |term: &Term| match *term {
                Term::Has(asked) if asked == info => Some(is_held),
                Term::Saw(asked, _) if asked == info && !is_held => Some(false),
                _ => None,
            };
            self.expr.decide(&answer) == Some(false)
        };
        let those = |is_held| named.iter().copied().filter(|&info| is_ruled_out(info, is_held)).collect();
        Bounds { with: those(false), without: those(true) }
    }
}

impl Expr {
    /// Changes of which every match has at least one, if there are such.
    fn needed_changes(&self) -> Option<Vec<(&'static TypeInfo, Change)>> {
        match self {
            Expr::Term(Term::Saw(info, change)) => Some(vec![(*info, *change)]),
            Expr::All(parts) => parts.iter().filter_map(Expr::needed_changes).min_by_key(Vec::len),
            Expr::Any(parts) => {
                Some(parts.iter().map(Expr::needed_changes).collect::<Option<Vec<_>>>()?.concat())
            }
            Expr::Term(_) | Expr::Not(_) => None,
        }
    }

    /// The answer for every row of the table, or `None` if it differs by row.
    pub(super) fn on_table(&self, table: &Table) -> Option<bool> {
        self.decide(&|term| match term {
            Term::Has(info) if !info.options.sparse => Some(table.has(info.index)),
            Term::Saw(info, _) if !info.options.sparse && !table.has(info.index) => Some(false),
            Term::Above { component, with_self: true, .. } if table.has(component.index) => Some(true),
            _ => None,
        })
    }
}

impl TableFilter for Plan {
    fn goes_by_row(&self) -> bool {
        self.expr.mentions(goes_by_row)
    }

    fn sifts(&self) -> bool {
        !self.sifted.is_empty()
    }

    fn on_table(&self, table: &Table) -> Option<bool> {
        self.expr.on_table(table)
    }
}

#[cfg(test)]
mod tests {
    use crate::world::World;
    use sinew_derive::Component;

    #[derive(Component)]
    struct Bit<const N: usize>(u8);

    #[test]
    fn empty_tables_cost_a_query_nothing_and_can_be_given_back() {
        let mut world = World::new();
        let entities = world.spawn_batch([(); 64]);
        macro_rules! spread {
            ($($bit:literal)*) => {$(
                for &entity in entities.iter().filter(|entity| entity.index() >> $bit & 1 != 0) {
                    world.insert(entity, Bit::<$bit>(0)).unwrap();
                }
            )*};
        }
        spread!(0 1 2 3 4 5);
        let visited = |world: &World| world.query::<()>().selector.matcher.state.tables().len();
        let with_a_bit =
            |world: &World| world.storage.holders(<Bit<0> as crate::Component>::type_index()).count();
        assert_eq!(visited(&world), 64);

        entities[..63].iter().for_each(|&entity| world.despawn(entity).unwrap());
        assert_eq!((visited(&world), with_a_bit(&world)), (1, 32));

        world.shrink_to_fit();
        assert_eq!((with_a_bit(&world), world.storage.table_of(entities[63].slot()).bytes()), (1, 4 + 6));
    }
}
