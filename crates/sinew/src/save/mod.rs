//! Saves and checksums.
//!
//! A save holds all that a [`Snapshot`](crate::Snapshot) does, so running on from a loaded save equals
//! running on from where it was written, also in another process.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use sinew::prelude::*;
//!
//! #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
//! struct Health(i32);
//!
//! let mut world = World::new();
//! let hero = world.spawn(Health(9));
//! let mut file = Vec::new();
//! world.write_to(&mut file, Format::Json)?; // Or `world.save("game.json")`.
//!
//! let mut later = World::new();
//! later.register::<Health>();
//! later.read_from(&file[..])?; // Or `later.load("game.json")`.
//! assert_eq!(later.get::<Health>(hero), Some(&Health(9)));
//! assert_eq!(later.checksum()?, world.checksum()?);
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | save and load a world | [`World::save`](crate::World::save), [`World::load`](crate::World::load), [`LoadOptions`] |
//! | read saves from before a type changed | [`Registration`] |
//! | look inside a save without its types | [`SaveFile`], [`Value`] |
//! | compare worlds across machines | [`World::checksum`](crate::World::checksum) |

mod atomic;
mod capture;
mod checksum;
mod file;
mod io;
mod layout;
mod load;
mod migration;
mod options;

pub use crate::codec::{EncodedValue as ValueRef, Value};
pub(crate) use file::SavedTable;
pub use file::{SaveFile, SavedRelation, SavedType};
pub(crate) use migration::Migrations;
pub use migration::Registration;
pub use options::{Format, LoadOptions, LoadReport};
