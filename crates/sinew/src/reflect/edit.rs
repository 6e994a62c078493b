//! Setting a component or resource without its type.
//!
//! An inspector has only a stable name and some JSON. The registry gives the type's own decoder, which fills a
//! column of one value, and that is inserted like any other.

use super::nearest::nearest;
use crate::codec::{EncodedValue, Value};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{Column, DynamicBundle, TypeInfo};
use crate::types::defined::{self, Definition, Fields};
use crate::types::{StoredType, fieldless};
use crate::world::{World, edit};
use std::fmt::Display;

fn misfit(info: &TypeInfo, reason: &dyn Display) -> Error {
    Error::BadValue { name: info.name, reason: format!("{reason}") }
}

/// A column that holds the one value.
fn decode(info: &'static TypeInfo, value: &Value) -> Result<Column, Error> {
    let mut column = Column::new(info);
    if info.impls.sealed && !info.impls.deserialize {
        return Err(misfit(
            info,
            &"it is `#[non_exhaustive]` and lacks `Deserialize`, so only its own crate can make one",
        ));
    } else if info.impls.fieldless && matches!(value, Value::Null) {
        fieldless::push_from_null(info, &mut column).map_err(|why| misfit(info, &why))?;
    } else if info.impls.deserialize {
        let decoded = value.encoded().and_then(|bytes| {
            EncodedValue(bytes.cursor())
                .read_erased(&mut |from| info.functions.push_decoded(from, &mut column))
        });
        decoded.map_err(|why| misfit(info, &why))?;
    } else if info.impls.fieldless && info.kind == Kind::Component {
        return Err(misfit(info, &"it has no fields, so its value is null"));
    } else {
        return Err(Error::NotSerde(info.name));
    }
    Ok(column)
}

impl World {
    /// Defines a component at run time; with no fields, a tag. It works wherever a Rust one does, by its name or by
    /// the handle that this returns. The definition lasts through `restore`, `load` and `clear`, and a save carries it.
    ///
    /// Defining it again alike does nothing. It fails, and changes nothing, if another component has the name.
    ///
    /// ```
    /// use sinew::reflect::{Fields, View};
    ///
    /// let mut world = sinew::World::new();
    /// world.define_component("Fuel", &Fields::parse(r#"{"litres": "f32"}"#)?)?;
    /// let truck = world.spawn(());
    /// world.insert_json(truck, "Fuel", r#"{"litres": 40}"#)?;
    /// assert_eq!(View::from(&world).query("Fuel.litres > 10")?.entities, [truck]);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn define_component(&mut self, name: &str, fields: &Fields) -> Result<StoredType, Error> {
        self.define(&Definition::new(Kind::Component, name, fields))
    }

    /// [`define_component`](Self::define_component) for a relation, whose links each hold these fields.
    pub fn define_relation(&mut self, name: &str, fields: &Fields) -> Result<StoredType, Error> {
        self.define(&Definition::new(Kind::Relation, name, fields))
    }

    /// [`define_component`](Self::define_component) for a component, relation or resource with options.
    pub fn define(&mut self, definition: &Definition) -> Result<StoredType, Error> {
        self.storage.check_copy();
        let info = defined::from_program(definition, |kind, name| self.registry.find(kind, name))?;
        self.registry.add(info);
        Ok(StoredType(info))
    }

    /// The type with this stable name, which the world has stored, registered or defined.
    pub fn stored_type(&self, kind: Kind, name: &str) -> Result<StoredType, Error> {
        self.type_named(kind, name).map(StoredType)
    }

    /// Inserts or overwrites the component with this stable name. It is an ordinary
    /// [`insert`](Self::insert), which observers and readers see.
    ///
    /// The world must have stored or registered the type, which needs `Deserialize`; a struct without
    /// fields takes a null, and needs it only if it is `#[non_exhaustive]`. Fields that serde skips get their
    /// defaults. An error changes nothing.
    pub fn insert_value(&mut self, entity: Entity, component: &str, value: &Value) -> Result<(), Error> {
        let mut bundle = DynamicBundle::default();
        bundle.add_last(&mut decode(self.type_named(Kind::Component, component)?, value)?);
        edit::insert_dynamic(self, entity, bundle)
    }

    /// [`insert_value`](Self::insert_value) from JSON as a save spells it, which is how a
    /// [`Datum`](super::Datum) prints.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component, serde::Deserialize)]
    /// struct Health {
    ///     hp: i32,
    /// }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health { hp: 1 });
    /// world.insert_json(hero, "Health", r#"{"hp": 99}"#)?;
    /// assert_eq!(world.get::<Health>(hero).unwrap().hp, 99);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn insert_json(&mut self, entity: Entity, component: &str, json: &str) -> Result<(), Error> {
        let info = self.type_named(Kind::Component, component)?;
        self.insert_value(entity, component, &Value::from_json(json).map_err(|why| misfit(info, &why))?)
    }

    /// Like [`insert_value`](Self::insert_value), for the resource with this stable name.
    pub fn insert_resource_value(&mut self, resource: &str, value: &Value) -> Result<(), Error> {
        let info = self.type_named(Kind::Resource, resource)?;
        let column = decode(info, value)?;
        // A new column shares no page with any snapshot, so it needs no dirty mark.
        *self.resources.column(info) = column;
        Ok(())
    }

    fn type_named(&self, kind: Kind, name: &str) -> Result<&'static TypeInfo, Error> {
        self.registry.resolve(kind, name)?.ok_or_else(|| {
            let known = self.registry.iter().filter(|info| info.kind == kind).map(|info| info.name);
            let nearest = nearest(name, &Vec::from_iter(known)).map(|(_, nearest)| nearest);
            Error::UnknownType { name: name.to_owned(), nearest }
        })
    }
}
