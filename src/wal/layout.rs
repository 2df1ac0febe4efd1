//! The names in a ledger's directory, and how a directory is recognised as a ledger.

use std::fmt::Display;

use wal_format::{FormatError, LedgerId, Place, SegmentHeader};

use super::{Cursor, head};
use crate::storage::Directory;
use crate::{Error, Finding, Result};

pub(super) const SEGMENTS: &str = "segments";
/// What `segments` is called until a new ledger or a copy is whole.
pub(super) const UNFINISHED_SEGMENTS: &str = "segments.unfinished";
pub(crate) const CACHE: &str = "cache";
pub(crate) const MATERIAL: &str = "material";
pub(crate) const NEW_HISTORY: &str = "new-history";
pub(super) const QUARANTINE: &str = "quarantine";

pub(crate) fn segment_path(segment: u64) -> String {
    [SEGMENTS, "/", &wal_format::segment_file_name(segment)].concat()
}

/// A finding at a place in the log.
pub(crate) fn finding(place: Place, message: impl Display) -> Finding {
    Finding::new(segment_path(place.segment), place.offset, message)
}

/// The files of one ledger.
#[derive(Clone)]
pub(crate) struct Files {
    pub dir: Directory,
    pub ledger: LedgerId,
}

impl Files {
    /// Works out whose files these are. It reads and never writes.
    pub fn identify(dir: Directory) -> Result<Self> {
        let not_a_ledger = |cause| Error::NotALedger { path: dir.path(Directory::ROOT), cause };
        let names = dir.list(Directory::ROOT)?;
        let names = names.ok_or_else(|| not_a_ledger("there is no such directory; `sealbook init` makes one"))?;
        let has = |wanted| names.iter().any(|name| name == wanted);
        if has(UNFINISHED_SEGMENTS) && !has(SEGMENTS) {
            return Err(not_a_ledger("it is an `init` or a `backup` that did not finish; run that again"));
        }
        let segments = list_segments(&dir)?;
        if segments.is_empty() && dir.list(head::FILE)?.is_some() {
            return Err(not_a_ledger("it holds no segments"));
        }
        let by_head = head::read(&dir)?.map(|head| head.ledger);
        // One swapped file should take the blame itself, so the head counts if any segment agrees.
        let (mut by_segment, mut newer) = (None, None);
        for &segment in &segments {
            match read_segment_header(&dir, segment)? {
                Ok(header) if by_head.is_none_or(|ledger| ledger == header.ledger) => {
                    return Ok(Self { dir, ledger: header.ledger });
                }
                Ok(header) => by_segment = by_segment.or(Some(header.ledger)),
                Err(error) => newer = newer.or(needs_upgrade(&error, segment)),
            }
        }
        match (by_segment.or(by_head), segments.first()) {
            (Some(ledger), _) => Ok(Self { dir, ledger }),
            (None, Some(&first)) => Err(newer
                .unwrap_or_else(|| Error::Damaged(finding(Place::start_of(first), "no segment has a valid header")))),
            (None, None) => Err(not_a_ledger("it holds no segments; `sealbook init` makes a ledger")),
        }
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

fn list_segments(dir: &Directory) -> Result<Vec<u64>> {
    let names = dir.list(SEGMENTS)?.unwrap_or_default();
    Ok(names.iter().filter_map(|name| wal_format::segment_of_file_name(name)).collect())
}

fn read_segment_header(dir: &Directory, segment: u64) -> Result<Result<SegmentHeader, FormatError>> {
    Ok(SegmentHeader::decode(&dir.read(&segment_path(segment), SegmentHeader::LEN)?.unwrap_or_default()))
}

/// Tells a header from a newer format apart from one that is broken.
pub(super) fn needs_upgrade(error: &FormatError, segment: u64) -> Option<Error> {
    matches!(error, FormatError::UnknownVersion(_))
        .then(|| Error::NeedsUpgrade(finding(Place::start_of(segment), error)))
}
