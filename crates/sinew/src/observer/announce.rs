//! Tells the observers what is about to happen, or just has.
//!
//! An operation knows what it changes, and not who cares. So it announces each step, and every observer's trigger
//! picks what applies. A filter is entered or left if its answer differs with and without the types that change.

use super::index::{Occasion, Positions, in_order};
use super::registered::{Moment, Notice, Observer, Trigger};
use super::rows;
use crate::command::{CommandBuffer, Commands};
use crate::entity::Entity;
use crate::kind::Kind;
use crate::query::{Expr, Term, passes};
use crate::raw::{Component, DynamicBundle, EntityIndex, LinkId, TypeInfo};
use crate::relation::End;
use crate::types::Prefab;
use crate::world::World;
use std::any::Any;
use std::cell::Cell;

/// Components; or relations of which an entity gains its first link or loses its last.
type Types<'a> = &'a [&'static TypeInfo];

/// One observer, while it is offered a change.
pub(super) struct Listener<'a> {
    world: &'a World,
    observer: &'a Observer,
    queue: &'a mut CommandBuffer,
}

impl Listener<'_> {
    #[inline(always)]
    pub fn tell(&mut self, notice: &Notice<'_>) {
        match self.world.probe {
            None => (self.observer.callback)(notice, self.world, &mut Commands::new(self.queue)),
            Some(_) => self.observer.call_probed(notice, self.world, self.queue),
        }
    }
}

#[inline]
pub(super) fn about(entity: Entity) -> Notice<'static> {
    Notice { entity, target: None, value: None, old_value: None, event: None, row: &[] }
}

impl World {
    /// Offers each of these observers in turn to `select`, which tells it whatever applies.
    #[inline(always)]
    pub(super) fn offer(&mut self, positions: &[u32], select: impl Fn(&World, &Trigger, &mut Listener<'_>)) {
        for &position in positions {
            let is_local = self.observers.list[position as usize].is_local;
            let mut queue = self.observers.lend_queue(is_local);
            let (observer, queued) = (&self.observers.list[position as usize], queue.len());
            select(self, &observer.trigger, &mut Listener { world: self, observer, queue: &mut queue });
            if queue.len() > queued {
                if !is_local {
                    self.observers.last_subject = observer.trigger.subject();
                }
                self.observers.has_queued = true;
            }
            self.observers.queues[usize::from(is_local)] = Some(queue);
        }
    }

    /// Like `offer`, about one entity. It is a prefab only for the observers that can hear of those.
    #[inline(always)]
    fn announce(
        &mut self,
        entity: Entity,
        positions: &[u32],
        select: impl Fn(&World, &Trigger, &mut Listener<'_>),
    ) {
        if positions.is_empty() {
            return;
        }
        let is_prefab = self.storage.table_of(entity.slot()).has(Prefab::type_index());
        self.offer(positions, |world, trigger, listener| {
            if !is_prefab || matches!(trigger, Trigger::Enter(_) | Trigger::Exit(_) | Trigger::Event(_)) {
                select(world, trigger, listener);
            }
        });
    }

    /// Adds the observers of a living entity's components and relations, and `others`.
    #[inline(always)]
    fn gather_observers(&self, entity: Entity, occasion: Occasion, others: &[u32], into: &mut Positions) {
        let index = &self.observers.index;
        others.iter().for_each(|&position| into.push(position));
        index.gather(occasion, self.storage.table_of(entity.slot()).types(), into);
        for &info in self.storage.sparse_types().iter().chain(self.links.types()) {
            let is_held = || match info.kind {
                Kind::Relation => self.links.is_source(info.index, entity.slot()),
                _ => self.storage.holds(entity.slot(), info),
            };
            if index.hears(occasion, &[info]) && is_held() {
                index.gather(occasion, &[info], into);
            }
        }
    }

    /// Whether the entity meets the condition, if it had `with` and lacked `without`.
    fn would_meet(&self, entity: Entity, condition: &Expr, with: Types<'_>, without: Types<'_>) -> bool {
        let table = self.storage.table_of(entity.slot());
        condition.holds(|term| match term {
            Term::Has(info) | Term::Link(info, None) if with.contains(info) => true,
            Term::Has(info) | Term::Link(info, None) if without.contains(info) => false,
            Term::Has(info) if !info.options.sparse => table.has(info.index),
            _ => passes(&self.storage, &self.links, entity.slot(), term),
        })
    }

    fn meets(&self, entity: Entity, condition: &Expr) -> bool {
        self.would_meet(entity, condition, &[], &[])
    }

    /// Tells of the entity's component, or of each of its links of the relation.
    #[inline]
    fn tell_value(&self, entity: Entity, info: &'static TypeInfo, listener: &mut Listener<'_>) {
        if info.kind == Kind::Relation {
            let links = self.links.list(info.index, entity.slot(), End::Source);
            links.for_each(|(link, _)| self.tell_link(info, link, listener));
        } else if let value @ Some(_) = self.storage.value(entity.slot(), info) {
            listener.tell(&Notice { value, ..about(entity) });
        }
    }

    fn tell_link(&self, info: &TypeInfo, link: LinkId, listener: &mut Listener<'_>) {
        if let Some(links) = self.links.get(info.index) {
            let [source, target] = links.ends(link).map(|index| self.storage.slots().entity(index));
            let value = Some(links.values.value(link.index()));
            listener.tell(&Notice { target: Some(target), value, ..about(source) });
        }
    }

    /// Tells of an entity that meets the filter, and would not if it had `with` and lacked `without`.
    fn tell_crossing(
        &self,
        entity: Entity,
        filter: &Expr,
        with: Types<'_>,
        without: Types<'_>,
        listener: &mut Listener<'_>,
    ) {
        if self.meets(entity, filter) && !self.would_meet(entity, filter, with, without) {
            listener.tell(&about(entity));
        }
    }

    /// Before an entity gains and loses these.
    #[inline(always)]
    pub(crate) fn announce_coming(&mut self, entity: Entity, added: Types<'_>, removed: Types<'_>) {
        let index = &self.observers.index;
        if index.hears(Occasion::BeforeGain, added) || index.hears(Occasion::BeforeLoss, removed) {
            self.tell_coming(entity, added, removed);
        }
    }

    fn tell_coming(&mut self, entity: Entity, added: Types<'_>, removed: Types<'_>) {
        let (index, mut positions) = (&self.observers.index, Positions::new());
        index.gather(Occasion::BeforeGain, added, &mut positions);
        index.gather(Occasion::BeforeLoss, removed, &mut positions);
        self.announce(entity, in_order(&mut positions), |world, trigger, listener| match *trigger {
            Trigger::Value(Moment::Remove, info)
                if info.kind == Kind::Component && removed.contains(&info) =>
            {
                world.tell_value(entity, info, listener)
            }
            Trigger::Exit(ref filter) => world.tell_crossing(entity, filter, added, removed, listener),
            _ => {}
        });
    }

    /// After it has. `old` holds the values that were overwritten or removed.
    #[inline(always)]
    pub(crate) fn announce_done(
        &mut self,
        entity: Entity,
        added: Types<'_>,
        removed: Types<'_>,
        old: Option<&DynamicBundle>,
    ) {
        let index = &self.observers.index;
        if old.is_some()
            || index.hears(Occasion::AfterGain, added)
            || index.hears(Occasion::AfterLoss, removed)
        {
            self.tell_done(entity, added, removed, old);
        }
    }

    fn tell_done(
        &mut self,
        entity: Entity,
        added: Types<'_>,
        removed: Types<'_>,
        old: Option<&DynamicBundle>,
    ) {
        let (index, mut positions) = (&self.observers.index, Positions::new());
        index.gather(Occasion::AfterGain, added, &mut positions);
        index.gather(Occasion::AfterLoss, removed, &mut positions);
        if let Some(old) = old {
            for info in old.types() {
                index.gather(Occasion::AfterOverwrite, &[info], &mut positions);
            }
        }
        rows::doubt_entity(self, &positions, entity);
        self.announce(entity, in_order(&mut positions), |world, trigger, listener| match *trigger {
            Trigger::Value(Moment::Add, info) if info.kind == Kind::Component && added.contains(&info) => {
                world.tell_value(entity, info, listener)
            }
            Trigger::Value(Moment::Overwrite, info) => {
                let old_value = old.and_then(|old| old.value(info));
                let value = world.storage.value(entity.slot(), info);
                if old_value.is_some() && value.is_some() {
                    listener.tell(&Notice { value, old_value, ..about(entity) });
                }
            }
            Trigger::Enter(ref filter) => world.tell_crossing(entity, filter, removed, added, listener),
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
        let (now, occasion) =
            if is_made { (Moment::Add, Occasion::AfterGain) } else { (Moment::Remove, Occasion::BeforeLoss) };
        let positions = Positions::from_slice(self.observers.index.listening(occasion, relation));
        rows::doubt_link(self, &positions, relation, link);
        self.announce(source, &positions, |world, trigger, listener| match trigger {
            Trigger::Value(moment, info) if *moment == now && *info == relation => {
                world.tell_link(info, link, listener)
            }
            Trigger::Enter(filter) if is_made => world.tell_crossing(source, filter, &[], only, listener),
            Trigger::Exit(filter) if !is_made => world.tell_crossing(source, filter, &[], only, listener),
            _ => {}
        });
    }

    /// After an entity is complete with its first components and links.
    pub(crate) fn announce_birth(&mut self, entity: Entity) {
        if self.observers.is_empty() {
            return;
        }
        let mut positions = Positions::new();
        self.gather_observers(
            entity,
            Occasion::AfterGain,
            &self.observers.index.at_any_birth,
            &mut positions,
        );
        rows::doubt_newborn(self, &positions, entity);
        self.announce(entity, in_order(&mut positions), |world, trigger, listener| match trigger {
            Trigger::Value(Moment::Add, info) => world.tell_value(entity, info, listener),
            Trigger::Enter(filter) if world.meets(entity, filter) => listener.tell(&about(entity)),
            _ => {}
        });
    }

    /// Before an entity is despawned, along with those for whom `is_going` holds.
    pub(crate) fn announce_death(&mut self, entity: Entity, is_going: &dyn Fn(EntityIndex) -> bool) {
        let mut positions = Positions::new();
        self.gather_observers(
            entity,
            Occasion::BeforeLoss,
            &self.observers.index.at_any_death,
            &mut positions,
        );
        rows::doubt_dying(self, entity);
        self.announce(entity, in_order(&mut positions), |world, trigger, listener| match trigger {
            Trigger::Despawn => listener.tell(&about(entity)),
            // Its links with survivors are theirs too, and are told of as they are broken.
            Trigger::Value(Moment::Remove, info) if info.options.symmetric => {
                let links = world.links.list(info.index, entity.slot(), End::Source);
                links
                    .filter(|&(_, other)| is_going(other))
                    .for_each(|(link, _)| world.tell_link(info, link, listener));
            }
            Trigger::Value(Moment::Remove, info) => world.tell_value(entity, info, listener),
            Trigger::Exit(filter) if world.meets(entity, filter) => listener.tell(&about(entity)),
            _ => {}
        });
    }

    /// Tells of an event that was first aimed at `origin`, and says whether an observer has stopped it.
    #[inline]
    pub(super) fn announce_event(
        &mut self,
        [entity, origin]: [Entity; 2],
        kind: &TypeInfo,
        event: &dyn Any,
    ) -> bool {
        let (mut next, is_stopped) = (0, Cell::new(false));
        let notice = Notice { target: Some(origin), event: Some((event, &is_stopped)), ..about(entity) };
        while let Some(&position) = self.observers.index.listening(Occasion::AfterGain, kind).get(next) {
            self.offer(&[position], |_, _, listener| listener.tell(&notice));
            next += 1;
        }
        is_stopped.get()
    }

    /// Tells one observer of what the entity has now.
    pub(super) fn announce_existing(&mut self, entity: Entity, position: u32) {
        self.announce(entity, &[position], |world, trigger, listener| match trigger {
            Trigger::Value(Moment::Add | Moment::Remove, info) => world.tell_value(entity, info, listener),
            Trigger::Enter(filter) | Trigger::Exit(filter) if world.meets(entity, filter) => {
                listener.tell(&about(entity))
            }
            _ => {}
        });
    }
}
