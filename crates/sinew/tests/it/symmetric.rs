//! Relations whose links have no direction.

use crate::property::{check, sequence};
use crate::support::*;
use sinew::prelude::*;
use sinew::reflect::View;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Relation, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[relation(symmetric)]
struct Allied(u8);

#[derive(Relation, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[relation(symmetric, exclusive)]
struct Married(u8);

#[test]
fn one_link_with_one_value_is_read_from_both_ends() {
    let (mut world, [a, b, c]) = world_of();
    world.relate(b, Allied(1), a).unwrap();
    world.relate(a, Allied(2), c).unwrap();
    world.relate(a, Allied(3), b).unwrap();
    assert!(world.targets::<Allied>(a).eq([c, b]) && world.sources::<Allied>(a).rev().eq([b, c]));
    assert_eq!((world.relation(a, b), world.relation(b, a)), (Some(&Allied(3)), Some(&Allied(3))));
    assert_eq!(world.target::<Allied>(c), Some(a));
    assert_eq!(world.unrelate(c, a).unwrap(), Some(Allied(2)));
    assert_eq!(sorted(world.query::<Entity>().filter::<Related<Allied>>().iter()), [a, b]);
    assert_mentions(world.reorder::<Allied>(b, a, 0).unwrap_err(), &["Allied", "symmetric"]);
}

#[test]
fn a_despawn_policy_holds_at_both_ends() {
    #[derive(Relation)]
    #[relation(symmetric, on_target_despawn = "despawn")]
    struct Twin;
    #[derive(Relation)]
    #[relation(symmetric, on_target_despawn = "refuse")]
    struct Chained;

    for end in 0..2 {
        let (mut world, [a, b, c, d]) = world_of();
        world.relate(a, Twin, b).unwrap();
        world.relate(c, Chained, d).unwrap();
        world.despawn([a, b][end]).unwrap();
        assert!(matches!(world.despawn([c, d][end]), Err(Error::TargetInUse { .. })));
        assert_eq!(sorted(world.query::<Entity>().iter()), [c, d]);
    }
}

/// Holds the world, its snapshot, its save and its observers to a map of unordered pairs.
fn follows_a_model<R: Relation + PartialEq + std::fmt::Debug>(
    make: fn(u8) -> R,
    name: &str,
    is_exclusive: bool,
) {
    check(60, sequence((0..10u8, 0..6usize, 0..6usize), 30), |steps| {
        let (mut world, mut entities) = world_of::<6>();
        let (links, members) = (Log::new(), Log::new());
        let pair = |a: Entity, b: Entity| [a.min(b), a.max(b)];
        let (made, broken, came, went) = (links.clone(), links.clone(), members.clone(), members.clone());
        world.on_relate(move |a, b, _: &R, _, _| made.push((true, pair(a, b))));
        world.on_unrelate(move |a, b, _: &R, _, _| broken.push((false, pair(a, b))));
        world.on_enter::<Related<R>>(move |entity, _, _| came.push((true, entity)));
        world.on_exit::<Related<R>>(move |entity, _, _| went.push((false, entity)));

        let (mut model, mut heard_links, mut heard_members) =
            (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        for (step, at, other) in steps {
            let (a, b) = (entities[at], entities[other]);
            match step {
                0 => {
                    world.despawn(a).unwrap();
                    model.retain(|ends: &[Entity; 2], _| !ends.contains(&a));
                    entities[at] = world.spawn(());
                }
                1 | 2 => assert_eq!(world.unrelate::<R>(a, b).unwrap(), model.remove(&pair(a, b)).map(make)),
                value => {
                    world.relate(a, make(value), b).unwrap();
                    model.retain(|ends, _| !is_exclusive || !(ends.contains(&a) || ends.contains(&b)));
                    model.insert(pair(a, b), value);
                }
            }
            for (is_made, ends) in links.take() {
                assert!(if is_made { heard_links.insert(ends) } else { heard_links.remove(&ends) });
            }
            for (has_come, entity) in members.take() {
                assert!(if has_come { heard_members.insert(entity) } else { heard_members.remove(&entity) });
            }
            assert!(heard_links.iter().eq(model.keys()));
            assert_eq!(heard_members, model.keys().flatten().copied().collect());
        }

        let snapshot = world.snapshot().unwrap();
        #[cfg(feature = "serde")]
        let (file, loaded) = {
            let (mut bytes, mut loaded) = (Vec::new(), World::new());
            world.write_to(&mut bytes, Format::Json).unwrap();
            loaded.register_relation::<R>();
            loaded.read_from(&bytes[..]).unwrap();
            (sinew::save::SaveFile::from_bytes(&bytes).unwrap(), loaded)
        };
        for a in entities {
            let partners: Vec<_> = world.targets::<R>(a).collect();
            assert_eq!(
                sorted(partners.clone()),
                sorted(entities.into_iter().filter(|&b| model.contains_key(&pair(a, b))))
            );
            for b in entities {
                let value = model.get(&pair(a, b)).copied().map(make);
                assert_eq!(
                    (world.relation::<R>(a, b), snapshot.relation::<R>(a, b)),
                    (value.as_ref(), value.as_ref())
                );
            }
            assert_eq!(Vec::from_iter(world.query::<Entity>().related_to::<R>(a).iter()), partners);
            assert_eq!(Vec::from_iter(snapshot.sources::<R>(a)), partners);
            #[cfg(feature = "serde")]
            for view in [View::from(&file), View::from(&loaded)] {
                assert_eq!(Vec::from_iter(view.links(a).iter().map(|link| link.target)), partners);
                assert_eq!(Vec::from_iter(view.sources(name, a)), partners);
            }
        }
        if !model.is_empty() {
            let found = View::from(&snapshot).query(&format!("({name}, *)")).unwrap().entities;
            assert_eq!(BTreeSet::from_iter(found), heard_members);
        }
    });
}

#[test]
fn random_edits_follow_a_model() {
    follows_a_model(Allied, "Allied", false);
    follows_a_model(Married, "Married", true);
}

#[cfg(feature = "serde")]
#[test]
fn a_save_that_breaks_the_rules_of_a_relation_made_symmetric_is_refused() {
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(name = "Allied")]
    struct OldAllied(u8);
    #[derive(Relation, Clone, serde::Serialize, serde::Deserialize)]
    #[relation(name = "Married")]
    struct OldMarried(u8);

    let load = |world: &World| {
        let (mut bytes, mut loaded) = (Vec::new(), World::new());
        world.write_to(&mut bytes, Format::Binary).unwrap();
        loaded.register_relation::<Allied>();
        loaded.register_relation::<Married>();
        loaded.read_from(&bytes[..]).map(|_| loaded)
    };
    let (mut world, [a, b, c]) = world_of();
    world.relate(a, OldAllied(1), b).unwrap();
    world.relate(a, OldMarried(1), b).unwrap();
    assert_eq!(load(&world).unwrap().target::<Married>(b), Some(a));
    world.relate(b, OldMarried(1), c).unwrap();
    assert_mentions(load(&world).unwrap_err(), &["Married", "more than one link"]);
    world.relate(b, OldAllied(2), a).unwrap();
    assert_mentions(load(&world).unwrap_err(), &["Allied", "twice"]);
}
