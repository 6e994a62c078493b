//! `requires` and `one_of` give the same on every path that adds components.

use crate::support::*;
use sinew::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(requires(Middle = Middle("made".into()), Tag))]
struct Top(String);
#[derive(Component, Clone, Debug, PartialEq)]
#[component(requires(A = A(7)))]
struct Middle(String);
#[derive(Component, Clone, Debug)]
#[component(requires(Sparse = Sparse(7)))]
struct NeedsSparse;
#[derive(Component, Clone, Debug)]
#[component(requires(Calm))]
struct NeedsMood;
#[derive(Component, Clone, Debug, Default)]
#[component(one_of = "mood")]
struct Calm;
#[derive(Component, Clone, Debug)]
#[component(sparse, one_of = "mood")]
struct Angry;

fn top() -> Top {
    Top("given".into())
}

#[test]
fn spawning_and_inserting_again_and_again_add_only_what_is_missing() -> Result<(), Error> {
    let mut world = World::new();
    for _ in 0..3 {
        let [spawned, inserted, has_a] =
            [world.spawn((top(), SparseTag)), world.spawn(B(1)), world.spawn(A(1))];
        world.insert(inserted, top())?;
        world.insert(has_a, top())?;
        for (entity, a) in [(spawned, 7), (inserted, 7), (has_a, 1)] {
            let found = world.query::<(&Top, &Middle, &A, &Tag)>().get(entity);
            assert_eq!(found, Some((&top(), &Middle("made".into()), &A(a), &Tag)));
        }
        assert!(world.has::<SparseTag>(spawned) && world.get(inserted) == Some(&B(1)));
    }
    Ok(())
}

#[test]
fn inserting_again_replaces_the_value_and_brings_back_only_what_was_removed() -> Result<(), Error> {
    let (mut world, seen) = (World::new(), Log::new());
    let [whole, stripped] = [(); 2].map(|()| world.spawn((top(), Middle("own".into()))));
    world.remove::<Middle>(stripped);
    for entity in [whole, stripped] {
        world.insert(entity, Top("again".into()))?;
        assert_eq!(world.get(entity), Some(&Top("again".into())));
    }
    let middles = [whole, stripped].map(|entity| world.get::<Middle>(entity).unwrap().0.clone());
    assert_eq!(middles, ["own", "made"]);

    let log = seen.clone();
    world.on_overwrite::<Top>(move |_, old, new, _, _| log.push((old.0.clone(), new.0.clone())));
    world.insert(whole, top())?;
    assert_eq!(seen.take(), [("again".to_owned(), "given".to_owned())]);
    Ok(())
}

#[test]
fn a_sparse_component_brings_what_it_requires_after_an_entity_that_had_it() -> Result<(), Error> {
    #[derive(Component)]
    #[component(sparse, requires(A = A(7)))]
    struct Marked;

    let mut world = World::new();
    let entities = [world.spawn(A(1)), world.spawn(())];
    entities.iter().try_for_each(|&entity| world.insert(entity, Marked))?;
    assert_eq!(entities.map(|entity| world.get(entity)), [Some(&A(1)), Some(&A(7))]);
    Ok(())
}

#[test]
fn rivals_drop_in_one_order_however_the_bundle_is_written() -> Result<(), Error> {
    struct Noisy(Log<u8>, u8);
    impl Drop for Noisy {
        fn drop(&mut self) {
            self.0.push(self.1);
        }
    }
    #[derive(Component)]
    #[component(one_of = "mood")]
    struct Bored(#[allow(dead_code)] Noisy);
    #[derive(Component)]
    #[component(one_of = "gait")]
    struct Walking(#[allow(dead_code)] Noisy);
    #[derive(Component)]
    #[component(one_of = "gait")]
    struct Running;

    let (mut world, dropped) = (World::new(), Log::new());
    let noisy = |number| Noisy(dropped.clone(), number);
    let [first, second] = [(); 2].map(|()| world.spawn((Bored(noisy(1)), Walking(noisy(2)))));
    world.insert(first, (Calm, Running))?;
    world.insert(second, (Running, Calm))?;
    assert_eq!(dropped.take(), [1, 2, 1, 2]);
    Ok(())
}

#[test]
fn entities_of_one_table_keep_their_own_sparse_components_and_rivals() -> Result<(), Error> {
    let mut world = World::new();
    let entities = [world.spawn(()), world.spawn((Sparse(1), Angry)), world.spawn(())];
    for entity in entities {
        world.insert(entity, NeedsSparse)?;
        world.insert(entity, NeedsMood)?;
    }
    let spawned = world.spawn((NeedsSparse, NeedsMood));
    let state = |entity| (world.get::<Sparse>(entity).unwrap().0, world.has::<Calm>(entity));
    assert_eq!((entities.map(state), state(spawned)), ([(7, true), (1, false), (7, true)], (7, true)));
    Ok(())
}

#[test]
fn an_observer_added_later_sees_required_components_complete_and_in_scope() -> Result<(), Error> {
    let (mut world, seen) = (World::new(), Log::new());
    let (parent, bare) = (world.spawn(top()), world.spawn(()));
    let log = seen.clone();
    world.on_add::<A>(move |entity, a, world, _| {
        log.push((a.0, world.has::<Top>(entity), world.target::<ChildOf>(entity)))
    });
    world.scope(parent, |world| [world.spawn(top()), world.spawn(A(2))])?;
    world.insert(bare, top())?;
    assert_eq!(seen.take(), [(7, true, Some(parent)), (2, false, Some(parent)), (7, true, None)]);
    Ok(())
}

#[test]
fn a_panic_in_a_required_value_changes_nothing() {
    fn refuse() -> B {
        panic!("no value")
    }
    #[derive(Component)]
    #[component(requires(Middle = Middle("made".into()), B = refuse()))]
    struct Doomed(#[allow(dead_code)] Token);

    let (census, mut world) = (Census::new(), World::new());
    let entity = world.spawn(C(1));
    assert_mentions(panic_message(|| world.spawn(Doomed(census.token()))), &["no value"]);
    assert_mentions(panic_message(|| world.insert(entity, Doomed(census.token()))), &["no value"]);
    assert_eq!((world.len(), world.components(entity), census.alive()), (1, vec!["C"], 0));
}

mod whose_value {
    use super::*;

    macro_rules! requiring {
        ($($name:ident $required:tt;)*) => {$(
            #[derive(Component, Clone, Default)]
            #[component(requires $required)]
            struct $name;
        )*};
    }
    requiring! {
        One(A = A(1));
        Two(A = A(2), One);
        TwoLast(One, A = A(2));
        AboveTwo(Two, One);
        FarAboveTwo(AboveTwo, One);
        OneFirst(One, Two);
        AboveOneFirst(OneFirst, Two, One);
        Deep(FarAboveTwo, Three);
        Three(A = A(3));
        Round(Trip, Three);
        Trip(Round, Two);
    }

    /// What `A` is after the bundle came in a spawn, a batch, an insert by either path, or a command.
    #[track_caller]
    fn required_by(bundle: impl Bundle + Clone) -> i32 {
        #[derive(Component, Clone)]
        #[component(one_of = "forces the general path")]
        struct Rival;

        let (mut world, [inserted, general, commanded]) = world_of();
        let spawned = world.spawn(bundle.clone());
        let batched = world.spawn_batch([bundle.clone()])[0];
        world.insert(inserted, bundle.clone()).unwrap();
        world.insert(general, (bundle.clone(), Rival)).unwrap();
        let mut buffer = CommandBuffer::new();
        Commands::new(&mut buffer).insert(commanded, bundle);
        assert!(buffer.apply(&mut world).is_clean());
        let values =
            [spawned, batched, inserted, general, commanded].map(|entity| world.get::<A>(entity).unwrap().0);
        assert_eq!(values, [values[0]; 5]);
        values[0]
    }

    #[test]
    fn a_direct_requirement_wins_wherever_it_is_declared() {
        assert_eq!([required_by(Two), required_by(TwoLast), required_by((FarAboveTwo, One))], [2, 2, 1]);
        assert_eq!(required_by((Two, A(9))), 9);
    }

    #[test]
    fn then_the_first_found_depth_first_does() {
        assert_eq!([required_by(AboveTwo), required_by(FarAboveTwo), required_by(Deep)], [2; 3]);
        assert_eq!([required_by(OneFirst), required_by(AboveOneFirst)], [1; 2]);
        assert_eq!([required_by((One, Three)), required_by((Three, One))], [1, 3]);
        assert_eq!([required_by((Deep, OneFirst)), required_by((OneFirst, Deep))], [2, 1]);
    }

    #[test]
    fn an_instance_breaks_ties_by_the_nearest_prefab_and_then_by_name() -> Result<(), Error> {
        #[derive(Component, Clone)]
        #[component(sparse, requires(A = A(4)))]
        struct Four;

        let (mut world, [plain]) = world_of();
        let base = world.spawn_prefab((Three, One, Four));
        let variant = world.spawn_prefab(Two);
        world.relate(variant, IsA, base)?;
        let deep = world.spawn_prefab(FarAboveTwo);
        world.apply_prefab(plain, base)?;
        let entities =
            [plain, world.instantiate(base)?, world.instantiate(variant)?, world.instantiate(deep)?];
        assert_eq!(entities.map(|entity| world.get::<A>(entity).unwrap().0), [4, 4, 2, 2]);
        Ok(())
    }

    #[test]
    fn a_circle_is_followed_once() {
        assert_eq!([required_by(Round), required_by(Trip)], [2, 3]);
    }
}
