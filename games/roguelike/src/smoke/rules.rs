//! Scenarios for the rules of a turn. Every figure in them follows from the rules in the manual.

use anyhow::{Context, Result, ensure};
use sinew::prelude::*;

use super::{Scenario, Trial, find, same};
use crate::components::{BattleStats, Floor, Health, PackBonus, Status};
use crate::game::Game;
use crate::plan::Kind;

pub const ALL: &[Scenario] = &[
    ("walls and melee", walls_and_melee),
    ("contested cells", contested_cells),
    ("path look-up", path_look_up),
    ("prefab families", prefab_families),
    ("the pack-bonus child", pack_bonus_child),
    ("who takes items", who_takes_items),
    ("health is clamped once", health_is_clamped_once),
    ("point-blank shots", point_blank_shots),
    ("ranged shots", ranged_shots),
    ("head-on shots", head_on_shots),
    ("repeated shots", repeated_shots),
    ("invalid keys", invalid_keys),
    ("sight and memory", sight_and_memory),
    ("floor clean-up, with the player surviving", floor_clean_up),
    ("death", death),
    ("escape", escape),
    ("rewinding", rewinding),
    ("resuming", resuming),
];

/// A fight, a shot, two items and the stairs; [`TOUR_KEYS`] goes on into floor 2.
const TOUR: &str = "@$.g.!>";
const TOUR_KEYS: &str = "qddd ddddqs wa";

fn family(world: &World, prefab: &str) -> Result<Vec<Entity>> {
    Ok(world.query::<Entity>().is_a(find(world, prefab)?).into_iter().collect())
}

fn walls_and_melee() -> Result<()> {
    same("turns spent on walls", Trial::on("#@#")?.expect("wasd", "@1,0:80")?.turn, 4)?;
    let mut game = Trial::on("@g")?;
    game.expect("d", "@0,0:77 g1,0:11")?;
    same("the score, once the goblin has struck as it died", game.expect("dd", "@0,0:71")?.score, 10)?;
    Trial::on("@O")?.expect("D<right>", "@0,0:74 O1,0:16")?;
    // The blow lands on the cell that the player is leaving.
    Trial::on(".@g")?.expect("a", "@0,0:77 g2,0:20").map(drop)
}

fn contested_cells() -> Result<()> {
    Trial::on("@.g")?.expect("d", "@1,0:80 g2,0:20")?;
    Trial::on("O.g\n#@#")?.expect(" ", "@1,1:80 O1,0:30 g2,0:20")?;
    // The second waits for a cell that was taken when the turn began, and hurts nobody.
    Trial::on("@..gO")?.expect(" ", "@0,0:80 g2,0:20 O4,0:30").map(drop)
}

fn path_look_up() -> Result<()> {
    let mut game = Trial::on("@#g\n.#.\n...")?;
    game.expect("   ", "@0,0:80 g1,2:20")?;
    game.expect("   ", "@0,0:77 g0,1:20")?;
    Trial::on("@#.g")?.expect("  ", "@0,0:80 g3,0:20")?;
    Trial::on("g..........@.........O")?.expect(" ", "@11,0:80 g0,0:20 O20,0:30").map(drop)
}

fn prefab_families() -> Result<()> {
    let mut game = Trial::on("@.gOg!")?;
    let sizes = [("monsters.EnemyBase", 3), ("monsters.Goblin", 2), ("monsters.Orc", 1), ("items.Potion", 1)];
    for (prefab, size) in sizes {
        same(prefab, family(game.world()?, &format!("game.{prefab}"))?.len(), size)?;
    }
    ensure!(game.0.frame().contains("Enemies 3"), "the census is not 3");
    Ok(())
}

fn pack_bonus_child() -> Result<()> {
    let mut game = Trial::on("g@g")?;
    ensure!(game.0.frame().matches("Goblin +2").count() == 2, "the HUD does not show both bonuses");
    let world = game.world()?;
    let (left, prefab) =
        (family(world, "game.monsters.Goblin")?[0], find(world, "game.monsters.Goblin.PackBonus")?);
    let bonus = world.find_instance(left, prefab).context("the goblin has no bonus of its own")?;
    world.despawn(bonus)?;
    game.expect(" ", "@1,0:76 g0,0:20 g2,0:20")?;
    game.play("ddd")?;
    same("bonuses that outlive their goblin", game.world()?.query::<&PackBonus>().into_iter().count(), 0)
}

fn who_takes_items() -> Result<()> {
    let mut game = Trial::on("@!$x")?;
    game.expect("q", "@0,0:80 !1,0 $2,0 x3,0 *1,0")?;
    same("the score", game.expect("ddd", "@3,0:85")?.score, 15)?;
    same("the score", Trial::on("@.x$!g")?.expect("    ", "@0,0:80 x2,0 $3,0 !4,0 g1,0:20")?.score, 0)
}

fn health_is_clamped_once() -> Result<()> {
    // 100 + 20 - 3 is clamped to 100, not to 97; and 5 - 15 to 0.
    Trial::on("..#\n@!!\n#.#\n#g#")?.expect("dd", "@2,1:100 g1,2:20")?;
    Trial::on("@xxxxxx")?.expect("dddddd", "@6,0:0")?;
    // 2 - 3 + 20: the potion saves a player whom the blow alone would kill.
    Trial::on("!@g")?.expect(&format!("{}a", " ".repeat(26)), "@0,0:19 g2,0:20").map(drop)
}

fn point_blank_shots() -> Result<()> {
    same("the score", Trial::on("@g")?.expect("qq", "@0,0:74")?.score, 10)?;
    Trial::on("@Og")?.expect("q", "@0,0:77 O1,0:20 g2,0:20")?;
    // A monster that strikes the player does not step into the arrow's cell.
    Trial::on("g@#")?.expect("q", "@1,0:77 g0,0:20").map(drop)
}

fn ranged_shots() -> Result<()> {
    let mut game = Trial::on("@...........O")?;
    game.expect(&format!("q{}", " ".repeat(10)), "@0,0:80 O12,0:30 *11,0")?;
    game.expect(" ", "@0,0:80 O12,0:20")?;
    let mut game = Trial::on("@\n.\n.\n.\n#\n.")?;
    game.expect("sq ", "@0,1:80 *0,3")?;
    game.expect(" ", "@0,1:80")?;
    // The goblin steps from the side into the cell that the arrow is leaving.
    Trial::on("@...\n#.##\n#g##")?.expect("q ", "@0,0:80 g1,0:8").map(drop)
}

fn head_on_shots() -> Result<()> {
    // The goblin wins the cell that the arrow flies to; then, one cell further off, they would swap.
    Trial::on("@.g")?.expect("q", "@0,0:80 g1,0:8")?;
    Trial::on("@..g")?.expect("q ", "@0,0:80 g1,0:8").map(drop)
}

fn repeated_shots() -> Result<()> {
    Trial::on("@.....")?.expect("qqq", "@0,0:80 *3,0 *2,0 *1,0")?;
    same("the score", Trial::on("@.......O")?.expect("qqq    ", "@0,0:80")?.score, 10)
}

fn invalid_keys() -> Result<()> {
    let mut game = Trial::on("@..g")?;
    let before = (game.play("")?, game.0.frame());
    same("the game", (game.play("zK1né<enter><esc><tab><ctrl-d>??")?, game.0.frame()), before)
}

fn sight_and_memory() -> Result<()> {
    let mut game = Trial::on("$........@........!x\n#########.#\n#########.#$")?;
    let frame = game.0.frame();
    ensure!(frame.contains(" ........@........ "), "sight does not reach 8 cells:\n{frame}");
    let frame = game.0.play("d")?;
    ensure!(
        frame.contains(" .........@.......! ") && !frame.contains('$'),
        "the wrong things show:\n{frame}"
    );
    let frame = game.0.play("a")?;
    ensure!(frame.contains(" ........@......... "), "memory holds more than terrain:\n{frame}");
    Ok(())
}

fn floor_clean_up() -> Result<()> {
    let mut game = Trial::on(">@......\n#g$")?;
    game.expect("q", "@1,0:77 g1,1:20 $2,1 *2,0")?;
    let world = game.world()?;
    let (player, floor) = (find(world, "game.player")?, find(world, "game.floor")?);
    let mut old: Vec<Entity> = world.sources::<ChildOf>(floor).collect();
    old.extend(family(world, "game.monsters.Goblin.PackBonus")?);
    same("the things on floor 1, and the bonus", old.len(), 4)?;

    let state = game.play("a")?;
    same("the floor, and HP with the blow cancelled", (state.floor, state.player.hp), (2, 77))?;
    let world = game.world()?;
    ensure!(world.has::<Health>(player), "the player did not survive");
    ensure!(!old.iter().chain([&floor]).any(|&thing| world.contains(thing)), "floor 1 left something");
    let orcs = world.query::<(&Kind, &BattleStats)>().into_iter().filter(|(kind, _)| kind.name() == "orc");
    same("an orc's power on floor 2", orcs.map(|(_, stats)| stats.power).min(), Some(9))
}

fn death() -> Result<()> {
    let mut game = Trial::on("@xxxxxx.")?;
    let (alive, dead) = (game.play("ddddd")?, game.play("d")?);
    same("the status", dead.status, Status::Dead)?;
    same("the game after more keys", game.play("d qetx?`")?, dead)?;
    ensure!(game.0.frame().contains("You died"), "there is no ending");
    same("the game after a rewind", game.play("u")?, alive)
}

fn escape() -> Result<()> {
    let mut game = Trial::on(".>@O")?;
    game.world()?.query_mut::<&mut Floor>().single_mut()?.depth = 5;
    let (below, free) = (game.play("")?, game.expect("a", "@1,0:80 O3,0:30")?);
    same("the status and floor", (free.status, free.floor), (Status::Escaped, 5))?;
    same("the game after more keys", game.play("a qetx?`")?, free)?;
    ensure!(game.0.frame().contains("You escaped"), "there is no ending");
    same("the game after a rewind", game.play("u")?, below)
}

fn rewinding() -> Result<()> {
    let mut game = Trial::on(TOUR)?;
    let mut seen = vec![(game.play("")?, game.0.frame())];
    for key in TOUR_KEYS.chars() {
        seen.push((game.play(&key.to_string())?, game.0.frame()));
    }
    let (end, _) = seen.pop().context("no turn was played")?;
    same("the floor reached", end.floor, 2)?;
    for earlier in seen.iter().rev() {
        same("the rewound game", &(game.play("u")?, game.0.frame()), earlier)?;
    }
    same("the game before its first turn", &game.play("U")?, &seen[0].0)?;
    same("the replayed game", game.play(TOUR_KEYS)?, end)
}

fn resuming() -> Result<()> {
    let mut straight = Trial::on(TOUR)?;
    let end = (straight.play(TOUR_KEYS)?, straight.0.frame());
    for (turn, format) in (0..TOUR_KEYS.len()).zip([Format::Json, Format::Binary].into_iter().cycle()) {
        let (before, after) = TOUR_KEYS.split_at(turn);
        let (mut first, mut file) = (Trial::on(TOUR)?, Vec::new());
        let saved = first.play(before)?;
        first.world()?.write_to(&mut file, format)?;

        let mut second = Trial::of(Game::from_bytes(&file)?)?;
        same("the game, rewound to the start of its sitting", second.play(" uu")?, saved)?;
        same("the resumed game", &(second.play(after)?, second.0.frame()), &end)?;
    }
    Ok(())
}
