//! The text of the help page. The things in it are read from the prefabs, so it knows of mods.

use sinew::prelude::*;
use sinew_term::prelude::Style;
use sinew_term::ratatui::text::{Line, Span};

use super::palette;
use crate::components::*;
use crate::plan::{Kind, Tile};
use crate::prefabs::{Catalog, PACK_BONUS, PLAYER_SPRITE, inherited, lineage};

const KEYS: [[(&str, &str); 2]; 5] = [
    [("WASD, arrows", "face, and move or attack"), ("X", "look at a monster")],
    [("Space", "wait a turn"), ("M", "read the messages")],
    [("Q", "shoot the way you face"), ("U", "rewind, even after dying")],
    [("E", "explore, and fetch gold"), ("P", "save and quit")],
    [("T", "go down the stairs"), ("`", "the inspector")],
];

pub fn lines(world: &World) -> Result<Vec<Line<'static>>, Error> {
    let mut lines = vec![Line::styled("Take the stairs of all five floors to escape.", palette::VALUE)];
    lines.extend(KEYS.map(|[(first, action), (second, other)]| {
        let keys =
            [format!("{first:<14}"), format!("{second:<3}")].map(|key| Span::styled(key, palette::KEY));
        Line::from_iter(
            keys.into_iter().zip([format!("{action:<30}"), other.into()]).flat_map(|it| [it.0, it.1.into()]),
        )
    }));
    lines.push(Line::default());
    let you = palette::sprite(PLAYER_SPRITE);
    lines.push(legend(PLAYER_SPRITE.glyph, you, "you", "100 HP at most, power 12, armour 5".into()));
    for (kind, prefab) in &world.resource::<Catalog>()?.prefabs {
        let Some((&sprite, facts)) = inherited::<Sprite>(world, *prefab).zip(facts(world, kind, *prefab))
        else {
            continue;
        };
        lines.push(legend(sprite.glyph, palette::sprite(sprite), kind.name(), facts));
    }
    lines.push(legend(Tile::Stairs.glyph(), palette::STAIRS, "stairs", "step on them to descend".into()));
    lines.push("Damage is power less armour, and monsters gain 1 power on each new floor.".into());
    lines.push("They hear you from 10 cells away, through walls too, and they strike even".into());
    lines.push("as you flee or they fall. Meet them in a corridor, and shoot early.".into());
    Ok(lines)
}

fn facts(world: &World, kind: &Kind, prefab: Entity) -> Option<String> {
    if let Some(&Item { hp, points }) = inherited(world, prefab) {
        let effects = [
            (hp > 0).then(|| format!("{hp:+} HP, up to your maximum")),
            (hp < 0).then(|| format!("{hp} HP, and it can kill")),
            (points > 0).then(|| format!("{points} points")),
        ];
        return Some(Vec::from_iter(effects.into_iter().flatten()).join("; "));
    }
    let &BattleStats { power, armour } = inherited(world, prefab)?;
    let Some(Health { hp, .. }) = inherited(world, prefab) else {
        return (kind.name() == Kind::ARROW)
            .then(|| format!("power {power}; flies a cell a turn, and you never run out"));
    };
    let pack =
        lineage(world, prefab).find_map(|base| world.get::<PackBonus>(world.lookup_in(base, PACK_BONUS)?));
    let bolt = || inherited::<Sprite>(world, world.resource::<Catalog>().ok()?.prefab(Kind::BOLT).ok()?);
    let facts = [
        Some(format!("{hp} HP, power {power}, armour {armour}")),
        pack.map(|bonus| format!("{:+} power from its pack", bonus.0)),
        inherited::<Shoots>(world, prefab)
            .and_then(|_| bolt())
            .map(|bolt| format!("shoots bolts ({})", bolt.glyph)),
        inherited::<Splits>(world, prefab).map(|_| "splits when hit".into()),
        inherited::<Guards>(world, prefab).map(|_| "guards the stairs, and heals".into()),
    ];
    Some(Vec::from_iter(facts.into_iter().flatten()).join("; "))
}

fn legend(glyph: char, style: Style, name: &str, facts: String) -> Line<'static> {
    Line::from(vec![Span::styled(format!("{glyph} {name:<11} "), style), facts.into()])
}
