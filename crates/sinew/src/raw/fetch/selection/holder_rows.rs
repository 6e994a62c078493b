//! Which rows of a query's tables hold a sparse component, found from the holders.
//!
//! Asking a set about each row costs the rows, and where tables take turns at the slots, a cache miss for each. So where
//! few hold the component, each holder sets the bit of its row instead. That is put off until a loop has gone some way,
//! so that its first match costs no more.

use super::super::state::MatchedTables;
use super::WORD;
use crate::raw::{Location, SparseSet, Structure, TypeIndex};

/// Setting one holder's bit costs about as much as asking about this many rows.
const ROWS_PER_HOLDER: usize = 4;
/// The bits are set once at least this many rows have been asked about, and one for every so many holders and tables.
const SHORT_LOOP: usize = 4 * WORD;
const HOLDERS_PER_TRIAL: usize = 8;

/// It holds for as long as the tables and the sets have the same entities in the same rows.
#[derive(Default)]
pub(super) struct HolderRows {
    asked: usize,
    /// By table: the bit of its row 0, which begins a word, or `usize::MAX` if it does not match. Empty until needed.
    first_bits: Vec<usize>,
    bits: usize,
    /// Each one's words are empty until needed.
    sets: Vec<(TypeIndex, Vec<u64>)>,
}

impl HolderRows {
    /// Forgets all but the memory that it uses.
    #[inline]
    pub fn begin(&mut self) {
        self.asked = 0;
        self.first_bits.clear();
        self.sets.iter_mut().for_each(|set| set.1.clear());
    }

    /// A bit for each of `count` rows of a matching table from `first` on. `None` if it is quicker to ask about each.
    #[inline(never)]
    pub fn words(
        &mut self,
        matched: &MatchedTables,
        structure: &Structure,
        set: &SparseSet,
        first: Location,
        count: usize,
    ) -> Option<&[u64]> {
        assert!(first.row.index().is_multiple_of(WORD));
        let holders = set.table().entities();
        if self.asked < SHORT_LOOP.max((holders.len() + structure.tables().len()) / HOLDERS_PER_TRIAL) {
            self.asked += count;
            return None;
        }
        if self.first_bits.is_empty() {
            self.first_bits.resize(structure.tables().len(), usize::MAX);
            self.bits = matched.spans.iter().fold(0, |bit, span| {
                self.first_bits[span.table.index()] = bit;
                bit + structure.table(span.table).len().next_multiple_of(WORD)
            });
        }
        if holders.len() > self.bits / ROWS_PER_HOLDER {
            return None;
        }
        let component = set.info().index;
        let at = self.sets.iter().position(|set| set.0 == component).unwrap_or(self.sets.len());
        if at == self.sets.len() {
            self.sets.push((component, Vec::new()));
        }
        let (words, first_bits, spare) = (&mut self.sets[at].1, &self.first_bits[..], self.bits);
        if words.is_empty() {
            // The holders in other tables all set one spare bit.
            words.resize(spare / WORD + 1, 0);
            let (words, slots) = (&mut words[..], structure.slots().all());
            let mut bits = [0; WORD];
            for holders in holders.chunks(WORD) {
                // All the look-ups come first, since on some CPUs each would wait for the store before it.
                for (bit, holder) in bits.iter_mut().zip(holders) {
                    let at = slots[holder.index()].at;
                    // A list that is taken up later may meet a table that is newer than `first_bits`.
                    let first = first_bits.get(at.table.index()).copied().unwrap_or(usize::MAX);
                    *bit = first.saturating_add(at.row.index()).min(spare);
                }
                bits[..holders.len()].iter().for_each(|bit| words[bit / WORD] |= 1 << (bit % WORD));
            }
        }
        Some(&words[(first_bits[first.table.index()] + first.row.index()) / WORD..][..count.div_ceil(WORD)])
    }
}
