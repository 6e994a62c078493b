//! One game with every feature in it, played straight on one thread and with detours on several.
//!
//! The game has scenes, a run-time type, symmetric links, a join, change readers and events. The detours draw it, roll
//! it back, and carry it to another world by a save, a delta or a replay. Each frame's save must be the same.

use crate::property::{check, sequence};
use crate::support::{Ping, Score, Sparse, on_threads};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::reflect::{DynamicQuery, DynamicRows, Fields, with_queries};
use sinew::{Delta, Join, Nearest, Recorder, Replay, SceneFile, every_runs};
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health(i32);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(no_inherit)]
struct Armour(i32);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(remap)]
struct Gun(Entity);
#[derive(Relation, Clone)]
#[relation(symmetric)]
struct Allied;
/// What is on screen.
#[derive(Component)]
#[component(local)]
struct Shown(i32);

const LEVEL: &str = r#"{"sinew_scene": 1, "entities": [
    {"name": "Tank", "prefab": true,
     "components": {"Health": 40, "Armour": 2, "Gun": {"$ref": "Tank.Turret"}},
     "children": [{"name": "Turret", "components": {"Health": 9, "Mana": {"now": 3}}}]},
    {"name": "Boss", "is_a": "Tank", "components": {"Health": 90}},
    {"is_a": "Tank", "links": [{"relation": "Allied", "target": "Boss"}]}
]}"#;

static LEVELS: LazyLock<[SceneFile; 2]> = LazyLock::new(|| {
    [LEVEL.to_owned(), LEVEL.replace("40", "25").replace(r#""now": 3"#, r#""now": 8"#)]
        .map(|text| SceneFile::parse(&text).unwrap())
});

/// It depends on the order of the join's rows.
fn heal(entities: Entities, mut health: Query<Mut<Health>>) {
    let allies =
        Join::new(|[own, ally]| [own.link::<Allied>(ally), own.has::<Health>(), ally.has::<Health>()]);
    for [own, ally] in entities.join(&allies) {
        let given = health.get_mut(ally).unwrap().0 % 3;
        health.get_mut(own).unwrap().0 += given;
    }
}

fn burn(mut burning: Query<(&mut Health, &Sparse, Option<Nearest<Armour, IsA>>)>) {
    burning.par_for_each(|(health, fire, armour)| health.0 -= fire.0 - armour.map_or(0, |armour| armour.0));
}

fn bury(hurt: Query<(Entity, &Health), Changed<Health>>, mut commands: Commands) {
    hurt.iter().filter(|(_, health)| health.0 <= 0).for_each(|(entity, _)| commands.despawn(entity));
}

fn tally(hurt: Query<&Health, Changed<Health>>, mut pings: EventReader<Ping>, mut score: ResMut<Score>) {
    let seen = hurt.iter().map(|health| health.0).chain(pings.read().map(|ping| ping.0));
    score.0 = seen.fold(score.0, |score, each| score.wrapping_mul(31).wrapping_add(each));
}

fn show(changed: Query<(Entity, &Health), Changed<Health>>, mut commands: Commands) {
    changed.iter().for_each(|(entity, health)| commands.insert(entity, Shown(health.0)));
}

struct Game {
    world: World,
    rules: Schedule,
    drawing: Schedule,
}

impl Game {
    fn new() -> Result<Game, Error> {
        let mut world = World::new();
        world.register::<Health>();
        world.register::<Armour>();
        world.register::<Gun>();
        world.register::<Sparse>();
        world.register_relation::<Allied>();
        world.register_event::<Ping>();
        world.insert_resource(Score(0));
        let mana = world.define_component("Mana", &Fields::parse(r#"{"now": "i32"}"#)?)?;
        let mut charged = DynamicQuery::new();
        let now = charged.write::<i32>(mana, "/now")?;

        let (mut rules, mut drawing) = (Schedule::new(), Schedule::local("drawing"));
        rules.add(heal);
        rules.add(burn);
        rules.add(with_queries([charged], move |mut rows: DynamicRows| rows.for_each(now, |now| *now += 1)));
        rules.add(bury);
        rules.add(tally).run_if(every_runs(2));
        drawing.add(show);
        Ok(Game { world, rules, drawing })
    }

    /// Plays a frame from the world's state and the input alone, and gives its save.
    fn play(&mut self, (action, first, second): Input) -> Result<String, Error> {
        let world = &mut self.world;
        let living: Vec<Entity> = world.query::<Entity>().filter::<With<Health>>().iter().collect();
        let pick = |number: usize| living.get(number % living.len().max(1)).copied();
        match (action, pick(first).zip(pick(second))) {
            (0, _) | (_, None) => {
                let root = world.spawn_scene(&LEVELS[0])?;
                // Only the first can have the name.
                _ = world.set_name(root, "level");
            }
            (1, _) => {
                world.reload_scene(world.lookup("level").unwrap(), &LEVELS[first % 2], &LEVELS[second % 2])?
            }
            (2, Some((one, other))) => world.relate(one, Allied, other)?,
            (3, Some((one, other))) => _ = world.unrelate::<Allied>(one, other),
            (4, Some((one, _))) => world.insert(one, Sparse(second as i32 % 20))?,
            (5, Some((one, _))) => world.insert_json(one, "Mana", &format!(r#"{{"now": {second}}}"#))?,
            (6, Some((one, _))) => world.despawn(one)?,
            (7, Some((one, _))) => _ = world.clone_entity(one)?,
            _ => world.send(Ping(first as i32)),
        }
        self.rules.run(world)?;
        Ok(String::from_utf8(self.saved(Format::Json)?).unwrap())
    }

    fn saved(&self, format: Format) -> Result<Vec<u8>, Error> {
        let mut file = Vec::new();
        self.world.write_to(&mut file, format).map(|()| file)
    }

    /// Drawing reads only changes, and must end up with all there is.
    fn draw(&mut self) -> Result<(), Error> {
        assert!(self.drawing.run(&mut self.world)?.is_clean());
        let shown = self.world.query::<(&Health, Option<&Shown>)>();
        assert!(shown.iter().all(|(health, shown)| shown.is_some_and(|shown| shown.0 == health.0)));
        Ok(())
    }
}

type Input = (u8, usize, usize);

fn play_with_detours(turns: &[(Input, u8)], straight: &[String]) -> Result<(), Error> {
    let (mut game, mut mirror) = (Game::new()?, Game::new()?);
    let mut mirrored = mirror.world.snapshot()?;
    let mut snapshots = BTreeMap::new();
    for (frame, &(input, detour)) in turns.iter().enumerate() {
        assert_eq!(game.play(input)?, straight[frame], "frame {frame}");
        let now = game.world.snapshot()?;
        snapshots.insert(frame, now.clone());
        let back = frame.saturating_sub(input.1 % 4);
        let resumed = match detour {
            0 | 1 => game.draw().map(|()| frame)?,
            2 => game.world.restore(&snapshots[&back]).map(|()| back)?,
            3 | 4 => {
                let file = game.saved([Format::Json, Format::Binary][usize::from(detour - 3)])?;
                game = Game::new()?;
                game.world.read_from(&file[..]).map(|_| frame)?
            }
            5 | 6 => {
                mirror.world.apply_delta(&Delta::from_bytes(&mirrored.delta(&now)?.to_bytes())?)?;
                mirror.draw()?;
                assert!(mirror.world.snapshot()?.why_different(&now)?.is_empty());
                mirrored = now;
                if detour == 6 {
                    std::mem::swap(&mut game, &mut mirror);
                }
                frame
            }
            _ => {
                let mut recorder = Recorder::new(Vec::new())?;
                snapshots.values().try_for_each(|snapshot| recorder.record(snapshot))?;
                game = Game::new()?;
                Replay::from_bytes(recorder.into_inner())?.load(back, &mut game.world).map(|()| back)?
            }
        };
        for again in resumed + 1..=frame {
            assert_eq!(game.play(turns[again].0)?, straight[again], "frame {again} again");
        }
    }
    Ok(())
}

#[test]
fn no_detour_and_no_number_of_threads_changes_a_frame() {
    let turn = ((0..9_u8, 0..100_usize, 0..100_usize), 0..8_u8);
    check(12, (sequence(turn, 16), 1..=3_usize), |(turns, threads)| {
        let straight = on_threads(1, || {
            let mut game = Game::new()?;
            turns.iter().map(|&(input, _)| game.play(input)).collect::<Result<Vec<_>, Error>>()
        });
        on_threads(threads, || play_with_detours(&turns, &straight?)).unwrap();
    });
}
