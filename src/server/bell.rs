//! Waking subscribers as soon as something may have been committed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct Bell {
    rings: Mutex<u64>,
    rung: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.rings.lock() += 1;
        self.rung.notify_all();
    }

    /// Returns at once if it has rung since the last wait with the same `heard`, so no ring is missed between two.
    pub fn wait(&self, heard: &AtomicU64, longest: Duration) {
        let mut rings = self.rings.lock();
        self.rung.wait_while_for(&mut rings, |rings| *rings == heard.load(Relaxed), longest);
        heard.store(*rings, Relaxed);
    }
}
