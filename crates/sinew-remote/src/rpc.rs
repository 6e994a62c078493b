//! JSON-RPC 2.0: requests, answers and error codes.

use std::fmt::Display;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use sinew::Error;

use crate::json::{Json, object};
use crate::{MAX_BATCH, Refusal};

/// JSON-RPC's own, then Sinew's, and then those of the Bevy Remote Protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    ReadOnly = -32001,
    Refused = -32002,
    NoSuchFrame = -32003,
    Busy = -32004,
    EntityNotFound = -23401,
    Component = -23402,
    ComponentNotPresent = -23403,
    SelfReparent = -23404,
    Resource = -23501,
    ResourceNotPresent = -23502,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fault {
    code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Json>,
}

pub type Outcome<T = Json> = Result<T, Fault>;

impl Fault {
    pub fn new(code: Code, message: impl Display) -> Fault {
        Fault { code: code as i32, message: message.to_string(), data: None }
    }

    pub fn refused(message: impl Display) -> Fault {
        Fault::new(Code::Refused, message)
    }

    /// An error of a call that names a resource, which has codes of its own.
    pub fn of_resource(error: Error) -> Fault {
        let is_absent = matches!(error, Error::MissingResource(_));
        Fault::new(if is_absent { Code::ResourceNotPresent } else { Code::Resource }, error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        let code = match &error {
            Error::BadQuery(mistake) => {
                let data = object! { column: mistake.column, suggestion: mistake.suggestion };
                return Fault { data: Some(data), ..Fault::new(Code::InvalidParams, &error) };
            }
            Error::NoSuchEntity(_) => Code::EntityNotFound,
            Error::MissingComponent { .. } => Code::ComponentNotPresent,
            Error::UnknownType { .. }
            | Error::AmbiguousType { .. }
            | Error::BadValue { .. }
            | Error::NotSerde(_) => Code::Component,
            Error::BadData(_) | Error::BadPath { .. } | Error::UnknownName { .. } => Code::InvalidParams,
            _ => Code::Refused,
        };
        Fault::new(code, error)
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Fault {
        Fault::refused(format_args!("{refusal:#}"))
    }
}

#[derive(Clone, Deserialize)]
#[serde(expecting = "a request, such as {\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"rpc.discover\"}")]
pub struct Request {
    jsonrpc: Option<String>,
    /// `None` for a notification, which gets no answer. A null is an id like any other.
    #[serde(default, deserialize_with = "present")]
    pub id: Option<Json>,
    pub method: String,
    params: Option<Json>,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(from).map(Some)
}

impl Request {
    fn read(text: &RawValue) -> Outcome<Request> {
        let request: Request =
            serde_json::from_str(text.get()).map_err(|error| Fault::new(Code::InvalidRequest, error))?;
        match request.jsonrpc.as_deref() {
            None | Some("2.0") => Ok(request),
            Some(_) => Err(Fault::new(Code::InvalidRequest, "`jsonrpc` must be \"2.0\"")),
        }
    }

    pub fn is_watch(&self) -> bool {
        self.method.ends_with("+watch")
    }

    pub fn params<T: DeserializeOwned>(&self) -> Outcome<T> {
        serde_json::from_str(self.params.as_deref().map_or("{}", RawValue::get))
            .map_err(|error| Fault::new(Code::InvalidParams, format_args!("params: {error}")))
    }
}

/// What one POST holds.
pub enum Message {
    Single(Request),
    Batch(Vec<Outcome<Request>>),
}

impl Message {
    pub fn read(body: &[u8]) -> Outcome<Message> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let not_json = |error| Fault::new(Code::Parse, format_args!("the request is not JSON: {error}"));
        // Only building a tree has serde_json hold the nesting to 128 levels.
        if !serde_json::from_slice::<serde_json::Value>(body).map_err(not_json)?.is_array() {
            return Request::read(serde_json::from_slice(body).map_err(not_json)?).map(Message::Single);
        }
        let calls = serde_json::from_slice::<Vec<IgnoredAny>>(body).map_err(not_json)?.len();
        if !(1..=MAX_BATCH).contains(&calls) {
            let reason = format_args!("a batch holds from 1 to {MAX_BATCH} calls, and this has {calls}");
            return Err(Fault::new(Code::InvalidRequest, reason));
        }
        let calls: Vec<&RawValue> = serde_json::from_slice(body).map_err(not_json)?;
        Ok(Message::Batch(calls.into_iter().map(Request::read).collect()))
    }
}

pub fn response(id: Option<&RawValue>, outcome: &Outcome) -> Json {
    match outcome {
        Ok(result) => object! { jsonrpc: "2.0", id: id, result: result },
        Err(fault) => object! { jsonrpc: "2.0", id: id, error: fault },
    }
}
