//! Each line of the input is the body of one request to the web inspector. A frame runs after each, unless the requests
//! have paused the program. There is no socket.
#![no_main]

use serde_json::Value;
use sinew::prelude::*;
use sinew_fuzz::sample::{Health, Poisoned, Position, Shout};
use sinew_remote::{Offline, RemoteOptions};

const MOST_REQUESTS: usize = 32;

fn schedule() -> Schedule {
    fn poison(health: &mut Health, poisoned: &Poisoned) {
        health.0 = health.0.saturating_sub(poisoned.0.into()).max(0);
    }
    fn bury(hurt: Query<(Entity, &Health), Changed<Health>>, mut commands: Commands) {
        for (entity, _) in hurt.iter().filter(|(_, health)| health.0 == 0) {
            commands.despawn(entity);
            commands.send(Shout("Farewell".to_owned()));
        }
    }
    let mut schedule = Schedule::new();
    schedule.add(each(|position: &mut Position| position.x += 1.0)).named("drift");
    schedule.add(each(poison));
    schedule.add(bury);
    schedule
}

/// Plays the requests, checks that each answer is JSON-RPC, and gives the last state hash and how many frames ran.
fn play(input: &[u8], is_read_only: bool) -> (u64, usize) {
    let (mut world, mut schedule) = (sinew_fuzz::inspected_world(), schedule());
    let mut server = Offline::new(&RemoteOptions::new().title("fuzz").record(true).read_only(is_read_only));
    let mut frames = 0;
    for body in input.split(|&byte| byte == b'\n').take(MOST_REQUESTS) {
        let (answers, lets_run) = server.poll(&mut world, &mut schedule, body);
        for answer in answers {
            // An id may be any JSON, and so nest to the parser's limit.
            if let Ok(answer) = serde_json::from_str::<Value>(&answer) {
                assert!(answer.get("result").is_some() != answer.get("error").is_some(), "{answer}");
            }
        }
        if lets_run {
            schedule.run(&mut world).unwrap();
            frames += 1;
        }
    }
    // Whatever the requests did, the world can still be saved and loaded.
    let (mut file, mut later) = (Vec::new(), sinew_fuzz::sample::blank_world_v2());
    world.write_to(&mut file, Format::Binary).unwrap();
    later.read_from(&file[..]).unwrap();
    assert_eq!(later.checksum().unwrap(), world.checksum().unwrap());
    (world.state_hash().unwrap(), frames)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    play(input, false);

    // A read-only server leaves the game exactly as it would be without one.
    let (watched, frames) = play(input, true);
    let (mut world, mut schedule) = (sinew_fuzz::inspected_world(), schedule());
    (0..frames).for_each(|_| _ = schedule.run(&mut world).unwrap());
    assert_eq!(world.state_hash().unwrap(), watched);
});
