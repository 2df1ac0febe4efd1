//! Questions that headers alone can answer, for whoever holds a position from earlier.

use wal_format::{FrameHeader, FrameKind, Place};

use super::segment_reader::SegmentReader;
use super::{Cursor, Files};
use crate::Result;

impl Files {
    /// Whether the log has a batch header between these two cursors.
    pub fn has_batch(&self, start: Cursor, end: Cursor) -> Result<bool> {
        let header = SegmentReader::open(self, start.place.segment)?.header_after(start)?;
        Ok(header.is_ok_and(|header| start.past(&header) == end))
    }

    /// The cursor past the batch that follows this one, if one does.
    pub fn past_batch(&self, start: Cursor) -> Result<Option<Cursor>> {
        let header = SegmentReader::open(self, start.place.segment)?.header_after(start)?.ok();
        Ok(header.filter(|header| header.kind == FrameKind::Batch).map(|header| start.past(&header)))
    }

    /// Shows `take` the start and end of each batch of one segment, up to transaction `until`.
    pub fn each_batch(&self, mut at: Cursor, until: u64, mut take: impl FnMut(Cursor, Cursor)) -> Result<()> {
        let mut reader = SegmentReader::open(self, at.place.segment)?;
        while at.tip.next_seq < until
            && let Ok(header @ FrameHeader { kind: FrameKind::Batch, .. }) = reader.header_after(at)?
        {
            take(at, at.past(&header));
            at = at.past(&header);
        }
        Ok(())
    }

    /// Whether each segment before this place is there, with its header, its length and its seal.
    pub fn is_sealed_up_to(&self, place: Place) -> Result<bool> {
        // A server has checked this, a bucket lists what it must hold, and each look would be a request.
        if self.dir.remote_pause().is_some() {
            return Ok(true);
        }
        let mut expected = Cursor::default();
        for segment in self.segments()? {
            if self.start_of(segment)? != Some(expected) {
                break;
            }
            if segment == place.segment {
                return Ok(true);
            }
            let offset = self.segment_len(segment)?.saturating_sub(FrameHeader::LEN as u64);
            match SegmentReader::open(self, segment)?.header_at(Place { segment, offset })? {
                Ok(FrameHeader { kind: FrameKind::Seal, end, .. }) => expected = Cursor::new_segment(end),
                _ => break,
            }
        }
        Ok(false)
    }
}
