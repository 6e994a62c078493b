//! What two machines must agree on before they play.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sinew::World;
use sinew::reflect::{json_schema_of, printable};
use std::collections::{BTreeMap, BTreeSet};

/// Its encoding must never change, so that any two versions can tell each other why they cannot play.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    facts: BTreeMap<String, String>,
    /// By role and stable name, as in `component Health`.
    types: BTreeMap<String, Shape>,
    systems: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shape {
    version: u32,
    schema: String,
    /// A type that is defined at run time travels with its values.
    is_defined: bool,
}

impl Identity {
    pub fn new(game: &str, world: &World, systems: Vec<String>) -> Identity {
        let types = world.stored_types().filter(|stored| stored.is_saved()).map(|stored| {
            let schema = stored.json_schema().unwrap_or_default();
            let is_defined = stored.definition().is_some();
            (format!("{stored:?}"), Shape { version: stored.version(), schema, is_defined })
        });
        let identity = Identity { facts: BTreeMap::new(), types: types.collect(), systems };
        identity.with("the game", game).with("the version of Sinew", env!("CARGO_PKG_VERSION"))
    }

    pub fn with(mut self, fact: &str, value: impl ToString) -> Identity {
        self.facts.insert(fact.to_owned(), value.to_string());
        self
    }

    /// Adds a type that is sent but not stored. Its name is compared without its modules, as a stable name is.
    pub fn with_type<T: DeserializeOwned>(mut self, role: &str) -> Identity {
        let shape = Shape { version: 1, schema: json_schema_of::<T>(role), is_defined: false };
        self.types.insert(role.to_owned(), shape);
        let parts = std::any::type_name::<T>().split_inclusive(|c: char| "<>()[],;& ".contains(c));
        let name: String = parts.filter_map(|part| part.rsplit("::").next()).collect();
        self.with(&format!("the {role}"), name)
    }

    /// What keeps this machine from running the same game as a peer.
    pub fn differences_from_peer(&self, peer: &Identity) -> Vec<String> {
        let only_here = self.types.keys().filter(|name| !peer.types.contains_key(*name));
        let mut differences = self.differences(peer, |_| true);
        differences.extend(only_here.map(|name| format!("the {name} is registered here and not there")));
        let count = self.systems.len().max(peer.systems.len());
        if let Some(at) = (0..count).find(|&at| self.systems.get(at) != peer.systems.get(at)) {
            differences.push(contrast(&format!("system {at}"), self.systems.get(at), peer.systems.get(at)));
        }
        differences
    }

    /// What keeps this machine from holding a server's world. It may have more types.
    pub fn differences_from_server(&self, server: &Identity) -> Vec<String> {
        self.differences(server, |shape| !shape.is_defined)
    }

    fn differences(&self, other: &Identity, is_needed: fn(&Shape) -> bool) -> Vec<String> {
        let mut differences = Vec::new();
        for fact in self.facts.keys().chain(other.facts.keys()).collect::<BTreeSet<_>>() {
            let (here, there) = (self.facts.get(fact), other.facts.get(fact));
            differences.extend((here != there).then(|| contrast(fact, here, there)));
        }
        for (name, there) in &other.types {
            differences.push(match self.types.get(name) {
                None if is_needed(there) => {
                    format!("the {} is registered there and not here", printable(name))
                }
                Some(here) if here.version != there.version => {
                    format!("the {name} has version {} here and {} there", here.version, there.version)
                }
                Some(here) if here.schema != there.schema => format!("the {name} has other fields there"),
                _ => continue,
            });
        }
        differences
    }
}

fn contrast(subject: &str, here: Option<&String>, there: Option<&String>) -> String {
    let [here, there] = [here, there].map(|value| value.map_or("absent", String::as_str));
    printable(&format!("{subject} is {here} here and {there} there")).into_owned()
}
