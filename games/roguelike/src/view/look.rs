//! What X tells of a monster.

use sinew::prelude::*;
use sinew_term::ratatui::text::{Line, Span};

use super::{Hud, Sighting, capitalised, count, palette};
use crate::components::*;
use crate::plan::Kind;
use crate::prefabs::{Catalog, inherited};

/// `None` if an edit in the inspector has left someone unable to fight.
pub fn describe(world: &World, hud: &Hud, seen: &Sighting) -> Option<Vec<Line<'static>>> {
    let &Sighting { monster, health, bonus, .. } = seen;
    let &stats = world.get::<BattleStats>(monster)?;
    let &own = world.query::<&BattleStats>().filter::<With<Player>>().single().ok()?;
    let arrow = inherited::<BattleStats>(world, world.resource::<Catalog>().ok()?.prefab(Kind::ARROW).ok()?)?;

    let along = |from: i32, to: i32, [back, on]: [&str; 2]| {
        (from != to).then(|| format!("{} {}", from.abs_diff(to), if to < from { back } else { on }))
    };
    let place =
        [along(hud.at.y, seen.at.y, ["north", "south"]), along(hud.at.x, seen.at.x, ["west", "east"])];
    let place = Vec::from_iter(place.into_iter().flatten()).join(" and ");
    let (power, points) =
        (stats.power.saturating_add(bonus), world.get::<Bounty>(monster).map_or(0, |it| it.0));
    let facts = format!(
        ", {place}: {}/{} HP, power {power}, armour {}; {points} points",
        health.hp, health.max, stats.armour
    );
    let blows = format!(
        "It hits you for {}. You hit it for {}, and your arrow for {}.",
        own.damage_from(power),
        stats.damage_from(own.power),
        stats.damage_from(arrow.power)
    );
    let name = Span::styled(capitalised(&seen.kind), palette::sprite(seen.sprite));
    Some(vec![Line::from(vec![name, facts.into()]), blows.into(), habits(world, seen).into()])
}

fn habits(world: &World, &Sighting { monster, bonus, .. }: &Sighting) -> String {
    let habits = [
        world.get(monster).map(|&Shoots { range, reload, .. }| {
            let (range, reload) = (count(range, "cell"), count(reload, "turn"));
            format!("It shoots up to {range} along a row or column, and reloads for {reload}. Step aside early.")
        }),
        world.get(monster).map(|Splits { least }| format!("A hit that leaves it {least} HP or more splits it in two.")),
        world.get(monster).map(|&Guards { reach, heals }| {
            let reach = count(reach, "cell");
            format!("It leaves its post when you come within {reach} of that, and otherwise heals {heals} HP a turn there. Fight it, or lure it off and slip past.")
        }),
        (bonus != 0).then(|| format!("Its pack gives it {bonus} of that power.")),
    ];
    Vec::from_iter(habits.into_iter().flatten()).join(" ")
}
