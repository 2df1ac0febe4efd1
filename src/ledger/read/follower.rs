use std::future;
use std::sync::Arc;
use std::task::Poll;

use super::timer::{POLL, wake_later};
use wal_format::{Digest, Tip};

use crate::ledger::read::type_names::TypeNames;
use crate::ledger::{Entry, Reader};
use crate::wal::{Batch, Scan};
use crate::{Error, Result};

/// Gives each durable transaction once, in order, and then waits for more: as a blocking iterator,
/// with [`try_next`](Self::try_next), or with [`next_async`](Self::next_async).
///
/// It reads the files and holds a few batches at most, so the writer, in this process or another, never waits
/// for it. After an error it stays where it was, and may be asked again.
///
/// ```
/// use sealbook::Options;
/// use sealbook::events::{Body, Event};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let first = ledger.commit(&Event::new("runs", Body::of(&1)?))?;
/// let mut follower = ledger.reader().follow_after(first.seq, first.digest);
/// assert!(follower.try_next()?.is_none());
///
/// let second = ledger.commit(&Event::new("runs", Body::of(&2)?))?;
/// assert_eq!(follower.try_next()?.map(|entry| entry.seq()), Some(second.seq));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Follower {
    reader: Reader,
    next: u64,
    /// The digest of the transaction before `next`, if it is known.
    previous: Option<Digest>,
    scan: Option<Scan>,
    batch: Option<Arc<Batch>>,
}

impl Reader {
    /// Follows the log from transaction `seq`, which need not exist yet.
    pub fn follow(&self, seq: u64) -> Follower {
        Follower { reader: self.clone(), next: seq, previous: None, scan: None, batch: None }
    }

    /// Resumes after a transaction that was seen before. If the ledger no longer holds it, as after
    /// a repair or a restore, the follower gives [`Error::HistoryChanged`].
    pub fn follow_after(&self, seq: u64, digest: Digest) -> Follower {
        Follower { previous: Some(digest), ..self.follow(seq.saturating_add(1)) }
    }
}

impl Follower {
    /// The next transaction, if it is durable already.
    ///
    /// # Errors
    /// [`Error::HistoryChanged`], or whatever keeps the log from being read.
    pub fn try_next(&mut self) -> Result<Option<Entry>> {
        let Some(batch) = self.batch_with_next()? else { return Ok(None) };
        let entry = self.reader.entry_in(&batch, self.next);
        if let Some(entry) = &entry {
            self.next += 1;
            self.previous = Some(entry.digest());
        }
        Ok(entry)
    }

    /// The batch that holds the next transaction, if that is durable already. The follower moves past all of it.
    pub(super) fn next_batch(&mut self) -> Result<Option<Arc<Batch>>> {
        let batch = self.batch_with_next()?;
        if let Some(batch) = &batch {
            let end = batch.end().tip;
            self.next = end.next_seq;
            self.previous = Some(end.digest);
        }
        Ok(batch)
    }

    /// Waits for the next transaction, on any executor. Dropping the future loses nothing.
    ///
    /// # Errors
    /// As for [`try_next`](Self::try_next).
    pub async fn next_async(&mut self) -> Result<Entry> {
        future::poll_fn(|context| match self.try_next().transpose() {
            Some(outcome) => Poll::Ready(outcome),
            None => match wake_later(context.waker()) {
                Ok(()) => Poll::Pending,
                Err(error) => Poll::Ready(Err(error)),
            },
        })
        .await
    }

    fn batch_with_next(&mut self) -> Result<Option<Arc<Batch>>> {
        if self.batch.as_ref().is_some_and(|batch| batch.find(self.next).is_some()) {
            return Ok(self.batch.clone());
        }
        let batch = match self.read_on() {
            // A repair or a restore may have changed the files under the scan.
            Err(Error::Damaged(_)) => self.seek(),
            read => read,
        };
        let Some(batch) = batch.inspect_err(|_| self.scan = None)? else { return Ok(None) };
        if batch.start.place.offset == 0 {
            // A segment may open a format epoch, with names of its own.
            self.reader.types = Arc::new(TypeNames::new(&self.reader.options.schema, Some(&self.reader.files)));
        }
        self.batch = Some(Arc::new(batch));
        Ok(self.batch.clone())
    }

    fn read_on(&mut self) -> Result<Option<Batch>> {
        let Some(scan) = &mut self.scan else { return self.seek() };
        if let Some(batch) = scan.next()? {
            return Ok(Some(batch));
        }
        if !scan.has_head_moved()? {
            return Ok(None);
        }
        // The scan may go on only if the batch that it gave last is still there.
        match &self.batch {
            Some(last) if self.reader.files.has_batch(last.start, last.end())? => scan.next(),
            _ => self.seek(),
        }
    }

    /// Finds the place again, from the sequence number and the digest alone.
    fn seek(&mut self) -> Result<Option<Batch>> {
        self.scan = None;
        self.batch = None;
        let Some(digest) = self.previous else { return self.scan.insert(self.reader.scan_from(self.next)?).next() };
        let seq = self.next - 1;
        let mut scan = self.reader.scan_from(seq)?;
        let holds = |batch: &Batch| batch.find(seq).is_some_and(|stored| stored.digest == digest);
        match scan.next()? {
            Some(batch) if holds(&batch) => {
                let scan = self.scan.insert(scan);
                if batch.end().tip != (Tip { next_seq: self.next, digest }) {
                    return Ok(Some(batch));
                }
                self.batch = Some(Arc::new(batch));
                scan.next()
            }
            // A power cut can take back the proof of a transaction, until the next writer confirms it.
            None if scan.tail()?.unconfirmed.is_some_and(|batch| holds(&batch)) => Ok(None),
            _ => Err(Error::HistoryChanged { seq }),
        }
    }
}

/// It never ends.
impl Iterator for Follower {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        loop {
            if let Some(outcome) = self.try_next().transpose() {
                return Some(outcome);
            }
            if let Err(interrupted) = self.reader.options.patience.check() {
                return Some(Err(interrupted));
            }
            self.reader.pause(POLL);
        }
    }
}
