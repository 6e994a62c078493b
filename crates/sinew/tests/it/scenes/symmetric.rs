//! A symmetric link is stored from the end that made it. No way of copying may depend on which that was.

use super::*;

#[derive(Relation, Clone)]
#[relation(symmetric, exclusive, inherit)]
struct Wed;

/// Runs `test` on a prefab with two parts, and with a way to link that is tried in both directions.
fn both_ways(test: impl Fn(&mut World, [Entity; 4], fn(Entity, Entity) -> [Entity; 2]) -> Result<(), Error>) {
    for ends in [(|a, b| [a, b]) as fn(_, _) -> _, |a, b| [b, a]] {
        let mut world = used_world();
        world.register_relation::<Wed>();
        let entries =
            r#"{"name": "Cart", "prefab": true, "children": [{"name": "Left"}, {"name": "Right"}]}"#;
        let library = world.spawn_scene(&scene(entries)).unwrap();
        world.set_name(library, "library").unwrap();
        let paths = ["library.Cart", "library.Cart.Left", "library.Cart.Right", "Town"];
        let entities = paths.map(|path| world.lookup(path).unwrap());
        test(&mut world, entities, ends).unwrap();
    }
}

fn only_entry(world: &mut World, scene: &SceneFile) -> Result<Entity, Error> {
    world.spawn_scene(scene).map(|root| children(world, root)[0])
}

#[test]
fn every_copy_gets_the_links_of_both_ends() {
    both_ways(|world, [cart, left, right, town], ends| {
        let ([a, b], [c, d]) = (ends(cart, town), ends(left, right));
        world.relate(a, Allied, b).and(world.relate(c, Wed, d))?;
        let instance = world.instantiate(cart)?;
        let scenes =
            [scene(r#"{"is_a": "library.Cart"}"#), world.scene_of([cart])?, world.scene_of([instance])?];
        let mut copies = vec![instance, world.clone_entity(cart)?, world.clone_entity(instance)?];
        for scene in &scenes {
            copies.push(only_entry(world, scene)?);
        }
        for &copy in &copies {
            assert!(world.targets::<Allied>(copy).eq([town]));
            assert!(world.targets::<Wed>(at(world, copy, "Left")).eq([at(world, copy, "Right")]));
        }
        assert_eq!(world.targets::<Allied>(town).count(), 1 + copies.len());
        Ok(())
    });
}

#[test]
fn a_copy_takes_no_outsiders_partner() {
    both_ways(|world, [cart, _, _, town], ends| {
        let [a, b] = ends(cart, town);
        world.relate(a, Wed, b)?;
        let from_file = only_entry(world, &scene(r#"{"is_a": "library.Cart"}"#))?;
        for copy in [world.instantiate(cart)?, world.clone_entity(cart)?, from_file] {
            assert!(world.target::<Wed>(copy).is_none() && world.targets::<Wed>(town).eq([cart]));
        }
        Ok(())
    });
}

#[test]
fn a_link_that_a_scene_spells_out_replaces_an_outsiders_as_relate_would() {
    both_ways(|world, [cart, _, _, town], ends| {
        let [a, b] = ends(cart, town);
        world.relate(a, Wed, b)?;
        let exported = world.scene_of([cart])?;
        let copy = only_entry(world, &exported)?;
        assert!(world.targets::<Wed>(town).eq([copy]) && world.target::<Wed>(cart).is_none());

        let suitor = r#"{"links": [{"relation": "Wed", "target": "Town"}]}"#;
        let error = world.spawn_scene(&scene(&[suitor; 2].join(","))).unwrap_err();
        assert!(error.to_string().contains("exclusive") && world.targets::<Wed>(town).eq([copy]));
        Ok(())
    });
}
