//! Finds out at the start whether a game could be saved and resumed.
//!
//! A type without serde fails the save, at the end of play, and the error names that one type. A type that is
//! not registered fails the next run. Both can be seen beforehand, in the world of a new game and in what the
//! systems read and write, so all are listed together.

use std::collections::BTreeSet;
use std::io;

use anyhow::{Context as _, bail};
use serde_json::json;
use sinew::reflect::{Datum, Kind, Storage, View};
use sinew::save::{Format, Value};
use sinew::{Error, World};

use crate::{Result, Stage};

/// The kinds of type: how a schedule's report marks each, and the call that registers it.
const KINDS: [(Kind, &str, &str); 4] = [
    (Kind::Resource, "resource ", "register_resource"),
    (Kind::Event, "event ", "register_event"),
    (Kind::Relation, "relation ", "register_relation"),
    (Kind::Component, "", "register"),
];

impl Stage {
    /// Checks that a new game, once it is set up, could be saved and then resumed by a later run that sets up
    /// the same. The error lists every type that lacks a derive or a registration. It changes nothing, and
    /// costs about as much as a save.
    ///
    /// It sees the types in the world, the registered components, and the types that the systems read or
    /// write. [`SaveSlot::resume`](crate::SaveSlot::resume) calls it.
    pub fn check_saving(&mut self) -> Result {
        let mut cures = Vec::new();
        let underived = self.underived();
        if !underived.is_empty() {
            let names = Vec::from_iter(underived).join(", ");
            cures.push(format!("derive Clone, Serialize and Deserialize, or mark as `transient`: {names}"));
        }
        cures.extend(self.missing_registrations()?);
        if !cures.is_empty() {
            bail!("this game could not be saved and resumed:\n  {}", cures.join("\n  "));
        }
        self.world.write_to(io::sink(), Format::Binary).context("this game could not be saved")
    }

    fn underived(&mut self) -> BTreeSet<String> {
        let mut names = components_without_deserialize(&mut self.world);
        let snapshot = self.world.snapshot();
        // A snapshot is the better view, since it leaves out what is transient.
        let view = match &snapshot {
            Ok(snapshot) => View::from(snapshot),
            Err(_) => View::from(&self.world),
        };
        let report = view.report();
        let is_transient = |name: &str| {
            report
                .components
                .iter()
                .any(|it| it.name == name && matches!(it.storage, Storage::Transient | Storage::Local))
        };
        let mut check = |name: &str, value: Datum<'_>| {
            if !(value.is_tag() || value.is_editable() || is_transient(name)) {
                names.insert(name.to_owned());
            }
        };
        view.resources().into_iter().for_each(|(name, value)| check(name, value));
        for entity in view.entities() {
            view.components(entity).into_iter().for_each(|(name, value)| check(name, value));
            view.links(entity).into_iter().for_each(|link| check(link.relation, link.value));
        }
        if let Err(error) = &snapshot {
            let errors: Vec<Error> =
                view.entities().filter_map(|it| self.world.snapshot_of(it).err()).collect();
            names.extend(errors.iter().chain([error]).filter_map(|error| match error {
                Error::NotClone(name) => Some(name.to_string()),
                _ => None,
            }));
        }
        names
    }

    /// Has the world try to load a save that names every type of the systems, and reads its complaint.
    fn missing_registrations(&mut self) -> Result<Vec<String>> {
        // No world has this resource, so the load always fails, and leaves the world as it is.
        const STRANGER: &str = "term.NoSuchResource";
        let entities = json!([{ "id": "0v1", "components": {} }, { "id": "1v1" }]);
        let mut save = json!({ "sinew": 1, "resources": { STRANGER: null }, "entities": entities });
        let schedule = self.schedule.describe()?;
        let uses = schedule.systems().flat_map(|system| system.reads.iter().chain(&system.writes));
        for (kind, name) in uses.filter_map(|used| stored_type(used)) {
            match kind {
                Kind::Resource => save["resources"][name] = json!(null),
                Kind::Event => save["events"][name] = json!({ "held": [null] }),
                Kind::Relation => save["relations"][name] = json!([{ "source": "0v1", "target": "1v1" }]),
                _ => save["entities"][0]["components"][name] = json!(null),
            }
        }
        let unknown = match self.world.read_from(save.to_string().as_bytes()) {
            Err(Error::Unregistered { types, .. }) => types,
            other => other.map(|()| Vec::new())?,
        };
        let calls = KINDS.iter().flat_map(|&(kind, _, call)| {
            let of_kind = unknown.iter().filter(move |(found, name)| *found == kind && name != STRANGER);
            of_kind.map(move |(_, name)| format!("call world.{call}::<{name}>()"))
        });
        Ok(calls.collect())
    }
}

/// The type behind an entry of a system's `reads` or `writes`, if the world stores it.
fn stored_type(used: &str) -> Option<(Kind, &str)> {
    if used == "commands" || used == "the world" || used.starts_with("context ") {
        return None;
    }
    let used = used.strip_prefix("removals of ").unwrap_or(used);
    KINDS.iter().find_map(|&(kind, mark, _)| Some((kind, used.strip_prefix(mark)?)))
}

/// These include the registered ones that no entity has yet.
fn components_without_deserialize(world: &mut World) -> BTreeSet<String> {
    let nobody = View::from(&*world).report().next_ids.first().copied();
    let mut names = saved_components(world, 0);
    // Inserting on an entity that is not alive always fails, and the error tells whether the type was at fault.
    names.retain(|name| {
        nobody.is_some_and(|nobody| {
            matches!(world.insert_value(nobody, name, &Value::Null), Err(Error::NotSerde(_)))
        })
    });
    names
}

/// The components that the world knows and would save, of those with at least so many holders.
pub(super) fn saved_components(world: &World, least_holders: usize) -> BTreeSet<String> {
    let components = View::from(world).report().components.into_iter();
    let saved = components.filter(|it| {
        !matches!(it.storage, Storage::Transient | Storage::Local) && it.holders >= least_holders
    });
    saved.map(|it| it.name.to_owned()).collect()
}
