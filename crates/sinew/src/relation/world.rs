//! The world's calls for links, names and scopes.

use super::edit::{self, Leaving, movable_link};
use super::{Call, End, Entities, Name, Relations, check_path, fault_in_name};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Bundle, Column, DynamicBundle, Hierarchy, Relation};
use crate::types::{ChildOf, Module};
use crate::world::World;

impl World {
    /// Links `source` to `target`, last in both their lists. If they are linked already, it only replaces
    /// the value. An exclusive relation drops the source's previous link.
    ///
    /// It takes constant time. The check of an acyclic relation adds the smaller of what is below the
    /// source and what is above the target.
    ///
    /// Fails, and changes nothing, on a dead entity, a cycle, or a new sibling of the same name.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Relation)]
    /// struct Owes(u32);
    ///
    /// let mut world = World::new();
    /// let [hero, smith] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(hero, Owes(30), smith)?;
    /// assert!(world.sources::<Owes>(smith).eq([hero]));
    /// assert_eq!(world.relation::<Owes>(hero, smith).unwrap().0, 30);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: Entity, relation: R, target: Entity) -> Result<(), Error> {
        let (from, to) = (source.slot(), target.slot());
        // An entity without links of this relation closes no cycle and replaces nothing.
        if self.contains(source)
            && self.contains(target)
            && (self.observers.is_empty() || !self.observers.concern(R::info()))
            && self.names.get(from).is_none()
            && let Some(links) = self.links.get_mut(R::type_index())
            && links.is_free_for(from, to)
        {
            links.values.push(relation);
            links.attach(from, to);
            return Ok(());
        }
        edit::relate(self, source, relation, target)
    }

    /// Breaks the link from `source` to `target` in constant time, and returns its value; `None` if there
    /// was no such link.
    ///
    /// Fails, and changes nothing, only where a child would become a root with the name of another root.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<Option<R>, Error> {
        if !self.relations::<R>().contains(source, target) {
            return Ok(None);
        }
        if R::info() == ChildOf::info() {
            self.directory().check_name_fits(source, None)?;
        }
        self.operation(|world| {
            Ok(edit::unlink(
                world,
                R::info(),
                [source.slot(), target.slot()],
                Leaving::Both,
                Column::swap_remove,
            ))
        })
    }

    /// Moves `source` to this position among the sources of `target`, or to the end if there are fewer:
    /// for `ChildOf`, it reorders a parent's children. It costs the position. A `symmetric` relation keeps its own
    /// order, and gives an error.
    pub fn reorder<R: Relation>(
        &mut self,
        source: Entity,
        target: Entity,
        position: usize,
    ) -> Result<(), Error> {
        let link = movable_link::<R>(self, source, target)?;
        let links = self.links.of(R::info());
        let mut others =
            links.list(target.slot(), End::Target).map(|(other, _)| other).filter(|&other| other != link);
        let next = if position < links.len() { others.nth(position) } else { None };
        links.reorder(link, next);
        Ok(())
    }

    /// Moves `source` to just before `sibling` among the sources of `target`, in constant time.
    pub fn reorder_before<R: Relation>(
        &mut self,
        source: Entity,
        target: Entity,
        sibling: Entity,
    ) -> Result<(), Error> {
        let link = movable_link::<R>(self, source, target)?;
        let next = movable_link::<R>(self, sibling, target)?;
        self.links.of(R::info()).reorder(link, Some(next));
        Ok(())
    }

    /// The links of one relation, to read. The methods below are short for its methods.
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        Relations::new(self.storage.slots(), &self.links)
    }

    /// The value of the link from `source` to `target`. Constant time.
    pub fn relation<R: Relation>(&self, source: Entity, target: Entity) -> Option<&R> {
        self.relations().get(source, target)
    }

    /// Like [`relation`](Self::relation), to change the value.
    pub fn relation_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        let link = self.links.find(R::type_index(), self.storage.slots(), source, target)?;
        Some(self.links.get_mut(R::type_index())?.values.get_mut(link.index()))
    }

    /// Whom `source` links to, oldest link first.
    pub fn targets<R: Relation>(&self, source: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        self.relations::<R>().targets(source)
    }

    /// The first of `source`'s targets: for an exclusive relation, the only one.
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.relations::<R>().target(source)
    }

    /// Who links to `target`, in their order: for `ChildOf`, its children.
    pub fn sources<R: Relation>(&self, target: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        self.relations::<R>().sources(target)
    }

    /// The entity's target, that one's target and so on, nearest first.
    pub fn ancestors<R: Hierarchy>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.relations::<R>().ancestors(entity)
    }

    /// Everything below the entity, depth first and in order, each before its own descendants.
    pub fn descendants<R: Hierarchy>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.relations::<R>().descendants(entity)
    }

    /// [Disables](Self::disable) an entity and all its descendants by `ChildOf`.
    pub fn disable_tree(&mut self, root: Entity) -> Result<(), Error> {
        self.for_tree(root, World::disable)
    }

    /// [Enables](Self::enable) an entity and all its descendants by `ChildOf`.
    pub fn enable_tree(&mut self, root: Entity) -> Result<(), Error> {
        self.for_tree(root, World::enable)
    }

    fn for_tree(
        &mut self,
        root: Entity,
        change: fn(&mut World, Entity) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let tree: Vec<_> = std::iter::once(root).chain(self.descendants::<ChildOf>(root)).collect();
        self.operation(|world| tree.into_iter().try_for_each(|entity| change(world, entity)))
    }

    /// Runs `build`, and makes whatever it spawns or instantiates a child of `parent`. Scopes nest.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let items = world.module("game.items")?;
    /// let potion = world.scope(items, |world| world.spawn_prefab(()))?;
    /// world.set_name(potion, "Potion")?;
    /// assert_eq!(world.lookup("game.items.Potion"), Some(potion));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scope<T>(&mut self, parent: Entity, build: impl FnOnce(&mut World) -> T) -> Result<T, Error> {
        self.living(parent)?;
        let call = Call::default();
        self.scopes.enter(Some(parent), &call);
        let built = build(self);
        drop(call);
        self.scopes.forget_ended();
        Ok(built)
    }

    /// Spawns a child of `parent`, which observers see with its link in place. Fails if `parent` is dead.
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity, Error> {
        self.scope(parent, |world| world.spawn(bundle))
    }

    /// Names an entity, or renames it. A name is any text without a dot that is not empty and does not
    /// start with `#`. It is case-sensitive, and unique among the children of a parent and among roots.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// let mut world = World::new();
    /// let hero = world.spawn(());
    /// world.set_name(hero, "Hero")?;
    /// assert_eq!(world.lookup("Hero"), Some(hero));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_name(&mut self, entity: Entity, name: &str) -> Result<(), Error> {
        let index = self.living(entity)?;
        if let Some(reason) = fault_in_name(name) {
            return Err(Error::BadPath { path: name.to_owned(), reason });
        }
        let parent = self.links.parent(index);
        self.directory().check_name_free(entity, parent, name)?;
        self.names.set(index, Name { parent, text: name.into() });
        Ok(())
    }

    /// Takes an entity's name away, and says whether it had one.
    pub fn remove_name(&mut self, entity: Entity) -> bool {
        let had_name = self.name(entity).is_some();
        if had_name {
            self.names.remove(entity.slot());
        }
        had_name
    }

    /// The entity's own name.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.directory().name(entity)
    }

    /// The names from the root down to a living entity, joined by dots. An entity without a name appears
    /// as its handle, as in `#3v1`, which [`lookup`](Self::lookup) also reads.
    pub fn path(&self, entity: Entity) -> Option<String> {
        self.directory().path(entity)
    }

    /// The entity at a path such as `game.monsters.Goblin`, from the roots. One hash look-up a step.
    pub fn lookup(&self, path: &str) -> Option<Entity> {
        self.directory().lookup(path)
    }

    /// The entity at a path below `parent`.
    pub fn lookup_in(&self, parent: Entity, path: &str) -> Option<Entity> {
        self.directory().lookup_in(parent, path)
    }

    /// The entity at this path, from the roots. Steps that do not exist yet are made, tagged [`Module`].
    pub fn module(&mut self, path: &str) -> Result<Entity, Error> {
        check_path(path)?;
        self.operation(|world| {
            let reached = path.split('.').fold(None, |parent, name| {
                world.names.holder(parent, name).or_else(|| {
                    let module = world.storage.spawn_dynamic(&mut DynamicBundle::of(Module));
                    edit::place(&mut world.links, &mut world.names, module, parent, Some(name.into()));
                    world.announce_birth(world.storage.slots().entity(module));
                    Some(module)
                })
            });
            Ok(world.storage.slots().entity(reached.expect("a path has a step")))
        })
    }

    pub(crate) fn directory(&self) -> Entities<'_> {
        Entities::new(&self.storage, &self.links, &self.names)
    }
}
