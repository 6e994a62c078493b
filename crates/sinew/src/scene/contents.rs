//! The values that a scene's entities get.
//!
//! The handle of each entity is known before it is spawned, so a value is made whole in one go: its paths become
//! handles, it is migrated, it is laid over its prefab's, and it is decoded. A prefab's value is made once, as a
//! [`Sample`], and cloned for its instances.

use super::decode::{encode, push_checked};
use super::document::{Document, Written};
use super::layout::{Layout, Source};
use super::merge::{LoneKeys, Outline, merge};
use super::shape::{KnownType, Origin, Shape, Slot, known_types, shapes};
use super::{MAX_BASES, MAX_VALUE_BYTES, paths};
use crate::codec::fault::{AtPlace, Fault, fault};
use crate::codec::{EncodedValue, Encoder, Token, map_handles};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, Column, DynamicBundle, TypeIndex, TypeInfo};
use crate::relation::prefab::{Counterparts, push_remapped};
use crate::types::Prefab;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// One value, in each form that others are made from.
pub(super) struct Sample {
    /// It has one row.
    pub column: Column,
    /// As its type encodes it, or else as it was decoded from.
    pub encoded: Option<Encoder>,
    /// As it was before it was migrated, if it was.
    old: Option<Encoder>,
    /// Of `encoded`.
    outline: OnceCell<Option<Outline>>,
}

pub(super) struct Contents<'a> {
    pub layout: &'a Layout<'a>,
    /// By node.
    pub handles: Vec<Entity>,
    pub shape_of: Vec<usize>,
    pub shapes: Vec<Shape>,
    /// For each of the document's types and paths.
    pub types: Vec<KnownType<'a>>,
    targets: Vec<Entity>,
    samples: RefCell<FxHashMap<(Source, TypeIndex), Rc<Sample>>>,
    /// How many samples are being made, each for the one before.
    depth: Cell<usize>,
    counterparts: OnceCell<(Counterparts<Source>, FxHashMap<Entity, Source>)>,
}

fn view(encoded: &Encoder) -> EncodedValue<'_> {
    EncodedValue(encoded.cursor())
}

impl<'a> Contents<'a> {
    /// `earlier` is the file that a reload starts from.
    pub fn of(
        layout: &'a Layout<'a>,
        handles: Vec<Entity>,
        earlier: Option<&Document>,
    ) -> Result<Self, Error> {
        let types = known_types(layout.document, layout.world)?;
        let targets = paths::targets(layout, &handles, earlier)?;
        let (shapes, shape_of) = shapes(layout, &types)?;
        let (samples, depth, counterparts) = Default::default();
        let contents =
            Contents { layout, handles, shape_of, shapes, types, targets, samples, depth, counterparts };
        contents.check_size().map(|()| contents)
    }

    /// A large value in a prefab is as large in each instance.
    fn check_size(&self) -> Result<(), Error> {
        let mut total = 0_usize;
        for shape in &self.shapes {
            for slot in &shape.slots {
                let sample = match slot.origin {
                    // A value that cannot be cloned is no mistake until it is needed.
                    Origin::Written(_, Some(Source::World(_))) if !slot.info.impls.clone => None,
                    Origin::Inherited(base) | Origin::Written(_, Some(base)) => {
                        Some(self.sample(base, slot.info)?)
                    }
                    _ => None,
                };
                let inherited = sample.and_then(|sample| Some(sample.encoded.as_ref()?.bytes.len()));
                let each = slot.info.layout.size() + inherited.unwrap_or(0);
                total = total.saturating_add(each.saturating_mul(shape.count));
                if total > MAX_VALUE_BYTES {
                    let fault = fault!(
                        "the scene's values take more than the limit of {} MiB",
                        MAX_VALUE_BYTES >> 20
                    );
                    return Err(self.mistake(shape.first, fault));
                }
            }
        }
        Ok(())
    }

    #[cold]
    pub fn mistake(&self, node: usize, fault: Fault) -> Error {
        self.layout.document.mistake_in_entry(self.layout.entry_around(node), fault)
    }

    pub fn target(&self, reference: usize) -> Entity {
        self.targets[self.layout.document.references[reference].path]
    }

    #[inline]
    pub fn handle_of(&self, source: Source) -> Entity {
        match source {
            Source::Entry(entry) => self.handles[self.layout.node_of[entry]],
            Source::World(entity) => self.layout.world.storage.slots().entity(entity),
        }
    }

    /// The part of the node's instance that stands for a part of its prefab.
    pub fn counterpart(&self, node: usize, handle: Entity) -> Option<Entity> {
        let layout = self.layout;
        let (counterparts, entries) = self.counterparts.get_or_init(|| {
            let mut counterparts = Counterparts::default();
            for node in &layout.nodes {
                let chain = if layout.is_prefab(node) { &[] } else { layout.sources(node.chain) };
                counterparts.add(layout, node.is_part.then_some(node.parent), chain);
            }
            let entries = (0..layout.node_of.len()).map(Source::Entry);
            (counterparts, entries.map(|entry| (self.handle_of(entry), entry)).collect())
        });
        let prefab =
            entries.get(&handle).copied().or_else(|| layout.world.living(handle).ok().map(Source::World));
        Some(self.handles[counterparts.find(node, prefab?)?])
    }

    /// The prefab's value that a slot starts from, if that can be had.
    pub fn base_sample(&self, slot: Slot) -> Option<Rc<Sample>> {
        let (Origin::Inherited(base) | Origin::Written(_, Some(base))) = slot.origin else { return None };
        self.sample(base, slot.info).ok().filter(|_| slot.info.impls.clone && !slot.info.options.remap)
    }

    /// As [`push`](Self::push), for one of many nodes with this [`base_sample`](Self::base_sample). It says whether it
    /// did, and leaves handles, migrations and mistakes to `push`.
    #[inline]
    pub fn try_push(
        &self,
        node: usize,
        slot: Slot,
        base: &Sample,
        room: &mut Encoder,
        column: &mut Column,
    ) -> bool {
        let (Origin::Written(at, _), Some(entry)) = (slot.origin, self.layout.nodes[node].entry) else {
            column.push_clone(base.column.value(0));
            return true;
        };
        let written = &self.layout.document.components_of(entry)[at];
        let is_plain =
            !written.is_whole && !written.has_references && self.types[written.of_type].migrations.is_empty();
        let Some(encoded) = base.encoded.as_ref().filter(|_| is_plain) else { return false };
        let Some(outline) = base.outline.get_or_init(|| Outline::of(encoded)) else { return false };
        room.bytes.clear();
        merge(&encoded.bytes, Some(outline), self.layout.document.value(written), LoneKeys::Join, room)
            .is_ok()
            && push_checked(view(room), column).is_ok()
    }

    /// Appends one of a node's components.
    #[inline]
    pub fn push(&self, node: usize, slot: Slot, column: &mut Column) -> Result<(), Error> {
        match slot.origin {
            Origin::Written(at, base) => {
                let entry = self.layout.nodes[node].entry.expect("only an entry has values");
                let written = &self.layout.document.components_of(entry)[at];
                self.push_written(written, entry, base, column).map(drop)
            }
            Origin::Inherited(source) => self.push_inherited(node, &*self.sample(source, slot.info)?, column),
            Origin::Required(required) => {
                let mut bundle = DynamicBundle::default();
                (required.add_to)(&mut bundle);
                bundle.move_into(column);
                Ok(())
            }
            Origin::PrefabTag => {
                column.push(Prefab);
                Ok(())
            }
        }
    }

    #[inline]
    fn push_inherited(&self, node: usize, sample: &Sample, column: &mut Column) -> Result<(), Error> {
        let (info, value) = (column.info(), sample.column.value(0));
        let pushed = Capture::cloning().check(info).and_then(|()| {
            if info.options.remap {
                return push_remapped(column, value, |handle| self.counterpart(node, handle));
            }
            column.push_clone(value);
            Ok(())
        });
        pushed.map_err(|error| self.mistake(node, fault!("{error}")))
    }

    /// Appends the value of an entry's component or link. Returns what it was decoded from, unless that is the file's
    /// own value, and what it was migrated from, if it was.
    #[inline]
    pub fn push_written(
        &self,
        written: &Written,
        entry: usize,
        base: Option<Source>,
        column: &mut Column,
    ) -> Result<Option<Box<Forms>>, Error> {
        let document = self.layout.document;
        let blame = |fault| document.mistake_in_value(written, entry, fault);
        let value = document.value(written);
        let base = base.filter(|_| !written.is_whole && matches!(value.token(), Token::Map(_)));
        if base.is_none() && !written.has_references && self.types[written.of_type].migrations.is_empty() {
            return push_checked(value, column).map(|()| None).map_err(blame);
        }
        let base = base.map(|base| self.sample(base, column.info())).transpose()?;
        let mut attempt = |lone| {
            let forms = self.forms(written, self.layout.node_of[entry], base.as_deref(), lone)?;
            push_checked(view(&forms.current), column).map(|()| Some(Box::new(forms)))
        };
        attempt(LoneKeys::Join).or_else(|_| attempt(LoneKeys::Replace)).map_err(blame)
    }

    fn forms(
        &self,
        written: &Written,
        node: usize,
        base: Option<&Sample>,
        lone: LoneKeys,
    ) -> Result<Forms, Fault> {
        let document = self.layout.document;
        let KnownType { info, migrations } = &self.types[written.of_type];
        let target =
            |it: Entity| if it == Entity::PLACEHOLDER { it } else { self.target(it.index() as usize) };
        let over = |base: Option<&Encoder>, given: Encoder| {
            let Some(base) = base else { return Ok(given) };
            let counterpart = |handle| self.counterpart(node, handle).unwrap_or(handle);
            let remapped = info.options.remap.then(|| map_handles(view(base), counterpart)).transpose()?;
            let mut merged = Encoder::plain();
            let base = remapped.as_ref().unwrap_or(base);
            merge(&base.bytes, Outline::of(base).as_ref(), view(&given), lone, &mut merged).map(|()| merged)
        };
        let given = map_handles(document.value(written), target)?;
        let (old_base, base) = base.map_or((None, None), |base| (base.old.as_ref(), base.encoded.as_ref()));
        if migrations.is_empty() {
            return Ok(Forms { current: over(base, given)?, old: None });
        }
        // A migration wants all of the old fields, so they are merged first if the prefab still has them.
        let old = over(old_base, given)?;
        let mut current = None;
        for (step, from) in migrations.iter().zip(document.types[written.of_type].version..) {
            let mut next = Encoder::plain();
            step(view(current.as_ref().unwrap_or(&old)), &mut next)
                .at(format_args!("migrating from version {from}"))?;
            current = Some(next);
        }
        let current = current.expect("there is a step");
        Ok(match base.filter(|_| old_base.is_none()) {
            None => Forms { current, old: Some(old) },
            base => Forms { current: over(base, current)?, old: None },
        })
    }

    /// One of a node's components, by itself.
    pub fn sample_at(&self, node: usize, slot: Slot) -> Result<Sample, Error> {
        let mut column = Column::new(slot.info);
        match (slot.origin, self.layout.nodes[node].entry) {
            (Origin::Written(at, base), Some(entry)) => {
                self.sample_written(&self.layout.document.components_of(entry)[at], entry, base)
            }
            _ => self.push(node, slot, &mut column).map(|()| Sample::of(column)),
        }
    }

    pub fn sample_written(
        &self,
        written: &Written,
        entry: usize,
        base: Option<Source>,
    ) -> Result<Sample, Error> {
        let mut column = Column::new(self.types[written.of_type].info);
        let forms = self.push_written(written, entry, base, &mut column)?;
        let mut sample = Sample::of(column);
        match forms.map(|forms| *forms) {
            Some(Forms { current, old }) => {
                (sample.encoded, sample.old) = (sample.encoded.or(Some(current)), old)
            }
            None if sample.encoded.is_some() => {}
            None => sample.encoded = map_handles(self.layout.document.value(written), |handle| handle).ok(),
        }
        Ok(sample)
    }

    /// A component that a prefab has.
    #[inline]
    fn sample(&self, source: Source, info: &'static TypeInfo) -> Result<Rc<Sample>, Error> {
        if let Some(sample) = self.samples.borrow().get(&(source, info.index)) {
            return Ok(Rc::clone(sample));
        }
        let sample = Rc::new(self.new_sample(source, info)?);
        self.samples.borrow_mut().insert((source, info.index), Rc::clone(&sample));
        Ok(sample)
    }

    #[cold]
    fn new_sample(&self, source: Source, info: &'static TypeInfo) -> Result<Sample, Error> {
        let entry = match source {
            Source::Entry(entry) => entry,
            Source::World(entity) => {
                Capture::cloning().check(info)?;
                let mut column = Column::new(info);
                column.push_clone(self.layout.world.storage.value(entity, info).expect("its holder"));
                return Ok(Sample::of(column));
            }
        };
        let node = self.layout.node_of[entry];
        if self.depth.get() > MAX_BASES {
            let fault =
                fault!("its {info:?} takes fields from itself, or from over {MAX_BASES} prefabs in turn");
            return Err(self.mistake(node, fault));
        }
        let slot = self.shapes[self.shape_of[node]].slots.iter().find(|slot| slot.info == info);
        self.depth.update(|depth| depth + 1);
        let sample = self.sample_at(node, *slot.expect("its holder"));
        self.depth.update(|depth| depth - 1);
        sample
    }
}

/// A value on its way from the file to its type.
pub(super) struct Forms {
    current: Encoder,
    old: Option<Encoder>,
}

impl Sample {
    pub fn of(column: Column) -> Sample {
        Sample {
            encoded: encode(column.value(0)).and_then(Result::ok),
            column,
            old: None,
            outline: OnceCell::new(),
        }
    }
}
