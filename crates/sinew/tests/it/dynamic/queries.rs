//! Queries that are built at run time.

use super::*;
use crate::support::{Log, assert_mentions, on_threads, panic_message};
use sinew::reflect::{DynamicQuery, DynamicRows, with_queries};
use sinew::save::Value;

const BODY: &str = r#"{"label": "string", "on": "bool", "at": {"x": "f32", "y": "f32"}, "leader": "entity"}"#;

#[derive(Component, Clone, Debug, PartialEq)]
struct Wind(f32);

fn body(x: u32) -> String {
    format!(r#"{{"label": "b", "on": false, "at": {{"x": {x}.0, "y": 0.0}}, "leader": null}}"#)
}

fn entities(mut rows: DynamicRows) -> Vec<Entity> {
    let mut found = Vec::new();
    rows.for_each_chunk(|chunk| found.extend(chunk.entities()));
    found.sort();
    found
}

#[test]
fn a_loop_reads_and_writes_fields_beside_rust_components_and_rewinds() {
    for options in [&[][..], &["sparse"]] {
        let mut world = World::new();
        let stored = define(&mut world, Kind::Component, "Body", BODY, options);
        let all = Vec::from_iter((0..700).map(|x| spawn(&mut world, &[("Body", &body(x))])));
        all.iter().step_by(2).for_each(|&entity| world.insert(entity, Wind(2.0)).unwrap());
        let before = world.snapshot().unwrap();

        let mut query = DynamicQuery::new();
        let at = query.write::<[f32; 2]>(stored, "/at").unwrap();
        let on = query.write::<bool>(stored, "/on").unwrap();
        let leader = query.write::<Option<Entity>>(stored, "/leader").unwrap();
        let wind = query.read_component::<Wind>();
        let mut rows = query.on(&mut world).unwrap();
        assert_eq!(rows.len(), 350);
        rows.for_each((at, on, wind), |([x, y], on, wind)| (*y, *on) = (*x + wind.0, true));
        on_threads(3, || query.on(&mut world).unwrap().par_for_each(leader, |leader| *leader = Some(all[1])));

        for (x, &entity) in (0..).zip(&all) {
            let moved = body(x).replace("false", "true").replace(r#""y": 0"#, &format!(r#""y": {}"#, x + 2));
            let wanted = if x % 2 == 0 { moved.replace("null", r#""1v1""#) } else { body(x) };
            assert_eq!(shown(&world, entity, "Body"), wanted);
        }
        world.restore(&before).unwrap();
        assert!((0..).zip(&all).all(|(x, &entity)| shown(&world, entity, "Body") == body(x)));
    }
}

#[test]
fn a_chunk_gives_slices_which_are_plain_where_the_field_is_the_whole_component() {
    let mut world = World::new();
    let spot = component(&mut world, "Spot", r#"{"x": "i16", "y": "i16"}"#);
    let [_, last] =
        [r#"{"x": 1, "y": 2}"#, r#"{"x": 3, "y": 4}"#].map(|json| spawn(&mut world, &[("Spot", json)]));
    let mut query = DynamicQuery::new();
    let whole = query.write::<[i16; 2]>(spot, "").unwrap();
    let (x, y) = (query.write::<i16>(spot, "/x").unwrap(), query.read::<i16>(spot, "/y").unwrap());
    query.on(&mut world).unwrap().for_each_chunk(|mut chunk| {
        assert_eq!(chunk.slices(whole).as_slice().unwrap(), [[1, 2], [3, 4]]);
        chunk.slices(whole).as_mut_slice().unwrap().as_flattened_mut()[3] = 5;
        let (mut xs, ys) = chunk.slices((x, y));
        assert!(xs.as_slice().is_none() && xs.as_mut_slice().is_none());
        xs.iter_mut().zip(ys.iter()).for_each(|(x, y)| *x *= y);
        xs[1] += ys[0];
        assert_mentions(panic_message(|| ys[2]), &["row 2"]);
    });
    assert_eq!(shown(&world, last, "Spot"), r#"{"x": 17, "y": 5}"#);
}

#[test]
fn whole_values_go_through_serde() {
    let mut world = World::new();
    let stored = component(&mut world, "Body", BODY);
    let [other, hero] = [1, 2].map(|x| spawn(&mut world, &[("Body", &body(x))]));
    let bare = world.spawn(());
    let before = world.snapshot().unwrap();
    let mut query = DynamicQuery::new();
    let mut rows = query.write_value(stored).unwrap().on(&mut world).unwrap();
    assert!(rows.get(bare).is_none());
    let mut row = rows.get(hero).unwrap();
    let mut value = row.value(stored, 0).unwrap();
    value.set("label", Value::Int(3));
    assert_mentions(row.set_value(stored, 0, &value).unwrap_err(), &[".label"]);
    value.set("label", Value::Text("c".into()));
    row.set_value(stored, 0, &value).unwrap();
    assert_eq!(
        [shown(&world, other, "Body"), shown(&world, hero, "Body")],
        [body(1), body(2).replace("\"b\"", "\"c\"")]
    );
    world.restore(&before).unwrap();
    assert_eq!(shown(&world, hero, "Body"), body(2));
}

#[test]
fn filters_mean_what_the_typed_ones_do() {
    let mut world = World::new();
    let wet = component(&mut world, "Wet", "{}");
    let lit = define(&mut world, Kind::Component, "Lit", "{}", &["sparse"]);
    let near = world.define_relation("Near", &Fields::default()).unwrap();
    let [a, b, c, hidden] = [&["Wet"][..], &["Wet", "Lit"], &[], &["Wet"]]
        .map(|tags| spawn(&mut world, &Vec::from_iter(tags.iter().map(|&tag| (tag, "null")))));
    world.disable(hidden).unwrap();
    world.relate_json(a, "Near", "null", b).unwrap();
    world.relate_json(c, "Near", "null", a).unwrap();
    let mut found =
        |query: Result<&mut DynamicQuery, Error>| entities(query.unwrap().on(&mut world).unwrap());
    let new = DynamicQuery::new;
    assert_eq!(found(new().with(wet)), [a, b]);
    assert_eq!(found(new().with(wet).unwrap().without(lit)), [a]);
    assert_eq!(found(new().with(wet).unwrap().allow(StoredType::component::<Disabled>())), [a, b, hidden]);
    assert_eq!(found(new().with(near)), [a, c]);
    assert_eq!(found(new().without(near)), [b]);
    assert_eq!(found(new().related_to(near, a)), [c]);
}

#[test]
fn a_mistake_in_a_query_names_the_field_and_adds_nothing() {
    let mut world = World::new();
    let stored = component(&mut world, "Body", BODY);
    let fixed = define(&mut world, Kind::Component, "Fixed", r#"{"n": "u8"}"#, &["immutable"]);
    let mut query = DynamicQuery::new();
    assert_mentions(query.read::<f64>(stored, "/at/x").unwrap_err(), &["Body", "/at/x", "f32", "f64"]);
    assert_mentions(query.read::<[f32; 3]>(stored, "/at").unwrap_err(), &["[f32; 3]"]);
    assert_mentions(query.read::<u8>(stored, "/on").unwrap_err(), &["bool"]);
    assert_mentions(query.read::<u64>(stored, "/label").unwrap_err(), &["string"]);
    assert_mentions(query.read::<bool>(stored, "/laeder").unwrap_err(), &[r#"did you mean "leader""#]);
    assert_mentions(query.read::<bool>(stored, "on").unwrap_err(), &["JSON Pointer"]);
    assert_mentions(query.write::<u8>(fixed, "/n").unwrap_err(), &["immutable"]);
    assert_mentions(query.read::<f32>(StoredType::component::<Wind>(), "").unwrap_err(), &["read_component"]);
    assert_mentions(query.read_value(StoredType::relation::<ChildOf>()).unwrap_err(), &["relation"]);
    assert_eq!(format!("{query:?}"), "DynamicQuery<>");

    let mut elsewhere = World::new();
    component(&mut elsewhere, "Body", "{}");
    assert!(matches!(query.with(stored).unwrap().on(&mut elsewhere), Err(Error::BadDefinition(_))));
    assert_mentions(query.changed(stored).unwrap().on(&mut world).unwrap_err(), &["reader"]);
}

#[test]
fn fields_that_could_alias_or_are_another_querys_are_refused() {
    let mut world = World::new();
    let stored = component(&mut world, "Body", BODY);
    spawn(&mut world, &[("Body", &body(1))]);
    let (mut writer, mut reader) = (DynamicQuery::new(), DynamicQuery::new());
    let at = writer.write::<[f32; 2]>(stored, "/at").unwrap();
    let y = writer.read::<f32>(stored, "/at/y").unwrap();
    let wind = DynamicQuery::new().read_component::<Wind>();
    reader.read_value(stored).unwrap();

    let mut rows = writer.on(&mut world).unwrap();
    assert_mentions(panic_message(|| rows.for_each((y, at), |_| {})), &["a second time"]);
    assert_mentions(
        panic_message(|| rows.for_each_chunk(|mut chunk| _ = chunk.slices((at, at)))),
        &["a second time"],
    );
    assert_mentions(panic_message(|| rows.for_each(wind, |_| {})), &["another query"]);
    let mut rows = reader.on(&mut world).unwrap();
    assert_mentions(panic_message(|| rows.for_each(at, |_| {})), &["another query"]);
    let value = Value::from_json(&body(2)).unwrap();
    let write = || rows.try_for_each_chunk(|mut chunk| chunk.set_value(stored, 0, &value));
    assert_mentions(panic_message(write), &["does not write Body"]);
}

#[test]
fn a_tag_is_not_borrowed_mutably_twice() {
    #[derive(Component)]
    struct Key;

    let mut world = World::new();
    world.spawn(Key);
    let mut query = DynamicQuery::new();
    let (key, shared) = (query.write_component::<Key>(), query.read_component::<Key>());
    let mut rows = query.on(&mut world).unwrap();
    assert_mentions(panic_message(|| rows.for_each((key, key), |_| {})), &["a second time"]);
    assert_mentions(panic_message(|| rows.for_each((key, shared), |_| {})), &["a second time"]);
    let mut visits = 0;
    rows.for_each((shared, shared), |_| visits += 1);
    assert_eq!(visits, 1);
}

#[test]
fn systems_take_them_and_readers_see_their_writes() {
    let mut world = World::new();
    let fuse = component(&mut world, "Fuse", r#"{"turns": "i32"}"#);
    let burning = component(&mut world, "Burning", "{}");
    let lit = spawn(&mut world, &[("Fuse", r#"{"turns": 2}"#), ("Burning", "null")]);
    let spare = spawn(&mut world, &[("Fuse", r#"{"turns": 2}"#)]);

    let (mut alight, mut watched, log) = (DynamicQuery::new(), DynamicQuery::new(), Log::new());
    let turns = alight.with(burning).unwrap().write::<i32>(fuse, "/turns").unwrap();
    watched.changed(fuse).unwrap();
    let burn = move |mut alight: DynamicRows, mut commands: Commands| {
        alight.for_each(turns, |turns| *turns -= 1);
        alight.for_each_chunk(|mut chunk| {
            let spent =
                chunk.entities().zip(Vec::from_iter(chunk.slices(turns).iter().map(|&turns| turns == 0)));
            spent.filter(|spent| spent.1).for_each(|(entity, _)| commands.despawn(entity));
        });
    };
    let (mut schedule, seen) = (Schedule::new(), log.clone());
    schedule
        .add(with_queries([watched.clone()], move |rows: DynamicRows| seen.push(entities(rows))))
        .named("watch");
    schedule.add(with_queries([alight], burn));

    assert_eq!(entities(world.reader("hud").query_dynamic(&mut watched).unwrap()), [lit, spare]);
    schedule.run(&mut world).unwrap();
    assert_eq!(entities(world.reader("hud").query_dynamic(&mut watched).unwrap()), [lit]);
    let before = world.snapshot().unwrap();
    (0..2).for_each(|_| _ = schedule.run(&mut world).unwrap());
    assert_eq!(log.take(), [vec![lit, spare], vec![lit], vec![]]);
    assert!(!world.contains(lit));
    world.restore(&before).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(log.take(), [[lit]]);
}

#[test]
fn a_system_whose_queries_could_alias_or_do_not_add_up_is_refused() {
    let (mut writer, mut other) = (DynamicQuery::new(), DynamicQuery::new());
    writer.write_component::<Wind>();
    other.read_component::<Wind>();
    let add = |queries: &[&DynamicQuery]| {
        let queries = queries.iter().map(|&query| query.clone());
        _ = Schedule::new().add(with_queries(queries, |_: DynamicRows, _: DynamicRows| {}));
    };
    assert_mentions(panic_message(|| add(&[&writer, &other])), &["borrows Wind in two parameters"]);
    assert_mentions(panic_message(|| add(&[&other])), &["with_queries"]);
    assert_mentions(panic_message(|| add(&[&other; 3])), &["more queries"]);
    writer.with(StoredType::component::<Prefab>()).unwrap();
    add(&[&writer, &other]);
}
