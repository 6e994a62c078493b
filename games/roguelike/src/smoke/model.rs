//! Scenarios for the parts of Sinew's model that the game rests on: phases, scenes and local state.

use anyhow::{Context, Result, ensure};
use sinew::SceneFile;
use sinew::prelude::*;

use super::{Scenario, Trial, find, same};
use crate::board::Intent;
use crate::content::Content;
use crate::game::Game;
use crate::grid::Direction;
use crate::plan::Plan;
use crate::view::Picture;

pub const ALL: &[Scenario] = &[
    ("phases follow their DependsOn links", phases_follow_links),
    ("a mod adds and changes things", mods_add_and_change),
    ("a save and a new game keep a mod", mods_are_kept),
    ("a bad mod names its line", bad_mods),
    ("drawing is local", drawing_is_local),
];

const VERMIN: &str = include_str!("../../mods/vermin.json");

fn modded(text: &str, map: &str) -> Result<Trial> {
    let content = Content::standard()?.with_scene(&SceneFile::parse(text)?)?;
    let plan = Plan::parse_with(map, &content.species()?)?;
    Trial::of(Game::with(content, 0, Some(plan))?)
}

fn phases_follow_links() -> Result<()> {
    let mut game = Game::new(0, Some(Plan::parse("@..")?))?;
    let phases = |game: &mut Game| -> Result<Vec<String>> {
        let systems = game.stage.schedule.order()?;
        let mut phases: Vec<String> =
            systems.iter().filter_map(|it| Some(it.split('.').nth(2)?.into())).collect();
        phases.dedup();
        Ok(phases)
    };
    same("the phases", phases(&mut game)?.join(" ").as_str(), "Input Simulation Aftermath View")?;

    let world = &mut game.stage.world;
    let [input, view] = [find(world, "game.phases.Input")?, find(world, "game.phases.View")?];
    let aftermath = world.target::<DependsOn>(view).context("View depends on nothing")?;
    world.unrelate::<DependsOn>(view, aftermath)?;
    world.relate(input, DependsOn, view)?;
    game.refresh()?;
    same("the phases, linked anew", phases(&mut game)?.join(" ").as_str(), "View Input Simulation Aftermath")
}

fn mods_add_and_change() -> Result<()> {
    let mut game = modded(VERMIN, "!@r")?;
    ensure!(game.0.frame().contains("Rat           6/6"), "the rat is not listed");
    same("the score", game.expect("d", "@1,0:78 !0,0")?.score, 10)?;
    game.expect("a", "@0,0:88")?;
    ensure!(game.0.play("?")?.contains("+10 HP"), "the help does not know the mod");
    Ok(())
}

fn mods_are_kept() -> Result<()> {
    let rats = |game: &mut Trial, keys| -> Result<usize> {
        Ok(game.play(keys)?.things.iter().filter(|thing| thing.kind.name() == "rat").count())
    };
    let mut file = Vec::new();
    modded(VERMIN, ">@xxxxxx")?.world()?.write_to(&mut file, Format::Binary)?;
    let mut game = Trial::of(Game::from_bytes(&file)?)?;
    same("the rats on floor 2", rats(&mut game, "a")?, 3)?;
    same("the rats of the next game", rats(&mut game, "uddddddn")?, 5)
}

fn bad_mods() -> Result<()> {
    for (right, wrong, line, cause) in
        [("Health", "Helth", 4, r#"did you mean "Health"?"#), (r#""r""#, r#""g""#, 2, "is the goblin's")]
    {
        let message =
            modded(&VERMIN.replace(right, wrong), "@").err().context("it was accepted")?.to_string();
        ensure!(
            message.starts_with(&format!("line {line} ")) && message.contains(cause),
            "it says: {message}"
        );
    }
    Ok(())
}

fn drawing_is_local() -> Result<()> {
    let save = |is_watched: bool| -> Result<Vec<u8>> {
        let mut game = Game::new(0, Some(Plan::parse("@$.g>")?))?;
        for _ in 0..8 {
            game.play(Intent::Move(Direction::East))?;
            if is_watched {
                game.draw()?;
            }
        }
        ensure!(game.stage.world.snapshot()?.resource::<Picture>().is_err(), "a snapshot holds the picture");
        let mut file = Vec::new();
        game.world().write_to(&mut file, Format::Json)?;
        Ok(file)
    };
    ensure!(save(true)? == save(false)?, "drawing changed the save");
    Ok(())
}
