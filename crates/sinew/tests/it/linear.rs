//! Very deep and very wide trees. Linear work takes a moment; quadratic work would take many minutes,
//! and recursion would overflow the stack.
//!
//! `SINEW_TREE_SIZE=1000000` runs them at a million.

use crate::support::*;
use sinew::prelude::*;

fn crowd() -> (World, Vec<Entity>) {
    let size: usize = std::env::var("SINEW_TREE_SIZE").map_or(110_000, |size| size.parse().unwrap());
    let mut world = World::new();
    let entities = world.spawn_batch(std::iter::repeat_n(A(1), size));
    (world, entities)
}

fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    fastrand::Rng::with_seed(7).shuffle(&mut items);
    items
}

fn link<'a>(world: &mut World, mut pairs: impl Iterator<Item = &'a [Entity]>) -> Result<(), Error> {
    pairs.try_for_each(|pair| world.relate(pair[1], ChildOf, pair[0]))
}

#[test]
fn a_chain_built_from_the_root_refuses_a_cycle_and_is_despawned() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    let (root, leaf) = (chain[0], chain[chain.len() - 1]);
    link(&mut world, chain.windows(2))?;
    assert!(matches!(world.relate(root, ChildOf, leaf), Err(Error::Cycle { .. })));
    assert_eq!(world.ancestors::<ChildOf>(leaf).count(), chain.len() - 1);
    assert_eq!(world.lookup(&world.path(leaf).unwrap()), Some(leaf));
    world.despawn(root)?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_chain_built_from_the_leaf_cascades_against_the_order_of_its_rows() -> Result<(), Error> {
    let (mut world, mut chain) = crowd();
    chain.reverse();
    link(&mut world, chain.windows(2).rev())?;
    world.query_mut::<&mut A>().cascade::<ChildOf>(|own, above| own.0 += above.map_or(0, |above| above.0));
    assert_eq!(world.get::<A>(chain[chain.len() - 1]), Some(&A(chain.len() as i32)));
    Ok(())
}

#[test]
fn a_cascade_down_a_chain_reads_the_value_at_its_root() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    link(&mut world, chain.windows(2))?;
    world.insert(chain[0], B(2))?;
    let mut query = world.query_mut::<(&mut A, Up<B>)>();
    query.cascade::<ChildOf>(|(own, root), above| own.0 = root.0 + above.map_or(0, |above| above.0.0));
    assert_eq!(world.get::<A>(chain[chain.len() - 1]), Some(&A(2 * (chain.len() as i32 - 1))));
    Ok(())
}

#[test]
fn a_chain_is_built_in_any_order_and_despawned_under_an_observer() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    link(&mut world, shuffled(chain.windows(2).collect()).into_iter())?;
    let log = Log::new();
    world.on_despawn(logging!(log, |entity, _, _| log.push(entity)));
    world.despawn(chain[0])?;
    assert!(log.take().into_iter().eq(chain.into_iter().rev()));
    Ok(())
}

#[test]
fn a_chain_of_a_relation_with_many_targets_refuses_a_cycle() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    chain.windows(2).try_for_each(|pair| world.relate(pair[1], DependsOn, pair[0]))?;
    assert!(matches!(world.relate(chain[0], DependsOn, chain[chain.len() - 1]), Err(Error::Cycle { .. })));
    Ok(())
}

#[test]
fn a_chain_is_instantiated() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    link(&mut world, chain.windows(2))?;
    let instance = world.instantiate(chain[0])?;
    assert!(world.find_instance(instance, chain[chain.len() - 1]).is_some());
    assert_eq!(world.len(), 2 * chain.len());
    Ok(())
}

#[test]
fn an_event_bubbles_up_a_chain() -> Result<(), Error> {
    let (mut world, chain) = crowd();
    link(&mut world, chain.windows(2))?;
    world.on_event::<Ping>(|entity, ping, world, commands| match world.target::<ChildOf>(entity) {
        Some(parent) => commands.trigger(parent, Ping(ping.0 + 1)),
        None => commands.insert_resource(Score(ping.0)),
    });
    world.trigger(chain[chain.len() - 1], Ping(1))?;
    assert_eq!(world.resource(), Ok(&Score(chain.len() as i32)));
    Ok(())
}

#[test]
fn a_wide_parent_loses_its_children_in_any_order() -> Result<(), Error> {
    let (mut world, children) = crowd();
    let parent = world.spawn(());
    children.iter().try_for_each(|&child| world.relate(child, ChildOf, parent))?;
    assert!(matches!(world.relate(parent, ChildOf, children[children.len() - 1]), Err(Error::Cycle { .. })));
    let order = shuffled(children);
    let (kept, leaving) = order.split_at(order.len() / 3);
    for pair in leaving.chunks(2) {
        world.despawn(pair[0])?;
        pair[1..].iter().try_for_each(|&child| world.unrelate::<ChildOf>(child, parent).map(drop))?;
    }
    assert!(world.sources::<ChildOf>(parent).eq(sorted(kept.iter().copied())));
    world.despawn(parent)?;
    assert_eq!(world.len(), leaving.len() / 2);
    Ok(())
}
