//! Local components, resources and schedules.

mod checks;
#[cfg(feature = "serde")]
mod property;
mod restores;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;

/// Neither `Clone` nor serde, like a handle to a GPU's memory.
#[derive(Component, Debug, Default, PartialEq)]
#[component(local)]
struct Texture(i32);

#[derive(Component, Debug, Default, PartialEq)]
#[component(local)]
struct Hovered;

#[derive(Resource, Debug, Default, PartialEq)]
#[resource(local)]
struct Camera(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Texture = Texture(7)))]
struct Ship;

#[track_caller]
fn run(schedule: &mut Schedule, world: &mut World) {
    let report = schedule.run(world).unwrap();
    assert!(report.is_clean() && report.warnings().len() == 0, "{report:?}");
}
