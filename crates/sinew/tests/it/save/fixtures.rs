//! Files of each format version must load for ever.

use sinew::prelude::*;

use super::sample::{
    self, BINARY, BINARY_V2, Census, Health, Hero, JSON, JSON_V2, Ledger, Mind, Oddities, Owes, Pack,
    Poisoned, Position, Shout,
};
use super::{converted, json, written};

#[test]
fn each_version_loads_in_both_forms() -> Result<(), Error> {
    let [hero, orc, ghost, wolf, sword] =
        ["1v1", "2v1", "3v1", "4v1", "5v1"].map(|id| id.parse::<Entity>().unwrap());
    for file in [JSON.as_bytes(), BINARY, JSON_V2.as_bytes(), BINARY_V2] {
        let mut world = sample::blank_world_v2();
        world.read_from(file)?;
        assert_eq!(world.entities().collect::<Vec<_>>(), [hero, orc, wolf, sword]);
        assert_eq!(world.get::<Position>(hero), Some(&Position { x: 1.5, y: 0.1 }));
        assert!(world.has::<Hero>(hero) && world.get::<Health>(orc) == Some(&Health(2)));
        assert_eq!(world.lookup("Hero.Sting"), Some(sword));
        assert_eq!([wolf, orc].map(|sick| world.get(sick)), [Some(&Poisoned(2)), Some(&Poisoned(1))]);
        assert_eq!(world.targets::<Owes>(orc).collect::<Vec<_>>(), [wolf, hero]);
        assert_eq!(
            world.relations::<Owes>().links_to(hero).collect::<Vec<_>>(),
            [(wolf, &Owes(7)), (orc, &Owes(30))]
        );

        // NaN, infinities, -0.0 and wide integers come back exactly.
        assert_eq!(format!("{:?}", world.resource::<Oddities>()?), format!("{:?}", sample::oddities()));

        assert_eq!(
            world.reader("ears").events::<Shout>().collect::<Vec<_>>(),
            [&Shout("Who goes there?".into())]
        );
        assert_eq!(
            world.reader("hud").query::<Entity, Changed<Health>>().into_iter().collect::<Vec<_>>(),
            [orc]
        );
        assert_eq!(world.reader("hud").removed::<Health>().collect::<Vec<_>>(), [ghost]);

        // A live handle names the same entity, and a dangling one stays dead when its slot is reused.
        world.despawn(sword)?;
        assert_eq!([(); 4].map(|()| world.spawn(()).to_string()), ["5v3", "6v2", "3v2", "7v1"]);
        assert_eq!(world.get::<Mind>(wolf), Some(&Mind::Hunting { prey: hero, grudge: ghost }));
        assert!(world.contains(hero) && !world.contains(ghost));
    }
    Ok(())
}

#[test]
fn what_version_2_adds_loads_in_both_forms() -> Result<(), Error> {
    for file in [JSON_V2.as_bytes(), BINARY_V2] {
        let mut world = sample::blank_world_v2();
        world.read_from(file)?;
        let packs = ["1v1", "2v1"].map(|id| world.get::<Pack>(id.parse().unwrap()).cloned());
        assert_eq!(packs, sample::packs().map(Some));
        let ledgers = ["2v1", "1v1"].map(|id| world.get::<Ledger>(id.parse().unwrap()).cloned());
        assert_eq!(ledgers, sample::ledgers().map(Some));
        assert_eq!(world.resource::<Census>()?, &sample::census());
        assert_eq!(world.checksum()?, sample::whole_world_v2()?.checksum()?);
        assert_eq!(world.state_hash()?, sample::whole_world_v2()?.state_hash()?);
    }
    Ok(())
}

#[test]
fn version_2_has_every_key_of_the_format() {
    let keys = "sinew versions definitions tags resources entities sparse relations free retired revived events removals \
                changes symmetric options rank expiring added changed";
    for key in keys.split_whitespace() {
        assert!(JSON_V2.contains(&format!("{key:?}")), "{key}");
    }
}

#[test]
fn json_with_nothing_new_is_still_written_as_version_1() -> Result<(), Error> {
    let world = sample::world()?;
    assert_eq!(json(&world), JSON);
    assert_eq!(converted(BINARY, Format::Json), JSON.as_bytes());
    assert_eq!(converted(BINARY, Format::Binary), written(&world, Format::Binary));
    Ok(())
}

/// `SINEW_FIXTURES=overwrite` records new files, which is right only until version 2 is released.
#[test]
fn what_is_written_today_is_version_2() -> Result<(), Error> {
    let world = sample::whole_world_v2()?;
    if std::env::var("SINEW_FIXTURES").is_ok_and(|order| order == "overwrite") {
        let path = |name| format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        world.save(path("v2.json"))?;
        world.save(path("v2.sav"))?;
    }
    assert_eq!(json(&world), JSON_V2);
    assert_eq!(written(&world, Format::Binary), BINARY_V2);
    assert_eq!(converted(JSON_V2.as_bytes(), Format::Binary), BINARY_V2);
    assert_eq!(converted(BINARY_V2, Format::Json), JSON_V2.as_bytes());
    Ok(())
}
