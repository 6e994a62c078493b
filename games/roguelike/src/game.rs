//! A game without a terminal: playing a turn, rewinding it, saving and resuming.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use sinew::prelude::*;
use sinew::reflect::Step;
use sinew_term::Stage;

use crate::board::{Board, Intent};
use crate::components::{self, Dice, Health, Log, Score, Seed, Status, Tally, Tone, Turn};
use crate::content::Content;
use crate::grid::Position;
use crate::plan::{Kind, Plan};
use crate::prefabs::{self, Catalog};
use crate::{dungeon, systems, upgrade, view};

/// One descent into the dungeon.
pub struct Game {
    /// The world, the schedule, and a snapshot from before each turn of this sitting.
    pub(crate) stage: Stage,
    pub(crate) board: Board,
    /// A local schedule, which Sinew keeps from changing the game.
    drawing: Schedule,
    /// Whether this sitting began with a save.
    pub(crate) resumed: bool,
}

impl Game {
    /// Starts the dungeon of `seed`, with `first_floor` in place of its own if one is given.
    pub fn new(seed: u64, first_floor: Option<Plan>) -> Result<Self> {
        Self::with(Content::standard()?, seed, first_floor)
    }

    /// As [`new`](Self::new), with these monsters and items.
    pub fn with(content: Content, seed: u64, first_floor: Option<Plan>) -> Result<Self> {
        Self::around(new_world(content, seed, first_floor)?)
    }

    /// Goes on to another dungeon, with the same mods. It can be rewound like a turn.
    pub(crate) fn start_over(&mut self) -> Result<()> {
        let world = self.world();
        // The seed follows from this game, so that a script of keys always ends alike.
        let past = world.resource::<Seed>()?.0 ^ u64::from(world.resource::<Turn>()?.0) << 32;
        let seed = Pcg32::seed_from_u64(past).random_range(0..1_000_000_000);
        let start = new_world(Content::copied_from(world)?, seed, None)?.snapshot()?;
        self.stage.checkpoint()?;
        self.stage.world.restore(&start)?;
        self.refresh()
    }

    /// Resumes the game saved at `path`, which is only read.
    pub fn load(path: &Path) -> Result<Self> {
        let mut world = components::registered_world();
        match world.load(path) {
            Err(Error::Unregistered { .. }) => bail!("{}: this is another program's save", path.display()),
            loaded => loaded?,
        };
        Self::resume(world).with_context(|| format!("{}: not a whole game", path.display()))
    }

    /// Resumes a game that was written to memory.
    pub(crate) fn from_bytes(save: &[u8]) -> Result<Self> {
        let mut world = components::registered_world();
        world.read_from(save)?;
        Self::resume(world)
    }

    fn resume(mut world: World) -> Result<Self> {
        upgrade::upgrade(&mut world)?;
        Ok(Self { resumed: true, ..Self::around(world)?.checked()? })
    }

    fn around(world: World) -> Result<Self> {
        let mut stage = Stage::new();
        stage.world = world;
        stage.schedule = systems::schedule();
        stage.history = History::new(usize::MAX);
        let mut game =
            Self { drawing: view::set_up(&mut stage.world), stage, board: Board::default(), resumed: false };
        game.refresh()?;
        Ok(game)
    }

    /// Finds out now, rather than in the middle of play, whether a save lacks something.
    fn checked(mut self) -> Result<Self> {
        // A rewind is exact, so a trial turn leaves no trace.
        self.play(Intent::Shoot)?;
        self.rewind()?;
        self.check_supplies()?;
        Ok(self)
    }

    /// Checks what a turn needs and a refresh does not, so that no game is played or saved that lacks it.
    pub(crate) fn check_supplies(&self) -> Result<()> {
        let world = self.world();
        world.resource::<Dice>()?;
        world.resource::<Log>()?;
        world.resource::<Tally>()?;
        let catalog = world.resource::<Catalog>()?;
        catalog.prefab(Kind::ARROW).and(catalog.prefab(Kind::BOLT))?;
        catalog.species(world).map(drop)
    }

    /// The seed that the dungeon was made from.
    pub fn seed(&self) -> Option<u64> {
        self.world().resource::<Seed>().ok().map(|seed| seed.0)
    }

    pub(crate) fn world(&self) -> &World {
        &self.stage.world
    }

    pub(crate) fn is_over(&self) -> bool {
        !matches!(self.world().resource(), Ok(Status::Playing))
    }

    /// Nearest first.
    pub(crate) fn monsters_in_sight(&self) -> Vec<(&Kind, Position)> {
        let monsters = self.world().query::<(&Kind, &Position)>().filter::<With<Health>>().into_iter();
        let mut seen: Vec<_> =
            monsters.map(|(kind, &at)| (kind, at)).filter(|it| self.board.sight.sees(it.1)).collect();
        seen.sort_by_key(|&(_, at)| self.board.sight.rank(at));
        seen
    }

    /// One turn: a snapshot, then one run of the schedule.
    pub(crate) fn play(&mut self, intent: Intent) -> Result<()> {
        self.stage.checkpoint()?;
        self.board.intent = intent;
        let played = self.stage.run_with(&mut self.board);
        if played.is_err() {
            // Half a turn must never reach the save file.
            self.stage.rewind()?;
        }
        played
    }

    /// Runs one system of a turn in which the player waits.
    pub(crate) fn step(&mut self) -> Result<Step> {
        let is_mid_turn = self.stage.schedule.is_mid_run();
        ensure!(is_mid_turn || !self.is_over(), "the game is over");
        self.board.intent = Intent::Wait;
        self.stage.step_with(&mut self.board)
    }

    /// Takes back one turn. False at the start of this sitting.
    pub(crate) fn rewind(&mut self) -> Result<bool> {
        let rewound = self.stage.rewind()?;
        self.refresh()?;
        Ok(rewound)
    }

    /// Brings the schedule, the board and the picture in step with a world that was restored, loaded or edited.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.board = Board::of(self.world())?;
        let Stage { world, schedule, .. } = &mut self.stage;
        systems::follow_phases(schedule, world)?;
        schedule.run_phase_with(world, systems::VIEW, &mut self.board)?.into_result()?;
        self.draw()
    }

    /// Updates the picture. A game that nobody watches need not.
    pub(crate) fn draw(&mut self) -> Result<()> {
        Ok(self.drawing.run_with(&mut self.stage.world, &mut self.board)?.into_result()?)
    }
}

fn new_world(content: Content, seed: u64, first_floor: Option<Plan>) -> Result<World> {
    let Content { mut world, player } = content;
    prefabs::adopt(&mut world, "player", player)?;
    systems::spawn_phases(&mut world)?;
    let catalog = Catalog::of(&world)?;

    // Rolled even when it is replaced, so that the seed alone decides the floors below.
    let mut dice = Pcg32::seed_from_u64(seed);
    let generated = dungeon::generate(&mut dice, 1, &catalog.species(&world)?);
    world.insert_resource(catalog);
    prefabs::enter_floor(&mut world, player, &first_floor.unwrap_or(generated), 1)?;

    let mut log = Log::default();
    log.say(Tone::Story, "The door slams behind you. The way out lies five floors down.");
    world.insert_resource(log);
    world.insert_resource(Seed(seed));
    world.insert_resource(Dice(dice));
    world.insert_resource(Turn(0));
    world.insert_resource(Score(0));
    world.insert_resource(Tally::default());
    world.insert_resource(Status::Playing);
    Ok(world)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_takes_a_resource_away_is_refused() {
        for name in ["Catalog", "Dice", "Log", "Score", "Seed", "Status", "Tally", "Turn"] {
            let mut game = Game::new(0, Some(Plan::parse("@.").unwrap())).unwrap();
            game.stage.world.remove_resource_by_stable_name(name).unwrap();
            assert!(game.check_supplies().and_then(|()| game.refresh()).is_err(), "{name}");
        }
    }
}
