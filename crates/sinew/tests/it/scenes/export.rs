//! Scenes that are made from a world.

use super::*;

#[test]
fn only_what_differs_from_a_prefab_is_written() -> Result<(), Error> {
    let mut world = used_world();
    let library = world.spawn_scene(&SceneFile::parse(FIXTURE)?)?;
    world.set_name(library, "library")?;
    let wagon = world.instantiate(at(&world, library, "Wagon"))?;
    world.get_mut::<Speed>(wagon).unwrap().run = 8;
    world.remove::<Pack>(wagon);
    world.insert(children(&world, wagon)[2], Order::Follow(wagon))?;
    let expected = r##"{
  "sinew_scene": 1,
  "versions": {
    "components": {
      "Speed": 2
    }
  },
  "entities": [
    {
      "is_a": "library.Wagon",
      "without": {
        "components": ["Pack"]
      },
      "components": {
        "Speed": {"run": 8}
      },
      "children": [
        {
          "name": "#part1",
          "components": {
            "Order": {"Follow": {"$ref": "#0"}}
          }
        }
      ]
    }
  ]
}
"##;
    let folder = tempfile::tempdir().unwrap();
    world.scene_of([wagon])?.save(folder.path().join("wagon.json"))?;
    assert_eq!(SceneFile::open(folder.path().join("wagon.json"))?.to_string(), expected);
    Ok(())
}

#[test]
fn a_handle_to_an_outsider_is_a_path_or_dead() -> Result<(), Error> {
    let (mut here, mut there) = (used_world(), used_world());
    let (town, stranger) = (here.lookup("Town").unwrap(), here.spawn(()));
    let traveller = here.spawn(());
    here.insert(traveller, Aim { at: traveller, spare: vec![town, stranger] })?;
    here.relate(traveller, Owes(1), stranger)?;
    // Its own name must not capture the path of the real one.
    let inn = here.spawn_child(stranger, ())?;
    here.set_name(inn, "Town")?;

    there.spawn_batch([(); 9]);
    let root = there.spawn_scene(&here.scene_of([traveller, inn, traveller])?)?;
    let [copy, _] = children(&there, root)[..] else { panic!() };
    let spare = vec![there.lookup("Town").unwrap(), Entity::PLACEHOLDER];
    assert_eq!((there.get(copy), there.target::<Owes>(copy)), (Some(&Aim { at: copy, spare }), None));
    assert!(matches!(here.scene_of([inn, town]), Err(Error::DuplicateName { .. })));
    Ok(())
}

#[test]
fn local_and_transient_components_stay_behind() -> Result<(), Error> {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[component(local)]
    struct Texture(u32);
    #[derive(Component)]
    #[component(transient)]
    struct Cache;
    #[derive(Component)]
    struct Opaque(#[allow(dead_code)] u32);

    let mut world = World::new();
    let entity = world.spawn((Texture(1), Cache, Foe));
    let root = world.spawn_scene(&world.scene_of([entity])?)?;
    assert_eq!(world.components(children(&world, root)[0]), ["Foe"]);
    world.insert(entity, Opaque(1))?;
    assert_eq!(world.scene_of([entity]).unwrap_err(), Error::NotSerde("Opaque"));
    Ok(())
}
