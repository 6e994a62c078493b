//! What one exported entity's entry must say.

use super::members::{ExportMembers, Nameable};
use super::quoted;
use crate::codec::fault::fault;
use crate::codec::{EncodedValue, Value, map_handles, print_for_scene};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{Component, EntityIndex, Relation, TypeInfo, ValueRef};
use crate::relation::prefab::{LinkSet, links_to_inherit, nearest_holders};
use crate::relation::{End, Links};
use crate::scene::decode::{encode, value_of};
use crate::scene::merge::difference;
use crate::types::{ChildOf, IsA, Prefab, SceneIndex};
use std::collections::BTreeMap;

/// Of the types that are written and are past version 1.
pub(super) type TypeVersions = BTreeMap<(Kind, &'static str), u32>;

/// All of an entry but its name and children. Values and links are JSON.
#[derive(Default)]
pub(super) struct EntryText {
    pub prefab: Option<bool>,
    pub is_a: Option<String>,
    pub without: BTreeMap<&'static str, Vec<String>>,
    pub components: Vec<(&'static str, Vec<u8>)>,
    pub links: Vec<Vec<u8>>,
}

impl EntryText {
    pub fn is_empty(&self) -> bool {
        self.prefab.is_none()
            && self.is_a.is_none()
            && self.without.is_empty()
            && self.components.is_empty()
            && self.links.is_empty()
    }

    fn leave_out(&mut self, key: &'static str, name: String) {
        let names = self.without.entry(key).or_default();
        if key == "children" || !names.contains(&name) {
            names.push(name);
        }
    }
}

struct EntryWriter<'a> {
    members: &'a ExportMembers<'a>,
    member: usize,
    entity: EntityIndex,
    versions: &'a mut TypeVersions,
    fields: EntryText,
}

pub(super) fn fields(
    members: &ExportMembers<'_>,
    member: usize,
    versions: &mut TypeVersions,
) -> Result<EntryText, Error> {
    let own = &members.list[member];
    let is_default = own.is_prefab == own.parent.is_some_and(|parent| members.list[parent].is_prefab);
    let slots = members.world.storage.slots();
    let mut fields = EntryText {
        prefab: (!is_default).then_some(own.is_prefab),
        is_a: members.is_a(member).and_then(|base| members.path(slots.entity(base.entity))),
        ..EntryText::default()
    };
    own.missing_parts.iter().for_each(|step| fields.leave_out("children", step.to_string()));
    let mut writer = EntryWriter { members, member, entity: own.entity, versions, fields };
    writer.components()?;
    members.world.links.iter().try_for_each(|links| writer.links(links))?;
    Ok(writer.fields)
}

/// Local components are transient too.
fn is_exported(info: &TypeInfo) -> bool {
    !info.options.transient && info != Prefab::info() && info != SceneIndex::info()
}

impl EntryWriter<'_> {
    fn components(&mut self) -> Result<(), Error> {
        let (storage, own) = (&self.members.world.storage, &self.members.list[self.member]);
        let inherited = nearest_holders(&own.chain, |prefab| storage.types_of(prefab.entity));
        let mut values: Vec<_> =
            storage.values(self.entity).filter(|value| is_exported(value.info())).collect();
        values.sort_by_key(|value| value.info().name);
        for &value in &values {
            let holder = inherited.iter().find(|held| held.1 == value.info()).map(|held| held.0);
            let json = self.component(value, holder)?;
            self.fields.components.extend(json.map(|json| (value.info().name, json)));
        }
        let required = values.iter().flat_map(|value| &value.info().options.requires).map(|it| (it.info)());
        for info in inherited.iter().map(|held| held.1).chain(required).filter(|_| !own.is_prefab) {
            let is_settled = values.iter().any(|held| held.info() == info || held.info().excludes(info));
            if is_exported(info) && !is_settled {
                self.fields.leave_out("components", info.name.to_owned());
            }
        }
        Ok(())
    }

    /// `None` if the entity gets this very value from `holder`.
    fn component(&mut self, value: ValueRef<'_>, holder: Option<Nameable>) -> Result<Option<Vec<u8>>, Error> {
        let Some(holder) = holder else { return self.whole(value).map(Some) };
        let is_prefab = self.members.list[self.member].is_prefab;
        let given = self.members.world.storage.value(holder.entity, value.info()).expect("its holder");
        let base = self.arriving(holder, given, given.info().options.remap);
        if !is_prefab && is_same(value, given, base.as_ref()) {
            return Ok(None);
        }
        let wanted @ Value::Map(_) = self.tree(value)? else { return self.whole(value).map(Some) };
        // A prefab takes fields only from those before it, since two may be each other's bases.
        let base = base.filter(|_| !is_prefab || self.members.position(holder) < Some(self.member));
        Ok(Some(match base.and_then(|base| difference(&base, &wanted)) {
            Some(fields) => self.json(&fields)?,
            None => [br#"{"$whole": "#, &self.json(&wanted)?[..], b"}"].concat(),
        }))
    }

    /// A prefab's value, as this entity's copy will get it.
    fn arriving(&self, prefab: Nameable, value: ValueRef<'_>, is_remapped: bool) -> Option<Value> {
        let encoded = encode(value)?.ok()?;
        let arriving = |handle| self.members.arriving(self.member, prefab, handle, is_remapped);
        Some(EncodedValue(map_handles(EncodedValue(encoded.cursor()), arriving).ok()?.cursor()).to_value())
    }

    /// A value that is to be written.
    fn tree(&mut self, value: ValueRef<'_>) -> Result<Value, Error> {
        let info = value.info();
        let is_readable = info.impls.deserialize || info.impls.fieldless && !info.impls.sealed;
        let encoded = encode(value).filter(|_| is_readable).ok_or(Error::NotSerde(info.name))?;
        let entity = self.members.world.storage.slots().entity(self.entity);
        let encoded = encoded.map_err(|fault| fault!("entity {entity}: {info:?}: {fault}"))?;
        self.versions.extend((info.version > 1).then_some(((info.kind, info.name), info.version)));
        Ok(EncodedValue(encoded.cursor()).to_value())
    }

    fn whole(&mut self, value: ValueRef<'_>) -> Result<Vec<u8>, Error> {
        self.tree(value).and_then(|tree| self.json(&tree))
    }

    fn json(&self, value: &Value) -> Result<Vec<u8>, Error> {
        let mut json = Vec::new();
        print_for_scene(&mut json, value.encoded()?.cursor(), &|handle| self.members.path(handle))?;
        Ok(json)
    }

    fn links(&mut self, links: &Links) -> Result<(), Error> {
        let (members, relation) = (self.members, links.info());
        let is_implied = members.list[self.member].is_part || self.fields.is_a.is_some();
        if relation == ChildOf::info() || relation == IsA::info() && is_implied {
            return Ok(());
        }
        // A symmetric link between two members is written by the one that made it.
        let own = links.around(self.entity, End::Source);
        let own = own.filter(|&(link, other)| links.ends(link)[0] == self.entity || !members.contains(other));
        let slots = members.world.storage.slots();
        let own: Vec<_> =
            own.map(|(link, other)| (slots.entity(other), links.values.value(link.index()))).collect();
        let inherited = self.inherited_count(relation, &own).unwrap_or_else(|| {
            self.fields.leave_out("links", relation.name.to_owned());
            0
        });
        for &(target, value) in &own[inherited..] {
            let Some(target) = members.path(target) else { continue };
            let mut json =
                [br#"{"relation": "#, &quoted(relation.name)[..], br#", "target": "#, &quoted(&target)]
                    .concat();
            let value = self.whole(value)?;
            if value != b"null" {
                json.extend([br#", "value": "#, &value[..]].concat());
            }
            json.push(b'}');
            self.fields.links.push(json);
        }
        Ok(())
    }

    /// How many of the entity's first links its copy will inherit. `None` if it would inherit any others.
    fn inherited_count(&self, relation: &TypeInfo, own: &[(Entity, ValueRef<'_>)]) -> Option<usize> {
        let (members, member) = (self.members, &self.members.list[self.member]);
        if !relation.options.inherit || member.is_prefab {
            return Some(0);
        }
        let slots = members.world.storage.slots();
        let (mut admitted, mut count) = (LinkSet::default(), 0);
        for &prefab in &member.chain {
            for (target, value) in
                links_to_inherit(members.world, prefab.entity).filter(|it| it.1.info() == relation)
            {
                // Which end of a symmetric link inherits it depends on the other entries.
                if relation.options.symmetric {
                    return None;
                }
                let is_written = !prefab.is_copy || members.named(target).is_some();
                let target = members.arriving(self.member, prefab, slots.entity(target), true);
                if is_written && admitted.admit(relation, [slots.entity(self.entity), target]) {
                    let &(own_target, own_value) = own.get(count)?;
                    let base = self.arriving(prefab, value, false);
                    (own_target == target && is_same(own_value, value, base.as_ref())).then_some(())?;
                    count += 1;
                }
            }
        }
        Some(count)
    }
}

/// Whether an entity's value is the one that it would be `given`. `arriving` is that as a tree, if the type has one.
fn is_same(value: ValueRef<'_>, given: ValueRef<'_>, arriving: Option<&Value>) -> bool {
    match arriving {
        Some(_) => value_of(value).as_ref() == arriving,
        None => value.same_as(given, false) == Some(true),
    }
}
