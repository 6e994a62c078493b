//! Making an edit so that it can be taken back.
//!
//! The game may run on between an edit and its undo, so restoring a snapshot would undo too much. Each edit notes its
//! inverse instead, in as narrow terms as it can.

use std::collections::BTreeMap;

use sinew::reflect::{Datum, Kind, View};
use sinew::save::Value;
use sinew::{Entity, EntitySnapshot, Error, Snapshot, World};

use crate::rpc::{Fault, Outcome};
use crate::session::Call;

const MOST_EDITS: usize = 100;
/// Undoing a despawn takes a snapshot of the whole world. A large one keeps fewer, of about this many entities in all.
const MOST_REVIVED_ENTITIES: usize = 2_000_000;
const MOST_DESPAWNS: usize = 16;

pub struct Edit {
    pub label: String,
    inverses: Inverses,
}

pub enum Inverse {
    Insert(Entity, String, Value),
    Remove(Entity, String),
    /// A field by its pointer, of an entity's component or else of a resource.
    Patch(Option<Entity>, String, String, Value),
    /// For a component that cannot be written from a value.
    Component(EntitySnapshot, String),
    Resource(String, Option<Value>),
    Link(Entity, String, Value, Entity),
    Unlink(Entity, String, Entity),
    Name(Entity, Option<String>),
    Despawn(Entity),
    Revive(Entity, Snapshot),
    Impossible(String),
}

impl Inverse {
    fn apply(&self, world: &mut World) -> Outcome<()> {
        match self {
            Inverse::Insert(entity, name, value) => world.insert_value(*entity, name, value)?,
            Inverse::Remove(entity, name) => _ = world.remove_by_stable_name(*entity, name),
            Inverse::Patch(owner, name, pointer, value) => patch(world, *owner, name, pointer, value)?,
            Inverse::Component(snapshot, _) if !world.contains(snapshot.entity()) => {
                return Err(Error::NoSuchEntity(snapshot.entity()).into());
            }
            Inverse::Component(snapshot, name) => restore_one(world, snapshot, name)?,
            Inverse::Resource(name, Some(value)) => world.insert_resource_value(name, value)?,
            Inverse::Resource(name, None) => _ = world.remove_resource_by_stable_name(name)?,
            Inverse::Link(source, _, _, target) if !world.contains(*source) || !world.contains(*target) => {}
            Inverse::Link(source, name, value, target) => {
                world.relate_value(*source, name, value, *target)?
            }
            Inverse::Unlink(source, name, target) => {
                _ = world.unrelate_by_stable_name(*source, name, *target)
            }
            Inverse::Name(entity, Some(name)) => world.set_name(*entity, name)?,
            Inverse::Name(entity, None) => _ = world.remove_name(*entity),
            Inverse::Despawn(entity) => world.despawn(*entity)?,
            Inverse::Revive(entity, snapshot) => world.restore_tree(*entity, snapshot)?,
            Inverse::Impossible(reason) => return Err(Fault::refused(reason)),
        }
        Ok(())
    }
}

/// A snapshot is restored whole, so the other components are then put as they were, as far as they can be written.
fn restore_one(world: &mut World, snapshot: &EntitySnapshot, wanted: &str) -> Result<(), Error> {
    let entity = snapshot.entity();
    let others = |world: &World| -> BTreeMap<_, _> {
        let held = View::from(world).components(entity).into_iter().filter(|held| held.0 != wanted);
        held.map(|(name, datum)| (name.to_owned(), writable(datum))).collect()
    };
    let present = others(world);
    world.restore_entity(entity, snapshot)?;
    let restored = others(world);
    for name in restored.keys().filter(|name| !present.contains_key(*name)) {
        world.remove_by_stable_name(entity, name);
    }
    let changed = present.iter().filter(|&(name, value)| restored.get(name) != Some(value));
    world.insert_values(
        entity,
        &Vec::from_iter(changed.filter_map(|(name, value)| Some((&**name, value.clone()?)))),
    )
}

pub fn patch(
    world: &mut World,
    owner: Option<Entity>,
    name: &str,
    pointer: &str,
    value: &Value,
) -> Outcome<()> {
    match owner {
        Some(entity) => Ok(world.patch_value(entity, name, pointer, value)?),
        None => world.patch_resource_value(name, pointer, value).map_err(Fault::of_resource),
    }
}

/// The value, if it can be written back.
pub fn writable(datum: Datum<'_>) -> Option<Value> {
    datum.to_value().filter(|_| datum.is_editable() || datum.is_tag())
}

/// They are applied last first.
#[derive(Default)]
pub struct Inverses(pub Vec<Inverse>);

impl Inverses {
    fn apply(&self, world: &mut World) -> Outcome<()> {
        self.0.iter().rev().try_for_each(|inverse| inverse.apply(world))
    }

    /// Makes a change that overwrites `written`, and may add or remove any other component by `requires` or `one_of`.
    pub fn of_components(
        &mut self,
        world: &mut World,
        entity: Entity,
        written: &[&str],
        change: impl FnOnce(&mut World) -> Result<(), Error>,
    ) -> Outcome<()> {
        let held = View::from(&*world).components(entity).into_iter();
        let before: Vec<_> = held.map(|(name, datum)| (name.to_owned(), writable(datum))).collect();
        let whole = world.snapshot_of(entity);
        change(world)?;
        let after: Vec<_> = View::from(&*world).components(entity).into_iter().map(|held| held.0).collect();
        let added = after.iter().filter(|name| before.iter().all(|old| old.0 != **name));
        let added: Vec<_> = added.map(|name| Inverse::Remove(entity, name.to_string())).collect();
        let lost =
            before.into_iter().filter(|(name, _)| written.contains(&&**name) || !after.contains(&&**name));
        let is_in_snapshots =
            |name: &str| world.stored_type(Kind::Component, name).is_ok_and(|stored| stored.is_saved());
        self.0.extend(lost.map(|(name, value)| match (value, &whole) {
            (Some(value), _) => Inverse::Insert(entity, name, value),
            (None, _) if !is_in_snapshots(&name) => Inverse::Impossible(format!(
                "{name} has no serde form and is in no snapshot, so it cannot be put back"
            )),
            (None, Ok(whole)) => Inverse::Component(whole.clone(), name),
            (None, Err(error)) => Inverse::Impossible(error.to_string()),
        }));
        self.0.extend(added);
        Ok(())
    }

    /// Makes a change to the links that these entities are the source of.
    pub fn of_links(
        &mut self,
        world: &mut World,
        sources: &[Entity],
        change: impl FnOnce(&mut World) -> Result<(), Error>,
    ) -> Outcome<()> {
        let links = |world: &World| {
            let of = |&source: &Entity| {
                let links = View::from(world).links(source).into_iter();
                links.map(move |link| (source, link.relation.to_owned(), link.target, writable(link.value)))
            };
            let mut links: Vec<_> = sources.iter().flat_map(of).collect();
            links.sort_by(|left, right| (left.0, &left.1, left.2).cmp(&(right.0, &right.1, right.2)));
            links
        };
        type Link = (Entity, String, Entity, Option<Value>);
        let find = |links: &[Link], wanted: &Link| {
            links
                .binary_search_by(|link| (link.0, &link.1, link.2).cmp(&(wanted.0, &wanted.1, wanted.2)))
                .ok()
        };
        let before = links(world);
        change(world)?;
        let after = links(world);
        let lost = before.iter().filter(|old| find(&after, old).is_none_or(|at| after[at].3 != old.3));
        self.0.extend(lost.cloned().map(|(source, relation, target, value)| match value {
            Some(value) => Inverse::Link(source, relation, value, target),
            None => {
                Inverse::Impossible(format!("{relation} has no serde form, so its link cannot be made again"))
            }
        }));
        let made = after.iter().filter(|new| find(&before, new).is_none());
        self.0.extend(
            made.map(|(source, relation, target, _)| Inverse::Unlink(*source, relation.clone(), *target)),
        );
        Ok(())
    }
}

impl Call<'_> {
    /// Makes an edit that can be undone. If it fails or the program refuses it, it is taken back.
    pub fn edit<T>(
        &mut self,
        label: String,
        change: impl FnOnce(&mut World, &mut Inverses) -> Outcome<T>,
    ) -> Outcome<T> {
        let (result, inverses) = self.change(false, change)?;
        let room = (MOST_REVIVED_ENTITIES / self.program.world().len().max(1)).clamp(2, MOST_DESPAWNS);
        let edits = &mut self.session.edits;
        edits.push(Edit { label, inverses });
        let revives =
            |&at: &usize| edits[at].inverses.0.iter().any(|inverse| matches!(inverse, Inverse::Revive(..)));
        let surplus = (0..edits.len()).rev().filter(revives).nth(room).map_or(0, |at| at + 1);
        edits.drain(..surplus.max(edits.len().saturating_sub(MOST_EDITS)));
        Ok(result)
    }

    /// Gives the label of the edit. One that cannot be undone is forgotten, so that it does not block the earlier ones.
    pub fn undo(&mut self) -> Outcome<String> {
        self.check_editable()?;
        let Edit { label, inverses } =
            self.session.edits.pop().ok_or(Fault::refused("there is no edit to undo"))?;
        let undo = |world: &mut World, own: &mut Inverses| {
            inverses.0.iter().rev().try_for_each(|inverse| {
                // An inverse has none of its own, so from here only a snapshot can take the undo back.
                inverse
                    .apply(world)
                    .map(|()| own.0 = vec![Inverse::Impossible("the world has no snapshot".into())])
            })
        };
        match self.change(true, undo) {
            Ok(_) => Ok(label),
            Err(fault) => Err(Fault::refused(format_args!("cannot undo \"{label}\": {}", fault.message))),
        }
    }

    fn check_editable(&mut self) -> Outcome<()> {
        if self.is_mid_run() {
            return Err(Fault::refused("a run is half done; step to its end before editing"));
        }
        Ok(self.program.allow_change()?)
    }

    fn change<T>(
        &mut self,
        needs_snapshot: bool,
        change: impl FnOnce(&mut World, &mut Inverses) -> Outcome<T>,
    ) -> Outcome<(T, Inverses)> {
        self.check_editable()?;
        let before =
            if needs_snapshot || self.program.history().is_some() { self.present().ok() } else { None };
        self.session.caches.clear();
        self.session.tracking.begin_edit(self.program.world());
        let mut inverses = Inverses::default();
        let mut outcome = change(self.program.world(), &mut inverses);
        let is_made = outcome.is_ok();
        if is_made && let Err(refusal) = self.offer_change() {
            outcome = Err(Fault::refused(format_args!("the program refuses that: {refusal:#}")));
        }
        if let Err(fault) = &mut outcome
            && (is_made || !inverses.0.is_empty())
        {
            let taken_back = match before {
                Some(before) => self.go_back(&before.snapshot, before.history_end),
                None => inverses.apply(self.program.world()),
            };
            if let Err(worse) = taken_back.and_then(|()| Ok(self.offer_change()?)) {
                fault.message += &format!("; and it could not be taken back: {}", worse.message);
            }
        }
        self.session.tracking.end_edit(self.program.world());
        outcome.map(|result| (result, inverses))
    }
}
