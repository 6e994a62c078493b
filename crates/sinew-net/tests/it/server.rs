//! A server with mirrors.

use crate::game::{Ballast, LEAP, Leaps, Runner, new_game, news};
use crate::relay::{Relay, loopback, until};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_net::{
    Arrival, ClientId, Error, Heard, Inputs, Mirror, Published, Server, ServerOptions, run_frame,
};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

const GAME: &str = "runners 1";

/// Makes a world large. Its `Arc` counts the copies that snapshots hold.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Cargo(Vec<u64>, #[serde(skip)] Arc<()>);

fn cargo(words: u64) -> Cargo {
    Cargo((0..words).map(|n| u64::MAX - n).collect(), Arc::default())
}

fn game() -> (World, Schedule) {
    let (mut world, schedule) = new_game(2);
    world.register::<Cargo>();
    (world, schedule)
}

struct Client {
    world: World,
    mirror: Mirror<Vec<u8>>,
    relay: Relay,
    is_stalled: bool,
    error: Option<Error>,
}

struct Site {
    world: World,
    schedule: Schedule,
    server: Server<Vec<u8>>,
    address: SocketAddr,
    random: fastrand::Rng,
    clients: Vec<Client>,
    arrivals: Vec<Arrival<Vec<u8>>>,
    /// The state hash of each frame, which also covers events and readers.
    hashes: BTreeMap<u32, u64>,
}

impl Site {
    fn new(options: ServerOptions) -> Site {
        Site::of(options, loopback(), game())
    }

    fn of(
        options: ServerOptions,
        (socket, address): (std::net::UdpSocket, SocketAddr),
        game: (World, Schedule),
    ) -> Site {
        let (world, schedule) = game;
        let server = Server::listen(socket, options, &world).unwrap();
        let (clients, arrivals, hashes) = Default::default();
        Site {
            world,
            schedule,
            server,
            address,
            random: fastrand::Rng::with_seed(7),
            clients,
            arrivals,
            hashes,
        }
    }

    fn add(&mut self, name: &str, world: World, loss: f32, delay: u32) {
        let (socket, address) = loopback();
        let relay = Relay::new([self.address, address], loss, delay, self.clients.len() as u64);
        let mirror = Mirror::join(socket, relay.address, name, &world).unwrap();
        self.clients.push(Client { world, mirror, relay, is_stalled: false, error: None });
    }

    fn join(&mut self, loss: f32, delay: u32) {
        self.add(GAME, game().0, loss, delay);
    }

    /// Runs a frame, and holds each mirror to the server's state of the frame that it claims.
    fn step(&mut self) -> Published {
        self.arrivals.extend(self.server.receive().unwrap());
        let inputs = Inputs::new([(); 2].map(|()| Some(self.random.u8(..=LEAP))));
        run_frame(&mut self.world, &mut self.schedule, inputs).unwrap();
        let published = self.server.publish(&mut self.world).unwrap();
        self.hashes.insert(published.frame, self.world.state_hash().unwrap());
        for client in self.clients.iter_mut().filter(|client| !client.is_stalled && client.error.is_none()) {
            client.relay.pump();
            match client.mirror.update(&mut client.world) {
                Ok(true) => assert_eq!(
                    client.world.state_hash().unwrap(),
                    self.hashes[&client.mirror.frame().unwrap()]
                ),
                Ok(false) => {}
                Err(error) => client.error = Some(error),
            }
            client.relay.pump();
        }
        published
    }

    #[track_caller]
    fn run_until(&mut self, is_done: impl Fn(&Site) -> bool) {
        until(|| {
            self.step();
            is_done(self)
        });
    }

    /// Runs until every mirror has a frame that is yet to come.
    #[track_caller]
    fn catch_up(&mut self) {
        let now = self.step().frame;
        self.run_until(|site| {
            site.clients.iter().for_each(|client| assert!(client.error.is_none(), "{:?}", client.error));
            site.clients.iter().all(|client| client.mirror.frame() > Some(now))
        });
    }

    #[track_caller]
    fn error_of(&mut self, client: usize) -> String {
        self.run_until(|site| site.clients[client].error.is_some());
        self.clients[client].error.as_ref().unwrap().to_string()
    }

    fn reasons_for_leaving(&self) -> Vec<&str> {
        self.arrivals
            .iter()
            .filter_map(|it| if let Arrival::Left(_, reason) = it { Some(&**reason) } else { None })
            .collect()
    }
}

#[test]
fn mirrors_stay_exact_through_losses_late_joins_and_outages_and_one_takes_over() {
    let mut site = Site::new(ServerOptions::new(GAME));
    site.join(0.2, 5);
    site.catch_up();
    // More than renet sends in a tick, for the one who is there and for the one who comes.
    let crate_ = site.world.spawn(cargo(20_000));
    site.join(0.1, 2);
    site.catch_up();
    for (loss, frames) in [([1.0, 0.0], 31), ([0.0, 1.0], 33), ([1.0, 1.0], 150), ([0.5, 0.5], 100)] {
        site.clients[0].relay.loss = loss;
        _ = site.world.despawn(crate_);
        (0..frames).for_each(|_| _ = site.step());
        site.clients[0].relay.loss = [0.1; 2];
        site.catch_up();
    }

    site.clients[1].relay.loss = [0.0; 2];
    site.clients[1].relay.delay = 0;
    until(|| Some(site.step().frame) == site.clients[1].mirror.frame());
    let mut heir = Site::of(ServerOptions::new(GAME), loopback(), (site.clients.remove(1).world, game().1));
    heir.random = site.random.clone();
    for _ in 0..20 {
        site.step();
        heir.step();
    }
    assert_eq!(heir.world.state_hash().unwrap(), site.world.state_hash().unwrap());
    heir.join(0.0, 0);
    heir.catch_up();
}

#[test]
fn a_mirror_hears_each_event_once_and_keeps_its_local_state() {
    #[derive(Component)]
    #[component(local)]
    struct Texture;
    let mut site = Site::new(ServerOptions::new(GAME));
    site.join(0.0, 0);
    site.catch_up();
    let leaps = |site: &Site| site.clients[0].world.resource::<Leaps>().unwrap().0 as usize;
    let before = leaps(&site);
    news(&mut site.clients[0].world);

    // Acknowledgements are lost, so deltas start from before the entity was there.
    site.clients[0].relay.loss = [0.0, 1.0];
    let newcomer = site.world.spawn(cargo(1));
    site.catch_up();
    site.clients[0].world.insert(newcomer, Texture).unwrap();
    site.clients[0].world.spawn(cargo(1));
    site.catch_up();
    assert!(site.clients[0].world.has::<Texture>(newcomer));

    site.clients[0].relay.loss = [0.2, 0.2];
    site.clients[0].relay.delay = 3;
    (0..200).for_each(|_| _ = site.step());
    let heard = news(&mut site.clients[0].world);
    let events: Vec<_> =
        heard.iter().map(|it| if let Heard::Confirmed(event) = it { event } else { panic!() }).collect();
    assert!(events.len() > 50 && events.is_sorted_by(|a, b| a < b));
    assert_eq!(events.len(), leaps(&site) - before);
}

#[test]
fn mirrors_at_one_frame_share_a_delta_and_a_stalled_one_costs_no_more() {
    let mut site = Site::new(ServerOptions::new(GAME).timeout(Duration::from_secs(15)));
    (0..4).for_each(|_| site.join(0.0, 0));
    site.catch_up();
    site.catch_up();
    let shared = site.step();
    assert_eq!((shared.deltas, shared.bytes % 4), (1, 0));

    let (entity, copies) = (site.world.spawn(cargo(1)), Arc::new(()));
    let step = |site: &mut Site, word| {
        site.world.insert(entity, Cargo(vec![word], copies.clone())).unwrap();
        site.step()
    };
    step(&mut site, 0);
    site.clients[0].is_stalled = true;
    let deltas: Vec<_> = (1..300).map(|word| step(&mut site, word).deltas).collect();
    assert!(deltas[5..25].iter().all(|&count| count == 2) && deltas[40..].iter().all(|&count| count == 1));
    // This handle, the world, the history, and the two frames that the stalled mirror pins.
    assert_eq!(Arc::strong_count(&copies), 2 + 64 + 2);

    site.clients[0].is_stalled = false;
    site.catch_up();
}

#[test]
fn updates_on_both_sides_of_each_size_limit_arrive() {
    let mut site = Site::new(ServerOptions::new(GAME));
    site.join(0.0, 0);
    site.catch_up();
    // Around a packet, the most that goes unreliably, and renet's budget for a tick.
    for words in [120, 150, 2600, 3100, 6500, 7700] {
        let entity = site.world.spawn(cargo(words));
        site.catch_up();
        assert_eq!(site.clients[0].world.get::<Cargo>(entity).unwrap().0.len(), words as usize);
    }
}

#[test]
fn messages_arrive_once_and_in_order_within_their_limits() {
    let mut site = Site::new(ServerOptions::new(GAME).message_rate(20));
    site.join(0.2, 4);
    let (id, mirror) = (site.clients[0].mirror.id(), &mut site.clients[0].mirror);
    let messages: Vec<_> = (0..50).map(|n| vec![n; if n == 9 { 1021 } else { n.into() }]).collect();
    messages.iter().for_each(|message| mirror.send(message).unwrap());
    let too_large = mirror.send(&vec![0; 1022]).unwrap_err();
    assert_eq!(too_large.to_string(), "a message takes 1025 bytes, and the limit is 1024");
    site.run_until(|site| site.arrivals.len() > 50);
    let expected =
        [Arrival::Joined(id)].into_iter().chain(messages.into_iter().map(|it| Arrival::Message(id, it)));
    assert!(site.arrivals.drain(..).eq(expected));

    (0..1000).for_each(|_| site.clients[0].mirror.send(&vec![]).unwrap());
    assert!(
        site.error_of(0)
            .ends_with("it dropped this client, saying \"it sent more than 20 messages a second\"")
    );
    assert!(site.arrivals.len() <= 101 && site.reasons_for_leaving().len() == 1);
}

#[test]
fn a_mirror_that_does_not_fit_is_told_why_and_never_joins() {
    let mut site = Site::new(ServerOptions::new(GAME));
    site.add("runners 2", game().0, 0.0, 0);
    site.add(GAME, new_game(0).0, 0.0, 0);
    assert!(site.error_of(0).ends_with(": the game is runners 2 here and runners 1 there"));
    assert!(site.error_of(1).ends_with(": the component Cargo is registered there and not here"));
    assert_eq!(site.arrivals, []);

    let mut site = Site::new(ServerOptions::new(GAME).max_clients(1));
    site.join(0.0, 0);
    site.catch_up();
    site.join(0.0, 0);
    assert!(site.error_of(1).ends_with(": it is full"));
}

#[test]
fn each_side_gives_up_on_silence_and_hears_a_goodbye() {
    let mut site = Site::new(ServerOptions::new(GAME).timeout(Duration::from_millis(600)));
    (0..3).for_each(|_| site.join(0.0, 0));
    site.catch_up();
    let Client { mirror, mut relay, .. } = site.clients.remove(2);
    drop(mirror);
    relay.pump();
    site.clients[1].relay.loss = [1.0; 2];
    assert!(site.error_of(1).ends_with(": nothing came from it for 600ms"));
    site.run_until(|site| site.reasons_for_leaving().len() == 2);
    assert_eq!(site.reasons_for_leaving(), ["it disconnected", "nothing came from it for 600ms"]);

    let Client { mut mirror, mut relay, mut world, .. } = site.clients.remove(0);
    drop(site);
    relay.pump();
    let error = std::iter::repeat_with(|| mirror.update(&mut world)).take(10).find_map(Result::err).unwrap();
    assert!(error.to_string().ends_with(": it closed the connection"), "{error}");
    assert_eq!(world.query::<&Runner>().iter().count(), 2);
}

#[test]
fn a_server_with_a_key_admits_only_its_tokens() {
    let (socket, address) = loopback();
    let options = ServerOptions::new(GAME).private_key([7; 32], address);
    let token = options.token(ClientId(42), Duration::from_secs(600)).unwrap();
    let mut site = Site::of(options, (socket, address), game());
    site.join(0.0, 0);
    let mut world = game().0;
    assert!(Mirror::<Vec<u8>>::join_with_token(loopback().0, &token[..40], GAME, &world).is_err());
    let mut invited = Mirror::<Vec<u8>>::join_with_token(loopback().0, &token, GAME, &world).unwrap();
    until(|| {
        site.step();
        invited.update(&mut world).unwrap();
        invited.frame() > Some(30)
    });
    assert_eq!(site.arrivals, [Arrival::Joined(ClientId(42))]);
}

#[test]
fn a_client_that_does_not_keep_to_the_protocol_is_dropped_alone() {
    use renet::{ChannelConfig, ConnectionConfig, RenetClient, SendType};
    use renet_netcode::{ClientAuthentication, NetcodeClientTransport};

    let mut site = Site::new(ServerOptions::new(GAME));
    site.join(0.0, 0);
    // Each is message number 1, after the empty one that joins.
    let cases = [
        (vec![1, 200], "it sent a message that is not of the game's type"),
        (vec![1; 1026], "a message takes 1025 bytes, and the limit is 1024"),
        (vec![1; 5000], "memory usage was exhausted"),
        (vec![251, 0, 200], "its messages are too far out of order"),
    ];
    for (case, (message, reason)) in cases.into_iter().enumerate() {
        let send_type = SendType::ReliableOrdered { resend_time: Duration::from_millis(50) };
        let channel = |channel_id| ChannelConfig {
            channel_id,
            max_memory_usage_bytes: 1 << 20,
            send_type: send_type.clone(),
        };
        let server_channels_config = (0..3).map(channel).collect();
        let config = ConnectionConfig {
            server_channels_config,
            client_channels_config: vec![channel(0)],
            ..Default::default()
        };
        let (protocol_id, client_id) = (u64::from_be_bytes(*b"SinewNet"), case as u64);
        let login = ClientAuthentication::Unsecure {
            protocol_id,
            client_id,
            server_addr: site.address,
            user_data: None,
        };
        let now = std::time::UNIX_EPOCH.elapsed().unwrap();
        let (mut client, mut transport) =
            (RenetClient::new(config), NetcodeClientTransport::new(now, login, loopback().0).unwrap());
        let mut message = Some(message);
        client.send_message(0, vec![0]);
        until(|| {
            client.update(Duration::from_millis(1));
            _ = transport.update(Duration::from_millis(1), &mut client);
            if let Some(message) =
                message.take_if(|_| site.arrivals.contains(&Arrival::Joined(ClientId(client_id))))
            {
                client.send_message(0, message);
            }
            if client.is_connected() {
                _ = transport.send_packets(&mut client);
            }
            site.step();
            site.reasons_for_leaving().len() > case
        });
        assert!(site.reasons_for_leaving()[case].ends_with(reason), "{:?}", site.reasons_for_leaving());
    }
    site.catch_up();
}

#[test]
fn damaged_datagrams_change_nothing() {
    let mut site = Site::new(ServerOptions::new(GAME));
    site.join(0.0, 0);
    site.catch_up();
    let mut random = fastrand::Rng::with_seed(1);
    for first in 0..=255 {
        for len in [0, 17, 18, 24, 25, 1100] {
            let noise = std::iter::repeat_with(|| if len == 25 { 255 } else { random.u8(..) });
            site.clients[0].relay.inject(&Vec::from_iter([first].into_iter().chain(noise).take(len)));
        }
        site.step();
    }
    site.catch_up();
    assert!(site.clients[0].mirror.ping() > Duration::ZERO);
}

#[test]
fn a_server_drops_a_client_with_a_reason_and_closes_once_the_rest_have_its_world() {
    let mut site = Site::new(ServerOptions::new(GAME));
    (0..2).for_each(|_| site.join(0.0, 0));
    site.catch_up();
    let [stays, goes] = [0, 1].map(|at| site.clients[at].mirror.id());
    site.server.disconnect(goes, "cheating");
    assert!(site.error_of(1).ends_with("saying \"cheating\"") && site.server.clients().eq([stays]));

    let Site { server, mut world, mut clients, .. } = site;
    let last = world.spawn(cargo(20_000));
    let closing = std::thread::spawn(move || server.close(&mut world).unwrap());
    let Client { mirror, relay, world, .. } = &mut clients[0];
    until(|| {
        relay.pump();
        mirror.update(world).is_err()
    });
    closing.join().unwrap();
    assert!(world.has::<Cargo>(last));
}

fn patient() -> ServerOptions {
    ServerOptions::new(GAME).timeout(Duration::from_secs(15))
}

#[test]
fn messages_that_come_together_with_a_goodbye_arrive() {
    let mut site = Site::new(patient());
    site.join(0.0, 0);
    site.catch_up();
    let Client { mut mirror, mut relay, mut world, .. } = site.clients.remove(0);
    let id = mirror.id();
    mirror.send(&vec![7]).unwrap();
    mirror.update(&mut world).unwrap();
    drop(mirror);
    relay.pump();
    site.run_until(|site| !site.reasons_for_leaving().is_empty());
    let left = Arrival::Left(id, "it disconnected".to_owned());
    assert_eq!(site.arrivals, [Arrival::Joined(id), Arrival::Message(id, vec![7]), left]);
}

#[test]
fn the_most_messages_that_may_wait_all_arrive_before_a_mirror_leaves() {
    let mut site = Site::new(patient().message_rate(10_000));
    site.join(0.1, 2);
    site.catch_up();
    let Client { mut mirror, mut relay, .. } = site.clients.remove(0);
    let (id, messages) = (mirror.id(), (0..2048_u16).map(|number| number.to_le_bytes().to_vec()));
    messages.clone().for_each(|message| mirror.send(&message).unwrap());
    assert_eq!(
        mirror.send(&vec![]).unwrap_err().to_string(),
        "2048 messages are already waiting for the server"
    );

    let leaving = std::thread::spawn(|| mirror.leave());
    until(|| {
        relay.pump();
        site.step();
        leaving.is_finished()
    });
    leaving.join().unwrap().unwrap();
    assert!(site.arrivals.drain(1..=2048).eq(messages.map(|message| Arrival::Message(id, message))));
}

#[test]
fn a_mirror_that_leaves_is_told_if_its_messages_did_not_arrive() {
    let mut site = Site::new(patient());
    site.join(0.0, 0);
    site.catch_up();
    let Client { mut mirror, mut relay, .. } = site.clients.remove(0);
    drop(site);
    relay.pump();
    mirror.send(&vec![7]).unwrap();
    assert!(mirror.leave().unwrap_err().to_string().ends_with("it closed the connection"));

    let (_silent, address) = loopback();
    let unanswered = Mirror::<()>::join(loopback().0, address, GAME, &World::new()).unwrap();
    assert!(unanswered.leave().is_ok(), "it has no message to wait for");
}

#[test]
fn a_message_type_of_the_same_name_with_other_fields_is_refused() {
    mod old {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Chat(pub u8, pub String);
    }
    #[derive(Serialize, Deserialize)]
    struct Chat(String, u8);

    let ((socket, address), mut world) = (loopback(), World::new());
    let mut server = Server::<Chat>::listen(socket, patient(), &world).unwrap();
    let mut mirror = Mirror::<old::Chat>::join(loopback().0, address, GAME, &world).unwrap();
    let mut outcome = Ok(false);
    until(|| {
        assert!(server.receive().unwrap().is_empty());
        server.publish(&mut world).unwrap();
        outcome = mirror.update(&mut world);
        outcome.is_err()
    });
    assert!(outcome.unwrap_err().to_string().ends_with(": the message type has other fields there"));
}

#[test]
fn a_mirror_that_was_away_hears_the_events_of_the_last_64_frames() {
    let mut site = Site::new(patient());
    site.join(0.0, 0);
    site.catch_up();
    // An update that goes reliably holds back all later ones until it has arrived.
    site.clients[0].is_stalled = true;
    site.world.spawn(Ballast::of(30_000));
    let large = site.step().frame;
    (0..100).for_each(|_| _ = site.step());
    site.clients[0].is_stalled = false;
    site.run_until(|site| site.clients[0].mirror.frame() == Some(large));
    news(&mut site.clients[0].world);
    site.run_until(|site| site.clients[0].mirror.frame() > Some(large));

    let now = site.clients[0].mirror.frame().unwrap();
    let mut expected = news(&mut site.world);
    expected.retain(|heard| (now - 63..=now).contains(&heard.first().unwrap().frame));
    assert!(!expected.is_empty() && news(&mut site.clients[0].world) == expected);
}

#[test]
fn a_late_joiner_to_a_world_over_64_mib_is_dropped_alone() {
    let mut site = Site::new(patient());
    site.join(0.0, 0);
    site.catch_up();
    site.clients[0].is_stalled = true;
    site.world.spawn(Ballast::of(30_000));
    site.step();
    // The first mirror awaits a reliable update, so nothing is made for it while the world is too large.
    let ballast = site.world.spawn(Ballast::of(64 << 20));
    site.join(0.0, 0);
    let message = site.error_of(1);
    assert!(
        message.contains("an update takes 671") && message.contains("the limit is 67108864"),
        "{message}"
    );

    site.world.despawn(ballast).unwrap();
    site.clients.pop();
    site.clients[0].is_stalled = false;
    site.catch_up();
}

#[test]
#[ignore = "too slow without optimisation; run it with --release"]
fn a_world_just_under_64_mib_reaches_a_mirror() {
    let mut site = Site::new(patient());
    site.world.spawn(Ballast::of((64 << 20) - (16 << 10)));
    site.join(0.0, 0);
    site.catch_up();
    site.catch_up();
}
