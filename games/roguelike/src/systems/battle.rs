//! The second half of the Simulation phase. Blows and pickups only add to health; it is clamped
//! once, afterwards, and only then do the dead go. So a dying monster still strikes.

use sinew::prelude::*;

use crate::components::*;
use crate::grid::Position;
use crate::plan::Kind;
use crate::prefabs::{Catalog, Packs};

type Attacker<'a> = (Entity, &'a Contact, &'a BattleStats, Option<&'a Kind>);

pub fn combat(
    attackers: Query<(Attacker, Has<Arrow>)>,
    mut victims: Query<(Mut<Health>, &BattleStats, Option<&Kind>)>,
    entities: Entities,
    catalog: Res<Catalog>,
    packs: Packs,
    mut blows: EventWriter<Blow>,
    mut commands: Commands,
) {
    for ((attacker, &contact, attack, kind), is_missile) in &attackers {
        if is_missile && contact != Contact::None {
            commands.despawn(attacker);
        }
        let Contact::Body(victim) = contact else { continue };
        if entities.is_a(attacker, catalog.enemy) && entities.is_a(victim, catalog.enemy) {
            continue;
        }
        let Some((mut health, defence, victim_kind)) = victims.get_mut(victim) else { continue };
        let damage = defence.damage_from(attack.power.saturating_add(packs.bonus(attacker)));
        health.hp = health.hp.saturating_sub(damage);
        commands.insert(victim, Wounded);
        blows.send(Blow { attacker: kind.cloned(), victim: victim_kind.cloned(), damage });
    }
}

pub fn report_blows(mut blows: EventReader<Blow>, mut log: ResMut<Log>, mut tally: ResMut<Tally>) {
    let mut blows: Vec<&Blow> = blows.read().collect();
    // They all land at once, but it reads best with the player's first.
    blows.sort_by_key(|blow| blow.victim.is_none());
    for Blow { attacker, victim, damage } in blows {
        let subject = match attacker {
            None => "You hit".to_owned(),
            Some(kind) if kind.name() == Kind::ARROW => "Your arrow hits".to_owned(),
            Some(kind) => format!("The {kind} hits"),
        };
        if let Some(monster) = victim {
            log.say(Tone::Plain, format!("{subject} the {monster} for {damage}."));
            tally.damage_dealt = tally.damage_dealt.saturating_add(*damage);
        } else {
            log.say(Tone::Bad, format!("{subject} you for {damage}."));
            attacker.iter().for_each(|kind| tally.hurt(kind, *damage));
        }
    }
}

pub fn pickups(
    mut player: Query<(Entity, &Position, Mut<Health>), With<Player>>,
    items: Query<(Entity, &Position, &Item, &Kind)>,
    mut score: ResMut<Score>,
    mut log: ResMut<Log>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) -> Result<(), Error> {
    let (player, feet, mut health) = player.single_mut()?;
    for (entity, _, &Item { hp, points }, kind) in items.iter().filter(|&(_, at, ..)| at == feet) {
        health.hp = health.hp.saturating_add(hp);
        score.0 = score.0.saturating_add(points);
        commands.despawn(entity);

        tally.items = tally.items.saturating_add((hp >= 0).into());
        let also = if points > 0 { format!(" and {points} points") } else { String::new() };
        match hp {
            0 => log.say(Tone::Good, format!("You pocket the {kind}: {points} points.")),
            1.. => log.say(Tone::Good, format!("You drink the {kind}: {hp:+} HP{also}.")),
            _ => {
                log.say(Tone::Bad, format!("You step in {kind}: {hp} HP{also}."));
                tally.hurt(kind, hp.saturating_neg());
                commands.insert(player, Wounded);
            }
        }
    }
    Ok(())
}

/// `Changed` brings only the few whose health was written, and `Mut` marks only real writes.
pub fn clamp_health(mut touched: Query<Mut<Health>, Changed<Health>>) {
    for mut health in &mut touched {
        let clamped = health.hp.min(health.max).max(0);
        if clamped != health.hp {
            health.hp = clamped;
        }
    }
}

pub fn deaths(
    touched: Query<(Entity, &Health), Changed<Health>>,
    monsters: Query<(&Kind, &Bounty)>,
    mut score: ResMut<Score>,
    mut status: ResMut<Status>,
    mut tally: ResMut<Tally>,
    mut log: ResMut<Log>,
    mut commands: Commands,
) {
    for (body, _) in touched.iter().filter(|(_, health)| health.hp == 0) {
        if let Some((kind, &Bounty(points))) = monsters.get(body) {
            score.0 = score.0.saturating_add(points);
            log.say(Tone::Good, format!("The {kind} dies: {points} points."));
            tally.kills = tally.kills.saturating_add(1);
            commands.despawn(body);
        } else {
            // The player stays, to be seen on the last screen.
            *status = Status::Dead;
            log.say(Tone::Bad, "You die.");
        }
    }
}
