//! Variables in text queries: their spelling, mistakes and limits.

use super::*;
use sinew::reflect::{MAX_JOIN_TERMS, MAX_QUERY_VARIABLES, View};

const WELCOME: &str = "(Docked, ?port), (Serves, ?own), Serves(?port, ?host), Allied(?own, ?host)";

#[test]
fn each_form_of_term_takes_a_variable() {
    let (world, [ship, pirate, port, guild, crown]) = harbour();
    let view = View::from(&world);
    let cases: &[(&str, &[Entity])] = &[
        (WELCOME, &[ship]),
        ("(Docked, ?p), Port(?p) || Ship(?p)", &[ship, pirate]),
        ("(Docked, ?p), !Serves(?p, *)", &[]),
        ("(Docked, ?p), Serves(?p, crown), !(Serves, *)", &[pirate]),
        ("Docked(?other, ?this)", &[port]),
        ("Ship, (Docked, ?p), Docked(?other, ?p), ?other != ?this, Serves(?other, *)", &[pirate]),
        ("Serves(?servant, ?lord), Allied(crown, ?lord)", &[ship]),
        ("(Allied+, crown)", &[guild, crown]),
        #[cfg(feature = "serde")]
        ("(Serves, ?lord), Gold(?lord) > 10", &[port]),
    ];
    for (text, expected) in cases {
        assert_eq!(view.query(text).unwrap().entities, *expected, "{text}");
    }

    let rows = view.join(WELCOME).unwrap();
    assert!(rows.variables().eq(["?this", "?port", "?own", "?host"]));
    assert_mentions(rows.plan(), &["1. scan", "4. follow", "Allied(?own, ?host)"]);
    assert_eq!(Vec::from_iter(rows.map(Result::unwrap)), [[ship, port, guild, crown]]);
}

#[test]
fn why_not_names_the_first_term_that_leaves_no_row() {
    let (world, [_, pirate, port, ..]) = harbour();
    let why_not = |entity, text| View::from(&world).why_not(entity, text).unwrap().remove(0).term;
    assert_eq!(why_not(pirate, WELCOME), "(Serves, ?own)");
    assert_eq!(why_not(port, WELCOME), "(Docked, ?port)");
    assert_eq!(why_not(port, "Ship, (Docked, ?port)"), "Ship");
    assert_eq!(why_not(pirate, "(Docked, ?p), Port(?p), Ship(?p)"), "Port(?p), Ship(?p)");
}

#[test]
fn a_mistake_says_what_to_write() {
    let (world, _) = harbour();
    let variables = Vec::from_iter((0..=MAX_QUERY_VARIABLES).map(|at| format!("Ship(?v{at})"))).join(", ");
    let terms = vec!["(Docked, ?p)"; MAX_JOIN_TERMS + 1].join(", ");
    for (text, words) in [
        ("!(Docked, ?p)", "no term says what ?p is, only what it is not; for \"no such link\", write `*`"),
        ("Ship || (Docked, ?p)", "about the same variable"),
        ("(Docked, ?p), Ship(?p) || Port", "about the same variable"),
        ("(Docked, ?p.x)", "a variable has no fields"),
        ("Dockd(?a, ?b)", "Docked"),
        ("Docked(?a)", "expected `,` and the link's target"),
        ("Ship(?a, ?b)", "expected `)`"),
        ("(Docked, ?)", "a variable's name"),
        (&variables, "at most 8 variables"),
        (&terms, "at most 32 terms"),
    ] {
        assert_mentions(View::from(&world).query(text).unwrap_err(), &[words]);
    }
}

#[test]
fn a_join_that_would_explode_gives_up_even_if_it_finds_no_row() {
    let mut world = World::new();
    let ships = world.spawn_batch((0..300).map(|_| Ship));
    ships.array_windows().for_each(|&[a, b]| world.relate(a, Serves, b).unwrap());
    for text in [
        "Ship, Ship(?a), Ship(?b), Ship(?c), ?c != ?a, ?c != ?b, ?a == ?b, ?c == ?b, ?c != ?this",
        "(Serves+, ?a), Serves+(?a, ?b), Serves+(?b, ?this)",
    ] {
        let rows: Vec<_> = View::from(&world).join(text).unwrap().max_work(20_000).collect();
        assert!(matches!(rows[..], [Err(Error::JoinTooLarge { limit: 20_000, .. })]), "{text}");
    }
    // A narrow join stays within a limit that is far below the product of its variables.
    let narrow = View::from(&world).join("(Serves, ?a), Serves(?a, ?b), Serves(?b, ?c)").unwrap();
    assert_eq!(narrow.max_work(3_000).map(Result::unwrap).count(), 297);
}

/// The plan cannot tell that there are only two lords, so it goes from each port to its lord and on to the ships.
#[test]
fn a_few_entities_with_all_the_links_are_not_walked_for_each_row() {
    for is_reversed in [false, true] {
        let (mut world, mut expected) = (World::new(), Vec::new());
        let lords = [(); 2].map(|()| world.spawn(()));
        for at in 0..200 {
            let (port, lord) = (world.spawn(Port), lords[at % 2]);
            world.relate(port, Docked, lord).unwrap();
            for (ship, own) in
                world.spawn_batch((0..10).map(|_| Ship)).into_iter().zip(lords.into_iter().cycle())
            {
                for other in [port, own] {
                    let [source, target] = if is_reversed { [other, ship] } else { [ship, other] };
                    world.relate(source, Serves, target).unwrap();
                }
                expected.extend((own == lord).then_some([ship, port, lord]));
            }
        }
        let tied =
            |a: Variable, b: Variable| if is_reversed { b.link::<Serves>(a) } else { a.link::<Serves>(b) };
        let join = Join::new(|[ship, port, lord]| {
            [port.has::<Port>(), port.link::<Docked>(lord), tied(ship, port), tied(ship, lord)]
        });
        assert_eq!(sorted(world.join(&join)), expected);

        let ties = ["(Serves, ?port), (Serves, ?lord)", "Serves(?port, ?this), Serves(?lord, ?this)"];
        let text = format!("{}, Port(?port), Docked(?port, ?lord)", ties[usize::from(is_reversed)]);
        // Each lord's 1,000 ships for each port would be 200,000.
        let rows = View::from(&world).join(&text).unwrap().max_work(50_000);
        let followed =
            if is_reversed { "3. follow Serves(?lord, ?this)" } else { "3. follow (Serves, ?lord)" };
        assert_mentions(rows.plan(), &[followed]);
        assert_eq!(sorted(rows.map(Result::unwrap)), expected);
    }
}
