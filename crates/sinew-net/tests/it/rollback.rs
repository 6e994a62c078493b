//! Rollback among peers.

use crate::game::{Ballast, Breakdown, Fault, Footprint, LEAP, Leaps, Leapt, Runner, Total, new_game};
use crate::peers::{Pair, Peer, Table, options};
use crate::relay::{loopback, until};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::save::SaveFile;
use sinew_net::{Error, Heard, Inputs, Notice, Rollback, RollbackOptions};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const SHORT: Duration = Duration::from_millis(700);

/// Checks that each event was heard once, with one outcome, and that the certain ones are those that happened. Gives
/// how many were cancelled.
#[track_caller]
fn audit_events(peer: &Peer, frame: u32) -> usize {
    let mut stories: BTreeMap<Leapt, Vec<&str>> = BTreeMap::new();
    for &heard in &peer.heard {
        let (event, word) = match heard {
            Heard::Predicted(event) => (event, "predicted"),
            Heard::Confirmed(event) => (event, "confirmed"),
            Heard::Upheld(event) => (event, "upheld"),
            Heard::Cancelled(event) => (event, "cancelled"),
        };
        if event.frame < frame {
            stories.entry(event).or_default().push(word);
        }
    }
    let mut cancelled = 0;
    for (event, story) in &stories {
        match story[..] {
            ["confirmed"] | ["predicted", "upheld"] => {}
            ["predicted", "cancelled"] => cancelled += 1,
            _ => panic!("{event:?} was {story:?}"),
        }
    }
    assert_eq!(stories.len() - cancelled, peer.confirmed[&frame].resource::<Leaps>().unwrap().0 as usize);
    cancelled
}

#[test]
fn peers_agree_through_a_bad_network_and_hear_each_event_once() {
    let mut table = Table::new(2, 0.15, 6, |_| options());
    table.run_to(1000);
    table.assert_agree(&[0, 1], 1000);
    for peer in &table.peers {
        assert!(audit_events(peer, 990) > 0, "nothing was ever mispredicted");
        assert!(peer.confirmed.keys().copied().eq(1..=peer.last_confirmed()));
        assert!(peer.notices.contains(&Notice::Started));
        assert!(peer.session.as_ref().unwrap().ping() > Duration::ZERO);
    }
}

#[test]
fn four_peers_agree_with_their_own_delays_and_ways_of_saving() {
    let own = |player| options().check_interval(10).input_delay(player).sparse_saving(player % 2 == 0);
    let mut table = Table::new(4, 0.05, 4, own);
    table.run_to(200);
    table.assert_agree(&[0, 1, 2, 3], 200);
    table.peers.iter().for_each(|peer| _ = audit_events(peer, 190));
}

#[test]
fn lockstep_predicts_nothing() {
    let mut table = Table::new(2, 0.05, 2, |_| options().max_prediction(0).input_delay(4));
    table.run_to(100);
    table.assert_agree(&[0, 1], 100);
    assert!(table.peers[0].heard.iter().all(|heard| matches!(heard, Heard::Confirmed(_))));
}

#[test]
fn the_widest_window_survives_an_outage_in_one_direction() {
    let mut table = Table::new(2, 0.0, 1, |player| {
        options().max_prediction(32).input_delay(16).sparse_saving(player == 1)
    });
    table.run_to(50);
    table.relays.get_mut(&(0, 1)).unwrap().loss = [0.0, 1.0];
    until(|| {
        table.step();
        table.peers[0].notices.contains(&Notice::Interrupted(1))
    });
    let session = table.peers[0].session.as_ref().unwrap();
    assert_eq!(session.frame() - session.confirmed_frame(), 31, "it waits at the end of the window");

    table.relays.get_mut(&(0, 1)).unwrap().loss = [0.0; 2];
    table.run_to(300);
    table.assert_agree(&[0, 1], 300);
    assert!(table.peers[0].notices.contains(&Notice::Resumed(1)));
}

#[test]
fn a_desync_is_named_down_to_its_field_on_every_machine() {
    let folder = tempfile::tempdir().unwrap();
    let mut table =
        Table::new(3, 0.1, 4, |player| options().desync_folder(folder.path().join(player.to_string())));
    table.peers[2].world.insert_resource(Fault(40));
    table.run_to_errors();
    for (player, peer) in table.peers.iter().enumerate() {
        let Some(Error::Desync(desync)) = &peer.error else { panic!("{}", peer.message()) };
        assert_eq!((desync.frame, desync.player == 2), (41, player != 2));
        assert!(desync.causes.len() == 1 && desync.problems.is_empty(), "{desync}");
        assert!(peer.message().contains("1v1: Runner.distance is "), "{desync}");
        let [here, there] = [0, 1].map(|at| SaveFile::open(&desync.files[at]).unwrap());
        assert_eq!(here.entities().count(), there.entities().count());
    }
}

#[test]
fn a_state_of_many_packets_is_compared_at_the_first_check_after_the_fault() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Scenery(Vec<u64>);
    let folder = tempfile::tempdir().unwrap();
    let mut table = Table::of(2, 0.1, 2, |player| {
        let (mut world, schedule) = new_game(2);
        world.spawn(Scenery((0..20_000).map(|n| u64::MAX - n).collect()));
        (
            player,
            options().check_interval(25).sparse_saving(true).desync_folder(folder.path()),
            (world, schedule),
        )
    });
    table.peers[0].world.insert_resource(Fault(30));
    table.run_to_errors();
    for peer in &table.peers {
        let Some(Error::Desync(desync)) = &peer.error else { panic!("{}", peer.message()) };
        assert!(desync.frame == 50 && desync.causes.len() == 1, "{desync}");
    }
}

#[test]
fn survivors_who_heard_different_amounts_of_a_lost_player_play_on_in_step() {
    let mut table = Table::new(3, 0.05, 3, |player| options().timeout(SHORT).sparse_saving(player == 1));
    table.run_to(60);
    table.relays.get_mut(&(1, 2)).unwrap().loss = [0.0, 1.0];
    (0..40).for_each(|_| table.step());
    assert!(table.peers[0].last_confirmed() > table.peers[1].last_confirmed());
    table.peers[2].session = None;

    table.run_to(300);
    table.assert_agree(&[0, 1], 300);
    for peer in &table.peers[..2] {
        audit_events(peer, 290);
        let left: Vec<_> =
            peer.notices.iter().filter(|notice| matches!(notice, Notice::Left { .. })).collect();
        assert!(
            left.len() == 1 && left[0].to_string().starts_with("player 2 has disconnected: "),
            "{left:?}"
        );
        let state = &peer.confirmed[&300];
        let absences =
            state.entities().filter_map(|entity| state.get::<Runner>(entity)).map(|it| it.frames_absent > 0);
        assert!(absences.eq([false, false, true]));
    }
}

#[test]
fn those_who_stay_reach_every_frame_that_a_leaver_had_confirmed() {
    let mut table = Table::new(2, 0.0, 0, |_| options());
    table.run_to(30);
    table.relays.get_mut(&(0, 1)).unwrap().loss = [1.0, 0.0];
    (0..40).for_each(|_| table.step());
    let last = table.peers[0].last_confirmed();
    assert!(last > table.peers[1].last_confirmed());

    // `leave` blocks and a session stays on its thread, so it is the relay that moves.
    let mut relay = table.relays.remove(&(0, 1)).unwrap();
    relay.loss = [0.0; 2];
    let leaver = table.peers[0].session.take().unwrap();
    let has_left = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            until(|| {
                relay.pump();
                has_left.load(std::sync::atomic::Ordering::Relaxed)
            })
        });
        leaver.leave();
        has_left.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    table.run_to(last + 20);
    table.assert_agree(&[0, 1], last);
    let is_quitting =
        |it: &Notice| matches!(it, Notice::Left { player: 0, reason, .. } if reason == "they quit");
    assert!(table.peers[1].notices.iter().any(is_quitting));
}

#[test]
fn a_spectator_joins_late_and_is_told_when_its_host_is_gone() {
    let (socket, address) = loopback();
    let own =
        |player| options().check_interval(10).timeout(SHORT).spectators((player == 1).then_some(address));
    let mut table = Table::new(2, 0.05, 3, own);
    table.run_to(100);
    table.peers.push(Peer::watch(socket, table.addresses[1], options().check_interval(10).timeout(SHORT)));
    until(|| {
        table.step();
        !table.peers[2].confirmed.is_empty()
    });
    let frame = table.peers[2].last_confirmed() + 100;
    table.run_to(frame);
    table.assert_agree(&[0, 1, 2], frame);
    assert!(table.peers[1].notices.contains(&Notice::SpectatorJoined(address)));
    let heard: BTreeSet<_> = table.peers[2].heard.iter().filter_map(|heard| heard.first()).collect();
    assert!(!heard.is_empty() && heard.len() == table.peers[2].heard.len());

    table.peers[0].session = None;
    table.peers[1].session = None;
    table.run_to_errors();
    assert!(table.peers[2].message().contains("can no longer be watched: nothing came from"));
}

#[test]
fn a_spectator_that_does_not_fit_or_goes_wrong_stops_only_itself() {
    let folder = tempfile::tempdir().unwrap();
    let ((stranger, first), (faulty, second)) = (loopback(), loopback());
    let mut table = Table::new(1, 0.0, 0, |_| options().spectators([first, second]));
    let host = table.addresses[0];
    table.peers.push(Peer::watch(stranger, host, RollbackOptions::new("runners 2").check_interval(1)));
    table.peers.push(Peer::watch(faulty, host, options().desync_folder(folder.path())));
    until(|| {
        table.step();
        !table.peers[2].confirmed.is_empty()
    });
    let frame = table.peers[2].last_confirmed();
    table.peers[2].world.insert_resource(Leaps(1 << 30));
    until(|| {
        table.step();
        table.peers[1].error.is_some() && table.peers[2].error.is_some()
    });
    assert!(table.peers[1].message().ends_with("the game is runners 2 here and runners 1 there"));
    assert!(
        matches!(&table.peers[2].error, Some(Error::Desync(it)) if it.frame == frame + 1 && it.causes.len() == 1)
    );
    assert!(table.peers[0].error.is_none());
    assert_eq!(
        table.peers[0].notices.iter().filter(|it| matches!(it, Notice::SpectatorLeft { .. })).count(),
        2
    );
}

#[test]
fn peers_that_differ_are_both_told_how_before_the_first_frame() {
    mod old {
        #[derive(sinew::Component, Clone, serde::Serialize, serde::Deserialize)]
        pub struct Shield(pub u8);
    }
    mod reshaped {
        #[derive(sinew::Component, Clone, serde::Serialize, serde::Deserialize)]
        pub struct Shield(pub String);
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(version = 2)]
    struct Shield(u8);

    type Change = fn(&mut usize, &mut RollbackOptions, &mut World, &mut Schedule);
    let cases: [(Change, &str); 8] = [
        (|_, it, _, _| *it = RollbackOptions::new("\x1b[2J").check_interval(1), "\\u{1b}[2J"),
        (|_, it, _, _| *it = options().max_prediction(4), "the prediction window is "),
        (|player, _, _, _| *player = 0, "it is player 0, and that seat is not free"),
        (|_, _, world, _| _ = world.spawn(Footprint(1)), "its world starts in another state"),
        (|_, _, _, schedule| _ = schedule.add(|| {}).named("cheat"), "cheat"),
        (|_, _, world, _| _ = world.register::<Shield>(), "the component Shield has version "),
        (|_, _, world, _| _ = world.register::<reshaped::Shield>(), "the component Shield has other fields"),
        (|_, _, _, _| {}, "the component Shield is registered "),
    ];
    for (case, (change, expected)) in cases.into_iter().enumerate() {
        let mut table = Table::of(2, 0.0, 0, |mut player| {
            let (mut options, (mut world, mut schedule)) = (options(), new_game(2));
            if player == 0 || case < 5 {
                world.register::<old::Shield>();
            }
            if player == 1 {
                change(&mut player, &mut options, &mut world, &mut schedule);
            }
            (player, options, (world, schedule))
        });
        table.run_to_errors();
        for peer in &table.peers {
            assert!(
                matches!(&peer.error, Some(Error::Incompatible { differences, .. }) if differences.len() == 1)
            );
            assert!(peer.message().contains(expected) && peer.confirmed.is_empty(), "{}", peer.message());
        }
    }
}

#[test]
fn stray_packets_change_nothing() {
    let ((socket, address), (other, other_address)) = (loopback(), loopback());
    let mut peer = Peer::play(socket, 0, &[other_address], options(), new_game(2));
    let mut random = fastrand::Rng::with_seed(1);
    // Noise, and then a process that starts and is replaced before the game has.
    for len in [0, 1, 9, 2000, 60_000] {
        other
            .send_to(&std::iter::repeat_with(|| random.u8(..)).take(len).collect::<Vec<_>>(), address)
            .unwrap();
    }
    Peer::play(other.try_clone().unwrap(), 1, &[address], options(), new_game(2)).step();
    peer.step();
    let successor = Peer::play(other, 1, &[address], options(), new_game(2));
    let mut table = Table { peers: vec![peer, successor], relays: BTreeMap::new(), addresses: Vec::new() };
    table.run_to(20);
    table.assert_agree(&[0, 1], 20);
}

#[test]
fn inputs_of_the_largest_size_that_differ_only_in_a_zeros_sign_roll_back() {
    fn count(inputs: Ctx<Inputs<[f64; 32]>>, mut total: ResMut<Total>) {
        total.0 += inputs.iter().filter(|(_, input)| input[31].is_sign_negative()).count() as i32;
    }
    let mut pair = Pair::new(0, |world, schedule| {
        world.insert_resource(Total(0));
        schedule.add(count);
    });
    until(|| pair.advance_toward(60, 0, [0.0_f64; 32]));
    pair.run(120, [[0.0; 32], [-0.0; 32]]);
    assert_eq!([0, 1].map(|player| pair.peers[player].1.resource::<Total>().unwrap().0), [80; 2]);
}

#[test]
fn a_quit_that_is_heard_at_second_hand_is_a_quit_and_is_answered() {
    let mut table = Table::new(3, 0.0, 0, |_| options());
    table.run_to(20);
    table.relays.get_mut(&(1, 2)).unwrap().loss = [0.0, 1.0];
    table.peers[2].world.insert_resource(Breakdown);
    let left = |peer: &Peer| peer.notices.iter().find(|it| matches!(it, Notice::Left { .. })).cloned();
    until(|| {
        table.step();
        left(&table.peers[1]).is_some()
    });
    assert_eq!(left(&table.peers[1]).unwrap().to_string(), "player 2 has disconnected: they quit");

    // Its last words get through in the end, and it must not be left to wait for an answer.
    let relay = table.relays.get_mut(&(1, 2)).unwrap();
    relay.loss = [0.0; 2];
    let before = relay.sent[0];
    until(|| {
        table.step();
        table.relays[&(1, 2)].sent[0] > before
    });
}

#[test]
fn a_held_input_stays_held_when_another_player_leaves() {
    let mut table = Table::new(3, 0.0, 2, |player| options().input_delay(2 + player));
    table.peers.iter_mut().for_each(|peer| peer.holds = Some(LEAP));
    table.run_to(20);
    table.peers[2].world.insert_resource(Breakdown);
    until(|| {
        table.step();
        table.peers[2].error.take().is_some()
    });
    let frame = table.peers[0].last_confirmed() + 40;
    table.run_to(frame);
    table.assert_agree(&[0, 1], frame);
    for player in 0..2 {
        let certain = table.peers[0].heard.iter().filter_map(|heard| heard.certain());
        let leaps = certain.filter(|leap| leap.player == player && leap.frame < frame);
        assert!(leaps.map(|leap| leap.frame).eq(2 + player as u32..frame), "player {player}");
    }
}

#[test]
fn nobody_is_told_that_everyone_is_here_while_two_cannot_reach_each_other() {
    let mut table = Table::new(3, 0.0, 0, |_| options());
    table.relays.get_mut(&(1, 2)).unwrap().loss = [1.0; 2];
    until(|| {
        table.step();
        table.peers[0].session.as_ref().unwrap().other_players().count() == 2
    });
    (0..20).for_each(|_| table.step());
    assert!(table.peers.iter().all(|peer| !peer.notices.contains(&Notice::Started)));
    table.relays.get_mut(&(1, 2)).unwrap().loss = [0.0; 2];
    table.run_to(5);
    assert!(table.peers.iter().all(|peer| peer.notices.contains(&Notice::Started)));
}

#[test]
fn a_spectator_gives_up_on_a_host_that_goes_while_the_state_is_on_its_way() {
    let (socket, address) = loopback();
    let mut table = Table::of(1, 0.0, 0, |player| {
        let (mut world, schedule) = new_game(1);
        world.spawn(Ballast::of(2 << 20));
        (player, options().check_interval(120).spectators([address]), (world, schedule))
    });
    table.peers.push(Peer::watch(socket, table.addresses[0], options().check_interval(120).timeout(SHORT)));
    until(|| {
        table.step();
        table.peers[1].session.as_ref().unwrap().other_players().count() == 1
    });
    table.peers[0].session = None;
    table.run_to_errors();
    assert!(table.peers[1].message().contains("can no longer be watched: nothing came from"));
    assert!(!table.peers[1].notices.contains(&Notice::Started));
}

#[test]
fn input_types_of_one_name_and_size_are_told_apart() {
    fn differences<A: sinew_net::Input, B: sinew_net::Input>() -> Vec<String> {
        let ((first, first_address), (second, second_address)) = (loopback(), loopback());
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        let mut here =
            Rollback::<A>::play(first, 0, &[second_address], options(), &mut world, &schedule).unwrap();
        let mut there =
            Rollback::<B>::play(second, 1, &[first_address], options(), &mut world, &schedule).unwrap();
        let mut outcome = Ok(false);
        until(|| {
            _ = there.advance(&mut world, &mut schedule, B::default());
            outcome = here.advance(&mut world, &mut schedule, A::default());
            !matches!(outcome, Ok(false))
        });
        let Err(Error::Incompatible { differences, .. }) = outcome else { panic!("{outcome:?}") };
        differences
    }
    macro_rules! version {
        ($module:ident: $($field:ident),*; $($variants:tt)*) => {
            mod $module {
                #[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
                pub struct Pad { $($field: u8,)* act: Option<Act> }
                #[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
                enum Act { $($variants)* }
            }
        };
    }
    version!(first: x, y; Wait, Use(u8));
    version!(fields_swapped: y, x; Wait, Use(u8));
    version!(variants_swapped: x, y; Use(u8), Wait);
    version!(variant_added: x, y; Wait, Use(u8), Jump);
    let expected = ["the input type has other fields there"];
    assert_eq!(differences::<first::Pad, fields_swapped::Pad>(), expected);
    assert_eq!(differences::<first::Pad, variants_swapped::Pad>(), expected);
    assert_eq!(differences::<first::Pad, variant_added::Pad>(), expected);
    let of_other_sizes = differences::<[u8; 1], [u16; 1]>();
    assert!(of_other_sizes.iter().any(|difference| difference.contains("the size of an input")));
}

#[test]
fn sixteen_peers_agree_and_go_on_when_two_are_lost_at_once() {
    let mut table = Table::new(16, 0.0, 0, |_| options().check_interval(10).timeout(Duration::from_secs(2)));
    table.run_to(10);
    table.peers[0].session = None;
    table.peers[15].session = None;
    table.run_to(40);
    table.assert_agree(&Vec::from_iter(1..15), 40);
    assert_eq!(table.peers[1].session.as_ref().unwrap().other_players().count(), 13);
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    let (_reserved, other) = loopback();
    let start = |player, others: &[_], options| {
        let (mut world, schedule) = new_game(2);
        Rollback::<u8>::play(loopback().0, player, others, options, &mut world, &schedule)
            .err()
            .unwrap()
            .to_string()
    };
    assert_eq!(start(2, &[other], options()), "the player's number is 2, and must be from 0 to 1");
    assert_eq!(start(0, &[other; 16], options()), "the number of players is 17, and must be from 1 to 16");
    assert_eq!(start(0, &[other; 2], options()), format!("{other} is given twice"));
    assert!(start(0, &[other], options().max_prediction(33)).starts_with("the prediction window is 33"));
    assert!(start(0, &[other], options().input_delay(17)).starts_with("the input delay is 17"));
    assert!(start(0, &[other], options().check_interval(0)).starts_with("the check interval is 0"));

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    assert!(Rollback::<[u64; 32]>::play(loopback().0, 0, &[], options(), &mut world, &schedule).is_ok());
    let large = Rollback::<([u64; 32], u8)>::play(loopback().0, 0, &[], options(), &mut world, &schedule);
    assert_eq!(large.err().unwrap().to_string(), "an input takes 257 bytes, and the limit is 256");

    schedule.add(|| Err::<(), _>("no ammunition")).named("fire");
    let mut session = Rollback::<u8>::play(loopback().0, 0, &[], options(), &mut world, &schedule).unwrap();
    let mut fail = || session.advance(&mut world, &mut schedule, 0).unwrap_err().to_string();
    assert_eq!([fail(), fail()], ["a system failed: fire: no ammunition", "the session has ended"]);
}
