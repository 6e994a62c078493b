#![allow(unused_imports)]
use sinew::prelude::*;
use sinew::{QueryData, SystemParam};

#[derive(Component)]
struct Health(i32);

// says: make it a struct whose fields are query terms
#[derive(QueryData)]
enum Either {}

// says: needs a field, such as `entity: Entity`
#[derive(QueryData)]
struct Empty;

// says: give it to the query, as in `Query<Body, With<T>>`
#[derive(QueryData)]
struct Filtered(With<Health>);

// says: `#[term(Has<T>)] field: bool`
#[derive(QueryData)]
struct Asking(Has<Health>);

// says: borrow it as a component, as in `&'a T`
#[derive(QueryData)]
struct Any<T>(T);

// says: write `'static` in its terms
#[derive(SystemParam)]
struct Patients<'a>(Query<'a, &'a Health>);

// says: `system_param` takes only `crate`
#[derive(SystemParam)]
#[system_param(builder)]
struct Built;

fn main() {}
