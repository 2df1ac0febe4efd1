//! The names in a ledger's directory.

use std::fmt::Display;

use wal_format::{FormatError, Place};

use crate::{Error, Finding};

pub(crate) const SEGMENTS: &str = "segments";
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

/// Tells a header from a newer format apart from one that is broken.
pub(super) fn needs_upgrade(error: &FormatError, segment: u64) -> Option<Error> {
    matches!(error, FormatError::UnknownVersion(_))
        .then(|| Error::NeedsUpgrade(finding(Place::start_of(segment), error)))
}
