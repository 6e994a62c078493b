//! Saves as hecs' columns in postcard, for any list of component types.

use hecs::{ColumnBatchBuilder, Component};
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

/// Defines a module with `save`, `load` and `load_unordered`, for worlds of these types that have no free ids.
macro_rules! saves {
    ($module:ident: $($type:ident)*) => {
        mod $module {
            use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
            use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Entity, World};
            use serde::de::SeqAccess;
            use serde::ser::{Serialize, SerializeTuple, Serializer};
            use $crate::libraries::hecs::saves::*;

            #[derive(serde::Serialize, serde::Deserialize)]
            enum Column {
                $($type),*
            }

            /// Those of the table being read.
            #[derive(Default)]
            struct Columns(Vec<Column>);

            impl Columns {
                fn layout(&self) -> ColumnBatchType {
                    let mut layout = ColumnBatchType::new();
                    for column in &self.0 {
                        match column {
                            $(Column::$type => layout.add::<super::$type>(),)*
                        };
                    }
                    layout
                }
            }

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

            impl DeserializeContext for Columns {
                fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
                    &mut self,
                    mut ids: A,
                ) -> Result<ColumnBatchType, A::Error> {
                    self.0 = std::iter::from_fn(|| ids.next_element().transpose()).collect::<Result<_, _>>()?;
                    Ok(self.layout())
                }

                fn deserialize_components<'de, A: SeqAccess<'de>>(
                    &mut self,
                    rows: u32,
                    mut values: A,
                    batch: &mut ColumnBatchBuilder,
                ) -> Result<(), A::Error> {
                    self.0.iter().try_for_each(|column| match column {
                        $(Column::$type => column::deserialize_column::<super::$type, _>(rows, &mut values, batch),)*
                    })
                }
            }

            pub fn save(world: &World) -> Vec<u8> {
                struct AsColumns<'a>(&'a World);
                impl Serialize for AsColumns<'_> {
                    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                        column::serialize(self.0, &mut Columns::default(), serializer)
                    }
                }
                postcard::to_stdvec(&(world.len(), AsColumns(world))).unwrap()
            }

            pub fn load(bytes: &[u8]) -> World {
                let from = &mut Input::from_bytes(bytes);
                read::<u32>(from);
                column::deserialize(&mut Columns::default(), from).unwrap()
            }

            /// hecs puts each id that a spawn skips on its free list, and searches that for every later one. So `load` is
            /// quadratic unless the ids ascend from table to table. Spawning them all first avoids that.
            #[allow(dead_code, reason = "not every list of types is used in such a world")]
            pub fn load_unordered(bytes: &[u8]) -> World {
                let (from, mut world) = (&mut Input::from_bytes(bytes), World::new());
                let (mut columns, mut ids) = (Columns::default(), Vec::new());
                let (all, tables): (u32, usize) = read(from);
                world.spawn_batch((0..all).map(|_| ()));
                for _ in 0..tables {
                    let (rows, types): (u32, u32) = read(from);
                    columns.0.extend((0..types).map(|_| read::<Column>(from)));
                    ids.extend((0..rows).map(|_| read::<Entity>(from)));
                    let batch = columns.layout().into_batch(rows);
                    for column in columns.0.drain(..) {
                        match column {
                            $(Column::$type => read_column::<super::$type>(from, rows, &batch),)*
                        }
                    }
                    world.spawn_column_batch_at(&ids, batch.build().unwrap());
                    ids.clear();
                }
                world
            }
        }
    };
}
pub(crate) use saves;
