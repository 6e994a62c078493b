//! Matches a save's names to a world's types, and reads values as those types.

use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{Decoder, EncodedValue, Encoder, Values};
use crate::component::info::{Kind, TypeInfo};
use crate::save::capture::check_savable;
use crate::save::migration::{Migrations, Step};
use crate::save::{LoadOptions, LoadReport, SaveFile};
use crate::storage::column::Column;
use crate::{Error, Resource, Time, World};

/// A type of the world, and the version that the save has it in.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub info: &'static TypeInfo,
    version: u32,
}

pub(super) struct Types<'a> {
    file: &'a SaveFile,
    /// For each of the file's types; `None` if it is skipped.
    known: Vec<Option<Known>>,
    pub report: LoadReport,
    migrations: &'a Migrations,
}

impl<'a> Types<'a> {
    pub fn new(world: &'a World, file: &'a SaveFile, options: &LoadOptions) -> Result<Types<'a>, Error> {
        let mut types =
            Types { file, known: Vec::new(), report: LoadReport::default(), migrations: &world.migrations };
        // By type slot: the position of its name in the file, from 1.
        let (mut saved_as, mut unknown) = (Vec::new(), Vec::new());
        for saved in file.types() {
            let (kind, name) = (saved.kind, &*saved.name);
            let time = (kind == Kind::Resource && name == Time::info().name).then_some(Time::info());
            let Some(info) =
                world.registry.find(kind, name).or(time).or(world.migrations.formerly(kind, name))
            else {
                unknown.push((kind, name.to_owned()));
                types.report.skipped.push(name.to_owned());
                types.known.push(None);
                continue;
            };
            types.known.push(Some(Known { info, version: saved.version }));
            saved_as.resize(saved_as.len().max(info.slot as usize + 1), 0);
            if let other @ 1.. = std::mem::replace(&mut saved_as[info.slot as usize], types.known.len()) {
                let (other, noun) = (&file.types()[other - 1].name, kind.noun());
                return Err(fault!("the save has both {other} and {name}, which are one {noun} now").into());
            }
        }
        if !unknown.is_empty() && !options.skip_unregistered {
            return Err(Error::Unregistered { types: unknown, file: None });
        }
        Ok(types)
    }

    /// `None` if the type is skipped.
    pub fn find(&self, kind: Kind, name: &str) -> Option<Known> {
        self.known[self.file.type_position(kind, name)?]
    }

    /// `None` also if the type has become transient, so that its values are dropped.
    pub fn find_kept(&self, kind: Kind, name: &str) -> Option<Known> {
        self.find(kind, name).filter(|known| !known.info.traits.transient)
    }

    /// Migrates `values` and appends them to `column`. `place` names a row that fails.
    pub fn read(
        &self,
        Known { info, version }: Known,
        values: &Values,
        column: &mut Column,
        place: &dyn Fn(usize) -> String,
    ) -> Result<(), Error> {
        if values.len() == 0 {
            return Ok(());
        }
        check_savable(info)?;
        let steps =
            self.migrations.steps(info, version).at(format_args!("{} {}", info.kind.noun(), info.name))?;
        let (mut scratch, mut stored) = ([Encoder::plain(), Encoder::plain()], Decoder::new(values.cursor()));
        let is_plain = steps.is_empty() && !info.can.fieldless;
        column.reserve(values.len());
        for row in 0..values.len() {
            let pushed = match is_plain {
                true => column.push_deserialized(&mut stored),
                false => migrate_and_push(stored.upcoming(), (version, &steps), &mut scratch, column),
            };
            if let Err(fault) = pushed.and_then(|()| stored.advance()) {
                return Err(fault.at(format_args!("{}", place(row))).into());
            }
        }
        Ok(())
    }
}

fn migrate_and_push(
    stored: EncodedValue<'_>,
    (version, steps): (u32, &[&Step]),
    [latest, next]: &mut [Encoder; 2],
    column: &mut Column,
) -> Result<()> {
    let mut value = stored;
    for (done, step) in steps.iter().enumerate() {
        next.bytes.clear();
        step(value, next).at(format_args!("migrating from version {}", version + done as u32))?;
        std::mem::swap(latest, next);
        value = EncodedValue(latest.cursor());
    }
    if !column.info().can.fieldless {
        return column.push_deserialized(&mut Decoder::new(value.0));
    }
    if !value.is_blank() {
        return Err(fault!("the type has no fields, so it cannot hold {value}"));
    }
    column.push_fieldless();
    Ok(())
}
