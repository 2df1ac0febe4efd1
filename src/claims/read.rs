//! Checking and exporting an experiment, from a ledger's files.

use std::collections::BTreeSet;

use super::anchors::{Anchors, Proofs};
use super::experiment::Experiment;
use super::private::{Opening, Pack};
use super::records::{Attempts, Imported};
use super::{Bundle, Claims, Evidence, Results, Verdict};
use crate::{Digest, Error, Reader, Result, State};

/// Judges an experiment from a full replay. It hashes the opened fields again, and writes nothing.
///
/// # Errors
///
/// [`Error::Invalid`] if there is no such experiment, [`Error::Unconfirmed`], and those of [`Reader::replay`].
pub fn check(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<Verdict> {
    Ok(judge(reader, &reader.replay()?.confirmed()?, experiment, anchors, drop)?.0)
}

/// Like [`check`], and also gathers all that the verdict rests on, for someone with no ledger.
///
/// # Errors
///
/// As for `check`.
pub fn export(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<(Verdict, Bundle)> {
    let state = reader.replay()?.confirmed()?;
    let mut openings = Vec::new();
    let (verdict, proofs) = judge(reader, &state, experiment, anchors, |opening| openings.push(opening))?;
    let found = state.get::<Claims>()?.named(experiment)?;
    let evidence = Evidence::new(found.manifest_digest, read_results(&reader.without_cache(), &found.imports)?);
    let bundle = Bundle::new(found.manifest.clone(), evidence, openings, proofs, &verdict);
    Ok((verdict, bundle))
}

/// One experiment, in a list of them.
#[cfg(feature = "ops")]
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Listed {
    /// Its name.
    pub experiment: String,
    /// Whether its evidence is complete and sufficient.
    pub status: super::Status,
    /// The mean value of all its assignments.
    pub score: f64,
    /// Whether it has its receipt, and takes no more evidence.
    pub closed: bool,
}

/// Every experiment, oldest first.
#[cfg(feature = "ops")]
pub(super) fn list(reader: &Reader) -> Result<Vec<Listed>> {
    let state = reader.replay()?.confirmed()?;
    let claims = state.get::<Claims>()?;
    let mut all = claims.experiments().map(|name| claims.named(name)).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|found| found.committed_at);
    let list_one = |found: &Experiment| {
        let Verdict { experiment, status, score, .. } = found.verdict(&still_open(reader, &state, found, drop)?);
        Ok(Listed { experiment, status, score, closed: found.closed.is_some() })
    };
    all.into_iter().map(list_one).collect()
}

#[cfg(feature = "report")]
impl Claims {
    /// Like [`check`], with no anchors, for a caller that has just replayed `state` from `reader`.
    pub(crate) fn check_in(reader: &Reader, state: &State, experiment: &str) -> Result<Verdict> {
        Ok(judge(reader, state, experiment, &Anchors::default(), drop)?.0)
    }

    /// Each assignment, with the outcome that counts and its number of attempts.
    pub(crate) fn standings(&self, experiment: &str) -> impl Iterator<Item = (&str, super::Outcome, u64)> {
        let pairs = self
            .experiment(experiment)
            .into_iter()
            .flat_map(|found| found.manifest.assignments().iter().zip(&found.tally.standings));
        pairs.map(|(id, standing)| (id.as_str(), standing.outcome, standing.attempts))
    }
}

fn judge(
    reader: &Reader,
    state: &State,
    name: &str,
    anchors: &Anchors,
    take: impl FnMut(Opening),
) -> Result<(Verdict, Proofs)> {
    let claims = state.get::<Claims>()?;
    let found = claims.named(name)?;
    let mut verdict =
        Verdict { related: claims.related_to(found), ..found.verdict(&still_open(reader, state, found, take)?) };
    let proofs = anchors.prove(&reader.without_cache(), found, &mut verdict)?;
    Ok((verdict, proofs))
}

/// The opened fields whose bytes are still there.
fn still_open(
    reader: &Reader,
    state: &State,
    of: &Experiment,
    mut take: impl FnMut(Opening),
) -> Result<BTreeSet<Digest>> {
    let mut found = BTreeSet::new();
    for pack in of.sources.values().filter_map(|(source, _)| source.private).filter(|_| !of.opened.is_empty()) {
        let Some(pack) = Pack::open(reader, state.material(pack))? else { continue };
        pack.find(&of.opened, |digest, opening| {
            found.insert(digest);
            take(opening);
        })?;
    }
    Ok(found)
}

/// Reads imports back, given the transactions of each.
pub(super) fn read_results(reader: &Reader, imports: &[Vec<u64>]) -> Result<Vec<Results>> {
    let mut wanted =
        Vec::from_iter(imports.iter().enumerate().flat_map(|(import, all)| all.iter().map(move |&seq| (seq, import))));
    wanted.sort_unstable();
    let mut pending = vec![Vec::new(); imports.len()];
    let mut results = Vec::new();
    let mut entries = reader.entries(wanted.first().map_or(0, |(seq, _)| *seq)..);
    for (seq, import) in wanted {
        let entry = entries.find(|entry| entry.as_ref().map_or(true, |entry| entry.seq() == seq));
        let entry = entry.ok_or(Error::HistoryChanged { seq })??;
        let Some(attempts) = pending.get_mut(import) else { continue };
        entry.records_of().try_for_each(|more| more.map(|more: Attempts| attempts.extend(more.attempts)))?;
        if let Some(imported) = entry.records_of::<Imported>().next() {
            let mut rest = std::mem::take(attempts).into_iter();
            for source in imported?.sources {
                results.push(Results { attempts: rest.by_ref().take(source.attempts as usize).collect(), source });
            }
        }
    }
    Ok(results)
}
