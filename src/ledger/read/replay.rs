//! Rebuilding the state from the log, under the rules that admitted it.

use std::fmt::Display;

use wal_format::{LedgerId, Place, Tip};

use crate::ledger::auth::signatures::Signatures;
use crate::ledger::state::admission::catching_panics;
use crate::ledger::state::retry_keys::RetryKeys;
use crate::ledger::{Options, State};
use crate::wal::{self, Batch, Cursor, Files, Scan, Stored};
use crate::{Error, Result};

/// Progress is reported in steps of this many bytes.
const PROGRESS_STEP: u64 = 1 << 20;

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
            while let Some(stored) = batch.find(self.state.tip.next_seq).filter(|it| it.before.next_seq < until) {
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
        let (seq, envelope) = (stored.before.next_seq, &stored.view.envelope);
        let broken =
            |cause: &dyn Display| breach(stored.place, format_args!("transaction {seq} breaks a rule: {cause}"));
        self.bytes += stored.view.stored_len() as u64;
        let state = &mut self.state;
        if stored.before != state.tip {
            return Err(broken(&"it does not follow the transaction before it"));
        }
        let admitted = (state.epoch.decode(&stored.view))
            .and_then(|decoded| state.admit(seq, envelope, RetryKeys::id_of(envelope), decoded))
            .map_err(|error| match error {
                Error::Refused(refusal) => broken(&refusal),
                other => broken(&other),
            })?;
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

/// The error for the transaction at `place`, which should never have been admitted.
pub(in crate::ledger) fn breach(place: Place, fault: impl Display) -> Error {
    let way_out = "`sealbook backup` keeps a copy, and `sealbook repair` shows how to set it aside with all after it";
    Error::Inconsistent(wal::finding(place, format_args!("{fault}. {way_out}")))
}

/// Tells the host how far a scan has come.
pub(in crate::ledger) struct Progress<'a> {
    options: &'a Options,
    total: u64,
    done: u64,
    reported: u64,
}

impl<'a> Progress<'a> {
    pub fn of(options: &'a Options, files: &Files, scan: &Scan) -> Result<Self> {
        let (start, mut total) = (scan.cursor().place, 0);
        if options.progress.is_some() {
            for segment in files.segments()?.into_iter().filter(|&segment| segment >= start.segment) {
                total += files.segment_len(segment)?;
            }
        }
        Ok(Self { options, total: total.saturating_sub(start.offset), done: 0, reported: 0 })
    }

    pub fn advance(&mut self, batch: &Batch) {
        self.done += batch.header.frame_len() as u64;
        if self.done - self.reported >= PROGRESS_STEP {
            self.reported = self.done;
            self.report(self.done.min(self.total));
        }
    }

    fn report(&self, done: u64) {
        self.options.progress.iter().for_each(|report| report(done, self.total));
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.report(self.total);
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
