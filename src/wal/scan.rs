use std::thread;
use std::time::{Duration, Instant};

use wal_format::{FrameHeader, FrameKind, Head, Place};

use super::durability::furthest_proof;
use super::read_ahead::ReadAhead;
use super::segment_reader::{Checked, SegmentReader, foreign};
use super::{Batch, Cursor, Files, Tail, finding, head};
use crate::{Error, Finding, Result};

/// How long a live writer gets to finish the write that a reader caught it in.
const WRITER_GRACE: Duration = Duration::from_millis(250);

/// Reads the batches that are proven durable, in order. It takes no lock and writes nothing.
///
/// The proof is always read before the bytes that it proves, so a fault below it is damage
/// whatever a writer is doing meanwhile.
pub(crate) struct Scan {
    files: Files,
    cursor: Cursor,
    /// Every frame that starts before this place was durable.
    proven: Place,
    head: Option<Head>,
    /// The head when the scan began, or when it last said whether that had moved.
    head_last_compared: Option<Head>,
    /// Whether the segments have been searched for proof beyond the head.
    searched: bool,
    reader: Option<SegmentReader>,
    ahead: ReadAhead,
    /// The segments, listed at the first seal.
    listed: Option<Vec<u64>>,
    /// Batches that end at or before this sequence number are stepped over, by their headers.
    first_wanted: u64,
    ending: Ending,
}

/// What a scan does when it has read all that is proven.
enum Ending {
    Stop,
    /// Watch the tail, and read on once if a writer moves meanwhile: it may have confirmed a batch
    /// that was acknowledged before the scan began.
    Settle {
        has_read_on: bool,
    },
    Settled(Result<Tail>),
}

impl Scan {
    /// Scans from `cursor`. The default cursor is the start of the log.
    pub fn new(files: &Files, cursor: Cursor) -> Result<Self> {
        // A ledger appears with its first batch already durable.
        let proven = Place::default().plus(1);
        let mut scan = Self {
            files: files.clone(),
            cursor,
            proven,
            head: None,
            head_last_compared: None,
            searched: false,
            reader: None,
            ahead: ReadAhead::default(),
            listed: None,
            first_wanted: 0,
            ending: Ending::Stop,
        };
        scan.read_head()?;
        scan.head_last_compared = scan.head;
        Ok(scan)
    }

    /// Scans from the batch that holds `seq`. `near` may offer a cursor within a segment.
    pub fn from_seq(files: &Files, seq: u64, near: impl Fn(u64) -> Option<Cursor>) -> Result<Self> {
        let mut start = Cursor::default();
        for segment in files.segments()?.into_iter().rev().filter(|segment| (1..=seq).contains(segment)) {
            if let Some(found) = files.start_of(segment)? {
                start = found;
                break;
            }
        }
        Ok(Self::new(files, near(start.place.segment).unwrap_or(start))?.skipping_to(seq))
    }

    /// Steps over the batches before the one that holds `seq`.
    pub fn skipping_to(self, seq: u64) -> Self {
        Self { first_wanted: seq, ..self }
    }

    /// Makes it a scan for a reader, which holds no lock, and wants to know the [`tail`](Self::tail).
    pub fn beside_writer(self) -> Self {
        Self { ending: Ending::Settle { has_read_on: false }, ..self }
    }

    /// A scan from the next segment that has a valid header, if there is one after this cursor.
    pub fn past_damage(&self) -> Result<Option<Self>> {
        for segment in self.files.segments()?.into_iter().filter(|&segment| segment > self.cursor.place.segment) {
            if let Some(start) = self.files.start_of(segment)? {
                return Self::new(&self.files, start).map(Some);
            }
        }
        Ok(None)
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// The next batch, or `None` at the end of what was durable when the scan got there first.
    /// Stopping there keeps a scan from chasing a writer for ever.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        loop {
            match self.ending {
                Ending::Settled(_) => return Ok(None),
                _ if self.cursor.place < self.proven => {
                    if let Some(batch) = self.step()? {
                        return Ok(Some(batch));
                    }
                }
                _ if !self.searched => drop(self.look_further()?),
                Ending::Stop => return Ok(None),
                Ending::Settle { has_read_on } => {
                    self.ending = match self.watch_tail()? {
                        Some(tail) => Ending::Settled(tail),
                        None if has_read_on => Ending::Settled(Ok(Tail::growing(self.cursor))),
                        None => Ending::Settle { has_read_on: true },
                    };
                }
            }
        }
    }

    /// Takes in what has become durable since, and returns whether there is more to read.
    fn look_further(&mut self) -> Result<bool> {
        self.read_head()?;
        self.searched = true;
        self.proven = furthest_proof(&self.files, self.proven.max(self.cursor.place))?.max(self.proven);
        Ok(self.cursor.place < self.proven)
    }

    /// Whether a writer has been at work since the last look. It costs one small read, if there is a head.
    pub fn has_head_moved(&mut self) -> Result<bool> {
        self.read_head()?;
        let before = std::mem::replace(&mut self.head_last_compared, self.head);
        self.searched = self.head.is_some();
        Ok(self.head.is_none() || self.head != before)
    }

    fn read_head(&mut self) -> Result<()> {
        self.head = head::read(&self.files.dir)?;
        self.reader = None;
        self.ahead = ReadAhead::default();
        if let Some(head) = self.head {
            if head.ledger != self.files.ledger {
                return Err(Error::Damaged(Finding::new(head::FILE, 0, foreign(head.ledger))));
            }
            self.proven = self.proven.max(head.place);
        }
        Ok(())
    }

    /// What lies past the last batch, once [`next`](Self::next) has run out.
    pub fn tail(self) -> Result<Tail> {
        match self.ending {
            Ending::Settled(tail) => tail,
            _ => self.examine_tail(),
        }
    }

    fn examine_tail(&self) -> Result<Tail> {
        let mut tail = Tail::examine(&self.files, self.cursor)?;
        tail.head_unreadable = self.head.is_none();
        Ok(tail)
    }

    /// A write in progress looks just like one that a crash cut off, so anything odd counts only if
    /// the log then stands still. `None` if it moved.
    fn watch_tail(&mut self) -> Result<Option<Result<Tail>>> {
        let deadline = Instant::now() + WRITER_GRACE;
        loop {
            let tail = self.examine_tail();
            if tail.as_ref().is_ok_and(|tail| tail.findings().is_empty()) {
                return Ok(Some(tail));
            }
            if self.look_further()? {
                return Ok(None);
            }
            if !self.files.dir.is_concurrent() || Instant::now() >= deadline {
                return Ok(Some(tail));
            }
            thread::sleep(WRITER_GRACE / 25);
        }
    }

    /// Moves past one proven frame, and returns it if it is a batch that is wanted.
    fn step(&mut self) -> Result<Option<Batch>> {
        let mut outcome = self.read_frame()?;
        if outcome.is_err() {
            // Damage is a grave thing to report, so it must be seen twice.
            self.reader = None;
            self.listed = None;
            outcome = self.read_frame()?;
        }
        let (next, batch) = outcome.map_err(|fault| self.damage(fault))?;
        if let Some(head) = self.head
            && (self.cursor.place < head.place && head.place <= next.place)
            && (head.place, head.tip) != (next.place, next.tip)
        {
            let fault = "the file describes another history than the segments hold, so one of them was replaced";
            return Err(Error::Damaged(Finding::new(head::FILE, 0, fault)));
        }
        self.cursor = next;
        Ok(batch)
    }

    fn read_frame(&mut self) -> Checked<(Cursor, Option<Batch>)> {
        let at = self.cursor;
        let reader = match &mut self.reader {
            Some(reader) if reader.segment == at.place.segment => reader,
            other => other.insert(SegmentReader::open(&self.files, at.place.segment)?),
        };
        if let Some(batch) = self.ahead.take(&self.files, reader, at, self.proven) {
            let end = batch.end();
            let is_wanted = end.tip.next_seq > self.first_wanted;
            return Ok(Ok((end, is_wanted.then_some(batch))));
        }
        let header = match reader.header_after(at)? {
            Ok(header) => header,
            Err(fault) => return Ok(Err(fault)),
        };
        Ok(match header.kind {
            FrameKind::Batch if header.end.next_seq <= self.first_wanted => Ok((at.past(&header), None)),
            FrameKind::Batch => {
                self.ahead.count(&header);
                reader.batch_after(at, header)?.map(|batch| (batch.end(), Some(batch)))
            }
            FrameKind::Seal => {
                let end = at.place.plus(FrameHeader::LEN);
                match reader.end_of_nonzero(end.offset)? {
                    Some(_) => Err(finding(end, "there are bytes after the segment's seal")),
                    None => self.stray_before(at.tip.next_seq)?.map_or(Ok((Cursor::new_segment(at.tip), None)), Err),
                }
            }
        })
    }

    /// A file between this segment and the `next` would mislead a reader that starts there.
    fn stray_before(&mut self, next: u64) -> Result<Option<Finding>> {
        let listed = match &self.listed {
            Some(listed) => listed,
            None => self.listed.insert(self.files.segments()?),
        };
        let following = listed.get(listed.partition_point(|&segment| segment <= self.cursor.place.segment));
        let fault = "the file lies between two segments that follow each other, so it is from another copy";
        Ok(following.filter(|&&segment| segment < next).map(|&stray| finding(Place::start_of(stray), fault)))
    }

    fn damage(&self, mut fault: Finding) -> Error {
        fault.message += &format!(
            ", in data that was durable (transaction {} onward). If these files were copied while \
             a writer was running, copy them with `sealbook backup` instead; otherwise see `sealbook repair`",
            self.cursor.tip.next_seq
        );
        Error::Damaged(fault)
    }
}
