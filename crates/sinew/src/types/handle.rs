//! A stored type as a value.
//!
//! Rust code names a component by its type. A script or a tool has only names, and a type that is defined at run time
//! has nothing else. So calls that take either kind take a [`StoredType`].

use crate::kind::Kind;
use crate::raw::{Component, Event, Relation, Resource, TypeInfo};
use std::fmt;
use std::hash::{Hash, Hasher};

/// A component, relation, resource or event, whether it is a Rust type or was defined at run time.
///
/// [`World::stored_type`](crate::World::stored_type) finds one by its stable name. It is good in every world of the
/// process that has no other type of that name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StoredType(pub(crate) &'static TypeInfo);

impl StoredType {
    /// A Rust type as a component.
    pub fn component<T: Component>() -> StoredType {
        StoredType(T::info())
    }

    /// A Rust type as a relation.
    pub fn relation<R: Relation>() -> StoredType {
        StoredType(R::info())
    }

    /// A Rust type as a resource.
    pub fn resource<R: Resource>() -> StoredType {
        StoredType(R::info())
    }

    /// A Rust type as an event.
    pub fn event<E: Event>() -> StoredType {
        StoredType(E::info())
    }

    /// Its stable name.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The role in which it is stored.
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    /// How it was defined at run time; `None` for a Rust type.
    #[cfg(feature = "serde")]
    pub fn definition(self) -> Option<super::defined::Definition> {
        let read = |text| super::defined::Definition::from_text(self.kind(), self.name(), text);
        self.0.definition.map(|text| read(text).expect("the text of a valid definition"))
    }
}

impl Hash for StoredType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for StoredType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind().noun(), self.name())
    }
}
