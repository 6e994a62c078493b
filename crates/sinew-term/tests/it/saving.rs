//! A game hears at its start of all that would stop it being saved or resumed.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_term::PlayArgs;
use sinew_term::prelude::{Result, SaveSlot, Stage};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Health(i32);
#[derive(Component, Clone)]
struct Player;
#[derive(Component, Clone, Serialize, Deserialize)]
struct Poison(i32);
#[derive(Event, Clone, Serialize, Deserialize)]
struct Blow(i32);
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Boss(u8);

fn wound(
    mut blows: EventReader<Blow>,
    mut bodies: Query<(&mut Health, Option<&Poison>)>,
    _: Option<Res<Boss>>,
) {
    for blow in blows.read() {
        for (health, poison) in &mut bodies {
            health.0 -= blow.0 + poison.map_or(0, |poison| poison.0);
        }
    }
}

fn unregistered_game() -> Stage {
    let mut stage = Stage::with_effects();
    stage.world.spawn((Player, Health(9)));
    stage.schedule.add(wound);
    stage
}

fn new_game() -> Stage {
    let mut stage = unregistered_game();
    stage.world.register::<Poison>();
    stage.world.register_event::<Blow>();
    stage.world.register_resource::<Boss>();
    stage
}

fn slot(path: &Path, new: bool) -> Result<SaveSlot> {
    let mut args = PlayArgs::default();
    args.save = Some(path.into());
    args.new = new;
    Ok(args.save_slot("game", "save")?.unwrap())
}

#[test]
#[allow(dead_code)]
fn every_missing_derive_and_registration_is_named_at_once() -> Result {
    #[derive(Component, Clone)]
    struct Cell(u8);
    #[derive(Component, Serialize, Deserialize)]
    struct Unique(u8);
    #[derive(Component, Clone)]
    struct NotYetSpawned(u8);
    #[derive(Resource, Clone, Serialize)]
    struct Score(u8);
    #[derive(Relation, Clone)]
    struct Owes(u8);
    #[derive(Relation, Clone)]
    struct Likes;
    #[derive(Component)]
    #[component(transient)]
    struct Texture(u8);

    let mut stage = unregistered_game();
    let debtor = stage.world.spawn((Cell(1), Texture(1)));
    let lender = stage.world.spawn(Unique(1));
    stage.world.relate(debtor, Owes(1), lender)?;
    stage.world.insert_resource(Score(1));
    stage.world.register::<NotYetSpawned>();
    stage.schedule.add(|_: Relations<Likes>, _: Relations<ChildOf>, _: Commands| {}).named("gossip");
    assert_eq!(
        stage.check_saving().unwrap_err().to_string(),
        "this game could not be saved and resumed:
  derive Clone, Serialize and Deserialize, or mark as `transient`: Cell, NotYetSpawned, Owes, Score, Unique
  call world.register_resource::<Boss>()
  call world.register_event::<Blow>()
  call world.register_relation::<Likes>()
  call world.register::<Poison>()"
    );
    Ok(())
}

#[test]
fn a_game_that_passes_is_unchanged_and_resumes() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("game.json");
    let mut stage = new_game();
    let before = stage.world.checksum()?;
    assert!(!slot(&path, false)?.resume(&mut stage)?);
    assert_eq!(stage.world.checksum()?, before);

    stage.world.spawn((Health(5), Poison(1)));
    stage.world.send(Blow(2));
    stage.tick(0.1)?;
    slot(&path, false)?.save(&stage.world)?;

    let mut later = new_game();
    assert!(slot(&path, false)?.resume(&mut later)?);
    assert_eq!(later.world.checksum()?, stage.world.checksum()?);
    Ok(())
}

#[test]
fn a_component_that_no_system_names_is_warned_of_when_it_is_first_saved() -> Result {
    #[derive(Component, Clone)]
    struct Cursed;
    struct Nothing;
    impl sinew_term::Scene for Nothing {}

    // An app installs the logger.
    drop(sinew_term::App::new(Nothing));
    let folder = tempfile::tempdir()?;
    let slot = slot(&folder.path().join("game.json"), false)?;
    let mut stage = new_game();
    slot.resume(&mut stage)?;
    stage.world.spawn(Cursed);
    slot.save(&stage.world)?;
    slot.save(&stage.world)?;
    assert_eq!(sinew_term::logging::recent().concat().matches("world.register::<Cursed>()").count(), 1);
    Ok(())
}

#[test]
fn starting_over_keeps_one_backup_and_resuming_none() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("game.json");
    fs::write(&path, "the old run")?;
    for new in [true, false] {
        let slot = slot(&path, new)?;
        slot.save(&World::new())?;
        slot.save(&World::new())?;
    }
    assert_eq!(fs::read_to_string(folder.path().join("game.json.bak"))?, "the old run");
    assert_eq!(fs::read_dir(folder.path())?.count(), 2);
    Ok(())
}
