//! The stable names of generic types, and those that an application gives.

use crate::support::*;
use sinew::prelude::*;
use sinew::reflect::View;
use sinew::{Mutable, set_stable_name, stable_name};
use std::marker::PhantomData;

pub mod audio {
    #[derive(sinew::Component, sinew::Relation, sinew::Resource, sinew::Event, Clone, Debug, Default)]
    #[component(name = "audio.Source")]
    #[relation(name = "audio.Feeds")]
    #[resource(name = "audio.Main")]
    #[event(name = "audio.Started")]
    pub struct Source;
}

pub mod light {
    #[derive(sinew::Component, Clone, Debug, Default)]
    #[component(name = "light.Source")]
    pub struct Source;
}

#[derive(Component, Relation, Resource, Event, Clone, Debug, serde::Serialize, serde::Deserialize)]
#[component(clone, serde)]
#[relation(clone, serde)]
#[resource(clone, serde)]
#[event(clone, serde)]
pub struct Previous<T: Component>(pub u8, #[serde(skip)] PhantomData<T>);

pub fn previous<T: Component>(value: u8) -> Previous<T> {
    Previous(value, PhantomData)
}

#[test]
fn an_argument_goes_by_its_stable_name_however_it_is_bound() {
    trait Blend: Mutable {}
    impl Blend for audio::Source {}
    #[derive(Component)]
    #[component(name = "game.Mix")]
    struct Mix<T, U: Blend>(T, U)
    where
        T: Component;
    #[derive(Component)]
    struct Roles<L: Relation, R: Resource, E: Event, Any: ?Sized>(L, R, E, Box<Any>);
    use audio::Source;

    assert_eq!(stable_name::<Previous<A>>(), "Previous<A>");
    assert_eq!(stable_name::<Previous<Previous<light::Source>>>(), "Previous<Previous<light.Source>>");
    assert_eq!(stable_name::<Mix<light::Source, Source>>(), "game.Mix<light.Source, audio.Source>");
    assert_eq!(
        stable_name::<Roles<Source, Source, Source, [Source]>>(),
        "Roles<audio.Feeds, audio.Main, audio.Started, [Source]>"
    );
}

#[test]
fn constants_defaults_and_odd_types_keep_their_places() {
    #[derive(Component)]
    struct Odd<const C: char, F, T: Component = light::Source, const N: usize = 2>(F, [T; N]);
    type Knotty = fn((u8, Vec<A>), [u8; 2]) -> Option<B>;
    use audio::Source;

    assert_eq!(stable_name::<Odd<',', u8>>(), "Odd<',', u8>");
    assert_eq!(stable_name::<Odd<'>', u8, Source>>(), "Odd<'>', u8, audio.Source>");
    assert_eq!(stable_name::<Odd<'\'', u8, light::Source, 3>>(), r"Odd<'\'', u8, light.Source, 3>");
    assert_eq!(
        stable_name::<Odd<'(', Knotty, Source, 1>>(),
        "Odd<'(', fn((u8, Vec<A>), [u8; 2]) -> Option<B>, audio.Source, 1>"
    );

    struct Outer<T>(T);
    impl<T> Default for Outer<T>
    where
        T: From<&'static str>,
    {
        fn default() -> Self {
            #[derive(Component)]
            struct Inner<T: Component>(T);
            Outer(stable_name::<Inner<Source>>().into())
        }
    }
    assert_eq!(Outer::<&str>::default().0, "Inner<audio.Source>");
}

#[test]
fn a_former_name_resolves_while_one_type_fits_it() -> Result<(), Error> {
    let mut world = World::new();
    let entity = world.spawn(previous::<audio::Source>(1));
    world.relate(entity, previous::<audio::Source>(2), entity)?;
    let snapshot = world.snapshot()?;
    for view in [View::from(&world), View::from(&snapshot)] {
        for name in ["Previous<Source>", "Previous<audio.Source>"] {
            assert_eq!(view.query(&format!("{name:?}, ({name:?}, *)"))?.entities.len(), 1);
            assert!(view.get(entity, name).is_some() && view.sources(name, entity).eq([entity]));
        }
    }
    assert!(world.remove_by_stable_name(entity, "Previous<Source>"));

    world.insert(entity, (previous::<audio::Source>(1), previous::<light::Source>(2)))?;
    let both = ["Previous<audio.Source>", "Previous<light.Source>"];
    assert_mentions(View::from(&world).query("\"Previous<Source>\"").unwrap_err(), &both);
    assert!(View::from(&world).get(entity, "Previous<Source>").is_none());
    assert!(!world.remove_by_stable_name(entity, "Previous<Source>"));
    assert_mentions(&world.take_errors()[0], &both);
    Ok(())
}

#[test]
fn the_application_parts_two_types_as_the_clash_advises() -> Result<(), Error> {
    #[derive(Component)]
    struct Held<T>(T);
    #[derive(Component)]
    struct Kept<T>(T);
    let clash = panic_message(|| World::new().spawn((Held(audio::Source), Held(light::Source))));
    assert_mentions(clash, &["Held<Source>", "set_stable_name::<", "before its first use"]);

    set_stable_name::<Kept<light::Source>>("Lamp")?;
    let mut world = World::new();
    let entity = world.spawn((Kept(audio::Source), Kept(light::Source)));
    assert!(world.remove_by_stable_name(entity, "Kept<Source>") && world.has::<Kept<light::Source>>(entity));
    assert!(world.remove_by_stable_name(entity, "Lamp"));
    Ok(())
}

#[test]
fn a_given_name_holds_for_every_role_and_reaches_generic_types() -> Result<(), Error> {
    #[derive(Component, Resource, Clone)]
    struct Timer;
    set_stable_name::<Timer>("physics.Timer")?;
    assert_eq!(stable_name::<Previous<Timer>>(), "Previous<physics.Timer>");
    assert_eq!(World::new().resource::<Timer>().err(), Some(Error::MissingResource("physics.Timer")));
    set_stable_name::<Timer>("physics.Timer")
}

#[test]
fn a_name_that_comes_too_late_is_refused() {
    #[derive(Component)]
    struct Used;
    #[derive(Component)]
    struct Named;
    World::new().spawn(Used);
    assert_mentions(set_stable_name::<Used>("Late").unwrap_err(), &["Used", "Late", "before its first use"]);
    assert_mentions(set_stable_name::<Named>(" ").unwrap_err(), &["empty"]);
    set_stable_name::<Named>("First").unwrap();
    assert!(set_stable_name::<Named>("Second").is_err());
    assert_eq!([stable_name::<Used>(), stable_name::<Named>()], ["Used", "First"]);
    assert_mentions(set_stable_name::<Time>("Clock").unwrap_err(), &["library's own"]);
}
