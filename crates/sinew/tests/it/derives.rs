//! What the derives accept, and what their options do.
#![forbid(unsafe_code)]

use crate::support::*;
use sinew::prelude::*;
use sinew::stable_name;

#[test]
fn fields_and_options_may_use_any_type_name() {
    #[derive(Component, Clone, Debug, Default, PartialEq)]
    struct Kind(u8);
    #[derive(Clone, Debug, PartialEq)]
    struct ImplProbe;
    #[derive(Clone, Debug, PartialEq)]
    struct Descriptor;
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(requires(Kind = Kind(7)))]
    struct Item(Kind, ImplProbe, Descriptor);

    let mut world = World::new();
    let item = world.spawn(Item(Kind(1), ImplProbe, Descriptor));
    assert_eq!(world.get::<Kind>(item), Some(&Kind(7)));
}

#[test]
fn each_instance_of_a_generic_type_is_a_component_of_its_own() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    struct Held<T>(T);
    #[derive(Component, Debug, PartialEq)]
    #[component(sparse)]
    struct Slots<const N: usize>([u8; N]);

    let mut world = World::new();
    let entity = world.spawn((Held(1_u8), Held(String::from("two"))));
    let snapshot = world.snapshot().unwrap();
    world.insert(entity, (Slots([3]), Slots([4, 5]))).unwrap();
    assert_eq!(world.get::<Held<u8>>(entity), Some(&Held(1)));
    assert_eq!(world.get::<Held<u16>>(entity), None);
    assert_eq!(world.remove::<Slots<2>>(entity), Some(Slots([4, 5])));
    assert_eq!(snapshot.components(entity), ["Held<String>", "Held<u8>"]);
    assert_eq!(stable_name::<Slots<1>>(), "Slots<1>");
}

#[test]
fn enums_and_packed_structs_are_components() {
    #[derive(Component, Clone, Debug, PartialEq)]
    enum Mood {
        Calm,
        Angry { at: Entity },
    }
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Packed(u8, u64);

    let mut world = World::new();
    let first = world.spawn((Mood::Calm, Packed(1, 2)));
    let second = world.spawn((Mood::Angry { at: first }, Packed(3, 4)));
    assert_eq!(world.remove::<(Mood, Packed)>(second), Some((Mood::Angry { at: first }, Packed(3, 4))));
}

#[test]
fn derived_bundles_nest_and_come_back_whole() {
    #[derive(Bundle, Debug, PartialEq)]
    struct Pair<T>(A, T);
    #[derive(Bundle, Debug, PartialEq)]
    struct Unit {
        pair: Pair<B>,
        rest: (Sparse, Tag),
    }
    let unit = || Unit { pair: Pair(A(1), B(2)), rest: (Sparse(3), Tag) };

    let mut world = World::new();
    let entity = world.spawn((unit(), C(4)));
    assert_eq!(world.query::<(&A, &B, &Sparse, &C)>().single(), Ok((&A(1), &B(2), &Sparse(3), &C(4))));
    assert_eq!(world.remove::<Unit>(entity), Some(unit()));
    assert!(world.has::<C>(entity) && !world.has::<A>(entity) && !world.has::<Sparse>(entity));
}

#[test]
fn an_immutable_component_changes_by_insert() {
    #[derive(Component, Debug, PartialEq)]
    #[component(immutable)]
    struct Team(u8);

    let mut world = World::new();
    let entity = world.spawn(Team(1));
    world.reader("watch").query::<(), Changed<Team>>();
    world.insert(entity, Team(2)).unwrap();
    assert_eq!(world.reader("watch").query::<&Team, Changed<Team>>().single(), Ok(&Team(2)));
}

#[test]
fn requirements_are_added_where_missing_to_any_depth() {
    #[derive(Component, Default)]
    #[component(requires(A = A(5), Sparse, Hero))]
    struct Body;
    #[derive(Component, Default)]
    #[component(requires(Body))]
    struct Hero;

    let mut world = World::new();
    let (bare, given, later) = (world.spawn(Hero), world.spawn((Hero, A(1))), world.spawn(A(2)));
    world.insert(later, Hero).unwrap();
    let batch = world.spawn_batch([Body])[0];
    let values = [bare, given, later, batch].map(|entity| world.get::<A>(entity).unwrap().0);
    assert_eq!(values, [5, 1, 2, 5]);
    assert_eq!(world.query::<(&Hero, &Body, &Sparse)>().len(), 4);
}

#[test]
fn members_of_a_set_replace_each_other() {
    #[derive(Component)]
    #[component(one_of = "gait")]
    struct Walking;
    #[derive(Component)]
    #[component(one_of = "gait", sparse)]
    struct Running;

    let mut world = World::new();
    let entity = world.spawn((Walking, A(1)));
    world.insert(entity, Running).unwrap();
    assert!(world.has::<Running>(entity) && !world.has::<Walking>(entity));
    world.insert(entity, Walking).unwrap();
    assert!(world.has::<Walking>(entity) && !world.has::<Running>(entity));
    assert_mentions(panic_message(|| world.spawn((Walking, Running))), &["Walking", "Running", "keep one"]);
    assert_eq!(world.len(), 1);
}

#[test]
fn two_types_with_one_stable_name_are_refused_before_anything_changes() {
    #[derive(Component)]
    #[component(name = "A")]
    struct Impostor;
    #[derive(Component)]
    #[component(name = "A", sparse)]
    struct SparseImpostor;

    let mut world = World::new();
    let entity = world.spawn(A(1));
    for message in [
        panic_message(|| world.spawn((B(1), Impostor))),
        panic_message(|| world.insert(entity, (B(1), Impostor))),
        panic_message(|| world.insert(entity, (B(1), SparseImpostor))),
    ] {
        assert_mentions(message, &["support::A", "Impostor", "name = "]);
    }
    assert!(world.len() == 1 && !world.has::<B>(entity));
}

#[test]
fn one_type_can_play_several_roles() {
    #[derive(Component, Resource, Event, Relation, Debug, PartialEq)]
    struct Many(u8);

    let mut world = World::new();
    let entity = world.spawn(Many(1));
    world.insert_resource(Many(2));
    world.send(Many(3));
    world.relate(entity, Many(4), entity).unwrap();
    assert_eq!((world.get::<Many>(entity), world.resource::<Many>()), (Some(&Many(1)), Ok(&Many(2))));
    assert_eq!(world.relation::<Many>(entity, entity), Some(&Many(4)));
    assert!(world.reader("me").events::<Many>().eq([&Many(3)]));
}
