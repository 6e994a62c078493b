//! Deltas, and the replays that are made of them.

mod costs;
mod game;
mod mirrors;
mod replays;
mod strangers;

use serde::{Deserialize, Serialize};
use sinew::Delta;
use sinew::prelude::*;

use crate::save::sample;
use crate::support::{A, B, assert_mentions};

/// The delta as the other side of a network would have it.
fn sent(before: &Snapshot, after: &Snapshot) -> Delta {
    Delta::from_bytes(&before.delta(after).unwrap().to_bytes()).unwrap()
}

fn empty() -> Snapshot {
    World::new().snapshot().unwrap()
}

fn saved(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.write_to(&mut bytes, Format::Binary).unwrap();
    bytes
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position(f32, f32);

#[test]
fn a_delta_keeps_a_mirror_exact() -> Result<(), Error> {
    let (mut server, mut mirror) = (World::new(), World::new());
    mirror.register::<Position>();
    let empty = server.snapshot()?;
    let ships = server.spawn_batch((0..1000).map(|x| Position(x as f32, 0.0)));
    let first = server.snapshot()?;
    mirror.apply_delta(&empty.delta(&first)?)?;

    server.insert(ships[3], Position(3.0, 1.0))?;
    server.despawn(ships[7])?;
    let packet: Vec<u8> = first.delta(&server.snapshot()?)?.to_bytes();
    assert!(packet.len() < 300);
    let delta = Delta::from_bytes(&packet)?;
    mirror.apply_delta(&delta)?;
    assert!(mirror.apply_delta(&delta).is_err()); // It is no longer where the delta starts.
    assert_eq!(mirror.checksum()?, server.checksum()?);
    assert_eq!(mirror.spawn(()), server.spawn(()));

    mirror.insert(ships[9], Position(9.0, -0.0))?;
    let reasons = server.snapshot()?.why_different(&mirror.snapshot()?)?;
    assert!(reasons.len() == 1 && reasons[0].to_string().contains("Position"));
    Ok(())
}

#[test]
fn any_state_leads_to_any_other() -> Result<(), Error> {
    let states = [vec![empty()], game::history()].concat();
    for (before, after) in states.iter().flat_map(|before| states.iter().map(move |after| (before, after))) {
        let (mut mirror, delta) = (game::blank_world(), sent(before, after));
        mirror.restore(before)?;
        mirror.apply_delta(&delta)?;
        assert!(sinew::save::SaveFile::of(&mirror.snapshot()?)? == sinew::save::SaveFile::of(after)?);
        assert_eq!([delta.start_hash(), delta.end_hash()], [before.state_hash()?, mirror.state_hash()?]);
        assert_eq!(delta.is_empty(), std::ptr::eq(before, after));
    }
    Ok(())
}

#[test]
fn reading_moves_a_mirror_off_its_base_unless_the_reader_is_local() -> Result<(), Error> {
    #[derive(Component, Debug, PartialEq)]
    #[component(local)]
    struct Drawn(u8);
    fn draw(moved: Query<(Entity, Option<&Drawn>), Changed<A>>, mut commands: Commands) {
        for (entity, drawn) in &moved {
            commands.insert(entity, Drawn(drawn.map_or(1, |drawn| drawn.0 + 1)));
        }
    }
    let (mut server, mut mirror, mut render) = (World::new(), World::new(), Schedule::local("render"));
    render.add(draw);
    mirror.register::<A>();
    let [ship, rock] = [1, 2].map(|n| server.spawn(A(n)));
    let first = server.snapshot()?;
    mirror.apply_delta(&sent(&empty(), &first))?;
    render.run(&mut mirror)?;

    server.insert(ship, A(5))?;
    let second = server.snapshot()?;
    mirror.apply_delta(&sent(&first, &second))?;
    render.run(&mut mirror)?;
    assert_eq!([ship, rock].map(|it| mirror.get(it)), [Some(&Drawn(2)), Some(&Drawn(1))]);

    mirror.reader("hud").query::<(), Changed<A>>();
    let error = mirror.apply_delta(&sent(&second, &first)).unwrap_err();
    assert!(matches!(error, Error::WrongBase { expected, .. } if Ok(expected) == second.state_hash()));
    assert_mentions(error, &["local schedule"]);
    Ok(())
}

#[test]
fn a_type_that_is_missing_or_has_changed_is_named() -> Result<(), Error> {
    macro_rules! refusal {
        ($(#[$($options:tt)*])* ($field:ty)) => {{
            #[derive(Component, Clone, Serialize, Deserialize)]
            $(#[$($options)*])*
            struct A($field);
            let mut mirror = World::new();
            mirror.register::<A>();
            mirror.register::<B>();
            let error = mirror.apply_delta(&sent(&empty(), &World::from_iter([(self::A(-1), B(1))]).snapshot()?));
            assert!(mirror.is_empty());
            error.unwrap_err()
        }};
    }
    let delta = sent(&empty(), &World::from_iter([(A(1), B(1))]).snapshot()?);
    assert_mentions(
        World::new().apply_delta(&delta).unwrap_err(),
        &["the delta has", "component A, component B"],
    );
    assert_mentions(
        refusal!(
            #[component(version = 2)]
            (i32)
        ),
        &["A has version 1 in the delta, and 2 here"],
    );
    assert_mentions(
        refusal!(
            #[component(sparse)]
            (i32)
        ),
        &["A has other fields or options"],
    );
    assert_mentions(refusal!((String)), &["component A", "expected a string"]);
    assert_mentions(refusal!((i64)), &["a type differs between the two programs"]);

    #[derive(Component, Clone)]
    struct Opaque(#[allow(dead_code)] u8);
    assert_eq!(
        empty().delta(&World::from_iter([Opaque(1)]).snapshot()?).unwrap_err(),
        Error::NotSerde("Opaque")
    );
    Ok(())
}

#[test]
fn a_definition_travels_once_and_must_match_the_mirrors() -> Result<(), Error> {
    let fields = |json| sinew::reflect::Fields::parse(json).unwrap();
    let (mut server, mut mirror, mut other) = (World::new(), World::new(), World::new());
    server.define_component("Mana", &fields(r#"{"now": "u8", "school": "string"}"#))?;
    other.define_component("Mana", &fields(r#"{"now": "u16", "school": "string"}"#))?;
    let mage = server.spawn(());
    let [first, second] = [1, 2].map(|now| {
        server.insert_json(mage, "Mana", &format!(r#"{{"now": {now}, "school": "fire"}}"#)).unwrap();
        server.snapshot().unwrap()
    });
    let (joining, next) = (sent(&empty(), &first), sent(&first, &second));
    let has_definition = |delta: &Delta| delta.to_bytes().windows(6).any(|text| text == b"string");
    assert!(has_definition(&joining) && !has_definition(&next));
    assert_mentions(other.apply_delta(&joining).unwrap_err(), &["Mana has other fields"]);
    mirror.apply_delta(&joining)?;
    mirror.apply_delta(&next)?;
    assert_eq!(saved(&mirror), saved(&server));
    Ok(())
}

#[test]
fn the_state_after_a_delta_is_the_same_wherever_the_world_is() -> Result<(), Error> {
    let states = [vec![empty()], game::history()].concat();
    for elsewhere in &states {
        let mut mirror = game::blank_world();
        mirror.restore(elsewhere)?;
        for (before, after) in states.iter().zip(states.iter().cycle().skip(1)) {
            let found = mirror.snapshot_after(before, &sent(before, after))?;
            assert!(sinew::save::SaveFile::of(&found)? == sinew::save::SaveFile::of(after)?);
        }
        assert_eq!(mirror.state_hash(), elsewhere.state_hash());
    }
    Ok(())
}

#[test]
fn a_mirror_that_is_ahead_takes_links_and_names_as_its_base_has_them() -> Result<(), Error> {
    let (mut server, [parent, ann, bob]) = crate::support::world_of();
    server.set_name(ann, "Ann")?;
    let base = server.snapshot()?;
    server.relate(bob, ChildOf, parent).and(server.relate(ann, DependsOn, bob))?;
    server.set_name(ann, "Chief")?;
    let mut mirror = World::new();
    mirror.restore(&server.snapshot()?)?;

    // Ann has her old name back, so the next delta from the base does not mention her.
    server.set_name(ann, "Ann").and(server.set_name(parent, "Chief"))?;
    let linked = server.snapshot()?;
    assert_eq!(mirror.snapshot_after(&base, &sent(&base, &linked))?.state_hash(), linked.state_hash());

    server.relate(parent, DependsOn, bob)?;
    mirror.restore(&server.snapshot()?)?;
    server.unrelate::<DependsOn>(ann, bob)?;
    let now = server.snapshot()?;
    assert_eq!(mirror.snapshot_after(&linked, &sent(&linked, &now))?.state_hash(), now.state_hash());
    Ok(())
}

#[test]
fn a_base_with_another_type_of_the_same_name_is_refused() -> Result<(), Error> {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(name = "A")]
    struct Namesake(i32);

    let [before, after] = [1, 2].map(|n| World::from_iter([A(n)]).snapshot().unwrap());
    let mut mirror = World::new();
    mirror.register::<Namesake>();
    assert!(matches!(mirror.snapshot_after(&before, &sent(&before, &after)), Err(Error::NameClash { .. })));
    Ok(())
}

#[test]
fn a_world_that_refuses_definitions_keeps_its_names_for_its_own_types() -> Result<(), Error> {
    let mut stranger = World::from_iter([()]);
    let fields = sinew::reflect::Fields::parse(r#"{"text": "string"}"#)?;
    stranger.define_component("A", &fields)?;
    stranger.insert_json("0v1".parse().unwrap(), "A", r#"{"text": "mine"}"#)?;
    let state = stranger.snapshot()?;
    let (delta, mut recorder) = (sent(&empty(), &state), sinew::Recorder::new(Vec::new())?);
    recorder.record(&state)?;
    let mut replay = sinew::Replay::from_bytes(recorder.into_inner())?;

    let mut wary = World::new();
    wary.accept_definitions(false);
    for outcome in [
        wary.apply_delta(&delta),
        wary.snapshot_after(&empty(), &delta).map(drop),
        wary.read_from(&saved(&stranger)[..]),
        replay.load(0, &mut wary),
    ] {
        assert!(matches!(outcome, Err(Error::Unregistered { .. })), "{outcome:?}");
    }
    let own = wary.spawn(A(1));
    assert_eq!(wary.get(own), Some(&A(1)));

    // What the program has defined itself still arrives.
    let mut modded = World::new();
    modded.accept_definitions(false);
    modded.define_component("A", &fields)?;
    modded.apply_delta(&delta)
}
