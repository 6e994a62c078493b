//! The server's handling of a request, without its socket and its thread, for the fuzzer.

use sinew::{Schedule, World};
use tokio::sync::mpsc::{self, Receiver};

use crate::RemoteOptions;
use crate::json::Json;
use crate::methods::{self, Watcher};
use crate::program::Scheduled;
use crate::rpc::{self, Message, Outcome, Request};
use crate::session::{Call, Session};

/// What a [`Remote`](crate::Remote) keeps between polls.
#[allow(missing_debug_implementations, reason = "only the fuzzer uses it")]
pub struct Offline {
    session: Session,
    watchers: Vec<(Watcher, Receiver<Json>)>,
}

impl Offline {
    /// Of the options, only those about recording and changing the program count.
    pub fn new(options: &RemoteOptions) -> Offline {
        Offline { session: Session::new(options, 0, None), watchers: Vec::new() }
    }

    /// One poll, with `body` as the POST that waits. Gives each response and each watch's news, and whether to run a frame.
    pub fn poll(&mut self, world: &mut World, schedule: &mut Schedule, body: &[u8]) -> (Vec<String>, bool) {
        let program = &mut Scheduled { world, schedule, context: Some(()) };
        let mut call = Call { session: &mut self.session, program };
        call.catch_up();
        let mut respond = |request: Outcome<Request>| match request {
            Ok(request) => rpc::response(request.id.as_deref(), &methods::answer(&mut call, &request)),
            Err(fault) => rpc::response(None, &Err(fault)),
        };
        let mut sent = match Message::read(body) {
            Err(fault) => vec![respond(Err(fault))],
            Ok(Message::Single(request)) if request.is_watch() => {
                let (stream, mut news) = mpsc::channel(1);
                let watcher = Watcher::new(request, stream);
                let refusal = Vec::from_iter(news.try_recv());
                self.watchers.extend(watcher.map(|watcher| (watcher, news)));
                refusal
            }
            Ok(Message::Single(request)) => vec![respond(Ok(request))],
            Ok(Message::Batch(requests)) => requests.into_iter().map(respond).collect(),
        };
        call.session.has_stepped = false;
        self.watchers.retain_mut(|(watcher, news)| {
            let goes_on = watcher.update(&mut call);
            sent.extend(news.try_recv());
            goes_on
        });
        (sent.iter().map(|json| json.get().to_owned()).collect(), self.session.end_poll())
    }
}
