//! How long a writer keeps a ledger that others want.

use std::time::{Duration, Instant};

use super::Ledger;
use crate::Result;

/// A spell of holding the lock.
pub(crate) struct Turn {
    pub ledger: Ledger,
    pub began: Instant,
    /// Longer for a ledger that is slow to open, so that opening never takes most of the time.
    pub length: Duration,
}

impl Turn {
    /// Also how often a writer looks for another that is waiting.
    pub const SHORTEST: Duration = Duration::from_millis(10);

    pub fn begin(open: impl FnOnce() -> Result<Ledger>) -> Result<Self> {
        let asked = Instant::now();
        let ledger = open()?;
        let length = asked.elapsed().clamp(Self::SHORTEST, 25 * Self::SHORTEST);
        Ok(Self { ledger, began: Instant::now(), length })
    }

    /// Whether its time is up, and another writer waits.
    pub fn is_due(&self) -> bool {
        self.began.elapsed() >= self.length && self.ledger.is_wanted()
    }
}
