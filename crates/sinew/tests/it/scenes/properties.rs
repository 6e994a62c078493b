//! What holds for any tree and any text.

use super::*;
use crate::property::{check, sequence};
use proptest::prelude::{Strategy, any};

/// What to do, and three numbers to do it with.
type Step = (u8, [u8; 3]);

fn steps(len: usize) -> impl Strategy<Value = Vec<Step>> {
    sequence((0..22_u8, any::<[u8; 3]>()), len)
}

/// Edits the tree below the root at random. Steps that the world refuses are passed over.
fn play(world: &mut World, root: Entity, steps: &[Step]) {
    for &(kind, [a, b, c]) in steps {
        let tree: Vec<_> = world.descendants::<ChildOf>(root).collect();
        let pick = |among: &[Entity], at: u8| among.get(usize::from(at) % among.len().max(1)).copied();
        let Some(one) = pick(&tree, a) else {
            world.spawn_child(root, Prefab).unwrap();
            continue;
        };
        let anyone: Vec<_> = world.entities().filter(|&it| it != root).collect();
        let [other, outsider] = [pick(&tree, b), pick(&anyone, c)].map(Option::unwrap);
        let prefab = pick(&Vec::from_iter(anyone.iter().copied().filter(|&it| world.has::<Prefab>(it))), b);
        let (parent, small) = (if c % 2 == 0 { root } else { one }, i32::from(c % 3));
        _ = match kind {
            0 => world.spawn_child(parent, ()).map(drop),
            1 | 2 => world.spawn_child(parent, Prefab).map(drop),
            3..=5 if tree.len() < 40 => {
                world.scope(parent, |world| world.instantiate(prefab.unwrap_or(other))).map(drop)
            }
            6 => world.relate(one, IsA, prefab.unwrap_or(other)),
            7 | 8 => world.set_name(one, ["A", "B", "Town", "$é"][usize::from(b % 4)]),
            9 => world.insert(one, Health { now: small, max: i32::from(b % 2) }),
            10 => world.insert(one, Aim { at: other, spare: vec![outsider; usize::from(a % 2)] }),
            11 => world.insert(
                one,
                [Order::Wait, Order::Follow(outsider), Order::March { x: small, y: 1 }][usize::from(b % 3)]
                    .clone(),
            ),
            12 => world.insert(one, Pack([(format!("{small}v1"), u32::from(b % 2))].into())),
            13 if b % 2 == 0 => world.insert(one, (Friend, Label(c.to_string()))),
            13 => world.insert(one, (Foe, Speed { walk: small, run: 1 })),
            14 => {
                world.remove::<(Health, Aim, Label)>(one);
                Ok(())
            }
            15 => world.relate(one, Owes(u32::from(c % 2)), if a % 2 == 0 { other } else { outsider }),
            16 => world.relate(one, Serves, outsider),
            17 => world.relate(one, Allied, outsider),
            18 => world.target::<Owes>(one).map_or(Ok(()), |to| world.unrelate::<Owes>(one, to).map(drop)),
            19 => world.reorder::<ChildOf>(one, world.target::<ChildOf>(one).unwrap(), usize::from(b % 3)),
            20 => world.relate(one, ChildOf, other),
            _ => world.despawn(one),
        };
    }
}

fn exported(world: &World, root: Entity) -> SceneFile {
    world.scene_of(children(world, root)).unwrap()
}

#[test]
fn any_tree_that_is_exported_spawns_equal_in_a_used_world() {
    check(96, (steps(20), steps(50)), |(outside, inside)| {
        let mut world = used_world();
        let [library, root] = [(); 2].map(|()| world.spawn(()));
        world.set_name(library, "library").unwrap();
        play(&mut world, library, &outside);
        play(&mut world, root, &inside);
        let (scene, expected) = (exported(&world, root), describe(&world, root));
        let copy = world.spawn_scene(&scene).unwrap_or_else(|error| panic!("{error}\n{scene}"));
        // An instance of an outside prefab rightly inherits what has no path.
        let lines = describe(&world, copy).into_iter().zip(&expected);
        lines.for_each(|(copy, original)| assert_eq!(&copy, original, "{scene}"));
        assert_eq!(world.descendants::<ChildOf>(copy).count(), expected.len());
    });
}

#[test]
fn reloading_an_unchanged_scene_changes_nothing() {
    check(48, (steps(40), steps(20)), |(designed, played)| {
        let (mut studio, mut world) = (used_world(), used_world());
        let draft = studio.spawn(());
        play(&mut studio, draft, &designed);
        let scene = exported(&studio, draft);
        let root = world.spawn_scene(&scene).unwrap();
        play(&mut world, root, &played);
        let before = world.checksum().unwrap();
        world.reload_scene(root, &scene, &SceneFile::parse(&scene.to_string()).unwrap()).unwrap();
        assert_eq!(world.checksum().unwrap(), before);
    });
}

#[test]
fn an_untouched_scene_reloads_into_what_the_new_one_spawns() {
    check(64, (steps(40), steps(8)), |(designed, revised)| {
        let mut studio = used_world();
        let draft = studio.spawn(());
        let [old, new] = [designed, revised].map(|steps| {
            play(&mut studio, draft, &steps);
            exported(&studio, draft)
        });
        let (mut world, mut fresh) = (used_world(), used_world());
        let (root, expected) = (world.spawn_scene(&old).unwrap(), fresh.spawn_scene(&new).unwrap());
        world.reload_scene(root, &old, &new).unwrap_or_else(|error| panic!("{error}\n{old}\n{new}"));
        // A link that stays keeps its place, so their order may differ.
        for (world, root) in [(&mut world, root), (&mut fresh, expected)] {
            let tree: Vec<_> = world.descendants::<ChildOf>(root).collect();
            let targets: Vec<_> = tree.iter().copied().chain(world.lookup("Town")).collect();
            for (&source, &target) in
                tree.iter().flat_map(|source| targets.iter().map(move |it| (source, it)))
            {
                if let Some(debt) = world.unrelate::<Owes>(source, target).unwrap() {
                    world.relate(source, debt, target).unwrap();
                }
            }
        }
        assert_eq!(describe(&world, root), describe(&fresh, expected), "{old}\n{new}");
    });
}

#[test]
fn a_damaged_file_is_refused_whole_or_works() {
    // Swapping whole strings and numbers gets past the parser, as single bytes seldom do.
    let pieces: Vec<_> = FIXTURE.split_inclusive(['"', ',', '{', '[']).collect();
    let words: Vec<_> = (0..pieces.len())
        .filter(|&at| pieces[at].starts_with(|c: char| c.is_alphabetic() || c == '#'))
        .collect();
    let mut random = fastrand::Rng::with_seed(15);
    check_text(FIXTURE.as_bytes());
    for round in 0..1500 {
        let mut damaged = pieces.clone();
        let [to, from] = [(); 2].map(|()| words[random.usize(..words.len())]);
        damaged[to] = pieces[from];
        let mut bytes = if round % 3 == 0 { FIXTURE.into() } else { damaged.concat().into_bytes() };
        if round % 3 == 0 {
            let at = random.usize(..bytes.len());
            let end = bytes.len().min(at + random.usize(..40));
            bytes.splice(at..end, random.bool().then(|| random.u8(..)));
        }
        check_text(&bytes);
    }
}
