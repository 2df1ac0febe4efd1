//! Whether commits have been coming one at a time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// After so many in a row that met no other, the next is expected to meet none either.
const CALM: usize = 8;

#[derive(Default)]
pub(super) struct Traffic {
    under_way: AtomicUsize,
    alone_in_a_row: AtomicUsize,
}

/// A commit that is under way, until it is dropped.
pub(super) struct Arrival<'a> {
    traffic: &'a Traffic,
    pub is_alone: bool,
}

impl Traffic {
    pub fn arrive(&self) -> Arrival<'_> {
        if self.under_way.fetch_add(1, Relaxed) > 0 {
            self.alone_in_a_row.store(0, Relaxed);
            return Arrival { traffic: self, is_alone: false };
        }
        Arrival { traffic: self, is_alone: self.alone_in_a_row.fetch_add(1, Relaxed) >= CALM }
    }
}

impl Drop for Arrival<'_> {
    fn drop(&mut self) {
        self.traffic.under_way.fetch_sub(1, Relaxed);
    }
}
