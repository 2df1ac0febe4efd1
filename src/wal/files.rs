use wal_format::{FormatError, LedgerId, SegmentHeader};

use super::Cursor;
use super::layout::{SEGMENTS, segment_path};
use crate::Result;
use crate::storage::{Directory, Lock};

/// The files of one ledger.
#[derive(Clone)]
pub(crate) struct Files {
    pub dir: Directory,
    pub ledger: LedgerId,
}

impl Files {
    /// A lock for long work that must take turns while writers come and go. Every ledger has this
    /// folder, and no writer locks it. Released programs take the same lock for a gate.
    pub fn try_lock_segments(&self) -> Result<Option<Lock>> {
        self.dir.try_lock(SEGMENTS)
    }

    /// The segments, in log order. Other names are ignored.
    pub fn segments(&self) -> Result<Vec<u64>> {
        list_segments(&self.dir)
    }

    /// The size of a segment's file, which is 0 if there is none.
    pub fn segment_len(&self, segment: u64) -> Result<u64> {
        self.dir.open_if_present(&segment_path(segment))?.map_or(Ok(0), |file| file.len())
    }

    /// The cursor at the start of a segment, if its header is whole and is the one for its name.
    pub fn start_of(&self, segment: u64) -> Result<Option<Cursor>> {
        let header = self.segment_header(segment)?.ok();
        let own = header.filter(|header| header.ledger == self.ledger && header.start.next_seq == segment);
        Ok(own.map(|header| Cursor::new_segment(header.start)))
    }

    /// A segment's header, or what is wrong with it.
    pub fn segment_header(&self, segment: u64) -> Result<Result<SegmentHeader, FormatError>> {
        read_segment_header(&self.dir, segment)
    }
}

pub(super) fn list_segments(dir: &Directory) -> Result<Vec<u64>> {
    let names = dir.list(SEGMENTS)?.unwrap_or_default();
    Ok(names.iter().filter_map(|name| wal_format::segment_of_file_name(name)).collect())
}

pub(super) fn read_segment_header(dir: &Directory, segment: u64) -> Result<Result<SegmentHeader, FormatError>> {
    Ok(SegmentHeader::decode(&dir.read(&segment_path(segment), SegmentHeader::LEN)?.unwrap_or_default()))
}
