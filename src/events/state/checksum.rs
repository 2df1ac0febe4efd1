use std::time::{SystemTime, UNIX_EPOCH};

use twox_hash::XxHash64;

/// Lets a reader take one event from the log, and notice damage without reading the rest of its batch.
#[derive(Clone, Copy)]
pub(in crate::events) struct Checksum {
    seed: u64,
}

impl Checksum {
    /// For the events of one transaction.
    pub fn new(time: SystemTime, authority: &str) -> Self {
        let micros = time.duration_since(UNIX_EPOCH).unwrap_or_else(|before| before.duration()).as_micros();
        Self { seed: XxHash64::oneshot(micros as u64, authority.as_bytes()) }
    }

    pub fn of(self, payload: &[u8]) -> u32 {
        XxHash64::oneshot(self.seed, payload) as u32
    }
}
