//! Joins, typed and in text, and the other ways to ask about several links at once.

#[cfg(feature = "serde")]
mod brute_force;
mod observed;
mod text;

use crate::support::*;
use sinew::prelude::*;
use sinew::{Join, Variable};

macro_rules! stored {
    ($($derive:ident $name:ident $(#[$options:meta])?;)*) => {$(
        #[derive($derive, Clone, Debug, PartialEq)]
        $(#[$options])?
        struct $name;
    )*};
}

stored! {
    Component Ship;
    Component Port;
    Component Marked #[component(sparse)];
    Relation Docked #[relation(exclusive)];
    Relation Serves;
    Relation Allied #[relation(symmetric)];
}

#[derive(Component, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Gold(i32);

/// A guild's ship and a pirate, both at a port of the crown, which is allied with the guild.
fn harbour() -> (World, [Entity; 5]) {
    let mut world = World::new();
    let [ship, pirate] = [(); 2].map(|()| world.spawn(Ship));
    let port = world.spawn(Port);
    let [guild, crown] = [5, 50].map(|gold| world.spawn(Gold(gold)));
    world.set_name(crown, "crown").unwrap();
    world.relate(ship, Docked, port).unwrap();
    world.relate(pirate, Docked, port).unwrap();
    world.relate(ship, Serves, guild).unwrap();
    world.relate(port, Serves, crown).unwrap();
    world.relate(crown, Allied, guild).unwrap();
    (world, [ship, pirate, port, guild, crown])
}

fn welcome() -> Join<4> {
    Join::new(|[ship, port, own, host]| {
        [
            ship.link::<Docked>(port),
            ship.link::<Serves>(own),
            port.link::<Serves>(host),
            own.link::<Allied>(host),
        ]
    })
}

#[test]
fn a_system_runs_a_join_and_writes_what_it_finds() {
    let (mut world, [ship, _, port, guild, crown]) = harbour();
    assert!(world.join(&welcome()).eq([[ship, port, guild, crown]]));

    let (mut schedule, welcome) = (Schedule::new(), welcome());
    let pay_dues = move |entities: Entities, mut purses: Query<&mut Gold>| {
        for [_, _, own, host] in entities.join(&welcome) {
            let [own, host] = purses.get_many_mut([own, host]).unwrap();
            (own.0, host.0) = (own.0 - 1, host.0 + 1);
        }
    };
    schedule.add(pay_dues).named("dues");
    schedule.run(&mut world).unwrap();
    assert_eq!((world.get(guild), world.get(crown)), (Some(&Gold(4)), Some(&Gold(51))));
}

#[test]
fn a_given_entity_may_be_hidden_or_dead() {
    let (mut world, [ship, pirate, port, ..]) = harbour();
    let guests = Join::new(|[guest]| [guest.link::<Docked>(port)]);
    let others =
        Join::new(|[other]| [other.has::<Ship>(), other.no_link::<Docked>(port), other.differs(port)]);
    let of_a_port = Join::new(|[guest]| [guest.has::<Ship>(), Variable::from(port).has::<Port>()]);
    let itself = Join::new(|[same]| [same.is(port)]);
    assert!(world.join(&itself).eq([[port]]));
    world.disable(port).unwrap();
    assert!(world.join(&guests).eq([[ship], [pirate]]));
    assert_eq!([&others, &of_a_port, &itself].map(|join| world.join(join).count()), [0, 2, 0]);

    world.despawn(port).unwrap();
    let heir = world.spawn(Port);
    world.relate(ship, Docked, heir).unwrap();
    assert_eq!([&guests, &others, &of_a_port, &itself].map(|join| world.join(join).count()), [0, 2, 0, 0]);
}

#[test]
fn the_plan_starts_from_the_most_selective_term_however_it_is_written() {
    let mut world = World::new();
    let ports = world.spawn_batch((0..100).map(|_| Port));
    for (at, ship) in world.spawn_batch((0..2000).map(|_| Ship)).into_iter().enumerate() {
        world.relate(ship, Docked, ports[at % 100]).unwrap();
    }
    let join =
        Join::new(|[ship, port]| [ship.has::<Ship>(), ship.link::<Docked>(port), port.has::<Marked>()]);
    world.insert(ports[7], Marked).unwrap();
    let rows = world.join(&join);
    let plan = rows.plan();
    let steps: Vec<_> = plan.lines().map(|line| line.split(" (about").next().unwrap()).collect();
    assert_eq!(steps, ["1. scan for ?1, check Marked", "2. follow Docked(?0, ?1) to ?0, check Ship"]);
    assert_eq!(rows.count(), 20);
}

#[test]
fn rows_are_found_as_they_are_asked_for_and_across_batches() {
    let mut world = World::new();
    let ships = world.spawn_batch((0..1500).map(|_| Ship));
    let all = Join::new(|[a, b, c, d]| [a, b, c, d].map(Variable::has::<Ship>));
    assert_eq!(world.join(&all).nth(1501), Some([ships[0], ships[0], ships[1], ships[1]]));

    ships.array_windows().for_each(|&[a, b]| world.relate(a, Docked, b).unwrap());
    let three_in_a_row = Join::new(|[a, b, c]| [a.link::<Docked>(b), b.link::<Docked>(c)]);
    assert_eq!(sorted(world.join(&three_in_a_row)), Vec::from_iter(ships.array_windows().copied()));
}

#[test]
fn reach_gives_each_entity_once_and_the_start_only_in_a_cycle() {
    let (mut world, [a, b, c, d]) = world_of();
    for (source, target) in [(a, b), (a, c), (b, d), (c, d), (d, b)] {
        world.relate(source, Serves, target).unwrap();
    }
    let serves = world.relations::<Serves>();
    assert!(serves.reachable_from(a).eq([b, c, d]) && serves.reachable_from(b).eq([d, b]));
    assert!(serves.reaching(d).eq([b, c, a, d]) && serves.reaching(a).eq([]));
}

#[test]
fn a_query_has_a_row_for_each_link_and_a_group_for_each_target() {
    #[derive(Relation)]
    struct Owes(i32);

    let mut world = World::new();
    let [bank, inn] = [(); 2].map(|()| world.spawn(()));
    let [rich, poor, free, hidden] = [30, 10, 5, 0].map(|gold| world.spawn(Gold(gold)));
    for (debtor, debt, creditor) in [(rich, 1, inn), (rich, 2, bank), (poor, 3, bank), (hidden, 4, inn)] {
        world.relate(debtor, Owes(debt), creditor).unwrap();
    }
    world.disable(hidden).unwrap();

    let query = world.query::<Entity>();
    let rows: Vec<_> =
        query.links::<Owes>().map(|(debtor, creditor, debt)| (debtor, creditor, debt.0)).collect();
    assert_eq!(rows, [(rich, inn, 1), (rich, bank, 2), (poor, bank, 3)]);

    world.query_mut::<&mut Gold>().for_each_link(|gold, _, debt: &Owes| gold.0 -= debt.0);
    let mut groups = Vec::new();
    let mut by_wealth = world.query_mut::<&mut Gold>().sorted_by_key(|gold| gold.0);
    by_wealth.for_each_group::<Owes>(|creditor, debtors| {
        assert!(debtors.contains(rich) && !debtors.contains(free));
        groups.push((creditor, debtors.iter().map(|gold| gold.0).collect::<Vec<_>>()));
    });
    assert_eq!(groups, [(bank, vec![7, 27]), (inn, vec![27])]);
}

#[cfg(feature = "serde")]
#[test]
fn types_that_are_defined_at_run_time_join_like_any_other() {
    use sinew::reflect::{Fields, View};

    let (mut world, [ship, pirate, port, ..]) = harbour();
    let nothing = Fields::parse("{}").unwrap();
    let (cursed, hunts) =
        (world.define_component("Cursed", &nothing), world.define_relation("Hunts", &nothing));
    let (cursed, hunts) = (cursed.unwrap(), hunts.unwrap());
    world.insert_json(port, "Cursed", "null").unwrap();
    world.relate_json(pirate, "Hunts", "null", ship).unwrap();
    world.relate_json(ship, "Hunts", "null", port).unwrap();
    let join = Join::new(|[a, b, c]| {
        [a.link_dynamic(hunts, b), a.reaches_dynamic(hunts, c), c.has_dynamic(cursed), b.differs(c)]
    });
    assert!(world.join(&join).eq([[pirate, ship, port]]));
    assert_eq!(
        View::from(&world).query("(Hunts, ?b), (Hunts+, ?c), Cursed(?c), ?b != ?c").unwrap().entities,
        [pirate]
    );
}
