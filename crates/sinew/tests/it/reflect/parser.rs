//! The spelling of text queries, and their mistakes.

use super::*;
use crate::property::{check, sequence};
use crate::support::Score;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::sample::{Index, select};
use sinew::reflect::{MAX_QUERY_DEPTH, MAX_QUERY_LEN};
use std::cell::RefCell;

#[test]
fn each_kind_of_term_finds_its_entities() -> Result<(), Error> {
    let Dungeon { mut world, hero, goblin, orc, enemy_prefab, goblin_prefab, .. } = dungeon()?;
    on_each_view(&mut world, |view| {
        assert_eq!(found(view, "Health, !Player, ?Sprite"), [goblin, orc]);
        assert_eq!(found(view, "Goblin || Orc"), [goblin, orc]);
        assert_eq!(found(view, "Goblin || Orc, Stunned"), [orc]);
        assert_eq!(found(view, "Goblin || (Orc, Stunned)"), [goblin, orc]);
        assert_eq!(found(view, "(ChildOf, game.floor)"), [goblin, orc]);
        assert_eq!(found(view, "Health, !(sinew.ChildOf, *)"), [hero]);
        assert_eq!(found(view, "(IsA, game.monsters.EnemyBase)"), [goblin, orc]);
        assert_eq!(found(view, "Prefab, (IsA, game.monsters.EnemyBase)"), [enemy_prefab, goblin_prefab]);
        assert_eq!(found(view, &format!("(Likes, game.floor.#{orc})")), [hero]);
        assert_eq!(found(view, "\u{feff}term.Sprite,\r\n!Orc\r\n"), [hero]);
        let columns = view.query("?Sprite, !Player, !!Health, Goblin || Orc, Health").unwrap().components;
        assert_eq!(columns, ["term.Sprite", "Health", "Goblin", "Orc"]);
    });
    Ok(())
}

#[test]
fn a_mistake_has_its_column_and_the_nearest_name() -> Result<(), Error> {
    let mut world = dungeon()?.world;
    world.insert_resource(Score(0));
    let cases = [
        ("Helth", "column 1: unknown component Helth; did you mean Health?"),
        ("Health, !player", "column 10: unknown component player; did you mean Player?"),
        ("Haelth.hp < 3", "column 1: unknown component Haelth; did you mean Health?"),
        ("?Sprit", "column 2: unknown component Sprit; did you mean Sprite?"),
        ("term.Sprit", "column 1: unknown component term.Sprit; did you mean term.Sprite?"),
        ("Xyzzy", "column 1: unknown component Xyzzy"),
        ("\u{3000}Orc,\u{a0}Gobelin", "column 7: unknown component Gobelin; did you mean Goblin?"),
        ("(ChildOff, *)", "column 2: unknown relation ChildOff; did you mean ChildOf?"),
        ("(Like, game)", "column 2: unknown component or relation Like; did you mean Likes?"),
        ("(Health, *)", "column 2: Health is a component, not a relation"),
        ("ChildOf", "column 1: ChildOf is a relation, so it needs a target; did you mean (ChildOf, *)?"),
        ("Score", "column 1: Score is a resource, not a component"),
        ("(ChildOf, game.flor)", "column 16: there is no entity game.flor; did you mean game.floor?"),
        ("(IsA, EnemyBase)", "column 7: there is no entity EnemyBase; did you mean game.monsters.EnemyBase?"),
        ("(Likes, thehero)", "column 9: there is no entity thehero; did you mean \"the hero\"?"),
        ("(Likes, 99v1)", "column 9: there is no entity 99v1"),
        ("(ChildOf, )", "column 11: expected a path, a handle or `*`, but found `)`"),
        ("(ChildOf, *, Orc)", "column 12: expected `)`, but found `,`"),
        ("Health,", "column 8: expected a component, but the query ends"),
        ("Health Orc", "column 8: expected `,` or `||`, but found `Orc`"),
        ("Health && Orc", "column 8: expected `,` or `||`, but found `&`; a comma means \"and\""),
        ("Goblin | Orc", "column 8: expected `,` or `||`, but found `|`; \"or\" is `||`"),
        ("Orc, (Health", "column 6: this parenthesis is never closed"),
        ("Health)", "column 7: expected `,` or `||`, but found `)`"),
        ("()", "column 2: expected a component, but found `)`"),
        ("Orc, \"Health", "column 6: this quote is never closed"),
        ("Health.", "column 8: expected a name after the dot, but the query ends"),
        ("Health.hp", "column 10: expected a comparison such as `Health.hp < 10`, but the query ends"),
        ("?Health.hp", "column 9: `?` takes a component, not a field"),
        ("\u{1b}[2J", "column 1: unknown component \\u{1b}[2J"),
    ];
    on_each_view(&mut world, |view| {
        cases.iter().for_each(|(text, expected)| assert_eq!(mistake(view, text).to_string(), *expected));
    });
    Ok(())
}

#[test]
fn a_short_name_must_be_unique_and_a_full_one_wins() -> Result<(), Error> {
    #[derive(Component)]
    #[component(name = "gpu.Sprite")]
    struct Rival;
    #[derive(Component)]
    #[component(name = "Sprite")]
    struct Bare;

    let mut world = dungeon()?.world;
    let rival = world.spawn(Rival);
    assert_eq!(mistake(View::from(&world), "Sprite").message, "Sprite may be gpu.Sprite or term.Sprite");
    assert_eq!(found(View::from(&world), "gpu.Sprite"), [rival]);
    let bare = world.spawn(Bare);
    assert_eq!(found(View::from(&world), "Sprite"), [bare]);
    Ok(())
}

#[test]
fn any_name_can_be_spelled_and_a_suggestion_is_spelled_so() -> Result<(), Error> {
    #[derive(Component)]
    struct Wrapper<T: Send + Sync + 'static>(T);

    for name in ["two words", "a,b", "say \"hi\"", "back\\slash", "'tis", "it's", "(*)", "12v1", "grün-é"] {
        let mut world = World::new();
        let (parent, child) = (world.spawn(()), world.spawn(Wrapper(1u8)));
        world.set_name(parent, name)?;
        world.relate(child, ChildOf, parent)?;
        let view = View::from(&world);
        let misspelled = format!("(ChildOf, \"x{}\")", name.replace('\\', "\\\\").replace('"', "\\\""));
        let path = mistake(view, &misspelled).suggestion.unwrap();
        let component = mistake(view, "Wrapper<u8>").suggestion.unwrap();
        assert_eq!(found(view, &format!("{component}, (ChildOf, {path})")), [child]);
    }
    Ok(())
}

#[test]
fn a_snapshot_knows_unused_types_only_through_its_world() -> Result<(), Error> {
    let mut world = World::new();
    let hero = world.spawn(Player);
    let early = world.snapshot()?;
    world.insert(hero, Stunned)?;
    assert_eq!(mistake(View::from(&early), "!Stunned").column, 2);
    assert_eq!(found(View::from(&early), "!Disabled, !(IsA, *)"), [hero]);
    assert_eq!(found(View::from(&early).with_types_of(&world), "!Stunned"), [hero]);
    Ok(())
}

#[test]
fn length_and_depth_stop_at_their_limits() -> Result<(), Error> {
    let Dungeon { world, orc, .. } = dungeon()?;
    let view = View::from(&world);
    assert_eq!(found(view, &format!("{:\u{3000}<MAX_QUERY_LEN$}", "Orc")), [orc]);
    let too_long = mistake(view, &"(".repeat(10_000_000));
    assert_eq!(
        (too_long.column, &*too_long.message),
        (MAX_QUERY_LEN + 1, "a query has at most 1024 characters")
    );

    for (open, close) in [("(", ")"), ("!", "")] {
        let nested = |depth| format!("{}Orc{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(found(view, &nested(MAX_QUERY_DEPTH)), [orc]);
        let too_deep = mistake(view, &nested(MAX_QUERY_DEPTH + 1));
        assert_eq!((too_deep.column, &*too_deep.message), (17, "a query nests at most 16 levels deep"));
    }
    Ok(())
}

#[test]
fn any_text_gives_matches_or_a_printable_mistake_inside_it() {
    const VALID: [&str; 4] = [
        "Health, !Player, ?Sprite",
        "(Goblin || Orc, !(ChildOf, game.floor)) || (Likes, *)",
        "(IsA, game.\"monsters\".EnemyBase), Health.hp <= -1.5e3",
        "term.Sprite.0 != 'o' || (Likes, #7v1)",
    ];
    const PIECES: [&str; 24] = [
        ",", "||", "|", "!", "?", "(", ")", "*", ".", "\"", "'", "\\", "<", "=", "#", " ", "é", "İ",
        "\u{1b}", "\u{202e}", "Health", "IsA", "0", "",
    ];
    let splice = (any::<Index>(), select(&[0, 0, 1, 3, 100][..]), select(&PIECES[..]));
    let text = (select(&VALID[..]), vec(splice, 1..=3)).prop_map(|(valid, splices)| {
        let mut chars: Vec<char> = valid.chars().collect();
        for (start, removed, piece) in splices {
            let start = start.index(chars.len() + 1);
            chars.splice(start..chars.len().min(start + removed), piece.chars());
        }
        String::from_iter(chars)
    });
    let validity = RefCell::new(Vec::new());
    check(10, sequence(text, 250), |texts| {
        let mut first = None;
        on_each_view(&mut dungeon().unwrap().world, |view| {
            let results: Vec<_> = texts.iter().map(|text| view.query(text)).collect();
            for (text, result) in texts.iter().zip(&results) {
                match result {
                    Ok(_) => {}
                    Err(Error::BadQuery(mistake)) => {
                        assert!(
                            (1..=text.chars().count() + 1).contains(&mistake.column),
                            "{text:?}: {mistake}"
                        );
                        assert!(!mistake.to_string().contains(['\u{1b}', '\u{202e}']), "{text:?}");
                    }
                    Err(other) => panic!("{text:?}: {other}"),
                }
            }
            validity.borrow_mut().extend(results.iter().map(Result::is_ok));
            assert!(*first.get_or_insert_with(|| results.clone()) == results, "two views disagree");
        });
    });
    let validity = validity.take();
    let share = validity.iter().filter(|&&is_valid| is_valid).count() as f64 / validity.len() as f64;
    let least = if cfg!(feature = "serde") { 0.01 } else { 0.001 };
    assert!((least..0.8).contains(&share), "{share} of the texts are valid");
}

#[cfg(not(feature = "serde"))]
#[test]
fn a_comparison_asks_for_the_serde_feature() -> Result<(), Error> {
    crate::support::assert_mentions(mistake(View::from(&dungeon()?.world), "Health.hp < 3"), &["`serde`"]);
    Ok(())
}
