//! A stored type as a value.
//!
//! Rust code names a component by its type. A script or a tool has only names, and a type that is defined at run time
//! has nothing else. So calls that take either kind take a [`StoredType`].

use crate::error::Error;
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

    /// Its description, if it is stored in this role.
    pub(crate) fn of_kind(self, kind: Kind) -> Result<&'static TypeInfo, Error> {
        if self.kind() == kind {
            return Ok(self.0);
        }
        let reason = format!("its role is {}, and not {}", self.kind().noun(), kind.noun());
        Err(Error::BadTerm { name: self.name(), reason })
    }

    /// The version that its values are saved under.
    pub fn version(self) -> u32 {
        self.0.version
    }

    /// Whether it is part of the game's state, which a `local` or `transient` type is not.
    pub fn is_saved(self) -> bool {
        !self.0.options.local && !self.0.options.transient
    }

    /// The JSON Schema (draft 2020-12) of its values, as a JSON save spells them. It needs no value: it follows the
    /// type's `Deserialize`, and fails if there is none. Nested structs and enums are under `$defs`.
    ///
    /// A part that does not tell serde what it wants, such as an `untagged` enum, may be anything. Of an enum with a
    /// `tag`, the schema has the tag and its variants, and of a struct with a `flatten`, its own required fields.
    ///
    /// ```
    /// use sinew::prelude::*;
    /// use sinew::reflect::StoredType;
    ///
    /// #[derive(Component, serde::Deserialize)]
    /// enum Stance {
    ///     Standing,
    ///     Prone,
    /// }
    ///
    /// assert!(StoredType::component::<Stance>().json_schema()?.contains(r#""enum": ["Standing", "Prone"]"#));
    /// # Ok::<(), Error>(())
    /// ```
    #[cfg(feature = "serde")]
    pub fn json_schema(self) -> Result<String, Error> {
        let TypeInfo { name, impls, functions, .. } = self.0;
        match (impls.fieldless, impls.deserialize) {
            (true, _) => Ok(crate::codec::json_schema(name, None)),
            (_, true) => Ok(crate::codec::json_schema(name, Some(&|tracer| functions.trace(tracer)))),
            _ => Err(Error::NotSerde(name)),
        }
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
