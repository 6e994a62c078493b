//! Saves, deltas, replays and checksums.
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
//! | keep a mirror of a world | [`Delta`] |
//! | record a game, and seek in it | [`Recorder`], [`Replay`] |
//! | compare worlds across machines | [`World::checksum`](crate::World::checksum) |
//!
//! # How it works
//!
//! A file comes from outside, and may be damaged, edited, or older than the program's types. Yet a load
//! must succeed whole or change nothing. So it goes down four stages, and only the last touches the world.
//! A save goes up the same way. Each stage is a module that imports only those before it.
//!
//! | Stage | A load goes down to | A save goes up from there by |
//! |---|---|---|
//! | `bytes` | one well-formed tree, from JSON or the binary form | adding header and hashes, and replacing the file |
//! | `values` | a [`SaveFile`]: a possible world, with names for types | laying out its sections |
//! | `snapshot` | a [`Snapshot`](crate::Snapshot) of the program's types, migrated | encoding its values |
//! | `world` | a restore | lending its columns as a snapshot |

pub(crate) mod bytes;
mod delta;
mod options;
mod replay;
mod snapshot;
mod values;
mod world;

pub use crate::codec::{EncodedValue as ValueRef, Value};
pub use delta::Delta;
pub use options::{Format, LoadOptions, LoadReport};
pub use replay::{Recorder, Replay};
pub use snapshot::Registration;
pub(crate) use snapshot::{MigrationStep, Migrations};
pub use values::{SaveFile, SavedRelation, SavedType};
pub(crate) use values::{SavedSet, SavedTable};
