//! Decides when the writer renews the cache, and does that beside the commits.

use std::thread::{self, JoinHandle};

use super::index;
use super::snapshot::Snapshot;
use crate::Result;
use crate::ledger::state::admission::catching_panics;
use crate::ledger::{Options, State};
use crate::wal::{Files, Log};

/// A busy writer renews after this many times as much log as a closing one would.
const BUSY: u64 = 128;

pub(in crate::ledger) struct Renewal {
    /// How much log an open would replay now.
    behind: u64,
    snapshot_len: u64,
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

    /// `state` is `None` if it is not to be trusted.
    pub fn close(&mut self, state: Option<&State>, files: &Files, log: &Log) {
        self.job.take().map(JoinHandle::join);
        if let Some(state) = state.filter(|_| self.behind >= self.least.max(self.snapshot_len / 4)) {
            self.prepare(state, files, log)();
        }
    }

    /// What a forked child does in place of closing. The thread is the parent's, to join or detach.
    pub fn abandon(&mut self) {
        std::mem::forget(self.job.take());
    }

    fn prepare(&mut self, state: &State, files: &Files, log: &Log) -> impl FnOnce() + use<> {
        let snapshot = catching_panics(|| Snapshot::of(state, log.last_batch_start()));
        (self.behind, self.snapshot_len) = (0, snapshot.as_ref().map_or(0, Snapshot::len));
        let since = std::mem::replace(&mut self.indexed, state.tip.next_seq.saturating_sub(1));
        let (schema, files, durable) = (state.epoch.schema.clone(), files.clone(), log.all_queued());
        let renew = move || -> Result<()> {
            durable.wait()?;
            let saved = snapshot.and_then(|snapshot| snapshot.save(&files));
            index::refresh(&schema, &files, since, durable.end_of_log()).and(saved)
        };
        // With no cache, the next open is slower and no less right.
        move || drop(catching_panics(renew))
    }
}
