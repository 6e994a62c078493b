//! Measures what each frame costs a server whose world of 10,000 entities has 1, 8 and 32 mirrors on loopback.
//!
//! `cargo run --release -p sinew-net --example mirrors`

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_net::{Error, Mirror, Published, Server, ServerOptions};
use std::net::UdpSocket;
use std::time::{Duration, Instant};

const GAME: &str = "mirrors";
const ENTITIES: usize = 10_000;
const FRAMES: usize = 200;

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Position([f32; 3]);
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Velocity([f32; 3]);

fn new_world() -> World {
    let mut world = World::new();
    world.register::<Position>();
    world.register::<Velocity>();
    world
}

struct Site {
    world: World,
    entities: Vec<Entity>,
    server: Server<()>,
    mirrors: Vec<(Mirror<()>, World)>,
    random: fastrand::Rng,
}

impl Site {
    fn new(mirrors: usize) -> Result<Site, Error> {
        let (mut world, mut random) = (new_world(), fastrand::Rng::with_seed(1));
        let mut vector = || [(); 3].map(|()| random.f32());
        let entities = world.spawn_batch((0..ENTITIES).map(|_| (Position(vector()), Velocity(vector()))));
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        let address = socket.local_addr()?;
        let server = Server::listen(socket, ServerOptions::new(GAME), &world)?;
        let join =
            |_| Ok((Mirror::join(UdpSocket::bind("127.0.0.1:0")?, address, GAME, &world)?, new_world()));
        let mirrors = (0..mirrors).map(join).collect::<Result<_, Error>>()?;
        Ok(Site { world, entities, server, mirrors, random })
    }

    /// Moves this many entities, scattered through the world. Gives the time in the server's own calls.
    fn frame(&mut self, moving: usize) -> Result<(Duration, Published), Error> {
        self.random.shuffle(&mut self.entities);
        for &entity in &self.entities[..moving] {
            if let Some((position, velocity)) = self.world.query_one_mut::<(&mut Position, &Velocity)>(entity)
            {
                position.0 = std::array::from_fn(|axis| position.0[axis] + velocity.0[axis]);
            }
        }
        let start = Instant::now();
        self.server.receive()?;
        let published = self.server.publish(&mut self.world)?;
        let time = start.elapsed();
        self.mirrors.iter_mut().try_for_each(|(mirror, world)| mirror.update(world).map(drop))?;
        Ok((time, published))
    }

    /// Runs until every mirror has the latest frame.
    fn settle(&mut self) -> Result<(), Error> {
        loop {
            let latest = Some(self.frame(0)?.1.frame);
            if self.mirrors.iter().all(|(mirror, _)| mirror.frame() == latest) {
                return Ok(());
            }
        }
    }
}

fn main() -> Result<(), Error> {
    println!("moving  mirrors  median us/frame  deltas/frame  bytes/frame  bytes/mirror");
    for moving in [ENTITIES / 100, ENTITIES / 10] {
        for mirrors in [1, 8, 32] {
            let mut site = Site::new(mirrors)?;
            site.settle()?;
            let mut frames = (0..FRAMES).map(|_| site.frame(moving)).collect::<Result<Vec<_>, _>>()?;
            site.settle()?;
            for (_, world) in &site.mirrors {
                assert_eq!(world.checksum()?, site.world.checksum()?);
            }

            frames.sort_by_key(|(time, _)| *time);
            let micros = frames[FRAMES / 2].0.as_micros();
            let deltas = frames.iter().map(|(_, it)| it.deltas).sum::<usize>() as f32 / FRAMES as f32;
            let bytes = frames.iter().map(|(_, it)| it.bytes).sum::<usize>() / FRAMES;
            println!("{moving:6} {mirrors:8} {micros:16} {deltas:13.2} {bytes:12} {:13}", bytes / mirrors);
        }
    }
    Ok(())
}
