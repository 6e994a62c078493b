//! Playing by the mouse alone, in a script.

use crate::{assert_shows, state, text};

/// The script that clicks each of `labels` in turn, wherever the frame shows it.
fn clicks(args: &[&str], labels: &[&str]) -> String {
    labels.iter().fold(String::new(), |script, label| {
        let frame = text(&[args, &["--keys", &script]].concat());
        let find = |(y, line): (usize, &str)| Some((line[..line.find(label)?].chars().count(), y));
        let Some((x, y)) = frame.lines().enumerate().find_map(find) else {
            panic!("no {label:?} in\n{frame}")
        };
        format!("{script}<click-{x}-{y}>")
    })
}

#[test]
fn each_offer_on_the_bar_does_what_its_key_does() {
    let table = ["--shoe", "8S AH 8D 6C 3S 2D", "--das", "--surrender"];
    let rounds: [(&[&str], &str); 3] = [
        (&["→", "→", "←", "Enter deal", "Y insure", "R surrender"], "<right><right><left><enter>yr"),
        (&["Enter deal", "N no", "X split", "D double", "H hit"], "<enter>nxdh"),
        (&["Enter deal", "N no", "S stand"], "<enter>ns"),
    ];
    for (labels, keys) in rounds {
        let after = |script: &str| state(&[&table[..], &["--keys", script]].concat());
        assert_eq!(after(&clicks(&table, labels)), after(keys));
    }
}

#[test]
fn the_wheel_bets_and_a_click_on_the_felt_does_nothing() {
    let after = |script: &str| state(&["--h17", "--keys", script]);
    let script = "<wheelup-9-9><wheelup-9-9><wheeldown-9-9><click-40-12><rightclick-12-23>";
    assert_eq!(after(script), after("<right>"));
}

#[test]
fn the_menus_are_clicked() {
    let frame = |labels: &[&str]| text(&["--keys", &clicks(&[], labels)]);
    assert_shows(&frame(&["Casinos", "The Riviera"]), &["> The Riviera", "opens at 1,500"]);
    assert_shows(&frame(&["Help", "Get nearer", "Casinos", "Esc back", "Play", "P pause"]), &["Paused"]);
    let played = ["Play", "Enter deal", "P pause", "Main menu", "New career"];
    assert_shows(&frame(&[&played[..], &["Keep my career"]].concat()), &["> New career"]);
    assert_shows(&frame(&[&played[..], &["Start over"]].concat()), &["Bankroll 1,000", "Place your bet"]);
}
