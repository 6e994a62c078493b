//! `--smoke`: small games on drawn maps, played through the real keys, schedule and screen.

mod keys;
mod model;
mod monsters;
mod rules;

use std::fmt::Debug;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use sinew::{Entity, World};
use sinew_term::Headless;

use crate::game::Game;
use crate::plan::Plan;
use crate::play::Play;
use crate::prefabs::Catalog;
use crate::state::State;

type Scenario = (&'static str, fn() -> Result<()>);

/// Runs the built-in scenarios and prints a line for each. The code is 1 if any failed.
pub fn smoke() -> ExitCode {
    let (report, passed) = run(&[rules::ALL, monsters::ALL, keys::ALL, model::ALL].concat());
    if sinew_term::print(&report).is_ok() && passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(scenarios: &[Scenario]) -> (String, bool) {
    let (mut report, mut failures) = (String::new(), 0);
    for (name, scenario) in scenarios {
        // A panic is one more way to fail, and must not hide the scenarios after it.
        report += &match std::panic::catch_unwind(scenario).unwrap_or_else(|_| anyhow::bail!("it panicked")) {
            Ok(()) => format!("ok      {name}\n"),
            Err(error) => {
                failures += 1;
                format!("FAILED  {name}: {error:#}\n")
            }
        };
    }
    report += &format!("{} of {} scenarios passed", scenarios.len() - failures, scenarios.len());
    (report, failures == 0)
}

/// A game with no terminal.
struct Trial(Headless<()>);

impl Trial {
    fn on(map: &str) -> Result<Self> {
        Self::of(Game::new(0, Some(Plan::parse(map)?))?)
    }

    fn of(game: Game) -> Result<Self> {
        Ok(Self(Play::new(game, None).into_app().headless()?))
    }

    fn world(&mut self) -> Result<&mut World> {
        Ok(&mut self.0.scene_mut::<Play>().context("the game has ended")?.game.stage.world)
    }

    fn play(&mut self, keys: &str) -> Result<State> {
        self.0.play(keys)?;
        Ok(State::of(self.world()?)?)
    }

    fn shows(&mut self, keys: &str, text: &str) -> Result<()> {
        let frame = self.0.play(keys)?;
        ensure!(frame.contains(text), "after {keys:?} the screen lacks {text:?}:\n{frame}");
        Ok(())
    }

    /// Plays `keys`, and compares the floor with `expected`: each thing as its glyph and place, and
    /// a body's HP after a colon. The player comes first, as in `@0,0:80 g2,0:20 !3,0`.
    fn expect(&mut self, keys: &str, expected: &str) -> Result<State> {
        let state = self.play(keys)?;
        let player = ('@', state.player.at, Some(state.player.hp));
        let world = self.world()?;
        let species = world.resource::<Catalog>()?.species(world)?;
        let glyph = |kind| species.iter().find(|it| it.kind == kind).map_or('?', |it| it.glyph);
        let things = state.things.iter().map(|it| (glyph(it.kind.clone()), it.at, it.hp));
        let all = std::iter::once(player).chain(things);
        let words: Vec<String> = all
            .map(|(glyph, at, hp)| {
                format!("{glyph}{},{}{}", at.x, at.y, hp.map_or(String::new(), |hp| format!(":{hp}")))
            })
            .collect();
        same(&format!("the floor after {keys:?}"), words.join(" ").as_str(), expected)?;
        Ok(state)
    }
}

fn find(world: &World, path: &str) -> Result<Entity> {
    world.lookup(path).with_context(|| format!("{path} is missing"))
}

fn same<T: PartialEq + Debug>(what: &str, actual: T, expected: T) -> Result<()> {
    ensure!(actual == expected, "{what}: expected {expected:?}, found {actual:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_named_and_the_rest_still_run() {
        let (report, passed) = run(&[
            ("wrong", || Trial::on("@.")?.expect("d", "@0,0:80").map(drop)),
            ("panics", || panic!("on purpose")),
            ("right", || Ok(())),
        ]);
        assert!(!passed);
        let expected = [
            r#"FAILED  wrong: the floor after "d": expected "@0,0:80", found "@1,0:80""#,
            "FAILED  panics: it panicked",
            "ok      right",
            "1 of 3 scenarios passed",
        ];
        assert_eq!(report, expected.join("\n"));
    }
}
