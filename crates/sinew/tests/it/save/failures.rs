//! An operation that fails, or that a restore undoes, leaves no trace.
//!
//! Two worlds take the same steps, and one of them also takes detours. Their saves, reports and answers must agree.

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::reflect::View;

use super::json;
use crate::property::{check, sequence};
use crate::support::{A, B, C, Ping, Score, Sparse, Tag};

/// Types that only a failed operation ever brings to a world.
mod strangers {
    use sinew::prelude::*;

    #[derive(Component, Clone)]
    pub struct Aardvark;
    #[derive(Component, Clone)]
    pub struct B;
    #[derive(Component, Clone)]
    #[component(sparse)]
    pub struct Zebra;
    #[derive(Relation, Clone)]
    #[relation(acyclic)]
    pub struct Follows;
    #[derive(Resource, Clone)]
    pub struct Weather;
}

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(on_target_despawn = "refuse")]
struct Guards;

fn tally(changed: Query<&A, Changed<A>>, mut pings: EventReader<Ping>, mut score: ResMut<Score>) {
    score.0 += changed.iter().map(|a| a.0).chain(pings.read().map(|ping| ping.0)).sum::<i32>();
}

struct Scene {
    world: World,
    schedule: Schedule,
    /// They live throughout. The guard is the keep's child, and the yard has a child of the guard's name.
    keep: Entity,
    guard: Entity,
    yard: Entity,
    dead: Entity,
    extras: Vec<Entity>,
}

impl Scene {
    fn new() -> Result<Scene, Error> {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        let [dead, keep, yard] = [0, 1, 2].map(|n| world.spawn(A(n)));
        world.despawn(dead)?;
        let [guard, twin] = [world.spawn_child(keep, (B(0), Sparse(0)))?, world.spawn_child(yard, ())?];
        [guard, twin].into_iter().try_for_each(|entity| world.set_name(entity, "guard"))?;
        world.relate(guard, Guards, yard)?;
        world.insert_resource(Score(0));
        schedule.add(tally);
        schedule.add(each(|sparse: &mut Sparse, score: Res<Score>| sparse.0 ^= score.0));
        // It is idle, so only its missing resource can show in a report.
        schedule.add(each(|c: &mut C, score: Res<Score>| c.0 += score.0));
        schedule.run(&mut world)?;
        Ok(Scene { world, schedule, keep, guard, yard, dead, extras: Vec::new() })
    }

    fn step(&mut self, step: u8, number: i32) -> String {
        let Scene { world, extras, .. } = self;
        let extra = extras.get(number as usize % extras.len().max(1)).copied().unwrap_or(self.dead);
        match step {
            0 => extras.push(world.spawn(A(number))),
            1 => _ = world.despawn(extra),
            2 => _ = world.insert(extra, (A(number), Sparse(number), Tag)),
            3 => _ = world.relate(extra, ChildOf, self.keep),
            4 => world.send(Ping(number)),
            5 => _ = world.remove::<A>(extra),
            6 => _ = world.remove_resource::<Score>().or_else(|| world.insert_resource(Score(number))),
            _ => return format!("{:?}", self.schedule.run(world)),
        }
        format!("{:?}", extras.last())
    }

    fn fail(&mut self, failure: u8) -> Result<(), Error> {
        let Scene { world, keep, guard, yard, dead, .. } = self;
        let mut abroad = World::new();
        let visitor = abroad.spawn((strangers::Aardvark, strangers::Zebra));
        abroad.insert_resource(strangers::Weather);
        match failure {
            0 => world.insert(*dead, strangers::Aardvark),
            1 => world.relate(*keep, strangers::Follows, *dead),
            2 => world.relate(*keep, strangers::Follows, *keep),
            3 => world.relate(*keep, ChildOf, *guard),
            4 => world.relate(*guard, ChildOf, *yard),
            5 => world.despawn(*yard),
            6 => world.apply_prefab(*keep, *dead),
            7 => world.set_name(*keep, "not.a.name"),
            8 => world.spawn_child(*dead, strangers::Zebra).map(drop),
            9 => world.instantiate(*dead).map(drop),
            10 => world.insert_json(*keep, "A", "[]"),
            11 => world.read_from(json(world).replace("\"Sparse\"", "\"Nonsense\"").as_bytes()).map(drop),
            // The visitor's slot is taken.
            12 => world.restore_entity(visitor, &abroad.snapshot()?),
            13 => {
                let namesake = abroad.spawn((strangers::Aardvark, strangers::B));
                world.restore_entity(namesake, &abroad.snapshot()?)
            }
            _ => {
                abroad.spawn(strangers::B);
                world.restore(&abroad.snapshot()?)
            }
        }
    }

    fn undo(&mut self, steps: &[(u8, i32)]) {
        let (before, extras) = (self.world.snapshot().unwrap(), self.extras.clone());
        steps.iter().for_each(|&(step, number)| _ = self.step(step, number));
        self.world.restore(&before).unwrap();
        self.extras = extras;
    }

    fn traces(&self) -> (String, String, [bool; 3]) {
        let view = View::from(&self.world);
        let mut report = view.report();
        // A restore keeps registrations, so the types that an undone step brought stay known, and take up ids.
        let held = std::mem::take(&mut report.components).into_iter().filter(|each| each.holders > 0);
        let held: Vec<_> = held.map(|each| (each.name, each.holders)).collect();
        // And spare room.
        report.tables.iter_mut().for_each(|table| table.bytes = 0);
        let is_known = ["Aardvark", "Zebra", "(Follows, *)"].map(|name| view.query(name).is_ok());
        (json(&self.world), format!("{held:?} {report:?}"), is_known)
    }
}

#[test]
fn detours_change_no_save_report_or_answer() {
    let step = (0..9u8, 0..100i32);
    let turn = (step.clone(), 0..15u8, prop::collection::vec(step, 0..4));
    check(40, sequence(turn, 20), |turns| {
        let [mut straight, mut winding] = [(); 2].map(|()| Scene::new().unwrap());
        for ((step, number), failure, undone) in turns {
            winding.fail(failure).expect_err("it was meant to fail");
            winding.undo(&undone);
            assert_eq!(winding.step(step, number), straight.step(step, number));
            assert_eq!(winding.traces(), straight.traces());
        }
    });
}
