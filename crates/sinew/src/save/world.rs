//! The last stage: a world's own calls for saving, loading, deltas and checksums.
//!
//! A bad file must leave the world as it was. So a load changes nothing until the earlier stages have made
//! a whole snapshot, and then it is an ordinary restore. A save starts from a snapshot that borrows the
//! world's columns, so it clones no value.

use std::borrow::Borrow;
use std::io::{Read, Write};
use std::path::Path;

use super::bytes::stream::in_file;
use super::snapshot::{self, MatchedTypes};
use super::{Delta, Format, LoadOptions, LoadReport, Registration, SaveFile, delta};
use crate::change::Notes;
use crate::kind::Kind;
use crate::raw::TypeInfo;
use crate::snapshot::SnapshotData;
use crate::types::SceneIndex;
use crate::{Component, Error, Event, Relation, Resource, Snapshot, Time, World};

impl World {
    /// Writes all that a snapshot holds to a file: as JSON if the path ends in `.json`, and otherwise in
    /// the binary form. Time and memory are linear in the size of the world.
    ///
    /// The data is synced to disk under a temporary name and then renamed, so after a crash or a full disk
    /// the path holds either the previous save or the new one. After an `Err`, it holds the previous one.
    ///
    /// Fails, naming the type, if something stored could not be loaded again: it must be `Clone`, and
    /// unless it is a struct without fields, `Serialize` and `Deserialize`. To find shapes that serde
    /// writes and cannot read, such as a `u128` under `flatten`, it decodes a few values again.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health(i32);
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// let mut world = World::new();
    /// world.spawn(Health(9));
    /// world.save(folder.join("game.json"))?;
    /// assert!(std::fs::read_to_string(folder.join("game.json"))?.contains(r#"{"Health": 9}"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.with_data(|data| snapshot::capture(data, Format::for_path(&path)))?.save(path)
    }

    /// Like [`save`](Self::save), to a stream. It needs no buffer of its own, and is flushed.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut bytes = Vec::new();
    /// World::new().write_to(&mut bytes, Format::Binary)?;
    /// assert!(bytes.starts_with(b"\x89SINEW"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_to(&self, writer: impl Write, format: Format) -> Result<(), Error> {
        self.with_data(|data| snapshot::capture(data, format))?.write_to(writer, format)
    }

    /// Replaces the world's state with a save in either form, as [`restore`](Self::restore) would.
    ///
    /// Each type that the save names must be [registered](Self::register), or already used in this world.
    /// On any error, the world is untouched. Time and memory are linear in the size of the save.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health(i32);
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(9));
    /// world.save(folder.join("game.sav"))?;
    ///
    /// world.despawn(hero)?;
    /// world.load(folder.join("game.sav"))?;
    /// assert_eq!(world.get::<Health>(hero).unwrap().0, 9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.load_with(path, &LoadOptions::new()).map(drop)
    }

    /// [`load`](Self::load), with options.
    pub fn load_with(&mut self, path: impl AsRef<Path>, options: &LoadOptions) -> Result<LoadReport, Error> {
        let file = SaveFile::open_to_load(path.as_ref(), options, &mut |_| {})?;
        self.load_file(file, options).map_err(|error| in_file(path.as_ref(), error))
    }

    /// Like [`load`](Self::load), from a stream, which is read to its end.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let save = r#"{"sinew": 1, "entities": [{"id": "0v1", "name": "Hero"}]}"#;
    /// let mut world = World::new();
    /// world.read_from(save.as_bytes())?;
    /// assert!(world.lookup("Hero").is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_from(&mut self, reader: impl Read) -> Result<(), Error> {
        self.read_from_with(reader, &LoadOptions::new()).map(drop)
    }

    /// [`read_from`](Self::read_from), with options.
    pub fn read_from_with(
        &mut self,
        mut reader: impl Read,
        options: &LoadOptions,
    ) -> Result<LoadReport, Error> {
        self.load_file(SaveFile::read_to_load(&mut reader, None, options, &mut |_| {})?, options)
    }

    /// Like [`load_with`](Self::load_with), from a save that is already open.
    pub fn load_save_file(&mut self, file: &SaveFile, options: &LoadOptions) -> Result<LoadReport, Error> {
        self.load_file(file, options)
    }

    /// A file that is given away is freed before the world grows.
    fn load_file(&mut self, file: impl Borrow<SaveFile>, options: &LoadOptions) -> Result<LoadReport, Error> {
        let registered = |kind, name: &str| self.saved_type(kind, name);
        let types = MatchedTypes::new(file.borrow(), registered, &self.registry, &self.migrations, options)?;
        let data = snapshot::build(file.borrow(), &types)?;
        let report = types.report;
        drop(file);
        self.restore_by_moving(data)?;
        // Holding on to pages that nobody else has would only cost memory.
        self.shrink_to_fit();
        Ok(report)
    }

    /// The type that a save or a delta means by a name. The library's own need no registration.
    pub(super) fn saved_type(&self, kind: Kind, name: &str) -> Option<&'static TypeInfo> {
        let own = || [Time::info(), Notes::info(), SceneIndex::info()].into_iter();
        self.registry.find(kind, name).or_else(|| own().find(|own| (own.kind, own.name) == (kind, name)))
    }

    /// Takes the world from where a [`Delta`] starts to where it ends, as a [`restore`](Self::restore) of the later
    /// snapshot would. It takes a snapshot, and costs the rows and pages that the delta touches.
    ///
    /// Fails with [`WrongBase`](Error::WrongBase) unless the world's [`state_hash`](Self::state_hash) is the delta's
    /// start. Reading events or changes moves a world on, except in a [local schedule](crate::Schedule::local). The
    /// delta's types must be [registered](Self::register), but for those that [bring their
    /// definitions](Self::accept_definitions).
    ///
    /// The delta may come from anyone. It is held to every rule that a save is, and on any error the world is untouched.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let (mut server, mut mirror) = (World::new(), World::new());
    /// let before = server.snapshot()?;
    /// let hero = server.spawn(());
    /// let delta = before.delta(&server.snapshot()?)?;
    ///
    /// mirror.apply_delta(&delta)?;
    /// assert!(mirror.contains(hero));
    /// assert!(matches!(mirror.apply_delta(&delta), Err(Error::WrongBase { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn apply_delta(&mut self, delta: &Delta) -> Result<(), Error> {
        let base = self.snapshot()?;
        self.restore(&self.state_after(&base.0, delta)?)
    }

    /// The state that a delta leads to from `base`, read with this world's types. The world stays as it is.
    ///
    /// A mirror that has moved past the delta's start restores this. Going back to `base` first would drop the local
    /// components of every entity that is newer. It fails as [`apply_delta`](Self::apply_delta) does, and costs
    /// that and the pages of names and links in which the world differs from `base`.
    pub fn snapshot_after(&self, base: &Snapshot, delta: &Delta) -> Result<Snapshot, Error> {
        for info in base.0.types() {
            if let Some(own) = self.saved_type(info.kind, info.name).filter(|&own| own != info) {
                return Err(crate::types::clash(own, info));
            }
        }
        self.state_after(&base.0, delta)
    }

    /// Applies a delta that starts from the empty world, wherever this one is.
    pub(super) fn apply_keyframe(&mut self, delta: &Delta) -> Result<(), Error> {
        self.restore(&self.state_after(&SnapshotData::default(), delta)?)
    }

    fn state_after(&self, base: &SnapshotData, delta: &Delta) -> Result<Snapshot, Error> {
        let found = base.state_hash()?;
        if found != delta.start_hash() {
            return Err(Error::WrongBase { expected: delta.start_hash(), found });
        }
        delta::apply(&delta.0, base, self)
    }

    /// What [`Snapshot::state_hash`](crate::Snapshot::state_hash) would give for a snapshot of the world. It costs and
    /// fails as [`checksum`](Self::checksum) does, with the events that are held.
    pub fn state_hash(&self) -> Result<u64, Error> {
        self.with_shared_data(|data| data.state_hash())
    }

    /// Makes a component type known by its stable name, so that saves which name it can be loaded.
    /// Saving needs no registration. It lasts through `restore`, `load` and `clear`, and may be repeated.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health(i32);
    ///
    /// let save = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Health": 9}}]}"#;
    /// let mut world = World::new();
    /// assert!(world.read_from(save.as_bytes()).is_err());
    /// world.register::<Health>();
    /// world.read_from(save.as_bytes())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If another component in this world has the same stable name.
    pub fn register<T: Component>(&mut self) -> Registration<'_> {
        self.register_type(T::info())
    }

    /// [`register`](Self::register) for a relation.
    pub fn register_relation<R: Relation>(&mut self) -> Registration<'_> {
        self.register_type(R::info())
    }

    /// [`register`](Self::register) for a resource.
    pub fn register_resource<R: Resource>(&mut self) -> Registration<'_> {
        self.register_type(R::info())
    }

    /// [`register`](Self::register) for an event. A save names each event type that has a reader.
    pub fn register_event<E: Event>(&mut self) -> Registration<'_> {
        self.register_type(E::info())
    }

    /// Whether a save, delta or replay may add a type that the world lacks, by bringing its
    /// [definition](crate::reflect::Definition). They may by default. If not, such a type counts as unregistered.
    ///
    /// Turn it off in a world that reads bytes from strangers. A definition keeps its name for good, so the program's
    /// first use of a Rust type of that name would panic.
    ///
    /// ```
    /// # use sinew::{prelude::*, reflect::Fields};
    /// let (mut server, mut mirror) = (World::new(), World::new());
    /// let (before, hero) = (server.snapshot()?, server.spawn(()));
    /// server.define_component("Cursed", &Fields::default())?;
    /// server.insert_json(hero, "Cursed", "null")?;
    ///
    /// mirror.accept_definitions(false);
    /// let refused = mirror.apply_delta(&before.delta(&server.snapshot()?)?);
    /// assert!(matches!(refused, Err(Error::Unregistered { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn accept_definitions(&mut self, accept: bool) {
        self.registry.accepts_definitions = accept;
    }

    fn register_type(&mut self, info: &'static TypeInfo) -> Registration<'_> {
        self.registry.add(info);
        Registration { migrations: &mut self.migrations, info }
    }

    /// A 64-bit hash of the entities, the free list, every order, names, relations, and the values of
    /// components and resources. Equal worlds agree in every process and on every machine that runs the
    /// same version of Sinew. It costs the pages written since the last snapshot or restore, and every value that is
    /// not `Copy`, which may have changed through `&T`. A snapshot's checksum costs only its new pages.
    ///
    /// Values are hashed through serde, fields by position, maps in any order and NaNs alike. A `HashSet` is a list
    /// to serde and has no fixed order, so use a `BTreeSet`. Events, what readers have seen, and transient
    /// data do not count.
    ///
    /// Fails, naming the type, if something stored has fields but is not `Serialize`.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health(i32);
    ///
    /// let mut ours = World::new();
    /// let mut theirs = World::new();
    /// ours.spawn(Health(9));
    /// assert_ne!(ours.checksum()?, theirs.checksum()?);
    /// theirs.spawn(Health(9));
    /// assert_eq!(ours.checksum()?, theirs.checksum()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn checksum(&self) -> Result<u64, Error> {
        self.with_shared_data(|data| data.checksum())
    }
}
