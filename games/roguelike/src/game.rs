//! A game without a terminal: playing a turn, rewinding it, saving and resuming.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use rand::SeedableRng;
use rand_pcg::Pcg32;
use sinew::prelude::*;
use sinew::reflect::Step;
use sinew_term::Stage;

use crate::board::{Board, Intent};
use crate::components::{self, Dice, Log, Score, Seed, Status, Tone, Turn};
use crate::plan::{Kind, Plan};
use crate::prefabs::{self, Catalog};
use crate::{dungeon, systems};

/// One descent into the dungeon.
pub struct Game {
    /// The world, the schedule, and a snapshot from before each turn of this sitting.
    pub(crate) stage: Stage,
    pub(crate) board: Board,
    /// Whether this sitting began with a save.
    pub(crate) resumed: bool,
}

impl Game {
    /// Starts the dungeon of `seed`, with `first_floor` in place of its own if one is given.
    pub fn new(seed: u64, first_floor: Option<Plan>) -> Result<Self> {
        let mut world = World::new();
        let player = prefabs::spawn_player(&mut world)?;
        let catalog = Catalog::spawn(&mut world)?;
        world.insert_resource(catalog);

        // Rolled even when it is replaced, so that the seed alone decides the floors below.
        let mut dice = Pcg32::seed_from_u64(seed);
        let generated = dungeon::generate(&mut dice, 1);
        prefabs::enter_floor(&mut world, player, &first_floor.unwrap_or(generated), 1)?;

        let mut log = Log::default();
        log.say(Tone::Story, "The door slams behind you. The way out lies five floors down.");
        world.insert_resource(log);
        world.insert_resource(Seed(seed));
        world.insert_resource(Dice(dice));
        world.insert_resource(Turn(0));
        world.insert_resource(Score(0));
        world.insert_resource(Status::Playing);
        Self::around(world)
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

    fn resume(world: World) -> Result<Self> {
        Ok(Self { resumed: true, ..Self::around(world)?.checked()? })
    }

    fn around(world: World) -> Result<Self> {
        let mut stage = Stage::new();
        stage.world = world;
        stage.schedule = systems::schedule();
        stage.history = History::new(usize::MAX);
        let mut game = Self { stage, board: Board::default(), resumed: false };
        game.rebuild_board()?;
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

    /// Checks what only the stairs need, so that no game is played or saved that could not go down them.
    pub(crate) fn check_supplies(&self) -> Result<()> {
        let world = self.world();
        world.resource::<Dice>()?;
        let catalog = world.resource::<Catalog>()?;
        for kind in Kind::ALL {
            ensure!(
                world.get::<Kind>(catalog.of(kind)) == Some(&kind),
                "the {} prefab is missing",
                kind.name()
            );
        }
        Ok(())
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
        self.rebuild_board()?;
        Ok(rewound)
    }

    /// Brings the board in step with a world that was restored, loaded or edited.
    pub(crate) fn rebuild_board(&mut self) -> Result<()> {
        self.board = Board::of(self.world())?;
        let Stage { world, schedule, .. } = &mut self.stage;
        Ok(schedule.run_phase_with(world, systems::VIEW, &mut self.board)?.into_result()?)
    }
}
