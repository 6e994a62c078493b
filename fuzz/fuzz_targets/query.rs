//! The input is a text query.
#![no_main]

use std::sync::LazyLock;

use sinew::prelude::*;
use sinew::reflect::{View, printable};
use sinew::save::SaveFile;

/// One state as a world, a snapshot and a save.
static STATE: LazyLock<(World, Snapshot, SaveFile)> = LazyLock::new(|| {
    let mut world = sinew_fuzz::inspected_world();
    let snapshot = world.snapshot().unwrap();
    let file = SaveFile::of(&snapshot).unwrap();
    (world, snapshot, file)
});

fn assert_printable(text: impl ToString) {
    let text = text.to_string();
    assert_eq!(printable(&text), text);
}

/// The matches and the rows, held to each other and to `why_not`.
fn answer(view: View<'_>, text: &str) -> Result<(Vec<Entity>, Vec<Vec<Entity>>), Error> {
    // The plain calls may work for a second before they give up, so a join that explodes stops here.
    let rows: Vec<_> = view.join(text)?.max_work(20_000).collect::<Result<_, _>>()?;
    let mut distinct = rows.clone();
    distinct.sort();
    distinct.dedup();
    assert_eq!(distinct.len(), rows.len(), "a row came twice");

    let matches = view.query(text)?.entities;
    assert_eq!(matches.is_empty(), rows.is_empty());
    for entity in view.entities() {
        let reasons = view.why_not(entity, text)?;
        assert_eq!(reasons.is_empty(), matches.contains(&entity), "why_not disagrees on {entity}");
        reasons.iter().for_each(assert_printable);
    }
    Ok((matches, rows))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (world, snapshot, file) = &*STATE;
    let live = match answer(View::from(world), text) {
        Ok(live) => live,
        Err(error) => return assert_printable(error),
    };
    for view in [View::from(snapshot), View::from(file)] {
        assert_eq!(answer(view.with_types_of(world), text).unwrap(), live);
    }
});
