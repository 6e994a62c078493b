//! Snapshots in memory: reading, comparing and keeping them, and what they share.

use crate::heap::held_bytes;
use crate::support::*;
use sinew::prelude::*;

#[derive(Component)]
#[component(transient)]
struct Texture;

#[test]
fn a_snapshot_can_be_read_and_printed_on_another_thread() -> Result<(), Error> {
    let mut world = World::new();
    let (hero, sword) = (world.spawn((B(2), A(1), Sparse(3), Texture)), world.spawn(Tag));
    world.set_name(hero, "hero\x1b")?;
    world.relate(sword, ChildOf, hero)?;
    world.insert_resource(Score(4));
    world.send(Ping(5));
    let snapshot = world.snapshot()?;
    world.clear();

    let text = std::thread::scope(|scope| scope.spawn(|| format!("{snapshot:#?}")).join().unwrap());
    let expected = r#"Snapshot {
    0v1 "hero\u{1b}": [A(1), B(2), Sparse(3)]
    1v1: [Tag, ChildOf -> 0v1]
    resource: Score(4)
    events: [Ping(5)]
}"#;
    assert_eq!(text, expected);
    assert_eq!((snapshot.len(), snapshot.components(hero)), (2, vec!["A", "B", "Sparse"]));
    assert_eq!((snapshot.get(hero), snapshot.resource()), (Some(&Sparse(3)), Ok(&Score(4))));
    let newcomer = world.spawn(A(0));
    assert!(
        !snapshot.contains(newcomer)
            && !snapshot.has::<A>(newcomer)
            && snapshot.components(newcomer).is_empty()
    );
    Ok(())
}

#[test]
fn a_diff_names_real_differences_only() -> Result<(), Error> {
    let mut world = World::new();
    let [gone, edited, _moved] = [0, 1, 2].map(|number| world.spawn((A(number), B(0))));
    let before = world.snapshot()?;
    world.query_mut::<&mut B>().for_each(|b| b.0 = 0);
    assert!(before.diff(&world.snapshot()?).is_empty());

    world.despawn(gone)?;
    let born = world.spawn((A(0), B(0)));
    world.insert(edited, (A(9), Sparse(0)))?;
    world.remove::<B>(edited);
    world.relate(edited, ChildOf, born)?;
    world.insert_resource(Score(1));
    let diff = before.diff(&world.snapshot()?);
    assert!(diff.components(edited).eq(["A", "B", "Sparse"]));
    assert_eq!(
        diff.to_string(),
        "spawned 0v2\ndespawned 0v1\nchanged 1v1: ~A -B +Sparse +(sinew.ChildOf, *)\nresource +Score\n"
    );
    Ok(())
}

#[test]
fn a_type_that_is_not_clone_is_an_error_unless_it_is_transient() -> Result<(), Error> {
    #[derive(Component, Resource)]
    struct Socket;
    #[derive(Resource)]
    #[resource(transient)]
    struct Window;

    let mut world = World::new();
    let entity = world.spawn((Socket, Texture));
    assert_eq!(world.snapshot().unwrap_err(), Error::NotClone("Socket"));
    assert_eq!(world.snapshot_of(entity).unwrap_err(), Error::NotClone("Socket"));
    let socket = world.remove::<Socket>(entity).unwrap();
    world.insert_resource(socket);
    assert_eq!(world.snapshot().unwrap_err(), Error::NotClone("Socket"));
    world.remove_resource::<Socket>();

    world.insert_resource(Window);
    let snapshot = world.snapshot()?;
    world.restore_entity(entity, &snapshot)?;
    assert!(world.has::<Texture>(entity) && world.has_resource::<Window>());
    world.restore(&snapshot)?;
    assert!(world.contains(entity) && !world.has::<Texture>(entity) && !world.has_resource::<Window>());
    Ok(())
}

#[test]
fn restoring_one_entity_is_an_ordinary_edit() -> Result<(), Error> {
    let mut world = World::new();
    let (hero, other) = (world.spawn((A(1), Sparse(1))), world.spawn(A(0)));
    let saved = world.snapshot_of(hero)?;
    world.insert(hero, (A(2), B(2)))?;
    world.remove::<Sparse>(hero);
    assert_eq!(world.reader("r").removed::<B>().len(), 0);
    world.restore_entity(hero, &saved)?;
    assert_eq!(world.query::<(&A, &Sparse, Has<B>)>().get(hero), Some((&A(1), &Sparse(1), false)));
    assert!(world.reader("r").removed::<B>().eq([hero]));
    assert_eq!(world.restore_entity(other, &saved), Err(Error::NotInSnapshot(other)));

    world.despawn(hero)?;
    let between = world.spawn(B(7));
    let Err(Error::SlotTaken { entity, holder, .. }) = world.restore_entity(hero, &saved) else {
        panic!("no error")
    };
    assert_eq!((entity, holder), (hero, Some(between)));
    world.despawn(between)?;
    world.restore_entity(hero, &saved)?;
    assert_eq!(world.get(hero), saved.get::<A>());
    world.despawn(hero)?;
    assert_ne!(world.spawn(()), between);
    Ok(())
}

#[test]
fn a_history_keeps_the_last_frames() -> Result<(), Error> {
    let (mut world, mut history) = (World::new(), History::new(3));
    for frame in 0..5 {
        world.insert_resource(Score(frame));
        history.record(&mut world)?;
    }
    let score = |frame: Option<&Snapshot>| frame.map(|frame| frame.resource::<Score>().unwrap().0);
    assert_eq!([1, 2, 4, 5].map(|number| score(history.get(number))), [None, Some(2), Some(4), None]);
    assert!(matches!(history.rewind(&mut world, 3), Err(Error::HistoryTooShort { wanted: 3, held: 3, .. })));
    history.rewind(&mut world, 1)?;
    assert_eq!((world.resource(), history.numbers()), (Ok(&Score(3)), 2..4));
    assert_eq!((score(history.pop().as_ref()), score(history.back(0))), (Some(3), Some(2)));
    Ok(())
}

#[test]
fn snapshots_and_restores_clone_only_the_pages_written() -> Result<(), Error> {
    let (mut world, census) = (World::new(), Census::new());
    let entities = world.spawn_batch((0..10_000).map(|_| (A(0), census.token())));
    let first = world.snapshot()?;
    assert_eq!(census.alive(), 20_000);

    // A clone too many would panic.
    census.panic_in_clone_after(0);
    world.query_mut::<&mut A>().for_each(|a| a.0 += 1);
    world.query_mut::<Mut<Token>>().for_each(|token| assert!(token.is_alive()));
    let _second = world.snapshot()?;
    world.restore(&first)?;

    world.insert(entities[5000], census.token())?;
    census.panic_in_clone_after(512);
    let third = world.snapshot()?;
    census.panic_in_clone_after(512);
    world.restore(&first)?;
    assert!(census.disarm());

    drop((first, _second, third, world));
    assert_eq!(census.alive(), 0);
    Ok(())
}

#[test]
fn six_hundred_frames_of_clustered_changes_take_under_ten_worlds() -> Result<(), Error> {
    const ENTITIES: usize = 100_000;
    let (start, mut world, mut history) = (held_bytes(), World::new(), History::new(600));
    world.spawn_batch((0..ENTITIES).map(|_| (A(0), B(0), C(0))));
    world.shrink_to_fit();
    let own = held_bytes() - start;

    let entities = Vec::from_iter(world.entities());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        for &entity in &entities[rng.usize(..ENTITIES * 99 / 100)..][..ENTITIES / 100] {
            world.get_mut::<A>(entity).unwrap().0 += 1;
            world.get_mut::<B>(entity).unwrap().0 += 1;
        }
        history.record(&mut world)?;
    }
    drop(entities);
    let worlds = (held_bytes() - start - own) as f64 / own as f64;
    println!("the world takes {own} bytes, and its history {worlds:.2} times that");
    assert!((1.0..10.0).contains(&worlds));
    Ok(())
}

#[test]
fn a_snapshot_answers_about_links_and_resources_as_its_world_did() {
    #[derive(Relation, Clone, Debug, PartialEq)]
    struct Owes(i32);

    let (mut world, [debtor, first, second]) = world_of();
    world.relate(debtor, Owes(1), first).and(world.relate(debtor, Owes(2), second)).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.clear();
    assert_eq!([debtor, first].map(|source| snapshot.target::<Owes>(source)), [Some(first), None]);
    assert_eq!([second, debtor].map(|target| snapshot.relation(debtor, target)), [Some(&Owes(2)), None]);
    assert_eq!(snapshot.resource::<Score>(), world.resource());
    assert!(!snapshot.has_resource::<Score>());
}
