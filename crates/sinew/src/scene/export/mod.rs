//! Writing entities of a world as the text of a scene.
//!
//! An entry says only what its entity would not get from its prefab. So the exporter follows the rules by which the
//! scene will be spawned, works out what each entity would get, and writes the difference.

mod entry;
mod members;

use super::{MAX_NAME_BYTES, VERSION};
use crate::codec::fault::fault;
use crate::codec::{print_new_line, print_text};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::world::World;
use entry::{EntryText, TypeVersions};
use members::ExportMembers;

/// Lines are indented no further than this, so that a deep tree does not make a file of spaces.
const MAX_INDENT: usize = 40;

pub(super) fn text_of(world: &World, entities: &[Entity]) -> Result<String, Error> {
    let members = ExportMembers::of(world, entities)?;
    let mut versions = TypeVersions::new();
    let entries = (0..members.list.len()).map(|member| entry::fields(&members, member, &mut versions));
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    // A part that is as its prefab makes it needs no entry, unless one below it does.
    let mut is_needed: Vec<_> = entries.iter().map(|fields| !fields.is_empty()).collect();
    for (at, member) in members.list.iter().enumerate().rev() {
        is_needed[at] |= !member.is_part;
        member.parent.into_iter().for_each(|parent| is_needed[parent] |= is_needed[at]);
    }

    let mut out = Printer { text: Vec::new(), open: Vec::new() };
    out.open(b'{');
    out.field("sinew_scene", VERSION.to_string().as_bytes());
    out.versions(&versions);
    out.key("entities");
    out.open(b'[');
    // The members whose entries are open, each with whether its list of children is.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, member) in members.list.iter().enumerate().filter(|&(at, _)| is_needed[at]) {
        while let Some((_, has_children)) = open.pop_if(|above| Some(above.0) != member.parent) {
            (0..=usize::from(has_children)).for_each(|_| out.close());
        }
        if let Some((_, has_children @ false)) = open.last_mut() {
            *has_children = true;
            out.key("children");
            out.open(b'[');
        }
        out.new_line();
        out.open(b'{');
        if let Some(len) = member.step.name().map(|name| name.len()).filter(|&len| len > MAX_NAME_BYTES) {
            let entity = world.storage.slots().entity(member.entity);
            return Err(fault!(
                "the name of {entity} has {len} bytes, and a scene's limit is {MAX_NAME_BYTES}"
            )
            .into());
        }
        if member.is_part || member.step.name().is_some() {
            out.field("name", &quoted(&member.step.to_string()));
        }
        out.entry(&entries[at]);
        open.push((at, false));
    }
    while !out.open.is_empty() {
        out.close();
    }
    out.text.push(b'\n');
    Ok(String::from_utf8(out.text).expect("JSON is text"))
}

fn quoted(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    print_text(&mut out, text);
    out
}

/// JSON with a line for each item.
struct Printer {
    text: Vec<u8>,
    /// The bracket that opened each list or object, and whether it has an item yet.
    open: Vec<(u8, bool)>,
}

impl Printer {
    fn open(&mut self, bracket: u8) {
        self.text.push(bracket);
        self.open.push((bracket, false));
    }

    fn close(&mut self) {
        let (bracket, has_items) = self.open.pop().expect("it was opened");
        if has_items {
            print_new_line(&mut self.text, self.open.len().min(MAX_INDENT));
        }
        self.text.push(if bracket == b'{' { b'}' } else { b']' });
    }

    fn new_line(&mut self) {
        if self.open.last_mut().is_some_and(|(_, has_items)| std::mem::replace(has_items, true)) {
            self.text.push(b',');
        }
        print_new_line(&mut self.text, self.open.len().min(MAX_INDENT));
    }

    fn key(&mut self, key: &str) {
        self.new_line();
        print_text(&mut self.text, key);
        self.text.extend_from_slice(b": ");
    }

    fn field(&mut self, key: &str, json: &[u8]) {
        self.key(key);
        self.text.extend_from_slice(json);
    }

    /// A list or an object under a key, unless it would be empty.
    fn group<T>(&mut self, key: &str, bracket: u8, items: &[T], item: impl Fn(&mut Self, &T)) {
        if !items.is_empty() {
            self.key(key);
            self.open(bracket);
            items.iter().for_each(|it| item(self, it));
            self.close();
        }
    }

    fn versions(&mut self, versions: &TypeVersions) {
        let kinds = [("components", Kind::Component), ("relations", Kind::Relation)];
        self.group("versions", b'{', if versions.is_empty() { &[] } else { &kinds }, |out, &(key, kind)| {
            let of_kind: Vec<_> = versions.iter().filter(|(named, _)| named.0 == kind).collect();
            out.group(key, b'{', &of_kind, |out, (named, version)| {
                out.field(named.1, version.to_string().as_bytes())
            });
        });
    }

    fn entry(&mut self, fields: &EntryText) {
        fields.prefab.iter().for_each(|flag| self.field("prefab", flag.to_string().as_bytes()));
        fields.is_a.iter().for_each(|path| self.field("is_a", &quoted(path)));
        let without: Vec<_> = fields.without.iter().filter(|(_, names)| !names.is_empty()).collect();
        self.group("without", b'{', &without, |out, (key, names)| {
            let names: Vec<_> = names.iter().map(|name| quoted(name)).collect();
            out.field(key, &[b"[", &names.join(&b", "[..])[..], b"]"].concat());
        });
        self.group("components", b'{', &fields.components, |out, (name, value)| out.field(name, value));
        self.group("links", b'[', &fields.links, |out, link| {
            out.new_line();
            out.text.extend_from_slice(link);
        });
    }
}
