//! Scenarios for the keys that are not one turn: E, T, X, M and N.

use anyhow::Result;

use super::{Scenario, Trial, same};
use crate::components::Status;

pub const ALL: &[Scenario] = &[
    ("exploring", exploring),
    ("travelling to the stairs", travelling),
    ("looking at monsters", looking),
    ("the log of messages", log_of_messages),
    ("a new game after the summary", new_game),
];

fn exploring() -> Result<()> {
    // It fetches the gold, and goes round the potion and the poison.
    let mut game = Trial::on("@!.x..$.............\n....................")?;
    let state = game.play("e")?;
    same("the score, HP and things left", (state.score, state.player.hp, state.things.len()), (15, 80, 2))?;
    game.shows("", "no more to explore")?;
    same("the game after another E", game.play("e")?, state)?;

    // The goblin hears the player at 10 cells, and is seen at 8.
    let mut game = Trial::on("@...................g")?;
    let state = game.expect("e", "@11,0:80 g19,0:20")?;
    game.shows("", "the goblin comes into sight")?;
    same("the game after E with a monster in sight", game.play("e")?, state)?;
    game.expect("u", "@10,0:80 g20,0:20")?;

    for map in ["@x...........", "@>..........."] {
        let mut game = Trial::on(map)?;
        game.shows("e", "The only way on is over poison or the stairs")?;
        same("turns spent", game.play("")?.turn, 0)?;
    }
    Ok(())
}

fn travelling() -> Result<()> {
    let mut game = Trial::on("@...........>")?;
    game.shows("t", "You have not found the stairs")?;
    let state = game.play("et")?;
    same("the floor and turn", (state.floor, state.turn), (2, 12))?;

    let mut game = Trial::on("@......>.....g")?;
    game.expect("t", "@4,0:80 g12,0:20")?;
    game.shows("t", "Not with the goblin in sight")
}

fn looking() -> Result<()> {
    Trial::on("@.#g")?.shows("x", "no monster in sight")?;
    let mut game = Trial::on("O...@\n...g.")?;
    let before = (game.play("")?, game.0.frame());
    game.shows("x", "Goblin, 1 south and 1 west: 20/20 HP, power 8, armour 3; 10 points")?;
    game.shows("", "It hits you for 3. You hit it for 9, and your arrow for 12.")?;
    game.shows("X", "Orc, 4 west")?;
    game.shows("x", "Goblin, ")?;
    same("the game after the key that ends the look", (game.play("q")?, game.0.frame()), before)
}

fn log_of_messages() -> Result<()> {
    let mut game = Trial::on(&format!("@{}", "$".repeat(30)))?;
    let before = game.play(&"d".repeat(30))?;
    game.shows("m", "   30  You pocket the gold")?;
    game.shows("<pageup>", "The door slams")?;
    game.shows("d", "Turn 30")?;
    same("the game", game.play("")?, before)
}

fn new_game() -> Result<()> {
    let mut game = Trial::on("@g$xxxxxx")?;
    same("the game after N in mid-run", game.play("")?, game.play("n")?)?;
    let dead = game.play("qqddddddd")?;
    for line in [
        "Killed by the poison on floor 1",
        "25 points in 9 turns",
        "1 kill · 1 item taken · 2 arrows shot",
        "24 damage dealt and 81 suffered",
    ] {
        game.shows("", line)?;
    }
    let fresh = game.play("n")?;
    same(
        "the new game",
        (fresh.status, fresh.turn, fresh.score, fresh.player.hp),
        (Status::Playing, 0, 0, 80),
    )?;
    same("the game after taking N back", game.play("u")?, dead)
}
