//! Stepping to one transaction without reading its whole batch. Nothing that it gives has been checked.

use serde::{Deserialize, Serialize};
use wal_format::{FrameHeader, FrameKind, Place, TransactionView};

use super::segment_reader::SegmentReader;
use super::{Cursor, Files};

/// The two lengths of a stored transaction, and an Ed25519 signature.
const MOST_BESIDE_CONTENT: usize = 5 + 1 + 64;

/// Where in its segment a transaction starts, or the batch that has it first.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub seq: u64,
    pub offset: u64,
    /// The same as `offset`, if a frame header comes next.
    batch_end: u64,
}

impl Spot {
    pub fn before_batch(start: Place, seq: u64) -> Self {
        let offset = Cursor { place: start, ..Cursor::default() }.frame_place().offset;
        Self { seq, offset, batch_end: offset }
    }
}

/// The way through one segment.
pub(crate) struct Walk(SegmentReader);

impl Walk {
    pub fn open(files: &Files, segment: u64) -> Option<Self> {
        SegmentReader::open(files, segment).ok().map(Self)
    }

    /// Goes from `at` to transaction `seq`, and shows `passing` each spot on the way. `None` if it is not in this segment.
    pub fn to(&mut self, mut at: Spot, seq: u64, mut passing: impl FnMut(Spot)) -> Option<TransactionView<'_>> {
        // What was read before may have run past the end of the log.
        self.0.forget();
        loop {
            passing(at);
            if at.offset == at.batch_end {
                at = self.enter_or_skip_batch(at, seq)?;
            } else if at.seq < seq {
                let len = self.transaction_at(at)?.stored_len() as u64;
                at = Spot { seq: at.seq + 1, offset: at.offset.checked_add(len)?, ..at };
            } else {
                return self.transaction_at(at);
            }
        }
    }

    fn enter_or_skip_batch(&mut self, at: Spot, wanted: u64) -> Option<Spot> {
        let header = self.0.header_at(Place { segment: self.0.segment, offset: at.offset }).ok()?.ok();
        let header = header.filter(|header| header.kind == FrameKind::Batch)?;
        let batch_end = at.offset + header.frame_len() as u64;
        Some(if header.end.next_seq <= wanted {
            Spot { seq: header.end.next_seq, offset: batch_end, batch_end }
        } else {
            Spot { seq: at.seq, offset: at.offset + FrameHeader::LEN as u64, batch_end }
        })
    }

    fn transaction_at(&mut self, at: Spot) -> Option<TransactionView<'_>> {
        let content_len = leading_varint(self.0.bytes(at.offset, 4).ok()?)?;
        let bytes = self.0.bytes(at.offset, content_len + MOST_BESIDE_CONTENT).ok()?;
        TransactionView::split(bytes).ok().map(|(transaction, _)| transaction)
    }
}

fn leading_varint(bytes: &[u8]) -> Option<usize> {
    let digits = bytes.get(..=bytes.iter().position(|byte| byte & 0x80 == 0)?)?;
    Some(digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)))
}
