//! Bundles that are chosen at run time, and bundles that mix new, held and sparse components.

use crate::support::*;
use sinew::EntityBuilder;
use sinew::prelude::*;

#[derive(Component, Clone)]
struct Owned(Token);
#[derive(Component, Clone)]
#[component(sparse)]
struct SparseOwned(Token);

#[test]
fn the_later_call_about_a_type_counts_and_a_used_builder_is_empty() {
    let (census, mut world, mut builder) = (Census::new(), World::new(), EntityBuilder::new());
    builder.insert((A(1), B(1), Owned(census.token()))).insert((A(2), Owned(census.token()))).remove::<B>();
    assert_eq!((census.alive(), builder.has::<A>(), builder.has::<B>()), (1, true, false));
    let entity = world.spawn_built(builder.remove::<Sparse>().insert(Sparse(3)));
    assert_eq!((world.components(entity), world.get(entity)), (vec!["A", "Owned", "Sparse"], Some(&A(2))));

    world.edit(entity, builder.remove::<(Owned, Sparse, C)>().insert((A(4), B(5)))).unwrap();
    assert_eq!(
        (world.components(entity), world.get(entity), census.alive()),
        (vec!["A", "B"], Some(&A(4)), 0)
    );
    let bare = world.spawn_built(&mut builder);
    assert!(world.components(bare).is_empty());

    world.despawn(bare).unwrap();
    assert!(world.edit(bare, builder.insert(A(6))).is_err() && builder.has::<A>());
    let mut commands = CommandBuffer::new();
    let queued = commands.spawn_built(&mut builder).id();
    commands.edit(queued, builder.remove::<A>().insert(C(7)));
    assert!(commands.apply(&mut world).is_clean());
    assert_eq!(world.query::<(&C, Has<A>)>().single().unwrap(), (&C(7), false));
}

#[test]
fn an_edit_is_one_change_and_follows_the_rules() {
    #[derive(Component)]
    #[component(requires(B))]
    struct NeedsB;

    let mut world = World::new();
    let entity = world.spawn((A(1), B(2)));
    let log = Log::new();
    world.on_exit::<Or<(With<A>, With<C>)>>(logging!(log, |_, _, _| log.push("a gap")));
    world.on_remove::<A>(logging!(log, |_, _, _, _| log.push("A goes")));
    world.on_add::<C>(logging!(log, |entity, _, world, _| log.push(if world.has::<A>(entity) {
        "both"
    } else {
        "C"
    })));
    world.edit(entity, EntityBuilder::new().remove::<(A, B)>().insert((C(3), NeedsB))).unwrap();
    assert_eq!((log.take(), world.get(entity)), (vec!["A goes", "C"], Some(&B(0))));
}

#[test]
fn a_mixed_insert_is_whole_before_a_replaced_value_can_panic() {
    for drops in 0..2 {
        let (census, mut world) = (Census::new(), World::new());
        let [entity, other] =
            [(); 2].map(|()| world.spawn((Owned(census.token()), SparseOwned(census.token()))));
        let bundle = (Owned(census.token()), A(1), SparseOwned(census.token()), Sparse(2), Tag);
        census.panic_in_drop_after(drops);
        panic_message(|| world.insert(entity, bundle));
        assert_eq!(
            (census.alive(), world.components(entity).len(), world.components(other).len()),
            (4, 5, 2)
        );

        let taken = world.remove::<(Sparse, Owned, A, SparseOwned)>(entity).unwrap();
        assert_eq!(
            (taken.0, taken.2, world.components(entity), census.alive()),
            (Sparse(2), A(1), vec!["Tag"], 4)
        );
    }
}
