//! The library's one error type.

use crate::component::info::Kind;
use crate::entity::Entity;
use std::fmt;
use std::path::Path;

/// A mistake in data or in a schedule. The operation that returns it has changed nothing, with the
/// one exception of [`EndlessChain`](Error::EndlessChain).
///
/// Variants and their fields may be added, so match with `..`, as in `Error::Cycle { source, .. }`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum Error {
    /// The entity was despawned, or never lived in this world.
    NoSuchEntity(Entity),
    /// The entity is alive but does not match the query.
    #[non_exhaustive]
    NoMatch { entity: Entity, query: String },
    /// One entity was asked for twice where each must be borrowed mutably.
    DuplicateEntity(Entity),
    /// The query matches `found` entities where exactly one was wanted.
    #[non_exhaustive]
    NotSingle { query: String, found: usize },
    /// The world holds no resource of this type.
    MissingResource(&'static str),
    /// The component type has no value index.
    MissingIndex(&'static str),
    /// The link from `source` to `target` would close a cycle in an acyclic relation.
    #[non_exhaustive]
    Cycle { relation: &'static str, source: Entity, target: Entity },
    /// There is no such link from `source` to `target`.
    #[non_exhaustive]
    NotRelated { relation: &'static str, source: Entity, target: Entity },
    /// `target` cannot be despawned while `source` holds this relation to it.
    #[non_exhaustive]
    TargetInUse { relation: &'static str, source: Entity, target: Entity },
    /// `entity` cannot take `name`, since its sibling `holder` has it.
    #[non_exhaustive]
    DuplicateName { name: String, entity: Entity, holder: Entity },
    /// The text is no valid name or path, for this reason.
    #[non_exhaustive]
    BadPath { path: String, reason: &'static str },
    /// The prefab contains itself, through this child.
    #[non_exhaustive]
    RecursivePrefab { prefab: Entity, child: Entity },
    /// Values of this type must be copied, but it is not `Clone`.
    NotClone(&'static str),
    /// The snapshot does not hold the entity.
    NotInSnapshot(Entity),
    /// `entity` cannot come back: `holder` has its slot now, or the slot is retired.
    #[non_exhaustive]
    SlotTaken { entity: Entity, holder: Option<Entity> },
    /// The history holds `held` frames, too few to go `wanted` back.
    #[non_exhaustive]
    HistoryTooShort { wanted: usize, held: usize },
    /// A snapshot's type and another type in this world have the same stable name.
    #[non_exhaustive]
    NameClash { name: &'static str, first: &'static str, second: &'static str },
    /// A `Pending` handle came from another queue, or its spawn failed.
    UnresolvedPending,
    /// Observers kept triggering each other for `rounds` rounds, the last of them on `subject`.
    /// What they did so far stands, and what they still had queued is dropped.
    #[non_exhaustive]
    EndlessChain { rounds: usize, subject: &'static str },
    /// The schedule has no system or phase called `name`; `wanted_by` names who asked for it.
    #[non_exhaustive]
    UnknownName { name: String, wanted_by: Option<String> },
    /// Several systems or phases have this name.
    AmbiguousName(String),
    /// These systems or phases each wait for the next, and the last for the first.
    ScheduleCycle(Vec<String>),
    /// The system reads changes, removals or events, so it needs a name to keep its place by.
    UnnamedReader(String),
    /// `system` takes a `context` that was not lent to this run.
    #[non_exhaustive]
    MissingContext { system: String, context: &'static str },
    /// A text query has a mistake.
    BadQuery(Box<QueryError>),
    /// The world has met no component or resource called `name`; `nearest` is a known name that is like it.
    #[non_exhaustive]
    UnknownType { name: String, nearest: Option<&'static str> },
    /// A value does not fit the type with the stable name `name`, for this reason.
    #[non_exhaustive]
    BadValue { name: &'static str, reason: String },
    /// Values of this type must go through serde, but it lacks `Serialize` or `Deserialize`.
    NotSerde(&'static str),
    /// A save or a value is damaged, inconsistent, too new, past a limit or of the wrong shape. The text
    /// names the place, and holds no control codes.
    BadData(String),
    /// A save has these `types`, which the world does not know. `file` is its path, unless it was a stream.
    #[non_exhaustive]
    Unregistered { types: Vec<(Kind, String)>, file: Option<Box<Path>> },
    /// Reading or writing a file or stream failed.
    #[non_exhaustive]
    Io { kind: std::io::ErrorKind, message: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Error::*;
        match self {
            NoSuchEntity(entity) => write!(f, "entity {entity} is not alive"),
            NoMatch { entity, query } => write!(f, "entity {entity} does not match the query {query}"),
            DuplicateEntity(entity) => write!(f, "entity {entity} cannot be borrowed mutably twice"),
            NotSingle { query, found } => write!(f, "the query {query} matches {found} entities, not one"),
            MissingResource(name @ "sinew.Time") => {
                write!(f, "there is no resource {name}; add it with `set_dt`")
            }
            MissingResource(name) => write!(f, "there is no resource {name}; add it with `insert_resource`"),
            MissingIndex(name) => write!(f, "{name} has no index; add one with `add_index`"),
            Cycle { relation, source, target } => {
                write!(f, "{source} {relation} {target} would make a cycle")
            }
            NotRelated { relation, source, target } => {
                write!(f, "there is no link {source} {relation} {target}")
            }
            TargetInUse { relation, source, target } => {
                write!(f, "entity {target} cannot be despawned while {source} {relation} {target}")
            }
            DuplicateName { name, entity, holder } => {
                write!(f, "entity {entity} cannot be named {name:?} beside {holder}, which has that name")
            }
            BadPath { path, reason } => write!(f, "{path:?} is not a valid name or path: {reason}"),
            RecursivePrefab { prefab, child } => {
                write!(f, "prefab {prefab} would contain itself without end, through its child {child}")
            }
            NotClone(name) => write!(
                f,
                "{name} cannot be copied: derive `Clone` (a generic type also needs the `clone` option), \
                 or mark it `transient`"
            ),
            NotInSnapshot(entity) => write!(f, "the snapshot does not hold entity {entity}"),
            SlotTaken { entity, holder: Some(holder) } => {
                write!(f, "entity {entity} cannot come back: {holder} holds its slot")
            }
            SlotTaken { entity, holder: None } => {
                write!(f, "entity {entity} cannot come back: its slot is retired")
            }
            HistoryTooShort { wanted, held } => {
                write!(f, "cannot go {wanted} frames back: the history holds {held}")
            }
            NameClash { name, first, second } => write!(
                f,
                "{first} and {second} share the stable name {name:?}; give one another with `name = \"...\"`"
            ),
            UnresolvedPending => f.write_str("a pending entity is from another queue, or its spawn failed"),
            EndlessChain { rounds, subject } => {
                write!(f, "an endless chain of observers was cut after {rounds} rounds, at {subject}")
            }
            UnknownName { name, wanted_by } => {
                write!(f, "there is no system or phase called {name:?}")?;
                write_optional(f, ", which ", wanted_by.as_deref(), " names")
            }
            AmbiguousName(name) => {
                write!(f, "several systems or phases are called {name:?}; tell them apart with `named`")
            }
            ScheduleCycle(names) => write!(f, "the schedule has a cycle: {}", names.join(" runs after ")),
            UnnamedReader(system) => write!(
                f,
                "{system} reads changes, removals or events, so it needs a name: add `.named(\"...\")`"
            ),
            NotSerde(name) => write!(
                f,
                "{name} cannot be saved or checksummed: derive `Serialize` and `Deserialize` (a generic type \
                 also needs the `serde` option), or mark it `transient`"
            ),
            BadData(message) | Io { message, .. } => f.write_str(message),
            Unregistered { types, file } => {
                if let Some(file) = file {
                    for c in file.to_string_lossy().chars() {
                        write!(f, "{}", if c.is_control() { '?' } else { c })?;
                    }
                    f.write_str(": ")?;
                }
                write_unregistered(types, f)
            }
            MissingContext { system, context } => {
                write!(f, "{system} takes the context {context}; lend it with `run_with`")
            }
            BadQuery(mistake) => mistake.fmt(f),
            UnknownType { name, nearest } => {
                write!(f, "the world has met no type called {name:?}")?;
                write_optional(f, "; did you mean ", *nearest, "?")
            }
            BadValue { name, reason } => write!(f, "the value does not fit {name}: {reason}"),
        }
    }
}

fn write_optional(f: &mut fmt::Formatter<'_>, before: &str, text: Option<&str>, after: &str) -> fmt::Result {
    match text {
        Some(text) => write!(f, "{before}{text}{after}"),
        None => Ok(()),
    }
}

/// The names come from a file, so they are escaped, and only so many and so long.
fn write_unregistered(types: &[(Kind, String)], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    const SHOWN: usize = 50;
    f.write_str("the save has types that are not registered:")?;
    let mut separator = "";
    for (kind, name) in &types[..types.len().min(SHOWN)] {
        write!(f, "{separator} {} ", kind.noun())?;
        separator = ",";
        let mut room = 200_usize;
        for c in name.chars() {
            let escaped = c.escape_debug();
            let Some(rest) = room.checked_sub(escaped.len()) else { break };
            room = rest;
            write!(f, "{escaped}")?;
        }
    }
    if types.len() > SHOWN {
        write!(f, " and {} more", types.len() - SHOWN)?;
    }
    f.write_str("; use `register`, `register_relation`, `register_resource` or `register_event`")
}

impl std::error::Error for Error {}

/// The first mistake in a text query. Its texts hold no control codes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueryError {
    /// Where it starts, in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// The nearest known name, spelled as a query needs it.
    pub suggestion: Option<String>,
}

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {}: {}", self.column, self.message)?;
        write_optional(f, "; did you mean ", self.suggestion.as_deref(), "?")
    }
}

impl std::error::Error for QueryError {}

/// Control codes, and the marks that reorder or break a line of text.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
