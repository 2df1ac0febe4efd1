//! Checking and exporting an experiment, from a ledger's files.

use std::collections::BTreeSet;

use super::stored::{each_step, read_results};
use crate::claims::evidence::private::{Opening, Openings, Pack};
use crate::claims::records::Seal;
use crate::claims::state::experiment::Experiment;
use crate::claims::verdict::anchors::Proofs;
use crate::claims::verdict::bundle::{Details, SourceDetails};
use crate::claims::verdict::caveats;
use crate::claims::{Anchors, Bundle, Claims, Evidence, Measures, Results, Verdict};
use crate::error::code::NOT_AUTHORISED;
use crate::{Digest, Reader, Result, State};

/// Judges an experiment from a full replay. It hashes the opened fields again, and writes nothing.
///
/// # Errors
///
/// [`Error::Invalid`](crate::Error::Invalid) if there is no such experiment,
/// [`Error::Unconfirmed`](crate::Error::Unconfirmed), and those of [`Reader::replay`].
pub fn check(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<Verdict> {
    Ok(check_from(&reader.without_cache(), experiment, anchors)?.0)
}

/// Like [`check`], and also gathers all that the verdict rests on, for someone with no ledger.
///
/// # Errors
///
/// As for `check`.
pub fn export(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<(Verdict, Bundle)> {
    export_from(&reader.without_cache(), experiment, anchors).map(|(verdict, _, bundle)| (verdict, bundle))
}

crate::macros::names! {
    /// What an answer was worked out from.
    pub enum Basis {
        /// A replay of the whole log.
        Log = "log",
        /// The log, and any snapshot that it vouches for.
        VouchedCache = "vouched_cache",
        /// A bundle, with no ledger at hand.
        Bundle = "bundle",
    }
}

impl Basis {
    pub(in crate::claims) fn of(reader: &Reader, state: &State) -> Self {
        if reader.may_use_voucher(state) { Self::VouchedCache } else { Self::Log }
    }
}

/// Like [`check`], and it uses a snapshot if the reader may and the log vouches for it.
pub(in crate::claims) fn check_from(reader: &Reader, experiment: &str, anchors: &Anchors) -> Result<(Verdict, Basis)> {
    reader.look_for_verdict(|state| Ok((judge(reader, state, experiment, anchors, drop)?.0, Basis::of(reader, state))))
}

/// The same for [`export`].
pub(in crate::claims) fn export_from(
    reader: &Reader,
    experiment: &str,
    anchors: &Anchors,
) -> Result<(Verdict, Basis, Bundle)> {
    reader.look_for_verdict(|state| {
        let mut openings = Vec::new();
        let (verdict, proofs) = judge(reader, state, experiment, anchors, |opening| openings.push(opening))?;
        let found = state.get::<Claims>()?.named(experiment)?;
        let log = reader_for(reader, state);
        let (results, measures): (Vec<_>, _) = read_results(&log, &found.imports)?.into_iter().unzip();
        let details = details_of(&log, state, found, &results, measures)?;
        let evidence = Evidence::new(found.manifest_digest, results);
        let bundle = Bundle::new(found.manifest().clone(), evidence, details, openings, proofs, &verdict);
        Ok((verdict, Basis::of(reader, state), bundle))
    })
}

fn details_of(
    log: &Reader,
    state: &State,
    of: &Experiment,
    results: &[Results],
    measures: Vec<Vec<Measures>>,
) -> Result<Option<Details>> {
    let Some(terms) = of.terms.clone() else { return Ok(None) };
    let of_source = |(results, measures): (&Results, _)| {
        let id = results.source.id;
        Some(SourceDetails { id, notes: of.sources.get(&id)?.notes.clone(), measures })
    };
    let sources = results.iter().zip(measures).filter_map(of_source).collect();
    let mut steps = Vec::new();
    each_step(log, of.manifest().experiment(), &of.step_runs, |step| steps.push(step))?;
    let circumstances = state.get::<Claims>()?.circumstances(of, state.surroundings());
    Ok(Some(Details { terms, sources, steps, seal: Seal { details_digest: of.details_digest(), circumstances } }))
}

/// An answer that rests on the log alone takes no hint from the cache either.
pub(super) fn reader_for(reader: &Reader, state: &State) -> Reader {
    if reader.may_use_voucher(state) { reader.confirmed_only() } else { reader.without_cache() }
}

pub(super) fn judge(
    reader: &Reader,
    state: &State,
    name: &str,
    anchors: &Anchors,
    mut take: impl FnMut(Opening),
) -> Result<(Verdict, Proofs)> {
    let claims = state.get::<Claims>()?;
    let found = claims.named(name)?;
    let mut has_empty_opening = false;
    let opened = still_open(reader, state, found, |opening| {
        has_empty_opening |= opening.is_empty();
        take(opening);
    })?;
    let mut verdict = Verdict { related: claims.related_to(found), ..found.verdict(&opened) };
    verdict.add_circumstances(&claims.circumstances(found, state.surroundings()));
    verdict.add_caveats(has_empty_opening.then(caveats::empty_opening));
    let proofs = with_kept_anchor(anchors, found).prove(&reader_for(reader, state), found.span(), &mut verdict)?;
    Ok((verdict, proofs))
}

/// The anchor that the ledger keeps serves a caller who brings a checkpoint and no anchor.
fn with_kept_anchor(anchors: &Anchors, of: &Experiment) -> Anchors {
    let kept = || of.anchor.as_ref().filter(|_| anchors.checkpoint.is_some())?.parse().ok();
    Anchors { anchor: anchors.anchor.clone().or_else(kept), ..anchors.clone() }
}

/// The opened fields whose bytes are still there.
pub(in crate::claims) fn still_open(
    reader: &Reader,
    state: &State,
    of: &Experiment,
    mut take: impl FnMut(Opening),
) -> Result<BTreeSet<Digest>> {
    let mut found = BTreeSet::new();
    let mut take = |digest, opening| {
        found.insert(digest);
        take(opening);
    };
    for pack in of.sources.values().filter_map(|kept| kept.source.private).filter(|_| !of.opened.is_empty()) {
        match Pack::open(reader, state.material(pack)) {
            Ok(pack) => pack.into_iter().try_for_each(|pack| pack.find(&of.opened, &mut take))?,
            Err(refusal) if refusal.code() == NOT_AUTHORISED => {
                // A pack also holds fields that are still private, so a server gives the opened ones apart.
                let told = Openings::ask_server(reader, of.manifest().experiment()).ok_or(refusal)??;
                let hashed = told.openings.into_iter().map(|opening| (opening.digest(), opening));
                hashed
                    .filter(|(digest, _)| of.opened.contains(digest))
                    .for_each(|(digest, opening)| take(digest, opening));
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

/// The verdict with no anchors and no look at other experiments, for a list of many.
#[cfg(feature = "report")]
pub(super) fn own_verdict(reader: &Reader, state: &State, of: &Experiment) -> Result<Verdict> {
    Ok(of.verdict(&still_open(reader, state, of, drop)?))
}
