//! How to read types from older saves.
//!
//! A game's types change while its players keep their saves. So a type has a version, and the program
//! registers a step from each version to the next, and any names that the type had before. Steps work on
//! encoded values, so the old Rust types need not be kept.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt::{self, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::fault::{Result, fault};
use crate::codec::{EncodedValue, Encoder};
use crate::kind::Kind;
use crate::raw::TypeInfo;

/// Reads a value in one version, and writes it in the next.
pub(crate) type MigrationStep = dyn Fn(EncodedValue<'_>, &mut Encoder) -> Result<()> + Send + Sync;

/// What a world knows of the past of its types.
#[derive(Default)]
pub(crate) struct Migrations {
    former_names: BTreeMap<(Kind, String), &'static TypeInfo>,
    /// By the type's kind and stable name, and the version that the step reads.
    steps: BTreeMap<(Kind, &'static str, u32), Box<MigrationStep>>,
}

impl Migrations {
    /// The type that once had this name.
    pub(crate) fn formerly(&self, kind: Kind, name: &str) -> Option<&'static TypeInfo> {
        self.former_names.get(&(kind, name.to_owned())).copied()
    }

    /// The steps from the version in a file to the type's own.
    pub(crate) fn steps(&self, info: &TypeInfo, saved: u32) -> Result<Vec<&MigrationStep>> {
        let current = info.version;
        if saved > current {
            return Err(fault!("the save has version {saved}, but this program reads only up to {current}"));
        }
        let step = |from| match self.steps.get(&(info.kind, info.name, from)) {
            Some(step) => Ok(&**step),
            None => Err(fault!(
                "the save has version {saved}, and there is no migration from {from} to {}",
                from + 1
            )),
        };
        (saved..current).map(step).collect()
    }
}

/// Says how to load a type from older saves. Made by [`World::register`](crate::World::register) and its siblings.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use sinew::prelude::*;
///
/// #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
/// #[component(version = 2)]
/// struct Health {
///     now: i32,
///     max: i32,
/// }
///
/// let mut world = World::new();
/// world.register::<Health>().renamed_from("Hp").migrate(1, |hp: i32| Health { now: hp, max: hp });
///
/// world.read_from(&br#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Hp": 9}}]}"#[..])?;
/// assert_eq!(world.query::<&Health>().single()?, &Health { now: 9, max: 9 });
/// # Ok::<(), Error>(())
/// ```
pub struct Registration<'w> {
    pub(in crate::save) migrations: &'w mut Migrations,
    pub(in crate::save) info: &'static TypeInfo,
}

impl Registration<'_> {
    /// Loads what was saved under an earlier stable name as this type, unless another type has that
    /// name now.
    ///
    /// # Panics
    /// If another type of the same kind was already renamed from it.
    pub fn renamed_from(self, name: &str) -> Self {
        let heir =
            *self.migrations.former_names.entry((self.info.kind, name.to_owned())).or_insert(self.info);
        assert!(heir == self.info, "{heir:?} and {:?} cannot both be renamed from {name:?}", self.info);
        self
    }

    /// Turns a value of version `from` into one of the next version. Steps chain, from the version in a
    /// save up to the type's own. `Old` and `New` are any serde types of the right shapes, such as
    /// [`Value`](crate::save::Value); a struct without fields is `()`.
    ///
    /// # Panics
    /// Unless `from` is at least 1 and below the `version` in the type's attribute.
    pub fn migrate<Old: DeserializeOwned, New: Serialize>(
        self,
        from: u32,
        step: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.try_migrate(from, move |old| Ok::<New, Infallible>(step(old)))
    }

    /// Like [`migrate`](Self::migrate), where an `Err` refuses the save.
    pub fn try_migrate<Old: DeserializeOwned, New: Serialize, E: Display>(
        self,
        from: u32,
        step: impl Fn(Old) -> Result<New, E> + Send + Sync + 'static,
    ) -> Self {
        let TypeInfo { kind, name, version, .. } = *self.info;
        assert!(from > 0, "{name} cannot migrate from version 0: versions start at 1");
        assert!(
            from < version,
            "{name} has version {version}, so it cannot migrate from {from}; raise `version` in its attribute"
        );
        let step: Box<MigrationStep> = Box::new(move |old, out| {
            step(old.read_old()?).map_err(|error| fault!("{error}"))?.serialize(out)
        });
        self.migrations.steps.insert((kind, name, from), step);
        self
    }
}

impl fmt::Debug for Registration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registration").field(&self.info).finish()
    }
}
