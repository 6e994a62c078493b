//! Reads the text of a scene into a [`Document`].
//!
//! Keys may come in any order, so an entry's children may be read before its name. Whatever needs the whole entry, or
//! the whole file, waits for `settle`.

mod json;
mod settle;

use super::document::{
    Document, NamedType, Omissions, PathStep, PathUse, ROOT, SceneEntry, ScenePath, Written, WrittenLink,
};
use super::{MAX_DEPTH, MAX_ENTITIES, MAX_NAME_BYTES, VERSION};
use crate::codec::fault::fault;
use crate::codec::{Encoder, JsonFault, JsonReader, SceneMarks};
use crate::error::Error;
use crate::kind::Kind;
use json::AllowedKeys;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

const ENTRY_KEYS: &[&str] = &["name", "prefab", "is_a", "components", "links", "children", "without"];

type ParseResult<T = ()> = Result<T, JsonFault>;

struct SceneParser<'a> {
    text: &'a str,
    reader: JsonReader<'a>,
    document: Document,
    /// The place and the entry that are being read.
    at: usize,
    entry: usize,
    types: BTreeMap<(Kind, String), usize>,
    paths: HashMap<String, usize>,
    /// What each entry's `prefab` says.
    prefab_flags: Vec<Option<bool>>,
}

/// An entry whose end has not been reached.
struct Open {
    entry: usize,
    keys: AllowedKeys,
    unnamed_children: usize,
}

pub(super) fn parse(text: &str, file: Option<&std::path::Path>) -> Result<Document, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let document = Document {
        text: text.to_owned(),
        file: file.map(Into::into),
        entries: Vec::new(),
        index: HashMap::new(),
        types: Vec::new(),
        components: Vec::new(),
        links: Vec::new(),
        link_values: Encoder::new(),
        references: Vec::new(),
        paths: Vec::new(),
    };
    let no_progress = &mut |_| {};
    let mut parser = SceneParser {
        text,
        reader: JsonReader::new(text, no_progress),
        document,
        at: 0,
        entry: ROOT,
        types: BTreeMap::new(),
        paths: HashMap::new(),
        prefab_flags: Vec::new(),
    };
    match parser.scene() {
        Ok(()) => settle::settle(parser.document, &parser.prefab_flags),
        Err(fault) => {
            let (fault, at) = fault.placed(text, parser.at);
            Err(parser.document.mistake(at, parser.entry, fault))
        }
    }
}

impl SceneParser<'_> {
    fn scene(&mut self) -> ParseResult {
        let mut root = Some(self.open_entry(PathStep::Own(0))?);
        let what = r#"a scene, as in {"sinew_scene": 1, "entities": []}"#;
        let keys = self.record(what, &["sinew_scene", "versions", "entities"], |this, key| match key {
            "sinew_scene" => match this.version()? {
                ..=VERSION => Ok(()),
                newer => {
                    Err(fault!("the scene has form {newer}, but this program reads only up to {VERSION}")
                        .into())
                }
            },
            "versions" => this.versions(),
            _ => this.entries(root.take().into_iter().collect()),
        })?;
        self.document.entries[ROOT].end = self.document.entries.len();
        keys.require("sinew_scene").and(keys.require("entities"))?;
        Ok(self.reader.json.finish()?)
    }

    fn versions(&mut self) -> ParseResult {
        let mut seen = BTreeSet::new();
        self.record("an object of versions", &["components", "relations"], |this, key| {
            let kind = if key == "components" { Kind::Component } else { Kind::Relation };
            this.object("an object with a version for each type", |this, name| {
                let named = this.named_type(kind, name);
                if !seen.insert(named) {
                    return Err(fault!("{name:?} is given twice").into());
                }
                this.document.types[named].version = this.version()?;
                Ok(())
            })
        })
        .map(drop)
    }

    /// The root's list, with all that is nested in it. `open` holds the root.
    fn entries(&mut self, mut open: Vec<Open>) -> ParseResult {
        let mut has_item = self.open_list("a list of entries")?;
        loop {
            let mut next = if has_item {
                self.peek()?;
                if open.len() > MAX_DEPTH {
                    return Err(
                        fault!("entries are nested deeper than the limit of {MAX_DEPTH} levels").into()
                    );
                }
                open.push(self.open_entry(PathStep::Own(open[open.len() - 1].unnamed_children))?);
                self.open_object("an entry, which is an object")?
            } else if self.entry == ROOT {
                return Ok(());
            } else {
                self.next_key()?
            };
            has_item = loop {
                let Some(key) = next else {
                    self.close_entry(&mut open)?;
                    break self.next_item()?;
                };
                open.last_mut().expect("an entry is open").keys.take(&key)?;
                if key == "children" {
                    break self.open_list("a list of entries")?;
                }
                self.field(&key)?;
                next = self.next_key()?;
            };
        }
    }

    fn open_entry(&mut self, step: PathStep) -> ParseResult<Open> {
        let entry = self.document.entries.len();
        if entry > MAX_ENTITIES {
            return Err(fault!("the scene has more than the limit of {MAX_ENTITIES} entities").into());
        }
        self.document.entries.push(SceneEntry {
            at: self.at,
            parent: mem::replace(&mut self.entry, entry),
            step,
            end: entry + 1,
            is_prefab: false,
            base: None,
            components: 0..0,
            links: 0..0,
            without: None,
            signature: 0,
        });
        self.prefab_flags.push(None);
        Ok(Open { entry, keys: AllowedKeys::of(ENTRY_KEYS), unnamed_children: 0 })
    }

    fn close_entry(&mut self, open: &mut Vec<Open>) -> ParseResult {
        let closed = open.pop().expect("an entry is open").entry;
        let end = self.document.entries.len();
        let entry = &mut self.document.entries[closed];
        (entry.end, self.at) = (end, entry.at);
        if self.document.index.insert((entry.parent, entry.step.clone()), closed).is_some() {
            return Err(fault!("an earlier entry beside it has the same name").into());
        }
        if let (PathStep::Own(_), Some(parent)) = (&entry.step, open.last_mut()) {
            parent.unnamed_children += 1;
        }
        self.entry = entry.parent;
        Ok(())
    }

    fn field(&mut self, key: &str) -> ParseResult {
        let entry = self.entry;
        match key {
            "name" => match PathStep::parse(&self.string("a name")?)? {
                PathStep::Own(_) => {
                    return Err(fault!("a name cannot start with #; leave the name out").into());
                }
                PathStep::Name(name) if name.len() > MAX_NAME_BYTES => {
                    return Err(fault!("the name is longer than the limit of {MAX_NAME_BYTES} bytes").into());
                }
                step => self.document.entries[entry].step = step,
            },
            "prefab" => self.prefab_flags[entry] = Some(self.flag()?),
            "is_a" => self.document.entries[entry].base = Some(self.path()?),
            "components" => self.components()?,
            "links" => {
                let first = self.document.links.len();
                self.list("a list of links", Self::link)?;
                self.document.entries[entry].links = first..self.document.links.len();
            }
            _ => self.document.entries[entry].without = Some(Box::new(self.without()?)),
        }
        Ok(())
    }

    fn components(&mut self) -> ParseResult {
        let first = self.document.components.len();
        self.object("an object with a value for each component", |this, name| {
            let of_type = this.named_type(Kind::Component, name);
            let written = this.value(|document| &mut document.types[of_type].values)?;
            this.document.components.push(Written { of_type, ..written });
            Ok(())
        })?;
        let Document { components, types, entries, .. } = &mut self.document;
        entries[self.entry].components = first..components.len();
        let components = &mut components[first..];
        components.sort_by_key(|written| &types[written.of_type].name);
        let Some(twice) = components.windows(2).find(|pair| pair[0].of_type == pair[1].of_type) else {
            return Ok(());
        };
        self.at = twice[1].at;
        Err(fault!("{:?} is given twice", types[twice[1].of_type].name).into())
    }

    fn link(&mut self) -> ParseResult {
        let (mut of_type, mut target, mut value) = (0, 0, None);
        let what = r#"a link, as in {"relation": "Guards", "target": "Boss"}"#;
        let at = self.peek().map(|_| self.at)?;
        let keys = self.record(what, &["relation", "target", "value"], |this, key| {
            match key {
                "relation" => {
                    let name = this.string("the name of a relation")?;
                    of_type = this.named_type(Kind::Relation, &name);
                }
                "target" => target = this.path()?,
                _ => value = Some(this.value(|document| &mut document.link_values)?),
            }
            Ok(())
        })?;
        self.at = at;
        keys.require("relation").and(keys.require("target"))?;
        let value = value.unwrap_or_else(|| {
            let start = self.document.link_values.bytes.len();
            self.document.link_values.null();
            Written { at, of_type, start, len: 1, has_references: false, is_whole: false }
        });
        self.document.links.push(WrittenLink {
            entry: self.entry,
            target,
            value: Written { of_type, ..value },
        });
        Ok(())
    }

    fn without(&mut self) -> ParseResult<Omissions> {
        let mut without = Omissions::default();
        let what = r#"an object such as {"components": ["Shield"]}"#;
        self.record(what, &["components", "links", "children"], |this, key| {
            this.list("a list of names", |this| {
                let name = this.string("a name")?;
                match key {
                    "components" => without.types.push(this.named_type(Kind::Component, &name)),
                    "links" => without.types.push(this.named_type(Kind::Relation, &name)),
                    _ => without.children.push((PathStep::parse(&name)?, this.at)),
                }
                Ok(())
            })
        })?;
        without.types.sort_unstable();
        without.types.dedup();
        Ok(without)
    }

    /// Encodes the next value at the end of `values`. The caller fills in its type.
    fn value(&mut self, values: impl Fn(&mut Document) -> &mut Encoder) -> ParseResult<Written> {
        let at = self.peek().map(|_| self.at)?;
        let start = values(&mut self.document).bytes.len();
        let first_reference = self.document.references.len();
        self.reader.scene = Some(SceneMarks { first_reference, ..SceneMarks::default() });
        mem::swap(&mut self.reader.out, values(&mut self.document));
        let read = self.reader.next_value();
        mem::swap(&mut self.reader.out, values(&mut self.document));
        self.at = self.reader.json.current_index();
        read?;
        let SceneMarks { references, is_whole, .. } = self.reader.scene.take().unwrap_or_default();
        let has_references = !references.is_empty();
        for (path, at) in references {
            self.at = at;
            self.reference(path)?;
        }
        let len = values(&mut self.document).bytes.len() - start;
        Ok(Written { at, of_type: 0, start, len, has_references, is_whole })
    }

    /// Reads a path, and gives the reference to it.
    fn path(&mut self) -> ParseResult<usize> {
        let text = self.string(r#"a path, as in "Tank.Turret""#)?;
        self.reference(text)
    }

    fn reference(&mut self, text: String) -> ParseResult<usize> {
        let Document { paths, references, .. } = &mut self.document;
        let path = *self.paths.entry(text.clone()).or_insert(paths.len());
        if path == paths.len() {
            let steps = text.strip_prefix('.').unwrap_or(&text).split('.').map(PathStep::parse);
            let steps = steps
                .collect::<Result<_, _>>()
                .map_err(|fault| fault.at(format_args!("the path {text:?}")))?;
            paths.push(ScenePath { steps, is_outside: text.starts_with('.'), entry: None, text });
        }
        references.push(PathUse { at: self.at, entry: self.entry, path });
        Ok(references.len() - 1)
    }

    fn named_type(&mut self, kind: Kind, name: &str) -> usize {
        let types = &mut self.document.types;
        *self.types.entry((kind, name.to_owned())).or_insert_with(|| {
            let (name, values) = (name.to_owned(), Encoder::new());
            types.push(NamedType {
                at: self.at,
                entry: self.entry,
                kind,
                name,
                version: 1,
                has_values: false,
                values,
            });
            types.len() - 1
        })
    }
}
