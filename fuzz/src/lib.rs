//! What must hold for any input. `CONTRIBUTING.md` says how to run the fuzzers.

#[path = "../../crates/sinew/tests/it/delta/game.rs"]
pub mod game;
#[path = "../../crates/sinew/tests/it/save/sample.rs"]
pub mod sample;

use std::sync::LazyLock;

use sample::{Follows, Health, Owes, Poisoned, Position, Shout};
use sinew::prelude::*;
use sinew::save::{LoadOptions, SaveFile};

/// The fixtures' world, with a prefab, its instance and a disabled entity, for queries and requests to look at.
pub fn inspected_world() -> World {
    let mut world = sample::world_v2().unwrap();
    let prefab = world.spawn_prefab(Health(4));
    world.set_name(prefab, "Wolf").unwrap();
    world.instantiate(prefab).unwrap();
    let hidden = world.instantiate(prefab).unwrap();
    world.disable(hidden).unwrap();
    world
}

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

/// A state, with its keyframe and the true delta from it to the next.
type State = (Snapshot, Vec<u8>, Vec<u8>);

/// The empty world and some states of a game.
static STATES: LazyLock<Vec<State>> = LazyLock::new(|| {
    let states = [vec![World::new().snapshot().unwrap()], game::history()].concat();
    let bytes = |before: &Snapshot, after| before.delta(after).unwrap().to_bytes();
    states
        .windows(2)
        .map(|pair| (pair[0].clone(), bytes(&states[0], &pair[0]), bytes(&pair[0], &pair[1])))
        .collect()
});

/// A state with its keyframe, and a forged delta from it. The first byte picks the state, and also whether the rest is
/// the delta or a list of changes to the true one, so that the fuzzer needs no seeds.
fn forgery(input: &[u8]) -> Option<(&'static Snapshot, &'static [u8], Vec<u8>)> {
    let (&choice, rest) = input.split_first()?;
    let (state, keyframe, true_delta) = &STATES[usize::from(choice / 2) % STATES.len()];
    if choice % 2 == 0 {
        return Some((state, keyframe, [&true_delta[..18], rest, &[0; 8]].concat()));
    }
    let mut delta = true_delta.clone();
    for &[low, high, byte] in rest.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high & 0x3f])) % delta.len().max(1);
        match high >> 6 {
            0 => delta.insert(at, byte),
            1 if delta.len() > 1 => _ = delta.remove(at),
            2 => delta[at] = delta[at].wrapping_add(byte % 5).wrapping_sub(2),
            _ => delta[at] = byte,
        }
    }
    Some((state, keyframe, delta))
}

/// A delta is refused and leaves the world alone, or gives a world that works.
pub fn check_delta(input: &[u8]) {
    _ = sinew::Delta::from_bytes(input);
    let Some((state, _, delta)) = forgery(input) else { return };
    let mut world = game::blank_world();
    world.restore(state).unwrap();
    if game::check_forged_delta(&mut world, delta) {
        exercise(&mut world);
    }
}

/// Hardly any mutation passes the integrity checks, so the input also becomes a frame's delta, and its LZ4.
pub fn check_replay(input: &[u8]) {
    game::check_replay(input.to_vec());
    game::check_replay(game::replay_of_stored(&[(input.to_vec(), 4 * input.len())]));
    if let Some((_, keyframe, delta)) = forgery(input) {
        game::check_replay(game::replay_of(&[keyframe.to_vec(), game::sealed(delta)]));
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
