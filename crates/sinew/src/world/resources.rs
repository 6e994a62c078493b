//! Resources: values of which a world holds at most one.
//!
//! A score or a map belongs to no entity, and must still rewind and be saved. So each resource is a column of one
//! row, and the code that does those things for components serves it too.

use super::World;
use crate::error::Error;
use crate::raw::{ByType, Capture, Column, Page, Pages, Pass, Resource, Restore, TypeInfo, ValueRef};
#[cfg(feature = "serde")]
use crate::store::Hasher;
use crate::store::{Comparison, Store, either};

/// Each column has one row, or none. As columns, they snapshot and save as components do.
#[derive(Default)]
pub(crate) struct Resources(pub ByType<Column>);

/// By stable name, each with one row.
#[derive(Default)]
pub(crate) struct ResourcesData(pub Vec<(&'static TypeInfo, Pages<Page>)>);

impl Resources {
    pub fn column(&mut self, info: &'static TypeInfo) -> &mut Column {
        self.0.get_or_insert(info, || Column::new(info))
    }

    /// By stable name.
    pub fn values(&self) -> impl Iterator<Item = ValueRef<'_>> {
        self.0.iter().filter(|column| column.len() > 0).map(|column| column.value(0))
    }
}

impl ResourcesData {
    pub fn get(&self, info: &TypeInfo) -> Option<&Pages<Page>> {
        info.find_in(&self.0, |resource| resource.0).map(|resource| &resource.1)
    }

    pub fn values(&self) -> impl Iterator<Item = ValueRef<'_>> {
        self.0.iter().filter_map(|resource| resource.1.value(0))
    }
}

impl Store for Resources {
    type Data = ResourcesData;

    fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<ResourcesData, Error> {
        let kept =
            world.resources.0.entries().filter(|(info, column)| column.len() > 0 && !info.options.transient);
        kept.map(|(info, column)| Ok((info, column.capture(how)?)))
            .collect::<Result<_, _>>()
            .map(ResourcesData)
    }

    fn restore(world: &mut World, data: &ResourcesData, restore: &mut Restore) {
        Resources::types(data).for_each(|info| _ = world.resources.column(info));
        world.resources.0.for_each_mut(|info, column| match data.get(info) {
            None if restore.pass == Pass::Adopt || info.options.local => {}
            saved => column.restore(saved.unwrap_or(&Pages::default()), restore),
        });
    }

    fn shrink(world: &mut World) {
        world.resources.0.for_each_mut(|_, column| column.shrink());
    }

    fn types(data: &ResourcesData) -> impl Iterator<Item = &'static TypeInfo> {
        data.0.iter().map(|resource| resource.0)
    }

    #[cfg(feature = "serde")]
    fn hash(data: &ResourcesData, hasher: &mut Hasher) -> Result<(), Error> {
        hasher.count(data.0.len());
        data.0
            .iter()
            .try_for_each(|(info, value)| hasher.start_type(info).and_then(|()| hasher.column(value)))
    }

    fn compare(before: &ResourcesData, after: &ResourcesData, comparison: &mut Comparison<'_>) {
        for info in either([&before.0, &after.0], |resource| resource.0) {
            comparison.note_resource(info, [before.get(info), after.get(info)], |equality, old, new| {
                new.unshared_rows(old).is_empty()
                    || old.value(0).zip(new.value(0)).is_some_and(|(old, new)| equality.same(old, new))
            });
        }
    }
}

impl World {
    /// Adds a resource, or replaces it and returns the old one.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Resource)]
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.resource_mut::<Score>()?.0 += 10;
    /// assert_eq!(world.resource::<Score>()?.0, 10);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn insert_resource<R: Resource>(&mut self, value: R) -> Option<R> {
        self.registry.add(R::info());
        self.changes.resource_written(R::info);
        let column = self.resources.column(R::info());
        if column.len() > 0 {
            return Some(std::mem::replace(column.get_mut(0), value));
        }
        column.push(value);
        None
    }

    /// The resource, which is first added from `make` if it is missing.
    pub fn resource_or_insert_with<R: Resource>(&mut self, make: impl FnOnce() -> R) -> &mut R {
        if !self.has_resource::<R>() {
            self.insert_resource(make());
        }
        self.resource_mut().expect("it was just added")
    }

    /// Lends a resource beside the rest of the world, as for a loop that draws from a random generator.
    ///
    /// The resource is out of the world during `work`, so a snapshot or save made there lacks it. It is
    /// put back afterwards, also after a panic, in place of any other.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Purse(u32);
    /// #[derive(Resource)]
    /// struct Bank(u32);
    ///
    /// let mut world = World::from_iter([Purse(2), Purse(3)]);
    /// world.insert_resource(Bank(0));
    /// world.with_resource(|world, bank: &mut Bank| {
    ///     world.query_mut::<&mut Purse>().for_each(|purse| bank.0 += std::mem::take(&mut purse.0));
    /// })?;
    /// assert_eq!(world.resource::<Bank>()?.0, 5);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_resource<R: Resource, T>(
        &mut self,
        work: impl FnOnce(&mut World, &mut R) -> T,
    ) -> Result<T, Error> {
        let resource = self.remove_resource().ok_or_else(missing::<R>)?;
        let mut lent =
            scopeguard::guard((self, resource), |(world, resource)| _ = world.insert_resource(resource));
        let (world, resource) = &mut *lent;
        Ok(work(world, resource))
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.changes.resource_written(R::info);
        self.resources.0.get_mut(R::type_index())?.pop()
    }

    /// Whether the world holds this resource.
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.resources.0.get(R::type_index()).is_some_and(|column| column.len() > 0)
    }

    /// The resource, or an error that names it.
    #[inline]
    pub fn resource<R: Resource>(&self) -> Result<&R, Error> {
        Ok(&self.resource_column::<R>()?.as_slice()[0])
    }

    /// The resource, or an error that names it. It counts as written, so the next snapshot clones it anew.
    #[inline]
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R, Error> {
        self.changes.resource_written(R::info);
        let column = self.resources.0.get_mut(R::type_index()).filter(|column| column.len() > 0);
        Ok(column.ok_or_else(missing::<R>)?.get_mut(0))
    }

    #[inline]
    fn resource_column<R: Resource>(&self) -> Result<&Column, Error> {
        self.resources.0.get(R::type_index()).filter(|column| column.len() > 0).ok_or_else(missing::<R>)
    }
}

#[cold]
fn missing<R: Resource>() -> Error {
    Error::MissingResource(R::info().name)
}
