use sinew::QueryData;
use sinew::prelude::*;

#[derive(Component)]
struct Health(i32);

#[derive(QueryData)]
struct Patient<'a> {
    health: Mut<'a, Health>,
}

#[derive(QueryData)]
struct Ward<'a> {
    patient: Patient<'a>,
}

fn main() {
    let mut world = World::new();
    // says: use `world.query_mut` in place of `world.query`
    let _ = world.query::<Ward>();
    // says: for other terms, use `for_each`
    world.query_mut::<Ward>().for_each_chunk(|_| {});
}

fn write_through_a_shared_query(wards: Query<Ward>) {
    // says: behind a `&` reference
    wards.iter().for_each(|ward| ward.patient.health.0 = 1);
}
