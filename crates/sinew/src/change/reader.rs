//! Reading changes, removals and events outside a schedule.

use super::Reading;
use super::events::{event_queue, removal_queue};
use super::queue::{Departed, Queue};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
#[cfg(feature = "serde")]
use crate::query::{DynamicQuery, DynamicRows};
use crate::query::{Query, QueryFilter};
use crate::raw::{Component, Event, QueryData, ReaderId, TypeInfo};
use crate::types::StoredType;
use crate::world::World;

/// A named place in a world's history, made by [`World::reader`].
///
/// Each call gives what is new since the last call under the same name for the same type. The place
/// lives in the world, so it rewinds and is saved with it.
///
/// ```
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(9));
/// let mut hurt = |world: &mut World| world.reader("hud").query::<Entity, Changed<Health>>().len();
/// assert_eq!(hurt(&mut world), 1); // To a new reader, everything is new.
/// assert_eq!(hurt(&mut world), 0);
/// world.get_mut::<Health>(hero).unwrap().0 -= 1;
/// assert_eq!(hurt(&mut world), 1);
/// ```
#[derive(Debug)]
#[must_use = "a reader does nothing until it is asked"]
pub struct Reader<'w> {
    pub(super) world: &'w mut World,
    pub(super) id: ReaderId,
}

/// What a reader that has its cursor has yet to read, which now counts as read.
fn unread<T: 'static>(queue: &mut Queue, reader: ReaderId) -> &[T] {
    queue.trim(0);
    let len = queue.values.len();
    let seen = std::mem::replace(queue.cursor(reader, len), len);
    &queue.values.as_slice()[seen..]
}

impl<'w> Reader<'w> {
    /// A query whose filter may use `Added` and `Changed`. Making it counts those changes as seen,
    /// also on entities that it does not match. The reader does not see what it writes itself.
    pub fn query<D: QueryData, F: QueryFilter>(self) -> Query<'w, D, F> {
        self.world.query_as(self.id)
    }

    /// [`query`](Self::query), for one that was built at run time. It fails as [`DynamicQuery::on`] does.
    #[cfg(feature = "serde")]
    pub fn query_dynamic(self, query: &'w mut DynamicQuery) -> Result<DynamicRows<'w>, Error> {
        query.on_as(self.world, self.id)
    }

    /// The unread events, oldest first. All count as read.
    pub fn events<E: Event>(self) -> impl ExactSizeIterator<Item = &'w E> {
        self.world.enrol(self.id, Reading::Events(E::info()));
        unread(event_queue(self.world, E::info()), self.id).iter()
    }

    /// The entities that have lost the component, oldest first. The first call only starts the record.
    pub fn removed<T: Component>(self) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.departures(T::info())
    }

    /// [`removed`](Self::removed), for a component that is known only at run time. Fails if it is no component, or if
    /// the world has another of that name.
    pub fn removed_dynamic(
        self,
        component: StoredType,
    ) -> Result<impl ExactSizeIterator<Item = Entity>, Error> {
        self.world.registry.try_add_all(std::iter::once(component.of_kind(Kind::Component)?))?;
        Ok(self.departures(component.0))
    }

    fn departures(self, info: &'static TypeInfo) -> impl ExactSizeIterator<Item = Entity> + use<'w> {
        self.world.enrol(self.id, Reading::Removals(info));
        unread::<Departed>(removal_queue(self.world, info), self.id).iter().map(|departed| departed.0)
    }
}
