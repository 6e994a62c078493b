//! Rollback sessions at their stated limits. A server's are in `server`.

use crate::game::{Ballast, Total, new_game};
use crate::peers::{Pair, Peer, Table, options};
use crate::relay::{loopback, until};
use sinew::prelude::*;
use sinew_net::{Inputs, Notice};

/// One player whose world has this much ballast, and a spectator.
fn watched(ballast: usize) -> Table {
    let (socket, address) = loopback();
    let mut table = Table::of(1, 0.0, 0, |player| {
        let (mut world, schedule) = new_game(1);
        world.spawn(Ballast::of(ballast));
        (player, options().check_interval(100).spectators([address]), (world, schedule))
    });
    table.peers.push(Peer::watch(socket, table.addresses[0], options().check_interval(100)));
    table
}

fn frame(peer: &Peer) -> u32 {
    peer.session.as_ref().unwrap().frame()
}

#[test]
fn a_spectator_may_be_1200_frames_behind_and_more_if_its_first_state_is_large() {
    for (ballast, limit) in [(0, 1200), (180_000, 1206)] {
        let mut table = watched(ballast);
        until(|| {
            table.step();
            table.peers[0].notices.iter().any(|it| matches!(it, Notice::SpectatorJoined(_)))
        });
        let [host, spectator] = &mut table.peers[..] else { panic!() };
        // It was admitted before this step's frame, and starts from the check before that.
        let start = (frame(host) - 1) / 100 * 100;
        while !matches!(host.notices.last(), Some(Notice::SpectatorLeft { .. })) {
            host.step();
        }
        assert_eq!(frame(host) - start, limit + 1);

        until(|| {
            host.step();
            spectator.step();
            spectator.error.is_some()
        });
        assert!(spectator.message().ends_with(&format!("it is more than {limit} frames behind")));
        assert_eq!(spectator.last_confirmed(), start + 1200, "it first runs all that it was sent");
        table.assert_agree(&[0, 1], start + 1200);
    }
}

#[test]
fn a_spectator_of_a_world_over_64_mib_is_told_so_and_the_game_goes_on() {
    let mut table = watched(64 << 20);
    until(|| {
        table.step();
        table.peers[1].error.is_some()
    });
    let message = table.peers[1].message();
    assert!(
        message.contains("the world takes 671") && message.ends_with("the limit is 67108864"),
        "{message}"
    );
    assert!(table.peers[0].error.is_none());
}

#[test]
#[ignore = "too slow without optimisation; run it with --release"]
fn a_world_just_under_64_mib_reaches_a_spectator() {
    let mut table = watched((64 << 20) - (16 << 10));
    until(|| {
        // A link sends at most once in 4 ms, and the limit of lag counts on one sending in each frame.
        std::thread::sleep(std::time::Duration::from_millis(4));
        table.step();
        assert!(table.peers[1].error.is_none(), "{}", table.peers[1].message());
        frame(&table.peers[1]) + 20 > frame(&table.peers[0]).max(200)
    });
    table.assert_agree(&[0, 1], table.peers[1].last_confirmed());
}

#[test]
fn the_largest_inputs_cross_a_bad_link_after_an_outage_in_the_widest_window() {
    fn mix(inputs: Ctx<Inputs<[u64; 32]>>, mut total: ResMut<Total>) {
        let words = inputs.iter().flat_map(|(_, input)| input);
        total.0 = words.fold(total.0, |total, &word| total.wrapping_mul(31).wrapping_add(word as i32));
    }
    let mut pair = Pair::<[u64; 32]>::new(16, |world, schedule| {
        world.insert_resource(Total(0));
        schedule.add(mix);
    });
    let mut random = fastrand::Rng::with_seed(1);
    let mut step = |pair: &mut Pair<_>| {
        (0..2)
            .for_each(|player| _ = pair.advance_toward(u32::MAX, player, [(); 32].map(|()| random.u64(..))));
        pair.peers.each_ref().map(|(session, ..)| (session.confirmed_frame(), session.frame()))
    };
    // Player 0's inputs pile up unacknowledged, and each packet repeats them all.
    pair.relay.loss = [1.0, 0.0];
    until(|| step(&mut pair).iter().all(|(confirmed, frame)| frame - confirmed == 31));
    (pair.relay.loss, pair.relay.delay) = ([0.1; 2], 3);
    // The sessions compare the checksum of every frame.
    until(|| step(&mut pair).iter().all(|&(confirmed, _)| confirmed > 180));
    assert_ne!(pair.peers[0].1.resource::<Total>().unwrap().0, 0);
}
