//! The derives compile wherever the user's own type does.

use sinew::prelude::*;

#[test]
fn field_types_may_share_names_with_what_the_derive_uses() -> Result<(), Error> {
    #[derive(Clone, PartialEq)]
    struct Kind(u8);
    #[derive(Clone, PartialEq)]
    struct ImplProbe;
    #[derive(Clone, PartialEq)]
    struct Descriptor;
    #[derive(Component, Clone)]
    struct Holder(Kind, ImplProbe, Descriptor);

    let mut world = World::new();
    let holder = world.spawn(Holder(Kind(1), ImplProbe, Descriptor));
    let before = world.snapshot()?;
    world.insert(holder, Holder(Kind(2), ImplProbe, Descriptor))?;
    assert!(before.diff(&world.snapshot()?).changed().eq([holder]));
    Ok(())
}

/// Each shape of type under each derive, inside a macro.
macro_rules! every_shape {
    (library = $library:path, name = $name:expr, field = $field:ty, $option:meta) => {
        #[derive(
            ::sinew::Component, ::sinew::Relation, ::sinew::Resource, ::sinew::Event, ::core::clone::Clone,
        )]
        #[component(crate = $library, name = $name, $option, requires(Unit = Unit))]
        #[relation(crate = $library, exclusive, acyclic)]
        #[resource(crate = "::sinew")]
        pub(crate) struct Named {
            pub(crate) r#gen: $field,
        }
        #[derive(::sinew::Component, ::core::clone::Clone)]
        pub(crate) struct Unit;
        #[derive(::sinew::Component)]
        pub(crate) enum Never {}
        #[derive(::sinew::Component)]
        pub(crate) enum One {
            Only($field),
        }
        #[derive(::sinew::Component)]
        pub(crate) struct Generic<T: $crate::hygiene::engine::Component, const N: usize>(pub(crate) [T; N]);
        #[derive(::sinew::Bundle)]
        #[bundle(crate = $crate::hygiene::engine)]
        pub(crate) struct Nothing;
        #[derive(::sinew::Bundle)]
        pub(crate) struct All<T>(pub(crate) Named, pub(crate) One, pub(crate) Nothing, pub(crate) T);
        #[derive(::sinew::QueryData)]
        #[query_data(crate = $library)]
        pub(crate) struct Terms<'a, T: $crate::hygiene::engine::Component> {
            pub(crate) r#gen: &'a mut Named,
            pub(crate) other: &'a T,
        }
        #[derive(::sinew::SystemParam)]
        #[system_param(crate = $library)]
        pub(crate) struct Parameters<'a>(pub(crate) ::sinew::Query<'a, Terms<'static, Unit>>);
    };
}

pub(crate) use sinew as engine;

mod forbidding {
    #![forbid(
        absolute_paths_not_starting_with_crate,
        dead_code,
        deprecated,
        elided_lifetimes_in_paths,
        explicit_outlives_requirements,
        non_local_definitions,
        nonstandard_style,
        redundant_imports,
        single_use_lifetimes,
        trivial_casts,
        unreachable_patterns,
        unsafe_code,
        unused,
        unused_import_braces,
        unused_lifetimes,
        unused_qualifications,
        unused_results
    )]
    every_shape!(library = crate::hygiene::engine, name = "Forbidding", field = u8, sparse);
}

#[allow(dead_code, non_camel_case_types, non_upper_case_globals, reason = "the names are only in the way")]
mod shadowing {
    #![no_implicit_prelude]
    macro_rules! decoys {
        ($($name:ident)*) => { $(struct $name;)* };
    }
    decoys!(bool Option Some None Send Sync Clone Drop Default T core sinew Lacks ImplProbe Kind);
    decoys!(left right left_0 right_0 by_field describe visitor sink source);
    every_shape!(library = ::sinew, name = "Shadowing", field = u8, no_inherit);
}

#[test]
fn forbidden_lints_shadowed_names_and_macros_change_nothing() {
    macro_rules! check {
        ($module:ident, $name:literal) => {{
            use $module::{All, Generic, Named, Never, Nothing, One, Parameters, Unit};
            let mut world = World::new();
            let entity = world.spawn(All(Named { r#gen: 1 }, One::Only(2), Nothing, Generic([Unit])));
            assert!(world.has::<Unit>(entity) && !world.has::<Never>(entity));
            let count = |mut all: Parameters<'_>| assert_eq!(all.0.single_mut().unwrap().r#gen.r#gen, 1);
            assert!(world.run_once(count).unwrap().is_clean());
            let All(named, One::Only(only), Nothing, Generic([Unit])) = world.remove(entity).unwrap();
            assert_eq!((named.r#gen, only, sinew::stable_name::<Named>()), (1, 2, $name));
        }};
    }
    check!(forbidding, "Forbidding");
    check!(shadowing, "Shadowing");
}

mod outdated {
    #![forbid(deprecated)]
    use sinew::prelude::*;

    #[deprecated]
    #[derive(Component, Relation, Resource, Event)]
    pub struct Chain(pub Option<Box<Chain>>);
    #[deprecated]
    #[derive(Component)]
    pub struct Unit;
    #[deprecated]
    #[derive(Component)]
    pub struct Held<T: Component>(#[deprecated] pub T);
    #[derive(Component)]
    pub enum Mode {
        #[deprecated]
        Old(u8),
        New {
            #[deprecated]
            speed: u8,
        },
    }
    #[deprecated]
    #[derive(Bundle)]
    pub struct Kit<T> {
        #[deprecated]
        pub mode: Mode,
        pub rest: T,
    }
    #[derive(Bundle)]
    pub struct Wrapped(#[deprecated] pub Mode);
}

#[test]
#[deny(deprecated)]
fn deprecated_types_and_fields_are_used_only_where_the_user_uses_them() {
    #[derive(Component)]
    struct Holder(#[expect(deprecated)] outdated::Chain);
    #[derive(Bundle)]
    struct Carrier(#[expect(deprecated)] outdated::Chain);
    #[allow(deprecated)]
    #[derive(Component)]
    #[component(requires(outdated::Unit = outdated::Unit))]
    struct Needy;

    #[allow(deprecated)]
    {
        use outdated::*;
        let mut world = World::new();
        let rest = (Holder(Chain(None)), Carrier(Chain(None)), Held(Needy), Needy);
        let entity = world.spawn(Kit { mode: Mode::Old(1), rest });
        assert!(world.has::<Unit>(entity));
        world.insert(entity, Wrapped(Mode::New { speed: 2 })).unwrap();
        assert!(matches!(world.get(entity), Some(Mode::New { speed: 2 })));
    }
}
