//! Scenes: files of entities that a designer writes, and a game adds to its world.
//!
//! A save replaces a whole world, and names entities by id. A scene is added to a world that is in use, so it names
//! them by path, and leans on prefabs to stay short. It comes from a person, so any part of it may be wrong, and then
//! nothing may change. It therefore goes through stages, of which only the last touches the world.
//!
//! | Stage | Gives | Refuses |
//! |---|---|---|
//! | `parse` | a `Document`: entries, with their values encoded | bad syntax, unknown keys, namesakes |
//! | `layout` | a node for each entity, with the parts of instances | unknown prefabs, too many entities |
//! | `contents`, `links` | the values and links of each node | unknown types and paths, values that do not fit |
//! | `spawn` | entities | |
//!
//! `reload` takes two files through the first three and applies the difference. `export` writes the text of a scene
//! from a world. `docs/scene-format.md` specifies the form.

mod contents;
mod decode;
mod document;
mod export;
mod file;
mod layout;
mod links;
mod merge;
mod parse;
mod paths;
mod reload;
mod shape;
mod spawn;
mod spot;
mod world;

pub use file::SceneFile;

/// The newest version of the form, and the one that is written.
const VERSION: u32 = 1;

/// Of a file.
const MAX_BYTES: usize = 256 << 20;
/// Of entries within entries, and of prefabs within prefabs.
const MAX_DEPTH: usize = 1024;
/// How many prefabs one entity may inherit from.
const MAX_BASES: usize = 128;
/// The same, summed over all entities. Each costs memory while handles are mapped.
const MAX_BASES_IN_ALL: usize = 16_000_000;
/// Of an entry's name, which is hashed again for each instance that has it as a part.
const MAX_NAME_BYTES: usize = 1024;
/// With the parts of instances. The same limit holds for links.
const MAX_ENTITIES: usize = 2_000_000;
/// Of all values, with those that instances inherit. The same limit holds for the prefabs' own values.
const MAX_VALUE_BYTES: usize = 1 << 30;
