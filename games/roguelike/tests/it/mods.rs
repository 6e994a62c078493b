use serde_json::{Value, json};

use crate::Home;

const VERMIN: &str = include_str!("../../mods/vermin.json");
const MOD: &[&str] = &["--mod", "mod.json"];

fn home_with(text: impl AsRef<[u8]>) -> Home {
    let home = Home::new();
    home.write("mod.json", text);
    home
}

fn entries(entries: &str) -> String {
    format!("{{\"sinew_scene\": 1, \"entities\": [\n{entries}]}}")
}

fn count(state: &Value, kind: &str) -> usize {
    state["things"].as_array().unwrap().iter().filter(|thing| thing["kind"] == kind).count()
}

#[test]
fn the_save_remembers_a_mod_whose_file_has_gone() {
    let home = home_with(VERMIN);
    let straight = home.state(MOD, "ddsq");
    assert_eq!(count(&straight, "rat"), 5);
    home.state(&["--mod", "mod.json", "--save", "game.json"], "dd");
    home.write("mod.json", "gone");
    assert_eq!(home.state(&["--save", "game.json"], "sq"), straight);
    let (_, remark) = home.run(&["--mod", "mod.json", "--save", "game.json", "--keys", ""], 0);
    assert!(remark.starts_with("Ignoring --mod: "), "{remark}");
}

#[test]
fn a_later_mod_builds_on_an_earlier_and_a_map_can_draw_its_things() {
    let home = home_with(VERMIN);
    let king = r#"{"name": "King", "prefab": true, "is_a": "game.mods.1.Rat",
        "components": {"Health": {"hp": 9, "max": 9}}, "children": [{"name": "PackBonus", "components": {"PackBonus": 4}}]}"#;
    home.write("more.json", entries(king));
    home.write("map", "@r");
    let state = home.state(&["--mod", "mod.json", "--mod", "more.json", "--map", "map"], " ");
    assert_eq!(state["things"], json!([{"kind": "rat", "x": 1, "y": 0, "hp": 9}]));
    assert_eq!(state["player"]["hp"], 74);
}

#[test]
fn an_edited_copy_of_the_games_own_file_is_a_mod() {
    let home = home_with(
        include_str!("../../content/standard.json").replace(r#""PackBonus": 2"#, r#""PackBonus": 9"#),
    );
    home.write("map", "@g");
    let frame = home.frame(&["--mod", "mod.json", "--map", "map"], " ");
    assert!(frame.contains("Goblin +9") && frame.contains("HP 70/100"), "{frame}");
}

#[test]
fn a_mod_reads_alike_however_it_was_saved() {
    let windows = format!("\u{feff}{}\r\n", VERMIN.replace('\n', "\r\n"));
    for file in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
        assert_eq!(home_with(file).state(MOD, "d"), home_with(VERMIN).state(MOD, "d"));
    }
}

#[test]
fn a_bad_mod_exits_2_with_its_line_and_changes_no_file() {
    let edits = [
        (r#""hp": 6,"#, r#""hp": 6,,"#, 4, ""),
        ("armour", "armor", 4, r#"did you mean "armour"?"#),
        ("EnemyBase", "EnemyBaes", 2, r#"did you mean "game.monsters.EnemyBase"?"#),
        ("0, 0, 0]", "0]", 5, "length"),
        (r#""rat""#, r#""\u001b[2J""#, 3, "a kind is a name"),
        (r#""hp": 6"#, r#""hp": 7"#, 2, r#"from 1 to its "max""#),
        (r#""r""#, r##""#""##, 2, "is taken"),
        (r#""r""#, r#""鼠""#, 2, "must fill one cell"),
        (r#""Kind": "rat", "#, "", 2, "needs a name in play"),
        (r#""Kind": "rat""#, r#""Kind": "arrow""#, 2, "the arrow must have"),
        (r#""Kind": "rat""#, r#""Kind": "potion""#, 2, "WeakPotion is the potion too"),
        (r#""Kind": "rat""#, r#""Kind": "rat", "Player": null"#, 2, r#"a monster cannot have "Player""#),
        (r#""name": "Rat", "#, "", 2, r#"needs a "name""#),
        (r#"Potion", "prefab": true"#, r#"Potion""#, 7, r#"add "prefab": true"#),
        ("game.items.Potion", "game.items", 7, ""),
        (
            r#""name": "Rat", "#,
            r#""name": "Rat", "links": [{"relation": "sinew.DependsOn", "target": "game"}], "#,
            2,
            r#"cannot have "links""#,
        ),
        (
            r#"items.Potion", "components": {"Item": {"hp": 10}"#,
            r#"monsters.EnemyBase", "components": {"Kind": "tea", "Item": {"hp": 1, "points": 0}"#,
            7,
            "an item cannot share",
        ),
        (r#"{"hp": 10}}"#, r#"{"hp": 10}}, "children": [{"name": "Cork"}]"#, 7, "can have one child"),
    ];
    let home = Home::new();
    home.state(&["--save", "game"], "d");
    let save = home.read("game");
    for (right, wrong, line, cause) in edits {
        home.write("mod.json", VERMIN.replacen(right, wrong, 1));
        let message = home.refusal(&["--mod", "mod.json", "--save", "game", "--new", "--keys", "d"]);
        assert!(
            message.contains(&format!("mod.json: line {line} ")) && message.contains(cause),
            "{wrong}: {message}"
        );
    }
    assert_eq!(home.read("game"), save);
    assert!(home.refusal(&["--mod", "absent", "--keys", ""]).contains("absent: "));

    let many: Vec<_> = (0..1001).map(|number| format!(r#"{{"name": "Group{number}"}}"#)).collect();
    home.write("mod.json", entries(&many.join(",")));
    assert!(home.refusal(&["--mod", "mod.json", "--keys", ""]).contains("at most 1000 entities"));
}
