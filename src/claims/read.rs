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
    Ok(check_from(&reader.without_cache(), experiment, anchors)?.verdict)
}

/// Like [`check`], and also gathers all that the verdict rests on, for someone with no ledger.
///
/// # Errors
///
/// As for `check`.
pub fn export(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<(Verdict, Bundle)> {
    export_from(&reader.without_cache(), experiment, anchors).map(|(judged, bundle)| (judged.verdict, bundle))
}

crate::macros::names! {
    /// What an answer was worked out from.
    pub enum Basis {
        /// A replay of the whole log.
        Log = "log",
        /// The log, and any snapshot that it vouches for.
        VouchedCache = "vouched_cache",
    }
}

impl Basis {
    pub(super) fn of(reader: &Reader, state: &State) -> Self {
        if reader.may_use_voucher(state) { Self::VouchedCache } else { Self::Log }
    }
}

/// A verdict on an experiment in a ledger.
#[derive(serde::Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
pub struct Judged {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// `log` after a replay of the whole log, and `vouched_cache` if a snapshot that the log vouches for could be used.
    pub rests_on: Basis,
}

/// Like [`check`], and it uses a snapshot if the reader may and the log vouches for it.
pub(super) fn check_from(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<Judged> {
    reader.look_for_verdict(|state| {
        let (verdict, _) = judge(reader, state, experiment, anchors, drop)?;
        Ok(Judged { verdict, rests_on: Basis::of(reader, state) })
    })
}

/// The same for [`export`].
pub(super) fn export_from(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<(Judged, Bundle)> {
    reader.look_for_verdict(|state| {
        let mut openings = Vec::new();
        let (verdict, proofs) = judge(reader, state, experiment, anchors, |opening| openings.push(opening))?;
        let found = state.get::<Claims>()?.named(experiment)?;
        let evidence = Evidence::new(found.manifest_digest, read_results(&reader_for(reader, state), &found.imports)?);
        let bundle = Bundle::new(found.manifest().clone(), evidence, openings, proofs, &verdict);
        Ok((Judged { verdict, rests_on: Basis::of(reader, state) }, bundle))
    })
}

/// An answer that rests on the log alone takes no hint from the cache either.
fn reader_for(reader: &Reader, state: &State) -> Reader {
    if reader.may_use_voucher(state) { reader.confirmed_only() } else { reader.without_cache() }
}

pub(super) fn judge(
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
    let proofs = anchors.prove(&reader_for(reader, state), found, &mut verdict)?;
    Ok((verdict, proofs))
}

/// The opened fields whose bytes are still there.
pub(super) fn still_open(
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
    let mut entries = reader.entries(..);
    for (seq, import) in wanted {
        let entry = entries.skip_to(seq).next().ok_or(Error::HistoryChanged { seq })??;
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
