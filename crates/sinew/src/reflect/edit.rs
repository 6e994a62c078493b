//! Setting a component or resource without its type.

use super::nearest::nearest;
use crate::codec::{Decoder, Value, fault::Fault};
use crate::component::info::{Kind, TypeInfo};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::column::Column;
use crate::storage::parcel::Parcel;
use crate::world::World;
use std::fmt::Display;

fn misfit(info: &TypeInfo, reason: &dyn Display) -> Error {
    Error::BadValue { name: info.name, reason: format!("{reason}") }
}

fn decode(
    info: &TypeInfo,
    value: &Value,
    read: &mut dyn FnMut(&mut Decoder<'_>) -> Result<(), Fault>,
) -> Result<(), Error> {
    let done = match value.pack() {
        Ok(packed) => read(&mut Decoder::new(packed.cursor())),
        Err(fault) => Err(fault),
    };
    done.map_err(|why| misfit(info, &why))
}

impl World {
    /// Inserts or overwrites the component with this stable name. It is an ordinary
    /// [`insert`](Self::insert), which observers and readers see.
    ///
    /// The world must have stored or registered the type, which needs `Deserialize`; a struct without
    /// fields takes a null. Fields that serde skips get their defaults. An error changes nothing.
    pub fn insert_value(&mut self, entity: Entity, component: &str, value: &Value) -> Result<(), Error> {
        let (info, mut parcel) = (self.type_named(Kind::Component, component)?, Parcel::default());
        if info.can.fieldless && info.is_tag() && matches!(value, Value::Null) {
            parcel.add_tag(info);
        } else if info.can.deserialize {
            decode(info, value, &mut |from| parcel.add_deserialized(info, from))?;
        } else if info.can.fieldless && info.is_tag() {
            return Err(misfit(info, &"it has no fields, so its value is null"));
        } else {
            return Err(Error::NotSerde(info.name));
        }
        self.insert_parcel(entity, parcel)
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
        let mut column = Column::new(info);
        if info.can.fieldless && matches!(value, Value::Null) {
            column.push_fieldless();
        } else if info.can.deserialize {
            decode(info, value, &mut |from| column.push_deserialized(from))?;
        } else {
            return Err(Error::NotSerde(info.name));
        }
        // A new column shares no page with any snapshot, so it needs no dirty mark.
        *self.resources.get_or_insert(info, || Column::new(info)) = column;
        Ok(())
    }

    fn type_named(&self, kind: Kind, name: &str) -> Result<&'static TypeInfo, Error> {
        if let Some(info) = self.registry.find(kind, name) {
            return Ok(info);
        }
        let mut known = Vec::new();
        for info in self.registry.iter() {
            if info.kind == kind {
                known.push(info.name);
            }
        }
        Err(Error::UnknownType { name: name.to_owned(), nearest: nearest(name, &known).map(|found| found.1) })
    }
}
