use sinew::prelude::*;
use sinew::{QueryData, SystemParam};

#[derive(Component)]
struct Health(i32);
#[derive(Resource)]
struct Score(u32);

// says: borrow components, as in `&T` or `&mut T`
#[derive(QueryData)]
struct Patient {
    health: Health,
}

// says: resources through `Res` or `ResMut`
#[derive(SystemParam)]
struct Board<'a> {
    score: &'a Score,
}

fn main() {}
