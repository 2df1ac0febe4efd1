//! Committing more than one transaction should hold.

use crate::claims::records::Part;
use crate::{Digest, Ledger, Result, Transaction};

/// More than this goes in parts, which keeps the last transaction small enough for a proof to hold.
pub(super) const PART_BYTES: usize = 1 << 20;

/// Divides items into loads of about [`PART_BYTES`].
pub(super) fn in_loads<T>(
    mut items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || {
        let mut load = Vec::new();
        let mut bytes = 0;
        while bytes < PART_BYTES
            && let Some(item) = items.next()
        {
            bytes += size(&item);
            load.push(item);
        }
        Some(load).filter(|load| !load.is_empty())
    })
}

/// Commits a transaction for each load. `add_load` puts a load's records in, and `finish` those that follow the last.
/// Returns the last one's sequence number.
pub(super) fn commit_in_parts<Load>(
    ledger: &Ledger,
    (experiment, series): (&str, Digest),
    loads: impl Iterator<Item = Load>,
    add_load: impl Fn(&mut Transaction, Load),
    finish: impl FnOnce(&mut Transaction),
) -> Result<u64> {
    let mut loads = loads.peekable();
    let mut number = 0;
    loop {
        let load = loads.next();
        let mut transaction = Transaction::new();
        let is_last = loads.peek().is_none();
        if number > 0 || !is_last {
            transaction.push(&Part { experiment: experiment.into(), series, number });
        }
        if let Some(load) = load {
            add_load(&mut transaction, load);
        }
        if is_last {
            finish(&mut transaction);
            return Ok(ledger.commit(transaction)?.seq);
        }
        // Waiting keeps few parts in memory, and gives a refusal where it first happens.
        ledger.commit(transaction)?;
        number += 1;
    }
}
