//! Tells the observers what is about to happen, or just has.
//!
//! An operation knows what it changes, and not who cares. So it announces each step, and every observer's trigger
//! picks what applies. A filter is entered or left if its answer differs with and without the types that change.

use super::registered::{Moment, Notice, Trigger};
use crate::command::Commands;
use crate::entity::Entity;
use crate::kind::Kind;
use crate::query::{Expr, Term, passes};
use crate::raw::{DynamicBundle, EntityIndex, LinkId, TypeInfo};
use crate::relation::End;
use crate::types::Hidden;
use crate::world::World;
use std::any::Any;
use std::mem;

/// Components; or relations of which an entity gains its first link or loses its last.
type Types<'a> = &'a [&'static TypeInfo];

type Tell<'a> = &'a mut dyn FnMut(Notice<'_>);

fn about(entity: Entity) -> Notice<'static> {
    Notice { entity, target: None, value: None, old_value: None, event: None }
}

impl World {
    /// Offers each observer in turn to `select`, which tells it whatever applies.
    fn announce(&mut self, entity: Entity, select: &dyn Fn(&World, &Trigger, Tell<'_>)) {
        if self.observers.is_empty() {
            return;
        }
        let is_prefab = Hidden::in_table(self.storage.table_of(entity.slot())).prefab;
        let mut queued = mem::take(&mut self.observers.queued);
        let mut queued_locally = None;
        let mut last_subject = self.observers.last_subject;
        for observer in &self.observers.list {
            let trigger = &observer.trigger;
            if !is_prefab || matches!(trigger, Trigger::Enter(_) | Trigger::Exit(_) | Trigger::Event(_)) {
                select(self, trigger, &mut |notice| {
                    let queue = if observer.is_local {
                        queued_locally.get_or_insert_default()
                    } else {
                        last_subject = trigger.subject();
                        &mut queued
                    };
                    (observer.callback)(notice, self, &mut Commands::new(queue));
                });
            }
        }
        (self.observers.queued, self.observers.last_subject) = (queued, last_subject);
        if let Some(mut queue) = queued_locally {
            self.observers.queued_locally.append(&mut queue);
        }
    }

    /// Whether the entity meets the condition, if it had `with` and lacked `without`.
    fn would_meet(&self, entity: Entity, condition: &Expr, with: Types<'_>, without: Types<'_>) -> bool {
        condition.holds(|term| match term {
            Term::Has(info) | Term::Link(info, None) if with.contains(info) => true,
            Term::Has(info) | Term::Link(info, None) if without.contains(info) => false,
            _ => passes(&self.storage, &self.links, entity.slot(), term),
        })
    }

    fn meets(&self, entity: Entity, condition: &Expr) -> bool {
        self.would_meet(entity, condition, &[], &[])
    }

    /// Tells of the entity's component, or of each of its links of the relation.
    fn tell_value(&self, entity: Entity, info: &'static TypeInfo, tell: Tell<'_>) {
        if info.kind == Kind::Relation {
            let links = self.links.list(info.index, entity.slot(), End::Source);
            links.for_each(|(link, _)| self.tell_link(info, link, tell));
        } else if let value @ Some(_) = self.storage.value(entity.slot(), info) {
            tell(Notice { value, ..about(entity) });
        }
    }

    fn tell_link(&self, info: &TypeInfo, link: LinkId, tell: Tell<'_>) {
        if let Some(links) = self.links.get(info.index) {
            let [source, target] = links.ends(link).map(|index| self.storage.slots().entity(index));
            let value = Some(links.values.value(link.index()));
            tell(Notice { target: Some(target), value, ..about(source) });
        }
    }

    /// Tells of an entity that meets the filter, and would not if it had `with` and lacked `without`.
    fn tell_crossing(
        &self,
        entity: Entity,
        filter: &Expr,
        with: Types<'_>,
        without: Types<'_>,
        tell: Tell<'_>,
    ) {
        if self.meets(entity, filter) && !self.would_meet(entity, filter, with, without) {
            tell(about(entity));
        }
    }

    /// Before an entity gains and loses these.
    pub(crate) fn announce_coming(&mut self, entity: Entity, added: Types<'_>, removed: Types<'_>) {
        self.announce(entity, &|world, trigger, tell| match *trigger {
            Trigger::Value(Moment::Remove, info)
                if info.kind == Kind::Component && removed.contains(&info) =>
            {
                world.tell_value(entity, info, tell)
            }
            Trigger::Exit(ref filter) => world.tell_crossing(entity, filter, added, removed, tell),
            _ => {}
        });
    }

    /// After it has. `old` holds the values that were overwritten or removed.
    pub(crate) fn announce_done(
        &mut self,
        entity: Entity,
        added: Types<'_>,
        removed: Types<'_>,
        old: Option<&DynamicBundle>,
    ) {
        self.announce(entity, &|world, trigger, tell| match *trigger {
            Trigger::Value(Moment::Add, info) if info.kind == Kind::Component && added.contains(&info) => {
                world.tell_value(entity, info, tell)
            }
            Trigger::Value(Moment::Overwrite, info) => {
                let old_value = old.and_then(|old| old.value(info));
                let value = world.storage.value(entity.slot(), info);
                if old_value.is_some() && value.is_some() {
                    tell(Notice { value, old_value, ..about(entity) });
                }
            }
            Trigger::Enter(ref filter) => world.tell_crossing(entity, filter, removed, added, tell),
            _ => {}
        });
    }

    /// After a link is made, or before one is broken. `only` holds the relation if the source has no other link of it.
    pub(crate) fn announce_link(
        &mut self,
        source: Entity,
        relation: &TypeInfo,
        link: LinkId,
        is_made: bool,
        only: Types<'_>,
    ) {
        let now = if is_made { Moment::Add } else { Moment::Remove };
        self.announce(source, &|world, trigger, tell| match trigger {
            Trigger::Value(moment, info) if *moment == now && *info == relation => {
                world.tell_link(info, link, tell)
            }
            Trigger::Enter(filter) if is_made => world.tell_crossing(source, filter, &[], only, tell),
            Trigger::Exit(filter) if !is_made => world.tell_crossing(source, filter, &[], only, tell),
            _ => {}
        });
    }

    /// After an entity is complete with its first components and links.
    pub(crate) fn announce_birth(&mut self, entity: Entity) {
        self.announce(entity, &|world, trigger, tell| match trigger {
            Trigger::Value(Moment::Add, info) => world.tell_value(entity, info, tell),
            Trigger::Enter(filter) if world.meets(entity, filter) => tell(about(entity)),
            _ => {}
        });
    }

    /// Before an entity is despawned, along with those for whom `is_going` holds.
    pub(crate) fn announce_death(&mut self, entity: Entity, is_going: &dyn Fn(EntityIndex) -> bool) {
        self.announce(entity, &|world, trigger, tell| match trigger {
            Trigger::Despawn => tell(about(entity)),
            // Its links with survivors are theirs too, and are told of as they are broken.
            Trigger::Value(Moment::Remove, info) if info.options.symmetric => {
                let links = world.links.list(info.index, entity.slot(), End::Source);
                links
                    .filter(|&(_, other)| is_going(other))
                    .for_each(|(link, _)| world.tell_link(info, link, tell));
            }
            Trigger::Value(Moment::Remove, info) => world.tell_value(entity, info, tell),
            Trigger::Exit(filter) if world.meets(entity, filter) => tell(about(entity)),
            _ => {}
        });
    }

    pub(super) fn announce_event(&mut self, entity: Entity, kind: &TypeInfo, event: &dyn Any) {
        self.announce(entity, &|_, trigger, tell| {
            if matches!(trigger, Trigger::Event(info) if *info == kind) {
                tell(Notice { event: Some(event), ..about(entity) });
            }
        });
    }
}
