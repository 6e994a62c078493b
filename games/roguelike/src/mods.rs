//! The game's own rules for a mod. Sinew has checked the file's form, types and paths; this checks that each prefab
//! is a monster, an item or a missile that can be played, and reports a fault at its line.

use anyhow::{Context as _, Result, bail, ensure};
use sinew::SceneFile;
use sinew::prelude::*;

use crate::components::*;
use crate::plan::{Kind, Tile};
use crate::prefabs::{Catalog, PACK_BONUS, PLAYER_SPRITE, inherited, lineage};

const MAX_ENTITIES: usize = 1000;

/// The components that each sort of thing may have.
const ANY: &str = "Kind Sprite sinew.Prefab";
const MONSTER: &str =
    "Health BattleStats Bounty Stock Shoots Splits Guards Position Velocity Contact Goblin Orc";
const ITEM: &str = "Item Stock";
const MISSILE: &str = "Arrow Hostile BattleStats Contact";

/// Checks the tree that was spawned from `scene`, and takes its monsters into the family of all monsters.
pub fn admit(world: &mut World, root: Entity, scene: &SceneFile) -> Result<()> {
    let tree: Vec<Entity> = world.descendants::<ChildOf>(root).take(MAX_ENTITIES + 1).collect();
    let blame = |world: &World, entity, fault| scene.error_at(&path_below(world, root, entity), fault);
    if let Some(&last) = tree.get(MAX_ENTITIES) {
        bail!(blame(world, last, anyhow::anyhow!("a mod has at most {MAX_ENTITIES} entities")));
    }
    for &entity in &tree {
        check_place(world, entity).map_err(|fault| blame(world, entity, fault))?;
    }

    let catalog = Catalog::of(world)?;
    let things: Vec<Entity> =
        tree.into_iter().filter(|&it| world.has::<Prefab>(it) && !is_part(world, it)).collect();
    for &thing in &things {
        if inherited::<Health>(world, thing).is_some() && !world.is_a(thing, catalog.enemy) {
            world.relate(lineage(world, thing).last().unwrap_or(thing), IsA, catalog.enemy)?;
        }
    }
    for &thing in &things {
        check_thing(world, &catalog, thing).map_err(|fault| blame(world, thing, fault))?;
    }
    Ok(())
}

/// Only the first entry without a name is ever blamed, since that is a fault itself.
fn path_below(world: &World, root: Entity, entity: Entity) -> String {
    let upwards =
        std::iter::once(entity).chain(world.ancestors::<ChildOf>(entity)).take_while(|&it| it != root);
    let mut names: Vec<&str> = upwards.map(|it| world.name(it).unwrap_or("#0")).collect();
    names.reverse();
    names.join(".")
}

fn is_part(world: &World, entity: Entity) -> bool {
    world.target::<ChildOf>(entity).is_some_and(|parent| world.has::<Prefab>(parent))
}

/// An entry is a prefab, its pack bonus, or a bare group of others.
fn check_place(world: &World, entity: Entity) -> Result<()> {
    let name = world.name(entity).context(r#"it needs a "name""#)?;
    // The next game copies the prefabs alone, so a link to anything else could not follow them.
    ensure!(world.target::<DependsOn>(entity).is_none(), r#"a mod cannot have "links""#);
    let (components, has_base) = (world.components(entity), world.target::<IsA>(entity).is_some());
    if is_part(world, entity) {
        let is_bare = !has_base && world.sources::<ChildOf>(entity).next().is_none();
        ensure!(
            name == PACK_BONUS && components == ["PackBonus", "sinew.Prefab"] && is_bare,
            r#"a prefab can have one child, as in {{"name": "{PACK_BONUS}", "components": {{"PackBonus": 2}}}}"#
        );
    } else if world.has::<Prefab>(entity) {
        ensure!(lineage(world, entity).all(|base| world.has::<Prefab>(base)), r#"its "is_a" is no prefab"#);
    } else {
        let is_group = !has_base && components.iter().all(|&name| name == "sinew.Module");
        ensure!(is_group, r#"a mod holds only prefabs; add "prefab": true"#);
    }
    Ok(())
}

fn check_thing(world: &World, catalog: &Catalog, thing: Entity) -> Result<()> {
    let Some(kind) = inherited::<Kind>(world, thing) else {
        ensure!(
            world.sources::<IsA>(thing).next().is_some(),
            r#"it needs a name in play, as in "Kind": "rat""#
        );
        return Ok(());
    };
    let latest = catalog.prefab(kind.name())?;
    ensure!(
        latest == thing,
        r#"{} is the {kind} too; give one of them a "Kind" of its own"#,
        world.name(latest).unwrap_or("another")
    );
    let (sort, allowed) = if [Kind::ARROW, Kind::BOLT].contains(&kind.name()) {
        let is_hostile = inherited::<Hostile>(world, thing).is_some();
        let flies = inherited::<Arrow>(world, thing).and(inherited::<Contact>(world, thing)).is_some();
        ensure!(
            flies
                && is_hostile == (kind.name() == Kind::BOLT)
                && inherited::<BattleStats>(world, thing).is_some(),
            r#"the {kind} must have the game's own as its "is_a""#
        );
        ("a missile", MISSILE)
    } else if let Some(&Health { hp, max }) = inherited(world, thing) {
        ensure!(
            (1..=max).contains(&hp),
            r#"its "hp" is {hp}, and must be from 1 to its "max", which is {max}"#
        );
        ensure!(inherited::<BattleStats>(world, thing).is_some(), r#"a monster needs "BattleStats""#);
        ("a monster", MONSTER)
    } else {
        ensure!(inherited::<Item>(world, thing).is_some(), r#"it needs "Health" to be a monster, or "Item""#);
        ensure!(!world.is_a(thing, catalog.enemy), r#"an item cannot share an "is_a" with a monster"#);
        ("an item", ITEM)
    };
    for name in lineage(world, thing).flat_map(|prefab| world.components(prefab)) {
        ensure!(
            ANY.split(' ').chain(allowed.split(' ')).any(|known| known == name),
            "{sort} cannot have {name:?}"
        );
    }
    check_glyph(world, catalog, thing)
}

/// A map is drawn in glyphs, so each must mean one thing.
fn check_glyph(world: &World, catalog: &Catalog, thing: Entity) -> Result<()> {
    let glyph_of = |prefab| inherited::<Sprite>(world, prefab).map(|sprite| sprite.glyph);
    let glyph = glyph_of(thing).context(r#"it needs a "Sprite""#)?;
    let width = sinew_term::ratatui::text::Span::from(glyph.to_string()).width();
    ensure!(
        width == 1 && !glyph.is_control() && !glyph.is_whitespace(),
        "its glyph {glyph:?} must fill one cell"
    );
    ensure!(
        Tile::from_glyph(glyph).is_none() && glyph != PLAYER_SPRITE.glyph,
        "its glyph {glyph:?} is taken"
    );
    match catalog.prefabs.iter().find(|&&(_, other)| other != thing && glyph_of(other) == Some(glyph)) {
        Some((other, _)) => bail!("its glyph {glyph:?} is the {other}'s"),
        None => Ok(()),
    }
}
