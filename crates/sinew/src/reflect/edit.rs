//! The world's calls that take a type by its name: defining one, and editing without it.
//!
//! An inspector or a script has only a stable name and some JSON. The registry gives the type's own decoder, which
//! fills a column of one value, and that is inserted like any other.

use super::nearest::nearest;
use super::observed::Observed;
use super::patch::patched;
use crate::codec::Value;
use crate::command::{CommandBuffer, Commands, Target};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::observer::{self, Moment, ObserverId};
use crate::raw::{Column, DynamicBundle, TypeInfo};
use crate::relation;
use crate::types::StoredType;
use crate::types::defined::{self, Definition, Fields};
use crate::types::value::{decode, misfit};
use crate::world::{World, edit};

fn parse(info: &TypeInfo, json: &str) -> Result<Value, Error> {
    Value::from_json(json.strip_prefix('\u{feff}').unwrap_or(json)).map_err(|why| misfit(info, &why))
}

fn insert(world: &mut World, entity: Entity, mut value: Column) -> Result<(), Error> {
    let mut bundle = DynamicBundle::default();
    bundle.add_last(&mut value);
    edit::insert_dynamic(world, entity, bundle)
}

/// Gives the old column. A new one shares no page with any snapshot, so it needs no dirty mark.
fn replace_resource(world: &mut World, column: Column) -> Column {
    let info = column.info();
    world.changes.resource_written(|| info);
    std::mem::replace(world.resources.column(info), column)
}

impl CommandBuffer {
    /// Queues [`World::insert_value`].
    pub fn insert_value(&mut self, entity: impl Into<Target>, component: impl Into<String>, value: Value) {
        self.with_named_component(entity.into(), component.into(), move |world, entity, name| {
            world.insert_value(entity, name, &value)
        });
    }

    /// Queues [`World::remove_by_stable_name`].
    pub fn remove_by_stable_name(&mut self, entity: impl Into<Target>, component: impl Into<String>) {
        self.with_named_component(entity.into(), component.into(), |world, entity, name| {
            world.remove_by_stable_name(entity, name);
            Ok(())
        });
    }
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
        insert(self, entity, decode(self.type_named(Kind::Component, component)?, value)?)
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
        self.insert_value(entity, component, &parse(info, json)?)
    }

    /// [`insert_value`](Self::insert_value) for several components, as one bundle: all of them, or on an error none.
    pub fn insert_values(&mut self, entity: Entity, components: &[(&str, Value)]) -> Result<(), Error> {
        let bundle = self.bundle_of(components)?;
        edit::insert_dynamic(self, entity, bundle)
    }

    /// [`spawn`](Self::spawn), with components as for [`insert_values`](Self::insert_values).
    pub fn spawn_values(&mut self, components: &[(&str, Value)]) -> Result<Entity, Error> {
        self.storage.check_copy();
        let mut bundle = self.bundle_of(components)?;
        Ok(edit::spawn_dynamic(self, &mut bundle))
    }

    fn bundle_of(&self, components: &[(&str, Value)]) -> Result<DynamicBundle, Error> {
        let mut bundle = DynamicBundle::default();
        for (name, value) in components {
            let info = self.type_named(Kind::Component, name)?;
            if let Some(other) = bundle.types().find(|&other| other == info || other.excludes(info)) {
                return Err(misfit(info, &format_args!("it cannot be given together with {}", other.name)));
            }
            bundle.add_last(&mut decode(info, value)?);
        }
        Ok(bundle)
    }

    /// Like [`insert_value`](Self::insert_value), for the resource with this stable name.
    pub fn insert_resource_value(&mut self, resource: &str, value: &Value) -> Result<(), Error> {
        let info = self.type_named(Kind::Resource, resource)?;
        replace_resource(self, decode(info, value)?);
        Ok(())
    }

    /// Removes and drops the resource with this stable name, and says whether the world had it.
    pub fn remove_resource_by_stable_name(&mut self, resource: &str) -> Result<bool, Error> {
        let empty = Column::new(self.type_named(Kind::Resource, resource)?);
        Ok(replace_resource(self, empty).len() > 0)
    }

    /// Sets one field of a component, named by a JSON Pointer such as `/stats/hp` or `/items/0`. The last step may
    /// add a key to a map, or as `-` an item to a list. The type needs `Serialize` and `Deserialize`.
    ///
    /// It is an [`insert_value`](Self::insert_value) of the changed value, so the type's own checks and the observers
    /// run. An error names the field, and changes nothing.
    pub fn patch_value(
        &mut self,
        entity: Entity,
        component: &str,
        pointer: &str,
        field: &Value,
    ) -> Result<(), Error> {
        let info = self.type_named(Kind::Component, component)?;
        let old = self.storage.value(self.living(entity)?, info);
        insert(
            self,
            entity,
            patched(old.ok_or(Error::MissingComponent { entity, name: info.name })?, pointer, field)?,
        )
    }

    /// [`patch_value`](Self::patch_value) from JSON as a save spells it.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Health {
    ///     hp: i32,
    ///     max: i32,
    /// }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn(Health { hp: 1, max: 9 });
    /// world.patch_json(hero, "Health", "/hp", "7")?;
    /// assert!(matches!(world.get(hero), Some(Health { hp: 7, max: 9 })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn patch_json(
        &mut self,
        entity: Entity,
        component: &str,
        pointer: &str,
        json: &str,
    ) -> Result<(), Error> {
        let info = self.type_named(Kind::Component, component)?;
        self.patch_value(entity, component, pointer, &parse(info, json)?)
    }

    /// Like [`patch_value`](Self::patch_value), for the resource with this stable name.
    pub fn patch_resource_value(
        &mut self,
        resource: &str,
        pointer: &str,
        field: &Value,
    ) -> Result<(), Error> {
        let info = self.type_named(Kind::Resource, resource)?;
        let old = self.resources.values().find(|value| value.info() == info);
        let column = patched(old.ok_or(Error::MissingResource(info.name))?, pointer, field)?;
        replace_resource(self, column);
        Ok(())
    }

    /// [`relate`](Self::relate) by the relation with this stable name, with a value as for
    /// [`insert_value`](Self::insert_value).
    pub fn relate_value(
        &mut self,
        source: Entity,
        relation: &str,
        value: &Value,
        target: Entity,
    ) -> Result<(), Error> {
        let value = decode(self.type_named(Kind::Relation, relation)?, value)?;
        relation::untyped::relate(self, source, value, target)
    }

    /// [`relate_value`](Self::relate_value) from JSON as a save spells it, which is `null` if there are no fields.
    pub fn relate_json(
        &mut self,
        source: Entity,
        relation: &str,
        json: &str,
        target: Entity,
    ) -> Result<(), Error> {
        let info = self.type_named(Kind::Relation, relation)?;
        self.relate_value(source, relation, &parse(info, json)?, target)
    }

    /// [`unrelate`](Self::unrelate) by the relation with this stable name. Says whether there was such a link.
    pub fn unrelate_by_stable_name(
        &mut self,
        source: Entity,
        relation: &str,
        target: Entity,
    ) -> Result<bool, Error> {
        relation::untyped::unrelate(self, self.type_named(Kind::Relation, relation)?, source, target)
    }

    /// [`on_add`](Self::on_add), [`on_overwrite`](Self::on_overwrite) or [`on_remove`](Self::on_remove) for any
    /// component, and [`on_relate`](Self::on_relate) or [`on_unrelate`](Self::on_unrelate) for any relation.
    /// Fails if nothing of that type has such a moment.
    #[track_caller]
    pub fn observe_dynamic(
        &mut self,
        stored: StoredType,
        moment: Moment,
        observer: impl Fn(Observed<'_>, &World, &mut Commands<'_>) + Send + Sync + 'static,
    ) -> Result<ObserverId, Error> {
        if !matches!(
            (stored.kind(), moment),
            (Kind::Component, _) | (Kind::Relation, Moment::Add | Moment::Remove)
        ) {
            let reason = format!("no observer runs at {moment:?} for this {}", stored.kind().noun());
            return Err(Error::BadTerm { name: stored.name(), reason });
        }
        self.registry.try_add_all(std::iter::once(stored.0))?;
        Ok(observer::untyped::observe(self, moment, stored.0, move |seen, world, commands| {
            observer(Observed::new(seen), world, commands);
        }))
    }

    /// Every type that the world has stored, registered or defined, by role and then by name.
    pub fn stored_types(&self) -> impl Iterator<Item = StoredType> {
        self.registry.iter().map(StoredType)
    }

    fn type_named(&self, kind: Kind, name: &str) -> Result<&'static TypeInfo, Error> {
        self.registry.resolve(kind, name)?.ok_or_else(|| {
            let known = self.registry.iter().filter(|info| info.kind == kind).map(|info| info.name);
            let nearest = nearest(name, &Vec::from_iter(known)).map(|(_, nearest)| nearest);
            Error::UnknownType { name: name.to_owned(), nearest }
        })
    }
}
