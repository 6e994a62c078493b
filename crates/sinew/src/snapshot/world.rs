//! The world's calls for taking and restoring snapshots.

use super::entity::{EntitySnapshot, HoldsEntities};
use super::local::CatchUp;
use super::{Snapshot, SnapshotData, stores, tree};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, DynamicBundle, Pass, Restore};
use crate::world::World;
use std::borrow::Borrow;
use std::sync::Arc;

impl World {
    /// Freezes the world's state. It copies the pages written since the last snapshot or restore, and
    /// shares the rest; for that, the world holds on to the pages of its latest snapshot.
    ///
    /// `&mut T` in a query counts as writing each row that it visits, and `Mut<T>` only those written.
    /// Writes through interior mutability, such as a `Mutex` in a component, are not seen.
    ///
    /// Fails, naming the type, if something stored is not `Clone`, `transient` or `local`.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let before = world.snapshot()?;
    /// let hero = world.spawn(());
    /// assert!(before.diff(&world.snapshot()?).spawned().eq([hero]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        self.storage.check_copy();
        self.storage.freeze();
        let data = SnapshotData::capture(self, &Capture::cloning())?;
        // This ends before the result is built, which would leak if one of the old pages panics as it drops.
        data.restore(self, &mut Restore::new(Pass::Adopt));
        Ok(Snapshot(Arc::new(data)))
    }

    /// Puts the world back to a snapshot, which may come from another world. Running on from here gives
    /// what it gave the first time: the same ids, order, values, changes and events.
    ///
    /// It copies only the pages that differ. It runs no observers, drops transient data, and keeps
    /// observers, indexes and registrations. It also keeps `local` resources, and the `local` components of the
    /// entities that stay alive; to a [local schedule](crate::Schedule::local), it is a change like any other.
    ///
    /// Fails, and changes nothing, if one of the snapshot's types shares its stable name with another in
    /// this world. If a `Clone` panics, the world stays as it was.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let hero = world.spawn(());
    /// let alive = world.snapshot()?;
    /// world.despawn(hero)?;
    /// world.restore(&alive)?;
    /// assert!(world.contains(hero));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.restore_with(&*snapshot.0, |_, _| {})
    }

    /// Restores data that nobody else has, and moves the values of its components and resources in place of cloning them.
    #[cfg(feature = "serde")]
    pub(crate) fn restore_by_moving(&mut self, data: SnapshotData) -> Result<(), Error> {
        self.restore_with(data, |data, restore| {
            data.storage.give_values(restore);
            data.resources.0.iter_mut().for_each(|(_, value)| restore.take_values(value));
        })
    }

    /// `prepare` runs after the last look at the values.
    fn restore_with<D: Borrow<SnapshotData>>(
        &mut self,
        mut data: D,
        prepare: impl FnOnce(&mut D, &mut Restore),
    ) -> Result<(), Error> {
        self.storage.check_copy();
        let new_types = self.registry.try_add_unknown(data.borrow().types())?;
        let mut staging = scopeguard::guard(&mut *self, |world| world.registry.withdraw(&new_types));
        let mut local = CatchUp::plan(&mut staging, data.borrow());
        let mut restore = Restore::new(Pass::Stage);
        prepare(&mut data, &mut restore);
        let data: &SnapshotData = data.borrow();
        data.restore(&mut staging, &mut restore);
        scopeguard::ScopeGuard::into_inner(staging);
        // From here until `restore` drops what was displaced, no user code runs.
        restore.pass = Pass::Apply;
        self.observers.stray_errors.clear();
        self.observers.forget_rows();
        local.iter_mut().for_each(|local| local.before(self));
        data.restore(self, &mut restore);
        local.iter_mut().for_each(|local| local.after(self));
        Ok(())
    }

    /// Lends the world's state as a snapshot's data, without cloning any component.
    ///
    /// The pages of its columns are windows onto the live values. If `read` keeps one, the process aborts.
    #[cfg(feature = "serde")]
    pub(crate) fn with_data<R>(&self, read: impl FnOnce(&SnapshotData) -> R) -> R {
        self.storage.check_copy();
        Capture::borrowing(false, |how| {
            read(&SnapshotData::capture(self, how).expect("borrowing needs no Clone"))
        })
    }

    /// Like [`with_data`](Self::with_data), but what the last snapshot still holds comes from there, with its hashes.
    #[cfg(feature = "serde")]
    pub(crate) fn with_shared_data<R>(&self, read: impl FnOnce(&SnapshotData) -> R) -> R {
        self.storage.check_copy();
        Capture::borrowing(true, |how| {
            read(&SnapshotData::capture(self, how).expect("borrowing needs no Clone"))
        })
    }

    /// Gives back unused memory: empty tables, spare rows, cached queries and plans, and the pages that the
    /// world shares with its last snapshot. Nothing observable changes, but the next snapshot or restore
    /// copies everything. It costs about as much as that copy.
    ///
    /// Entity slots are kept, 16 bytes for each free one, since they keep stale handles dead.
    pub fn shrink_to_fit(&mut self) {
        self.storage.check_copy();
        stores::shrink(self);
    }

    /// Clones one entity's components, except the transient and local ones.
    pub fn snapshot_of(&self, entity: Entity) -> Result<EntitySnapshot, Error> {
        let values =
            self.storage.values(self.living(entity)?).filter(|value| !value.info().options.transient);
        Ok(EntitySnapshot { entity, components: Arc::new(DynamicBundle::of_clones(values)?) })
    }

    /// Replaces an entity's components with those that it had in a snapshot. A dead entity comes back
    /// under the same handle, if its slot is free.
    ///
    /// This is an ordinary edit, which observers and readers see. It leaves the entity's links, name and
    /// transient and local components as they are, and adds the local ones that what comes back requires.
    pub fn restore_entity(&mut self, entity: Entity, snapshot: &impl HoldsEntities) -> Result<(), Error> {
        self.restore_entity_from(entity, snapshot, entity)
    }

    /// Like [`restore_entity`](Self::restore_entity), with the components that `original` had. The snapshot may come
    /// from another world. Handles inside the values stay as they are.
    ///
    /// Unless the two are the same, `entity` must be alive.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, Debug, PartialEq)]
    /// struct Health(i32);
    ///
    /// let mut world = World::new();
    /// let (hero, double) = (world.spawn(Health(9)), world.spawn(()));
    /// let copied = world.snapshot_of(hero)?;
    /// world.restore_entity_from(double, &copied, hero)?;
    /// assert_eq!(world.get(double), Some(&Health(9)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn restore_entity_from(
        &mut self,
        entity: Entity,
        snapshot: &impl HoldsEntities,
        original: Entity,
    ) -> Result<(), Error> {
        let mut components = snapshot.clone_components(original)?;
        if entity != original {
            self.living(entity)?;
        } else if !self.contains(entity) {
            self.storage
                .slots()
                .check_free(entity.slot())
                .map_err(|holder| Error::SlotTaken { entity, holder })?;
        }
        self.registry.try_add_all(components.0.types())?;
        components.add_required(self, entity);
        self.operation(|world| {
            components.put_on(world, entity);
            Ok(())
        })
    }

    /// Puts back an entity and the descendants that it had in a snapshot: their components, their names, and the links
    /// that they were the source of, in their order. The dead come back under the same handles. So it undoes a
    /// despawn, or any edit to the tree, and leaves the rest of the world to go on.
    ///
    /// Children that the snapshot lacks are despawned, and those that it holds elsewhere stay. A link whose target
    /// has died is left out, even the root's to its parent. Links from outside the tree are not brought back,
    /// unless they are symmetric; an exclusive one then replaces the outsider's, as `relate` would.
    ///
    /// This is an ordinary edit, like [`restore_entity`](Self::restore_entity). It fails, and changes nothing, if an
    /// outsider holds a slot or a name that is needed, if a link would close a cycle, or if a relation refuses a
    /// despawn. It costs the tree and its links, and for each of the dead, the slots that were freed after its own.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// let afloat = world.snapshot()?;
    /// world.despawn(ship)?;
    /// world.restore_tree(ship, &afloat)?;
    /// assert_eq!(world.target::<ChildOf>(turret), Some(ship));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn restore_tree(&mut self, root: Entity, snapshot: &Snapshot) -> Result<(), Error> {
        self.storage.check_copy();
        tree::restore(self, root, snapshot)
    }
}
