//! Events on their way to presentation.

use crate::game::Total;
use crate::peers::{Pair, options};
use crate::relay::{loopback, until};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_net::{Feed, Heard, Inputs, Rollback, Server, ServerOptions, run_frame};
use std::cell::Cell;
use std::sync::Arc;

thread_local!(static COMPARISONS: Cell<usize> = const { Cell::new(0) });

/// Its `Arc` counts the copies that are kept.
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
struct Spark(i32, #[serde(skip)] Arc<()>);

impl PartialEq for Spark {
    fn eq(&self, other: &Spark) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

fn sparks(world: &mut World) -> Vec<Heard<Spark>> {
    world.resource_mut::<Feed<Spark>>().unwrap().drain().collect()
}

#[test]
fn an_event_that_a_correction_moves_to_another_frame_is_not_heard_again() {
    #[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Finished;
    fn add(inputs: Ctx<Inputs<i32>>, mut total: ResMut<Total>, mut finishes: EventWriter<Finished>) {
        let before = total.0;
        total.0 += inputs.iter().map(|(_, input)| input).sum::<i32>();
        finishes.send_all((before < 100 && total.0 >= 100).then_some(Finished));
    }
    let news = |pair: &mut Pair<i32>| {
        Vec::from_iter(pair.peers[0].1.resource_mut::<Feed<Finished>>().unwrap().drain())
    };

    // Alone, player 0 finishes in its tenth frame. Player 1 turns out to make that the fifth, or the seventeenth.
    for other in [Some(10), Some(-4), None] {
        let mut pair = Pair::new(0, |world, schedule| {
            world.insert_resource(Total(0));
            Feed::<Finished>::add_to(world);
            schedule.add(add);
        });
        until(|| pair.advance_toward(52, 0, 10));
        assert_eq!(news(&mut pair), [Heard::Predicted(Finished)]);
        if let Some(other) = other {
            until(|| pair.advance_toward(52, 1, other));
            pair.run(120, [10, other]);
            assert_eq!(news(&mut pair), [Heard::Upheld(Finished)]);
        } else {
            let (_, world, schedule) = &mut pair.peers[0];
            Rollback::<i32>::play(loopback().0, 0, &[], options(), world, schedule).unwrap();
            assert_eq!(
                news(&mut pair),
                [Heard::Cancelled(Finished)],
                "a new session starts with no predictions"
            );
        }
    }
}

#[test]
fn events_that_a_rollback_repeats_cost_a_comparison_each() {
    const EACH_FRAME: i32 = 300;
    // Player 0's input sends a shower, and player 1's takes its first spark away.
    fn shower(inputs: Ctx<Inputs<bool>>, mut frame: ResMut<Total>, mut sparks: EventWriter<Spark>) {
        frame.0 += 1;
        let numbers =
            i32::from(inputs.get(1) == Some(&true))..EACH_FRAME * i32::from(inputs.get(0) == Some(&true));
        sparks.send_all(numbers.map(|number| Spark(frame.0 * EACH_FRAME + number, Arc::default())));
    }
    let mut pair = Pair::new(0, |world, schedule| {
        world.insert_resource(Total(0));
        Feed::<Spark>::add_to(world);
        schedule.add(shower);
    });
    until(|| pair.advance_toward(50, 0, true));
    assert_eq!((sparks(&mut pair.peers[0].1).len(), COMPARISONS.get()), (3000, 0));

    until(|| pair.advance_toward(50, 1, true));
    pair.run(100, [false; 2]);
    let news = sparks(&mut pair.peers[0].1);
    let upheld = news.iter().filter(|it| matches!(it, Heard::Upheld(_))).count();
    let cancelled = news.iter().filter(|it| matches!(it, Heard::Cancelled(_))).count();
    assert_eq!((upheld, cancelled, news.len()), (2990, 10, 3000));
    // Each of the two machines rolls back once or twice.
    assert!((3000..4 * 3010).contains(&COMPARISONS.get()), "{}", COMPARISONS.get());
}

#[test]
fn a_feed_keeps_its_latest_4096_and_nothing_for_a_server_that_is_gone() {
    let (mut world, mut schedule, copies) = (World::new(), Schedule::new(), Arc::new(()));
    Feed::<Spark>::add_to(&mut world);
    let token = Arc::clone(&copies);
    schedule.add(move |inputs: Ctx<Inputs<i32>>, mut sparks: EventWriter<Spark>| {
        sparks.send_all((0..inputs.get(0).copied().unwrap_or(0)).map(|number| Spark(number, token.clone())));
    });
    let mut server = Server::<()>::listen(loopback().0, ServerOptions::new("sparks"), &world).unwrap();
    server.publish(&mut world).unwrap();
    drop(server);

    for count in [4097, 0, 0, 0] {
        run_frame(&mut world, &mut schedule, Inputs::new([Some(count)])).unwrap();
    }
    assert!(sparks(&mut world).into_iter().map(|heard| heard.certain().unwrap().0).eq(1..=4096));
    assert_eq!(Arc::strong_count(&copies), 2, "this handle, and the system's");
}
