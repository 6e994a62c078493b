//! Observers of a join's rows.

use super::*;
use crate::property::{check, sequence};
use std::collections::BTreeSet;

fn joins(given: Entity) -> Vec<Join<2>> {
    vec![
        Join::new(|[a, b]| [a.has::<Ship>(), a.link::<Docked>(b), b.lacks::<Marked>()]),
        Join::new(|[a, b]| [a.link::<Allied>(b), b.no_link::<Serves>(a)]),
        Join::new(|[a, b]| [a.reaches::<Serves>(b), b.has::<Marked>()]),
        Join::new(|[a, b]| [a.reaches::<Allied>(b), !a.reaches::<Docked>(b), a.differs(b)]),
        Join::new(|[a, b]| [a.matches::<Not<Related<Allied>>>(), b.matches::<Related<Serves>>()]),
        Join::new(|[a, b]| [a.link::<ChildOf>(b), a.no_link::<Serves>(given)]),
        Join::new(|[a, b]| {
            [Variable::from(given).reaches::<Serves>(a), b.is(given), a.matches::<Allow<Disabled>>()]
        }),
        Join::new(|[a, b]| [a.has::<Ship>(), b.link::<Serves>(b), Variable::from(given).lacks::<Marked>()]),
    ]
}

#[test]
fn what_the_observers_hear_adds_up_to_the_rows_after_any_operation() {
    check(120, (0..8usize, sequence((0..16u8, 0..6usize, 0..6usize), 40)), |(which, steps)| {
        let (mut world, mut entities) = world_of::<6>();
        let (join, log) = (joins(entities[0]).remove(which), Log::new());
        let (came, went) = (log.clone(), log.clone());
        let bystander = world.on_match(&join, |_, _, _| {});
        let observer = world.on_match(&join, move |row, _, _| came.push((true, row)));
        world.on_unmatch(&join, move |row, _, _| went.push((false, row)));
        world.remove_observer(bystander);
        world.run_observer(observer).unwrap();

        let mut heard = BTreeSet::new();
        let mut past = (world.snapshot().unwrap(), entities, BTreeSet::from_iter(world.join(&join)));
        for (step, at, other) in steps {
            for (has_come, row) in log.take() {
                assert!(if has_come { heard.insert(row) } else { heard.remove(&row) });
            }
            assert_eq!(heard, world.join(&join).collect());
            let (a, b) = (entities[at], entities[other]);
            // An operation may fail, on a dead entity or a cycle, and must then be as silent as it is harmless.
            match step {
                0 => _ = world.insert(a, Ship),
                1 => _ = world.insert(a, Marked),
                2 => _ = world.remove::<(Ship, Marked)>(a),
                3 => _ = world.relate(a, Docked, b),
                4 | 5 => _ = world.relate(a, Serves, b),
                6 => _ = world.relate(a, Allied, b),
                7 => _ = (world.unrelate::<Serves>(a, b), world.unrelate::<Allied>(a, b)),
                8 => _ = world.despawn(a),
                9 => entities[at] = world.spawn(()),
                10 => entities[at] = world.spawn_child(b, Ship).unwrap_or(a),
                11 => entities[at] = world.clone_entity(b).unwrap_or(a),
                12 => _ = if world.is_enabled(a) { world.disable_tree(a) } else { world.enable_tree(a) },
                13 => past = (world.snapshot().unwrap(), entities, heard.clone()),
                14 => {
                    world.restore(&past.0).unwrap();
                    (entities, heard) = (past.1, past.2.clone());
                }
                _ => entities[at] = world.instantiate(b).unwrap_or(a),
            }
        }
    });
}

#[test]
fn an_observers_commands_can_make_further_rows() {
    let (mut world, [ship, pirate, port, ..]) = harbour();
    let at_a_marked_port = Join::new(|[ship, port]| [ship.link::<Docked>(port), port.has::<Marked>()]);
    world.on_match(&at_a_marked_port, |[ship, _], _, commands| commands.insert(ship, Marked));
    let boat = world.spawn(());
    world.relate(boat, Docked, pirate).unwrap();
    world.insert(port, Marked).unwrap();
    assert_eq!(sorted(world.query::<Entity>().filter::<With<Marked>>()), [ship, pirate, port, boat]);
}
