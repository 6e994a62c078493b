//! Which components each entity of a scene gets, and from where.
//!
//! That follows from the types that its entry names and from its chain of prefabs, which many entities share. So it is
//! worked out once for each [`NodeShape`].

use super::document::{Document, NamedType};
use super::layout::{Layout, PrefabRef, SceneNode};
use crate::codec::fault::{Fault, fault};
use crate::error::{Error, affixed};
use crate::nearest::nearest;
use crate::raw::{Component, Requirement, TypeInfo, TypeList};
use crate::relation::prefab::nearest_holders;
use crate::save::MigrationStep;
use crate::types::{Prefab, Registry};
use crate::world::World;
use crate::world::requirements::requirements;
use rustc_hash::FxHashMap;

/// The world's type for a name in a scene.
pub(super) struct ResolvedType<'w> {
    pub info: &'static TypeInfo,
    /// From the version in the file to today's.
    pub migrations: Vec<&'w MigrationStep>,
}

pub(super) fn known_types<'w>(document: &Document, world: &'w World) -> Result<Vec<ResolvedType<'w>>, Error> {
    let known = |named: &NamedType| {
        let info = find_type(named, world)?;
        let (given, current) = (if named.has_values { named.version } else { info.version }, info.version);
        let migrations = world.migrations.steps(info, given).map_err(|_| match given > current {
            true => fault!(
                "the scene has version {given} of {info:?}, but this program reads only up to {current}"
            ),
            false => fault!(
                "the scene has version {given} of {info:?}, and no migrations lead from there to {current}; \
                 if its values are up to date, write \"versions\": {{\"{}s\": {{{:?}: {current}}}}}",
                named.kind.noun(),
                named.name
            ),
        })?;
        Ok(ResolvedType { info, migrations })
    };
    let blame = |named: &NamedType, fault| document.mistake(named.at, named.entry, fault);
    document.types.iter().map(|named| known(named).map_err(|fault| blame(named, fault))).collect()
}

fn find_type(NamedType { kind, name, .. }: &NamedType, world: &World) -> Result<&'static TypeInfo, Fault> {
    let found = match world.registry.find(*kind, name).or_else(|| world.migrations.formerly(*kind, name)) {
        None => world.registry.formerly(*kind, name).map_err(|error| fault!("{error}"))?,
        found => found,
    };
    found.ok_or_else(|| {
        let known: Vec<_> =
            world.registry.iter().filter(|info| info.kind == *kind).map(|info| info.name).collect();
        let own = known.iter().copied().find(|known| known.strip_prefix("sinew.") == Some(name));
        let near = own.or_else(|| Some(nearest(name, &known)?.1)).map(|near| format!("{near:?}"));
        fault!("no {} {name:?} is registered{}", kind.noun(), affixed("; did you mean ", near, "?"))
    })
}

#[derive(Clone, Copy)]
pub(super) enum ValueOrigin {
    /// The position among its entry's components, and the prefab that has the fields which that leaves out.
    Written(usize, Option<PrefabRef>),
    Inherited(PrefabRef),
    Required(&'static Requirement),
    PrefabTag,
}

#[derive(Clone, Copy)]
pub(super) struct ShapeSlot {
    pub info: &'static TypeInfo,
    pub origin: ValueOrigin,
}

pub(super) struct NodeShape {
    pub slots: Vec<ShapeSlot>,
    /// For a prefab, what its instances get from its bases.
    pub passed_on: Vec<ShapeSlot>,
    /// The first node that has this shape, and how many do.
    pub first: usize,
    pub count: usize,
}

/// The shapes, and that of each node.
pub(super) fn shapes(
    layout: &Layout<'_>,
    types: &[ResolvedType<'_>],
) -> Result<(Vec<NodeShape>, Vec<usize>), Error> {
    let (mut shapes, mut shape_of) = (Vec::<NodeShape>::new(), Vec::with_capacity(layout.nodes.len()));
    let mut numbers = FxHashMap::default();
    // The world's own is left alone until the scene is known to be good.
    let mut registry = Registry::default();
    for (at, node) in layout.nodes.iter().enumerate() {
        let key = (node.entry.map(|entry| layout.document.entries[entry].signature), node.chain);
        let number = *numbers.entry(key).or_insert(shapes.len());
        if number == shapes.len() {
            let [slots, passed_on] = slots(layout, types, node, &mut registry)?;
            shapes.push(NodeShape { slots, passed_on, first: at, count: 0 });
        }
        shapes[number].count += 1;
        shape_of.push(number);
    }
    Ok((shapes, shape_of))
}

fn slots(
    layout: &Layout<'_>,
    types: &[ResolvedType<'_>],
    node: &SceneNode,
    registry: &mut Registry,
) -> Result<[Vec<ShapeSlot>; 2], Error> {
    let document = layout.document;
    let left_out = node.entry.map_or(&[][..], |entry| document.types_left_out(entry));
    let left_out: TypeList = left_out.iter().map(|&named| types[named].info).collect();
    let mut inherited = nearest_holders(layout.sources(node.chain), |source| -> TypeList {
        match source {
            PrefabRef::Entry(entry) => {
                document.components_of(entry).iter().map(|it| types[it.of_type].info).collect()
            }
            PrefabRef::World(entity) => layout.world.storage.types_of(entity).collect(),
        }
    });
    inherited.retain(|(_, info)| !left_out.contains(info));

    let mut slots: Vec<ShapeSlot> = Vec::new();
    if let Some(entry) = node.entry {
        for (at, written) in document.components_of(entry).iter().enumerate() {
            let info = types[written.of_type].info;
            check_beside(info, &slots).map_err(|fault| document.mistake(written.at, entry, fault))?;
            let base = inherited.iter().find(|held| held.1 == info).map(|held| held.0);
            inherited.retain(|held| held.1 != info && !held.1.excludes(info));
            slots.push(ShapeSlot { info, origin: ValueOrigin::Written(at, base) });
        }
    }
    let inherited = inherited
        .into_iter()
        .map(|(source, info)| ShapeSlot { info, origin: ValueOrigin::Inherited(source) });
    if layout.is_prefab(node) {
        slots.push(ShapeSlot { info: Prefab::info(), origin: ValueOrigin::PrefabTag });
        return Ok([slots, inherited.collect()]);
    }
    slots.extend(inherited);
    let required = requirements(registry, &mut slots.iter().map(|slot| slot.info).collect(), &left_out);
    slots.extend(
        required.into_iter().map(|it| ShapeSlot { info: (it.info)(), origin: ValueOrigin::Required(it) }),
    );
    Ok([slots, Vec::new()])
}

/// Fails unless an entry can give this component beside the others.
fn check_beside(info: &'static TypeInfo, others: &[ShapeSlot]) -> Result<(), Fault> {
    if info == Prefab::info() {
        Err(fault!(r#"write "prefab": true in place of {info:?}"#))
    } else if others.iter().any(|other| other.info == info) {
        Err(fault!("{info:?} is given twice, once by a former name"))
    } else if let Some(rival) = others.iter().find(|other| other.info.excludes(info)) {
        Err(fault!("{:?} and {info:?} exclude each other; keep one", rival.info))
    } else {
        Ok(())
    }
}
