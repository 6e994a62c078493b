//! What an observer of a type that it cannot name in Rust is told.

use super::Datum;
use crate::entity::Entity;
use crate::observer::untyped::Seen;

/// An add, overwrite or removal, as [`World::observe_dynamic`](crate::World::observe_dynamic) tells of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Observed<'a> {
    /// Who has the component, or is the source of the link.
    pub entity: Entity,
    /// The target, if it is a link.
    pub target: Option<Entity>,
    /// The value that has come, or is about to go.
    pub value: Datum<'a>,
    /// The value that was overwritten.
    pub old_value: Option<Datum<'a>>,
}

impl<'a> Observed<'a> {
    pub(super) fn new((entity, target, value, old_value): Seen<'a>) -> Self {
        Observed { entity, target, value: Datum::typed(value), old_value: old_value.map(Datum::typed) }
    }
}
