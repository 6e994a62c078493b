//! A scene that has been read, and knows no world yet.
//!
//! It is flat lists that refer to each other by position, so that no walk recurses. Whatever can turn out to be a
//! mistake keeps its place in the text, in a field called `at`.

use crate::codec::fault::{Fault, fault};
use crate::codec::{ByteCursor, EncodedValue, Encoder, line_and_column};
use crate::error::Error;
use crate::kind::Kind;
use crate::relation::fault_in_name;
use jiter::{Jiter, Peek};
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// The entry, and the node, that stands for the scene itself.
pub(super) const ROOT: usize = 0;

pub(super) struct Document {
    pub text: String,
    pub file: Option<PathBuf>,
    /// Depth first, from the root.
    pub entries: Vec<SceneEntry>,
    /// By parent and step.
    pub index: HashMap<(usize, PathStep), usize>,
    pub types: Vec<NamedType>,
    pub components: Vec<Written>,
    pub links: Vec<WrittenLink>,
    pub link_values: Encoder,
    pub references: Vec<PathUse>,
    /// Each once.
    pub paths: Vec<ScenePath>,
}

/// What tells an entity from its siblings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum PathStep {
    Name(Arc<str>),
    /// `#2`: the third of the parent's entries that have no name.
    Own(usize),
    /// `#part2`: the third of the parts without a name that the parent gets from its prefab.
    Part(usize),
}

impl PathStep {
    pub fn parse(text: &str) -> Result<PathStep, Fault> {
        let number =
            |prefix| text.strip_prefix(prefix).filter(|digits: &&str| !digits.starts_with('+'))?.parse().ok();
        match (number("#").map(PathStep::Own).or(number("#part").map(PathStep::Part)), fault_in_name(text)) {
            (Some(step), _) => Ok(step),
            (None, Some(reason)) => Err(fault!("{text:?} is not a valid name: {reason}")),
            (None, None) => Ok(PathStep::Name(text.into())),
        }
    }

    pub fn name(&self) -> Option<&Arc<str>> {
        if let PathStep::Name(name) = self { Some(name) } else { None }
    }
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PathStep::Name(name) => f.write_str(name),
            PathStep::Own(number) => write!(f, "#{number}"),
            PathStep::Part(number) => write!(f, "#part{number}"),
        }
    }
}

/// Joins steps that are given from the bottom up.
pub(super) fn spell<'a>(upwards: impl Iterator<Item = &'a PathStep>) -> String {
    let mut steps: Vec<_> = upwards.map(PathStep::to_string).collect();
    steps.reverse();
    steps.join(".")
}

pub(super) struct SceneEntry {
    pub at: usize,
    pub parent: usize,
    pub step: PathStep,
    /// The first entry that is not below it.
    pub end: usize,
    pub is_prefab: bool,
    /// The reference in `is_a`.
    pub base: Option<usize>,
    /// Sorted by the name of their type.
    pub components: Range<usize>,
    pub links: Range<usize>,
    pub without: Option<Box<Omissions>>,
    /// Entries with the same number name the same components, and are prefabs or not alike.
    pub signature: usize,
}

/// What an entity does not take from its prefab.
#[derive(Default)]
pub(super) struct Omissions {
    /// Components and relations.
    pub types: Vec<usize>,
    /// Each with its place.
    pub children: Vec<(PathStep, usize)>,
}

pub(super) struct NamedType {
    pub at: usize,
    pub entry: usize,
    pub kind: Kind,
    pub name: String,
    pub version: u32,
    pub has_values: bool,
    /// For a component, all its values, end to end.
    pub values: Encoder,
}

/// The value of a component or a link.
pub(super) struct Written {
    pub at: usize,
    pub of_type: usize,
    /// Where its encoding starts, and how long that is.
    pub start: usize,
    pub len: usize,
    pub has_references: bool,
    /// Whether it takes no fields from a prefab.
    pub is_whole: bool,
}

pub(super) struct WrittenLink {
    pub entry: usize,
    /// A reference.
    pub target: usize,
    pub value: Written,
}

/// One use of a path.
pub(super) struct PathUse {
    pub at: usize,
    pub entry: usize,
    pub path: usize,
}

pub(super) struct ScenePath {
    pub text: String,
    pub steps: Vec<PathStep>,
    /// Whether it starts with a dot, and so passes over the scene.
    pub is_outside: bool,
    /// The entry that it names, if it is one.
    pub entry: Option<usize>,
}

impl Document {
    pub fn children(&self, entry: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.entries[entry].end).then_some(child);
        std::iter::successors(within(entry + 1), move |&child| within(self.entries[child].end))
    }

    /// The entry that is another's `is_a`.
    pub fn base_entry(&self, entry: usize) -> Option<usize> {
        self.paths[self.references[self.entries[entry].base?].path].entry
    }

    pub fn components_of(&self, entry: usize) -> &[Written] {
        &self.components[self.entries[entry].components.clone()]
    }

    pub fn types_left_out(&self, entry: usize) -> &[usize] {
        self.entries[entry].without.as_ref().map_or(&[], |without| &without.types)
    }

    #[inline]
    pub fn value(&self, written: &Written) -> EncodedValue<'_> {
        let named = &self.types[written.of_type];
        let values = if named.kind == Kind::Relation { &self.link_values } else { &named.values };
        EncodedValue(ByteCursor { rest: &values.bytes[written.start..], keys: &values.keys })
    }

    pub fn path_of(&self, entry: usize) -> String {
        let upwards = std::iter::successors(Some(entry), |&entry| Some(self.entries[entry].parent));
        spell(upwards.take_while(|&entry| entry != ROOT).map(|entry| &self.entries[entry].step))
    }

    /// Puts the file, the line and the entry's path in front of a fault.
    #[cold]
    pub fn mistake(&self, at: usize, entry: usize, mut fault: Fault) -> Error {
        if entry != ROOT {
            fault = fault.at(self.path_of(entry));
        }
        fault = fault.at(line_and_column(&self.text, at));
        self.file.iter().fold(fault, |fault, file| fault.at(file.display())).into()
    }

    pub fn mistake_in_entry(&self, entry: usize, fault: Fault) -> Error {
        self.mistake(self.entries[entry].at, entry, fault)
    }

    pub fn mistake_in_reference(&self, reference: usize, fault: Fault) -> Error {
        let PathUse { at, entry, .. } = self.references[reference];
        self.mistake(at, entry, fault)
    }

    /// A value may span many lines, so this names that of the field at fault.
    #[cold]
    pub fn mistake_in_value(&self, written: &Written, entry: usize, fault: Fault) -> Error {
        let mut json = Jiter::new(&self.text.as_bytes()[written.at..]);
        let mut reached = 0;
        for step in fault.path().split(['.', '[']).skip(1) {
            let Some(at) = enter(&mut json, step) else { break };
            reached = at;
        }
        self.mistake(written.at + reached, entry, fault.at(&self.types[written.of_type].name))
    }
}

/// Moves to a field, or to an item given as `3]`, and gives its place.
fn enter(json: &mut Jiter<'_>, step: &str) -> Option<usize> {
    if json.peek().ok()? == Peek::Array {
        json.known_array().ok()??;
        for _ in 0..step.strip_suffix(']')?.parse::<usize>().ok()? {
            json.next_skip().and_then(|()| json.array_step()).ok()??;
        }
    } else {
        let mut key = json.next_object().ok()??.to_owned();
        if key == "$whole" {
            key = json.next_object().ok()??.to_owned();
        }
        while key != step {
            json.next_skip().ok()?;
            key = json.next_key().ok()??.to_owned();
        }
    }
    json.peek().ok().map(|_| json.current_index())
}
