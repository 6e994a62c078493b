use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::{PackedValues, Packer, Shape, Unpacker, pack_encoded};
use crate::codec::wire::{Wire, pack_handles, put_number, unpack_handles};
use crate::codec::{EncodedValues, SharedBytes};
use crate::entity::Entity;

fn spelled<T: Serialize>(values: &[T]) -> EncodedValues {
    EncodedValues::encode(values, |out, value| value.serialize(out).unwrap())
}

fn quickly<T: Serialize>(values: &[T]) -> Option<PackedValues> {
    let feed =
        &mut |to: &mut Packer, only: Option<usize>| to.write(only.map_or(values, |row| &values[row..=row]));
    Some(Packer::run(values.len(), feed)?.0)
}

fn unpacked<T: DeserializeOwned>(packed: &PackedValues) -> Option<Vec<T>> {
    let mut from = Unpacker::new(packed);
    let mut values = Vec::new();
    while values.len() < packed.len {
        values.push(from.read(|place| T::deserialize(place)).ok()?);
        let left = packed.len - values.len();
        from.with_tape::<T>(|flat| values.extend((0..left).map_while(|_| flat.read().ok())));
    }
    from.is_at_end().then_some(values)
}

/// Checks that every way in and out agrees, and gives the size of the packed values.
#[track_caller]
fn size<T: Serialize + DeserializeOwned + PartialEq + Debug>(values: impl IntoIterator<Item = T>) -> usize {
    let values = Vec::from_iter(values);
    let (packed, spelled) = (quickly(&values).expect("it packs"), spelled(&values));
    let slowly = pack_encoded(&spelled).unwrap();
    assert_eq!((packed.shape.bytes(), &*packed.bytes), (slowly.shape.bytes(), &*slowly.bytes));
    packed.check().unwrap();
    assert_eq!(unpacked::<T>(&packed).expect("it unpacks"), values);
    assert_eq!(packed.spell().finish().cursor().rest, spelled.cursor().rest);
    packed.bytes.len()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Idle,
    Guard,
    Go(Point),
    Chase { prey: Entity },
    Trade(u8, String),
    Stock(BTreeMap<Option<i8>, BTreeMap<char, bool>>),
    Queue { orders: Vec<Order>, repeats: Option<i16> },
}

fn order(rng: &mut fastrand::Rng, depth: u8) -> Order {
    match rng.u8(..6 + depth.min(1)) {
        0 => Order::Idle,
        1 => Order::Guard,
        2 => Order::Go(Point { x: rng.f32(), y: -0.0 }),
        3 => Order::Chase { prey: Entity::new(rng.u32(..), rng.u32(1..)) },
        4 => Order::Trade(rng.u8(..), "é".repeat(rng.usize(..18))),
        5 => {
            let shelf = |rng: &mut fastrand::Rng| {
                (0..rng.u8(..3)).map(|_| (rng.char('a'..'c'), rng.bool())).collect()
            };
            Order::Stock((0..rng.u8(..3)).map(|_| (rng.bool().then(|| rng.i8(..)), shelf(rng))).collect())
        }
        _ => Order::Queue {
            orders: (0..rng.u8(..3)).map(|_| order(rng, depth - 1)).collect(),
            repeats: rng.bool().then(|| rng.i16(-3..300)),
        },
    }
}

#[test]
fn what_values_share_takes_no_bytes() {
    assert_eq!(size(vec![Point { x: 1.0, y: 0.1 }; 100]), 800);
    assert_eq!(size(vec![[[0.5f32; 4]; 4]; 10]), 640);
    assert_eq!(size((0..100).map(|at| if at % 3 == 0 { Order::Idle } else { Order::Guard })), 100);
    assert_eq!(size(vec![Some(7u64); 100]), 100);
    assert_eq!(size(vec![0.1f64; 100]), 400);
    assert_eq!(size([vec![200u8; 100]]), 101);
    assert_eq!(size([(); 3]), 3);
}

#[test]
fn a_late_surprise_widens_the_shape() {
    for usual in [1, 16, 17, 600] {
        let then = |last: i64| (0..usual).map(|_| 5).chain([last]);
        assert_eq!(size(then(-1)), usual + 1);
        assert_eq!(size(then(256)), usual + 2);
        assert_eq!(size(then(9).map(|number| (number == 5).then_some(true))), 2 * usual + 1);
        assert_eq!(size(then(3).map(|len| vec![1u8; len as usize])), 6 * usual + 4);
        assert_eq!(size(then(3).map(|number| 1.0 / number as f64)), 8 * usual + 8);
        assert_eq!(size(then(40).map(|len| "a".repeat(len as usize))), 6 * usual + 41);
    }
}

#[test]
fn flat_values_pack_as_any_others_do() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Unit {
        at: Point,
        hit_points: i32,
        stock: [u64; 2],
        target: Entity,
        is_awake: bool,
        mass: f64,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Lone {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        level: Option<u8>,
    }
    for seed in 0..40 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        // Each field widens at a row of its own, or never.
        let turns: [usize; 4] = std::array::from_fn(|_| rng.usize(..900));
        size((0..rng.usize(1..700)).map(|row| Unit {
            at: Point { x: rng.f32(), y: -0.0 },
            hit_points: if row < turns[0] { rng.i32(0..256) } else { rng.i32(..) },
            stock: [
                if row == turns[1] { u64::MAX } else { 255 },
                if row < turns[2] { 0 } else { rng.u64(..) >> 30 },
            ],
            target: Entity::new(rng.u32(..), rng.u32(1..)),
            is_awake: rng.bool(),
            mass: if row < turns[3] { 0.5 } else { rng.f64() },
        }));
        let lone: Vec<_> = (0..100).map(|row| Lone { level: (row != turns[0] % 100).then_some(7) }).collect();
        assert_eq!(quickly(&lone).unwrap().spell().finish().cursor().rest, spelled(&lone).cursor().rest);
    }
}

#[test]
fn a_field_that_is_swapped_for_another_leaves_the_tape() {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Either {
        Left { x: f32, y: f32 },
        Right { x: f32, z: f32 },
    }
    let either =
        |row| if row == 50 { Either::Right { x: 0.0, z: 1.0 } } else { Either::Left { x: 0.0, y: 1.0 } };
    assert!(quickly(&Vec::from_iter((0..50).map(either))).is_some());
    assert!(quickly(&Vec::from_iter((0..99).map(either))).is_none());
}

#[test]
fn random_values_pack_alike_with_and_without_their_type() {
    for seed in 0..60 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        size((0..rng.usize(1..200)).map(|_| order(rng, 2)));
    }
}

#[test]
fn a_map_is_a_record_until_its_keys_vary() {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    enum Ore {
        Tin,
        Gold,
    }
    let alike = BTreeMap::from([(Ore::Tin, 1u8), (Ore::Gold, 2)]);
    assert_eq!(size(vec![alike; 100]), 200);
    assert_eq!(size(vec![BTreeMap::from([(7u32, 1u8)]); 100]), 300);
    assert_eq!(size([BTreeMap::from([((1u8, 2u8), Entity::new(3, 1))]), BTreeMap::new()]), 6);
    for odd in [0, 1, 50, 299] {
        let map = |row| BTreeMap::from([(if row == odd { 'a' } else { 'b' }, 1u8), ('z', 2)]);
        assert_eq!(size((0..300).map(map)), 1500);
        assert_eq!(size((0..300).map(|row| (row != 7).then(|| map(row)))), 299 * 6 + 1);
    }
    // More keys than a choice or a struct can have.
    assert_eq!(size((100..400).map(|key| BTreeMap::from([(key.to_string(), 1u8)]))), 1800);
    assert_eq!(size([BTreeMap::from_iter((100..400).map(|key| (key.to_string(), 1u8)))]), 1502);
}

#[test]
fn a_struct_among_maps_is_left_to_its_encoded_values() {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Either {
        Map(BTreeMap<u8, f32>),
        Struct(Point),
    }
    let mut values = [Either::Map([(1, 1.0)].into()), Either::Struct(Point { x: 1.0, y: 2.0 })];
    for _ in 0..2 {
        assert!(quickly(&values).is_none());
        let packed = pack_encoded(&spelled(&values)).unwrap();
        assert_eq!(packed.spell().finish().cursor().rest, spelled(&values).cursor().rest);
        values.reverse();
    }
}

#[test]
fn floats_of_either_width_share_a_tape() {
    assert_eq!(size((0..300).map(|row| (row as f32, row as f64 / 10.0, row as f64 / 7.0))), 300 * 16);
    assert_eq!(size((0..300).map(|row| (0.1f32, if row == 200 { 1.0 / 3.0 } else { 0.25 }))), 300 * 12);
    assert!(unpacked::<f32>(&quickly(&[1.0 / 3.0; 20]).unwrap()).is_none());
}

#[test]
fn values_with_little_in_common_are_not_packed() {
    for values in [
        spelled(&[u128::MAX]),
        spelled(&[i128::from(u64::MAX), -1]),
        spelled(&[Some(None::<u8>)]),
        spelled(&[BTreeMap::from([("long".repeat(30), 1)])]),
    ] {
        assert!(pack_encoded(&values).is_none(), "{:?}", values.get(0));
    }
    assert!(quickly(&[Some(())]).is_none() && quickly(&[BTreeMap::from([(1u128, 1)])]).is_none());
}

#[test]
fn a_type_that_differs_or_hides_an_error_is_not_unpacked() {
    #[derive(Deserialize)]
    #[expect(dead_code)]
    struct Swapped {
        y: f32,
        x: f32,
    }
    struct Forgiving;
    impl<'de> Deserialize<'de> for Forgiving {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            _ = <(u8, bool)>::deserialize(from);
            Ok(Forgiving)
        }
    }
    struct Blind;
    impl<'de> Deserialize<'de> for Blind {
        fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            Ok(Blind)
        }
    }
    #[derive(Deserialize)]
    #[expect(dead_code)]
    struct Endless(Option<Box<Endless>>);

    assert!(unpacked::<Swapped>(&quickly(&[Point { x: 1.0, y: 2.0 }]).unwrap()).is_none());
    let pairs = quickly(&[(1u8, 2u8), (3, 4)]).unwrap();
    let fails = [
        Unpacker::new(&pairs).read(|place| Forgiving::deserialize(place)).is_err(),
        Unpacker::new(&pairs).read(|place| <(Blind, u8)>::deserialize(place)).is_err(),
        Unpacker::new(&pairs).read(|place| <(u8,)>::deserialize(place)).is_err(),
        Unpacker::new(&pairs).read(|place| Endless::deserialize(place)).is_err(),
    ];
    assert_eq!(fails, [true; 4]);
}

#[test]
fn whatever_passes_the_check_can_be_spelled_and_agrees_with_the_type() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let packed = quickly(&Vec::from_iter((0..12).map(|_| order(rng, 1)))).unwrap();
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut parts = [packed.shape.bytes().to_vec(), packed.bytes.to_vec()];
        let part = &mut parts[rng.usize(..2)];
        let at = rng.usize(..part.len());
        part[at] = if rng.bool() { rng.u8(..16) } else { rng.u8(..) };
        let [shape, bytes] = parts;
        let Ok(shape) = Shape::parse(&shape) else { continue };
        let damaged = PackedValues::new(&Arc::new(shape), 12, SharedBytes::new(bytes)).unwrap();
        let values = unpacked::<Order>(&damaged);
        assert!(values.is_none() || damaged.check().is_ok());
        if damaged.check().is_ok() {
            let generally = damaged.spell().finish();
            let read = || generally.iter().map(|value| value.read::<Order>().unwrap());
            // By their spelling, in which a NaN equals itself.
            assert!(values.is_none_or(|values| spelled(&values) == spelled(&Vec::from_iter(read()))));
            accepted += 1;
        }
    }
    assert!((300..2700).contains(&accepted), "{accepted}");
}

#[test]
fn a_shape_cannot_stand_for_much_more_than_its_bytes() {
    let refusal = |bytes: &[u8]| Shape::parse(bytes).err().expect("it was accepted").to_string();
    // A list of nulls, a map with nulls, an empty tuple, and a choice of choices.
    for free in [&[12, 1][..], &[16, 3, 1], &[12, 13, 0], &[15, 1, 15, 1, 1]] {
        assert!(refusal(free).contains("well formed"));
    }
    assert!(refusal(&[12; 100_000]).contains("too deeply"));
    assert!(refusal(&[&[14, 1, 95][..], &[b'k'; 95], &[3]].concat()).contains("too long"));
    assert!(refusal(&[&[13, 0x81, 0x40][..], &[3; 8193]].concat()).contains("8192"));
}

#[test]
fn numbers_and_handles_come_back() {
    for number in (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
        let mut bytes = Vec::new();
        put_number(&mut bytes, number);
        let mut from = Wire(&bytes);
        assert_eq!((from.number(), from.0.len()), (Some(number), 0));
        assert_eq!(Wire(&bytes[..bytes.len() - 1]).number(), None);
    }
    assert_eq!(Wire(&[&[0xff; 9][..], &[2]].concat()).number(), None);

    let counting = (0..100).map(|index| Entity::new(index, 1));
    assert_eq!(pack_handles(&Vec::from_iter(counting.clone())), [0; 100]);
    let wrapping = (0..40).map(|step| Entity::new((u32::MAX - 19).wrapping_add(step), u32::MAX));
    let handles =
        Vec::from_iter(counting.chain(wrapping).chain([Entity::new(1 << 31, 2), Entity::new(0, 2)]));
    assert_eq!(unpack_handles(&pack_handles(&handles)).unwrap(), handles);
    assert!(unpack_handles(&[1, 0]).is_err());
}

#[test]
fn handles_take_the_same_bytes_a_stride_at_a_time_as_one_by_one() {
    let mut dice = 1_u32;
    for widest in [1, 31, 32, 33, 2047, 2048, 2049, 4096, 1 << 20] {
        for (start, generations) in [(0, 1), (u32::MAX - 40, 1), (7, 3), (1 << 30, 5)] {
            let (mut handles, mut bytes) = (Vec::new(), Vec::new());
            let (mut expected, mut index, mut last) = (0_u32, start, 1);
            for at in 0..150 {
                let generation = 1 << (7 * (at / 29 % generations));
                handles.push(Entity::new(index, generation));
                let step = crate::codec::wire::fold_sign(index.wrapping_sub(expected).cast_signed().into());
                put_number(&mut bytes, step << 1 | u64::from(generation != last));
                if generation != last {
                    put_number(&mut bytes, generation.into());
                }
                assert_eq!(pack_handles(&handles), bytes);
                assert_eq!(unpack_handles(&bytes).unwrap(), handles);

                dice = dice.wrapping_mul(0x2c92_77b5).wrapping_add(1);
                (expected, last) = (index.wrapping_add(1), generation);
                index = expected.wrapping_add_signed([widest, -widest, 0, widest / 2][dice as usize >> 30]);
            }
        }
    }
}
