//! Random joins over random graphs with cycles, against trying every assignment.

use super::*;
use crate::property::check;
use proptest::collection::vec;
use proptest::prelude::*;
use sinew::JoinTerm;
use sinew::reflect::View;

const ENTITIES: usize = 7;
const VARIABLES: usize = 3;
const RELATIONS: [&str; 3] = ["Docked", "Serves", "Allied"];

#[derive(Clone, Copy, Debug)]
enum Ask {
    Has(usize),
    Link(usize),
    Reach(usize),
    Same,
}

/// What is asked, of which variables, and whether it must hold. A number past the variables is a given entity.
type Term = (Ask, [usize; 2], bool);

fn terms() -> impl Strategy<Value = Vec<Term>> {
    let ask = prop_oneof![
        2 => (0..3usize).prop_map(Ask::Has),
        4 => (0..3usize).prop_map(Ask::Link),
        2 => (0..3usize).prop_map(Ask::Reach),
        1 => Just(Ask::Same),
    ];
    vec((ask, [0..VARIABLES, 0..VARIABLES + 1], prop::bool::weighted(0.7)), 0..5)
}

/// The world's state as plain tables.
struct Graph {
    has: Vec<[bool; 3]>,
    links: [[[bool; ENTITIES]; ENTITIES]; 3],
    reach: [[[bool; ENTITIES]; ENTITIES]; 3],
}

fn build(has: Vec<[bool; 3]>, edges: &[(usize, usize, usize)]) -> (World, [Entity; ENTITIES], Graph) {
    let (mut world, entities) = world_of();
    let mut links = [[[false; ENTITIES]; ENTITIES]; 3];
    for &(relation, a, b) in edges {
        match relation {
            0 => world.relate(entities[a], Docked, entities[b]).map(|()| links[0][a] = [false; ENTITIES]),
            1 => world.relate(entities[a], Serves, entities[b]),
            _ => world.relate(entities[a], Allied, entities[b]).map(|()| links[2][b][a] = true),
        }
        .unwrap();
        links[relation][a][b] = true;
    }
    for (&entity, &[ship, marked, disabled]) in entities.iter().zip(&has).rev() {
        let inserts = [
            ship.then(|| world.insert(entity, Ship)),
            marked.then(|| world.insert(entity, Marked)),
            disabled.then(|| world.disable(entity)),
        ];
        inserts.into_iter().flatten().for_each(Result::unwrap);
    }
    let mut reach = links;
    for reach in &mut reach {
        for (via, from, to) in
            (0..ENTITIES.pow(3)).map(|n| (n / ENTITIES.pow(2), n / ENTITIES % ENTITIES, n % ENTITIES))
        {
            reach[from][to] |= reach[from][via] && reach[via][to];
        }
    }
    (world, entities, Graph { has, links, reach })
}

fn expected(graph: &Graph, terms: &[Term]) -> Vec<[usize; VARIABLES]> {
    let rows = (0..ENTITIES.pow(3)).map(|n| [n / ENTITIES.pow(2), n / ENTITIES % ENTITIES, n % ENTITIES]);
    let holds = |row: &[usize; VARIABLES], &(ask, ends, wanted): &Term| {
        let [a, b] = ends.map(|end| row.get(end).copied().unwrap_or(0));
        wanted
            == match ask {
                Ask::Has(component) => graph.has[a][component],
                Ask::Link(relation) => graph.links[relation][a][b],
                Ask::Reach(relation) => graph.reach[relation][a][b],
                Ask::Same => a == b,
            }
    };
    let is_seen = |variable: usize, entity: usize| {
        !graph.has[entity][2]
            || terms.iter().any(|term| matches!(term, (Ask::Has(2), [of, _], _) if *of == variable))
    };
    rows.filter(|row| {
        terms.iter().all(|term| holds(row, term)) && (0..VARIABLES).all(|at| is_seen(at, row[at]))
    })
    .collect()
}

fn typed(&(ask, ends, wanted): &Term, variables: [Variable; VARIABLES], given: Entity) -> JoinTerm {
    let [a, b] = ends.map(|end| variables.get(end).copied().unwrap_or(given.into()));
    let term = match ask {
        Ask::Has(at) => [a.has::<Ship>(), a.has::<Marked>(), a.has::<Disabled>()][at],
        Ask::Link(at) => [a.link::<Docked>(b), a.link::<Serves>(b), a.link::<Allied>(b)][at],
        Ask::Reach(at) => [a.reaches::<Docked>(b), a.reaches::<Serves>(b), a.reaches::<Allied>(b)][at],
        Ask::Same => a.is(b),
    };
    if wanted { term } else { !term }
}

fn written(&(ask, ends, wanted): &Term, given: Entity) -> String {
    let [a, b] = ends.map(|end| if end < VARIABLES { format!("?v{end}") } else { format!("#{given}") });
    let not = if wanted { "" } else { "!" };
    match ask {
        Ask::Has(at) => format!("{not}{}({a})", ["Ship", "Marked", "Disabled"][at]),
        Ask::Link(at) => format!("{not}{}({a}, {b})", RELATIONS[at]),
        Ask::Reach(at) => format!("{not}{}+({a}, {b})", RELATIONS[at]),
        Ask::Same => format!("{a} {} {b}", if wanted { "==" } else { "!=" }),
    }
}

fn register(world: &mut World) {
    world.register::<Ship>();
    world.register::<Marked>();
    world.register_relation::<Docked>();
    world.register_relation::<Serves>();
    world.register_relation::<Allied>();
}

#[test]
fn typed_and_text_joins_find_what_trying_every_assignment_does() {
    let has =
        vec([prop::bool::weighted(0.6), prop::bool::weighted(0.4), prop::bool::weighted(0.15)], ENTITIES);
    let edges = vec((0..3usize, 0..ENTITIES, 0..ENTITIES), 0..36);
    check(300, (has, edges, terms()), |(has, edges, terms)| {
        let (mut world, entities, graph) = build(has, &edges);
        register(&mut world);
        let expected: Vec<_> =
            expected(&graph, &terms).into_iter().map(|row| row.map(|at| entities[at])).collect();
        let join = Join::new(|variables| {
            Vec::from_iter(terms.iter().map(|term| typed(term, variables, entities[0])))
        });
        let rows: Vec<_> = world.join(&join).collect();
        assert_eq!(sorted(rows.clone()), expected);

        // The optional terms only introduce the variables, in order.
        let terms = terms.iter().map(|term| written(term, entities[0]));
        let text = Vec::from_iter((0..VARIABLES).map(|at| format!("?Ship(?v{at})")).chain(terms)).join(", ");
        let text_rows = |view: View| view.join(&text).unwrap().map(Result::unwrap).collect::<Vec<_>>();
        let view = View::from(&world);
        assert_eq!(sorted(text_rows(view)), expected, "{text}");
        let mut firsts = Vec::from_iter(expected.iter().map(|row| row[0]));
        firsts.dedup();
        assert_eq!(view.query(&text).unwrap().entities, firsts);
        for entity in entities {
            assert_eq!(view.why_not(entity, &text).unwrap().is_empty(), firsts.contains(&entity));
        }

        let (mut bytes, mut loaded) = (Vec::new(), World::new());
        world.write_to(&mut bytes, Format::Binary).unwrap();
        register(&mut loaded);
        loaded.read_from(&bytes[..]).unwrap();
        assert_eq!(Vec::from_iter(loaded.join(&join)), rows);
        let file = sinew::save::SaveFile::from_bytes(&bytes).unwrap();
        assert_eq!(text_rows(View::from(&file).with_types_of(&world)), text_rows(view));
    });
}
