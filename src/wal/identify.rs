//! How a directory is recognised as a ledger.

use wal_format::Place;

use super::files::{list_segments, read_segment_header};
use super::layout::{SEGMENTS, UNFINISHED_SEGMENTS, finding, needs_upgrade};
use super::{Files, head};
use crate::storage::Directory;
use crate::{Error, Result};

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
        let mut by_segment = None;
        let mut newer = None;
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
}
