//! The list of a world's stores, and every walk over them.
//!
//! A store that one walk forgets would fail to rewind, and nothing would say so. So one macro writes all the walks
//! from one list, and that list must name every field of `World` in order to compile.

use crate::change::Changes;
use crate::error::Error;
use crate::raw::{Capture, Restore, Storage, TypeInfo};
use crate::relation::{LinkStore, Names};
#[cfg(feature = "serde")]
use crate::store::Hasher;
use crate::store::{Comparison, Diff, Store};
use crate::world::{Resources, World};

macro_rules! stores {
    (rewound { $($field:ident: $store:ty,)* } kept { $($(#[$only:meta])* $kept:ident,)* }) => {
        /// Names each of the world's fields, so that a new one does not compile until it is in one of the lists.
        const _: fn(&World) = |World { $($field,)* $($(#[$only])* $kept: _,)* }| {
            $(let _: &$store = $field;)*
        };

        /// What a snapshot is made of: each store's data.
        #[derive(Default)]
        pub(crate) struct SnapshotData {
            $(pub $field: <$store as Store>::Data,)*
        }

        impl SnapshotData {
            pub(super) fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<SnapshotData, Error> {
                Ok(SnapshotData { $($field: <$store as Store>::capture(world, how)?,)* })
            }

            pub(super) fn restore(&self, world: &mut World, restore: &mut Restore) {
                $(<$store as Store>::restore(world, &self.$field, restore);)*
            }

            /// Every type that it mentions, with repeats.
            pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
                std::iter::empty()$(.chain(<$store as Store>::types(&self.$field)))*
            }

            #[cfg(feature = "serde")]
            pub(super) fn hash(&self, hasher: &mut Hasher) -> Result<(), Error> {
                $(<$store as Store>::hash(&self.$field, hasher)?;)*
                Ok(())
            }

            pub(super) fn diff(&self, later: &SnapshotData) -> Diff {
                let mut comparison = Comparison::new(self.storage.view(), later.storage.view());
                $(<$store as Store>::compare(&self.$field, &later.$field, &mut comparison);)*
                comparison.finish()
            }
        }

        pub(super) fn shrink(world: &mut World) {
            $(<$store as Store>::shrink(world);)*
        }
    };
}

stores! {
    // The state of the game, in the order of every walk.
    rewound {
        storage: Storage,
        links: LinkStore,
        names: Names,
        resources: Resources,
        changes: Changes,
    }
    // Code and caches, which a restore leaves as they are.
    kept {
        registry,
        #[cfg(feature = "serde")]
        migrations,
        observers,
        queries,
        scopes,
        prefab_plans,
        spare_bundle,
        probe,
    }
}
