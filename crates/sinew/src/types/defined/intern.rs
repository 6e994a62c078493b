//! Gives each definition one description, for the life of the process.
//!
//! Snapshots, errors and reports hold a type's description and its names as `&'static`, so a description is never
//! freed. Equal definitions share one, which lets a snapshot move between worlds and makes loading a save again free.
//! What is left is capped. Files have a small allowance of their own, so that they cannot use up the program's.

use super::Definition;
use super::functions::Defined;
use super::node::ShapeNode;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{RecordType, TypeInfo, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Definition {
    /// How many different definitions a program may make in one process.
    pub const MAX_TYPES: usize = 32_768;
    /// How long they may be together, in bytes of their names and their JSON.
    pub const MAX_BYTES: usize = 32 << 20;
    /// How many more a process keeps for files. One that it has already costs nothing.
    pub const MAX_TYPES_FROM_FILES: usize = 2048;
    /// How long those may be together.
    pub const MAX_BYTES_FROM_FILES: usize = 2 << 20;
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    Program,
    File,
}

#[derive(Clone, Copy)]
struct InternedType {
    /// `info` borrows from it.
    definition: &'static Definition,
    info: &'static TypeInfo,
    is_programs: &'static AtomicBool,
}

struct Interned {
    /// By role, name and text.
    known: BTreeMap<(Kind, &'static str, &'static str), InternedType>,
    /// The types and the bytes that each author has left.
    allowances: [(usize, usize); 2],
}

const LIMITS: [(usize, usize); 2] = [
    (Definition::MAX_TYPES, Definition::MAX_BYTES),
    (Definition::MAX_TYPES_FROM_FILES, Definition::MAX_BYTES_FROM_FILES),
];

static INTERNED: Mutex<Interned> = Mutex::new(Interned { known: BTreeMap::new(), allowances: LIMITS });

/// The description for a definition that the program gave. `taken` is the type that has its name in the world.
pub(crate) fn from_program(
    definition: &Definition,
    taken: impl FnOnce(Kind, &str) -> Option<&'static TypeInfo>,
) -> Result<&'static TypeInfo, Error> {
    definition.check()?;
    let text = definition.text();
    match taken(definition.kind, &definition.name).map(|info| (info.definition, info.rust_name)) {
        Some((None, rust_name)) => {
            Err(definition.refusal(format_args!("that is the stable name of {rust_name}")))
        }
        Some((Some(other), _)) if other != text => {
            Err(definition.refusal(format_args!("this world already has it as {other}")))
        }
        _ => lock(&INTERNED).intern(definition, text, Author::Program),
    }
}

/// The description for a definition that a file holds. It touches no world.
pub(crate) fn from_file(definition: &Definition) -> Result<&'static TypeInfo, Error> {
    definition.check()?;
    lock(&INTERNED).intern(definition, definition.text(), Author::File)
}

impl Interned {
    fn intern(
        &mut self,
        definition: &Definition,
        text: String,
        author: Author,
    ) -> Result<&'static TypeInfo, Error> {
        let known: &BTreeMap<(Kind, &str, &str), InternedType> = &self.known;
        let entry = match known.get(&(definition.kind, &definition.name, &text)).copied() {
            Some(entry) => entry,
            None => {
                let (types, bytes) = self.allowances[author as usize];
                let left = types.checked_sub(1).zip(bytes.checked_sub(definition.name.len() + text.len()));
                self.allowances[author as usize] = left.ok_or_else(|| past_limit(definition, author))?;
                let text: &str = Box::leak(text.into_boxed_str());
                let entry = describe(Box::leak(Box::new(definition.clone())), text);
                self.known.insert((definition.kind, &entry.definition.name, text), entry);
                entry
            }
        };
        entry.is_programs.fetch_or(author == Author::Program, Relaxed);
        Ok(entry.info)
    }
}

fn past_limit(definition: &Definition, author: Author) -> Error {
    let (types, bytes) = LIMITS[author as usize];
    let whose = match author {
        Author::Program => "",
        Author::File => " from files; define it before loading",
    };
    definition
        .refusal(format_args!("a process keeps at most {types} definitions, of {bytes} bytes in all{whose}"))
}

fn describe(definition: &'static Definition, text: &'static str) -> InternedType {
    let (root, scalars) = ShapeNode::root(&definition.name, definition.fields());
    let is_programs = &*Box::leak(Box::default());
    let record = RecordType {
        kind: definition.kind,
        name: &definition.name,
        definition: text,
        options: definition.settings(),
        scalars: &scalars,
        has_parts: root.size.parts > 0,
        is_fieldless: *definition.fields() == super::Fields::default(),
        functions: Box::new(Defined { root, is_programs }),
    };
    InternedType { definition, info: record.leak(), is_programs }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::defined::Fields;

    /// Descriptions are never freed, so LeakSanitizer would report those of a table that was dropped.
    static KEPT: Mutex<Vec<Interned>> = Mutex::new(Vec::new());

    #[test]
    fn files_have_an_allowance_of_their_own_and_pay_once_for_each_definition() {
        let mut interned = Interned { known: BTreeMap::new(), allowances: [(1, 1000), (2, 1000)] };
        let mut intern = |name: &str, author| {
            let definition = Definition::new(Kind::Component, name, &Fields::default());
            interned.intern(&definition, definition.text(), author)
        };
        let first = intern("A", Author::File).unwrap();
        assert!(intern("A", Author::File) == Ok(first) && intern("B", Author::File).is_ok());
        let refusal = intern("C", Author::File).unwrap_err().to_string();
        assert!(refusal.contains("component C") && refusal.contains("define it before loading"), "{refusal}");

        assert_eq!(intern("A", Author::Program), Ok(first));
        let own = intern("C", Author::Program).unwrap();
        assert_eq!(intern("C", Author::File), Ok(own));
        assert!(intern("D", Author::Program).is_err());
        lock(&KEPT).push(interned);
    }

    #[test]
    fn names_and_text_count_against_the_allowance() {
        let definition = Definition::new(Kind::Component, "Name", &Fields::default());
        let cost = "Name".len() + definition.text().len();
        for (bytes, fits) in [(cost - 1, false), (cost, true)] {
            let mut interned = Interned { known: BTreeMap::new(), allowances: [(9, bytes); 2] };
            assert_eq!(interned.intern(&definition, definition.text(), Author::File).is_ok(), fits);
            assert_eq!(interned.known.len(), usize::from(fits));
            lock(&KEPT).push(interned);
        }
    }
}
