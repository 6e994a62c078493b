//! The program's end of the server: a queue of requests, answered between frames.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use sinew::{Lend, Schedule, World};

use crate::RemoteOptions;
use crate::frames::Archive;
use crate::http::{Job, Server};
use crate::methods::{self, Watcher};
use crate::program::{Program, Scheduled, WorldAlone};
use crate::rpc::{Code, Fault};
use crate::session::{Call, Session};

/// A poll begins no further request after this long.
const POLL_BUDGET: Duration = Duration::from_millis(4);
/// A batch begins no further call after this long.
const BATCH_BUDGET: Duration = Duration::from_secs(2);
/// How long a poll waits for a request while the program is paused, so that a bare loop does not spin.
const PAUSED_WAIT: Duration = Duration::from_millis(4);
const MOST_WAITING: usize = 256;

/// The inspector's server. It listens on 127.0.0.1 until it is dropped.
pub struct Remote {
    server: Server,
    jobs: Receiver<Job>,
    wake: Arc<dyn Fn() + Send + Sync>,
    session: Session,
    watchers: Vec<Watcher>,
    has_been_asked: bool,
}

impl Remote {
    /// Starts the server with the default [`RemoteOptions`], and prints its address on standard error.
    pub fn start() -> io::Result<Remote> {
        RemoteOptions::new().start()
    }

    pub(crate) fn start_with(
        options: &RemoteOptions,
        archive: Option<Box<dyn Archive>>,
    ) -> io::Result<Remote> {
        let (sender, jobs) = mpsc::sync_channel(MOST_WAITING);
        let server = Server::start(options, sender)?;
        if !options.is_quiet {
            // A closed standard error is no reason to stop a game.
            _ = writeln!(io::stderr(), "Inspector: {}", server.url);
        }
        let session = Session::new(options, server.port, archive);
        let wake = options.wake.clone();
        Ok(Remote { server, jobs, wake, session, watchers: Vec::new(), has_been_asked: false })
    }

    /// The page's address, with the token.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.server.port
    }

    /// Whether a client or a breakpoint has paused the program.
    pub fn is_paused(&self) -> bool {
        self.session.is_paused
    }

    /// Whether it has answered any request.
    pub fn has_been_asked(&self) -> bool {
        self.has_been_asked
    }

    /// Answers the requests that wait, and says whether to run a frame: `false` while the program is paused. Call it
    /// between frames, paused or not.
    ///
    /// With no request and nothing being recorded, it reads a few words and makes no system call. It begins no further
    /// request after 4 ms, and while paused it waits that long for one.
    pub fn poll(&mut self, world: &mut World, schedule: &mut Schedule) -> bool {
        self.poll_with(world, schedule, ())
    }

    /// [`poll`](Self::poll), with the context that the systems need in order to be stepped, as in [`Schedule::run_with`].
    pub fn poll_with<'a>(
        &mut self,
        world: &mut World,
        schedule: &mut Schedule,
        context: impl Lend<'a>,
    ) -> bool {
        self.poll_program(&mut Scheduled { world, schedule, context: Some(context) })
    }

    /// [`poll`](Self::poll) with no schedule at hand. Each poll that gives `true` counts as a frame. Systems are still
    /// timed and blamed, but cannot be stepped or switched.
    pub fn poll_world(&mut self, world: &mut World) -> bool {
        self.poll_program(&mut WorldAlone(world))
    }

    /// [`poll`](Self::poll) for a program that checks edits, keeps a history or waits for input.
    pub fn poll_program(&mut self, program: &mut dyn Program) -> bool {
        let mut call = Call { session: &mut self.session, program };
        call.catch_up();
        let first = match call.session.lets_run() {
            true => self.jobs.try_recv().ok(),
            false => self.jobs.recv_timeout(PAUSED_WAIT).ok(),
        };
        if let Some(job) = first {
            self.answer_from(job, program);
        }
        let mut call = Call { session: &mut self.session, program };
        self.watchers.retain_mut(|watcher| watcher.update(&mut call));
        self.session.end_poll()
    }

    /// Forgets the timeline, blame and the edits to undo, and resumes. Call it when the program goes on to another world.
    pub fn reset(&mut self) {
        self.session.reset();
    }

    /// Answers from the files that it was started on, until the process ends.
    #[doc(hidden)]
    pub fn serve(mut self) {
        let mut nothing = World::new();
        while let Ok(job) = self.jobs.recv() {
            self.answer_from(job, &mut WorldAlone(&mut nothing));
            let mut call = Call { session: &mut self.session, program: &mut WorldAlone(&mut nothing) };
            self.watchers.retain_mut(|watcher| watcher.update(&mut call));
        }
    }

    /// Answers `first`, and then whatever else there is time for.
    fn answer_from(&mut self, first: Job, program: &mut dyn Program) {
        self.has_been_asked = true;
        let (start, mut next) = (Instant::now(), Some(first));
        let mut call = Call { session: &mut self.session, program };
        while let Some(job) = next.take() {
            match job {
                // Its client has left, or has been told that nothing was done.
                Job::Calls(_, reply) if reply.is_closed() => {}
                Job::Calls(requests, reply) => {
                    let late =
                        || Fault::new(Code::Busy, "the batch took too long, so this call was not made");
                    let outcomes = requests.iter().map(|request| match start.elapsed() < BATCH_BUDGET {
                        true => methods::answer(&mut call, request),
                        false => Err(late()),
                    });
                    _ = reply.send(outcomes.collect());
                }
                Job::Watch(request, stream) => self.watchers.extend(Watcher::new(request, stream)),
            }
            if mem::take(&mut call.session.has_stepped) || start.elapsed() > POLL_BUDGET {
                return (self.wake)();
            }
            next = self.jobs.try_recv().ok();
        }
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("port", &self.port())
            .field("is_paused", &self.is_paused())
            .finish_non_exhaustive()
    }
}
