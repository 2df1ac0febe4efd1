//! What lies past the last place that is proven durable.

use std::ops::Range;
use std::sync::Arc;

use wal_format::{FrameHeader, FrameKind, Place};

use super::segment_reader::{SegmentReader, foreign};
use super::{Batch, Cursor, Files, finding, head, saved_tail};
use crate::{Error, Finding, Result};

/// The end of the log, as a scan found it.
#[derive(Debug, Default)]
pub(crate) struct Tail {
    /// The end of all that is proven durable.
    pub confirmed: Cursor,
    /// A whole batch after that, which may or may not have been synced.
    pub unconfirmed: Option<Arc<Batch>>,
    /// What is left of a write that never finished.
    pub debris: Vec<Span>,
    /// Segment files past the end of the log, which a crash left empty or torn.
    pub(super) stray_segments: Vec<u64>,
    /// The last segment is sealed, and nothing shows that another was started.
    ends_with_seal: bool,
    pub head_unreadable: bool,
}

/// Some bytes of one segment.
#[derive(Debug)]
pub(crate) struct Span {
    pub segment: u64,
    pub bytes: Range<u64>,
}

impl Tail {
    /// The tail of a log that a writer is still extending.
    pub(super) fn growing(confirmed: Cursor) -> Self {
        Self { confirmed, ..Self::default() }
    }

    pub(super) fn examine(files: &Files, confirmed: Cursor) -> Result<Self> {
        let mut tail = Self::growing(confirmed);
        let mut reader = SegmentReader::open(files, confirmed.place.segment)?;
        if let Ok(header) = reader.header_after(confirmed)? {
            match header.kind {
                FrameKind::Batch => tail.unconfirmed = reader.batch_after(confirmed, header)?.ok().map(Arc::new),
                FrameKind::Seal => tail.ends_with_seal = true,
            }
        }
        if tail.unconfirmed.is_none() && !tail.ends_with_seal {
            tail.unconfirmed = saved_tail::load(files, confirmed)?.map(Arc::new);
        }
        let end = tail.end();
        let seal_len = if tail.ends_with_seal { FrameHeader::LEN } else { 0 };
        tail.note_debris(&mut reader, end.place.plus(seal_len).offset)?;
        for segment in files.segments()?.into_iter().filter(|&segment| segment > end.place.segment) {
            tail.stray_segments.push(segment);
            let written = tail.note_debris(&mut SegmentReader::open(files, segment)?, 0)?;
            let fault = match files.segment_header(segment)? {
                Ok(header) if header.ledger != files.ledger => foreign(header.ledger),
                _ if written && segment != end.tip.next_seq => "the file is no part of the log before it".into(),
                _ => continue,
            };
            return Err(Error::Damaged(finding(Place::start_of(segment), fault)));
        }
        Ok(tail)
    }

    /// Where the next batch belongs, once a writer has confirmed what it can.
    pub fn end(&self) -> Cursor {
        self.unconfirmed.as_ref().map_or(self.confirmed, |batch| batch.end())
    }

    pub fn unconfirmed_count(&self) -> u64 {
        self.unconfirmed.as_ref().map_or(0, |batch| batch.len() as u64)
    }

    /// What a reader should be told. None of it is damage.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.head_unreadable {
            let note = "the file is missing or unreadable, so a loss at the very end of the log \
                        would not show; `sealbook recover` writes it again";
            findings.push(Finding::new(head::FILE, 0, note));
        }
        if self.ends_with_seal {
            let note = "the last segment is sealed and none follows it, as after a crash between two segments";
            findings.push(finding(self.confirmed.place, note));
        }
        if let count @ 1.. = self.unconfirmed_count() {
            let note = "are whole but unconfirmed; `sealbook recover`, or the next writer, confirms them";
            findings.push(finding(self.confirmed.place, format_args!("{count} transaction(s) {note}")));
        }
        findings.extend(self.debris.iter().map(|Span { segment, bytes }| {
            let note =
                "of a write that never finished; `sealbook recover`, or the next writer, moves them to quarantine/";
            let place = Place { segment: *segment, offset: bytes.start };
            finding(place, format_args!("a torn tail: {} bytes {note}", bytes.end - bytes.start))
        }));
        findings
    }

    /// Zeros are space that was prepared and never used, and are not debris.
    fn note_debris(&mut self, reader: &mut SegmentReader, from: u64) -> Result<bool> {
        let end = reader.end_of_nonzero(from)?;
        if let Some(end) = end {
            self.debris.push(Span { segment: reader.segment, bytes: from..end });
        }
        Ok(end.is_some())
    }
}
