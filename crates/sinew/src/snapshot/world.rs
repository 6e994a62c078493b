//! The world's calls for taking and restoring snapshots.

use super::entity::{Components, EntitySnapshot, HoldsEntities};
use super::local::CatchUp;
use super::{Snapshot, SnapshotData, stores};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, DynamicBundle, Pass, Restore, TypeInfo, TypeList};
use crate::world::{World, edit};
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
        self.storage.freeze_structure();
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
    /// this world. If a `Clone` panics, the state stays as it was, with the snapshot's types registered.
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
        self.storage.check_copy();
        let data = &*snapshot.0;
        self.registry.try_add_all(data.types())?;
        let mut local = CatchUp::plan(self, data);
        let mut restore = Restore::new(Pass::Stage);
        data.restore(self, &mut restore);
        // From here until `restore` drops what was displaced, no user code runs.
        restore.pass = Pass::Apply;
        self.observers.stray_errors.clear();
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

    /// Gives back unused memory: empty tables, spare rows, cached queries, and the pages that the world
    /// shares with its last snapshot. Nothing observable changes, but the next snapshot or restore
    /// copies everything. It costs about as much as that copy.
    ///
    /// Entity slots are kept, 16 bytes for each free one, since they keep stale handles dead.
    pub fn shrink_to_fit(&mut self) {
        self.storage.check_copy();
        stores::shrink(self);
    }

    /// Clones one entity's components, except the transient ones.
    pub fn snapshot_of(&self, entity: Entity) -> Result<EntitySnapshot, Error> {
        let values =
            self.storage.values(self.living(entity)?).filter(|value| !value.info().options.transient);
        Ok(EntitySnapshot { entity, components: Arc::new(DynamicBundle::of_clones(values)?) })
    }

    /// Replaces an entity's components with those that it had in a snapshot. A dead entity comes back
    /// under the same handle, if its slot is free.
    ///
    /// This is an ordinary edit, which observers and readers see. It leaves the entity's links, name and
    /// transient components as they are.
    pub fn restore_entity(&mut self, entity: Entity, snapshot: &impl HoldsEntities) -> Result<(), Error> {
        let Components(mut bundle) = snapshot.clone_components(entity)?;
        let index = entity.slot();
        if !self.contains(entity) {
            self.storage.slots().check_free(index).map_err(|holder| Error::SlotTaken { entity, holder })?;
        }
        self.registry.try_add_all(bundle.types())?;
        self.operation(|world| {
            if world.contains(entity) {
                let is_unwanted = |info: &TypeInfo| {
                    !bundle.has(info)
                        && (!info.options.transient || bundle.types().any(|new| new.excludes(info)))
                };
                let removed: TypeList =
                    world.storage.types_of(index).filter(|info| is_unwanted(info)).collect();
                edit::between_observers(world, entity, &mut bundle, &removed);
            } else {
                world.storage.revive(entity);
                world.storage.edit(index, &mut bundle, &[], &mut world.changes);
                world.announce_birth(entity);
            }
            Ok(())
        })
    }
}
