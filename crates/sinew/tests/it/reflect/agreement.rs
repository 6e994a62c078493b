//! On random worlds, text queries find what typed queries and a plain model do.

use super::{Likes, found, on_each_view};
use crate::property::{check, sequence};
use crate::support::{A, B, Sparse, SparseTag, Tag, sorted};
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{BoxedStrategy, Just, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};
use sinew::prelude::*;
use sinew::{QueryFilter, ReadOnly};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Spawn,
    Despawn,
    A(i32),
    B(i32),
    Sparse(i32),
    Tag,
    SparseTag,
    Disabled,
    Prefab,
    ChildOf(Index),
    IsA(Index),
    Likes(Index),
}

/// Each edit comes with the entity that it is made to.
fn edits() -> impl Strategy<Value = Vec<(Edit, Index)>> {
    let edit = prop_oneof![
        8 => Just(Edit::Spawn),
        2 => Just(Edit::Despawn),
        6 => (-3..=3).prop_map(Edit::A),
        4 => (-3..=3).prop_map(Edit::B),
        4 => (-3..=3).prop_map(Edit::Sparse),
        4 => select(&[Edit::Tag, Edit::SparseTag][..]),
        2 => select(&[Edit::Disabled, Edit::Prefab][..]),
        2 => any::<Index>().prop_map(Edit::ChildOf),
        4 => any::<Index>().prop_map(Edit::IsA),
        4 => any::<Index>().prop_map(Edit::Likes),
    ];
    vec((edit, any::<Index>()), 0..400)
}

fn world_from(edits: &[(Edit, Index)]) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let everything = world.spawn((A(0), B(0), Sparse(0), Tag, SparseTag));
    world.relate(everything, Likes(0), everything).unwrap();
    world.despawn(everything).unwrap();
    for &(edit, whom) in edits {
        let living: Vec<Entity> = world.entities().collect();
        let at = |index: Index| if living.is_empty() { Entity::PLACEHOLDER } else { *index.get(&living) };
        // An edit may be refused, as for a cycle, which is as good as any other step.
        let _ = match edit {
            Edit::Spawn => {
                world.spawn(());
                Ok(())
            }
            Edit::Despawn => world.despawn(at(whom)),
            Edit::A(number) => world.insert(at(whom), A(number)),
            Edit::B(number) => world.insert(at(whom), B(number)),
            Edit::Sparse(number) => world.insert(at(whom), Sparse(number)),
            Edit::Tag => world.insert(at(whom), Tag),
            Edit::SparseTag => world.insert(at(whom), SparseTag),
            Edit::Disabled => world.insert(at(whom), Disabled),
            Edit::Prefab => world.insert(at(whom), Prefab),
            Edit::ChildOf(other) => world.relate(at(whom), ChildOf, at(other)),
            Edit::IsA(other) => world.relate(at(whom), IsA, at(other)),
            Edit::Likes(other) => world.relate(at(whom), Likes(1), at(other)),
        };
    }
    world.spawn(());
    let living = world.entities().collect();
    (world, living)
}

/// The matches in order, checked against what `why_not` says of every entity.
fn typed<D: ReadOnly, F: QueryFilter>(query: Query<'_, (Entity, D), F>, living: &[Entity]) -> Vec<Entity> {
    let matches: Vec<Entity> =
        living.iter().copied().filter(|&entity| query.why_not(entity).is_empty()).collect();
    assert!(living.iter().all(|&entity| query.contains(entity) == matches.contains(&entity)), "{query:?}");
    assert_eq!(query.len(), matches.len());
    matches
}

#[test]
fn text_queries_find_what_their_typed_twins_do() {
    let ever_matched = RefCell::new(BTreeMap::new());
    check(25, (edits(), weighted(0.33), any::<Index>()), |(edits, prefers_a_parent, anyone)| {
        let (mut world, living) = world_from(&edits);
        let parent = living.iter().find_map(|&child| world.target::<ChildOf>(child));
        let target = parent.filter(|_| prefers_a_parent).unwrap_or(*anyone.get(&living));
        macro_rules! twins {
            ($($text:literal => $data:ty, $filter:ty $(, $narrow:ident $(::<$relation:ty>)?)?;)*) => {[$((
                $text,
                typed(world.query::<(Entity, $data)>().filter::<$filter>()$(.$narrow$(::<$relation>)?(target))?, &living),
            )),*]};
        }
        let twins = twins! {
            "" => (), ();
            "A, !B, ?Sparse" => (&A, Option<&Sparse>), Without<B>;
            "Sparse, !SparseTag" => &Sparse, Without<SparseTag>;
            "Tag || SparseTag, A" => &A, Or<(With<Tag>, With<SparseTag>)>;
            "!(A, B || Sparse)" => (), Not<(With<A>, Or<(With<B>, With<Sparse>)>)>;
            "(A, !Tag) || (B, Sparse)" => (), Or<((With<A>, Without<Tag>), (With<B>, With<Sparse>))>;
            "Prefab" => (), With<Prefab>;
            "A, ?Prefab, ?Disabled" => (&A, Option<&Prefab>), Allow<Disabled>;
            "A || Disabled" => (), Or<(With<A>, With<Disabled>)>;
            "!Prefab || B" => (), Or<(Without<Prefab>, With<B>)>;
            "(ChildOf, *), !(Likes, *)" => (), (Related<ChildOf>, Not<Related<Likes>>);
            "(IsA, *)" => (), Related<IsA>;
            "(IsA, @)" => (), (), is_a;
            "(IsA, @), ?Prefab" => (), Allow<Prefab>, is_a;
            "(Likes, @)" => (), (), related_to::<Likes>;
            "A, !(Likes, @)" => &A, (), not_related_to::<Likes>;
            "(ChildOf, @)" => (), (), related_to::<ChildOf>;
        };
        let path = world.path(target).unwrap();
        on_each_view(&mut world, |view| {
            for (text, expected) in &twins {
                assert_eq!(&view.query(&text.replace('@', &path)).unwrap().entities, expected, "{text}");
                *ever_matched.borrow_mut().entry(*text).or_insert(false) |= !expected.is_empty();
            }
        });
    });
    let ever_matched = ever_matched.take();
    assert!(ever_matched.values().all(|&matched| matched), "{ever_matched:?}");
}

/// A query's text, and which of the living entities pass it if none is hidden.
struct Sample {
    text: String,
    passes: Vec<bool>,
}

type Space = &'static str;

#[derive(Clone, Copy, Debug)]
struct Leaf {
    kind: u8,
    other: Index,
    number: i32,
    sign: &'static str,
    gap: Space,
}

#[derive(Clone, Debug)]
enum Expression {
    Leaf(Leaf),
    Not(Space, Box<Expression>),
    Bracketed(Space, Box<Expression>),
    Joined(&'static str, [Space; 2], Vec<Expression>),
}

fn space() -> impl Strategy<Value = Space> {
    select(&["", "", " ", "  ", "\t", "\r\n"][..])
}

fn term(depth: u32) -> BoxedStrategy<Expression> {
    let kinds: u8 = if cfg!(feature = "serde") { 13 } else { 11 };
    let sign = select(&["<", "<=", ">", ">=", "==", "!="][..]);
    let leaf =
        (0..kinds, any::<Index>(), -3..=3, sign, space()).prop_map(|(kind, other, number, sign, gap)| {
            Expression::Leaf(Leaf { kind, other, number, sign, gap })
        });
    if depth == 0 {
        return leaf.boxed();
    }
    prop_oneof![
        3 => leaf,
        1 => (space(), term(depth - 1)).prop_map(|(gap, inner)| Expression::Not(gap, inner.into())),
        1 => (space(), list(depth - 1)).prop_map(|(gap, inner)| Expression::Bracketed(gap, inner.into())),
    ]
    .boxed()
}

fn joined(sign: &'static str, part: BoxedStrategy<Expression>) -> BoxedStrategy<Expression> {
    let several = ([space(), space()], vec(part.clone(), 2..4));
    prop_oneof![2 => part, 1 => several.prop_map(move |(gaps, parts)| Expression::Joined(sign, gaps, parts))]
        .boxed()
}

fn list(depth: u32) -> BoxedStrategy<Expression> {
    joined(",", joined("||", term(depth)))
}

impl Leaf {
    fn sample(self, world: &World, living: &[Entity]) -> Sample {
        let Leaf { kind, other, number, sign, gap } = self;
        let other = *other.get(living);
        let compare = |held: i32| match sign {
            "<" => held < number,
            "<=" => held <= number,
            ">" => held > number,
            ">=" => held >= number,
            "==" => held == number,
            _ => held != number,
        };
        let sample = |text: &str, test: &dyn Fn(Entity) -> bool| Sample {
            text: text.replace(' ', gap),
            passes: living.iter().map(|&entity| test(entity)).collect(),
        };
        match kind {
            0 => sample("A", &|entity| world.has::<A>(entity)),
            1 => sample("\"B\"", &|entity| world.has::<B>(entity)),
            2 => sample("Tag", &|entity| world.has::<Tag>(entity)),
            3 => sample("SparseTag", &|entity| world.has::<SparseTag>(entity)),
            4 => sample("sinew.Disabled", &|entity| world.has::<Disabled>(entity)),
            5 => sample("Prefab", &|entity| world.has::<Prefab>(entity)),
            6 => sample("? Sparse", &|_| true),
            7 => sample("( Likes , * )", &|entity| world.target::<Likes>(entity).is_some()),
            8 => sample(&format!("(Likes, {other})"), &|entity| {
                world.relation::<Likes>(entity, other).is_some()
            }),
            9 => sample(&format!("(ChildOf, #{other})"), &|entity| {
                world.target::<ChildOf>(entity) == Some(other)
            }),
            10 => sample(&format!("(IsA, {other})"), &|entity| world.is_a(entity, other)),
            11 => sample(&format!("A {sign} {number}"), &|entity| {
                world.get::<A>(entity).is_some_and(|a| compare(a.0))
            }),
            _ => sample(&format!("Sparse.0 {sign} {number}"), &|entity| {
                world.get::<Sparse>(entity).is_some_and(|sparse| compare(sparse.0))
            }),
        }
    }
}

impl Expression {
    fn sample(&self, world: &World, living: &[Entity]) -> Sample {
        match self {
            Expression::Leaf(leaf) => leaf.sample(world, living),
            Expression::Not(gap, inner) => {
                let Sample { text, passes } = inner.sample(world, living);
                Sample { text: format!("!{gap}{text}"), passes: passes.iter().map(|pass| !pass).collect() }
            }
            Expression::Bracketed(gap, inner) => {
                let inner = inner.sample(world, living);
                Sample { text: format!("({gap}{})", inner.text), ..inner }
            }
            Expression::Joined(sign, [before, after], parts) => {
                let join = |(left, right)| if *sign == "," { left && right } else { left || right };
                let samples = parts.iter().map(|part| part.sample(world, living));
                let whole = samples.reduce(|left, right| Sample {
                    text: [&left.text, *before, sign, after, &right.text].concat(),
                    passes: left.passes.into_iter().zip(right.passes).map(join).collect(),
                });
                whole.unwrap()
            }
        }
    }
}

#[test]
fn random_queries_find_what_a_model_does() {
    let partial_matches = Cell::new(0);
    check(20, (sequence(list(3), 20), edits()), |(queries, edits)| {
        let (mut world, living) = world_from(&edits);
        let samples = queries
            .iter()
            .map(|query| query.sample(&world, &living))
            .filter(|sample| sample.text.len() <= 1024);
        let expect = |Sample { text, passes }| {
            let is_hidden = |entity| {
                world.has::<Prefab>(entity) && !text.contains("Prefab")
                    || world.has::<Disabled>(entity) && !text.contains("Disabled")
            };
            let passing = living.iter().zip(passes).filter(|&(&entity, pass)| pass && !is_hidden(entity));
            (sorted(passing.map(|(&entity, _)| entity)), text)
        };
        let cases: Vec<_> = samples.map(expect).collect();
        let partial = cases.iter().filter(|case| (1..living.len()).contains(&case.0.len()));
        partial_matches.set(partial_matches.get() + partial.count());
        let mut turn = 0;
        on_each_view(&mut world, |view| {
            turn += 1;
            for (at, (expected, text)) in cases.iter().enumerate() {
                // Asking why of every entity is the slow part, so the views share that work.
                let matches =
                    if at % 4 == turn % 4 { found(view, text) } else { view.query(text).unwrap().entities };
                assert_eq!(&matches, expected, "{text}");
            }
        });
    });
    let partial_matches = partial_matches.get();
    assert!(partial_matches > 100, "only {partial_matches} queries told entities apart");
}
