//! Every kind of loop visits the same rows in the same order, whatever runs it.

use crate::support::*;
use sinew::prelude::*;
use sinew::{InstructionSet, StaticFilter};

/// Two tables of about `rows` each. Every `A` starts as its entity's index.
fn world_of(rows: i32) -> World {
    let mut world = World::new();
    world.spawn_batch((0..rows).map(A));
    world.spawn_batch((rows..2 * rows + 1).map(|n| (A(n), B(n))));
    for entity in world.entities().filter(|entity| entity.index() % 7 < 3).collect::<Vec<_>>() {
        world.insert(entity, Sparse(entity.index() as i32)).unwrap();
    }
    world
}

fn assert_loops_agree<F: StaticFilter>(world: &mut World) {
    let mut query = world.query_mut::<(Entity, &mut A)>().filter::<F>();
    let mut expected = Vec::new();
    for (entity, a) in &mut query {
        expected.push((entity, a.0));
    }
    let (mut by_row, mut by_chunk, in_parallel) = (Vec::new(), Vec::new(), Log::new());
    query.for_each(|(entity, a)| by_row.push((entity, a.0)));
    query.for_each_chunk(|(entities, values)| {
        assert!(entities.len() == values.len() && entities.get(values.len()).is_none());
        by_chunk.extend(entities.iter().zip(values.iter().map(|a| a.0)));
    });
    let push = |mut part: Vec<_>, (entity, a): (Entity, &mut A)| {
        part.push((entity, a.0));
        part
    };
    let folded = query.par_fold(Vec::new, push, |left, right| [left, right].concat());
    assert!(by_row == expected && by_chunk == expected && folded == expected);

    query.par_for_each(|(entity, a)| in_parallel.push((entity, std::mem::replace(a, A(!a.0)).0)));
    assert_eq!(sorted(in_parallel.take()), sorted(expected.clone()));
    query.par_for_each_chunk(|(_, values)| values.iter_mut().for_each(|a| a.0 = !a.0));
    assert!(query.iter().map(|(entity, a)| (entity, a.0)).eq(expected));
}

#[test]
fn all_loops_agree_at_every_size() {
    on_threads(3, || {
        assert_loops_agree::<()>(&mut World::new());
        for rows in [0, 1, 63, 64, 65, 4500] {
            let mut world = world_of(rows);
            assert_loops_agree::<()>(&mut world);
            assert_loops_agree::<Without<Sparse>>(&mut world);
        }
    });
}

#[test]
fn a_chunk_is_a_whole_table_unless_a_term_is_sparse() {
    let world = world_of(100);
    let mut chunks = Vec::new();
    world.query::<(&A, Option<&B>)>().for_each_chunk(|(a, b)| chunks.push((a.len(), b.map(<[B]>::len))));
    assert_eq!(sorted(chunks), [(100, None), (101, Some(101))]);

    let mut rows = 0;
    world.query::<(&A, Option<&Sparse>)>().for_each_chunk(|(a, sparse)| {
        assert_eq!(sparse, (a[0].0 % 7 < 3).then_some(&[Sparse(a[0].0)][..]));
        rows += 1;
    });
    assert_eq!(rows, 201);
}

#[test]
fn a_parallel_sum_of_floats_is_the_same_on_any_number_of_threads() {
    let world = world_of(20_000);
    let term = |a: &A| 1.0 / (a.0 as f32 + 0.3);
    let sum = || world.query::<&A>().par_fold(|| 0.0, |sum, a| sum + term(a), |left, right| left + right);
    let sums = [1, 2, 8].map(|threads| on_threads(threads, sum).to_bits());
    assert_eq!(sums, [sums[0]; 3]);
    let in_one_piece: f32 = world.query::<&A>().iter().map(term).sum();
    assert!(in_one_piece.to_bits() != sums[0], "the order of this sum does not matter, so it proves nothing");
    assert!((in_one_piece - f32::from_bits(sums[0])).abs() < 0.01);
}

#[test]
fn portable_and_vector_loops_give_the_same_bits() {
    #[derive(Component)]
    struct Body([f32; 3]);
    let play = |portable: bool| {
        let mut world = World::new();
        let mut rng = fastrand::Rng::with_seed(3);
        if portable {
            world.use_portable_loops();
        }
        let expected = if portable { InstructionSet::Portable } else { InstructionSet::detect() };
        assert_eq!(world.instruction_set(), expected);
        world.spawn_batch((0..1003).map(|_| Body([(); 3].map(|()| rng.u32(..1 << 20) as f32 / 977.0))));
        // A fused multiply and add, or a sum in another order, would round differently.
        let step = |body: &mut Body| body.0 = body.0.map(|x| (x * 1.000_1 + 0.3).sqrt() * x - 0.7 * x);
        let mut bodies = world.query_mut::<&mut Body>();
        let mut sum = 0.0_f32;
        bodies.for_each(step);
        bodies.par_for_each(step);
        bodies.for_each_chunk(|chunk| sum += chunk.iter().map(|body| body.0[0]).sum::<f32>());
        assert!(sum.is_finite());
        (sum.to_bits(), bodies.iter().map(|body| body.0.map(f32::to_bits)).collect::<Vec<_>>())
    };
    assert_eq!(play(true), play(false));
}

#[cfg(feature = "parallel")]
#[test]
fn a_parallel_loop_uses_several_threads() {
    let (world, meeting) = (world_of(1000), Meeting::of(2));
    let first_and_last = [world.query::<&A>().iter().next(), world.query::<&A>().iter().last()];
    on_threads(2, || {
        world.query::<&A>().par_for_each(|a| {
            if first_and_last.contains(&Some(a)) {
                meeting.attend();
            }
        });
    });
}
