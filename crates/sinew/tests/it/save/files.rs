//! Saves on disk.

use std::fs;
use std::io::ErrorKind;

use sinew::prelude::*;
use sinew::save::SaveFile;

use super::sample;
use crate::support::assert_mentions;

#[test]
fn the_extension_picks_the_form_and_the_content_tells_it() -> Result<(), Error> {
    let (folder, world) = (tempfile::tempdir().unwrap(), sample::world()?);
    for (name, format) in
        [("a.json", Format::Json), ("b.JSON", Format::Json), ("c.sav", Format::Binary), ("d", Format::Binary)]
    {
        let (path, renamed) = (folder.path().join(name), folder.path().join("renamed.json"));
        world.save(&path)?;
        fs::rename(&path, &renamed).unwrap();
        assert_eq!(SaveFile::open(&renamed)?.format(), Some(format));
        let mut loaded = sample::blank_world();
        loaded.load(&renamed)?;
        assert_eq!(loaded.checksum()?, world.checksum()?);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    Ok(())
}

#[test]
fn errors_name_the_file() {
    let (folder, mut world) = (tempfile::tempdir().unwrap(), World::new());
    let (missing, bad) = (folder.path().join("nowhere/game.sav"), folder.path().join("bad.json"));
    for error in [world.load(&missing).unwrap_err(), world.save(&missing).unwrap_err()] {
        assert!(matches!(error, Error::Io { kind: ErrorKind::NotFound, .. }));
        assert_mentions(error, &["game.sav"]);
    }
    assert!(world.load(folder.path()).is_err() && world.save(folder.path()).is_err());
    fs::write(&bad, "{\n,").unwrap();
    assert_mentions(world.load(&bad).unwrap_err(), &["bad.json", "line 2"]);
    fs::write(&bad, sample::JSON).unwrap();
    assert_mentions(world.load(&bad).unwrap_err(), &["bad.json", "not registered"]);
}

#[test]
fn a_value_that_cannot_be_written_leaves_the_previous_save() -> Result<(), Error> {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Chain(Vec<Chain>);

    let (folder, mut world) = (tempfile::tempdir().unwrap(), sample::world()?);
    let path = folder.path().join("game.sav");
    world.save(&path)?;
    world.spawn((0..200).fold(Chain(Vec::new()), |chain, _| Chain(vec![chain])));
    assert_mentions(world.save(&path).unwrap_err(), &["Chain of entity 6v2", "128 levels"]);
    assert_eq!(fs::read(&path).unwrap(), super::converted(sample::BINARY, Format::Binary));
    Ok(())
}

/// A limit on the size of files stops the write halfway: with an error if its signal is ignored, as a
/// full disk would, and otherwise by killing the process.
#[cfg(unix)]
#[test]
fn the_previous_save_survives_a_full_disk_and_a_kill() -> Result<(), Error> {
    use super::replay::{rerun, role};
    use std::os::unix::process::ExitStatusExt;

    if let Some((name, folder)) = role() {
        let mut world = World::new();
        world.spawn_batch((0..10_000).map(crate::support::A));
        assert!(matches!(
            world.save(folder.join(name)),
            Err(Error::Io { kind: ErrorKind::FileTooLarge, .. })
        ));
        return Ok(());
    }
    for (name, is_killed) in
        [("game.json", false), ("game.sav", false), ("game.json", true), ("game.sav", true)]
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        sample::world()?.save(&path)?;
        let previous = fs::read(&path).unwrap();

        let test =
            rerun("save::files::the_previous_save_survives_a_full_disk_and_a_kill", name, folder.path());
        let ignore_signal = if is_killed { "" } else { "trap '' XFSZ;" };
        let mut limited = std::process::Command::new("sh");
        limited.arg("-c").arg(format!(r#"{ignore_signal} ulimit -c 0; ulimit -f 8; exec "$0" "$@""#));
        limited.arg(test.get_program()).args(test.get_args());
        let status = limited
            .envs(test.get_envs().filter_map(|(key, value)| Some((key, value?))))
            .output()
            .unwrap()
            .status;

        assert_eq!((status.signal().is_some(), status.success()), (is_killed, !is_killed));
        assert_eq!(fs::read(&path).unwrap(), previous);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1 + usize::from(is_killed));
    }
    Ok(())
}
