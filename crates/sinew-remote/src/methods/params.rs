//! Parameters that many methods take.

use std::ops::Range;

use serde::Deserialize;
use sinew::reflect::View;
use sinew::{Entity, Error};

use crate::model::{field, search, text};
use crate::rpc::{Code, Fault, Outcome};
use crate::{MAX_NAMES, MAX_PAGE, MAX_PATH_BYTES};

const USUAL_PAGE: usize = 100;

/// An entity as a client names it.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "an entity is a number, a handle such as \"3v1\", or a path")]
pub enum Who {
    Bits(u64),
    Text(String),
}

impl Who {
    /// Alive or not.
    pub fn handle(&self, view: View<'_>) -> Outcome<Entity> {
        let (found, spelled) = match self {
            Who::Bits(bits) => (Entity::from_bits(*bits), bits.to_string()),
            Who::Text(name) => (name.parse().ok().or_else(|| search::entity(view, name)), text::shown(name)),
        };
        found.ok_or_else(|| Fault::new(Code::EntityNotFound, format_args!("there is no entity {spelled}")))
    }

    pub fn living<'a>(&self, view: impl Into<View<'a>>) -> Outcome<Entity> {
        let view = view.into();
        let entity = self.handle(view)?;
        if view.contains(entity) { Ok(entity) } else { Err(Error::NoSuchEntity(entity).into()) }
    }
}

/// Names of types: sorted, and each once, so that a request cannot have one large value written out many times.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Names(pub Vec<String>);

impl TryFrom<Vec<String>> for Names {
    type Error = String;

    fn try_from(mut names: Vec<String>) -> Result<Names, String> {
        if names.len() > MAX_NAMES {
            return Err(format!("a list may have at most {MAX_NAMES} names"));
        }
        names.sort();
        names.dedup();
        Ok(Names(names))
    }
}

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.0.binary_search_by(|own| own.as_str().cmp(name)).is_ok()
    }
}

/// The steps to a field.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Path(pub Vec<String>);

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(path: String) -> Result<Path, String> {
        match path.len() <= MAX_PATH_BYTES {
            true => Ok(Path(field::steps(&path))),
            false => Err(format!("a path may have at most {MAX_PATH_BYTES} bytes")),
        }
    }
}

/// The rows of a page, of `total` in all.
pub fn page(offset: Option<usize>, limit: Option<usize>, total: usize) -> Outcome<Range<usize>> {
    let limit = limit.unwrap_or(USUAL_PAGE);
    if limit > MAX_PAGE {
        return Err(Fault::new(Code::InvalidParams, format_args!("`limit` may be at most {MAX_PAGE}")));
    }
    let start = offset.unwrap_or(0).min(total);
    Ok(start..total.min(start + limit))
}

/// The fields of a method's parameters, as local variables. Any other is a mistake, unless it starts with `lenient`.
macro_rules! params {
    ($request:expr; $($name:ident: $kind:ty),* $(,)?) => {
        $crate::methods::params::params!(@ $request; #[serde(deny_unknown_fields)] $($name: $kind),*);
    };
    (lenient $request:expr; $($name:ident: $kind:ty),* $(,)?) => {
        $crate::methods::params::params!(@ $request; #[serde()] $($name: $kind),*);
    };
    (@ $request:expr; #[$strictness:meta] $($name:ident: $kind:ty),*) => {
        #[derive(serde::Deserialize)]
        #[serde(expecting = "an object of parameters")]
        #[$strictness]
        struct Params {
            $($name: $kind),*
        }
        let Params { $($name),* } = $request.params()?;
    };
}

pub(super) use params;
