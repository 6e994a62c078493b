//! A relation's part in a checksum.
//!
//! A link's place in the pool is an accident of history, which a load does not repeat. So each link is hashed by
//! entities alone: its ends, and whom it comes before in each of its two lists. The sum of these, with the first link
//! of each list, fixes every order.
//!
//! A page's hash so rests on links in other pages. It still holds for as long as the page is shared, since a link
//! cannot leave or move without a write to its neighbours, its value and any head that names it.

use super::{ByEnd, End, Heads, LinksData, NO_LINKS, PooledLink};
use crate::codec::hash_pair;
use crate::error::Error;
use crate::raw::{EntityIndex, LinkId, PAGE};
use crate::store::{Hasher, hash_values};
use std::cell::LazyCell;

fn packed(entities: [EntityIndex; 2]) -> u64 {
    (entities[0].index() as u64) << 32 | entities[1].index() as u64
}

/// Whom a link in a source's list and one in a target's list lead to.
#[inline(always)]
fn far_ends(pool: &[&[PooledLink]], links: ByEnd<LinkId>) -> u64 {
    let far_end = |end: End| {
        let at = links[end].index();
        let link = pool.get(at / PAGE).and_then(|page| page.get(at % PAGE));
        link.map_or(EntityIndex::NONE, |link| link.ends[end.opposite()])
    };
    packed([far_end(End::Source), far_end(End::Target)])
}

#[inline(never)]
fn hash_heads(pool: &[&[PooledLink]], first: usize, heads: &[Heads]) -> u64 {
    let mut sum = 0_u64;
    for (&heads, entity) in heads.iter().zip(first as u64..) {
        if heads != NO_LINKS {
            sum = sum.wrapping_add(hash_pair(entity, far_ends(pool, heads)));
        }
    }
    sum
}

#[inline(never)]
fn hash_links(pool: &[&[PooledLink]], links: &[PooledLink]) -> u64 {
    links
        .iter()
        .fold(0, |sum, link| sum.wrapping_add(hash_pair(packed(link.ends.0), far_ends(pool, link.next))))
}

impl LinksData {
    pub(super) fn hash(&self, hasher: &mut Hasher) -> Result<(), Error> {
        hasher.start_type(self.info)?;
        // Going down the tree of pages for each neighbour would cost more than the hash.
        let pool = LazyCell::new(|| Vec::from_iter(self.pool.pages()));
        hasher.pages(&self.heads, |first, heads, _| Ok(hash_heads(&pool, first, heads)))?;
        hasher.pages(&self.pool, |_, links, _| Ok(hash_links(&pool, links)))?;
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
