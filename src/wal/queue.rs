//! Transactions that have their place in the chain and are not yet written.

use std::collections::VecDeque;
use std::sync::Arc;

use wal_format::{FrameHeader, LedgerId, SegmentHeader, Tip, TransactionView};

use super::{Completion, Cursor};
use crate::Result;

/// A batch takes no more transactions past this size, which bounds what a reader must hold.
const BATCH_BYTES: usize = 2 << 20;
/// Submitters wait while this much is queued.
const QUEUE_BYTES: usize = 16 << 20;
/// Room in front of a batch's body, so that its headers go out in the same write with no copy.
const HEADROOM: usize = SegmentHeader::LEN + FrameHeader::LEN;

/// Whether a batch became durable, for all who wait for it.
pub(super) type BatchOutcome = Completion<Result<()>>;

/// Where a transaction may be stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Anywhere,
    /// As the first of a segment.
    NewSegment,
}

/// A batch that is being filled, or waits its turn.
pub(super) struct OpenBatch {
    buffer: Vec<u8>,
    pub count: u32,
    end: Tip,
    pub starts_segment: bool,
    pub outcome: Arc<BatchOutcome>,
}

impl OpenBatch {
    pub fn new(mut buffer: Vec<u8>, placement: Placement) -> Self {
        let starts_segment = placement == Placement::NewSegment;
        buffer.clear();
        buffer.resize(HEADROOM, 0);
        Self { buffer, count: 0, end: Tip::default(), starts_segment, outcome: Arc::new(BatchOutcome::new()) }
    }

    pub fn push(&mut self, transaction: &TransactionView<'_>, end: Tip) {
        transaction.store(&mut self.buffer);
        self.count += 1;
        self.end = end;
    }

    /// The header, and all the bytes to write at `start`.
    pub fn frame(&mut self, ledger: LedgerId, start: Cursor) -> (FrameHeader, &[u8]) {
        let (headers, body) = self.buffer.split_at_mut(HEADROOM);
        let (segment_header, frame_header) = headers.split_at_mut(SegmentHeader::LEN);
        let header = FrameHeader::batch(body, self.count, self.end);
        frame_header.copy_from_slice(&header.encode(ledger, start.frame_place()));
        if start.place.offset > 0 {
            return (header, self.buffer.split_at(SegmentHeader::LEN).1);
        }
        segment_header.copy_from_slice(&SegmentHeader { ledger, start: start.tip }.encode());
        (header, &self.buffer)
    }
}

/// Packs transactions into batches, and batches into segments.
pub(super) struct Queue {
    batches: VecDeque<OpenBatch>,
    segment_size: u64,
    /// How long the last segment will be once all that is queued is written.
    segment_len: u64,
    spare_buffers: Vec<Vec<u8>>,
}

impl Queue {
    pub fn new(segment_len: u64, segment_size: u64) -> Self {
        Self { batches: VecDeque::new(), segment_size, segment_len, spare_buffers: Vec::new() }
    }

    /// Queues a transaction that takes the chain to `end`, and returns its batch's outcome.
    pub fn push(&mut self, transaction: &TransactionView<'_>, end: Tip, placement: Placement) -> Arc<BatchOutcome> {
        let len = transaction.stored_len();
        let joinable = self.batches.back().is_some_and(|batch| batch.buffer.len() + len <= BATCH_BYTES);
        let needed = len + if joinable { 0 } else { FrameHeader::LEN };
        let overflows = self.segment_len + (needed + FrameHeader::LEN) as u64 > self.segment_size;
        let starts_segment = placement == Placement::NewSegment || overflows || self.segment_len == 0;
        self.segment_len = if starts_segment { (HEADROOM + len) as u64 } else { self.segment_len + needed as u64 };
        let batch = match self.batches.back_mut() {
            Some(batch) if joinable && !starts_segment => batch,
            _ => {
                let buffer = self.spare_buffers.pop().unwrap_or_default();
                let placement = if starts_segment { Placement::NewSegment } else { Placement::Anywhere };
                self.batches.push_back_mut(OpenBatch::new(buffer, placement))
            }
        };
        batch.push(transaction, end);
        batch.outcome.clone()
    }

    pub fn pop(&mut self) -> Option<OpenBatch> {
        self.batches.pop_front()
    }

    /// Takes back a written batch's buffer, unless it is too large to keep.
    pub fn recycle(&mut self, batch: OpenBatch) -> Arc<BatchOutcome> {
        if batch.buffer.capacity() <= 2 * BATCH_BYTES && self.spare_buffers.len() < 4 {
            self.spare_buffers.push(batch.buffer);
        }
        batch.outcome
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn transactions(&self) -> u32 {
        self.batches.iter().map(|batch| batch.count).sum()
    }

    /// Whether the next batch to be written can still take more.
    pub fn next_is_filling(&self) -> bool {
        self.batches.len() == 1
    }

    /// The outcome to wait for, if the queue is too long to add to.
    pub fn backlog(&self) -> Option<Arc<BatchOutcome>> {
        // Each batch counts for at least 64 KiB, which also bounds their number.
        let bytes: usize = self.batches.iter().map(|batch| batch.buffer.len().max(64 << 10)).sum();
        self.batches.front().filter(|_| bytes >= QUEUE_BYTES).map(|batch| batch.outcome.clone())
    }
}
