//! Saves as hecs' columns in postcard, for any list of component types.

use hecs::{ColumnBatchBuilder, Component, Entity, World};
use serde::de::DeserializeOwned;

pub type Input<'a> = postcard::Deserializer<'a, postcard::de_flavors::Slice<'a>>;

#[inline]
pub fn read<T: DeserializeOwned>(from: &mut Input<'_>) -> T {
    T::deserialize(from).unwrap()
}

pub fn read_column<T: Component + DeserializeOwned>(
    from: &mut Input<'_>,
    rows: u32,
    to: &ColumnBatchBuilder,
) {
    super::state::fill(to, (0..rows).map(|_| read::<T>(from)));
}

/// hecs puts each id that a spawn skips on its free list, and searches that for every later one. So its own
/// `column::deserialize` is quadratic unless the ids ascend from table to table. Spawning them all first avoids that.
pub fn spare_the_free_list(world: &mut World, next: &[Entity], all: u32) {
    let missing = all - world.len();
    if missing > 0 && !next.iter().zip(world.len()..).all(|(entity, id)| entity.id() == id) {
        world.spawn_batch((0..missing).map(|_| ()));
    }
}

/// Defines a module with `save` and `load`, for worlds of these types that have no free ids.
macro_rules! saves {
    ($module:ident: $($type:ident)*) => {
        mod $module {
            use hecs::serialize::column::{self, SerializeContext};
            use hecs::{Archetype, ColumnBatchType, Entity, World};
            use serde::ser::{Serialize, SerializeTuple, Serializer};
            use $crate::libraries::hecs::saves::*;

            #[derive(serde::Serialize, serde::Deserialize)]
            enum Column {
                $($type),*
            }

            struct Columns;

            impl SerializeContext for Columns {
                fn component_count(&self, table: &Archetype) -> usize {
                    table.component_types().len()
                }

                fn serialize_component_ids<S: SerializeTuple>(
                    &mut self,
                    table: &Archetype,
                    mut out: S,
                ) -> Result<S::Ok, S::Error> {
                    $(column::try_serialize_id::<super::$type, _, _>(table, &Column::$type, &mut out)?;)*
                    out.end()
                }

                fn serialize_components<S: SerializeTuple>(
                    &mut self,
                    table: &Archetype,
                    mut out: S,
                ) -> Result<S::Ok, S::Error> {
                    $(column::try_serialize::<super::$type, _>(table, &mut out)?;)*
                    out.end()
                }
            }

            pub fn save(world: &World) -> Vec<u8> {
                struct AsColumns<'a>(&'a World);
                impl Serialize for AsColumns<'_> {
                    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                        column::serialize(self.0, &mut Columns, serializer)
                    }
                }
                postcard::to_stdvec(&(world.len(), AsColumns(world))).unwrap()
            }

            pub fn load(bytes: &[u8]) -> World {
                let (from, mut world) = (&mut Input::from_bytes(bytes), World::new());
                let (mut columns, mut ids) = (Vec::new(), Vec::new());
                let (all, tables): (u32, usize) = read(from);
                for _ in 0..tables {
                    let (rows, types): (u32, u32) = read(from);
                    columns.extend((0..types).map(|_| read::<Column>(from)));
                    ids.extend((0..rows).map(|_| read::<Entity>(from)));
                    let mut layout = ColumnBatchType::new();
                    for column in &columns {
                        match column {
                            $(Column::$type => layout.add::<super::$type>(),)*
                        };
                    }
                    let batch = layout.into_batch(rows);
                    for column in columns.drain(..) {
                        match column {
                            $(Column::$type => read_column::<super::$type>(from, rows, &batch),)*
                        }
                    }
                    spare_the_free_list(&mut world, &ids, all);
                    world.spawn_column_batch_at(&ids, batch.build().unwrap());
                    ids.clear();
                }
                world
            }
        }
    };
}
pub(crate) use saves;
