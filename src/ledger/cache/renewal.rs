//! Decides when the writer renews the cache, and does that beside the commits.

use std::thread::{self, JoinHandle};

use super::index;
use super::snapshot::Snapshot;
use crate::ledger::panics::catching_panics;
use crate::ledger::{Options, State};
use crate::wal::{Files, Log};
use crate::{Result, trace};

/// A busy writer renews after this many times as much log as a closing one would.
const BUSY: u64 = 128;

pub(in crate::ledger) struct Renewal {
    /// How much log an open would replay now.
    behind: u64,
    snapshot_len: u64,
    /// With less log than this behind the snapshot, no renewal is worth its cost.
    least: u64,
    /// Before this transaction, this handle has seen to the indexes.
    indexed: u64,
    job: Option<JoinHandle<()>>,
}

impl Renewal {
    pub fn new(options: &Options, behind: u64, snapshot_len: u64) -> Self {
        Self { behind, snapshot_len, least: options.snapshot_after, indexed: 0, job: None }
    }

    /// Serialising the state holds up commits, so a larger state is saved less often.
    pub fn after_commit(&mut self, bytes: usize, state: &State, files: &Files, log: &Log) {
        self.behind += bytes as u64;
        let is_due = self.behind >= (BUSY * self.least).max(4 * self.snapshot_len);
        if is_due && self.job.as_ref().is_none_or(JoinHandle::is_finished) {
            let job = self.prepare(state, files, log);
            if files.dir.is_concurrent() {
                self.job = thread::Builder::new().name("sealbook-cache".into()).spawn(job).ok();
            } else {
                job();
            }
        }
    }

    /// Waits for a renewal that is running.
    pub fn wait(&mut self) {
        if let Some(job) = self.job.take() {
            let _ = job.join();
        }
    }

    /// Renews the cache on this thread, if that would save the next open enough.
    pub fn before_closing(&mut self, state: &State, files: &Files, log: &Log) {
        if self.behind >= self.least.max(self.snapshot_len / 4) {
            let job = self.prepare(state, files, log);
            job();
        }
    }

    /// What a forked child does in place of closing. The thread is the parent's, to join or detach.
    pub fn abandon(&mut self) {
        std::mem::forget(self.job.take());
    }

    /// Serialises the state, and returns the rest of the work, which needs no lock.
    fn prepare(&mut self, state: &State, files: &Files, log: &Log) -> impl FnOnce() + use<> {
        trace::span!(INFO, "snapshot", transactions = state.transactions());
        let snapshot = catching_panics(|| Snapshot::of(state, log.last_batch_start()));
        self.behind = 0;
        self.snapshot_len = snapshot.as_ref().map_or(0, Snapshot::len);
        let since = std::mem::replace(&mut self.indexed, state.tip.next_seq.saturating_sub(1));
        let schema = state.epoch.schema.clone();
        let files = files.clone();
        let durable = log.all_queued();
        let renew = move || -> Result<()> {
            durable.wait()?;
            let saved = snapshot.and_then(|snapshot| snapshot.save(&files));
            index::refresh(&schema, &files, since, durable.end_of_log()).and(saved)
        };
        // With no cache, the next open is slower and no less right.
        move || drop(catching_panics(renew))
    }
}
