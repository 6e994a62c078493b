//! A seeded game that uses everything a save holds. What its readers see feeds back into its state.

use std::fmt::Write;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

use crate::support::{A, B, Ping, Sparse, SparseTag, Tag};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Bag {
    weight: f32,
    friend: Option<Entity>,
    items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Item {
    Rock,
    Note(String),
    Wand { charges: Option<Option<u64>> },
}

#[derive(Relation, Clone, Debug, Serialize, Deserialize)]
struct Likes(u8);

/// A running hash of all that the systems were shown, in order.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
struct Trace(u64);

impl Trace {
    fn note(&mut self, seen: u64) -> u64 {
        self.0 = Rng::with_seed(self.0 ^ seen).u64(..);
        self.0
    }
}

/// Each registers one type, so that a test can choose the order.
pub const REGISTRATIONS: [fn(&mut World); 9] = [
    |world| _ = world.register::<A>(),
    |world| _ = world.register::<B>(),
    |world| _ = world.register::<Bag>(),
    |world| _ = world.register::<Tag>(),
    |world| _ = world.register::<Sparse>(),
    |world| _ = world.register::<SparseTag>(),
    |world| _ = world.register_relation::<Likes>(),
    |world| _ = world.register_resource::<Trace>(),
    |world| _ = world.register_event::<Ping>(),
];

pub fn blank_world() -> World {
    let mut world = World::new();
    REGISTRATIONS.iter().for_each(|register| register(&mut world));
    world
}

fn drift(mut drifting: Query<(Mut<A>, &B)>) {
    drifting.for_each(|(mut a, b)| {
        if b.0 % 3 == 0 {
            a.0 = a.0.wrapping_add(b.0);
        }
    });
}

fn wear(mut bags: Query<&mut Bag, With<Tag>>) {
    bags.for_each(|bag| bag.weight = bag.weight * 0.9 + 0.1);
}

fn on_change(
    changed: Query<(Entity, &A), Changed<A>>,
    mut trace: ResMut<Trace>,
    mut pings: EventWriter<Ping>,
) {
    for (entity, a) in &changed {
        if trace.note(entity.to_bits()).is_multiple_of(4) {
            pings.send(Ping(a.0));
        }
    }
}

fn on_add(added: Query<Entity, Added<B>>, mut trace: ResMut<Trace>, mut commands: Commands) {
    for entity in &added {
        if trace.note(entity.to_bits()).is_multiple_of(3) {
            commands.spawn((A(1), SparseTag)).relate(ChildOf, entity);
        }
    }
}

fn on_sparse(changed: Query<Entity, Changed<Sparse>>, mut trace: ResMut<Trace>) {
    changed.into_iter().for_each(|entity| _ = trace.note(entity.to_bits()));
}

fn on_loss(mut lost: Removed<A>, mut lost_sparse: Removed<Sparse>, mut trace: ResMut<Trace>) {
    lost.read().chain(lost_sparse.read()).for_each(|entity| _ = trace.note(entity.to_bits()));
}

/// Leaves a backlog.
fn on_ping(mut pings: EventReader<Ping>, mut trace: ResMut<Trace>) {
    pings.read().take(3).for_each(|ping| _ = trace.note(ping.0 as u64));
}

fn cull(
    tagged: Query<Entity, With<SparseTag>>,
    likes: Relations<Likes>,
    mut trace: ResMut<Trace>,
    mut commands: Commands,
) {
    for entity in &tagged {
        likes.sources(entity).chain(likes.targets(entity)).for_each(|other| _ = trace.note(other.to_bits()));
        if trace.note(entity.to_bits()).is_multiple_of(9) {
            commands.despawn(entity);
        }
    }
}

/// Some of the systems in some order, each running on every frame or only now and then.
pub fn schedule(seed: u64) -> Schedule {
    let mut systems: Vec<fn(&mut Schedule) -> sinew::SystemConfig<'_>> = vec![
        |schedule| schedule.add(drift),
        |schedule| schedule.add(wear),
        |schedule| schedule.add(on_change),
        |schedule| schedule.add(on_add),
        |schedule| schedule.add(on_sparse),
        |schedule| schedule.add(on_loss),
        |schedule| schedule.add(on_ping),
        |schedule| schedule.add(cull),
    ];
    let mut rng = Rng::with_seed(seed);
    let mut schedule = Schedule::new();
    schedule.phase("fixed").fixed_step(0.03, 4);
    for _ in 0..6 + rng.usize(..3) {
        let period = rng.choice([1, 1, 2, 7]).unwrap();
        let system = systems.swap_remove(rng.usize(..systems.len()))(&mut schedule);
        let system = system.run_if(move |time: Res<Time>| time.frame().is_multiple_of(period));
        if rng.usize(..4) == 0 {
            system.in_phase("fixed");
        }
    }
    schedule
}

fn bag(rng: &mut Rng, friend: Entity) -> Bag {
    let item = |rng: &mut Rng| match rng.usize(..3) {
        0 => Item::Rock,
        1 => Item::Note(rng.choice(["", "3v1", "$some", "naïve\n"]).unwrap().to_owned()),
        _ => Item::Wand { charges: rng.choice([None, Some(None), Some(Some(u64::MAX))]).unwrap() },
    };
    let items = (0..rng.usize(..3)).map(|_| item(rng)).collect();
    Bag {
        weight: rng.choice([0.1, -0.0, 3e20, f32::INFINITY]).unwrap(),
        friend: rng.bool().then_some(friend),
        items,
    }
}

/// One random edit. A refusal, such as a cycle, is as much a part of the run as a success.
pub fn edit(world: &mut World, rng: &mut Rng) {
    let living: Vec<Entity> = world.entities().collect();
    if living.len() < 4 {
        world.spawn((A(0), B(3)));
        return;
    }
    let one = living[rng.usize(..living.len())];
    let other = living[rng.usize(..4)];
    let n = rng.i32(0..100);
    match rng.usize(..24) {
        0 | 1 => _ = world.spawn((A(n), B(n))),
        2 => _ = world.spawn((bag(rng, one), Tag, Sparse(n))),
        3 => _ = world.spawn_batch((0..n % 9).map(|n| (A(n), SparseTag))),
        4 | 5 => _ = world.despawn(one),
        6 => _ = world.insert(one, (B(n), bag(rng, other))),
        7 => _ = world.insert(one, Sparse(n)),
        8 => _ = world.remove::<A>(one),
        9 => _ = world.remove::<Sparse>(one),
        10 => world.get_mut::<A>(one).into_iter().for_each(|a| a.0 = n),
        11 | 12 => _ = world.relate(one, Likes(n as u8), other),
        13 => _ = world.relate(other, Likes(n as u8), one),
        14 => _ = world.relate(one, ChildOf, other),
        15 => _ = world.reorder::<Likes>(one, other, 0),
        16 => _ = world.unrelate::<Likes>(one, other),
        17 => _ = world.set_name(one, rng.choice(["orc", "1v1", "$elf", "é"]).unwrap()),
        18 => world.send(Ping(n)),
        19 => _ = if world.is_enabled(one) { world.disable(one) } else { world.enable(one) },
        20 => {
            let prefab = world.spawn_prefab((B(n), Sparse(n)));
            world.instantiate(prefab).unwrap();
        }
        21 => {
            // Back under an old handle, after its slot has had another occupant.
            let before = world.snapshot_of(one).unwrap();
            world.despawn(one).unwrap();
            let between = world.spawn(());
            world.despawn(between).unwrap();
            world.restore_entity(one, &before).unwrap();
        }
        22 => {
            let seen: Vec<_> = world.reader("by hand").query::<Entity, Changed<B>>().into_iter().collect();
            let trace = world.resource_mut::<Trace>().unwrap();
            seen.into_iter().for_each(|entity| _ = trace.note(entity.to_bits()));
        }
        _ => _ = world.forget_reader(rng.choice(["by hand", "main/on_ping"]).unwrap()),
    }
}

/// Plays one frame. It depends on nothing but the world, the seed and the frame's number.
pub fn play(world: &mut World, schedule: &mut Schedule, seed: u64, frame: usize) {
    if frame == 0 {
        world.insert_resource(Trace::default());
        world.set_dt(0.02);
        // Some worlds span several pages.
        world.spawn_batch((0..if seed.is_multiple_of(8) { 600 } else { 5 }).map(|n| (A(n), B(n))));
    }
    let mut rng = Rng::with_seed(seed << 32 | frame as u64);
    (0..rng.usize(..4)).for_each(|_| edit(world, &mut rng));
    schedule.run(world).unwrap();
    (0..rng.usize(..4)).for_each(|_| edit(world, &mut rng));
}

/// The world as its queries show it, with no help from saves or checksums.
pub fn describe(world: &World) -> String {
    let mut text = format!("{:?} {:?}\n", world.resource::<Trace>(), world.resource::<Time>());
    type All<'a> =
        (Entity, Option<&'a A>, Option<&'a B>, Option<&'a Bag>, Has<Tag>, Has<Disabled>, Has<Prefab>);
    for row in world.query::<All<'static>>().filter::<(Allow<Disabled>, Allow<Prefab>)>() {
        let (entity, likes) = (row.0, world.relations::<Likes>());
        let links: Vec<_> = likes.links_from(entity).chain(likes.links_to(entity)).collect();
        let kin: Vec<_> = world.sources::<ChildOf>(entity).chain(world.targets::<IsA>(entity)).collect();
        let found = world.path(entity).and_then(|path| world.lookup(&path));
        writeln!(text, "{row:?} {links:?} {kin:?} {:?} {found:?}", world.name(entity)).unwrap();
    }
    text + &format!(
        "{:?}",
        world.query::<(Entity, &Sparse, Has<SparseTag>)>().into_iter().collect::<Vec<_>>()
    )
}
