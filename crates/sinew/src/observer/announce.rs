//! Tells the observers what is about to happen, or just has.
//!
//! An operation knows what it changes, and not who cares. So it announces each step, and every observer's trigger
//! picks what applies. A filter is entered or left if its answer differs with and without the types that change.

use super::index::{Occasion, Positions, in_order};
use super::registered::{Moment, Notice, Trigger};
use super::rows;
use crate::command::Commands;
use crate::entity::Entity;
use crate::kind::Kind;
use crate::query::{Expr, Term, passes};
use crate::raw::{DynamicBundle, EntityIndex, LinkId, TypeInfo};
use crate::relation::{End, Links};
use crate::types::Hidden;
use crate::world::World;
use std::any::Any;
use std::cell::Cell;

/// Components; or relations of which an entity gains its first link or loses its last.
type Types<'a> = &'a [&'static TypeInfo];

type Tell<'a> = &'a mut dyn FnMut(&Notice<'_>);

#[inline]
pub(super) fn about(entity: Entity) -> Notice<'static> {
    Notice { entity, target: None, value: None, old_value: None, event: None, row: &[] }
}

impl World {
    /// Offers each of these observers in turn to `select`, which tells it whatever applies.
    #[inline]
    pub(super) fn offer(&mut self, positions: &[u32], select: impl Fn(&World, &Trigger, Tell<'_>)) {
        for &position in positions {
            let is_local = self.observers.list[position as usize].is_local;
            let mut queue = self.observers.lend_queue(is_local);
            let (observer, mut has_run) = (&self.observers.list[position as usize], false);
            select(self, &observer.trigger, &mut |notice| {
                has_run = true;
                match self.probe {
                    None => (observer.callback)(notice, self, &mut Commands::new(&mut queue)),
                    Some(_) => observer.call_probed(notice, self, &mut queue),
                }
            });
            if has_run && !is_local {
                self.observers.last_subject = observer.trigger.subject();
            }
            self.observers.queues[usize::from(is_local)] = Some(queue);
        }
    }

    /// Like `offer`, about one entity. It is a prefab only for the observers that can hear of those.
    #[inline]
    fn announce(&mut self, entity: Entity, positions: &[u32], select: impl Fn(&World, &Trigger, Tell<'_>)) {
        if positions.is_empty() {
            return;
        }
        let is_prefab = Hidden::in_table(self.storage.table_of(entity.slot())).prefab;
        self.offer(positions, |world, trigger, tell| {
            if !is_prefab || matches!(trigger, Trigger::Enter(_) | Trigger::Exit(_) | Trigger::Event(_)) {
                select(world, trigger, tell);
            }
        });
    }

    /// Adds the observers of a living entity's components and relations, and `others`.
    #[inline]
    fn gather_observers(&self, entity: Entity, occasion: Occasion, others: &[u32], into: &mut Positions) {
        let index = &self.observers.index;
        others.iter().for_each(|&position| into.push(position));
        self.storage.types_of(entity.slot()).for_each(|info| index.gather(occasion, [info], into));
        if !self.links.is_empty() {
            let linked = self.links.iter().filter(|links| links.is_end(entity.slot(), End::Source));
            index.gather(occasion, linked.map(Links::info), into);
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
            tell(&Notice { value, ..about(entity) });
        }
    }

    fn tell_link(&self, info: &TypeInfo, link: LinkId, tell: Tell<'_>) {
        if let Some(links) = self.links.get(info.index) {
            let [source, target] = links.ends(link).map(|index| self.storage.slots().entity(index));
            let value = Some(links.values.value(link.index()));
            tell(&Notice { target: Some(target), value, ..about(source) });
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
            tell(&about(entity));
        }
    }

    /// Before an entity gains and loses these.
    pub(crate) fn announce_coming(&mut self, entity: Entity, added: Types<'_>, removed: Types<'_>) {
        let (index, mut positions) = (&self.observers.index, Positions::new());
        index.gather(Occasion::BeforeGain, added.iter().copied(), &mut positions);
        index.gather(Occasion::BeforeLoss, removed.iter().copied(), &mut positions);
        self.announce(entity, in_order(&mut positions), |world, trigger, tell| match *trigger {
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
        let (index, mut positions) = (&self.observers.index, Positions::new());
        index.gather(Occasion::AfterGain, added.iter().copied(), &mut positions);
        index.gather(Occasion::AfterLoss, removed.iter().copied(), &mut positions);
        if let Some(old) = old {
            index.gather(Occasion::AfterOverwrite, old.types(), &mut positions);
        }
        rows::doubt_entity(self, &positions, entity);
        self.announce(entity, in_order(&mut positions), |world, trigger, tell| match *trigger {
            Trigger::Value(Moment::Add, info) if info.kind == Kind::Component && added.contains(&info) => {
                world.tell_value(entity, info, tell)
            }
            Trigger::Value(Moment::Overwrite, info) => {
                let old_value = old.and_then(|old| old.value(info));
                let value = world.storage.value(entity.slot(), info);
                if old_value.is_some() && value.is_some() {
                    tell(&Notice { value, old_value, ..about(entity) });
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
        let (now, occasion) =
            if is_made { (Moment::Add, Occasion::AfterGain) } else { (Moment::Remove, Occasion::BeforeLoss) };
        let mut positions = Positions::new();
        self.observers.index.gather(occasion, [relation], &mut positions);
        rows::doubt_link(self, &positions, relation, link);
        self.announce(source, &positions, |world, trigger, tell| match trigger {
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
        self.announce(entity, in_order(&mut positions), |world, trigger, tell| match trigger {
            Trigger::Value(Moment::Add, info) => world.tell_value(entity, info, tell),
            Trigger::Enter(filter) if world.meets(entity, filter) => tell(&about(entity)),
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
        self.announce(entity, in_order(&mut positions), |world, trigger, tell| match trigger {
            Trigger::Despawn => tell(&about(entity)),
            // Its links with survivors are theirs too, and are told of as they are broken.
            Trigger::Value(Moment::Remove, info) if info.options.symmetric => {
                let links = world.links.list(info.index, entity.slot(), End::Source);
                links
                    .filter(|&(_, other)| is_going(other))
                    .for_each(|(link, _)| world.tell_link(info, link, tell));
            }
            Trigger::Value(Moment::Remove, info) => world.tell_value(entity, info, tell),
            Trigger::Exit(filter) if world.meets(entity, filter) => tell(&about(entity)),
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
        let (mut positions, is_stopped) = (Positions::new(), Cell::new(false));
        self.observers.index.gather(Occasion::AfterGain, [kind], &mut positions);
        let notice = Notice { target: Some(origin), event: Some((event, &is_stopped)), ..about(entity) };
        self.offer(&positions, |_, _, tell| tell(&notice));
        is_stopped.get()
    }

    /// Tells one observer of what the entity has now.
    pub(super) fn announce_existing(&mut self, entity: Entity, position: u32) {
        self.announce(entity, &[position], |world, trigger, tell| match trigger {
            Trigger::Value(Moment::Add | Moment::Remove, info) => world.tell_value(entity, info, tell),
            Trigger::Enter(filter) | Trigger::Exit(filter) if world.meets(entity, filter) => {
                tell(&about(entity))
            }
            _ => {}
        });
    }
}
