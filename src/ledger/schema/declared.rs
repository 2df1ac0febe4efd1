//! Reading which capabilities a log declares, with no replay.

use std::sync::Arc;

use wal_format::{FrameHeader, SegmentHeader, payload};

use crate::Result;
use crate::ledger::Record;
use crate::ledger::schema::declaration::Declaration;
use crate::ledger::schema::registry::records::{LedgerCreated, UPGRADE, Upgraded};
use crate::wal::{Files, Scan, segment_path};

/// Whether a segment starts as a creation or an upgrade does. It reads a few bytes, and not the whole first batch.
pub(in crate::ledger) fn may_declare(files: &Files, segment: u64) -> Result<bool> {
    const FIRST_TRANSACTION: usize = SegmentHeader::LEN + FrameHeader::LEN;
    let start = files.dir.read(&segment_path(segment), FIRST_TRANSACTION + 8)?.unwrap_or_default();
    // A transaction starts with its length, whose last byte is the first below 128, and then has its kind.
    let kind = start.iter().skip(FIRST_TRANSACTION).skip_while(|&&byte| byte >= 128).nth(1);
    Ok(segment == 0 || kind.is_some_and(|&kind| u32::from(kind) == UPGRADE))
}

/// Capabilities are declared only by the first transaction of a segment, which may be unconfirmed.
pub(in crate::ledger) fn declared_in(files: &Files, segment: u64) -> Result<Vec<Declaration>> {
    let mut scan = Scan::from_seq(files, segment, |_| None)?.beside_writer();
    let batch = match scan.next()? {
        Some(batch) => Some(Arc::new(batch)),
        None => scan.tail()?.unconfirmed,
    };
    let Some(batch) = batch else { return Ok(Vec::new()) };
    let mut declarations = Vec::new();
    for record in batch.get(0).into_iter().flat_map(|first| first.view.records()) {
        match record.kind {
            LedgerCreated::KIND => {
                let created = payload::decode::<LedgerCreated>(record.payload);
                declarations.extend(created.into_iter().flat_map(|created| created.capabilities));
            }
            Upgraded::KIND => {
                declarations.extend(payload::decode::<Upgraded>(record.payload).map(|upgraded| upgraded.capability));
            }
            _ => {}
        }
    }
    Ok(declarations)
}
