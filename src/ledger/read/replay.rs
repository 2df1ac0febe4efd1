//! Rebuilding the state from the log, under the rules that admitted it.

use std::fmt::Display;

use wal_format::{LedgerId, Tip};

use super::decode_ahead::{DecodeAhead, Predecoded};
use super::progress::Progress;
use crate::ledger::auth::signatures::Signatures;
use crate::ledger::breach::breach;
use crate::ledger::cache::{Cache, Recomputation};
use crate::ledger::panics::catching_panics;
use crate::ledger::schema::format_epoch::Decoded;
use crate::ledger::state::purpose::Purpose;
use crate::ledger::state::retry_keys::{FirstUse, RetryKeys};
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
    /// `None` if the vouchers are not checked, and the whole state stays in memory.
    pub recomputation: Option<Recomputation>,
    ledger: LedgerId,
    signatures: Signatures,
}

impl Replay {
    /// It checks the vouchers if the state can be saved and holds nothing yet.
    pub fn new(ledger: LedgerId, state: State) -> Self {
        let recomputation = (state.transactions() == 0 && state.can_be_saved()).then(Recomputation::default);
        Self {
            state,
            last_batch_start: Cursor::default(),
            bytes: 0,
            recomputation,
            ledger,
            signatures: Signatures::default(),
        }
    }

    /// A replay from the start that checks the vouchers too, in bounded memory.
    pub fn auditing(ledger: LedgerId, options: &Options) -> Self {
        Self::new(ledger, State::empty(&options.schema, Purpose::Writing))
    }

    /// Replays the batch's transactions that the state lacks, up to but not including `until`.
    pub fn batch(&mut self, batch: &Batch, until: u64) -> Result<()> {
        self.decoded_batch(batch, &mut None, until)
    }

    /// The same, for a batch whose records may have been decoded already.
    pub fn decoded_batch(&mut self, batch: &Batch, predecoded: &mut Option<Predecoded>, until: u64) -> Result<()> {
        self.last_batch_start = batch.start;
        catching_panics(|| {
            while self.state.tip.next_seq < until
                && let Some(stored) = batch.find(self.state.tip.next_seq)
            {
                let index = (stored.before.next_seq - batch.start.tip.next_seq) as usize;
                let decoded = predecoded.as_mut().and_then(|all| all.take(index, &self.state.epoch));
                if let Err(error) = self.transaction(&stored, decoded) {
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

    fn transaction(&mut self, stored: &Stored<'_>, decoded: Option<Decoded>) -> Result<()> {
        let seq = stored.before.next_seq;
        let envelope = &stored.view.envelope;
        let broken =
            |cause: &dyn Display| breach(stored.place, format_args!("transaction {seq} breaks a rule: {cause}"));
        self.bytes += stored.view.stored_len() as u64;
        let state = &mut self.state;
        if stored.before != state.tip {
            return Err(broken(&"it does not follow the transaction before it"));
        }
        let decoded = decoded.map_or_else(|| state.epoch.decode(&stored.view), Ok);
        let reused = |FirstUse(first)| broken(&format_args!("the retry key was used by transaction {first}"));
        let key = state.look_up(RetryKeys::id_of(envelope)).map_err(reused)?;
        let admitted = match decoded.and_then(|decoded| state.admit(seq, envelope, key, decoded)) {
            Ok(admitted) => admitted,
            Err(Error::Refused(refusal)) => return Err(broken(&refusal)),
            Err(other) => return state.check_loaded().and(Err(broken(&other))),
        };
        match state.registry.key_of(envelope.authority)? {
            Some(key) => self.signatures.expect(key, self.ledger, stored)?,
            None if stored.view.signature.is_empty() => {}
            // An unknown capability may have bound a key of a later scheme.
            None if stored.view.signature.len() != 64 && !state.epoch.unknown.is_empty() => {}
            None => return Err(broken(&"it is signed, and its authority has no key")),
        }
        if let Some(recomputation) = &mut self.recomputation {
            recomputation.before_applying(state, stored, self.last_batch_start)?;
        }
        state.apply(admitted, stored.view.content.len(), Tip { next_seq: seq + 1, digest: stored.digest })?;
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
    mut replay: Replay,
    until: u64,
) -> Result<Replay> {
    let mut progress = Progress::of(options, files, scan)?;
    let mut ahead = DecodeAhead::new(files);
    while replay.state.tip.next_seq < until
        && let Some((batch, mut predecoded)) = ahead.next(Some(&replay.state.epoch), || scan.next())?
    {
        replay.decoded_batch(&batch, &mut predecoded, until)?;
        progress.advance(&batch);
    }
    Ok(replay)
}

/// The cache of these files, with the replay that it rebuilds a bad page by.
pub(in crate::ledger) fn cache_of(options: &Options, files: &Files) -> Cache {
    let replay_to = |options: &Options, files: &Files, until| {
        let in_memory = Replay { recomputation: None, ..Replay::auditing(files.ledger, options) };
        run(options, files, &mut Scan::new(files, Cursor::default())?, in_memory, until)?.finish()
    };
    Cache { options: options.clone(), files: files.clone(), replay_to }
}
