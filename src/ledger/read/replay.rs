//! Rebuilding the state from the log, under the rules that admitted it.

use std::fmt::Display;

use wal_format::{LedgerId, Tip};

use super::progress::Progress;
use crate::ledger::auth::signatures::Signatures;
use crate::ledger::breach::breach;
use crate::ledger::panics::catching_panics;
use crate::ledger::state::retry_keys::RetryKeys;
use crate::ledger::{Options, State};
use crate::wal::{Batch, Cursor, Files, Scan, Stored};
use crate::{Error, Result};

/// Feeds stored transactions to a state, in order.
pub(in crate::ledger) struct Replay {
    pub state: State,
    /// The start of the last batch that was fed in.
    pub last_batch_start: Cursor,
    /// The size of all the transactions that were replayed.
    pub bytes: u64,
    ledger: LedgerId,
    signatures: Signatures,
}

impl Replay {
    pub fn new(ledger: LedgerId, state: State) -> Self {
        Self { state, last_batch_start: Cursor::default(), bytes: 0, ledger, signatures: Signatures::default() }
    }

    /// Replays the batch's transactions that the state lacks, up to but not including `until`.
    pub fn batch(&mut self, batch: &Batch, until: u64) -> Result<()> {
        self.last_batch_start = batch.start;
        catching_panics(|| {
            while self.state.tip.next_seq < until
                && let Some(stored) = batch.find(self.state.tip.next_seq)
            {
                if let Err(error) = self.transaction(&stored) {
                    // A forged signature further back is the first fault, and may be the cause.
                    return self.signatures.check().and(Err(error));
                }
            }
            Ok(())
        })
    }

    /// Checks the signatures that are still waiting.
    pub fn settle(&mut self) -> Result<()> {
        self.signatures.check()
    }

    pub fn finish(mut self) -> Result<State> {
        self.settle().map(|()| self.state)
    }

    fn transaction(&mut self, stored: &Stored<'_>) -> Result<()> {
        let seq = stored.before.next_seq;
        let envelope = &stored.view.envelope;
        let broken =
            |cause: &dyn Display| breach(stored.place, format_args!("transaction {seq} breaks a rule: {cause}"));
        self.bytes += stored.view.stored_len() as u64;
        let state = &mut self.state;
        if stored.before != state.tip {
            return Err(broken(&"it does not follow the transaction before it"));
        }
        let decoded = state.epoch.decode(&stored.view);
        let admitted = match decoded.and_then(|decoded| state.admit(seq, envelope, RetryKeys::id_of(envelope), decoded))
        {
            Ok(admitted) => admitted,
            Err(Error::Refused(refusal)) => return Err(broken(&refusal)),
            Err(other) => return Err(broken(&other)),
        };
        match state.registry.key_of(envelope.authority)? {
            Some(key) => self.signatures.expect(key, self.ledger, stored)?,
            None if stored.view.signature.is_empty() => {}
            // An unknown capability may have bound a key of a later scheme.
            None if stored.view.signature.len() != 64 && !state.epoch.unknown.is_empty() => {}
            None => return Err(broken(&"it is signed, and its authority has no key")),
        }
        state.apply(admitted, Tip { next_seq: seq + 1, digest: stored.digest });
        if seq == 0 && state.registry.ledger != self.ledger {
            return Err(broken(&"it creates another ledger than the segments belong to"));
        }
        Ok(())
    }
}

/// Replays all that `scan` yields, up to but not including `until`.
pub(in crate::ledger) fn run(
    options: &Options,
    files: &Files,
    scan: &mut Scan,
    state: State,
    until: u64,
) -> Result<Replay> {
    let mut progress = Progress::of(options, files, scan)?;
    let mut replay = Replay::new(files.ledger, state);
    while replay.state.tip.next_seq < until
        && let Some(batch) = scan.next()?
    {
        replay.batch(&batch, until)?;
        progress.advance(&batch);
    }
    Ok(replay)
}
