//! The library's one error type.
//!
//! A caller should not have to learn an error type for each feature, so every call that can fail returns an
//! [`Error`]. Its message names the cause, and the cure where there is one.

use crate::entity::Entity;
use crate::kind::Kind;
use std::borrow::Cow;
use std::fmt;
use std::path::Path;

/// A mistake in data or in a schedule. The operation that returns it has changed nothing, with the
/// one exception of [`EndlessChain`](Error::EndlessChain).
///
/// Variants and their fields may be added, so match with `..`, as in `Error::Cycle { source, .. }`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum Error {
    /// The entity was despawned, or never lived in this world.
    #[error("entity {0} is not alive")]
    NoSuchEntity(Entity),
    /// The entity is alive but does not match the query.
    #[non_exhaustive]
    #[error("entity {entity} does not match the query {query}")]
    NoMatch { entity: Entity, query: String },
    /// One entity was asked for twice where each must be borrowed mutably.
    #[error("entity {0} cannot be borrowed mutably twice")]
    DuplicateEntity(Entity),
    /// The query matches `found` entities where exactly one was wanted.
    #[non_exhaustive]
    #[error("the query {query} matches {found} entities, not one")]
    NotSingle { query: String, found: usize },
    /// The world holds no resource of this type.
    #[error(
        "there is no resource {0}; add it with `{call}`",
        call = if *.0 == "sinew.Time" { "set_dt" } else { "insert_resource" }
    )]
    MissingResource(&'static str),
    /// The component type has no value index.
    #[error("{0} has no index; add one with `add_index`")]
    MissingIndex(&'static str),
    // Without `r#`, thiserror takes a field called `source` for an underlying error.
    /// The link from `source` to `target` would close a cycle in an acyclic relation.
    #[non_exhaustive]
    #[error("{source} {relation} {target} would make a cycle")]
    Cycle { relation: &'static str, r#source: Entity, target: Entity },
    /// There is no such link from `source` to `target`.
    #[non_exhaustive]
    #[error("there is no link {source} {relation} {target}")]
    NotRelated { relation: &'static str, r#source: Entity, target: Entity },
    /// A text query with variables gave up, after looking at this many entities and links.
    #[non_exhaustive]
    #[error(
        "the query gave up after looking at {limit} entities and links; narrow its variables, or tie them with links"
    )]
    JoinTooLarge { limit: u64 },
    /// The links of a symmetric relation cannot be reordered.
    #[non_exhaustive]
    #[error("{relation} is symmetric, so its links keep the order in which they were made")]
    SymmetricOrder { relation: &'static str },
    /// `target` cannot be despawned while `source` holds this relation to it.
    #[non_exhaustive]
    #[error("entity {target} cannot be despawned while {source} {relation} {target}")]
    TargetInUse { relation: &'static str, r#source: Entity, target: Entity },
    /// `entity` cannot take `name`, since its sibling `holder` has it.
    #[non_exhaustive]
    #[error("entity {entity} cannot be named {name:?} beside {holder}, which has that name")]
    DuplicateName { name: String, entity: Entity, holder: Entity },
    /// The text is no valid name or path, for this reason.
    #[non_exhaustive]
    #[error("{path:?} is not a valid name or path: {reason}")]
    BadPath { path: String, reason: &'static str },
    /// The prefab contains itself, through this child.
    #[non_exhaustive]
    #[error("prefab {prefab} would contain itself without end, through its child {child}")]
    RecursivePrefab { prefab: Entity, child: Entity },
    /// Values of this type must be copied, but it is not `Clone`.
    #[error(
        "{0} cannot be copied: derive `Clone` (a generic type also needs the `clone` option), \
         or mark it `transient`"
    )]
    NotClone(&'static str),
    /// The snapshot does not hold the entity.
    #[error("the snapshot does not hold entity {0}")]
    NotInSnapshot(Entity),
    /// `entity` cannot come back: `holder` has its slot now, or the slot is retired.
    #[non_exhaustive]
    #[error(
        "entity {entity} cannot come back: {}",
        .holder.map_or("its slot is retired".into(), |holder| format!("{holder} holds its slot"))
    )]
    SlotTaken { entity: Entity, holder: Option<Entity> },
    /// The history holds `held` frames, too few to go `wanted` back.
    #[non_exhaustive]
    #[error("cannot go {wanted} frames back: the history holds {held}")]
    HistoryTooShort { wanted: usize, held: usize },
    /// The history has `held` frames that were rewound, too few to go `wanted` forward.
    #[non_exhaustive]
    #[error("cannot redo {wanted} frames: {held} have been rewound since the last was recorded")]
    NothingToRedo { wanted: usize, held: usize },
    /// A snapshot's type and another type in this world have the same stable name.
    #[non_exhaustive]
    #[error(
        "{first} and {second} share the stable name {name:?}; give one another, with `name = \"...\"` in its \
         attribute or, for a generic or another crate's type, with `sinew::set_stable_name::<{second}>(\"...\")` \
         before its first use"
    )]
    NameClash { name: &'static str, first: &'static str, second: &'static str },
    /// The type `rust_name` cannot be given the stable name `name`, for this reason.
    #[non_exhaustive]
    #[error("{rust_name} cannot be given the stable name {name:?}: {reason}")]
    CannotName { rust_name: &'static str, name: &'static str, reason: &'static str },
    /// No type has the stable name `name` now, and both `first` and `second` once did.
    #[non_exhaustive]
    #[error(
        "{name:?} may be {first} or {second}; use one of those names or, for a save, register one of them \
         with `renamed_from({name:?})`"
    )]
    AmbiguousType { name: String, first: &'static str, second: &'static str },
    /// A `Pending` handle came from another queue, or its spawn failed.
    #[error("a pending entity is from another queue, or its spawn failed")]
    UnresolvedPending,
    /// Observers kept triggering each other for `rounds` rounds, the last of them on `subject`.
    /// What they did so far stands, and what they still had queued is dropped.
    #[non_exhaustive]
    #[error("an endless chain of observers was cut after {rounds} rounds, at {subject}")]
    EndlessChain { rounds: usize, subject: &'static str },
    /// The schedule has no system or phase called `name`; `wanted_by` names who asked for it.
    #[non_exhaustive]
    #[error("there is no system or phase called {name:?}{}", affixed(", which ", .wanted_by.as_ref(), " names"))]
    UnknownName { name: String, wanted_by: Option<String> },
    /// Several systems or phases have this name.
    #[error("several systems or phases are called {0:?}; tell them apart with `named`")]
    AmbiguousName(String),
    /// These systems or phases each wait for the next, and the last for the first.
    #[error("the schedule has a cycle: {}", .0.join(" runs after "))]
    ScheduleCycle(Vec<String>),
    /// The system reads changes, removals or events, so it needs a name to keep its place by.
    #[error("{0} reads changes, removals or events, so it needs a name: add `.named(\"...\")`")]
    UnnamedReader(String),
    /// `system` takes a `context` that was not lent to this run.
    #[non_exhaustive]
    #[error("{system} takes the context {context}; lend it with `run_with`")]
    MissingContext { system: String, context: &'static str },
    /// `system`, in a local schedule, could write `name`, which is part of the game.
    #[non_exhaustive]
    #[error(
        "{system} is in a local schedule and could write {name}, which is part of the game; only read it, \
         mark it `local`, or move the system to an ordinary schedule"
    )]
    WritesGameState { system: String, name: &'static str },
    /// `system`, which is part of the game, names the local type `name`.
    #[non_exhaustive]
    #[error(
        "{system} names {name}, which is local, so the game would differ between machines; only the systems of \
         a `Schedule::local` can read it"
    )]
    DependsOnLocal { system: String, name: &'static str },
    /// A local schedule or observer queued a command that could change the game. `name` is the type that it
    /// would have inserted or removed, if it is such a command.
    #[non_exhaustive]
    #[error(
        "a local schedule or observer can only insert and remove local components and resources{}",
        affixed(", and ", *.name, " is not local")
    )]
    NotLocal { name: Option<&'static str> },
    /// A text query has a mistake.
    #[error(transparent)]
    BadQuery(Box<QueryError>),
    /// The world has met no component or resource called `name`; `nearest` is a known name that is like it.
    #[non_exhaustive]
    #[error("the world has met no type called {name:?}{}", affixed("; did you mean ", *.nearest, "?"))]
    UnknownType { name: String, nearest: Option<&'static str> },
    /// A value does not fit the type with the stable name `name`, for this reason.
    #[non_exhaustive]
    #[error("the value does not fit {name}: {reason}")]
    BadValue { name: &'static str, reason: String },
    /// A query or an observer that is built at run time cannot use the type `name` in that way, for this reason.
    #[non_exhaustive]
    #[error("{name} cannot be used like that: {reason}")]
    BadTerm { name: &'static str, reason: String },
    /// The entity is alive, but lacks the component with the stable name `name`.
    #[non_exhaustive]
    #[error("entity {entity} has no {name}")]
    MissingComponent { entity: Entity, name: &'static str },
    /// A definition of a type at run time has a mistake, is past a limit, or clashes with a type of the same name.
    /// The text names the field, and holds no control codes.
    #[error("{0}")]
    BadDefinition(String),
    /// Values of this type must go through serde, but it lacks `Serialize` or `Deserialize`.
    #[error(
        "{0} cannot be saved or checksummed: derive `Serialize` and `Deserialize` (a generic type \
         also needs the `serde` option), or mark it `transient`"
    )]
    NotSerde(&'static str),
    /// A save, a delta, a replay or a value is damaged, inconsistent, too new, past a limit or of the wrong shape. The text
    /// names the place, and holds no control codes.
    #[error("{0}")]
    BadData(String),
    /// A delta starts from the state with the hash `expected`, and the world's is `found`.
    #[non_exhaustive]
    #[error(
        "the world is not where the delta starts: its state hash is {found}, not {expected}; it has missed a delta, \
         had this one already, or has been changed or read outside a local schedule"
    )]
    WrongBase { expected: u64, found: u64 },
    /// The replay has `len` frames, which count from 0, and so lacks this `frame`.
    #[non_exhaustive]
    #[error("there is no frame {frame}: the replay has {len}, counted from 0")]
    NoSuchFrame { frame: usize, len: usize },
    /// A save, or if `is_delta` a delta, has these `types`, which the world does not know. `file` is its path, unless
    /// it was a stream.
    #[non_exhaustive]
    #[error(fmt = write_unregistered)]
    Unregistered { types: Vec<(Kind, String)>, file: Option<Box<Path>>, is_delta: bool },
    /// Reading or writing a file or stream failed.
    #[non_exhaustive]
    #[error("{message}")]
    Io { kind: std::io::ErrorKind, message: String },
}

/// The text between `before` and `after`, or nothing if there is no text.
pub(crate) fn affixed(before: &str, text: Option<impl fmt::Display>, after: &str) -> String {
    text.map(|text| format!("{before}{text}{after}")).unwrap_or_default()
}

/// The names come from a file, so they are escaped, and only so many and so long.
fn write_unregistered(
    types: &[(Kind, String)],
    file: &Option<Box<Path>>,
    is_delta: &bool,
    f: &mut fmt::Formatter,
) -> fmt::Result {
    const SHOWN: usize = 50;
    let file = file.as_ref().map(|path| path.to_string_lossy().replace(char::is_control, "?"));
    let holder = if *is_delta { "delta" } else { "save" };
    write!(f, "{}the {holder} has types that are not registered:", affixed("", file, ": "))?;
    for (at, (kind, name)) in types.iter().take(SHOWN).enumerate() {
        write!(f, "{} {} ", if at == 0 { "" } else { "," }, kind.noun())?;
        let mut room = 200_usize;
        for escaped in name.chars().map(char::escape_debug) {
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

/// The first mistake in a text query. Its texts hold no control codes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[error("column {column}: {message}{}", affixed("; did you mean ", .suggestion.as_ref(), "?"))]
pub struct QueryError {
    /// Where it starts, in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// The nearest known name, spelled as a query needs it.
    pub suggestion: Option<String>,
}

/// Control codes, and the marks that reorder or break a line of text.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The text with its control codes, and the invisible marks that reorder or break a line, spelled out as in
/// `\u{1b}`, so that a terminal only shows it.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn marks_that_reorder_or_break_a_line_are_spelled_out() {
        let marks = "\u{61c}\u{200e}\u{200f}\u{2028}\u{202e}\u{2066}\u{2069}\u{feff}";
        assert_eq!(printable(marks), r"\u{61c}\u{200e}\u{200f}\u{2028}\u{202e}\u{2066}\u{2069}\u{feff}");
        assert_eq!(printable("שלום 👩\u{200d}🚀\n"), "שלום 👩\u{200d}🚀\\n");
    }
}
