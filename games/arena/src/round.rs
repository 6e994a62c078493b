//! Rounds and the score. The last ship flying wins a round, and a closing ring sees that there is one.

use crate::model::*;
use crate::{FRAME_RATE, Setup, level, ships};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

pub const ROUNDS_TO_WIN: u8 = 5;
pub const COUNTDOWN: u32 = 2 * FRAME_RATE;
const ROUND_PAUSE: u32 = 5 * FRAME_RATE / 2;
const MATCH_PAUSE: u32 = 7 * FRAME_RATE;
const RING_WAITS: u32 = 18 * FRAME_RATE;
const RING_CLOSES: u32 = 22 * FRAME_RATE;
const ITEM_EVERY: u32 = 4 * FRAME_RATE;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Skill {
    Easy,
    Normal,
    Hard,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Countdown,
    Fight,
    RoundOver { winner: Option<u8> },
    MatchOver { winner: u8 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pilot {
    pub score: u8,
    pub is_bot: bool,
    /// On a server, the client that has this seat.
    pub client: Option<u64>,
}

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contest {
    /// How many frames have been run in all.
    pub frame: u32,
    /// How many of those in this stage.
    pub clock: u32,
    pub stage: Stage,
    /// From 1.
    pub round: u32,
    pub pilots: Vec<Pilot>,
    pub skill: Skill,
    pub seed: u64,
}

impl Contest {
    pub(crate) fn new(setup: &Setup) -> Contest {
        let pilots = vec![Pilot::default(); setup.ships];
        Contest {
            frame: 0,
            clock: 0,
            stage: Stage::Countdown,
            round: 1,
            pilots,
            skill: setup.skill,
            seed: setup.seed,
        }
    }

    /// How far from the centre a ship is safe.
    pub fn ring(&self) -> f32 {
        let elapsed = if self.stage == Stage::Fight { self.clock.saturating_sub(RING_WAITS) } else { 0 };
        (FLOOR.length() + 0.5) * (1.0 - elapsed.min(RING_CLOSES) as f32 / RING_CLOSES as f32)
    }

    /// Random numbers that are the same for the same purpose throughout each `period` of frames. They need no state.
    pub(crate) fn dice(&self, purpose: u8, period: u32) -> fastrand::Rng {
        let moment = u64::from(self.frame / period) << 8 | u64::from(purpose);
        fastrand::Rng::with_seed(fastrand::Rng::with_seed(self.seed).u64(..) ^ moment).fork()
    }

    fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.clock = 0;
    }

    fn award(&mut self, winner: Option<u8>) {
        self.enter(Stage::RoundOver { winner });
        if let Some(winner) = winner
            && let Some(pilot) = self.pilots.get_mut(usize::from(winner))
        {
            pilot.score += 1;
            if pilot.score == ROUNDS_TO_WIN {
                self.enter(Stage::MatchOver { winner });
            }
        }
    }
}

/// Clears the floor, and sets up the round that the contest is at.
pub(crate) fn start(world: &mut World) -> Result<(), Error> {
    world.despawn_all::<With<InRound>>()?;
    level::choose_layout(world)?;
    let places: Vec<_> =
        world.query::<(&Places, &Pose)>().iter().map(|(place, pose)| (place.0, *pose)).collect();
    for (prefab, pose) in places {
        let instance = world.instantiate(prefab)?;
        world.insert(instance, (pose, InRound))?;
    }

    let contest = world.resource_mut::<Contest>()?;
    contest.enter(Stage::Countdown);
    let (ships, round) = (contest.pilots.len(), contest.round as usize);
    let starts: Vec<Pose> = world.query::<&Pose>().filter::<With<Start>>().iter().copied().collect();
    // Starts are listed in opposite pairs, and ships move on by one pair in each round.
    for (player, &pose) in
        starts.iter().cycle().skip(2 * ((round - 1) % starts.len().max(1))).take(ships).enumerate()
    {
        world.spawn(ships::new_ship(player as u8, pose));
    }
    Ok(())
}

pub(crate) fn referee(world: &mut World) -> Result<(), Error> {
    let flying: Vec<u8> = world.query::<&Ship>().iter().map(|ship| ship.player).collect();
    let contest = world.resource_mut::<Contest>()?;
    contest.frame += 1;
    contest.clock += 1;
    match contest.stage {
        Stage::Countdown if contest.clock >= COUNTDOWN => contest.enter(Stage::Fight),
        Stage::Fight if flying.len() <= 1 => contest.award(flying.first().copied()),
        Stage::Fight if contest.clock % ITEM_EVERY == 1 => drop_item(world)?,
        Stage::RoundOver { .. } if contest.clock >= ROUND_PAUSE => {
            contest.round += 1;
            start(world)?;
        }
        Stage::MatchOver { .. } if contest.clock >= MATCH_PAUSE => {
            contest.round = 1;
            contest.pilots.iter_mut().for_each(|pilot| pilot.score = 0);
            start(world)?;
        }
        _ => {}
    }
    Ok(())
}

fn drop_item(world: &mut World) -> Result<(), Error> {
    const ITEMS: [Item; 4] = [
        Item::Weapon(Weapon::Scatter),
        Item::Weapon(Weapon::Rail),
        Item::Weapon(Weapon::Rocket),
        Item::Repair,
    ];
    let taken: Vec<Pose> = world.query::<&Pose>().filter::<With<Item>>().iter().copied().collect();
    let mut pads: Vec<Pose> = world.query::<&Pose>().filter::<With<Pad>>().iter().copied().collect();
    pads.retain(|pad| !taken.contains(pad));
    if !pads.is_empty() {
        // A `usize` would be drawn differently where it has 32 bits.
        let mut dice = world.resource::<Contest>()?.dice(u8::MAX, 1);
        let (pad, item) = (dice.u32(..pads.len() as u32), dice.u32(..ITEMS.len() as u32));
        world.spawn((ITEMS[item as usize], pads[pad as usize], InRound));
    }
    Ok(())
}
