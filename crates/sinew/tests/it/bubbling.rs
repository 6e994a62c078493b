//! Events that pass up a relation, and observers that are run for what is there already.

use crate::support::*;
use sinew::prelude::*;
use std::ops::ControlFlow;

#[derive(Relation, Clone)]
#[relation(exclusive)]
struct ReportsTo;

#[test]
fn an_event_passes_up_until_an_observer_stops_it() {
    let (mut world, [hand, arm, body, horse]) = world_of();
    [[hand, arm], [arm, body], [body, horse]]
        .into_iter()
        .for_each(|[a, b]| world.relate(a, ChildOf, b).unwrap());
    world.insert(body, Tag).unwrap();
    world.on_bubble(move |entity, origin, _: &Ping, world, commands| {
        assert_eq!(origin, hand);
        if !world.has::<Tag>(entity) {
            return ControlFlow::Continue(());
        }
        commands.remove::<Tag>(entity);
        ControlFlow::Break(())
    });
    let log = Log::new();
    world.on_event::<Ping>(logging!(log, |entity, _, _, _| log.push(entity)));

    world.trigger_up::<ChildOf>(hand, Ping(1)).unwrap();
    assert_eq!(log.take(), [hand, arm, body]);
    let mut commands = CommandBuffer::new();
    commands.trigger_up::<ChildOf>(hand, Ping(2));
    commands.trigger(hand, Ping(3));
    assert!(commands.apply(&mut world).is_clean());
    assert_eq!(log.take(), [hand, arm, body, horse, hand]);
}

#[test]
fn an_event_goes_round_a_cycle_once() {
    let (mut world, [a, b, c]) = world_of();
    [[a, b], [b, c], [c, b]].into_iter().for_each(|[a, b]| world.relate(a, ReportsTo, b).unwrap());
    let log = Log::new();
    world.on_event::<Ping>(logging!(log, |entity, _, _, _| log.push(entity)));
    [a, c].into_iter().for_each(|start| world.trigger_up::<ReportsTo>(start, Ping(0)).unwrap());
    assert_eq!(log.take(), [a, b, c, c, b]);
}

#[test]
fn an_observer_can_be_run_for_what_is_there_already() {
    let mut world = World::new();
    let [tagged, plain] = [world.spawn((A(1), Tag)), world.spawn(A(2))];
    world.spawn_prefab(A(3));
    world.relate(plain, ReportsTo, tagged).unwrap();
    let log = Log::new();
    let observers = [
        world.on_add::<A>(logging!(log, |entity, a, _, commands| {
            log.push(entity);
            commands.insert(entity, B(a.0));
        })),
        world.on_enter::<(With<B>, Without<Tag>)>(logging!(log, |entity, _, _| log.push(entity))),
        world.on_relate::<ReportsTo>(logging!(log, |_, target, _, _, _| log.push(target))),
        world.on_despawn(logging!(log, |entity, _, _| log.push(entity))),
    ];
    let heard = observers.map(|observer| {
        world.run_observer(observer).unwrap();
        log.take()
    });
    assert_eq!(heard, [vec![tagged, plain, plain], vec![plain], vec![tagged], vec![]]);
}
