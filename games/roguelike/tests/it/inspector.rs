use crate::Home;

const MAP: &[&str] = &["--map", "map"];

#[test]
fn looking_round_changes_nothing() {
    let home = Home::with_map("@....g#O");
    assert!(home.frame(MAP, "d`/Goblin || Orc<enter>").contains("2 matches"));
    assert_eq!(home.state(MAP, "dq`2345,,`d"), home.state(MAP, "dqd"));
}

#[test]
fn an_edit_shows_at_once() {
    let home = Home::with_map("@..");
    let keys = "d`/Player<enter><enter><down><down><down><enter><down><enter><ctrl-u>7<enter>`";
    assert!(home.frame(MAP, keys).contains("HP 7/100"));
}

#[test]
fn its_timeline_rewinds_the_game_to_an_earlier_floor() {
    let home = Home::with_map("@.>");
    assert_eq!(home.state(MAP, "ddq")["floor"], 2);
    assert_eq!(home.frame(MAP, "ddq`,,ry`"), home.frame(MAP, "d"));
    assert_eq!(home.state(MAP, "ddq`,,ry`d"), home.state(MAP, "dd"));
}

#[test]
fn stepping_through_the_systems_plays_a_turn_of_waiting() {
    let home = Home::with_map("@....g");
    assert!(home.frame(MAP, "d`5sss").contains("Ran game.phases.Input.monster_intent."));
    assert!(home.frame(MAP, &format!("d`5{}", "s".repeat(19))).contains("That ends the run"));
    for steps in [1, 6, 19] {
        let stepped = format!("d`5{}`", "s".repeat(steps));
        assert_eq!(home.frame(MAP, &stepped), home.frame(MAP, "d "));
        assert_eq!(home.state(MAP, &format!("{stepped}q")), home.state(MAP, "d q"));
        assert_eq!(home.state(MAP, &format!("{stepped}u")), home.state(MAP, "d"));
    }
}

#[test]
fn leaving_in_the_middle_of_a_stepped_turn_saves_the_whole_turn() {
    let home = Home::with_map("@....g");
    home.frame(&["--map", "map", "--save", "game"], "`5sss");
    assert_eq!(home.state(&["--save", "game"], ""), home.state(MAP, " "));
}

#[test]
fn an_edit_that_would_spoil_the_save_is_refused() {
    let home = Home::with_map("@..");
    let frame = home.frame(
        &["--map", "map", "--save", "game"],
        "d`2<enter><down><down><enter><down><enter><down><down>e99v1<enter>",
    );
    assert!(frame.contains("The game refuses that: the goblin prefab is missing"), "{frame}");
    assert_eq!(home.state(&["--save", "game"], ""), home.state(MAP, "d"));
}
