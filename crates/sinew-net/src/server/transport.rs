//! Carrying renet's packets over UDP, by the netcode protocol.
//!
//! renet_netcode does the same, but hands every datagram to renetcode 2.0, which panics on some damaged headers before
//! it has checked who sent them. It also reads until the socket is empty, which under a flood is never.

use super::protocol::MESSAGES;
use renet::{Bytes, RenetClient, RenetServer};
use renetcode::{NetcodeClient, NetcodeServer, ServerResult};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

const MAX_PACKETS_PER_CALL: usize = 16_384;

/// The first byte says how long the sequence number is, and a signature follows that.
fn has_sound_header(packet: &[u8]) -> bool {
    const SIGNATURE_BYTES: usize = 16;
    let sequence_bytes = packet.first().map_or(0, |first| usize::from(first >> 4));
    sequence_bytes < 8 && packet.len() > sequence_bytes + SIGNATURE_BYTES
}

fn receive(socket: &UdpSocket, mut take: impl FnMut(SocketAddr, &mut [u8])) -> io::Result<()> {
    // Windows reports a datagram that does not fit as an error, so there is room for any.
    let mut buffer = [0; 1 << 16];
    for _ in 0..MAX_PACKETS_PER_CALL {
        match socket.recv_from(&mut buffer) {
            Ok((len, from)) if has_sound_header(&buffer[..len]) => take(from, &mut buffer[..len]),
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A packet that cannot leave is a lost one, and a lasting fault ends in a timeout.
fn transmit(socket: &UdpSocket, packet: &[u8], to: SocketAddr) {
    _ = socket.send_to(packet, to);
}

pub struct ServerTransport {
    socket: UdpSocket,
    netcode: NetcodeServer,
}

/// By client: the messages that came together with its goodbye, and that renet would drop with the connection.
pub type LastMessages = BTreeMap<u64, Vec<Bytes>>;

fn act_on(result: ServerResult, socket: &UdpSocket, connections: &mut RenetServer) {
    match result {
        ServerResult::None => {}
        ServerResult::PacketToSend { addr, payload } => transmit(socket, payload, addr),
        ServerResult::Payload { client_id, payload } => {
            _ = connections.process_packet_from(payload, client_id)
        }
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            connections.add_connection(client_id);
            transmit(socket, payload, addr);
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            connections.remove_connection(client_id);
            payload.into_iter().for_each(|payload| transmit(socket, payload, addr));
        }
    }
}

impl ServerTransport {
    pub fn new(socket: UdpSocket, netcode: NetcodeServer) -> io::Result<ServerTransport> {
        socket.set_nonblocking(true)?;
        Ok(ServerTransport { socket, netcode })
    }

    pub fn update(&mut self, lap: Duration, connections: &mut RenetServer) -> io::Result<LastMessages> {
        let ServerTransport { socket, netcode } = self;
        netcode.update(lap);
        let mut last_messages = LastMessages::new();
        receive(socket, |from, packet| {
            let result = netcode.process_packet(from, packet);
            if let ServerResult::ClientDisconnected { client_id, .. } = result {
                let unread = std::iter::from_fn(|| connections.receive_message(client_id, MESSAGES));
                last_messages.insert(client_id, unread.collect());
            }
            act_on(result, socket, connections);
        })?;
        netcode
            .clients_id()
            .into_iter()
            .for_each(|id| act_on(netcode.update_client(id), socket, connections));
        connections
            .disconnections_id()
            .into_iter()
            .for_each(|id| act_on(netcode.disconnect(id), socket, connections));
        Ok(last_messages)
    }

    pub fn send_packets(&mut self, connections: &mut RenetServer) {
        for id in connections.clients_id() {
            for payload in connections.get_packets_to_send(id).unwrap_or_default() {
                if let Ok((to, packet)) = self.netcode.generate_payload_packet(id, &payload) {
                    transmit(&self.socket, packet, to);
                }
            }
        }
    }

    pub fn disconnect_all(&mut self, connections: &mut RenetServer) {
        for id in self.netcode.clients_id() {
            act_on(self.netcode.disconnect(id), &self.socket, connections);
        }
    }
}

pub struct ClientTransport {
    socket: UdpSocket,
    pub netcode: NetcodeClient,
}

impl ClientTransport {
    pub fn new(socket: UdpSocket, netcode: NetcodeClient) -> io::Result<ClientTransport> {
        socket.set_nonblocking(true)?;
        Ok(ClientTransport { socket, netcode })
    }

    pub fn update(&mut self, lap: Duration, connection: &mut RenetClient) -> io::Result<()> {
        let ClientTransport { socket, netcode } = self;
        receive(socket, |from, packet| {
            if from == netcode.server_addr()
                && let Some(payload) = netcode.process_packet(packet)
            {
                connection.process_packet(payload);
            }
        })?;
        if let Some((packet, to)) = netcode.update(lap) {
            transmit(socket, packet, to);
        }
        if netcode.is_connected() {
            connection.set_connected();
        }
        Ok(())
    }

    pub fn send_packets(&mut self, connection: &mut RenetClient) {
        for payload in connection.get_packets_to_send() {
            if let Ok((to, packet)) = self.netcode.generate_payload_packet(&payload) {
                transmit(&self.socket, packet, to);
            }
        }
    }

    pub fn disconnect(&mut self) {
        if !self.netcode.is_disconnected()
            && let Ok((to, packet)) = self.netcode.disconnect()
        {
            transmit(&self.socket, packet, to);
        }
    }
}
