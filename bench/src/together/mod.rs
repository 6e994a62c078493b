//! The workloads that use several features together, as a game does.
//!
//! A family keeps its steps and every library's cases side by side, in a file or a folder. Its `register` names each
//! library with [`Registry::library`], and a peer's cases are behind that peer's feature.

mod delta;
mod dynamic;
mod index;
mod insert_mixed;
mod join;
mod many_tables;
mod observe;
mod prefab_tree;
mod readers;
mod rollback;
mod saves;
mod scene;
mod sparse_join;
mod tracked;
mod trees;

use crate::libraries::Registry;

/// One for each family.
const FAMILIES: &[fn(&mut Registry)] = &[
    // Families in the order of the report.
    tracked::register,
    readers::register,
    index::register,
    rollback::register,
    sparse_join::register,
    many_tables::register,
    trees::register,
    insert_mixed::register,
    observe::register,
    prefab_tree::register,
    scene::register,
    join::register,
    saves::register,
    delta::register,
    dynamic::register,
];

pub fn register(registry: &mut Registry) {
    FAMILIES.iter().for_each(|register| register(registry));
}
