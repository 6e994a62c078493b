//! Reading from an ancestor, and passing values down, in trees of several shapes.

use crate::clock::Clock;
use crate::libraries::{Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Roots with 99 children each.
    Wide,
    /// One tree, with four children to a node.
    Bushy,
    /// Chains of 100.
    Deep,
    /// Each node under any earlier one, spawned in no order.
    Scattered,
}

impl Shape {
    /// A parent's number is lower than its child's.
    fn parent(self, node: usize) -> Option<usize> {
        let is_root = node.is_multiple_of(100);
        match self {
            Shape::Wide => (!is_root).then(|| node / 100 * 100),
            Shape::Bushy => node.checked_sub(1).map(|earlier| earlier / 4),
            Shape::Deep => (!is_root).then(|| node - 1),
            Shape::Scattered => (!is_root).then(|| (mix(3, node as u64) % node as u64) as usize),
        }
    }

    /// What `up` looks for. The roots have it, and where trees are deeper than one link, so does one node in four.
    fn rotation(self, node: usize) -> Option<Rotation> {
        let has_one =
            self.parent(node).is_none() || self != Shape::Wide && mix(5, node as u64).is_multiple_of(4);
        has_one.then(|| spinner(node).1)
    }
}

/// What happens before each pass.
#[derive(Clone, Copy, PartialEq)]
enum Churn {
    Still,
    /// The last node moves to another parent.
    OneLink,
    /// An entity that is no node is spawned and despawned.
    Elsewhere,
    /// For every 300 nodes, one moves to another parent, one gains or loses a tag, and a leaf is replaced.
    Busy,
}

/// One change, to nodes that are given by number. Those after the trees' own are short-lived leaves.
#[derive(Clone, Copy)]
enum Edit {
    Move {
        child: usize,
        parent: usize,
    },
    ToggleTag(usize),
    /// Spawns and despawns an entity that is no node.
    Passer,
    /// Despawns the leaf if there is one, and spawns another.
    Replace {
        leaf: usize,
        parent: usize,
    },
}

#[derive(Clone, Copy)]
struct Trees {
    shape: Shape,
    nodes: usize,
    churn: Churn,
}

impl Trees {
    /// Spawns the nodes, and gives them by number, with each child and its parent, parents first.
    fn build<Id: Copy>(
        self,
        mut spawn: impl FnMut(Mover, Option<Rotation>) -> Id,
    ) -> (Vec<Id>, Vec<[Id; 2]>) {
        let (shape, nodes) = (self.shape, (0..self.nodes).collect());
        let order: Vec<usize> = if shape == Shape::Scattered { shuffled(nodes) } else { nodes };
        let mut spawned: Vec<_> =
            order.into_iter().map(|node| (node, spawn(mover(node), shape.rotation(node)))).collect();
        spawned.sort_by_key(|&(node, _)| node);
        let ids: Vec<Id> = spawned.into_iter().map(|(_, id)| id).collect();
        let links = (0..self.nodes).filter_map(|node| Some([ids[node], ids[shape.parent(node)?]])).collect();
        (ids, links)
    }

    /// The next frame's changes. A parent's number stays lower than its child's.
    fn edit(self, frame: &mut usize, mut apply: impl FnMut(Edit)) {
        *frame += 1;
        if self.churn == Churn::OneLink {
            apply(Edit::Move { child: self.nodes - 1, parent: *frame % 2 * 100 });
        }
        if self.churn == Churn::Elsewhere {
            apply(Edit::Passer);
        }
        let count = if self.churn == Churn::Busy { self.nodes / 300 } else { 0 };
        for at in 0..count {
            let random =
                |salt| (mix(mix(salt, (*frame * count + at) as u64), 1) % self.nodes as u64) as usize;
            let child = random(1);
            let cousin = child.saturating_sub(100 * (1 + *frame % 7));
            // It joins the family of an earlier node, so that the trees keep their shape.
            if let Some(parent) = self.shape.parent(child).and(self.shape.parent(cousin)) {
                apply(Edit::Move { child, parent });
            }
            apply(Edit::ToggleTag(random(2)));
            apply(Edit::Replace { leaf: self.nodes + (*frame - 1) % 3 * count + at, parent: random(3) });
        }
    }
}

/// Overwrites an item and gives the old one, or adds one at the end.
fn put<T>(items: &mut Vec<T>, at: usize, item: T) -> Option<T> {
    if at < items.len() {
        return Some(std::mem::replace(&mut items[at], item));
    }
    items.push(item);
    None
}

/// The loop body of `up`.
#[inline(always)]
fn turn(position: &mut Position, rotation: &Rotation) {
    position.0 += rotation.0;
}

/// The loop body of `cascade`, for a node that has a parent.
#[inline(always)]
fn place(position: &mut Position, offset: &Velocity, mut parent: Position) {
    parent.0 += offset.0;
    *position = parent;
}

/// Adds a case to the row of each shape.
macro_rules! for_shapes {
    ($registry:ident, up, $variant:literal, $pass:expr) => {
        for_shapes!($registry, $variant, $pass;
            UpWide Wide Still, UpBushy Bushy Still, UpDeep Deep Still, UpScattered Scattered Still,
            UpChurn Wide OneLink, UpChurnBushy Bushy OneLink, UpChurnDeep Deep OneLink, UpChurnScattered Scattered OneLink,
            UpElsewhere Wide Elsewhere, UpSmall Bushy OneLink, UpBusy Wide Busy, UpBusyDeep Deep Busy)
    };
    ($registry:ident, nearest, $variant:literal, $pass:expr) => {
        for_shapes!($registry, $variant, $pass; Nearest Wide Still, NearestChurn Wide OneLink)
    };
    ($registry:ident, cascade, $variant:literal, $pass:expr) => {
        for_shapes!($registry, $variant, $pass;
            CascadeWide Wide Still, CascadeBushy Bushy Still, CascadeDeep Deep Still, CascadeScattered Scattered Still,
            CascadeChurn Wide OneLink, CascadeChurnBushy Bushy OneLink, CascadeChurnDeep Deep OneLink,
            CascadeChurnScattered Scattered OneLink, CascadeSmall Bushy OneLink, CascadeBusy Wide Busy,
            CascadeBusyBushy Bushy Busy, CascadeBusyScattered Scattered Busy, CascadeBusySmall Bushy Busy)
    };
    ($registry:ident, $variant:literal, $pass:expr; $($row:ident $shape:ident $churn:ident),*) => {{
        $($registry.add(W::$row, $variant, |clock| {
            run(clock, Trees { shape: Shape::$shape, nodes: W::$row.spec().units, churn: Churn::$churn }, $pass)
        });)*
    }};
}

pub fn register(registry: &mut Registry) {
    on_sinew::register(registry.library(SINEW));
    #[cfg(feature = "hecs")]
    on_hecs::register(registry.library("hecs"));
    #[cfg(feature = "bevy_ecs")]
    on_bevy::register(registry.library("bevy_ecs"));
}

mod on_sinew {
    use super::*;
    use sinew::Nearest;
    use sinew::prelude::*;

    fn run(clock: &mut Clock, trees: Trees, pass: fn(&mut World)) -> u64 {
        let mut world = World::new();
        let (mut ids, links) = trees.build(|(position, offset), rotation| match rotation {
            Some(rotation) => world.spawn((position, offset, rotation)),
            None => world.spawn((position, offset)),
        });
        links.iter().for_each(|&[child, parent]| world.relate(child, ChildOf, parent).unwrap());
        let mut frame = 0;
        clock.repeat(|| {
            trees.edit(&mut frame, |edit| match edit {
                Edit::Move { child, parent } => world.relate(ids[child], ChildOf, ids[parent]).unwrap(),
                Edit::ToggleTag(node) => {
                    if world.remove::<Tag0>(ids[node]).is_none() {
                        world.insert(ids[node], Tag0).unwrap();
                    }
                }
                Edit::Passer => {
                    let passer = world.spawn(Charge(1.0));
                    world.despawn(passer).unwrap();
                }
                Edit::Replace { leaf, parent } => {
                    let new = world.spawn(mover(leaf));
                    world.relate(new, ChildOf, ids[parent]).unwrap();
                    put(&mut ids, leaf, new).into_iter().for_each(|old| world.despawn(old).unwrap());
                }
            });
            pass(&mut world);
        });
        checksum(world.query::<&Position>().iter())
    }

    fn up(world: &mut World) {
        world.query_mut::<(&mut Position, Up<Rotation>)>().for_each(|(own, above)| turn(own, above));
    }

    fn up_in_a_for_loop(world: &mut World) {
        for (own, above) in world.query_mut::<(&mut Position, Up<Rotation>)>() {
            turn(own, above);
        }
    }

    fn nearest(world: &mut World) {
        world.query_mut::<(&mut Position, Nearest<Rotation>)>().for_each(|(own, shared)| turn(own, shared));
    }

    fn cascade(world: &mut World) {
        world.query_mut::<(&mut Position, &Velocity)>().cascade::<ChildOf>(|(own, offset), parent| {
            if let Some((parent, _)) = parent {
                place(own, offset, *parent);
            }
        });
    }

    pub fn register(registry: &mut Registry) {
        for_shapes!(registry, up, "for_each", up);
        for_shapes!(registry, up, "for loop", up_in_a_for_loop);
        for_shapes!(registry, nearest, "for_each", nearest);
        for_shapes!(registry, cascade, "cascade", cascade);
    }
}

/// hecs has no relations. Each child holds its parent, and the game keeps a list of the links, parents first.
#[cfg(feature = "hecs")]
mod on_hecs {
    use super::*;
    use hecs::{Entity, World};

    struct Parent(Entity);

    fn run(clock: &mut Clock, trees: Trees, pass: fn(&mut World, &[[Entity; 2]])) -> u64 {
        let mut world = World::new();
        let (mut ids, links) = trees.build(|(position, offset), rotation| match rotation {
            Some(rotation) => world.spawn((position, offset, rotation)),
            None => world.spawn((position, offset)),
        });
        links.iter().for_each(|&[child, parent]| world.insert_one(child, Parent(parent)).unwrap());
        // No edit puts a child before its parent, so the list is kept right in constant time.
        let (roots, mut links) = (trees.nodes - links.len(), links);
        let place_of = |node: usize| node - roots.min(node / 100 + 1);
        let mut frame = 0;
        clock.repeat(|| {
            trees.edit(&mut frame, |edit| match edit {
                Edit::Move { child, parent } => {
                    world.query_one_mut::<&mut Parent>(ids[child]).unwrap().0 = ids[parent];
                    links[place_of(child)][1] = ids[parent];
                }
                Edit::ToggleTag(node) => {
                    if world.remove_one::<Tag0>(ids[node]).is_err() {
                        world.insert_one(ids[node], Tag0).unwrap();
                    }
                }
                Edit::Passer => {
                    let passer = world.spawn((Charge(1.0),));
                    world.despawn(passer).unwrap();
                }
                Edit::Replace { leaf, parent } => {
                    let (position, offset) = mover(leaf);
                    let new = world.spawn((position, offset, Parent(ids[parent])));
                    put(&mut links, place_of(leaf), [new, ids[parent]]);
                    put(&mut ids, leaf, new).into_iter().for_each(|old| world.despawn(old).unwrap());
                }
            });
            pass(&mut world, &links);
        });
        checksum(world.query_mut::<&Position>())
    }

    fn up(world: &mut World, _: &[[Entity; 2]]) {
        let above = world.view::<(Option<&Rotation>, Option<&Parent>)>();
        world.query::<(&mut Position, &Parent)>().iter().for_each(|(own, mut parent)| {
            loop {
                match above.get(parent.0).unwrap() {
                    (Some(rotation), _) => break turn(own, rotation),
                    (None, Some(next)) => parent = next,
                    (None, None) => break,
                }
            }
        });
    }

    /// For trees one link deep, as instances and their prefabs are.
    fn nearest(world: &mut World, _: &[[Entity; 2]]) {
        let shared = world.view::<&Rotation>();
        world.query::<(&mut Position, &Rotation)>().iter().for_each(|(own, rotation)| turn(own, rotation));
        let mut sharing = world.query::<(&mut Position, &Parent)>().without::<&Rotation>();
        sharing.iter().for_each(|(own, parent)| turn(own, shared.get(parent.0).unwrap()));
    }

    fn cascade(world: &mut World, links: &[[Entity; 2]]) {
        let mut nodes = world.view_mut::<(&mut Position, &Velocity)>();
        for &[child, parent] in links {
            let parent = *nodes.get_mut(parent).unwrap().0;
            let (own, offset) = nodes.get_mut(child).unwrap();
            place(own, offset, parent);
        }
    }

    pub fn register(registry: &mut Registry) {
        for_shapes!(registry, up, "view", up);
        for_shapes!(registry, nearest, "view", nearest);
        for_shapes!(registry, cascade, "list of links", cascade);
    }
}

#[cfg(feature = "bevy_ecs")]
mod on_bevy {
    use super::*;
    use bevy_ecs::prelude::*;

    fn run<Marker>(clock: &mut Clock, trees: Trees, pass: impl IntoSystem<(), (), Marker>) -> u64 {
        let mut world = World::new();
        let (mut ids, links) = trees.build(|(position, offset), rotation| match rotation {
            Some(rotation) => world.spawn((position, offset, rotation)).id(),
            None => world.spawn((position, offset)).id(),
        });
        links.iter().for_each(|&[child, parent]| _ = world.entity_mut(child).insert(ChildOf(parent)));
        let mut pass = IntoSystem::into_system(pass);
        pass.initialize(&mut world);
        let mut frame = 0;
        clock.repeat(|| {
            trees.edit(&mut frame, |edit| match edit {
                Edit::Move { child, parent } => _ = world.entity_mut(ids[child]).insert(ChildOf(ids[parent])),
                Edit::ToggleTag(node) => {
                    let mut node = world.entity_mut(ids[node]);
                    if node.take::<Tag0>().is_none() {
                        node.insert(Tag0);
                    }
                }
                Edit::Passer => {
                    let passer = world.spawn(Charge(1.0)).id();
                    assert!(world.despawn(passer));
                }
                Edit::Replace { leaf, parent } => {
                    let new = world.spawn((mover(leaf), ChildOf(ids[parent]))).id();
                    put(&mut ids, leaf, new).into_iter().for_each(|old| assert!(world.despawn(old)));
                }
            });
            pass.run((), &mut world).unwrap();
        });
        checksum(world.query::<&Position>().iter(&world))
    }

    fn up(mut nodes: Query<(&mut Position, &ChildOf)>, above: Query<(Option<&Rotation>, Option<&ChildOf>)>) {
        nodes.iter_mut().for_each(|(mut own, mut link)| {
            loop {
                match above.get(link.parent()).unwrap() {
                    (Some(rotation), _) => break turn(own.bypass_change_detection(), rotation),
                    (None, Some(next)) => link = next,
                    (None, None) => break,
                }
            }
        });
    }

    fn cascade(
        roots: Query<(&Position, &Children), Without<ChildOf>>,
        mut nodes: Query<(&mut Position, &Velocity, Option<&Children>), With<ChildOf>>,
        mut waiting: Local<Vec<(Entity, Position)>>,
    ) {
        for (&origin, children) in &roots {
            waiting.extend(children.iter().rev().map(|child| (child, origin)));
            while let Some((node, parent)) = waiting.pop() {
                let (mut own, offset, children) = nodes.get_mut(node).unwrap();
                place(own.bypass_change_detection(), offset, parent);
                if let Some(children) = children {
                    waiting.extend(children.iter().rev().map(|child| (child, *own)));
                }
            }
        }
    }

    pub fn register(registry: &mut Registry) {
        for_shapes!(registry, up, "up ChildOf", up);
        for_shapes!(registry, cascade, "down Children", cascade);
    }
}
