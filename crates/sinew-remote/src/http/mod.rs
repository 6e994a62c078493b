//! The thread that talks to clients.
//!
//! Everything that a client can be slow or wrong about happens here: reading, checking, parsing and writing. The
//! program's thread sees only whole requests that carry the token, and never waits to hand back an answer.

mod guard;
mod routes;

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio_io_timeout::TimeoutStream;

use crate::RemoteOptions;
use crate::json::Json;
use crate::rpc::{Outcome, Request};
use routes::Routes;

/// The Bevy Remote Protocol's, where its clients look first.
const USUAL_PORT: u16 = 15702;
const MOST_CONNECTIONS: usize = 128;
const MOST_HEADER_BYTES: usize = 64 << 10;

/// What the program's thread is asked to do.
pub enum Job {
    Calls(Vec<Request>, oneshot::Sender<Vec<Outcome>>),
    Watch(Request, mpsc::Sender<Json>),
}

pub struct Server {
    pub url: String,
    pub port: u16,
    /// Dropping the sender ends the thread.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

fn listen(port: Option<u16>) -> io::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match (port, bind(port.unwrap_or(USUAL_PORT))) {
        (None, Err(error)) if error.kind() == ErrorKind::AddrInUse => bind(0),
        (port, bound) => bound.map_err(|error| {
            let port = port.unwrap_or(USUAL_PORT);
            let reason =
                format!("the inspector cannot listen on port {port}: {error}; port 0 picks a free one");
            io::Error::new(error.kind(), reason)
        }),
    }
}

impl Server {
    pub fn start(options: &RemoteOptions, jobs: SyncSender<Job>) -> io::Result<Server> {
        let token = options.choose_token()?;
        let listener = listen(options.port)?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let url = format!("http://127.0.0.1:{port}/?token={token}");
        let routes = Arc::new(Routes::new(options, token, jobs)?);

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, routes, options.timeout));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new()
            .name("sinew-remote".into())
            .spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Server { url, port, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    /// Waits, so that the port is free afterwards.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: tokio::net::TcpListener, routes: Arc<Routes>, timeout: Duration) {
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = room.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(timeout));
        let routes = routes.clone();
        let service = service_fn(move |request| {
            let routes = routes.clone();
            async move { Ok::<_, Infallible>(routes.respond(request).await) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(timeout)
            .max_buf_size(MOST_HEADER_BYTES)
            .serve_connection(TokioIo::new(Box::pin(stream)), service);
        tokio::spawn(async move {
            _ = connection.await;
            drop(place);
        });
    }
}
