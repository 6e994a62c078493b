//! The operations, and the strategies that draw them.

use super::values::Fuse;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::select;

/// Values are drawn from few numbers, so that an index has several holders of each.
pub const NUMBERS: u8 = 4;

/// A living entity, counted from the first and wrapping round.
pub type Nth = usize;

/// A component or bundle type.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    InTable,
    InSet,
    Needy,
    EmptyInTable,
    EmptyInSet,
    TwoInTable,
    Mixed,
}

#[derive(Clone, Copy, Debug)]
pub enum Link {
    ChildOf,
    Likes,
    PartOf,
    Knows,
}

/// What can be done both directly and as a command.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Spawn(Shape, u8),
    Insert(Nth, Shape, u8),
    Remove(Nth, Shape),
    Despawn(Nth),
    Relate(Nth, Link, u8, Nth),
    /// Removes the entity's first link of that type.
    Unrelate(Nth, Link),
    Instantiate(Nth),
    CloneEntity(Nth),
    SetResource(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Watch {
    Components,
    Despawns,
    Filters,
    Links,
    Events,
}

#[derive(Clone, Debug)]
pub enum Op {
    Direct(Edit),
    Queued(Vec<Edit>),
    SpawnBatch(Shape, u8),
    SpawnPrefab(Shape, u8),
    InstantiateMany(Nth, usize),
    DespawnAllInSet,
    Clear,
    Shrink,
    Observe(Watch),
    Send(u8),
    Trigger(Nth, u8),
    RemoveResource,
    LendResource,
    ReadChanges,
    Find(u8),
    RunSystems,
    Snapshot,
    DropSnapshot(usize),
    Restore(usize),
    RestoreEntity(usize, Nth),
    /// Takes a snapshot of one entity, despawns it and brings it back.
    Revive(Nth),
    Diff(usize),
    ReplaceWorld,
    #[cfg(feature = "serde")]
    Save(sinew::Format),
    #[cfg(feature = "serde")]
    Load,
    #[cfg(feature = "serde")]
    Checksum,
}

fn nth() -> impl Strategy<Value = Nth> {
    prop_oneof![0..4_usize, 0..1000_usize]
}

fn shape() -> impl Strategy<Value = Shape> {
    use Shape::*;
    select(&[InTable, InSet, Needy, EmptyInTable, EmptyInSet, TwoInTable, Mixed, Mixed][..])
}

fn edit() -> impl Strategy<Value = Edit> {
    use Edit::*;
    let number = || 0..NUMBERS;
    let link = || select(&[Link::ChildOf, Link::ChildOf, Link::Likes, Link::PartOf, Link::Knows][..]);
    prop_oneof![
        4 => (shape(), number()).prop_map(|(shape, number)| Spawn(shape, number)),
        6 => (nth(), shape(), number()).prop_map(|(entity, shape, number)| Insert(entity, shape, number)),
        3 => (nth(), shape()).prop_map(|(entity, shape)| Remove(entity, shape)),
        3 => nth().prop_map(Despawn),
        8 => (nth(), link(), number(), nth()).prop_map(|(from, link, number, to)| Relate(from, link, number, to)),
        2 => (nth(), link()).prop_map(|(from, link)| Unrelate(from, link)),
        2 => nth().prop_map(Instantiate),
        2 => nth().prop_map(CloneEntity),
        1 => number().prop_map(SetResource),
    ]
}

pub fn op() -> impl Strategy<Value = Op> {
    use Op::*;
    let number = || 0..NUMBERS;
    let snapshot = || 0..3_usize;
    let watch =
        select(&[Watch::Components, Watch::Despawns, Watch::Filters, Watch::Links, Watch::Events][..]);
    let op = prop_oneof![
        60 => edit().prop_map(Direct),
        8 => vec(edit(), 1..6).prop_map(Queued),
        4 => (shape(), 0..8_u8).prop_map(|(shape, count)| SpawnBatch(shape, count)),
        2 => (shape(), number()).prop_map(|(shape, number)| SpawnPrefab(shape, number)),
        2 => (nth(), 0..4_usize).prop_map(|(prefab, count)| InstantiateMany(prefab, count)),
        2 => select(vec![DespawnAllInSet, DespawnAllInSet, Clear, ReplaceWorld]),
        2 => Just(Shrink),
        4 => watch.prop_map(Observe),
        2 => number().prop_map(Send),
        2 => (nth(), number()).prop_map(|(entity, number)| Trigger(entity, number)),
        2 => select(vec![RemoveResource, LendResource]),
        2 => Just(ReadChanges),
        4 => number().prop_map(Find),
        4 => Just(RunSystems),
        6 => Just(Snapshot),
        1 => snapshot().prop_map(DropSnapshot),
        5 => snapshot().prop_map(Restore),
        4 => (snapshot(), nth()).prop_map(|(from, entity)| RestoreEntity(from, entity)),
        2 => nth().prop_map(Revive),
        1 => snapshot().prop_map(Diff),
    ];
    #[cfg(feature = "serde")]
    let op = prop_oneof![
        12 => op,
        1 => select(vec![Save(sinew::Format::Json), Save(sinew::Format::Binary), Load, Load, Checksum]),
    ];
    op
}

/// Most fuses are short, as most operations are. `longest` should reach the end of one on the whole world.
pub fn fuse(longest: u32) -> impl Strategy<Value = Option<Fuse>> {
    let after = prop_oneof![4 => 0..3_u32, 2 => 0..12_u32, 1 => 0..longest];
    (any::<bool>(), after, weighted(0.3))
        .prop_map(|(is_set, after, only_drops)| is_set.then_some(Fuse { after, only_drops }))
}
