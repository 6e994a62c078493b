//! What must hold for any input. `docs/save-format.md` says how to run the fuzzers.

#[path = "../../crates/sinew/tests/it/save/sample.rs"]
pub mod sample;

use sample::{Follows, Health, Owes, Poisoned, Position, Shout};
use sinew::prelude::*;
use sinew::save::{LoadOptions, SaveFile};

/// A file is refused with a printable message, or converts without loss. It then fails to load and leaves
/// the world alone, or gives a world that works.
pub fn check(bytes: &[u8]) {
    let file = match SaveFile::from_bytes(bytes) {
        Ok(file) => file,
        Err(error) => {
            // A load checks packed values in its own way, and must not take what opening refuses.
            assert!(sample::blank_world_v2().read_from(bytes).is_err());
            return assert!(!error.to_string().contains(char::is_control));
        }
    };
    for format in [Format::Json, Format::Binary] {
        let mut converted = Vec::new();
        file.write_to(&mut converted, format).unwrap();
        assert_eq!(SaveFile::from_bytes(&converted).unwrap().differences(&file), [""; 0]);
    }
    for entity in file.entities() {
        file.components(entity).for_each(|(name, value)| assert!(file.get(entity, name) == Some(value)));
    }

    let mut world = sample::blank_world_v2();
    world.spawn(Health(1));
    let before = world.checksum().unwrap();
    match world.load_save_file(&file, &LoadOptions::new().skip_unregistered(true)) {
        Ok(_) => exercise(&mut world),
        Err(_) => assert_eq!(world.checksum().unwrap(), before),
    }
}

fn exercise(world: &mut World) {
    let (checksum, snapshot) = (world.checksum().unwrap(), world.snapshot().unwrap());
    let living: Vec<Entity> = world.entities().collect();
    assert_eq!(living.len(), world.len());
    world.reader("ears").events::<Shout>().count();
    world.reader("hud").removed::<Health>().count();
    for entity in world.reader("hud").query::<Entity, Changed<Health>>() {
        assert!(living.contains(&entity));
    }
    for &entity in &living {
        assert_eq!(world.path(entity).and_then(|path| world.lookup(&path)), Some(entity));
        assert!(
            world
                .targets::<Owes>(entity)
                .chain(world.ancestors::<Follows>(entity))
                .all(|other| world.contains(other))
        );
        world.remove::<Position>(entity);
        world.insert(entity, (Poisoned(0), Health(0))).unwrap();
    }
    living.iter().for_each(|&entity| _ = world.despawn(entity));
    assert!(world.is_empty());
    assert!(world.spawn_batch((0..9).map(Health)).iter().all(|new| !living.contains(new)));

    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    world.load_save_file(&SaveFile::of(&snapshot).unwrap(), &LoadOptions::new()).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
}
