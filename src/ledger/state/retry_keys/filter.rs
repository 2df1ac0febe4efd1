//! A Bloom filter that is stored in pages. A key sets one bit in each part of one block, so a lookup loads one page,
//! and about one key in 800 is wrongly let through.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::ledger::Apart;

const BYTES_A_KEY: usize = 2;
const BLOCK: usize = 32;
const PARTS: usize = 8;
const PAGE: usize = 4096;
/// Pages stand on shelves, so that no list of them is long.
const SHELF: usize = 32 * PAGE;

/// 128 bits of the digest of an authority and its key. Two halves need less alignment than one number.
pub(in crate::ledger) type KeyId = (u64, u64);

#[derive(Serialize, Deserialize)]
pub(super) struct Filter {
    bytes: usize,
    shelves: Apart<Vec<Shelf>>,
}

type Shelf = Apart<Vec<Apart<ByteBuf>>>;

impl Filter {
    /// `fill` gives each of the keys to the function that it is given.
    pub fn for_keys(keys: u64, fill: impl FnOnce(&mut dyn FnMut(KeyId))) -> Self {
        let bytes = keys as usize * BYTES_A_KEY;
        let mut all = vec![0; bytes];
        fill(&mut |id| {
            let start = block_of(id, bytes);
            for (offset, bit) in bits_of(id) {
                if let Some(byte) = all.get_mut(start + offset) {
                    *byte |= bit;
                }
            }
        });
        let shelf = |shelf: &[u8]| Apart::new(shelf.chunks(PAGE).map(|page| Apart::new(ByteBuf::from(page))).collect());
        Self { bytes, shelves: Apart::new(all.chunks(SHELF).map(shelf).collect()) }
    }

    #[inline]
    pub fn may_hold(&self, id: KeyId) -> bool {
        let start = block_of(id, self.bytes);
        let page = self.shelves.get(start / SHELF).and_then(|shelf| shelf.get(start % SHELF / PAGE));
        let is_set = |page: &[u8], (offset, bit)| page.get(start % PAGE + offset).is_some_and(|byte| byte & bit != 0);
        page.is_some_and(|page| bits_of(id).all(|place: (usize, u8)| is_set(page, place)))
    }
}

/// Where a key's block starts, in a filter of this size. An id is a digest, so its bits serve as they are.
#[inline]
fn block_of((high, _): KeyId, bytes: usize) -> usize {
    (((high >> 32) * (bytes / BLOCK) as u64) >> 32) as usize * BLOCK
}

/// Each of a key's bytes in its block, with the bit of that.
#[inline]
fn bits_of((_, low): KeyId) -> impl Iterator<Item = (usize, u8)> {
    (0..PARTS).zip(low.to_le_bytes()).map(|(part, choice)| {
        let part_len = BLOCK / PARTS;
        (part * part_len + usize::from(choice >> 3) % part_len, 1 << (choice & 7))
    })
}
