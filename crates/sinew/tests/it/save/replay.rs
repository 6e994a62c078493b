//! However a run is interrupted, it matches a straight one.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use proptest::option;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};
use sinew::prelude::*;

use super::simulation::{REGISTRATIONS, blank_world, describe, edit, play, schedule};
use super::{FORMATS, converted, json, written};
use crate::property::{check, sequence};
use crate::support::C;

/// The world by three independent accounts.
fn state(world: &World) -> (String, u64, String) {
    (describe(world), world.checksum().unwrap(), json(world))
}

enum Checkpoint {
    Snapshot(Snapshot),
    Save(Vec<u8>),
}

#[derive(Clone, Copy, Debug)]
enum Keep {
    Snapshot,
    /// Written in the first format, and checked in the second.
    Save([Format; 2]),
    SaveOfSnapshot([Format; 2]),
}

/// What happens to the game before it goes back to a checkpoint.
#[derive(Clone, Copy, Debug)]
enum Detour {
    NewWorld,
    NewWorldAndSchedule,
    Stray { seed: u64 },
}

/// What follows one frame: a checkpoint, a jump to one, both or neither.
type Interruption = (Option<Keep>, Option<(Detour, Index)>);

fn interruption() -> impl Strategy<Value = Interruption> {
    let formats = || [select(&FORMATS[..]), select(&FORMATS[..])];
    let keep = prop_oneof![
        3 => Just(Keep::Snapshot),
        1 => formats().prop_map(Keep::Save),
        1 => formats().prop_map(Keep::SaveOfSnapshot),
    ];
    let detour = prop_oneof![
        1 => Just(Detour::NewWorld),
        1 => Just(Detour::NewWorldAndSchedule),
        2 => any::<u64>().no_shrink().prop_map(|seed| Detour::Stray { seed }),
    ];
    (option::weighted(0.33, keep), option::weighted(0.25, (detour, any::<Index>())))
}

fn checkpoint(world: &mut World, keep: Keep) -> Checkpoint {
    let mut file = Vec::new();
    let other = match keep {
        Keep::Snapshot => return Checkpoint::Snapshot(world.snapshot().unwrap()),
        Keep::Save([format, other]) => {
            world.write_to(&mut file, format).unwrap();
            other
        }
        Keep::SaveOfSnapshot([format, other]) => {
            world.snapshot().unwrap().write_to(&mut file, format).unwrap();
            other
        }
    };
    assert!(converted(&file, other) == written(world, other), "converting differs from saving");
    Checkpoint::Save(file)
}

/// Things that must leave no trace once they are rolled back.
fn stray(world: &mut World, schedule: &mut Schedule, rng: &mut Rng) {
    world.spawn(C(1));
    world.reader("stray").query::<Entity, Added<C>>();
    for _ in 0..rng.usize(..4) {
        (0..5).for_each(|_| edit(world, rng));
        schedule.run(world).unwrap();
        (rng.usize(..3) == 0).then(|| world.snapshot().unwrap());
    }
    match rng.usize(..8) {
        0 => world.clear(),
        1 => world.shrink_to_fit(),
        _ => {}
    }
}

fn compare_with_a_straight_run(seed: u64, interruptions: Vec<Interruption>) {
    const FRAMES: usize = 40;
    let (mut world, mut systems) = (blank_world(), schedule(seed));
    let mut straight = Vec::new();
    for frame in 0..FRAMES {
        play(&mut world, &mut systems, seed, frame);
        straight.push(state(&world));
    }

    let (mut world, mut systems) = (blank_world(), schedule(seed));
    let mut interruptions = interruptions.into_iter();
    let mut checkpoints = Vec::new();
    let mut frame = 0;
    while frame < FRAMES {
        play(&mut world, &mut systems, seed, frame);
        let (keep, jump) = interruptions.next().unwrap_or_default();
        checkpoints.extend(keep.map(|keep| (frame, checkpoint(&mut world, keep))));
        if let Some((detour, to)) = jump.filter(|_| !checkpoints.is_empty()) {
            match detour {
                Detour::NewWorld => world = blank_world(),
                Detour::NewWorldAndSchedule => (world, systems) = (blank_world(), schedule(seed)),
                Detour::Stray { seed } => stray(&mut world, &mut systems, &mut Rng::with_seed(seed)),
            }
            // Any checkpoint will do, also one from the future.
            let (at, checkpoint) = to.get(&checkpoints);
            match checkpoint {
                Checkpoint::Snapshot(snapshot) => {
                    assert_eq!(snapshot.checksum().unwrap(), straight[*at].1);
                    world.restore(snapshot).unwrap();
                }
                Checkpoint::Save(file) => world.read_from(&file[..]).unwrap(),
            }
            frame = *at;
        }
        assert_eq!(state(&world), straight[frame], "frame {frame}");
        frame += 1;
    }
}

#[test]
fn snapshots_restores_and_saves_at_random_points_match_a_straight_run() {
    // A smaller seed is another game, and no simpler.
    let inputs = (any::<u64>().no_shrink(), sequence(interruption(), 52));
    check(24, inputs, |(seed, interruptions)| compare_with_a_straight_run(seed, interruptions));
}

const FOLDER: &str = "SINEW_TEST_FOLDER";
const ROLE: &str = "SINEW_TEST_ROLE";

/// Runs one test again in a new process, where no type has been used yet.
pub fn rerun(test: &str, role: &str, folder: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test]).env(ROLE, role).env(FOLDER, folder);
    command
}

/// The role and folder that `rerun` gave this process.
pub fn role() -> Option<(String, std::path::PathBuf)> {
    Some((std::env::var(ROLE).ok()?, std::env::var_os(FOLDER)?.into()))
}

#[test]
fn a_save_runs_on_alike_in_a_process_that_met_the_types_in_another_order() {
    const SEED: u64 = 16;
    let finish = |world: &mut World, systems: &mut Schedule| {
        (30..60).for_each(|frame| play(world, systems, SEED, frame));
        format!("{:?}", state(world))
    };
    if let Some((role, folder)) = role() {
        let (mut world, mut systems) = (World::new(), None);
        if role == "first" {
            REGISTRATIONS.iter().for_each(|register| register(&mut world));
            (0..30).for_each(|frame| {
                play(&mut world, systems.get_or_insert_with(|| schedule(SEED)), SEED, frame)
            });
            ["game.json", "game.sav"].iter().for_each(|name| world.save(folder.join(name)).unwrap());
        } else {
            REGISTRATIONS.iter().rev().for_each(|register| register(&mut world));
            world.load(folder.join(&role)).unwrap();
        }
        let end = finish(&mut world, &mut systems.unwrap_or_else(|| schedule(SEED)));
        return std::fs::write(folder.join(role + ".end"), end).unwrap();
    }

    let folder = tempfile::tempdir().unwrap();
    let ends = ["first", "game.json", "game.sav"].map(|role| {
        let test = "save::replay::a_save_runs_on_alike_in_a_process_that_met_the_types_in_another_order";
        let output = rerun(test, role, folder.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        std::fs::read_to_string(folder.path().join(format!("{role}.end"))).unwrap()
    });
    assert!(ends[0].len() > 10_000 && ends[1] == ends[0] && ends[2] == ends[0]);
}
