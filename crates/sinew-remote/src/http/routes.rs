//! What each HTTP request gets: the page for a GET, and JSON-RPC for a POST.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::{Job, guard};
use crate::json::{Json, json};
use crate::options::random_hex;
use crate::rpc::{self, Code, Fault, Message, Outcome, Request};
use crate::{MAX_REQUEST_BYTES, RemoteOptions};

const SCRIPT: &str = include_str!("../../dist/app.js");
const STYLE: &str = include_str!("../../dist/app.css");

/// How many events may wait for a slow watcher. After that, changes are gathered into the next.
const EVENTS_QUEUED: usize = 8;

type Response = hyper::Response<Either<Full<Bytes>, Events>>;

pub struct Routes {
    token: String,
    page: Bytes,
    policy: HeaderValue,
    jobs: SyncSender<Job>,
    wake: Arc<dyn Fn() + Send + Sync>,
    timeout: Duration,
}

/// Server-sent events, one for each answer of a watch.
pub struct Events(mpsc::Receiver<Json>);

impl Body for Events {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        // An id is echoed as it was written, and JSON has line breaks only where it may as well have none.
        let event = |answer: Json| format!("data: {}\n\n", answer.get().replace(['\r', '\n'], ""));
        self.0.poll_recv(cx).map(|answer| Some(Ok(Frame::data(event(answer?).into()))))
    }
}

fn response(status: StatusCode, kind: &'static str, body: Either<Full<Bytes>, Events>) -> Response {
    let mut response = hyper::Response::new(body);
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn answer(status: StatusCode, answer: &Json) -> Response {
    response(status, "application/json", Either::Left(answer.get().to_owned().into()))
}

/// Also closes the connection, so that nothing more of the request is read.
fn refusal(status: StatusCode, reason: &str) -> Response {
    let mut response =
        response(status, "text/plain; charset=utf-8", Either::Left(format!("{reason}\n").into()));
    let headers = response.headers_mut();
    headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
    match status {
        StatusCode::UNAUTHORIZED => {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
        }
        StatusCode::METHOD_NOT_ALLOWED => {
            headers.insert(header::ALLOW, HeaderValue::from_static("GET, HEAD, POST"))
        }
        _ => None,
    };
    response
}

impl Routes {
    pub fn new(options: &RemoteOptions, token: String, jobs: SyncSender<Job>) -> io::Result<Routes> {
        let nonce = random_hex()?;
        let page = format!(
            "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><title>Sinew</title>\
             <meta name=\"viewport\" content=\"width=device-width\"><link rel=\"icon\" href=\"data:,\">\
             <style nonce=\"{nonce}\">{STYLE}</style><body><noscript>The inspector needs JavaScript.</noscript>\
             <script type=\"module\" nonce=\"{nonce}\">{SCRIPT}</script></body></html>"
        );
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
             connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        );
        let policy = HeaderValue::try_from(policy).map_err(io::Error::other)?;
        Ok(Routes {
            token,
            page: page.into(),
            policy,
            jobs,
            wake: options.wake.clone(),
            timeout: options.timeout,
        })
    }

    pub async fn respond(&self, request: hyper::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        if let Err((status, reason)) = guard::check(&head, &self.token) {
            return refusal(status, reason);
        }
        match head.method {
            _ if head.uri.path() != "/" => refusal(StatusCode::NOT_FOUND, "The inspector is at /."),
            Method::GET | Method::HEAD => {
                let body = Either::Left(self.page.clone().into());
                let mut page = response(StatusCode::OK, "text/html; charset=utf-8", body);
                page.headers_mut().insert(header::CONTENT_SECURITY_POLICY, self.policy.clone());
                page
            }
            Method::POST => self.post(body).await,
            _ => refusal(StatusCode::METHOD_NOT_ALLOWED, "GET the page, or POST JSON-RPC."),
        }
    }

    async fn post(&self, body: Incoming) -> Response {
        let too_large = || {
            refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!("A request may have at most {MAX_REQUEST_BYTES} bytes."),
            )
        };
        if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
            return too_large();
        }
        let body = match timeout(self.timeout, Limited::new(body, MAX_REQUEST_BYTES).collect()).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => return too_large(),
            Ok(Err(_)) => return refusal(StatusCode::BAD_REQUEST, "The request was cut short."),
            Err(_) => return refusal(StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive."),
        };
        match Message::read(&body) {
            Err(fault) => answer(StatusCode::OK, &rpc::response(None, &Err(fault))),
            Ok(Message::Single(request)) if request.is_watch() => self.watch(request),
            Ok(Message::Single(request)) => {
                self.call(vec![Ok(request)], |mut answers| answers.remove(0)).await
            }
            Ok(Message::Batch(requests)) => self.call(requests, |answers| json(&answers)).await,
        }
    }

    fn hand_over(&self, job: Job) -> Option<()> {
        self.jobs.try_send(job).ok().inspect(|()| (self.wake)())
    }

    fn watch(&self, request: Request) -> Response {
        let (sender, events) = mpsc::channel(EVENTS_QUEUED);
        let id = request.id.clone();
        match self.hand_over(Job::Watch(request, sender)) {
            Some(()) => response(StatusCode::OK, "text/event-stream", Either::Right(Events(events))),
            None => {
                answer(StatusCode::SERVICE_UNAVAILABLE, &rpc::response(id.as_deref(), &Err(not_polling())))
            }
        }
    }

    /// `wrap` is given at least one answer.
    async fn call(&self, requests: Vec<Outcome<Request>>, wrap: fn(Vec<Json>) -> Json) -> Response {
        let (reply, outcomes) = oneshot::channel();
        let outcomes = match self.hand_over(Job::Calls(requests.iter().flatten().cloned().collect(), reply)) {
            Some(()) => timeout(self.timeout, outcomes).await.ok().and_then(Result::ok),
            None => None,
        };
        let is_answered = outcomes.is_some();
        let mut outcomes = outcomes.into_iter().flatten();
        let answers = requests.into_iter().filter_map(|request| match request {
            Err(fault) => Some(rpc::response(None, &Err(fault))),
            Ok(request) => {
                let outcome = outcomes.next().unwrap_or_else(|| Err(not_polling()));
                Some(rpc::response(Some(&request.id?), &outcome))
            }
        });
        match (Vec::from_iter(answers), is_answered) {
            (answers, true) if answers.is_empty() => {
                response(StatusCode::NO_CONTENT, "application/json", Either::Left(Full::default()))
            }
            (answers, false) if answers.is_empty() => {
                refusal(StatusCode::SERVICE_UNAVAILABLE, &not_polling().message)
            }
            (answers, true) => answer(StatusCode::OK, &wrap(answers)),
            (answers, false) => answer(StatusCode::SERVICE_UNAVAILABLE, &wrap(answers)),
        }
    }
}

fn not_polling() -> Fault {
    Fault::new(
        Code::Busy,
        "the program is not polling the inspector; it may be stuck, or stopped in a debugger",
    )
}
