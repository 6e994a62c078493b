//! A whole definition: a role, a name, fields and options.
//!
//! Options are the words of the derives' attributes, so that a script can pass them on as it got them, and a save can
//! hold them. A definition has one spelling, by which it is interned and saved.

use super::fields::{is_word, parse_bounded};
use super::{Fields, bad_definition, excerpt};
use crate::codec::Value;
use crate::error::Error;
use crate::kind::Kind::{self, Component, Relation, Resource};
use crate::raw::{Options, Policy};
use std::collections::BTreeSet;

/// Each option, the roles that take it, and what it sets.
type Known = (&'static str, &'static [Kind], fn(&mut Options));

const OPTIONS: &[Known] = &[
    ("sparse", &[Component], |options| options.sparse = true),
    ("immutable", &[Component], |options| options.immutable = true),
    ("transient", &[Component, Resource], |options| (options.transient, options.sparse) = (true, true)),
    ("local", &[Component, Resource], |options| {
        (options.local, options.transient, options.sparse) = (true, true, true)
    }),
    ("no_inherit", &[Component], |options| options.no_inherit = true),
    ("no_copy", &[Component], |options| (options.no_copy, options.no_inherit) = (true, true)),
    ("remap", &[Component], |options| options.remap = true),
    ("inherit", &[Relation], |options| options.inherit = true),
    ("exclusive", &[Relation], |options| options.exclusive = true),
    ("acyclic", &[Relation], |options| options.acyclic = true),
    ("symmetric", &[Relation], |options| options.symmetric = true),
    ("on_target_despawn=despawn", &[Relation], |options| options.on_target_despawn = Policy::DespawnSource),
    ("on_target_despawn=refuse", &[Relation], |options| options.on_target_despawn = Policy::Refuse),
];

/// Pairs of options that contradict each other.
const RIVALS: &[[&str; 2]] = &[
    ["on_target_despawn=despawn", "on_target_despawn=refuse"],
    ["local", "transient"],
    ["symmetric", "acyclic"],
];

const ONE_OF: &str = "one_of=";

/// A component, relation or resource for [`World::define`](crate::World::define), which checks it.
///
/// ```
/// use sinew::reflect::{Definition, Fields, Kind};
///
/// let owned_by = Definition::new(Kind::Relation, "OwnedBy", &Fields::default());
/// sinew::World::new().define(&owned_by.with("exclusive").with("on_target_despawn=despawn"))?;
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub(super) kind: Kind,
    pub(super) name: String,
    fields: Fields,
    options: BTreeSet<String>,
}

impl Definition {
    /// The longest name of a type or of a `one_of` set, in bytes.
    pub const MAX_NAME_LEN: usize = 128;

    /// A type without options. Its name is words joined by dots, as in `magic.Mana`.
    pub fn new(kind: Kind, name: &str, fields: &Fields) -> Definition {
        Definition { kind, name: name.to_owned(), fields: fields.clone(), options: BTreeSet::new() }
    }

    /// Adds an option, which means what it does in the attribute of a [`Component`](trait@crate::Component) or
    /// a [`Relation`](trait@crate::Relation). One with a value has no quotes or spaces, as in `one_of=stance`.
    /// Every flag is taken; `requires`, `name` and `version` are not.
    #[must_use]
    pub fn with(mut self, option: &str) -> Definition {
        self.options.insert(option.to_owned());
        self
    }

    /// The role of the type.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its stable name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its fields.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Its options, sorted.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(String::as_str)
    }

    /// Reads what [`text`](Self::text) wrote, and checks it.
    pub(crate) fn from_text(kind: Kind, name: &str, text: &str) -> Result<Definition, Error> {
        let mut definition = Definition::new(kind, name, &Fields::default());
        let mut read = || {
            let mut declared = parse_bounded(text)?;
            definition.fields = Fields::from_value(&declared.remove("fields").unwrap_or_default())?;
            definition.options = declared.remove("options").map_or(Ok(BTreeSet::new()), |list| list.to())?;
            match declared {
                Value::Map(rest) if rest.is_empty() => Ok(()),
                _ => Err(bad_definition(r#"a definition has only "fields" and "options""#)),
            }
        };
        match read() {
            Ok(()) => definition.check().map(|()| definition),
            Err(reason) => Err(definition.refusal(reason)),
        }
    }

    /// The fields and options of a checked definition, as JSON.
    pub(super) fn text(&self) -> String {
        let options: Vec<_> = self.options().map(|option| format!(r#""{option}""#)).collect();
        match options.is_empty() {
            true => format!(r#"{{"fields": {}}}"#, self.fields),
            false => format!(r#"{{"fields": {}, "options": [{}]}}"#, self.fields, options.join(", ")),
        }
    }

    pub(super) fn refusal(&self, reason: impl std::fmt::Display) -> Error {
        bad_definition(format_args!(
            "{} {} cannot be defined: {reason}",
            self.kind.noun(),
            excerpt(&self.name)
        ))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if ![Component, Relation, Resource].contains(&self.kind) {
            return Err(self.refusal("only components, relations and resources can"));
        } else if !is_dotted_name(&self.name) {
            return Err(self.refusal(format_args!(
                "a name is words of letters, digits and `_` joined by dots, in at most {} bytes",
                Self::MAX_NAME_LEN
            )));
        } else if self.name.starts_with("sinew.") {
            return Err(self.refusal("names that start with `sinew.` are the library's own"));
        }
        let offered = || OPTIONS.iter().filter(|known| known.1.contains(&self.kind)).map(|known| known.0);
        let is_set =
            |option: &str| self.kind == Component && option.strip_prefix(ONE_OF).is_some_and(is_dotted_name);
        if let Some(unknown) =
            self.options().find(|&option| !is_set(option) && !offered().any(|known| known == option))
        {
            let offered: Vec<_> =
                offered().chain((self.kind == Component).then_some("one_of=name")).collect();
            return Err(self.refusal(format_args!(
                "{:?} is not one of {}",
                excerpt(unknown),
                offered.join(", ")
            )));
        }
        let mut sets = self.options().filter(|option| is_set(option));
        let rivals =
            RIVALS.iter().copied().find(|pair| pair.iter().all(|&option| self.options.contains(option)));
        match rivals.or(sets.next().zip(sets.next()).map(Into::into)) {
            Some([first, second]) => {
                Err(self.refusal(format_args!("it cannot be both {first} and {second}")))
            }
            None => Ok(()),
        }
    }

    /// The options of a checked definition.
    pub(super) fn settings(&'static self) -> Options {
        let one_of = self.options().find_map(|option| option.strip_prefix(ONE_OF));
        let mut options = Options { one_of, ..Options::default() };
        OPTIONS.iter().filter(|known| self.options.contains(known.0)).for_each(|known| known.2(&mut options));
        options
    }
}

fn is_dotted_name(name: &str) -> bool {
    name.len() <= Definition::MAX_NAME_LEN && name.split('.').all(is_word)
}
