//! Works out a type's stable name, once, at its first use.
//!
//! The derive knows only the bare name, or the one in the attribute. A generic type needs its arguments too, and
//! the application may have given any type another name. Tables are sorted by name, so it can never change later.

use super::info::TypeInfo;
use crate::raw::lock;
use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The name that the application gave each type, or `None` for one that was used without.
static GIVEN: Mutex<BTreeMap<TypeId, Option<&'static str>>> = Mutex::new(BTreeMap::new());

/// Says whether the type now has this name, which it does not if it was already used or named otherwise.
pub(crate) fn give_name(id: TypeId, name: &'static str) -> bool {
    *lock(&GIVEN).entry(id).or_insert(Some(name)) == Some(name)
}

/// The stable name of `T`, and its former names. `arguments` has an entry for each generic parameter.
pub(super) fn settle_names<T: 'static>(
    declared: &'static str,
    arguments: &[Option<&'static TypeInfo>],
) -> (&'static str, Vec<&'static str>) {
    let mut names = if arguments.is_empty() {
        vec![declared]
    } else {
        generic_names(declared, type_name::<T>(), arguments)
    };
    names.extend(*lock(&GIVEN).entry(TypeId::of::<T>()).or_default());
    let name = names.pop().expect("every type has a name");
    names.retain(|&former| former != name);
    (name, names)
}

/// The name with the arguments' Rust names and then, if it differs, the one with their stable names.
fn generic_names(
    declared: &str,
    rust_name: &str,
    arguments: &[Option<&'static TypeInfo>],
) -> Vec<&'static str> {
    let in_rust = rust_name.find('<').map_or("", |at| &rust_name[at..]);
    let mut names = vec![&*format!("{declared}{}", without_paths(in_rust)).leak()];
    // Rust leaves out last arguments that are their defaults, and so does the stable name.
    let bare: Vec<String> = split_arguments(rust_name).into_iter().map(without_paths).collect();
    let stable: Vec<&str> =
        bare.iter().zip(arguments).map(|(bare, info)| info.map_or(&**bare, |info| info.name)).collect();
    if stable != bare {
        names.push(format!("{declared}<{}>", stable.join(", ")).leak());
    }
    names
}

/// `a::Foo<(b::Bar, u8), ','>` as `(b::Bar, u8)` and `','`.
fn split_arguments(rust_name: &str) -> Vec<&str> {
    let bytes = rust_name.as_bytes();
    let mut arguments = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (at, &byte) in bytes.iter().enumerate().filter(|&(at, _)| !is_inert(rust_name, at)) {
        match (byte, depth) {
            // What came before was the path, which has brackets if the type is declared in a method.
            (b':', 0) => arguments.clear(),
            (b'<', 0) => start = at + 1,
            (b',' | b'>', 1) => {
                arguments.push(rust_name[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        depth += i32::from(b"<([".contains(&byte)) - i32::from(b">)]".contains(&byte));
    }
    arguments
}

/// Whether the byte is the head of `->` or a `char` in quotes, and so is neither a bracket nor a comma.
fn is_inert(rust_name: &str, at: usize) -> bool {
    matches!(rust_name.as_bytes()[at.saturating_sub(1)..], [b'-', b'>', ..] | [b'\'', _, b'\'', ..])
}

/// `a::b::Foo<c::Bar>` as `Foo<Bar>`.
pub(crate) fn without_paths(rust_name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = rust_name.split_inclusive(|c| !in_path(c));
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}
