//! The numbers by which a world finds things. Each is a type of its own, so that one cannot stand in for another.

use crate::entity::Entity;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        #[allow(dead_code, reason = "not every id needs each of these")]
        impl $name {
            /// Past the end of every array. It stands in for `None` where an `Option` would take room.
            pub(crate) const NONE: $name = $name(u32::MAX);

            #[inline]
            pub(crate) const fn new(index: usize) -> $name {
                $name(index as u32)
            }

            #[inline]
            pub(crate) const fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(crate) fn some(self) -> Option<$name> {
                (self != $name::NONE).then_some(self)
            }
        }
    )*};
}

ids! {
    /// An entity's slot: its handle without the generation.
    EntityIndex;
    /// A table's place in one world. It depends on the order of creation, so it never reaches an order or a file.
    TableId;
    /// A position in a table.
    Row;
    /// A link's place in its relation's pool. It is an accident of history, and never reaches an order or a file.
    LinkId;
}

impl super::Blank for EntityIndex {
    const BLANK: &EntityIndex = &EntityIndex::NONE;
}

impl Entity {
    #[inline]
    pub(crate) const fn slot(self) -> EntityIndex {
        EntityIndex(self.index())
    }
}

impl EntityIndex {
    #[inline]
    pub(crate) fn with_generation(self, generation: u32) -> Entity {
        Entity::new(self.0, generation)
    }
}
