//! Registering types for loading, with how to read their older forms.

use std::convert::Infallible;
use std::fmt::{self, Display};

use serde_core::Serialize;
use serde_core::de::DeserializeOwned;

use crate::codec::fault::{Result, fault};
use crate::codec::{EncodedValue, Encoder};
use crate::component::info::{Kind, TypeInfo};
use crate::{Component, Event, Relation, Resource, World};

/// Reads a value in one version, and writes it in the next.
pub(crate) type Step = dyn Fn(EncodedValue<'_>, &mut Encoder) -> Result<()> + Send + Sync;

#[derive(Default)]
pub(crate) struct Migrations {
    former_names: Vec<(String, &'static TypeInfo)>,
    /// Each with its type's slot and the version that it reads.
    steps: Vec<([u32; 2], Box<Step>)>,
}

impl Migrations {
    pub(super) fn formerly(&self, kind: Kind, name: &str) -> Option<&'static TypeInfo> {
        for (former, info) in &self.former_names {
            if info.kind == kind && **former == *name {
                return Some(info);
            }
        }
        None
    }

    fn position(&self, info: &TypeInfo, from: u32) -> Option<usize> {
        self.steps.iter().position(|step| step.0 == [info.slot, from])
    }

    /// The steps from the version in a file to the type's own.
    pub(super) fn steps(&self, info: &TypeInfo, saved: u32) -> Result<Vec<&Step>> {
        let (current, mut steps) = (info.version, Vec::new());
        if saved > current {
            return Err(fault!("the save has version {saved}, but this program reads only up to {current}"));
        }
        for from in saved..current {
            let Some(at) = self.position(info, from) else {
                return Err(fault!(
                    "the save has version {saved}, and there is no migration from {from} to {}",
                    from + 1
                ));
            };
            steps.push(&*self.steps[at].1);
        }
        Ok(steps)
    }
}

/// Says how to load a type from older saves. Made by [`World::register`] and its siblings.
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
    migrations: &'w mut Migrations,
    info: &'static TypeInfo,
}

impl Registration<'_> {
    /// Loads what was saved under an earlier stable name as this type, unless another type has that
    /// name now.
    ///
    /// # Panics
    /// If another type of the same kind was already renamed from it.
    pub fn renamed_from(self, name: &str) -> Self {
        match self.migrations.formerly(self.info.kind, name) {
            Some(heir) => assert!(
                heir == self.info,
                "{heir:?} and {:?} cannot both be renamed from {name:?}",
                self.info
            ),
            None => self.migrations.former_names.push((name.to_owned(), self.info)),
        }
        self
    }

    /// Turns a value of version `from` into one of the next version. Steps chain, from the version in a
    /// save up to the type's own. `Old` and `New` are any serde types of the right shapes, such as
    /// [`Value`](super::Value); a struct without fields is `()`.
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
        self.add_step(
            from,
            Box::new(move |old, out| step(old.read()?).map_err(|error| fault!("{error}"))?.serialize(out)),
        )
    }

    fn add_step(self, from: u32, step: Box<Step>) -> Self {
        let TypeInfo { name, version, slot, .. } = *self.info;
        assert!(from > 0, "{name} cannot migrate from version 0: versions start at 1");
        assert!(
            from < version,
            "{name} has version {version}, so it cannot migrate from {from}; raise `version` in its attribute"
        );
        match self.migrations.position(self.info, from) {
            Some(at) => self.migrations.steps[at].1 = step,
            None => self.migrations.steps.push(([slot, from], step)),
        }
        self
    }
}

impl fmt::Debug for Registration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registration").field(&self.info).finish()
    }
}

impl World {
    /// Makes a component type known by its stable name, so that saves which name it can be loaded.
    /// Saving needs no registration. It lasts through `restore`, `load` and `clear`, and may be repeated.
    ///
    /// # Panics
    /// If another component in this world has the same stable name.
    pub fn register<T: Component>(&mut self) -> Registration<'_> {
        self.register_type(T::info())
    }

    /// [`register`](Self::register) for a relation.
    pub fn register_relation<R: Relation>(&mut self) -> Registration<'_> {
        self.register_type(R::info())
    }

    /// [`register`](Self::register) for a resource.
    pub fn register_resource<R: Resource>(&mut self) -> Registration<'_> {
        self.register_type(R::info())
    }

    /// [`register`](Self::register) for an event. A save names each event type that has a reader.
    pub fn register_event<E: Event>(&mut self) -> Registration<'_> {
        self.register_type(E::info())
    }

    fn register_type(&mut self, info: &'static TypeInfo) -> Registration<'_> {
        self.registry.add(info);
        Registration { migrations: &mut self.migrations, info }
    }
}
