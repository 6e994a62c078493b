//! A bad network between two sockets on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

pub fn loopback() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// Drops, repeats, delays and so reorders packets. Both ends know each other by the relay's address.
pub struct Relay {
    socket: UdpSocket,
    pub address: SocketAddr,
    ends: [SocketAddr; 2],
    /// The share that is dropped of what each end sends.
    pub loss: [f32; 2],
    /// The longest delay, in calls of `pump`.
    pub delay: u32,
    /// How many packets each end has sent.
    pub sent: [usize; 2],
    random: fastrand::Rng,
    held: Vec<(u32, SocketAddr, Vec<u8>)>,
    buffer: Vec<u8>,
}

impl Relay {
    pub fn new(ends: [SocketAddr; 2], loss: f32, delay: u32, seed: u64) -> Relay {
        let (socket, address) = loopback();
        socket.set_nonblocking(true).unwrap();
        let random = fastrand::Rng::with_seed(seed);
        Relay {
            socket,
            address,
            ends,
            loss: [loss; 2],
            delay,
            sent: [0; 2],
            random,
            held: Vec::new(),
            buffer: vec![0; 1 << 16],
        }
    }

    /// Sends each end a packet that seems to come from the other.
    #[allow(dead_code, reason = "the arena's tests share this file")]
    pub fn inject(&self, packet: &[u8]) {
        self.ends.iter().for_each(|end| _ = self.socket.send_to(packet, end));
    }

    pub fn pump(&mut self) {
        while let Ok((len, from)) = self.socket.recv_from(&mut self.buffer) {
            let Some(end) = self.ends.iter().position(|&end| end == from) else { continue };
            self.sent[end] += 1;
            let copies = if self.random.f32() < self.loss[end] {
                0
            } else {
                1 + usize::from(self.random.u8(..10) == 0)
            };
            for _ in 0..copies {
                self.held.push((
                    self.random.u32(..=self.delay),
                    self.ends[1 - end],
                    self.buffer[..len].to_vec(),
                ));
            }
        }
        self.held.retain_mut(|(wait, to, packet)| {
            if *wait == 0 {
                _ = self.socket.send_to(packet, *to);
                return false;
            }
            *wait -= 1;
            true
        });
    }
}

/// Calls `step` until it says that it is done. The limit only turns a hang into a failure.
#[track_caller]
pub fn until(mut step: impl FnMut() -> bool) {
    let start = Instant::now();
    while !step() {
        assert!(start.elapsed() < Duration::from_secs(600), "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}
