//! Matches a save's names to a world's types, and decodes values as those types.
//!
//! A save knows a type only by its stable name and version, and the program may have renamed or changed
//! it since. All names are looked up before any value is decoded, so that one error can list every type
//! that is missing.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::migration::Migrations;
use crate::Error;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{Decoder, EncodedValue, EncodedValues, Encoder, Refit, Unpacker};
use crate::kind::Kind;
use crate::raw::{Column, TypeInfo};
use crate::save::values::SaveFile;
use crate::save::{LoadOptions, LoadReport};
use crate::types::{Registry, defined, fieldless};

/// Whether values of the type can be both saved and loaded.
pub(in crate::save) fn check_savable(info: &'static TypeInfo) -> Result<(), Error> {
    if !info.impls.clone {
        Err(Error::NotClone(info.name))
    } else if info.impls.fieldless || (info.impls.serialize && info.impls.deserialize) {
        Ok(())
    } else {
        Err(Error::NotSerde(info.name))
    }
}

/// The world's type for each of a save's names.
pub(in crate::save) struct MatchedTypes<'a> {
    /// By kind and saved name. Those that are skipped are left out, so a file cannot flood it.
    known: [FxHashMap<&'a str, KnownType<'a>>; 4],
    pub report: LoadReport,
}

impl<'a> MatchedTypes<'a> {
    /// `registered` finds a type of the world by its present name, and `registry` by its former names.
    pub fn new(
        file: &'a SaveFile,
        registered: impl Fn(Kind, &str) -> Option<&'static TypeInfo>,
        registry: &Registry,
        migrations: &'a Migrations,
        options: &LoadOptions,
    ) -> Result<MatchedTypes<'a>, Error> {
        let mut known = <[FxHashMap<_, _>; 4]>::default();
        let mut unknown = Vec::new();
        let mut saved_names = BTreeMap::new();
        for saved in file.types() {
            let kind = saved.kind;
            let name = &*saved.name;
            // One type's former name may be another's present one, which counts unless the save is seen to be older.
            let is_retired = |former: &&str| {
                registered(kind, former).is_none() && file.type_position(kind, former).is_some()
            };
            let present = registered(kind, name);
            let current = present.filter(|info| !info.former_names.iter().any(is_retired));
            let info = match current.or_else(|| migrations.formerly(kind, name)) {
                None => registry.formerly(kind, name)?.or(present),
                found => found,
            };
            let info = match file.definition(kind, name) {
                Some(definition) if info.is_none() && registry.accepts_definitions => {
                    Some(defined::from_file(definition)?)
                }
                _ => info,
            };
            let Some(info) = info else {
                unknown.push((kind, name.to_owned()));
                continue;
            };
            known[kind as usize]
                .insert(name, KnownType { info, version: saved.version, was_tag: saved.is_tag, migrations });
            if let Some(other) = saved_names.insert((kind, info.name), name) {
                let kind = kind.noun();
                return Err(fault!("the save has both {other} and {name}, which are one {kind} now").into());
            }
        }
        if !unknown.is_empty() && !options.skip_unregistered {
            return Err(Error::Unregistered { types: unknown, file: None, is_delta: false });
        }
        let skipped = unknown.into_iter().map(|(_, name)| name).collect();
        Ok(MatchedTypes { known, report: LoadReport { skipped } })
    }

    /// `None` if the type is skipped.
    pub(super) fn find(&self, kind: Kind, name: &str) -> Option<KnownType<'_>> {
        self.known[kind as usize].get(name).copied()
    }

    /// `None` also if the type has become transient, so that its values are dropped.
    pub(super) fn find_kept(&self, kind: Kind, name: &str) -> Option<KnownType<'_>> {
        self.find(kind, name).filter(|known| !known.info.options.transient)
    }
}

/// A type of the world, and the version that the save has it in.
#[derive(Clone, Copy)]
pub(in crate::save) struct KnownType<'a> {
    pub info: &'static TypeInfo,
    version: u32,
    was_tag: bool,
    migrations: &'a Migrations,
}

impl<'a> KnownType<'a> {
    /// For values in the type's present version.
    pub fn current(info: &'static TypeInfo, migrations: &'a Migrations) -> KnownType<'a> {
        KnownType { info, version: info.version, was_tag: info.impls.fieldless, migrations }
    }

    /// Migrates each value to today's version and appends it to `column`. `place` names a row that fails.
    pub fn decode(
        self,
        values: &EncodedValues,
        column: &mut Column,
        place: &dyn Fn(usize) -> String,
    ) -> Result<(), Error> {
        self.reader(values).read(values.len(), column, place)
    }

    pub(super) fn reader(self, values: &'a EncodedValues) -> ValuesReader<'a> {
        let KnownType { info, version, .. } = self;
        let method = match values.packed().filter(|_| version == info.version) {
            Some(packed) if self.is_unchanged() => Method::Unpack(Box::new(Unpacker::new(packed))),
            Some(packed) if info.impls.fieldless && !info.impls.sealed && packed.is_all_null() => {
                Method::Tags
            }
            _ => Method::Check,
        };
        ValuesReader { known: self, values, done: 0, method }
    }

    /// Whether it has fields, and its values need no migration.
    fn is_unchanged(self) -> bool {
        self.version == self.info.version && !self.was_tag && !self.info.impls.fieldless
    }

    /// Appends some of the values, which have been checked, by way of their CBOR.
    fn decode_spelled(
        self,
        values: &EncodedValues,
        mut rows: Range<usize>,
        column: &mut Column,
        place: &dyn Fn(usize) -> String,
    ) -> Result<(), Error> {
        let KnownType { info, version, was_tag, migrations } = self;
        let steps = migrations.steps(info, version).at(format_args!("{} {}", info.kind.noun(), info.name))?;
        let Some(next) = values.get(rows.start) else { return Ok(()) };
        let mut stored = Decoder::new(next.0);
        // Most types have not changed, and this loop spares them the bookkeeping below.
        if self.is_unchanged() {
            while !rows.is_empty() && info.functions.push_decoded(&mut stored, column).is_ok() {
                stored.advance()?;
                rows.start += 1;
            }
            let Some(refused) = rows.clone().next().and_then(|row| values.get(row)) else { return Ok(()) };
            stored = Decoder::new(refused.0);
        }
        let mut outputs: Vec<_> = steps.iter().map(|_| Encoder::plain()).collect();
        let mut to =
            RefitColumn { info, column, was_tag: was_tag && steps.is_empty(), refit: Refit::default() };
        let mut migrate_and_push = |stored: &mut Decoder<'_>| {
            if steps.is_empty() {
                return to.push(stored);
            }
            let mut value = stored.upcoming();
            for ((step, output), from) in steps.iter().zip(&mut outputs).zip(version..) {
                output.bytes.clear();
                step(value, output).at(format_args!("migrating from version {from}"))?;
                value = EncodedValue(output.cursor());
            }
            to.push(&mut Decoder::new(value.0))
        };
        for row in rows {
            migrate_and_push(&mut stored)
                .and_then(|()| stored.advance())
                .map_err(|fault| fault.at(place(row)))?;
        }
        Ok(())
    }
}

/// A position among the values of one type, which may be bound for many columns.
pub(super) struct ValuesReader<'a> {
    known: KnownType<'a>,
    values: &'a EncodedValues,
    done: usize,
    method: Method<'a>,
}

/// How the next values are read.
enum Method<'a> {
    /// Straight from their packed bytes, until one does not fit the type exactly.
    Unpack(Box<Unpacker<'a>>),
    /// They are nulls for a struct without fields.
    Tags,
    /// Spelled out, after a check that they can be.
    Check,
    Spelled,
}

impl ValuesReader<'_> {
    pub fn info(&self) -> &'static TypeInfo {
        self.known.info
    }

    /// Appends the next `count` values to `column`. `place` names one that fails by its position among those.
    pub fn read(
        &mut self,
        count: usize,
        column: &mut Column,
        place: &dyn Fn(usize) -> String,
    ) -> Result<(), Error> {
        let (info, first, start) = (self.known.info, self.done, column.len());
        if count == 0 {
            return Ok(());
        } else if first == 0 {
            check_savable(info)?;
        }
        self.done += count;
        column.reserve(count);
        match &mut self.method {
            Method::Tags => {
                column.push_fieldless(count);
                return Ok(());
            }
            Method::Unpack(from) => {
                let is_last = self.done == self.values.len();
                if info.functions.unpack(from, count, column).is_ok() && (!is_last || from.is_at_end()) {
                    return Ok(());
                }
            }
            Method::Check | Method::Spelled => {}
        }
        if !matches!(std::mem::replace(&mut self.method, Method::Spelled), Method::Spelled) {
            self.values.check().at(format_args!("{} {}", info.kind.noun(), info.name))?;
        }
        // What has been unpacked so far stands.
        let rows = first + column.len() - start..self.done;
        self.known.decode_spelled(self.values, rows, column, &|row| place(row - first))
    }
}

/// A column that takes values whose type may have gained or lost fields.
struct RefitColumn<'a> {
    info: &'static TypeInfo,
    column: &'a mut Column,
    /// Whether the save says that the type had no fields.
    was_tag: bool,
    refit: Refit,
}

impl RefitColumn<'_> {
    #[inline]
    fn push(&mut self, from: &mut Decoder<'_>) -> Result<()> {
        let value = from.upcoming();
        let TypeInfo { impls, functions, .. } = self.info;
        if impls.fieldless && value.is_blank() {
            fieldless::push_saved(self.info, self.column)
        } else if impls.fieldless || self.was_tag {
            self.push_changed(value)
        } else {
            functions.push_decoded(from, self.column).or_else(|_| self.push_changed(value))
        }
    }

    #[cold]
    fn push_changed(&mut self, value: EncodedValue<'_>) -> Result<()> {
        let TypeInfo { impls, functions, .. } = self.info;
        if impls.fieldless && self.was_tag {
            return Err(fault!("the type has no fields, so it cannot hold {value}"));
        }
        if !impls.deserialize {
            return fieldless::push_saved(self.info, self.column);
        }
        let row = self.column.len();
        let keep = &mut |from: &mut Decoder<'_>| {
            self.column.truncate(row);
            functions.push_decoded(from, self.column)
        };
        match self.was_tag && value.is_blank() {
            true => self.refit.read_tag(value, keep),
            false => self.refit.read(value, keep),
        }
    }
}
