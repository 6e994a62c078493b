use std::path::Path;

use crate::Home;

#[test]
fn the_manual_shows_a_real_frame_and_the_real_files() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    // The published package has no manual beside it.
    if !docs.is_dir() {
        return;
    }
    let page = std::fs::read_to_string(docs.join("roguelike.md")).unwrap().replace('\r', "");
    let command = page.lines().find_map(|line| line.strip_prefix("$ sinew-roguelike ")).unwrap();
    let (frame, _) = Home::new().run(&command.split(' ').collect::<Vec<_>>(), 0);
    assert!(page.contains(&frame), "{frame}");
    assert!(page.contains(&include_str!("../../mods/vermin.json").replace('\r', "")));
    assert!(page.contains(&include_str!("../../maps/gauntlet.txt").replace('\r', "")));
}
