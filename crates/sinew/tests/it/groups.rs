//! Derived groups of query terms and of system parameters do what their tuples do.
#![forbid(unsafe_code)]

use crate::support::*;
use sinew::prelude::*;
use sinew::{Executor, Mutable, QueryData, QueryFilter, SystemParam, resource_changed};

#[derive(QueryData, Debug, PartialEq, Clone, Copy)]
struct Seen<'a> {
    entity: Entity,
    a: &'a A,
    sparse: Option<&'a Sparse>,
}

#[derive(QueryData)]
struct Moving<'a, T: Mutable, U = B>
where
    U: Component,
{
    written: &'a mut T,
    read: &'a U,
}

#[derive(QueryData)]
struct Both<'a, 'b>(Moving<'a, A>, Option<Moving<'b, C>>, Entity);

fn sample() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..300).map(|at| (A(at), B(1))));
    entities.push(world.spawn((A(0), B(2), C(10), Sparse(7), Tag)));
    entities.push(world.spawn(A(-1)));
    (world, entities)
}

fn values(world: &World) -> Vec<i32> {
    world.query::<&A>().in_entity_order().iter().map(|a| a.0).collect()
}

#[test]
fn a_struct_that_only_reads_is_what_every_call_gives() {
    #[derive(QueryData, Debug, PartialEq)]
    struct Outer<'a> {
        seen: Seen<'a>,
        c: &'a C,
    }
    let (world, entities) = sample();
    let query = world.query::<Seen>();
    let as_tuples = world.query::<(Entity, &A, Option<&Sparse>)>();
    assert!(query.iter().eq(as_tuples.iter().map(|(entity, a, sparse)| Seen { entity, a, sparse })));
    let seen = Seen { entity: entities[300], a: &A(0), sparse: Some(&Sparse(7)) };
    assert_eq!((query.get(seen.entity), world.query_one::<Seen>(seen.entity)), (Some(seen), Some(seen)));
    assert_eq!(world.query::<Outer>().single(), Ok(Outer { seen, c: &C(10) }));
}

#[test]
fn every_loop_writes_through_a_struct_as_through_its_tuple() {
    fn step(moving: Moving<A>) {
        moving.written.0 += moving.read.0;
    }
    let loops: [fn(&mut World); 8] = [
        |world| world.query_mut::<Moving<A>>().for_each(step),
        |world| world.query_mut::<Moving<A>>().into_iter().for_each(step),
        |world| world.query_mut::<Moving<A>>().par_for_each(step),
        |world| world.query_mut::<Both>().for_each(|both| step(both.0)),
        |world| _ = world.run_once(each(step)),
        |world| _ = world.run_once(par_each(|both: Both, _: Option<Res<Score>>| step(both.0))),
        |world| {
            world.query_mut::<Moving<A>>().for_each_chunk(|chunk| {
                chunk.written.iter_mut().zip(chunk.read).for_each(|(a, b)| a.0 += b.0);
            });
        },
        |world| {
            world.query_mut::<Both>().par_for_each_chunk(|chunk| {
                assert_eq!(chunk.2.len(), chunk.0.read.len());
                chunk.0.written.iter_mut().zip(chunk.0.read).for_each(|(a, b)| a.0 += b.0);
            });
        },
    ];
    let mut expected = sample().0;
    expected.query_mut::<(&mut A, &B)>().for_each(|(a, b)| a.0 += b.0);
    for run in loops {
        let mut world = sample().0;
        _ = world.reader("hud").query::<(), Changed<A>>();
        run(&mut world);
        assert_eq!(values(&world), values(&expected));
        assert_eq!(world.reader("hud").query::<(), Changed<A>>().len(), 301);
    }
}

#[test]
fn a_struct_that_writes_is_read_by_the_same_names_and_marks_only_what_it_hands_out() {
    #[derive(QueryData)]
    struct Lazy<'a> {
        sparse: Mut<'a, Sparse>,
    }
    let (mut world, entities) = sample();
    let changed = |world: &mut World| {
        world.reader("hud").query::<Entity, Or<(Changed<A>, Changed<Sparse>)>>().iter().collect::<Vec<_>>()
    };
    changed(&mut world);
    let mut query = world.query_mut::<Both>();
    let (first, again) = (query.get(entities[300]).unwrap(), query.get(entities[300]).unwrap());
    assert_eq!((first.0.written, again.1.unwrap().written), (&A(0), &C(10)));
    query.get_mut(entities[5]).unwrap().0.written.0 = 50;
    world.query_mut::<Lazy>().for_each(|lazy| assert_eq!(lazy.sparse.0, 7));
    assert_eq!(changed(&mut world), [entities[5]]);
    world.query_one_mut::<Lazy>(entities[300]).unwrap().sparse.0 = 8;
    assert_eq!(changed(&mut world), [entities[300]]);
}

#[test]
fn a_field_may_name_a_term_that_gives_another_type() {
    #[derive(QueryData, Debug, PartialEq)]
    struct Child<'a> {
        #[term(Has<Tag>)]
        is_tagged: bool,
        #[term(Up<C>)]
        above: &'a C,
        #[term(Or<(Seen<'a>, &'a B)>)]
        either: (Option<Seen<'a>>, Option<&'a B>),
    }
    let (mut world, entities) = sample();
    world.spawn_child(entities[300], (B(3), Tag)).unwrap();
    world.spawn_child(entities[300], Tag).unwrap();
    let expected = Child { is_tagged: true, above: &C(10), either: (None, Some(&B(3))) };
    assert_eq!(world.query::<Child>().single(), Ok(expected));
}

#[test]
fn a_struct_may_have_more_fields_than_a_tuple() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[derive(QueryData)]
            struct Terms<'a> { $($field: &'a A,)* last: &'a mut C }
            #[derive(SystemParam)]
            struct Parameters<'a> { $($field: Res<'a, Score>,)* terms: Query<'a, Terms<'static>> }
            fn add_up(mut all: Parameters) {
                all.terms.for_each(|terms| terms.last.0 = 0 $(+ terms.$field.0 + all.$field.0)*);
            }
        };
    }
    wide!(a b c d e f g h i j k l m n o p q r s t);
    let mut world = World::from_iter([(A(1), C(0))]);
    world.insert_resource(Score(100));
    world.run_once(add_up).unwrap();
    assert_eq!(world.query::<&C>().single(), Ok(&C(2020)));
}

#[derive(SystemParam)]
struct Fresh<'a, D: QueryData, F: QueryFilter = ()>(Query<'a, D, (Changed<A>, F)>);

#[derive(SystemParam)]
struct Referee<'w, 's> {
    fresh: Fresh<'w, Seen<'static>, Without<Tag>>,
    pings: EventReader<'w, Ping>,
    score: ResMut<'w, Score>,
    commands: Commands<'s>,
    whistles: CtxMut<'s, u32>,
}

fn referee(mut referee: Referee) {
    for ping in referee.pings.read() {
        referee.score.0 += ping.0;
    }
    referee.fresh.0.iter().for_each(|seen| referee.commands.insert(seen.entity, B(seen.a.0)));
    *referee.whistles += 1;
}

#[test]
fn grouped_parameters_read_queue_and_write_as_they_do_alone() {
    for executor in [Executor::Serial, Executor::Overlapping] {
        let (mut world, mut schedule, mut whistles) = (World::new(), Schedule::new(), 0_u32);
        schedule.set_executor(executor);
        schedule.add(referee);
        schedule.add(|| {}).named("hud").run_if(resource_changed::<Score>());
        let entity = world.spawn(A(4));
        assert_mentions(schedule.run_with(&mut world, &mut whistles).unwrap(), &["referee", "Score"]);

        world.insert_resource(Score(0));
        for pings in [&[][..], &[Ping(2), Ping(3)], &[]] {
            world.send_all(pings.iter().copied());
            assert!(schedule.run_with(&mut world, &mut whistles).unwrap().is_clean());
            assert_eq!(world.remove(entity), (whistles == 1).then_some(B(4)));
        }
        assert_eq!((world.resource(), schedule.find("hud").unwrap().runs), (Ok(&Score(5)), 2));
    }
}

#[test]
fn a_field_may_be_a_bare_name_or_a_reference_where_that_is_a_term_or_a_parameter() {
    #[derive(QueryData)]
    struct Who {
        entity: Entity,
    }
    #[derive(QueryData)]
    struct Row {
        who: Who,
    }
    #[derive(SystemParam)]
    struct Everything<'a> {
        world: &'a World,
    }

    let mut world = World::new();
    let only = world.spawn(());
    let look = move |all: Everything| assert_eq!(all.world.query::<Row>().single().unwrap().who.entity, only);
    world.run_once(look).unwrap();
}

#[test]
fn a_group_hides_no_borrow() {
    let in_query = panic_message(|| World::new().query_mut::<Moving<A, A>>().len());
    assert_mentions(in_query, &["Moving", "borrows A mutably"]);
    let in_system = panic_message(|| _ = Schedule::new().add(|_: Referee, _: Query<Moving<A>>| {}));
    assert_mentions(in_system, &["borrows A in two parameters"]);
    let in_condition = panic_message(|| _ = Schedule::new().phase("Rules").run_if(|_: Referee| true));
    assert_mentions(in_condition, &["may only read"]);
}

mod private {
    use sinew::prelude::*;

    #[derive(Component)]
    struct Secret(i32);

    #[derive(sinew::QueryData)]
    pub struct Keeper<'a> {
        secret: Option<&'a Secret>,
    }

    #[derive(sinew::SystemParam)]
    pub struct Vault<'a> {
        keepers: Query<'a, Keeper<'static>, With<Secret>>,
    }

    impl Vault<'_> {
        pub fn total(&self) -> i32 {
            self.keepers.iter().filter_map(|keeper| keeper.secret).map(|secret| secret.0).sum()
        }
    }

    pub fn world() -> World {
        World::from_iter([Secret(1), Secret(2)])
    }
}

#[test]
fn a_public_group_may_hold_private_types() {
    assert!(
        private::world().run_once(|vault: private::Vault| assert_eq!(vault.total(), 3)).unwrap().is_clean()
    );
}
