//! What a reader has yet to see: reading it, setting it, and freezing it for a snapshot.
//!
//! A reader that never runs may have every row pending, and a history would hold those bits once for each frame. So
//! frozen bits come in blocks that snapshots share, and a record that nothing has edited is shared whole.

use super::change_bits::{ChangeBits, ChangeReader, Interest};
use super::{Storage, Structure, Table};
use crate::raw::shared::Shared;
use crate::raw::{Bits, EntityIndex, Row, RowWord, TableId, lock};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl RowWord {
    fn block(&self) -> (TableId, u32) {
        (self.table, self.word / 64)
    }
}

/// The words of a record that have bits set. Those of one table are together, and the tables in no fixed order.
#[derive(Clone, Default)]
pub(crate) struct PendingWords(Arc<[Shared<[RowWord]>]>);

impl PendingWords {
    /// One for each 4,096 rows of a table that have something pending. Equal pointers mean equal words.
    pub fn blocks(&self) -> &[Shared<[RowWord]>] {
        &self.0
    }

    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// Whether the two are shared, and so equal.
    pub fn is_same(&self, other: &PendingWords) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Each block's table and hash. A block keeps its hash, which `work` gives and which must leave the table out.
    #[cfg(feature = "serde")]
    pub fn hashes(&self, work: impl Fn(&[RowWord]) -> u64) -> impl Iterator<Item = (TableId, u64)> {
        self.0.iter().map(move |block| {
            let Ok(hash) =
                block.hash(crate::raw::Grain::Page, |words| Ok::<_, std::convert::Infallible>(work(words)));
            (block[0].table, hash)
        })
    }

    /// With the rows of `toggles` flipped, and without those past the end of their tables. It shares the other blocks.
    #[cfg(feature = "serde")]
    pub fn toggled(&self, toggles: &[RowWord], len_of: impl Fn(TableId) -> usize) -> PendingWords {
        let kept = |word: &RowWord, len: usize| {
            word.rows & crate::raw::low_bits(len.saturating_sub(word.word as usize * 64))
        };
        let fits =
            |block: &[RowWord]| block.last().is_some_and(|last| kept(last, len_of(last.table)) == last.rows);
        if toggles.is_empty() && self.0.iter().all(|block| fits(block)) {
            return self.clone();
        }
        let mut blocks: std::collections::BTreeMap<_, _> =
            self.0.iter().map(|block| (block[0].block(), block.clone())).collect();
        let overlong = self.0.iter().filter(|block| !fits(block)).map(|block| (block[0].block(), &[][..]));
        let flipped = toggles
            .chunk_by(|left, right| left.block() == right.block())
            .map(|words| (words[0].block(), words));
        for (key @ (table, block), flips) in overlong.chain(flipped) {
            let mut words: [_; 64] =
                std::array::from_fn(|at| RowWord { table, word: block * 64 + at as u32, rows: 0 });
            let old = blocks.remove(&key);
            old.iter()
                .flat_map(|old| &old[..])
                .chain(flips)
                .for_each(|word| words[word.word as usize % 64].rows ^= word.rows);
            let len = len_of(table);
            let words = words
                .iter()
                .map(|word| RowWord { rows: kept(word, len), ..*word })
                .filter(|word| word.rows != 0);
            let words: Vec<_> = words.collect();
            blocks.extend((!words.is_empty()).then(|| (key, Shared::copy_of(&words))));
        }
        PendingWords(blocks.into_values().collect())
    }

    /// The bits of these tables, which ascend, sharing with `self` each block that is as it was.
    fn updated(&self, tables: &[(&Table, &ChangeBits)]) -> PendingWords {
        let mut earlier = self.0.iter().peekable();
        let mut blocks = Vec::new();
        let mut words = Vec::new();
        for (table, bits) in tables {
            for block in 0..bits.pending.blocks() {
                let word = |(word, rows)| RowWord::new(table.id(), word, rows);
                words.clear();
                words.extend(bits.pending.words_in(block).map(word));
                let Some(first) = words.first() else { continue };
                while earlier.next_if(|old| old[0].block() < first.block()).is_some() {}
                let same = earlier.next_if(|old| old[..] == words[..]);
                blocks.push(same.map_or_else(|| Shared::copy_of(&words), Shared::clone));
            }
        }
        let is_unchanged =
            blocks.iter().map(|block| block.as_ptr()).eq(self.0.iter().map(|block| block.as_ptr()));
        if is_unchanged { self.clone() } else { PendingWords(blocks.into()) }
    }
}

impl<'a> IntoIterator for &'a PendingWords {
    type Item = &'a RowWord;
    type IntoIter = std::iter::FlatMap<
        std::slice::Iter<'a, Shared<[RowWord]>>,
        &'a [RowWord],
        fn(&Shared<[RowWord]>) -> &[RowWord],
    >;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().flat_map(|block| &block[..])
    }
}

impl FromIterator<RowWord> for PendingWords {
    fn from_iter<I: IntoIterator<Item = RowWord>>(words: I) -> PendingWords {
        let words: Vec<_> = words.into_iter().collect();
        PendingWords(
            words.chunk_by(|left, right| left.block() == right.block()).map(Shared::copy_of).collect(),
        )
    }
}

impl Structure {
    /// The tables in which the reader may have pending bits, in no fixed order.
    fn listed(&self, reader: &ChangeReader) -> Vec<(&Table, &ChangeBits)> {
        lock(&reader.pending_in).iter().filter_map(|&id| self.bits_in(id, reader.interest)).collect()
    }

    /// Visits what is pending, and counts it as seen. The component's writes have been collected.
    pub(in crate::raw) fn drain_pending(&self, interest: Interest, mut visit: impl FnMut(&Table, &Bits)) {
        let Some(reader) = self.change_reader(interest) else { return };
        let mut ids = lock(&reader.pending_in);
        while let Some(&id) = ids.last() {
            if let Some((table, bits)) = self.bits_in(id, interest) {
                visit(table, &bits.pending);
                bits.pending.clear_shared();
                bits.unlist();
            }
            ids.pop();
        }
        reader.has_pending.store(false, Relaxed);
    }

    /// Adds the tables in which the reader may be shown changes, in no fixed order, unless that makes more than `limit`.
    pub(crate) fn list_shown(
        &self,
        interest: Interest,
        tables: &mut Vec<TableId>,
        limit: usize,
    ) -> Option<()> {
        let Some(reader) = self.change_reader(interest) else { return Some(()) };
        let shown_in = lock(&reader.shown_in);
        (tables.len() + shown_in.len() <= limit).then(|| tables.extend_from_slice(&shown_in))
    }

    /// Makes what the reader was last shown pending again. There has been no structural change since.
    pub(crate) fn unshow_changes(&self, interest: Interest) {
        let Some(reader) = self.change_reader(interest) else { return };
        for (table, bits) in lock(&reader.shown_in).iter().filter_map(|&id| self.bits_in(id, interest)) {
            bits.flag_words(table.id(), bits.shown.words());
        }
    }
}

/// Each of these does nothing, or finds nothing, for an interest that has not been added.
impl Storage {
    /// The changes that a reader has yet to see, table by table in no fixed order.
    pub fn pending(&self, interest: Interest) -> Vec<(&Table, &Bits)> {
        let Some(reader) = self.change_reader(interest) else { return Vec::new() };
        self.collect_writes_of(interest.info.index);
        self.listed(reader).into_iter().map(|(table, bits)| (table, &bits.pending)).collect()
    }

    /// The reader's bits for a living entity's component, with the table and row.
    fn bits_of(
        &mut self,
        interest: Interest,
        entity: EntityIndex,
    ) -> Option<(&mut ChangeBits, TableId, Row)> {
        let (id, row) = self.place_of(entity, interest.info).map(|(table, row)| (table.id(), row))?;
        Some((self.0.bits_in_mut(id, interest)?, id, row))
    }

    /// Counts a change to a living entity as seen, and says whether it was pending.
    pub fn take_pending(&mut self, interest: Interest, entity: EntityIndex) -> bool {
        self.collect_writes_of(interest.info.index);
        self.bits_of(interest, entity).is_some_and(|(bits, table, row)| {
            bits.note_edit(table);
            bits.pending.take(row.index())
        })
    }

    /// Records a change for one reader, if the living entity has the component.
    pub fn set_pending(&mut self, interest: Interest, entity: EntityIndex) {
        if let Some((bits, table, row)) = self.bits_of(interest, entity) {
            bits.flag(table, row);
        }
    }

    /// Makes the component pending on every entity that has it.
    pub fn set_all_pending(&mut self, interest: Interest) {
        for table in self.holders(interest.info.index).filter(|table| !table.is_empty()) {
            if let Some(bits) = table.change_bits(interest) {
                bits.pending.set_rows(0..table.len());
                bits.note_edit(table.id());
            }
        }
    }

    /// What is pending, to keep. It costs nothing if that is as it last was, and otherwise its words.
    pub fn freeze_pending(&self, interest: Interest) -> PendingWords {
        let Some(reader) = self.change_reader(interest) else { return PendingWords::default() };
        self.collect_writes_of(interest.info.index);
        let mut frozen = lock(&reader.frozen);
        if reader.is_edited.load(Relaxed) {
            let mut tables = self.listed(reader);
            tables.sort_unstable_by_key(|(table, _)| table.id());
            *frozen = frozen.updated(&tables);
            tables.iter().for_each(|(_, bits)| bits.is_edited.store(false, Relaxed));
            reader.is_edited.store(false, Relaxed);
        }
        frozen.clone()
    }

    /// Replaces what is pending. `own_id` gives this world's id for each table that `pending` names.
    pub fn thaw_pending(
        &mut self,
        interest: Interest,
        pending: &PendingWords,
        own_id: impl Fn(TableId) -> TableId,
    ) {
        let Some(reader) = self.change_reader(interest).cloned() else { return };
        self.collect_writes_of(interest.info.index);
        let mut frozen = lock(&reader.frozen);
        let has_own_ids = || pending.blocks().iter().all(|block| own_id(block[0].table) == block[0].table);
        if !reader.is_edited.load(Relaxed) && frozen.is_same(pending) && has_own_ids() {
            return;
        }
        self.drain_pending(interest, |_, _| {});
        for block in pending.blocks() {
            if let Some((table, bits)) = self.bits_in(own_id(block[0].table), interest) {
                bits.flag_words(table.id(), block.iter().map(|word| (word.word as usize, word.rows)));
            }
        }
        *frozen = pending.clone();
        reader.is_edited.store(true, Relaxed);
    }
}
