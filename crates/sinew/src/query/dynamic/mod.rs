//! Queries that are built at run time.
//!
//! A script or an editor learns what it needs to loop over only once it runs. It lists that in a [`DynamicQuery`],
//! which becomes the same expression and state as a typed query's. So it finds its rows, sees changes and marks its
//! writes by the same code, and only the last step, from a row to a reference, is its own.

mod rows;

pub use rows::{DynamicChunk, DynamicRows};

use super::plan::{Terms, untyped_state};
use super::{Expr, Plan, Query, Term};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{
    Change, Component, Field, FieldMut, Interest, Mutable, Plain, QueryState, ReaderId, Rights, TypeInfo,
};
use crate::types::StoredType;
use crate::world::World;
use std::fmt;
use std::ops::Range;

/// A question about an entity that fetches nothing.
#[derive(Clone, Copy)]
enum DynamicFilter {
    With,
    Without,
    Allow,
    Saw(Change),
    Related(Option<Entity>),
    Unrelated,
}

/// A query that is put together at run time, over components of any origin.
///
/// Each call that asks for a field gives a handle to it. Run the query [`on`](Self::on) a world, or give it to a
/// system by [`with_queries`](crate::reflect::with_queries), and hand the handles to a loop of its [`DynamicRows`].
/// It matches, orders and marks as a [`Query`] with `&T` and `&mut T` does, and loops about as fast.
///
/// ```
/// use sinew::reflect::{DynamicQuery, Fields, View};
///
/// let mut world = sinew::World::new();
/// let mana = world.define_component("Mana", &Fields::parse(r#"{"now": "f32", "regain": "f32"}"#)?)?;
/// let mage = world.spawn(());
/// world.insert_json(mage, "Mana", r#"{"now": 1, "regain": 2}"#)?;
///
/// let mut mages = DynamicQuery::new();
/// let fields = (mages.write::<f32>(mana, "/now")?, mages.read::<f32>(mana, "/regain")?);
/// mages.on(&mut world)?.for_each(fields, |(now, regain)| *now += regain);
/// assert_eq!(View::from(&world).query("Mana.now == 3")?.entities, [mage]);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Default)]
pub struct DynamicQuery {
    /// The components that it fetches, each once, and whether it writes them.
    terms: Vec<(&'static TypeInfo, bool)>,
    filters: Vec<(&'static TypeInfo, DynamicFilter)>,
    /// Kept from the last run on a world.
    state: Option<Box<QueryState<Plan>>>,
}

fn refusal(info: &TypeInfo, reason: impl fmt::Display) -> Error {
    Error::BadTerm { name: info.name, reason: reason.to_string() }
}

impl DynamicQuery {
    /// A query that matches every entity but the hidden ones, and fetches nothing.
    pub fn new() -> DynamicQuery {
        DynamicQuery::default()
    }

    /// Reads a field of a component that was defined at run time. `pointer` is a JSON Pointer, such as `/stats/hp`.
    ///
    /// A struct whose fields are all alike can be read as an array, and the pointer `""` is the whole component: so
    /// `{"x": "f32", "y": "f32"}` is an `[f32; 2]`. A loop is vectorised where all its fields are whole components.
    ///
    /// Fails, naming the field, if there is none or it is not a `T`. Like all the calls here, it then changes nothing.
    pub fn read<T: Plain>(&mut self, component: StoredType, pointer: &str) -> Result<Field<T>, Error> {
        self.field::<T, _>(component, pointer, false, Field::of_scalars)
    }

    /// Like [`read`](Self::read), to write. The component counts as changed in every row that a loop visits.
    pub fn write<T: Plain>(&mut self, component: StoredType, pointer: &str) -> Result<FieldMut<T>, Error> {
        self.field::<T, _>(component, pointer, true, FieldMut::of_scalars)
    }

    /// Reads a whole Rust component, in the same loops.
    pub fn read_component<T: Component>(&mut self) -> Field<T> {
        Field::whole(self.fetch(T::info(), false))
    }

    /// Writes a whole Rust component, in the same loops.
    pub fn write_component<T: Mutable>(&mut self) -> FieldMut<T> {
        FieldMut::whole(self.fetch(T::info(), true))
    }

    /// Reads any component through serde, with [`DynamicChunk::value`].
    pub fn read_value(&mut self, component: StoredType) -> Result<&mut Self, Error> {
        self.fetch(Self::fetchable(component, false)?, false);
        Ok(self)
    }

    /// Reads and writes any component through serde, with [`DynamicChunk::set_value`].
    pub fn write_value(&mut self, component: StoredType) -> Result<&mut Self, Error> {
        self.fetch(Self::fetchable(component, true)?, true);
        Ok(self)
    }

    /// As [`With`](crate::With) for a component, and [`Related`](crate::Related) for a relation.
    pub fn with(&mut self, stored: StoredType) -> Result<&mut Self, Error> {
        match stored.kind() {
            Kind::Relation => self.filter(stored, Kind::Relation, DynamicFilter::Related(None)),
            _ => self.filter(stored, Kind::Component, DynamicFilter::With),
        }
    }

    /// The opposite of [`with`](Self::with).
    pub fn without(&mut self, stored: StoredType) -> Result<&mut Self, Error> {
        match stored.kind() {
            Kind::Relation => self.filter(stored, Kind::Relation, DynamicFilter::Unrelated),
            _ => self.filter(stored, Kind::Component, DynamicFilter::Without),
        }
    }

    /// Only the entities that link to `target`.
    pub fn related_to(&mut self, relation: StoredType, target: Entity) -> Result<&mut Self, Error> {
        self.filter(relation, Kind::Relation, DynamicFilter::Related(Some(target)))
    }

    /// As [`Allow`](crate::Allow).
    pub fn allow(&mut self, tag: StoredType) -> Result<&mut Self, Error> {
        self.filter(tag, Kind::Component, DynamicFilter::Allow)
    }

    /// As [`Added`](crate::Added). The query then needs a reader: a system, or [`Reader::query_dynamic`](crate::Reader::query_dynamic).
    pub fn added(&mut self, component: StoredType) -> Result<&mut Self, Error> {
        self.filter(component, Kind::Component, DynamicFilter::Saw(Change::Added))
    }

    /// As [`Changed`](crate::Changed). The query then needs a reader, as for [`added`](Self::added).
    pub fn changed(&mut self, component: StoredType) -> Result<&mut Self, Error> {
        self.filter(component, Kind::Component, DynamicFilter::Saw(Change::Changed))
    }

    /// Its rows in a world. It remembers the tables that match, so keep the query for the next time.
    ///
    /// Fails if the world has another type under one of its names, or if it asks about changes.
    pub fn on<'w>(&'w mut self, world: &'w mut World) -> Result<DynamicRows<'w>, Error> {
        match self.filters.iter().find(|filter| matches!(filter.1, DynamicFilter::Saw(_))) {
            Some((info, _)) => {
                Err(refusal(info, "its changes need a reader; use `world.reader(name).query_dynamic(..)`"))
            }
            None => self.on_as(world, ReaderId::NOBODY),
        }
    }

    pub(crate) fn on_as<'w>(
        &'w mut self,
        world: &'w mut World,
        reader: ReaderId,
    ) -> Result<DynamicRows<'w>, Error> {
        world.storage.check_copy();
        world.registry.try_add_all(
            self.terms.iter().map(|term| term.0).chain(self.filters.iter().map(|filter| filter.0)),
        )?;
        for &(info, filter) in &self.filters {
            if let DynamicFilter::Saw(change) = filter {
                world.show_changes(Interest { info, reader, change });
            }
        }
        let state = self.state.take().unwrap_or_else(|| Box::new(self.new_state()));
        let state = self.state.insert(state);
        state.catch_up_with(&world.storage);
        let rights = Rights::writing(&mut world.storage);
        Ok(DynamicRows(Query::new(rights, state, &world.links, &world.queries, reader, true)))
    }

    pub(crate) fn new_state(&self) -> QueryState<Plan> {
        let describe = |terms: &mut Terms| {
            let fetched: Vec<_> = self.terms.iter().map(|term| terms.mention(term.0)).collect();
            let filters = self.filters.iter().map(|&(info, filter)| match (filter, terms.mention(info)) {
                (DynamicFilter::With, has) => has,
                (DynamicFilter::Without, has) => has.negated(),
                (DynamicFilter::Allow, _) => Expr::All(Vec::new()),
                (DynamicFilter::Saw(change), _) => Expr::Term(Term::Saw(info, change)),
                (DynamicFilter::Related(target), _) => Expr::Term(Term::Link(info, target)),
                (DynamicFilter::Unrelated, _) => Expr::Term(Term::Link(info, None)).negated(),
            });
            Expr::all(fetched.into_iter().chain(filters))
        };
        untyped_state(&self.terms, &describe, &self.text())
    }

    /// As the types of a typed query would be written.
    fn text(&self) -> String {
        let terms =
            self.terms.iter().map(|&(info, writes)| format!("&{}{info:?}", if writes { "mut " } else { "" }));
        let filters = self.filters.iter().map(|(info, filter)| match filter {
            DynamicFilter::With => format!("With<{info:?}>"),
            DynamicFilter::Without => format!("Without<{info:?}>"),
            DynamicFilter::Allow => format!("Allow<{info:?}>"),
            DynamicFilter::Saw(change) => format!("{change:?}<{info:?}>"),
            DynamicFilter::Related(None) => format!("Related<{info:?}>"),
            DynamicFilter::Related(Some(target)) => format!("Related<{info:?}, {target}>"),
            DynamicFilter::Unrelated => format!("Not<Related<{info:?}>>"),
        });
        terms.chain(filters).collect::<Vec<_>>().join(", ")
    }

    fn fetchable(component: StoredType, writes: bool) -> Result<&'static TypeInfo, Error> {
        match component.of_kind(Kind::Component)? {
            info if writes && info.options.immutable => {
                Err(refusal(info, "it is immutable, so replace it by an insert"))
            }
            info => Ok(info),
        }
    }

    fn term_of(&self, info: &'static TypeInfo) -> usize {
        self.terms.iter().position(|term| term.0 == info).unwrap_or(self.terms.len())
    }

    fn fetch(&mut self, info: &'static TypeInfo, writes: bool) -> usize {
        self.state = None;
        let at = self.term_of(info);
        match self.terms.get_mut(at) {
            Some(term) => term.1 |= writes,
            None => self.terms.push((info, writes)),
        }
        at
    }

    fn field<T, Handle>(
        &mut self,
        component: StoredType,
        pointer: &str,
        writes: bool,
        make: fn(&'static TypeInfo, usize, Range<usize>) -> Option<Handle>,
    ) -> Result<Handle, Error> {
        let info = Self::fetchable(component, writes)?;
        let Some(definition) = component.definition() else {
            return Err(refusal(
                info,
                "only Rust knows where its fields lie; use `read_component` or `read_value`",
            ));
        };
        let (scalars, declared) = definition.fields().locate(pointer).map_err(|why| refusal(info, why))?;
        let Some(handle) = scalars.and_then(|scalars| make(info, self.term_of(info), scalars)) else {
            let wanted = crate::raw::without_paths(std::any::type_name::<T>());
            return Err(refusal(
                info,
                format_args!("{pointer:?} is {declared}, and cannot be seen as {wanted}"),
            ));
        };
        self.fetch(info, writes);
        Ok(handle)
    }

    fn filter(&mut self, stored: StoredType, kind: Kind, filter: DynamicFilter) -> Result<&mut Self, Error> {
        self.filters.push((stored.of_kind(kind)?, filter));
        self.state = None;
        Ok(self)
    }
}

impl Plan {
    /// The types that a dynamic query's matches depend on.
    pub(crate) fn types(&self) -> Vec<&'static TypeInfo> {
        self.expr.collect(|term| match *term {
            Term::Has(info) | Term::Saw(info, _) | Term::Link(info, _) => Some(info),
            _ => None,
        })
    }
}

/// A clone takes the same handles.
impl Clone for DynamicQuery {
    fn clone(&self) -> DynamicQuery {
        DynamicQuery { terms: self.terms.clone(), filters: self.filters.clone(), state: None }
    }
}

impl fmt::Debug for DynamicQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynamicQuery<{}>", self.text())
    }
}
