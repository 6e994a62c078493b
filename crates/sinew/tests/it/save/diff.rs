//! A diff names every value that the checksum sees differ, and none that is unchanged.

use std::collections::HashMap;

use proptest::prelude::*;
use serde::Serialize;
use sinew::prelude::*;

use crate::property::check;

/// It has no `PartialEq`, and equal ones print in different orders.
#[derive(Clone, Debug, Serialize)]
struct Prices(HashMap<u8, f32>);

/// It has neither `PartialEq` nor `Debug`.
#[derive(Clone, Serialize)]
enum Opaque {
    Wide(f64),
    Narrow(Option<f32>),
}

macro_rules! holders {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Serialize)]
        struct $name(f32, Prices, Opaque);

        impl From<Seed> for $name {
            fn from([plain, price, opaque]: Seed) -> Self {
                let prices = Prices((0..8).map(|item| (item, FLOATS[price])).collect());
                let float = FLOATS[opaque];
                let opaque = if float == 1.0 { Opaque::Narrow(Some(float)) } else { Opaque::Wide(float.into()) };
                $name(FLOATS[plain], prices, opaque)
            }
        }
    )*};
}
holders! {
    #[derive(Component)]
    Dense;
    #[derive(Component)]
    #[component(sparse)]
    Scattered;
    #[derive(Relation)]
    Linked;
    #[derive(Resource)]
    Global;
}

/// The checksum tells the first three apart, and the NaNs from them but not from each other.
const FLOATS: [f32; 5] = [0.0, -0.0, 1.0, f32::NAN, -f32::NAN];
type Seed = [usize; 3];

fn write(world: &mut World, entity: Entity, [dense, scattered, linked, global]: [Seed; 4]) -> Snapshot {
    world.insert(entity, (Dense::from(dense), Scattered::from(scattered))).unwrap();
    world.relate(entity, Linked::from(linked), entity).unwrap();
    world.insert_resource(Global::from(global));
    world.snapshot().unwrap()
}

#[test]
fn a_diff_and_a_checksum_agree_on_every_kind_of_value() {
    let float = 0..FLOATS.len();
    let seeds = prop::array::uniform4(prop::array::uniform3(float.clone()));
    let edits = prop::collection::vec((0..4usize, 0..3usize, float), 0..3);
    check(300, (seeds, edits, prop::bool::ANY), |(old, edits, in_another_world)| {
        let mut new = old;
        edits.into_iter().for_each(|(holder, field, float)| new[holder][field] = float);
        let [mut ours, mut theirs] = [(); 2].map(|()| World::from_iter([()]));
        let entity = ours.entities().next().unwrap();
        let before = write(&mut ours, entity, old);
        let after = write(if in_another_world { &mut theirs } else { &mut ours }, entity, new);

        let hashed = |seed: Seed| seed.map(|float| float.min(3));
        let names = ["~Dense", "~Scattered", "~(Linked, *)", "~Global"];
        let expected: Vec<_> =
            (0..4).filter(|&at| hashed(old[at]) != hashed(new[at])).map(|at| names[at]).collect();
        let diff = before.diff(&after);
        let named: Vec<_> =
            diff.differences(entity).chain(diff.resources()).map(|it| it.to_string()).collect();
        assert_eq!(named, expected);
        assert_eq!(before.checksum() == after.checksum(), diff.is_empty());
    });
}

fn differs<T: Component>(old: T, new: T) -> bool {
    let [before, after] = [old, new].map(|value| World::from_iter([value]).snapshot().unwrap());
    !before.diff(&after).is_empty()
}

#[test]
fn partial_eq_still_counts_where_serde_is_blind() {
    #[derive(Component, Clone, Serialize)]
    struct Cached(f32, #[serde(skip)] u8);

    assert!(differs(Cached(0.0, 1), Cached(0.0, 2)) && differs(Cached(f32::NAN, 1), Cached(f32::NAN, 2)));
    assert!(!differs(Cached(f32::NAN, 1), Cached(f32::NAN, 1)));
}

#[test]
fn a_value_that_refuses_to_serialize_is_compared_by_its_fields() {
    #[derive(Component, Clone, Serialize)]
    enum Socket {
        #[serde(skip)]
        Open(u8),
    }

    assert!(differs(Socket::Open(1), Socket::Open(2)) && !differs(Socket::Open(1), Socket::Open(1)));
}
