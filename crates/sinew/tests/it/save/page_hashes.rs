//! Checksums rest on hashes that pages keep: they cost what changed, and never depend on how the pages came about.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use proptest::prelude::{Strategy, any, prop};
use proptest::sample::Index;
use serde::{Deserialize, Serialize, Serializer};
use sinew::prelude::*;
use sinew::save::SaveFile;

use crate::property::{check, sequence};
use crate::support::{A, B, Score, Sparse, Tag, assert_mentions};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry { at: Option<Entity>, words: String },
}

#[derive(Relation, Clone, Copy, Debug, Serialize, Deserialize)]
struct Owes(i32);

#[derive(Clone, Copy, Debug)]
enum Op {
    Write,
    Spawn,
    Despawn,
    Revive,
    Tag,
    Reinsert,
    Sparse,
    Mood,
    Relate,
    Unrelate,
    Reorder,
    Adopt,
    Name,
    Score,
    Snapshot,
    Restore,
    Shrink,
}

type Step = (Op, Index, Index, i32);

fn steps(len: usize) -> impl Strategy<Value = Vec<Step>> {
    use Op::*;
    let ops = [Write, Spawn, Despawn, Revive, Tag, Reinsert, Sparse, Mood, Relate, Relate, Unrelate, Reorder];
    let ops = [&ops[..], &[Adopt, Name, Score, Snapshot, Snapshot, Restore, Shrink]].concat();
    sequence((prop::sample::select(ops), any::<Index>(), any::<Index>(), 0..2), len)
}

struct Game {
    world: World,
    /// Whom the steps pick from.
    cast: Vec<Entity>,
    kept: Vec<Snapshot>,
}

fn registered() -> World {
    let mut world = World::new();
    // Not in the order of first use.
    world.register::<Mood>();
    world.register::<Sparse>();
    world.register::<Tag>();
    world.register::<B>();
    world.register::<A>();
    world.register_relation::<Owes>();
    world.register_resource::<Score>();
    world
}

impl Game {
    /// Each entity owes the next, and one in three also the first.
    fn new(size: usize) -> Game {
        let mut world = World::new();
        let all = world.spawn_batch((0..size as i32).map(|n| (A(n), B(0))));
        all.windows(2).for_each(|pair| world.relate(pair[0], Owes(0), pair[1]).unwrap());
        all.iter().step_by(3).for_each(|&debtor| world.relate(debtor, Owes(1), all[0]).unwrap());
        let cast = (0..6).map(|n| all[n * (size - 1) / 5]).collect();
        Game { kept: vec![world.snapshot().unwrap()], world, cast }
    }

    fn step(&mut self, (op, first, second, value): Step) {
        let (world, one, other) = (&mut self.world, *first.get(&self.cast), *second.get(&self.cast));
        match op {
            Op::Write => _ = world.insert(one, B(value)),
            Op::Spawn => self.cast.push(world.spawn((A(value), B(0)))),
            Op::Despawn => _ = world.despawn(one),
            Op::Revive => _ = world.restore_entity(one, &self.kept[0]),
            Op::Tag => _ = world.remove::<Tag>(one).ok_or_else(|| world.insert(one, Tag)),
            Op::Reinsert => _ = world.remove::<A>(one).map(|same| world.insert(one, same)),
            Op::Sparse => _ = (world.remove::<Sparse>(one), world.insert(one, Sparse(value))),
            Op::Mood if value == 0 => _ = world.insert(one, Mood::Calm),
            Op::Mood => _ = world.insert(one, Mood::Angry { at: Some(other), words: "grr".into() }),
            Op::Relate => _ = world.relate(one, Owes(value), other),
            Op::Unrelate => _ = world.target::<Owes>(one).map(|target| world.unrelate::<Owes>(one, target)),
            Op::Reorder => _ = world.target::<Owes>(one).map(|target| world.reorder::<Owes>(one, target, 0)),
            Op::Adopt => _ = world.relate(one, ChildOf, other),
            Op::Name => _ = world.set_name(one, ["ann", "bob"][value as usize]),
            Op::Score => _ = world.insert_resource(Score(value)),
            Op::Snapshot => self.kept.push(world.snapshot().unwrap()),
            Op::Restore => world.restore(first.get(&self.kept)).unwrap(),
            Op::Shrink => world.shrink_to_fit(),
        }
    }
}

fn saved(snapshot: &Snapshot, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot.write_to(&mut bytes, format).unwrap();
    bytes
}

#[test]
fn kept_hashes_agree_with_those_of_a_world_that_was_just_loaded() {
    check(12, steps(30), |steps| {
        let (mut game, mut follower) = (Game::new(600), registered());
        follower.spawn(Tag);
        for step in steps {
            game.step(step);
            // This leaves hashes on the pages that the later snapshots share.
            let checksum = game.world.checksum();
            if let Op::Snapshot = step.0 {
                let snapshot = game.kept.last().unwrap();
                follower.restore(snapshot).unwrap();
                assert_eq!([snapshot.checksum(), follower.checksum()], [checksum.clone(), checksum]);
            }
        }
        let mut loaded = registered();
        let checksum = game.world.checksum();
        loaded.read_from(&saved(&game.world.snapshot().unwrap(), Format::Binary)[..]).unwrap();
        assert_eq!(loaded.checksum(), checksum);
    });
}

/// The causes, sorted, which two saves that are opened without their types must give too.
fn causes(ours: &Snapshot, theirs: &Snapshot) -> Vec<String> {
    let [here, there] = [(ours, Format::Json), (theirs, Format::Binary)]
        .map(|(snapshot, format)| SaveFile::from_bytes(&saved(snapshot, format)).unwrap());
    let [typed, untyped] =
        [ours.why_different(theirs).unwrap(), here.why_different(&there)].map(|mut causes| {
            causes.sort_by_key(ToString::to_string);
            causes
        });
    assert_eq!(typed, untyped);
    typed.iter().map(ToString::to_string).collect()
}

#[test]
fn there_are_reasons_exactly_when_checksums_and_saves_differ() {
    check(
        400,
        (steps(8), steps(2), steps(2), 0..3usize, any::<bool>()),
        |(past, ours, theirs, len, is_fork)| {
            let mut games = [Game::new(6), Game::new(6)];
            games.iter_mut().for_each(|game| past.iter().for_each(|&step| game.step(step)));
            if is_fork {
                let common = games[0].world.snapshot().unwrap();
                games[1].world.restore(&common).unwrap();
            }
            ours[..len].iter().for_each(|&step| games[0].step(step));
            theirs[..len.min(1)].iter().for_each(|&step| games[1].step(step));
            let [ours, theirs] = games.map(|mut game| game.world.snapshot().unwrap());
            let are_equal = saved(&ours, Format::Json) == saved(&theirs, Format::Json);
            assert_eq!(ours.checksum() == theirs.checksum(), are_equal);
            assert_eq!(causes(&ours, &theirs).is_empty(), are_equal);
            assert_eq!(causes(&theirs, &ours).is_empty(), are_equal);
        },
    );
}

fn reasons(here: impl Fn(&mut World, &[Entity]), there: impl Fn(&mut World, &[Entity])) -> Vec<String> {
    let [mut ours, mut theirs] = [Game::new(6), Game::new(6)];
    here(&mut ours.world, &ours.cast);
    there(&mut theirs.world, &theirs.cast);
    causes(&ours.world.snapshot().unwrap(), &theirs.world.snapshot().unwrap())
}

#[test]
fn each_kind_of_cause_is_named() {
    let edited = |edit: fn(&mut World, &[Entity])| reasons(|_, _| {}, edit);
    assert_eq!(edited(|world, all| _ = world.insert(all[1], B(7))), ["1v1: B is 0 here and 7 there"]);
    assert_eq!(edited(|world, all| _ = world.insert(all[1], Sparse(7))), ["1v1: Sparse is only there"]);
    assert_eq!(edited(|world, _| _ = world.spawn(())), ["6v1: is alive only there"]);
    assert_eq!(edited(|world, _| _ = world.insert_resource(Score(1))), ["the resource Score is only there"]);
    assert_eq!(
        edited(|world, all| _ = world.set_name(all[2], "a\x1bb")),
        [r#"2v1: the name is nothing here and "a\u{1b}b" there"#]
    );
    assert_eq!(
        edited(|world, all| _ = world.relate(all[1], Owes(5), all[2])),
        ["1v1: (Owes, 2v1) is 0 here and 5 there"]
    );
    assert_eq!(
        edited(|world, all| _ = world.reorder::<Owes>(all[3], all[0], 0)),
        ["0v1: the order of its sources in Owes differs: 0v1 comes here where 3v1 comes there"]
    );
    assert_eq!(
        edited(|world, all| _ = world.remove::<A>(all[4]).map(|same| world.insert(all[4], same))),
        ["the row order of [A, B] differs: 4v1 comes here where 5v1 comes there"]
    );
    assert_eq!(
        edited(|world, _| _ = [world.spawn(())].map(|passing| world.despawn(passing))),
        [
            "the free list, from which spawns take their handles, differs: nothing comes here where 6v2 comes there"
        ]
    );
}

#[test]
fn saves_name_retired_slots_and_types_that_are_stored_otherwise() -> Result<(), Error> {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Sparse(i32);

    let file = |mut world: World| SaveFile::from_bytes(&saved(&world.snapshot()?, Format::Json));
    let in_set = file(World::from_iter([crate::support::Sparse(1)]))?;
    let in_table = file(World::from_iter([Sparse(1)]))?;
    assert_eq!(in_set.why_different(&in_table)[0].to_string(), "Sparse is sparse only here");

    let mut old = World::new();
    old.read_from(&br#"{"sinew": 1, "entities": [{"id": "0v4294967295"}]}"#[..])?;
    old.despawn("0v4294967295".parse().unwrap())?;
    assert_eq!(causes(&World::new().snapshot()?, &old.snapshot()?), ["slot 0 is retired only there"]);
    Ok(())
}

#[test]
fn a_value_is_told_apart_by_its_fields() {
    #[derive(Component, Clone, Serialize)]
    struct Ship {
        at: (f32, f32),
        cargo: BTreeMap<String, Vec<u8>>,
        mood: Mood,
        #[serde(skip)]
        #[allow(dead_code, reason = "only a diff reads it")]
        cache: u8,
    }
    let ship = |y, ore: &[u8], cache| {
        let cargo = [("iron ore".to_owned(), ore.to_vec())].into();
        World::from_iter([Ship { at: (f32::NAN, y), cargo, mood: Mood::Calm, cache }]).snapshot().unwrap()
    };
    assert_eq!(ship(0.0, &[1], 0).why_different(&ship(0.0, &[1], 1)), Ok(Vec::new()));
    let [reason] = &ship(0.0, &[1], 0).why_different(&ship(-0.0, &[1, 2], 1)).unwrap()[..] else { panic!() };
    assert_eq!((reason.entity(), reason.stable_name()), ("0v1".parse().ok(), Some("Ship")));
    assert_eq!(
        reason.to_string(),
        r#"0v1: Ship.at[1] is 0.0 here and -0.0 there; Ship.cargo["iron ore"][1] is absent here and 2 there"#
    );
    let many = ship(0.0, &[0; 100], 0).why_different(&ship(0.0, &[1; 100], 0)).unwrap();
    assert_mentions(&many[0], &["[7] is 0 here and 1 there; and 92 more"]);
}

thread_local!(static VISITS: Cell<usize> = const { Cell::new(0) });

fn counted<S: Serializer>(number: &i32, to: S) -> Result<S::Ok, S::Error> {
    VISITS.set(VISITS.get() + 1);
    to.serialize_i32(*number)
}

fn visits(checksum: impl FnOnce() -> Result<u64, Error>) -> usize {
    VISITS.set(0);
    checksum().unwrap();
    VISITS.get()
}

#[test]
fn a_checksum_visits_only_the_pages_that_none_has_met() -> Result<(), Error> {
    #[derive(Component, Relation, Clone, Copy, Serialize)]
    struct Plain(#[serde(serialize_with = "counted")] i32);
    #[derive(Component, Resource, Clone, Serialize)]
    struct Owning(#[serde(serialize_with = "counted")] i32, String);

    let mut world = World::new();
    let all = world.spawn_batch((0..40 * 512).map(Plain));
    all[..2048].iter().try_for_each(|&source| world.relate(source, Plain(0), all[0]))?;
    let mut history = History::new(4);
    history.record(&mut world)?;
    assert!(visits(|| world.checksum()) >= all.len() + 2048);
    assert_eq!(visits(|| world.checksum()) + visits(|| history.back(0).unwrap().checksum()), 0);

    // Hashes reach later snapshots, also those that were taken before the hash was asked for.
    for frame in 0..3 {
        world.get_mut::<Plain>(all[frame * 512]).unwrap().0 += 1;
        history.record(&mut world)?;
    }
    assert_eq!(Vec::from_iter(history.iter().map(|frame| visits(|| frame.checksum()))), [0, 512, 512, 512]);
    history.rewind(&mut world, 2)?;
    world.relation_mut::<Plain>(all[700], all[0]).unwrap().0 += 1;
    assert_eq!(visits(|| world.checksum()), 512);

    let owners = world.spawn_batch(std::iter::repeat_n(Owning(0, String::new()), 2048));
    world.insert_resource(Owning(0, String::new()));
    world.snapshot()?.checksum()?;
    world.get_mut::<Owning>(owners[0]).unwrap().0 += 1;
    assert_eq!(visits(|| world.snapshot()?.checksum()), 512);
    Ok(())
}

fn checksum_of<T: Component>(values: impl IntoIterator<Item = T>) -> u64 {
    World::from_iter(values).checksum().unwrap()
}

#[test]
fn values_whose_fields_have_the_same_bytes_are_told_apart() {
    #[derive(Component, Serialize)]
    #[serde(untagged)]
    enum Shape {
        Skipping {
            #[serde(skip_serializing_if = "Option::is_none")]
            first: Option<u8>,
            #[serde(skip_serializing_if = "Option::is_none")]
            second: Option<u8>,
        },
        Whole(u32),
        Real(f32),
        Text(&'static str, &'static str),
        Lists(&'static [u8], &'static [u8]),
        Nested(Option<Option<()>>),
        Map(BTreeMap<u8, u8>),
        Many(Vec<Shape>),
    }
    use Shape::*;
    let shapes = [
        Skipping { first: Some(1), second: None },
        Skipping { first: None, second: Some(1) },
        Whole(0),
        Real(0.0),
        Text("a", ""),
        Text("", "a"),
        Lists(&[1], &[]),
        Lists(&[], &[1]),
        Nested(None),
        Nested(Some(None)),
        Nested(Some(Some(()))),
        Many(vec![Whole(0), Real(0.0), Real(0.0)]),
        Many(vec![Whole(0), Whole(0), Real(0.0)]),
        Many(vec![Real(0.0), Whole(0), Whole(0)]),
        Many(vec![Many(vec![]), Many(vec![Whole(0)])]),
        Many(vec![Many(vec![Whole(0)]), Many(vec![])]),
        Many(vec![Many(vec![Many(vec![Whole(0)])])]),
        Map([].into()),
        Map([(1, 2), (3, 4)].into()),
        Map([(1, 4), (3, 2)].into()),
        Map([(2, 1), (4, 3)].into()),
    ];
    let worlds = shapes.map(|shape| World::from_iter([shape]));
    for hash in [World::checksum, World::state_hash] {
        assert_eq!(BTreeSet::from_iter(worlds.iter().map(|world| hash(world).unwrap())).len(), worlds.len());
        // Nor may two pages change places, or two rows.
        let of = |order: fn(i32) -> i32| hash(&World::from_iter((0..1024).map(order).map(A))).unwrap();
        assert_eq!(BTreeSet::from([of(|row| row), of(|row| row ^ 512), of(|row| row ^ 1)]).len(), 3);
    }
}

#[test]
fn a_value_larger_than_the_buffer_counts_to_its_last_byte() {
    #[derive(Component, Serialize)]
    struct Atlas(BTreeMap<u8, Vec<u32>>, String);

    let atlas =
        |last, end| Atlas([(0, (0..100_000).chain([last]).collect())].into(), "x".repeat(900_000) + end);
    let checksums =
        [(0, "a"), (0, "a"), (1, "a"), (0, "b")].map(|(last, end)| checksum_of([atlas(last, end)]));
    assert_eq!((checksums[0], BTreeSet::from(checksums).len()), (checksums[1], 3));
}

#[test]
fn each_value_counts_wherever_it_lies_in_a_batch_and_however_long_it_is() {
    #[derive(Component, Clone, Copy, Serialize)]
    #[serde(untagged)]
    enum Cell {
        Whole(u32),
        Real(f32),
        Text(&'static str),
    }
    static TEXTS: LazyLock<[String; 2]> = LazyLock::new(|| ["a", "b"].map(|end| "x".repeat(9000) + end));
    let [long, other] = TEXTS.each_ref().map(|text| Cell::Text(text));
    let with = |row, cell| checksum_of((0..27).map(|at| if at == row { cell } else { Cell::Whole(0) }));
    let checksums =
        (0..27).flat_map(|row| [Cell::Real(0.0), Cell::Whole(1), long, other].map(|cell| with(row, cell)));
    assert_eq!(BTreeSet::from_iter(checksums).len(), 27 * 4);

    // A new thread has no buffer yet, and so writes other rows one by one.
    let on_new_thread = std::thread::scope(|scope| scope.spawn(|| with(3, Cell::Real(0.0))).join());
    assert_eq!(on_new_thread.unwrap(), with(3, Cell::Real(0.0)));
}

#[test]
fn scattered_writes_with_a_checksum_each_frame_rewind_to_each_frame() -> Result<(), Error> {
    let (mut world, mut values) = (World::new(), vec![0; 1500]);
    let all = world.spawn_batch(values.iter().copied().map(A));
    let mut frames = Vec::new();
    for frame in 1..30 {
        for row in (0..frame % 7 * 5).map(|write| (write * 97 + frame * 13) % 1500) {
            values[row] += 1;
            world.get_mut::<A>(all[row]).unwrap().0 += 1;
        }
        let (snapshot, expected) = (world.snapshot()?, checksum_of(values.iter().copied().map(A)));
        assert_eq!(snapshot.checksum()?, expected);
        frames.push((snapshot, values.clone()));
    }
    for (snapshot, values) in frames.iter().rev() {
        world.restore(snapshot)?;
        assert!(world.query::<&A>().iter().map(|a| &a.0).eq(values));
    }
    Ok(())
}

#[test]
fn a_value_that_refuses_or_never_ends_is_an_error() {
    #[derive(Component)]
    struct Odd(bool);
    impl Serialize for Odd {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            if self.0 { [self].serialize(to) } else { Err(serde::ser::Error::custom("not today")) }
        }
    }
    assert_mentions(World::from_iter([Odd(false)]).checksum().unwrap_err(), &["Odd", "not today"]);
    assert_mentions(World::from_iter([Odd(true)]).checksum().unwrap_err(), &["Odd", "nested"]);
}

/// The numbers may change between versions, and never between platforms or runs.
#[test]
fn a_known_world_has_a_known_checksum() -> Result<(), Error> {
    #[derive(Component, Serialize)]
    struct Widths(u8, usize, i128, f64, char, Option<u16>);

    let Game { mut world, cast, .. } = Game::new(600);
    world.insert(cast[1], (Widths(1, 2, -3, 0.5, 'é', Some(6)), Sparse(4), Tag))?;
    world.insert(cast[2], Mood::Angry { at: Some(cast[1]), words: "grr".into() })?;
    world.set_name(cast[3], "ann")?;
    world.despawn(cast[4])?;
    world.insert_resource(Score(7));
    assert_eq!(
        [world.checksum()?, world.state_hash()?],
        [111_973_938_804_123_330, 3_407_948_953_522_867_351]
    );
    Ok(())
}
