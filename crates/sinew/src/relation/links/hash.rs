//! A relation's part in a checksum.
//!
//! A link's place in the pool is an accident of history, which a load does not repeat. So each link is hashed by
//! entities alone: its ends, and whom it comes before in each of its two lists. The sum of these, with the first link
//! of each list, fixes every order.
//!
//! A page's hash so rests on links in other pages. It still holds for as long as the page is shared, since a link
//! cannot leave or move without a write to its neighbours, its value and any head that names it.

use super::{ByEnd, End, LinksData, NO_LINKS};
use crate::codec::hash_pair;
use crate::error::Error;
use crate::raw::{EntityIndex, LinkId};
use crate::store::{Hasher, hash_values};

fn packed(entities: [EntityIndex; 2]) -> u64 {
    (entities[0].index() as u64) << 32 | entities[1].index() as u64
}

impl LinksData {
    /// Whom a link in a source's list and one in a target's list lead to.
    #[inline]
    fn far_ends(&self, links: ByEnd<LinkId>) -> u64 {
        packed([self.far_end(links[End::Source], End::Target), self.far_end(links[End::Target], End::Source)])
    }

    #[inline(always)]
    fn far_end(&self, link: LinkId, end: End) -> EntityIndex {
        self.pool.get(link.index()).map_or(EntityIndex::NONE, |link| link.ends[end])
    }

    pub(super) fn hash(&self, hasher: &mut Hasher) -> Result<(), Error> {
        hasher.start_type(self.info)?;
        hasher.pages(&self.heads, |first, heads, _| {
            let lists = heads.iter().zip(first as u64..).filter(|(heads, _)| **heads != NO_LINKS);
            Ok(lists
                .map(|(&heads, entity)| hash_pair(entity, self.far_ends(heads)))
                .fold(0, u64::wrapping_add))
        })?;
        hasher.pages(&self.pool, |_, links, _| {
            let hashes = links.iter().map(|link| hash_pair(packed(link.ends.0), self.far_ends(link.next)));
            Ok(hashes.fold(0, u64::wrapping_add))
        })?;
        if self.info.impls.fieldless {
            return Ok(());
        }
        hasher.pages(&self.values, |first, page, digest| {
            page.with_values(|values| {
                values.iter().zip(first..).try_fold(0_u64, |sum, (value, at)| {
                    let ends = self.pool.get(at).expect("a link for each value").ends;
                    Ok(sum.wrapping_add(hash_pair(packed(ends.0), hash_values(value.into(), digest)?)))
                })
            })
        })
    }
}
