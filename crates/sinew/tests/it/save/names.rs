//! Saves and edits that know a type by a former name.

use super::{json, refusal};
use crate::stable_names::{Previous, audio, light, previous};
use crate::support::assert_mentions;
use sinew::prelude::*;
use sinew::save::Value;

type Sound = Previous<audio::Source>;
type Lamp = Previous<light::Source>;

const OLD: &str = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Previous<Source>": [7]}}]}"#;

#[test]
fn a_former_name_loads_wherever_a_save_has_it() -> Result<(), Error> {
    let mut world = World::new();
    world.reader("hud").query::<(), Changed<Sound>>();
    assert_eq!(
        world.reader("hud").events::<Sound>().count() + world.reader("hud").removed::<Sound>().count(),
        0
    );
    let [kept, gone] = [1, 2].map(|value| world.spawn(previous::<audio::Source>(value)));
    world.despawn(gone)?;
    world.relate(kept, previous::<audio::Source>(3), kept)?;
    world.insert_resource(previous::<audio::Source>(4));
    world.send(previous::<audio::Source>(5));

    let new = json(&world);
    let old = new.replace("Previous<audio.Source>", "Previous<Source>");
    assert_ne!(old, new);
    world.clear();
    world.read_from(old.as_bytes())?;
    assert_eq!(json(&world), new);

    world.insert_json(kept, "Previous<Source>", "[8]")?;
    world.insert_resource_value("Previous<Source>", &Value::from_json("[9]")?)?;
    assert_eq!((world.get::<Sound>(kept).unwrap().0, world.resource::<Sound>()?.0), (8, 9));
    Ok(())
}

#[test]
fn an_ambiguous_one_is_refused_until_renamed_from_settles_it() -> Result<(), Error> {
    let mut world = World::new();
    let entity = world.spawn((previous::<audio::Source>(1), previous::<light::Source>(2)));
    let words = ["Previous<audio.Source>", "Previous<light.Source>", "renamed_from"];
    assert_mentions(refusal(&mut world, OLD), &words);
    assert_mentions(world.insert_json(entity, "Previous<Source>", "[8]").unwrap_err(), &words);

    world.register::<Lamp>().renamed_from("Previous<Source>");
    world.read_from(OLD.as_bytes())?;
    assert!(world.get::<Lamp>(entity).unwrap().0 == 7 && !world.has::<Sound>(entity));
    Ok(())
}

#[test]
fn migrations_run_on_what_a_former_name_holds() -> Result<(), Error> {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[component(version = 2)]
    struct Volume(u8);
    sinew::set_stable_name::<Volume>("audio.Volume")?;

    let mut world = World::new();
    world.register::<Volume>().migrate(1, |tenths: u8| tenths * 10);
    world.read_from(&br#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Volume": 7}}]}"#[..])?;
    assert_eq!(world.query::<&Volume>().single()?.0, 70);
    Ok(())
}

#[test]
fn a_name_that_has_passed_to_another_type_loads_by_the_age_of_the_save() -> Result<(), Error> {
    #[derive(Component, Clone)]
    #[component(name = "Hp")]
    struct Health;
    #[derive(Component, Clone)]
    #[component(name = "Horsepower")]
    struct Hp;

    let mut world = World::new();
    world.spawn((previous::<Health>(1), previous::<Hp>(2)));
    let new = json(&world);
    let old = new.replace("<Hp>", "<Health>").replace("<Horsepower>", "<Hp>");
    for save in [&old, &new] {
        world.read_from(save.as_bytes())?;
        assert_eq!(json(&world), new);
    }
    Ok(())
}
