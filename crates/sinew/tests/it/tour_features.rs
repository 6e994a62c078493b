//! The names that users type for a whole game, for joins and for run-time types, in use.
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position(f32, f32);
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    now: i32,
    max: i32,
}

mod game {
    use super::*;
    use sinew::{QueryData, SystemParam, entered, in_state, resource_changed};

    #[test]
    fn local_state_outlives_a_rollback_and_never_counts() -> Result<(), Error> {
        #[derive(Component, Debug, PartialEq)]
        #[component(local)]
        struct Drawn(Position);
        #[derive(Resource)]
        #[resource(local)]
        struct Uploads(u32);
        fn upload(
            moved: Query<(Entity, &Position), Changed<Position>>,
            mut uploads: ResMut<Uploads>,
            mut commands: Commands,
        ) {
            for (entity, at) in &moved {
                commands.insert(entity, Drawn(*at));
                uploads.0 += 1;
            }
        }

        let mut world = World::new();
        let (ship, rock) = (world.spawn(Position(0.0, 0.0)), world.spawn(Position(5.0, 5.0)));
        let (start, checksum) = (world.snapshot()?, world.checksum()?);
        world.insert_resource(Uploads(0));
        let mut render = Schedule::local("render");
        render.add(upload);
        render.run(&mut world)?;
        assert_eq!(world.checksum()?, checksum);

        world.insert(ship, Position(1.0, 0.0))?;
        render.run(&mut world)?;
        world.restore(&start)?;
        assert!(world.has::<Drawn>(rock));
        render.run(&mut world)?; // To a local reader, a restore is a change like any other.
        assert_eq!(world.get(ship), Some(&Drawn(Position(0.0, 0.0))));
        assert_eq!(world.resource::<Uploads>()?.0, 4);
        Ok(())
    }

    #[test]
    fn modules_states_and_derived_parameters() -> Result<(), Error> {
        #[derive(Resource, Clone, PartialEq)]
        enum Mode {
            Menu,
            Playing,
        }
        #[derive(Resource, Clone, Default)]
        struct Log(Vec<&'static str>);
        #[derive(QueryData)]
        struct Body<'a> {
            at: &'a Position,
            health: &'a mut Health,
        }
        #[derive(SystemParam)]
        struct Hazards<'a> {
            bodies: Query<'a, Body<'static>>,
            log: ResMut<'a, Log>,
        }
        fn update(mut hazards: Hazards) {
            hazards.bodies.for_each(|body| body.health.now -= i32::from(body.at.1 < 0.0));
            hazards.log.0.push("lava");
        }
        fn lava(schedule: &mut Schedule) {
            schedule.add(update).run_if(in_state(Mode::Playing)).after_if_present("weather.update");
        }

        let mut schedule = Schedule::new();
        schedule
            .add(|mut log: ResMut<Log>| log.0.push("mode"))
            .named("hud")
            .run_if(resource_changed::<Mode>());
        schedule
            .add(|mut log: ResMut<Log>| log.0.push("start"))
            .named("start")
            .run_if(entered(Mode::Playing));
        schedule.module("lava", lava); // Its system is `lava.update`.

        let mut world = World::new();
        world.insert_resource(Log::default());
        world.insert_resource(Mode::Menu);
        let hero = world.spawn((Position(0.0, -1.0), Health { now: 9, max: 9 }));
        schedule.run(&mut world)?;
        world.insert_resource(Mode::Playing);
        schedule.run(&mut world)?;
        assert_eq!(schedule.run(&mut world)?.warnings().count(), 0);
        assert_eq!(world.resource::<Log>()?.0, ["mode", "mode", "start", "lava", "lava"]);
        assert_eq!(world.get::<Health>(hero).unwrap().now, 7);
        Ok(())
    }
}

mod model {
    use super::*;
    use sinew::Join;
    use sinew::reflect::{Fields, View};

    #[test]
    fn joins_follow_links() -> Result<(), Error> {
        #[derive(Relation, Clone)]
        struct Docked;
        #[derive(Relation, Clone)]
        struct Serves;
        #[derive(Relation, Clone)]
        #[relation(symmetric)]
        struct Allied;

        let mut world = World::new();
        let [ship, pirate, port, guild, crown] = [(); 5].map(|()| world.spawn(()));
        world.relate(ship, Docked, port)?;
        world.relate(pirate, Docked, port)?;
        world.relate(ship, Serves, guild)?;
        world.relate(port, Serves, crown)?;
        world.relate(crown, Allied, guild)?;

        let welcome = Join::new(|[ship, port, own, host]| {
            [
                ship.link::<Docked>(port),
                ship.link::<Serves>(own),
                port.link::<Serves>(host),
                own.link::<Allied>(host),
            ]
        });
        assert!(world.join(&welcome).eq([[ship, port, guild, crown]]));
        let text = "(Docked, ?port), (Serves, ?own), Serves(?port, ?host), Allied(?own, ?host)";
        assert_eq!(View::from(&world).query(text)?.entities, [ship]);
        Ok(())
    }

    #[test]
    fn components_defined_at_run_time() -> Result<(), Error> {
        let mut world = World::new();
        world.define_component("Mana", &Fields::parse(r#"{"now": "f32", "school": "string"}"#)?)?;
        let mage = world.spawn(());
        world.insert_json(mage, "Mana", r#"{"now": 4, "school": "fire"}"#)?;
        assert!(world.insert_json(mage, "Mana", r#"{"now": "lots"}"#).is_err());
        let before = world.snapshot()?;
        world.patch_json(mage, "Mana", "/now", "12.5")?;
        assert_eq!(View::from(&world).query("Mana.now > 10")?.entities, [mage]);
        world.restore(&before)?;

        let (mut file, mut later) = (Vec::new(), World::new());
        world.write_to(&mut file, Format::Binary)?;
        later.read_from(&file[..])?; // The save carries the definition.
        assert_eq!(View::from(&later).query("Mana.now == 4")?.entities, [mage]);
        Ok(())
    }
}
