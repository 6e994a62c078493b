//! Structs and variants of every shape gain and lose fields, wherever they are stored.

use std::collections::BTreeMap;
use std::fmt::Debug;

use proptest::prelude::any;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sinew::Format;
use sinew::prelude::*;

use super::{FORMATS, written};
use crate::property::{check, sequence};
use crate::support::assert_mentions;

/// A type that is `It` as a component, a relation, a resource and an event.
trait Stored: Component + Relation + Resource + Event + Clone + Debug + PartialEq {}
impl<T: Component + Relation + Resource + Event + Clone + Debug + PartialEq> Stored for T {}

macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Component, Relation, Resource, Event, Clone, Debug, PartialEq)]
        #[component(name = "It")]
        #[relation(name = "It")]
        #[resource(name = "It")]
        #[event(name = "It")]
        $item
    )*};
}

macro_rules! with_serde {
    ($($item:item)*) => { stored! { $(#[derive(Serialize, Deserialize)] $item)* } };
}

fn five<T: From<u8>>() -> T {
    T::from(5)
}

stored! {
    struct BareUnit;
    struct BareBraces {}
    struct BareParens();
}

with_serde! {
    struct Unit;
    struct Braces {}
    struct Parens();
    struct One(#[serde(default = "five")] u8);
    struct Two(#[serde(default = "five")] u8, #[serde(default = "five")] u8);
    struct Three(#[serde(default = "five")] u8, #[serde(default = "five")] u8, #[serde(default = "five")] u64);
    struct A { #[serde(default = "five")] a: u8 }
    struct BA { b: Option<u8>, #[serde(default = "five")] a: u64 }
}

/// Loads `old` as a `New` in every place and from both forms, which must all agree.
fn carried<Old: Stored, New: Stored>(old: Old) -> Result<New, String> {
    let mut before = World::new();
    let [first, second] = [(); 2].map(|()| before.spawn(old.clone()));
    before.relate(first, old.clone(), second).unwrap();
    before.insert_resource(old.clone());
    before.send(old);
    let [json, binary] = FORMATS.map(|format| {
        let mut after = World::new();
        after.register::<New>();
        after.register_relation::<New>();
        after.register_resource::<New>();
        after.register_event::<New>();
        after.read_from(&written(&before, format)[..]).map_err(|error| error.to_string())?;
        let new = after.get::<New>(first).unwrap().clone();
        assert_eq!(after.get::<New>(second), Some(&new));
        assert_eq!(after.relation::<New>(first, second), Some(&new));
        assert_eq!(after.resource::<New>().unwrap(), &new);
        assert!(after.reader("late").events::<New>().eq([&new]));
        Ok(new)
    });
    assert_eq!(json, binary);
    json
}

/// Loads `old` as a `New` that lies deep in a sparse component, and as the input of a migration.
fn carried_inside<Old, New>(old: Old) -> Result<New, String>
where
    Old: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    New: Clone + Serialize + DeserializeOwned + Send + Sync + 'static + Debug + PartialEq,
{
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(sparse, clone, serde)]
    struct Holder<T: Clone + Send + Sync + 'static> {
        items: Vec<(Option<T>, u8)>,
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(version = 2)]
    struct Printed(String);

    let mut before = World::new();
    let entity = before.spawn(Holder { items: vec![(Some(old.clone()), 1), (None, 2), (Some(old), 3)] });
    let name = sinew::reflect::View::from(&before).components(entity)[0].0;
    let [json, binary] = FORMATS.map(|format| {
        let (file, mut after, mut migrated) = (written(&before, format), World::new(), World::new());
        after.register::<Holder<New>>().renamed_from(name);
        after.read_from(&file[..]).map_err(|error| error.to_string())?;
        let items = &after.get::<Holder<New>>(entity).unwrap().items;
        let new = items[0].0.clone();
        assert_eq!(items, &[(new.clone(), 1), (None, 2), (new.clone(), 3)]);

        let print = |old: Holder<New>| format!("{:?}", old.items);
        migrated.register::<Printed>().renamed_from(name).migrate(1, print);
        migrated.read_from(&file[..]).unwrap();
        assert_eq!(migrated.get::<Printed>(entity).unwrap().0, format!("{items:?}"));
        Ok(new.unwrap())
    });
    assert_eq!(json, binary);
    json
}

/// Each value on the left must load as each on the right.
macro_rules! loads {
    ($how:ident: $([$($old:expr),*] => $new:tt;)*) => { $($(loads!($how, $old, $new);)*)* };
    ($how:ident, $old:expr, [$($new:expr),*]) => {
        $(assert_eq!($how($old), Ok($new), "from {}", stringify!($old));)*
    };
}

macro_rules! every_change {
    ($how:ident) => {
        loads! { $how:
            [Unit, Braces {}, Parens()] => [Unit, Braces {}, Parens()];
            [Unit, Braces {}, Parens()] => [One(5), Two(5, 5), A { a: 5 }, BA { b: None, a: 5 }];
            [One(7), Two(7, 8), A { a: 7 }] => [Unit, Braces {}, Parens()];
            [One(7)] => [Two(7, 5), Three(7, 5, 5)];
            [Two(7, 8)] => [One(7), Three(7, 8, 5)];
            [Three(7, 8, 9)] => [One(7), Two(7, 8)];
            [A { a: 7 }] => [BA { b: None, a: 7 }];
            [BA { b: Some(1), a: 7 }] => [A { a: 7 }];
        }
    };
}

#[test]
fn a_stored_struct_of_any_shape_gains_and_loses_fields() {
    every_change!(carried);
    loads! { carried:
        [BareUnit, BareBraces {}, BareParens()] => [BareUnit, Braces {}, One(5), Two(5, 5), A { a: 5 }];
        [Unit, One(7), Two(7, 8), A { a: 7 }] => [BareUnit, BareBraces {}, BareParens()];
    }
}

/// One release's definition of `It`, with the type erased so that a property can choose among them.
struct Release {
    /// Positions or names.
    fields: &'static [&'static str],
    /// Opens the last release's save, if there is one, and then writes these numbers to the fields that it says.
    /// Returns the fields as they were loaded in each place, and a new save.
    play: fn(Option<&[u8]>, &[Option<u8>], Format) -> Played,
}

type Played = (Vec<Vec<u64>>, Vec<u8>);

macro_rules! release {
    ($type:ident { $($field:tt),* }) => {
        Release {
            fields: &[$(stringify!($field)),*],
            play: |file, edits, format| {
                let read = |_it: &$type| vec![$(u64::from(_it.$field)),*];
                let edit = |_it: &mut $type| {
                    let mut _edits = edits.iter();
                    $(_it.$field = _edits.next().unwrap().map_or(_it.$field, From::from);)*
                };
                play($type { $($field: five()),* }, file, read, edit, format)
            },
        }
    };
}

fn play<It: Stored>(
    fresh: It,
    file: Option<&[u8]>,
    read: impl Fn(&It) -> Vec<u64>,
    edit: impl Fn(&mut It),
    format: Format,
) -> Played {
    let store = |it: It| {
        let mut world = World::new();
        let holder = world.spawn(it.clone());
        world.relate(holder, it.clone(), holder).unwrap();
        world.insert_resource(it.clone());
        world.send(it);
        (world, holder)
    };
    let (mut world, holder) = store(fresh);
    if let Some(file) = file {
        world.read_from(file).unwrap();
    }
    let mut it = world.get::<It>(holder).unwrap().clone();
    let mut loaded =
        vec![read(&it), read(world.relation(holder, holder).unwrap()), read(world.resource().unwrap())];
    loaded.extend(world.reader("late").events::<It>().map(&read));
    edit(&mut it);
    (loaded, written(&store(it).0, format))
}

#[test]
fn a_field_keeps_its_value_through_any_run_of_releases_that_have_it() {
    with_serde! {
        struct B { #[serde(default = "five")] b: u16 }
        struct Cba {
            #[serde(default = "five")] c: u8,
            #[serde(default = "five")] b: u8,
            #[serde(default = "five")] a: u32,
        }
    }
    let releases = [
        release!(BareUnit {}),
        release!(Unit {}),
        release!(Braces {}),
        release!(Parens {}),
        release!(One { 0 }),
        release!(Two { 0, 1 }),
        release!(Three { 0, 1, 2 }),
        release!(A { a }),
        release!(B { b }),
        release!(Cba { c, b, a }),
    ];
    let turn = (0..releases.len(), any::<[Option<u8>; 3]>(), 0..FORMATS.len());
    check(40, sequence(turn, 12), |turns| {
        let (mut file, mut saved) = (None::<Vec<u8>>, BTreeMap::<&str, u64>::new());
        for (release, edits, format) in turns {
            let Release { fields, play } = releases[release];
            // Between positions and names, the manual asks for a migration.
            let is_tuple = |field: &&str| field.parse::<u8>().is_ok();
            if fields
                .first()
                .zip(saved.keys().next())
                .is_some_and(|(new, old)| is_tuple(new) != is_tuple(old))
            {
                continue;
            }
            let expected: Vec<u64> =
                fields.iter().map(|field| saved.get(field).copied().unwrap_or(5)).collect();
            let (loaded, next) = play(file.as_deref(), &edits, FORMATS[format]);
            assert_eq!(loaded, vec![expected.clone(); 4]);
            let edited = expected.into_iter().zip(edits).map(|(old, edit)| edit.map_or(old, u64::from));
            (file, saved) = (Some(next), fields.iter().copied().zip(edited).collect());
        }
    });
}

#[test]
fn a_struct_inside_another_gains_and_loses_fields() {
    every_change!(carried_inside);
}

#[test]
fn so_does_a_variant() {
    with_serde! {
        enum Unit { V }
        enum Braces { V {} }
        enum Parens { V() }
        enum Maybe { V(Option<u8>) }
        enum One { V(u8), Same(Vec<u8>) }
        enum Two { V(#[serde(default = "five")] u8, #[serde(default = "five")] u8) }
        enum Three { V(u8, u8, #[serde(default = "five")] u64) }
        enum Named { V { #[serde(default = "five")] a: u8, b: Option<u8> } }
    }
    loads! { carried_inside:
        [Unit::V, Braces::V {}, Parens::V()] => [Unit::V, Braces::V {}, Parens::V(), Maybe::V(None)];
        [Unit::V, Braces::V {}, Parens::V()] => [Two::V(5, 5), Named::V { a: 5, b: None }];
        [One::V(7), Two::V(7, 8), Named::V { a: 7, b: None }] => [Unit::V, Braces::V {}, Parens::V()];
        [One::V(7)] => [Two::V(7, 5)];
        [Two::V(7, 8)] => [One::V(7), Three::V(7, 8, 5)];
        [Three::V(7, 8, 9)] => [One::V(7), Two::V(7, 8)];
    }
    loads! { carried: [Unit::V] => [Two::V(5, 5), Named::V { a: 5, b: None }]; [Two::V(7, 8)] => [Unit::V]; }
    assert_mentions(carried::<_, One>(Unit::V).unwrap_err(), &["\"V\"", "no default", "migration"]);
}

#[test]
fn a_field_that_looks_like_a_struct_is_told_from_one() {
    fn three() -> Option<u8> {
        Some(3)
    }
    with_serde! {
        struct List(Vec<u8>);
        struct ListAnd(Vec<u8>, #[serde(default = "five")] u8);
        struct Maybe(#[serde(default = "three")] Option<u8>);
        struct MaybeAnd(#[serde(default = "three")] Option<u8>, #[serde(default = "five")] u8);
        struct Wraps(A);
        struct WrapsAnd(BA, #[serde(default = "five")] u8);
        struct Nested(One);
        struct NestedAnd(Two, #[serde(default = "five")] u8);
        struct Flat { #[serde(flatten)] rest: BTreeMap<String, u8> }
        struct Before(Unit, One, Three, One);
        struct After(A, Three, Two, Parens, #[serde(default = "five")] u8);
    }
    for list in [vec![], vec![1], vec![1, 2], vec![1, 2, 3]] {
        loads! { carried: [List(list.clone())] => [ListAnd(list.clone(), 5)]; }
        loads! { carried: [ListAnd(list.clone(), 9)] => [List(list.clone())]; }
    }
    loads! { carried:
        [Maybe(None)] => [MaybeAnd(None, 5)];
        [Unit] => [Maybe(Some(3)), MaybeAnd(Some(3), 5), Flat { rest: BTreeMap::new() }];
        [Wraps(A { a: 7 })] => [WrapsAnd(BA { b: None, a: 7 }, 5)];
        [Nested(One(7))] => [NestedAnd(Two(7, 5), 5)];
        [Before(Unit, One(1), Three(2, 3, 4), One(6))] => [After(A { a: 5 }, Three(1, 5, 5), Two(2, 3), Parens(), 5)];
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused() {
    with_serde! {
        struct Pair(Two);
        struct PairAnd(Two, #[serde(default)] u8);
        struct Needs { a: u8 }
        struct NeedsTwo(u8, u8);
        #[serde(deny_unknown_fields)]
        struct Closed {}
        struct Wide(Vec<Vec<u16>>);
        struct Narrow(Vec<Vec<u8>>);
    }
    // `[1, 2]` is `PairAnd(Two(1, 2), 0)`, or `PairAnd(Two(1, 5), 2)` if it was `Two` that grew.
    let ambiguous = carried::<_, PairAnd>(Pair(Two(1, 2))).unwrap_err();
    assert_mentions(ambiguous, &["It of entity 0v1", "[1, 2]", "more than one way", "migration"]);
    assert_mentions(carried::<_, Needs>(Unit).unwrap_err(), &["missing field `a`"]);
    assert_mentions(carried::<_, NeedsTwo>(One(1)).unwrap_err(), &["NeedsTwo with 2 elements"]);
    assert_mentions(carried::<_, Closed>(A { a: 1 }).unwrap_err(), &["unknown field `a`"]);
    assert_mentions(carried::<_, Narrow>(Wide(vec![vec![], vec![300]])).unwrap_err(), &["[1][0]", "300"]);

    // Typed text is of today's types, so nothing in it is dropped.
    let mut world = World::new();
    let entity = world.spawn(Two(1, 2));
    assert_mentions(world.insert_json(entity, "It", "[3, 4, 5]").unwrap_err(), &["expected 2 items"]);
}
