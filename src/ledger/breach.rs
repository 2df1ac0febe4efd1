use std::fmt::Display;

use wal_format::Place;

use crate::{Error, wal};

/// The error for the transaction at `place`, which should never have been admitted.
pub(super) fn breach(place: Place, fault: impl Display) -> Error {
    let way_out = "`sealbook backup` keeps a copy, and `sealbook repair` shows how to set it aside with all after it";
    Error::Inconsistent(wal::finding(place, format_args!("{fault}. {way_out}")))
}
