//! Two peers play one game through rollbacks and loads, and one of them draws at random moments.

use super::{Hovered, Ship, Texture, run};
use crate::property::{check, sequence};
use crate::support::{A, B, Ping, Score, Sparse, SparseTag, sorted};
use proptest::prelude::{Just, Strategy, prop, prop_oneof};
use sinew::prelude::*;
use sinew::{Aspect, Edit};
use std::collections::{BTreeMap, BTreeSet};

/// What the drawing peer has learned of one type, from its readers alone.
#[derive(Default)]
struct Picture {
    by_changed: BTreeMap<Entity, i32>,
    by_added: BTreeSet<Entity>,
    /// The latest run's answers: added, changed and removed.
    news: [Vec<Entity>; 3],
}

#[derive(Resource, Default)]
#[resource(local)]
struct Screen {
    pictures: BTreeMap<&'static str, Picture>,
    heard: Vec<i32>,
}

trait Drawn: Component {
    fn number(&self) -> i32;
}

macro_rules! drawn {
    ($($name:ident: $number:expr;)*) => {$(
        impl Drawn for $name {
            fn number(&self) -> i32 {
                $number(self)
            }
        }
    )*};
}
drawn! {
    A: |it: &A| it.0;
    Sparse: |it: &Sparse| it.0;
    Texture: |it: &Texture| it.0;
    Ship: |_| 0;
    SparseTag: |_| 0;
}

fn paint<T: Drawn>(
    added: Query<Entity, Added<T>>,
    changed: Query<(Entity, &T), Changed<T>>,
    mut removed: Removed<T>,
    mut screen: ResMut<Screen>,
) {
    let picture = screen.pictures.entry(sinew::stable_name::<T>()).or_default();
    picture.news = [sorted(&added), sorted(changed.iter().map(|it| it.0)), sorted(removed.read())];
    for entity in &picture.news[2] {
        picture.by_changed.remove(entity);
        picture.by_added.remove(entity);
    }
    picture.by_added.extend(&added);
    picture.by_changed.extend(changed.iter().map(|(entity, value)| (entity, value.number())));
}

fn decorate(changed: Query<(Entity, &A), Changed<A>>, mut commands: Commands) {
    for (entity, a) in &changed {
        match a.0 % 3 {
            0 => commands.insert(entity, (Texture(a.0), Hovered)),
            _ => commands.remove::<Hovered>(entity),
        }
    }
}

/// Both schedules have the same name, and a system of this name, and must still not share its reader.
fn listen(mut pings: EventReader<Ping>, mut screen: ResMut<Screen>) {
    screen.heard.extend(pings.read().map(|ping| ping.0));
}

fn drawing() -> Schedule {
    let mut draw = Schedule::local("main");
    draw.add(listen);
    draw.add(decorate);
    draw.add(|| {}).named("hud").run_if(sinew::resource_changed::<Score>()).run_if(sinew::every_runs(2));
    draw.add(each(|texture: &mut Texture, _: &Hovered| texture.0 += 1));
    draw.add(paint::<Texture>).after("decorate");
    draw.add(paint::<A>);
    draw.add(paint::<Sparse>);
    draw.add(paint::<Ship>);
    draw.add(paint::<SparseTag>);
    draw
}

/// Folds every answer of its readers, in order, into the score.
fn game() -> Schedule {
    fn note(score: &mut Score, number: i32) {
        score.0 = score.0.wrapping_mul(31).wrapping_add(number);
    }
    fn listen(mut pings: EventReader<Ping>, mut score: ResMut<Score>) {
        pings.read().take(2).for_each(|ping| note(&mut score, ping.0));
    }
    fn watch(
        changed: Query<Entity, Or<(Changed<A>, Added<Sparse>)>>,
        mut gone: Removed<A>,
        mut score: ResMut<Score>,
    ) {
        changed.iter().chain(gone.read()).for_each(|entity| note(&mut score, entity.index() as i32));
    }
    let mut game = Schedule::new();
    game.add(listen);
    game.add(watch).run_if(sinew::every_runs(2));
    game.add(each(|a: &mut A, b: &B| a.0 += b.0 % 2));
    game
}

#[derive(Clone, Copy, Debug)]
enum Op {
    Spawn(i32),
    /// Who, what and with which value.
    Edit(usize, u8, i32),
    Send(i32),
    Play,
    Draw,
    Keep,
    /// To which kept state, whether from its bytes, and whether drawing comes just before and after.
    Return(usize, bool, bool),
    Shrink,
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        3 => (0..6).prop_map(Op::Spawn),
        10 => (0..1000_usize, 0..11_u8, 0..4).prop_map(|(who, what, value)| Op::Edit(who, what, value)),
        2 => (0..100).prop_map(Op::Send),
        2 => Just(Op::Play),
        2 => Just(Op::Draw),
        2 => Just(Op::Keep),
        3 => (0..8_usize, prop::bool::weighted(0.3), prop::bool::ANY).prop_map(|(to, load, exact)| Op::Return(to, load, exact)),
        1 => Just(Op::Shrink),
    ]
}

struct Peer {
    world: World,
    game: Schedule,
    kept: Vec<(Snapshot, Vec<u8>)>,
}

impl Peer {
    fn new(crowd: i32) -> Peer {
        let mut world = World::from_iter((0..crowd).map(A));
        world.insert_resource(Score(0));
        world.set_dt(0.25);
        let mut peer = Peer { world, game: game(), kept: Vec::new() };
        peer.perform(Op::Keep);
        peer
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.world.write_to(&mut bytes, Format::Binary).unwrap();
        bytes
    }

    fn perform(&mut self, op: Op) {
        let world = &mut self.world;
        match op {
            Op::Spawn(value) if value % 2 == 0 => _ = world.spawn((A(value), Ship)),
            Op::Spawn(value) => _ = world.spawn((B(value), Sparse(value))),
            Op::Edit(who, what, value) => {
                let Some(entity) = world.entities().nth(who % world.len().max(1)) else { return };
                match what {
                    0 | 1 => world.insert(entity, A(value)).unwrap(),
                    2 => world.insert(entity, B(value)).unwrap(),
                    3 => world.insert(entity, Sparse(value)).unwrap(),
                    4 => world.insert(entity, (Ship, SparseTag)).unwrap(),
                    5 => _ = world.remove::<A>(entity),
                    6 => _ = world.remove::<(Sparse, B)>(entity),
                    7 => _ = world.remove::<(Ship, SparseTag)>(entity),
                    8 => world.get_mut::<A>(entity).into_iter().for_each(|a| a.0 += value),
                    _ => world.despawn(entity).unwrap(),
                }
            }
            Op::Send(number) => world.send(Ping(number)),
            Op::Play => run(&mut self.game, world),
            Op::Draw => {}
            Op::Keep => {
                let snapshot = world.snapshot().unwrap();
                self.kept.push((snapshot, self.bytes()));
            }
            Op::Return(to, false, _) => world.restore(&self.kept[to % self.kept.len()].0).unwrap(),
            Op::Return(to, true, _) => world.read_from(&self.kept[to % self.kept.len()].1[..]).unwrap(),
            Op::Shrink => world.shrink_to_fit(),
        }
    }
}

fn picture<T: Drawn>(world: &World) -> &Picture {
    &world.resource::<Screen>().unwrap().pictures[sinew::stable_name::<T>()]
}

fn assert_is_pictured<T: Drawn>(world: &World) {
    let held = world.entities().filter_map(|entity| Some((entity, world.get::<T>(entity)?.number())));
    let held: BTreeMap<_, _> = held.collect();
    assert_eq!(picture::<T>(world).by_changed, held);
    assert!(picture::<T>(world).by_added.iter().eq(held.keys()));
}

fn assert_news_is_the_diff<T: Drawn>(world: &World, before: &Snapshot, after: &Snapshot) {
    let (diff, aspect) = (before.diff(after), Aspect::Component(sinew::stable_name::<T>()));
    let edited = |edit| {
        let is_edited =
            |&entity: &Entity| diff.differences(entity).any(|it| (it.aspect, it.edit) == (aspect, edit));
        diff.changed().filter(is_edited).collect::<Vec<_>>()
    };
    let added = sorted(diff.spawned().filter(|&entity| after.has::<T>(entity)).chain(edited(Edit::Added)));
    let changed = sorted(added.iter().copied().chain(edited(Edit::Changed)));
    let removed =
        sorted(diff.despawned().filter(|&entity| before.has::<T>(entity)).chain(edited(Edit::Removed)));
    assert_eq!(picture::<T>(world).news, [added, changed, removed]);
}

fn textures(world: &World) -> BTreeMap<Entity, i32> {
    world.query::<(Entity, &Texture)>().iter().map(|(entity, texture)| (entity, texture.0)).collect()
}

fn play(crowd: i32, ops: &[Op]) {
    let (mut blind, mut seeing) = (Peer::new(crowd), Peer::new(crowd));
    let (mut schedule, mut sent) = (drawing(), Vec::new());
    seeing.world.insert_resource(Screen::default());
    seeing.world.on_remove(|entity, _: &Hovered, _, commands| {
        commands.insert_resource(super::Camera(entity.index() as i32))
    });
    let mut draw = |world: &mut World, sent: &[i32]| {
        run(&mut schedule, world);
        assert_is_pictured::<A>(world);
        assert_is_pictured::<Sparse>(world);
        assert_is_pictured::<Ship>(world);
        assert_is_pictured::<SparseTag>(world);
        assert_is_pictured::<Texture>(world);
        assert_eq!(world.resource::<Screen>().unwrap().heard, sent);
    };
    draw(&mut seeing.world, &sent);
    for &op in ops.iter().chain(&[Op::Draw, Op::Keep]) {
        let before = matches!(op, Op::Return(_, _, true)).then(|| {
            draw(&mut seeing.world, &sent);
            blind.world.snapshot().unwrap()
        });
        let mut expected = if let Op::Return(..) = op { textures(&seeing.world) } else { BTreeMap::new() };
        let ships: BTreeSet<_> = seeing.world.query::<Entity>().filter::<With<Ship>>().iter().collect();
        blind.perform(op);
        seeing.perform(op);
        let world = &mut seeing.world;
        match op {
            Op::Send(number) => sent.push(number),
            Op::Draw => draw(world, &sent),
            Op::Keep => assert!(seeing.kept.last().unwrap().1 == blind.kept.last().unwrap().1),
            Op::Return(..) => {
                expected.retain(|&entity, _| world.contains(entity));
                for ship in
                    world.query::<Entity>().filter::<With<Ship>>().iter().filter(|it| !ships.contains(it))
                {
                    expected.entry(ship).or_insert(7);
                }
                assert_eq!(textures(world), expected);
            }
            _ => {}
        }
        if let Some(before) = before {
            draw(world, &sent);
            let after = blind.world.snapshot().unwrap();
            assert_news_is_the_diff::<A>(world, &before, &after);
            assert_news_is_the_diff::<Sparse>(world, &before, &after);
            assert_news_is_the_diff::<Ship>(world, &before, &after);
            assert_news_is_the_diff::<SparseTag>(world, &before, &after);
        }
        assert_eq!(world.resource::<Score>(), blind.world.resource());
        if crowd < 100 {
            assert_eq!(world.checksum(), blind.world.checksum());
            assert!(seeing.bytes() == blind.bytes());
        }
    }
}

#[test]
fn drawing_changes_nothing_in_the_game_and_misses_nothing_of_it() {
    check(24, sequence(op(), 70), |ops| play(4, &ops));
}

#[test]
fn so_too_where_snapshots_share_and_patch_pages() {
    check(3, sequence(op(), 70), |ops| play(1100, &ops));
}
