//! Scenarios for the monsters of the lower floors.

use anyhow::Result;

use super::{Scenario, Trial, same};

pub const ALL: &[Scenario] = &[("archers", archers), ("slimes", slimes), ("the guardian", guardian)];

fn archers() -> Result<()> {
    let mut game = Trial::on("@...a\n.....")?;
    game.expect("   ", "@0,0:80 a4,0:12 +1,0")?;
    game.expect(" ", "@0,0:77 a4,0:12 +3,0")?;
    // A step aside in good time dodges the second bolt, and the archer moves to find a new line.
    same("HP", game.play("s   ")?.player.hp, 77)?;
    Trial::on("@...a")?.shows(&" ".repeat(82), "Shot down on floor 1")?;
    // It closes to its range first, a bolt passes through monsters, and walls give cover.
    Trial::on("@.......a")?.expect("   ", "@0,0:80 a6,0:12 +5,0")?;
    Trial::on("@Oa")?.expect("  ", "@0,0:71 O1,0:30 a2,0:12")?;
    Trial::on("@#a")?.expect("  ", "@0,0:80 a2,0:12").map(drop)
}

fn slimes() -> Result<()> {
    let mut game = Trial::on("@s..")?;
    game.expect("d", "@0,0:79 s1,0:14 s2,0:14")?;
    // 2 HP are too few to share.
    game.expect("d", "@0,0:78 s1,0:2 s2,0:14")?;
    // With no room beside it, it stays whole.
    Trial::on("@s")?.expect("d", "@0,0:79 s1,0:28").map(drop)
}

fn guardian() -> Result<()> {
    let mut game = Trial::on("@.....G")?;
    // What an arrow takes from afar, it heals.
    game.expect("q     ", "@0,0:80 G6,0:40")?;
    game.expect(" ", "@0,0:80 G6,0:50")?;
    // It comes out for a player within 3 cells of its post, and goes back when they leave.
    game.expect("ddd", "@3,0:80 G6,0:50")?;
    game.expect("a", "@2,0:80 G5,0:50")?;
    game.expect(" ", "@2,0:80 G6,0:50")?;
    game.expect("d   ", "@3,0:77 G4,0:50").map(drop)
}
