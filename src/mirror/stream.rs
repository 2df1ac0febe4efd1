//! A history's batches, fetched in order and checked as those of a segment are.

use bytes::Bytes;

use super::head::Head;
use super::pieces::Piece;
use crate::objects::{Store, damaged, in_order};
use crate::wal::{Batch, Cursor};
use crate::{Error, Finding, Result};

/// Each call gives the next batch of `leaves`, which are those of `head`.
pub(super) fn batches<'a>(
    store: &'a Store,
    head: &'a Head,
    leaves: &'a [Piece],
) -> impl FnMut() -> Result<Option<Batch>> + Send + 'a {
    let mut pieces = in_order(leaves, |piece| piece.fetch(store));
    let mut at = Cursor::default();
    // The piece that is being read, with the rest of its bytes.
    let mut current = None::<(Piece, Bytes)>;
    let mut origins = Vec::new();
    move || loop {
        if let Some((piece, rest)) = current.as_mut().filter(|(_, rest)| !rest.is_empty()) {
            let offset = piece.bytes.saturating_sub(rest.len() as u64);
            let (batch, len) = Batch::from_bytes(head.ledger, at, rest).map_err(|error| match error {
                Error::Damaged(fault) => Error::Damaged(Finding::new(piece.name(), offset, fault.message)),
                other => other,
            })?;
            at = batch.end();
            *rest = rest.slice(len..);
            origins.extend(crate::ledger::origins_in(&batch));
            return Ok(Some(batch));
        }
        current = pieces.next().transpose()?;
        if current.is_none() {
            if at == head.end && origins == head.origins && at.tip.next_seq > 0 {
                return Ok(None);
            }
            return Err(damaged(&Head::name(&head.prefix(), head.number), "the head does not describe its own pieces"));
        }
    }
}
