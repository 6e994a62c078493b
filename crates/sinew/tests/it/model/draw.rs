//! The strategies that draw steps.
//!
//! A case is drawn before it runs, so it cannot hold handles. It holds picks, such as "the second newest",
//! which name some entity whatever steps shrinking has taken away.

use super::op::{Loop, NAMES, NUMBERS, Op, Sight};
use super::oracle::Model;
use super::types::{Kind, Link, Shape};
use crate::property::sequence;
use proptest::bool::weighted;
use proptest::prelude::{BoxedStrategy, Just, Strategy, prop_oneof};
use proptest::sample::select;
use sinew::Entity;

/// How many snapshots a trial keeps.
pub const CHECKPOINTS: usize = 4;

#[derive(Clone, Debug)]
pub enum Step {
    Do(Op<Pick>),
    /// Applies, as one buffer of commands, those of the operations that have a command.
    Queue(Vec<Op<Pick>>),
    Compare {
        focus: Pick,
    },
    Snapshot {
        earlier: usize,
    },
    Restore {
        from: usize,
        into_spare: bool,
        focus: Pick,
    },
    RestoreEntity {
        from: usize,
        entity: Pick,
    },
    Replay {
        ops: Vec<Op<Pick>>,
        into_spare: bool,
    },
}

/// A place among the handles that were issued. The oldest and newest come up often, so that operations meet.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Oldest(usize),
    Newest(usize),
    Anywhere(u16),
}

#[derive(Clone, Copy, Debug)]
pub enum Pick {
    /// The first living entity from this handle on, if there is one.
    Living(Place),
    MaybeDead(Place),
}

impl Pick {
    pub const FIRST: Pick = Pick::Living(Place::Oldest(0));

    pub fn resolve(self, model: &Model) -> Entity {
        let (Pick::Living(place) | Pick::MaybeDead(place)) = self;
        let count = model.issued.len();
        let handle = model.issued[match place {
            Place::Oldest(nth) => nth % count,
            Place::Newest(nth) => count - 1 - nth % count,
            Place::Anywhere(fraction) => (usize::from(fraction) * count) >> u16::BITS,
        }];
        match (self, model.things.range(handle..).next()) {
            (Pick::Living(_), Some((&living, _))) => living,
            _ => handle,
        }
    }
}

impl Op<Pick> {
    pub fn resolve(self, model: &Model) -> Op {
        use Op::*;
        let at = |pick: Pick| pick.resolve(model);
        // Two entities picked at random are seldom linked, so a link that exists goes first.
        let linked =
            |source, link, other| model.targets(link, at(source)).last().map_or(at(other), |target| target.0);
        let is_large = |root| model.plan(root).is_none() || model.tree(root).len() >= 30;
        match self {
            Spawn(kind, number) => Spawn(kind, number),
            SpawnBundle(shape, number) => SpawnBundle(shape, number),
            SpawnPrefab(shape, number) => SpawnPrefab(shape, number),
            SpawnBatch(shape, count) => SpawnBatch(shape, count),
            Insert(entity, kind, number) => Insert(at(entity), kind, number),
            InsertBundle(entity, shape, number) => InsertBundle(at(entity), shape, number),
            Remove(entity, kind) => Remove(at(entity), kind),
            RemoveBundle(entity, shape) => RemoveBundle(at(entity), shape),
            Take(entity, shape) => Take(at(entity), shape),
            Despawn(entity) => Despawn(at(entity)),
            DespawnTagged => DespawnTagged,
            Clear => Clear,
            SetTreeEnabled(root, enabled) => SetTreeEnabled(at(root), enabled),
            Write(entity, kind, number) => Write(at(entity), kind, number),
            WriteUntagged(kind, style) => WriteUntagged(kind, style),
            WriteMarked(kind) => WriteMarked(kind),
            WriteEqual(kind, number) => WriteEqual(kind, number),
            Cascade => Cascade,
            Relate(source, link, number, target) => Relate(at(source), link, number, at(target)),
            Unrelate(source, link, other) => Unrelate(at(source), link, linked(source, link, other)),
            Reorder(source, link, other, to) => Reorder(at(source), link, linked(source, link, other), to),
            WriteLink(source, number, other) => {
                WriteLink(at(source), number, linked(source, Link::Likes, other))
            }
            Name(entity, name) => Name(at(entity), name),
            Unname(entity) => Unname(at(entity)),
            // The model does not follow copies of large trees.
            Instantiate(root) | InstantiateMany(root, _) | CloneEntity(root) if is_large(at(root)) => {
                Remove(at(root), Kind::Disabled)
            }
            Instantiate(prefab) => Instantiate(at(prefab)),
            InstantiateMany(prefab, entities) => {
                InstantiateMany(at(prefab), entities / model.plan(at(prefab)).map_or(1, |parts| parts.len()))
            }
            CloneEntity(original) => CloneEntity(at(original)),
            Read(reader, kind, sight) => Read(reader, kind, sight),
            Forget(reader) => Forget(reader),
            Find(kind, number) => Find(kind, number),
            Send(number) => Send(number),
            ReadEvents => ReadEvents,
            SetScore(score) => SetScore(score),
            Shrink => Shrink,
        }
    }
}

fn pick() -> impl Strategy<Value = Pick> {
    let place = prop_oneof![
        (0..8_usize).prop_map(Place::Oldest),
        (0..8_usize).prop_map(Place::Newest),
        (0..=u16::MAX).prop_map(Place::Anywhere),
    ];
    (weighted(1.0 / 12.0), place).prop_map(|(may_be_dead, place)| {
        if may_be_dead { Pick::MaybeDead(place) } else { Pick::Living(place) }
    })
}

/// `batch` bounds how many entities one operation makes. `may_empty` allows mass despawns.
pub fn op(batch: usize, may_empty: bool) -> BoxedStrategy<Op<Pick>> {
    use Op::*;
    let number = || 0..NUMBERS;
    let shape = || select(Shape::ALL);
    // An entity is a prefab from its spawn on, or never.
    let kind = || select(&Kind::ALL[..7]);
    let data = || select(&Kind::WITH_DATA[..]);
    let link = || prop_oneof![1 => Just(Link::ChildOf), 3 => select(&Link::ALL[..])];
    let reader = || select(&["often", "often", "often", "seldom"][..]);
    let style = select(&[Loop::For, Loop::ForEach, Loop::Chunks, Loop::Parallel][..]);
    let sight = select(&[Sight::Added, Sight::Changed, Sight::Changed, Sight::Removed][..]);
    let indexed = select(&[Kind::A, Kind::Boxed, Kind::Sparse][..]);
    let mass_despawn = if may_empty { vec![DespawnTagged, DespawnTagged, Clear] } else { vec![Shrink] };
    prop_oneof![
        12 => (kind(), number()).prop_map(|(kind, number)| Spawn(kind, number)),
        24 => (shape(), number()).prop_map(|(shape, number)| SpawnBundle(shape, number)),
        8 => (shape(), number()).prop_map(|(shape, number)| SpawnPrefab(shape, number)),
        4 => (shape(), 0..=batch).prop_map(|(shape, count)| SpawnBatch(shape, count)),
        32 => (pick(), kind(), number()).prop_map(|(entity, kind, number)| Insert(entity, kind, number)),
        16 => (pick(), shape(), number()).prop_map(|(entity, shape, number)| InsertBundle(entity, shape, number)),
        28 => (pick(), kind()).prop_map(|(entity, kind)| Remove(entity, kind)),
        12 => pick().prop_map(|entity| Remove(entity, Kind::Disabled)),
        8 => (pick(), shape()).prop_map(|(entity, shape)| RemoveBundle(entity, shape)),
        8 => (pick(), shape()).prop_map(|(entity, shape)| Take(entity, shape)),
        28 => pick().prop_map(Despawn),
        1 => select(mass_despawn),
        4 => (pick(), weighted(0.67)).prop_map(|(root, enabled)| SetTreeEnabled(root, enabled)),
        16 => (pick(), data(), number()).prop_map(|(entity, kind, number)| Write(entity, kind, number)),
        4 => (data(), style).prop_map(|(kind, style)| WriteUntagged(kind, style)),
        4 => data().prop_map(WriteMarked),
        4 => (data(), number()).prop_map(|(kind, number)| WriteEqual(kind, number)),
        4 => Just(Cascade),
        60 => (pick(), link(), number(), pick()).prop_map(|(from, link, number, to)| Relate(from, link, number, to)),
        12 => (pick(), link(), pick()).prop_map(|(from, link, to)| Unrelate(from, link, to)),
        12 => (pick(), link(), pick(), 0..4_usize).prop_map(|(from, link, to, at)| Reorder(from, link, to, at)),
        4 => (pick(), number(), pick()).prop_map(|(from, number, to)| WriteLink(from, number, to)),
        16 => (pick(), select(&NAMES[..])).prop_map(|(entity, name)| Name(entity, name)),
        4 => pick().prop_map(Unname),
        12 => pick().prop_map(Instantiate),
        4 => (pick(), 0..=batch).prop_map(|(prefab, entities)| InstantiateMany(prefab, entities)),
        4 => pick().prop_map(CloneEntity),
        44 => (reader(), data(), sight).prop_map(|(reader, kind, sight)| Read(reader, kind, sight)),
        1 => reader().prop_map(Forget),
        8 => (indexed, number()).prop_map(|(kind, number)| Find(kind, number)),
        4 => number().prop_map(Send),
        2 => Just(ReadEvents),
        3 => proptest::option::of(number()).prop_map(SetScore),
        2 => Just(Shrink),
    ]
    .boxed()
}

pub fn replay(op: &BoxedStrategy<Op<Pick>>) -> impl Strategy<Value = Step> + use<> {
    (sequence(op.clone(), 12), weighted(0.25)).prop_map(|(ops, into_spare)| Step::Replay { ops, into_spare })
}

/// One step in `rarity` takes, restores or replays a snapshot, or compares everything.
pub fn step(op: &BoxedStrategy<Op<Pick>>, rarity: u32) -> impl Strategy<Value = Step> + use<> {
    let checkpoint = || 0..CHECKPOINTS;
    let common = prop_oneof![
        37 => op.clone().prop_map(Step::Do),
        3 => sequence(op.clone(), 12).prop_map(Step::Queue),
        1 => (checkpoint(), pick()).prop_map(|(from, entity)| Step::RestoreEntity { from, entity }),
    ];
    let rare = prop_oneof![
        2 => pick().prop_map(|focus| Step::Compare { focus }),
        2 => checkpoint().prop_map(|earlier| Step::Snapshot { earlier }),
        1 => (checkpoint(), weighted(0.25), pick())
            .prop_map(|(from, into_spare, focus)| Step::Restore { from, into_spare, focus }),
        1 => replay(op),
    ];
    prop_oneof![rarity - 1 => common.boxed(), 1 => rare.boxed()]
}
