//! Decoding the records of later batches on other cores, while the rules run on one.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use crate::Result;
use crate::ledger::panics::catching_panics;
use crate::ledger::schema::format_epoch::{Decoded, FormatEpoch};
use crate::parallel::Workers;
use crate::wal::{Batch, Files};

/// No further batch is read while so many, or so many bytes, are waiting.
const MOST_BATCHES: usize = 64;
const MOST_BYTES: usize = 1 << 20;
/// A smaller batch takes longer to hand over than to decode.
const SMALLEST_BATCH: usize = 16 << 10;
/// Small transactions take longer to free on another thread than to decode.
const SMALLEST_TRANSACTION: usize = 2 << 10;
/// A replay that is shorter than this starts no thread.
const FIRST_BYTES: usize = 1 << 20;

/// A batch's transactions, decoded under the format epoch that was in force when it was read.
pub(in crate::ledger) struct Predecoded {
    epoch: Arc<FormatEpoch>,
    transactions: Vec<Option<Decoded>>,
}

impl Predecoded {
    /// One transaction of the batch, unless it could not be decoded or an upgrade has come in between.
    pub fn take(&mut self, index: usize, epoch: &Arc<FormatEpoch>) -> Option<Decoded> {
        self.transactions.get_mut(index).filter(|_| Arc::ptr_eq(&self.epoch, epoch))?.take()
    }
}

/// The batches that have been read, and not replayed yet.
pub(in crate::ledger) struct DecodeAhead {
    is_allowed: bool,
    workers: Option<Workers>,
    waiting: VecDeque<(Arc<Batch>, Option<mpsc::Receiver<Predecoded>>)>,
    waiting_bytes: usize,
    bytes_read: usize,
    /// The end of the log or an error, which is given once the batches before it have been.
    ending: Option<Result<()>>,
}

impl DecodeAhead {
    pub fn new(files: &Files) -> Self {
        let is_allowed = files.dir.is_concurrent();
        Self { is_allowed, workers: None, waiting: VecDeque::new(), waiting_bytes: 0, bytes_read: 0, ending: None }
    }

    /// What `read` gives next. `epoch` is the one in force now.
    pub fn next(
        &mut self,
        epoch: Option<&Arc<FormatEpoch>>,
        mut read: impl FnMut() -> Result<Option<Batch>>,
    ) -> Result<Option<(Arc<Batch>, Option<Predecoded>)>> {
        while self.ending.is_none() && (self.waiting.is_empty() || self.has_room()) {
            match read() {
                Ok(Some(batch)) => self.add(Arc::new(batch), epoch),
                ended => self.ending = Some(ended.map(drop)),
            }
        }
        let Some((batch, decoding)) = self.waiting.pop_front() else {
            return self.ending.take().transpose().map(|_| None);
        };
        self.waiting_bytes -= batch.header.body_len;
        Ok(Some((batch, decoding.and_then(|decoding| decoding.recv().ok()))))
    }

    fn has_room(&self) -> bool {
        let is_full =
            self.waiting.len() >= MOST_BATCHES || (self.waiting.len() > 1 && self.waiting_bytes >= MOST_BYTES);
        self.workers.is_some() && !is_full
    }

    fn add(&mut self, batch: Arc<Batch>, epoch: Option<&Arc<FormatEpoch>>) {
        let bytes = batch.header.body_len;
        self.waiting_bytes += bytes;
        self.bytes_read = self.bytes_read.saturating_add(bytes);
        let is_worth_it =
            bytes >= SMALLEST_BATCH.max(SMALLEST_TRANSACTION * batch.len()) && self.bytes_read > FIRST_BYTES;
        let decoding = epoch.filter(|_| self.is_allowed && is_worth_it).map(|epoch| {
            let workers = self.workers.get_or_insert_with(|| Workers::start("sealbook-decode", 4));
            let (batch, epoch) = (batch.clone(), epoch.clone());
            workers.run(move || decode(&batch, epoch))
        });
        self.waiting.push_back((batch, decoding));
    }
}

/// What fails here is decoded again in its turn, which reports why.
fn decode(batch: &Batch, epoch: Arc<FormatEpoch>) -> Predecoded {
    let transactions = batch.transactions().map(|stored| catching_panics(|| epoch.decode(&stored.view)).ok()).collect();
    Predecoded { epoch, transactions }
}
