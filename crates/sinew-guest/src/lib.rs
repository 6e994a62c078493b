//! A small game, built both as an ordinary library and as a dynamic one.
//!
//! A test that links the first and loads the second has two copies of Sinew and of these types. It can run each of
//! the [`ACCESSES`] in either copy, on a game that either made.

use ecs::prelude::*;
use ecs::reflect::View;
use serde::{Deserialize, Serialize};
use std::panic::{catch_unwind, AssertUnwindSafe};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Gold(u64);
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Title(String);
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(sparse)]
struct Burning(u8);
#[derive(Component, Clone, Debug)]
struct Hero;
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Heir {
    gen: u8,
}
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(clone, serde)]
struct Spare<T>(T);
#[derive(Relation, Clone, Debug, Serialize, Deserialize)]
struct Owes(u32);
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
struct Bank(u64);
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
struct Paid(u32);
#[derive(Bundle, Debug)]
struct Noble(Gold, Title);

/// All that a host might hand to a dynamic library.
pub struct Game {
    /// The game's state.
    pub world: World,
    /// Its state at the start.
    pub start: Snapshot,
    schedule: Schedule,
    hero: Entity,
    squire: Entity,
    prefab: Entity,
}

fn earn(mut purses: Query<&mut Gold>, mut bank: ResMut<Bank>) {
    purses.for_each(|gold| gold.0 += 1);
    bank.0 -= 1;
}

impl Default for Game {
    fn default() -> Game {
        let mut world = World::new();
        let hero = world.spawn((Noble(Gold(7), Title("Sir".into())), Burning(2), Hero, Spare(1_u8)));
        let squire = world.spawn((Gold(3), Heir { gen: 2 }));
        let prefab = world.spawn_prefab(Gold(1));
        world.relate(squire, Owes(4), hero).unwrap();
        world.relate(squire, ChildOf, hero).unwrap();
        world.set_name(hero, "Hero").unwrap();
        world.insert_resource(Bank(100));
        world.reader("till").events::<Paid>().count();
        world.send(Paid(5));
        let mut schedule = Schedule::new();
        schedule.add(earn);
        Game { start: world.snapshot().unwrap(), world, schedule, hero, squire, prefab }
    }
}

/// Something to do with a game, and its source. It gives its answer as text.
pub type Access = (&'static str, fn(&mut Game) -> String);

macro_rules! accesses {
    ($game:ident: $($access:expr;)*) => {
        /// Ways into a world, through each of its stores.
        pub const ACCESSES: &[Access] = &[$((stringify!($access), |$game| format!("{:?}", $access))),*];
    };
}

accesses! { game:
    game.world.get::<Gold>(game.hero);
    game.world.get::<Burning>(game.hero);
    game.world.has::<Hero>(game.hero);
    game.world.get_mut::<Gold>(game.hero).map(|gold| gold.0 += 1);
    game.world.resource::<Bank>();
    game.world.resource_mut::<Bank>().map(|bank| bank.0 += 1);
    game.world.remove_resource::<Bank>();
    game.world.take::<Noble>(game.hero);
    game.world.relation::<Owes>(game.squire, game.hero);
    game.world.target::<ChildOf>(game.squire);
    game.world.path(game.squire);
    game.world.lookup("Hero");
    game.world.get::<Spare<u8>>(game.hero);
    game.world.query::<&Gold>().iter().collect::<Vec<_>>();
    game.world.query_mut::<&mut Gold>().for_each(|gold| gold.0 += 1);
    game.world.query_one::<(&Title, &Burning)>(game.hero);
    game.world.spawn(());
    game.world.spawn(Gold(9));
    game.world.spawn((Burning(9), Hero));
    game.world.spawn_batch([Gold(8), Gold(9)]).len();
    game.world.insert(game.squire, Title("Page".into()));
    game.world.insert(game.squire, Burning(1));
    game.world.remove::<Noble>(game.hero);
    game.world.remove::<Burning>(game.hero);
    game.world.remove_by_stable_name(game.hero, "Gold");
    game.world.insert_json(game.hero, "Gold", "11");
    game.world.despawn(game.hero);
    game.world.despawn(game.prefab);
    game.world.despawn_all::<With<Gold>>();
    game.world.clear();
    game.world.instantiate(game.prefab);
    game.world.clone_entity(game.hero);
    game.world.disable_tree(game.hero);
    game.world.set_name(game.squire, "Squire");
    game.world.module("game.items");
    game.world.relate(game.hero, Owes(1), game.squire);
    game.world.unrelate::<Owes>(game.squire, game.hero);
    game.world.insert_resource(Bank(1));
    game.world.send(Paid(6));
    game.world.reader("till").events::<Paid>().collect::<Vec<_>>();
    game.world.reader("till").query::<&Gold, Added<Gold>>().len();
    { game.world.on_add(|_, _: &Gold, _, _| {}); };
    game.world.trigger(game.hero, Paid(1));
    game.schedule.run(&mut game.world).map(|report| report.is_clean());
    { game.schedule.add(|| {}); };
    game.schedule.run(&mut Game::default().world).is_ok();
    game.world.run_once(earn).is_ok();
    { let mut own = Schedule::new(); own.add(earn); own.run(&mut game.world).is_ok() };
    { let mut buffer = CommandBuffer::new(); Commands::new(&mut buffer).spawn(Gold(2)); buffer.apply(&mut game.world).is_clean() };
    game.world.snapshot();
    game.world.restore(&game.start);
    game.world.restore(&World::from_iter([()]).snapshot().unwrap());
    game.world.restore_entity(game.hero, &game.start);
    game.world.shrink_to_fit();
    game.world.checksum();
    game.world.read_from(&br#"{"sinew": 1, "entities": [{"id": "0v1"}]}"#[..]);
    game.start.get::<Gold>(game.hero);
    game.start.get::<Burning>(game.hero);
    game.start.resource::<Bank>();
    game.start.target::<Owes>(game.squire);
    game.start.checksum();
    game.start.diff(&Game::default().start).is_empty();
    World::new().restore(&game.start);
    View::from(&game.world).query("Gold > 5").map(|found| found.entities);
}

/// Runs one of the [`ACCESSES`], or gives the message of its panic, which must not unwind into another copy.
#[allow(unsafe_code, reason = "a dynamic library's entry needs a plain name")]
#[unsafe(no_mangle)]
pub fn sinew_guest_access(number: usize, game: &mut Game) -> Result<String, String> {
    catch_unwind(AssertUnwindSafe(|| ACCESSES[number].1(game))).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(|&text| text.to_owned());
        text.or_else(|| panic.downcast_ref().cloned()).unwrap_or_default()
    })
}

/// Plays a frame of a saved game in a world of this copy's own, as after a hot reload, and saves it again.
#[allow(unsafe_code, reason = "a dynamic library's entry needs a plain name")]
#[unsafe(no_mangle)]
pub fn sinew_guest_play(save: &[u8]) -> Vec<u8> {
    // In another order than a new game's, so that the types get other numbers.
    World::new().spawn((Burning(0), Title(String::new()), Gold(0)));
    let Game { mut world, mut schedule, .. } = Game::default();
    let mut saved = Vec::new();
    world.read_from(save).unwrap();
    schedule.run(&mut world).unwrap();
    world.write_to(&mut saved, Format::Json).unwrap();
    saved
}
