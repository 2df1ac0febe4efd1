//! The assignments or attempts of one transaction, while they wait for the last of their series.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use wal_format::payload;

use crate::claims::evidence::attempt::AttemptView;
use crate::claims::texts::Texts;
use crate::claims::{Attempt, Measures};
use crate::domain::encoded;

/// Attempts stay encoded, in which form they take a third of the memory.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Load {
    pub(super) seq: u64,
    pub(super) ids: Texts,
    pub(super) attempts: u64,
    encoded: ByteBuf,
}

impl Load {
    pub(super) fn new(seq: u64, ids: Texts, attempts: &[Attempt], measures: &[Measures]) -> Self {
        let mut bytes = encoded(&(attempts, measures));
        bytes.shrink_to_fit();
        Self { seq, ids, attempts: attempts.len() as u64, encoded: bytes.into() }
    }

    /// The attempts, and their measures if they have any.
    pub(super) fn decode(&self) -> (Vec<AttemptView<'_>>, Vec<Measures>) {
        // Only the stand-in for a load that could not be read back fails.
        payload::decode(&self.encoded).unwrap_or_default()
    }
}
