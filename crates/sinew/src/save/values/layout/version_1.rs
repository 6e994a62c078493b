//! What only the binary form of version 1 has. It is read for ever, and no longer written.

use super::node::TreeNode;
use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{ByteCursor, Token, entity_from_parts};
use crate::save::bytes::OnProgress;
use crate::save::values::{LooseTable, SavedTables};

/// Each table has its own handles and columns.
pub(super) fn tables(node: TreeNode<'_>, progress: OnProgress<'_>) -> Result<SavedTables> {
    let tables = node.map_items(|table| {
        let [ids, components] = table.fields(&["ids", "components"])?;
        let columns = components.map_entries(|name, column| {
            progress(column.progress_in(node));
            Ok((name, column.values()?))
        })?;
        LooseTable::new(ids.entities().at("ids")?, columns)
    });
    SavedTables::gather(tables?.into_iter().flatten().collect())
}

/// Each handle is two CBOR integers: its index less the one before, then its generation.
pub(super) fn unpack_handles(mut packed: &[u8]) -> Result<Vec<Entity>> {
    let mut entities = Vec::with_capacity(packed.len() / 2);
    let mut index = 0i64;
    while !packed.is_empty() {
        let (step, generation);
        (step, generation, packed) = match packed {
            [step @ 0..24, generation @ 0..24, rest @ ..] => (i64::from(*step), u64::from(*generation), rest),
            _ => {
                let mut cursor = ByteCursor { rest: packed, keys: &[] };
                match (cursor.next()?, cursor.next()?) {
                    (Token::Unsigned(step @ ..0x1_0000_0000), Token::Unsigned(generation)) => {
                        (step as i64, generation, cursor.rest)
                    }
                    (Token::Negative(step), Token::Unsigned(generation)) => (step, generation, cursor.rest),
                    // No handle has generation 0, so this is refused below.
                    _ => (0, 0, cursor.rest),
                }
            }
        };
        index += step;
        match entity_from_parts(index as u32, generation as u32) {
            Some(entity) if (index as u64 | generation) >> 32 == 0 => entities.push(entity),
            _ => return Err(fault!("item {} is not a possible handle", entities.len())),
        }
    }
    entities.shrink_to_fit();
    Ok(entities)
}
