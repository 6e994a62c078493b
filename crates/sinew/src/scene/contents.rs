//! The values that a scene's entities get.
//!
//! The handle of each entity is known before it is spawned, so a value is made whole in one go: its paths become
//! handles, it is migrated, it is laid over its prefab's, and it is decoded. A prefab's value is made once, as a
//! [`Sample`], and cloned for its instances.

use super::decode::{encode, push_checked};
use super::document::{Document, Written};
use super::layout::{Layout, PrefabRef};
use super::merge::{FieldMap, merge};
use super::shape::{NodeShape, ResolvedType, ShapeSlot, ValueOrigin, known_types, shapes};
use super::spot::Spot;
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
    outline: OnceCell<Option<FieldMap>>,
}

pub(super) struct SceneContents<'a> {
    pub layout: &'a Layout<'a>,
    /// By node.
    pub handles: Vec<Entity>,
    pub shape_of: Vec<usize>,
    pub shapes: Vec<NodeShape>,
    /// For each of the document's types and paths.
    pub types: Vec<ResolvedType<'a>>,
    targets: Vec<Entity>,
    samples: RefCell<FxHashMap<(PrefabRef, TypeIndex), Rc<Sample>>>,
    /// How many samples are being made, each for the one before.
    depth: Cell<usize>,
    counterparts: OnceCell<(Counterparts<PrefabRef>, FxHashMap<Entity, PrefabRef>)>,
}

#[derive(Default)]
struct SampleSizes {
    each: FxHashMap<(PrefabRef, TypeIndex), usize>,
    total: usize,
}

fn view(encoded: &Encoder) -> EncodedValue<'_> {
    EncodedValue(encoded.cursor())
}

impl<'a> SceneContents<'a> {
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
            SceneContents { layout, handles, shape_of, shapes, types, targets, samples, depth, counterparts };
        contents.check_size_of_samples()?;
        contents.check_size().map(|()| contents)
    }

    /// Each prefab in a line holds a copy of the fields that it takes, so they are counted before any is made.
    fn check_size_of_samples(&self) -> Result<(), Error> {
        let mut sizes = SampleSizes::default();
        for shape in &self.shapes {
            for slot in &shape.slots {
                if let ValueOrigin::Inherited(base) | ValueOrigin::Written(_, Some(base)) = slot.origin {
                    self.bound_sample(base, slot.info, 0, &mut sizes);
                }
            }
            if sizes.total > MAX_VALUE_BYTES {
                let limit = MAX_VALUE_BYTES >> 20;
                let fault =
                    fault!("the values of the scene's prefabs take more than the limit of {limit} MiB");
                return Err(self.mistake(shape.first, fault));
            }
        }
        Ok(())
    }

    /// The bytes of a prefab's value, if it replaced none of the fields that it takes.
    fn bound_sample(
        &self,
        source: PrefabRef,
        info: &'static TypeInfo,
        depth: usize,
        sizes: &mut SampleSizes,
    ) -> usize {
        if let Some(&size) = sizes.each.get(&(source, info.index)) {
            return size;
        }
        let size = match source {
            PrefabRef::World(_) => self.sample(source, info).map_or(0, |sample| sample.encoded_len()),
            PrefabRef::Entry(entry) => {
                let ValueOrigin::Written(at, base) = self.slot_of(entry, info).origin else { return 0 };
                let written = &self.layout.document.components_of(entry)[at];
                // A line that is too long is refused when its sample is made.
                let base = base.filter(|_| depth <= MAX_BASES && self.takes_fields(written));
                written.len + base.map_or(0, |base| self.bound_sample(base, info, depth + 1, sizes))
            }
        };
        sizes.each.insert((source, info.index), size);
        sizes.total = sizes.total.saturating_add(size);
        size
    }

    #[inline]
    fn takes_fields(&self, written: &Written) -> bool {
        !written.is_whole && matches!(self.layout.document.value(written).token(), Token::Map(_))
    }

    fn slot_of(&self, holder: usize, info: &'static TypeInfo) -> ShapeSlot {
        let slots = &self.shapes[self.shape_of[self.layout.node_of[holder]]].slots;
        *slots.iter().find(|slot| slot.info == info).expect("its holder")
    }

    /// A large value in a prefab is as large in each instance.
    fn check_size(&self) -> Result<(), Error> {
        let mut total = 0_usize;
        for shape in &self.shapes {
            for slot in &shape.slots {
                let sample = match slot.origin {
                    // A value that cannot be cloned is no mistake until it is needed.
                    ValueOrigin::Written(_, Some(PrefabRef::World(_))) if !slot.info.impls.clone => None,
                    ValueOrigin::Inherited(base) | ValueOrigin::Written(_, Some(base)) => {
                        Some(self.sample(base, slot.info)?)
                    }
                    _ => None,
                };
                let each = slot.info.layout.size() + sample.map_or(0, |sample| sample.encoded_len());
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
    pub fn handle_of(&self, source: PrefabRef) -> Entity {
        match source {
            PrefabRef::Entry(entry) => self.handles[self.layout.node_of[entry]],
            PrefabRef::World(entity) => self.layout.world.storage.slots().entity(entity),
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
            let entries = (0..layout.node_of.len()).map(PrefabRef::Entry);
            (counterparts, entries.map(|entry| (self.handle_of(entry), entry)).collect())
        });
        let prefab =
            entries.get(&handle).copied().or_else(|| layout.world.living(handle).ok().map(PrefabRef::World));
        Some(self.handles[counterparts.find(node, prefab?)?])
    }

    /// The prefab's value that a slot starts from, if that can be had.
    pub fn base_sample(&self, slot: ShapeSlot) -> Option<Rc<Sample>> {
        let (ValueOrigin::Inherited(base) | ValueOrigin::Written(_, Some(base))) = slot.origin else {
            return None;
        };
        self.sample(base, slot.info).ok().filter(|_| slot.info.impls.clone && !slot.info.options.remap)
    }

    /// As [`push`](Self::push), for one of many nodes with this [`base_sample`](Self::base_sample). It says whether it
    /// did, and leaves handles, migrations and mistakes to `push`.
    #[inline]
    pub fn try_push(
        &self,
        node: usize,
        slot: ShapeSlot,
        base: &Sample,
        room: &mut Encoder,
        column: &mut Column,
    ) -> bool {
        let (ValueOrigin::Written(at, _), Some(entry)) = (slot.origin, self.layout.nodes[node].entry) else {
            column.push_clone(base.column.value(0));
            return true;
        };
        let written = &self.layout.document.components_of(entry)[at];
        let is_plain =
            !written.is_whole && !written.has_references && self.types[written.of_type].migrations.is_empty();
        let Some(encoded) = base.encoded.as_ref().filter(|_| is_plain) else { return false };
        let Some(outline) = base.outline.get_or_init(|| FieldMap::of(encoded)) else { return false };
        room.bytes.clear();
        merge(&encoded.bytes, Some(outline), self.layout.document.value(written), None, room).is_ok()
            && push_checked(view(room), column).is_ok()
    }

    /// Appends one of a node's components.
    #[inline]
    pub fn push(&self, node: usize, slot: ShapeSlot, column: &mut Column) -> Result<(), Error> {
        match slot.origin {
            ValueOrigin::Written(at, base) => {
                let entry = self.layout.nodes[node].entry.expect("only an entry has values");
                let written = &self.layout.document.components_of(entry)[at];
                self.push_written(written, entry, base, column).map(drop)
            }
            ValueOrigin::Inherited(source) => {
                self.push_inherited(node, &*self.sample(source, slot.info)?, column)
            }
            ValueOrigin::Required(required) => {
                let mut bundle = DynamicBundle::default();
                (required.add_to)(&mut bundle);
                bundle.move_into(column);
                Ok(())
            }
            ValueOrigin::PrefabTag => {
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
        base: Option<PrefabRef>,
        column: &mut Column,
    ) -> Result<Option<Box<Forms>>, Error> {
        let document = self.layout.document;
        let blame = |fault| document.mistake_in_value(written, entry, fault);
        let value = document.value(written);
        let base = base.filter(|_| self.takes_fields(written));
        if base.is_none() && !written.has_references && self.types[written.of_type].migrations.is_empty() {
            return push_checked(value, column).map(|()| None).map_err(blame);
        }
        let base = base.map(|base| self.sample(base, column.info())).transpose()?;
        let mut attempt = |finds_enums| {
            let forms = self.forms(written, self.layout.node_of[entry], base.as_deref(), finds_enums)?;
            push_checked(view(&forms.current), column).map(|()| Some(Box::new(forms)))
        };
        attempt(false).or_else(|_| attempt(true)).map_err(blame)
    }

    fn forms(
        &self,
        written: &Written,
        node: usize,
        base: Option<&Sample>,
        finds_enums: bool,
    ) -> Result<Forms, Fault> {
        let document = self.layout.document;
        let ResolvedType { info, migrations } = &self.types[written.of_type];
        let target =
            |it: Entity| if it == Entity::PLACEHOLDER { it } else { self.target(it.index() as usize) };
        let over = |base: Option<&Encoder>, given: Encoder, spot| {
            let Some(base) = base else { return Ok(given) };
            let counterpart = |handle| self.counterpart(node, handle).unwrap_or(handle);
            let remapped = info.options.remap.then(|| map_handles(view(base), counterpart)).transpose()?;
            let mut merged = Encoder::plain();
            let base = remapped.as_ref().unwrap_or(base);
            let spot = finds_enums.then_some(spot);
            merge(&base.bytes, FieldMap::of(base).as_ref(), view(&given), spot, &mut merged).map(|()| merged)
        };
        let given = map_handles(document.value(written), target)?;
        let (old_base, base) = base.map_or((None, None), |base| (base.old.as_ref(), base.encoded.as_ref()));
        if migrations.is_empty() {
            return Ok(Forms { current: over(base, given, Spot::Top(info))?, old: None });
        }
        // A migration wants all of the old fields, so they are merged first if the prefab still has them.
        let old = over(old_base, given, Spot::Unknown)?;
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
            base => Forms { current: over(base, current, Spot::Top(info))?, old: None },
        })
    }

    /// One of a node's components, by itself.
    pub fn sample_at(&self, node: usize, slot: ShapeSlot) -> Result<Sample, Error> {
        let mut column = Column::new(slot.info);
        match (slot.origin, self.layout.nodes[node].entry) {
            (ValueOrigin::Written(at, base), Some(entry)) => {
                self.sample_written(&self.layout.document.components_of(entry)[at], entry, base)
            }
            _ => self.push(node, slot, &mut column).map(|()| Sample::of(column)),
        }
    }

    pub fn sample_written(
        &self,
        written: &Written,
        entry: usize,
        base: Option<PrefabRef>,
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
    fn sample(&self, source: PrefabRef, info: &'static TypeInfo) -> Result<Rc<Sample>, Error> {
        if let Some(sample) = self.samples.borrow().get(&(source, info.index)) {
            return Ok(Rc::clone(sample));
        }
        let sample = Rc::new(self.new_sample(source, info)?);
        self.samples.borrow_mut().insert((source, info.index), Rc::clone(&sample));
        Ok(sample)
    }

    #[cold]
    fn new_sample(&self, source: PrefabRef, info: &'static TypeInfo) -> Result<Sample, Error> {
        let entry = match source {
            PrefabRef::Entry(entry) => entry,
            PrefabRef::World(entity) => {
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
        self.depth.update(|depth| depth + 1);
        let sample = self.sample_at(node, self.slot_of(entry, info));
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
    fn encoded_len(&self) -> usize {
        self.encoded.as_ref().map_or(0, |encoded| encoded.bytes.len())
    }

    pub fn of(column: Column) -> Sample {
        Sample {
            encoded: encode(column.value(0)).and_then(Result::ok),
            column,
            old: None,
            outline: OnceCell::new(),
        }
    }
}
