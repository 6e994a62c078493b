//! The `layout` of the binary form's tables: for each, its count of rows, and a list of its components by position.

use crate::codec::fault::{Result, fault};
use crate::codec::wire::{Wire, put_number};
use crate::save::values::{SavedTables, TableLayout};

pub(super) fn pack_layout(tables: &SavedTables) -> Vec<u8> {
    let mut out = Vec::with_capacity(tables.iter().map(|table| 4 + table.positions.len()).sum());
    for table in tables.iter() {
        put_number(&mut out, table.entities.len() as u64);
        put_number(&mut out, table.positions.len() as u64);
        table.positions.iter().for_each(|&at| put_number(&mut out, at.into()));
    }
    out
}

pub(super) fn unpack_layout(bytes: &[u8]) -> Result<TableLayout> {
    let (mut from, mut layout, mut positions) = (Wire(bytes), TableLayout::default(), Vec::new());
    let mut table = |from: &mut Wire<'_>| {
        let rows = from.small_number()?;
        positions.clear();
        for _ in 0..from.count()? {
            positions.push(from.small_number()?);
        }
        layout.push(rows as usize, &positions);
        Some(())
    };
    while !from.0.is_empty() {
        table(&mut from).ok_or_else(|| fault!("it is cut short, or has a number that is too large"))?;
    }
    Ok(layout)
}
