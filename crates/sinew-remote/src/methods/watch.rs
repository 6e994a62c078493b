//! The methods that answer again whenever something changes.
//!
//! A change record would add a reader to the world, which is part of its state. So a watcher remembers what it last
//! sent, and compares.

use std::collections::BTreeMap;

use sinew::reflect::View;
use tokio::sync::mpsc::Sender;
use tokio::sync::mpsc::error::TrySendError;

use super::params::{Names, Who, params};
use super::read::{known_components, serialized, unknown_component};
use crate::json::{Json, Object, object};
use crate::rpc::{self, Code, Fault, Outcome, Request};
use crate::session::Call;

pub struct Watcher {
    id: Option<Json>,
    stream: Sender<Json>,
    watch: Watch,
}

struct Watch {
    entity: Who,
    /// `None` to watch only which components there are.
    components: Option<Vec<String>>,
    is_strict: bool,
    /// What the client has been told of each component. `None` before the first answer.
    sent: Option<BTreeMap<String, String>>,
}

pub fn in_batch(_: &mut Call<'_>, _: &Request) -> Outcome {
    Err(Fault::new(Code::InvalidRequest, "a watch cannot be in a batch"))
}

impl Watcher {
    /// `None` if the request is a mistake, which has then been answered.
    pub fn new(request: Request, stream: Sender<Json>) -> Option<Watcher> {
        match Watch::new(&request) {
            Ok(watch) => Some(Watcher { id: request.id, stream, watch }),
            Err(fault) => {
                _ = stream.try_send(rpc::response(request.id.as_deref(), &Err(fault)));
                None
            }
        }
    }

    /// Says whether to go on. An error is the last answer.
    pub fn update(&mut self, call: &mut Call<'_>) -> bool {
        let place = match self.stream.try_reserve() {
            Ok(place) => place,
            Err(error) => return matches!(error, TrySendError::Full(())),
        };
        let news = call.still(None).and_then(|still| self.watch.news(still.view(call.program.world())));
        let Some(outcome) = news.transpose() else { return true };
        place.send(rpc::response(self.id.as_deref(), &outcome));
        outcome.is_ok()
    }
}

impl Watch {
    fn new(request: &Request) -> Outcome<Watch> {
        match request.method.as_str() {
            "world.get_components+watch" => {
                params!(lenient request; entity: Who, components: Names, strict: Option<bool>);
                Ok(Watch {
                    entity,
                    components: Some(components.0),
                    is_strict: strict == Some(true),
                    sent: None,
                })
            }
            "world.list_components+watch" => {
                params!(lenient request; entity: Who);
                Ok(Watch { entity, components: None, is_strict: false, sent: None })
            }
            other => Err(super::unknown(other)),
        }
    }

    fn news(&mut self, view: View<'_>) -> Outcome<Option<Json>> {
        let entity = self.entity.living(view)?;
        let is_first = self.sent.is_none();
        let before = self.sent.take().unwrap_or_default();
        let now = self.sent.insert(BTreeMap::new());
        let (mut changed, mut errors, mut added) = (Object::default(), Object::default(), Vec::new());
        let mut complain = |name: &str, fault| match self.is_strict {
            true => Err(fault),
            false => {
                errors.set(name, &fault);
                Ok(())
            }
        };
        for (name, datum) in view.components(entity) {
            let text = match &self.components {
                Some(wanted) if wanted.iter().any(|wanted| wanted == name) => datum.to_string(),
                Some(_) => continue,
                None => String::new(),
            };
            if before.get(name) != Some(&text) {
                added.push(name);
                match self.components.as_ref().map(|_| serialized(name, datum, Code::Component)) {
                    Some(Ok(value)) => changed.set(name, &value),
                    Some(Err(fault)) => complain(name, fault)?,
                    None => {}
                }
            }
            now.insert(name.to_owned(), text);
        }
        if let Some(wanted) = self.components.as_ref().filter(|_| is_first) {
            let known = known_components(view);
            let mut unknown = wanted.iter().filter(|name| !known.contains(&name.as_str()));
            unknown.try_for_each(|name| complain(name, unknown_component(name)))?;
        }
        let removed: Vec<_> = before.keys().filter(|name| !now.contains_key(*name)).collect();
        Ok((is_first || !added.is_empty() || !removed.is_empty()).then(|| match self.components {
            None => object! { added: added, removed: removed },
            Some(_) if self.is_strict => object! { components: changed, removed: removed },
            Some(_) => object! { components: changed, removed: removed, errors: errors },
        }))
    }
}
