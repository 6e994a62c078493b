//! What a tree, a sheet, a difference or a blame holds.
//!
//! The web page and the terminal inspector are two faces on this. It knows nothing of either, and is public only so
//! that `sinew-inspect` can reach it.

pub mod blame;
pub mod changes;
pub mod complete;
pub mod field;
pub mod form;
pub mod schema;
pub mod search;
pub mod text;
pub mod tree;
