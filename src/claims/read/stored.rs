//! Reading an experiment's evidence back from the log.

use std::ops::Range;

use crate::claims::evidence::details::Step;
use crate::claims::records::{Attempts, Finished, Imported, Measured, Started};
use crate::claims::{Attempt, Measures, Results, Source};
use crate::{Entry, Error, Reader, Result};

/// The attempts of one transaction, with a measure for each or for none.
fn attempts_in(entry: &Entry) -> Result<(Vec<Attempt>, Vec<Measures>)> {
    let mut attempts = Vec::new();
    entry.records_of().try_for_each(|more| more.map(|more: Attempts| attempts.extend(more.attempts)))?;
    let measured = entry.records_of::<Measured>().next().transpose()?;
    Ok((attempts, measured.map(|measured| measured.measures).unwrap_or_default()))
}

/// Shows `take` each transaction of these imports, in the log's order, after the number of its import.
fn each_transaction(
    reader: &Reader,
    imports: &[Vec<u64>],
    mut take: impl FnMut(usize, Entry) -> Result<()>,
) -> Result<()> {
    let mut wanted =
        Vec::from_iter(imports.iter().enumerate().flat_map(|(import, all)| all.iter().map(move |&seq| (seq, import))));
    wanted.sort_unstable();
    let mut entries = reader.entries(..);
    for (seq, import) in wanted {
        take(import, entries.skip_to(seq).next().ok_or(Error::HistoryChanged { seq })??)?;
    }
    Ok(())
}

/// Each source with its attempts, and their measures if it has any. `imports` gives the transactions of each import.
pub(in crate::claims) fn read_results(reader: &Reader, imports: &[Vec<u64>]) -> Result<Vec<(Results, Vec<Measures>)>> {
    let mut pending = vec![(Vec::new(), Vec::new()); imports.len()];
    let mut results = Vec::new();
    each_transaction(reader, imports, |import, entry| {
        let Some((attempts, measures)) = pending.get_mut(import) else { return Ok(()) };
        let (more_attempts, more_measures) = attempts_in(&entry)?;
        attempts.extend(more_attempts);
        measures.extend(more_measures);
        if let Some(imported) = entry.records_of::<Imported>().next() {
            results.extend(share_out(imported?.sources, std::mem::take(attempts), std::mem::take(measures)));
        }
        Ok(())
    })?;
    Ok(results)
}

fn share_out(
    sources: Vec<Source>,
    mut attempts: Vec<Attempt>,
    mut measures: Vec<Measures>,
) -> Vec<(Results, Vec<Measures>)> {
    fn last<T>(all: &mut Vec<T>, count: u64) -> Vec<T> {
        match all.len().saturating_sub(count as usize) {
            0 => std::mem::take(all),
            before => all.split_off(before),
        }
    }
    let share = |source: Source| {
        let measures = last(&mut measures, source.attempts);
        (Results { attempts: last(&mut attempts, source.attempts), source }, measures)
    };
    let mut shares = Vec::from_iter(sources.into_iter().rev().map(share));
    shares.reverse();
    shares
}

/// Shows `take` the id and the measures of each imported attempt that has any. Few are in memory at once.
#[cfg(feature = "ops")]
pub(super) fn each_measured(reader: &Reader, imports: &[Vec<u64>], mut take: impl FnMut(&str, Measures)) -> Result<()> {
    each_transaction(reader, imports, |_, entry| {
        let (attempts, measures) = attempts_in(&entry)?;
        attempts.iter().zip(measures).for_each(|(attempt, measures)| take(&attempt.id, measures));
        Ok(())
    })
}

/// Shows `take` an experiment's steps, in order. They lie within `runs`.
pub(super) fn each_step(
    reader: &Reader,
    experiment: &str,
    runs: &[Range<u64>],
    mut take: impl FnMut(Step),
) -> Result<()> {
    let mut entries = reader.entries(..);
    for seq in runs.iter().cloned().flatten() {
        for record in entries.skip_to(seq).next().ok_or(Error::HistoryChanged { seq })??.records() {
            let started = record.decode()?.map(Started::into_step);
            match started.or(record.decode()?.map(Finished::into_step)) {
                Some((name, step)) if name == experiment => take(step),
                _ => {}
            }
        }
    }
    Ok(())
}
