//! Every way to flatter a result that no rule can stop, and so is named.

use std::collections::{BTreeMap, BTreeSet};

use super::tally::Tally;
use crate::Caveat;
use crate::claims::evidence::details::Notes;
use crate::claims::plan::Commitment;
use crate::claims::records::Circumstances;
use crate::claims::{Source, Terms};
use crate::text::{count, quoted, some_of};

/// So many warnings and failures are each named, and the rest are counted.
const MOST_NAMED: usize = 20;

pub(super) fn of_tally(plan: Commitment<'_>, tally: &Tally) -> impl Iterator<Item = Caveat> {
    let places = tally.unfinished();
    let ids = places.iter().filter_map(|&place| plan.manifest.ids().get(place));
    let unfinished = "an attempt at each of these was started and never finished, so its result is unknown";
    let unusual = "no best score is committed, and a score is beyond the range from 0 to 1, so one may outweigh many";
    let caveats = [
        (!places.is_empty()).then(|| Caveat::new("unfinished_attempts", unfinished).naming(some_of(ids))),
        tally.marks.has_unusual_score.then(|| Caveat::new("score_without_range", unusual)),
        uncommitted_subject(plan.terms, &tally.marks.subject),
    ];
    caveats.into_iter().flatten()
}

fn uncommitted_subject(terms: &Terms, named: &BTreeSet<(String, String)>) -> Option<Caveat> {
    let mut values = BTreeMap::<&String, Vec<&String>>::new();
    for (key, value) in named.iter().filter(|(key, _)| !terms.subject.contains_key(key)) {
        values.entry(key).or_default().push(value);
    }
    values.retain(|key, values| terms.planned_from.get(*key).is_none_or(|planned| *values != [planned]));
    let settings = values.iter().flat_map(|(key, values)| values.iter().map(move |value| format!("{key}={value}")));
    let message = "the evidence names a subject that the plan did not commit to";
    (!values.is_empty()).then(|| Caveat::new("uncommitted_subject", message).naming(some_of(settings)))
}

pub(super) fn uneven_attempts() -> Caveat {
    Caveat::new(
        "uneven_attempts",
        "not every item has the same number of tries, and at least k, so pass@k may be biased",
    )
}

pub(super) fn of_sources<'a>(sources: impl Iterator<Item = (&'a Source, &'a Notes)> + Clone) -> Vec<Caveat> {
    let in_file = |source: &Source, text: &str| format!("{}: {text}", quoted(&source.name));
    let failures = sources.clone().filter_map(|(source, _)| Some(in_file(source, source.other_failures()?)));
    let warnings = sources.flat_map(|(source, notes)| notes.warnings.iter().map(move |text| in_file(source, text)));
    let mut caveats = each_of("failed_outside_plan", "something failed that is no assignment", failures.collect());
    caveats.extend(each_of("import_warning", "an import gave a warning", warnings.collect()));
    caveats
}

fn each_of(code: &'static str, what: &str, texts: BTreeSet<String>) -> Vec<Caveat> {
    let named = texts.iter().take(MOST_NAMED).map(|text| Caveat::new(code, what).naming(text));
    let more = texts.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
    named.chain(more.map(|more| Caveat::new(code, format!("{what}, {more} more times")))).collect()
}

pub(in crate::claims) fn of_circumstances(terms: &Terms, all: &Circumstances) -> impl Iterator<Item = Caveat> {
    let unsigned =
        Vec::from_iter(all.written_by.iter().filter(|writer| !writer.signed).map(|writer| &writer.authority));
    let expects_keys = all.has_keys || !terms.by.is_empty();
    let anyone = "some evidence is unsigned, so anyone who can write the ledger could have given it under the name";
    let others = count(all.planned_together, "other plan");
    let rivals = match &terms.series {
        Some(_) => format!("{others} of its series waited for results while it did, so it may be the best of several"),
        None => format!("{others} with no series waited for results while it did, so it may be the best of several"),
    };
    let caveats = [
        (expects_keys && !unsigned.is_empty())
            .then(|| Caveat::new("unsigned_evidence", anyone).naming(some_of(unsigned))),
        (all.planned_together > 0).then(|| Caveat::new("rival_plans", rivals)),
        other_runs(all.same_subject, "of the same subject"),
        Caveat::of_new_histories(all.new_histories),
    ];
    caveats.into_iter().flatten()
}

pub(super) fn other_runs(plans: u64, alike: &str) -> Option<Caveat> {
    let message = || format!("the ledger has {} {alike}, so it may be the best of several", count(plans, "other plan"));
    (plans > 0).then(|| Caveat::new("other_runs", message()))
}

pub(in crate::claims) fn no_terms() -> Caveat {
    let message = "it was committed as the first format does, which keeps no subject, range, start or warning";
    Caveat::new("no_terms", message)
}

pub(in crate::claims) fn empty_opening() -> Caveat {
    Caveat::new("empty_opening", "an opened field says nothing")
}

pub(super) fn late_anchor() -> Caveat {
    Caveat::new(
        "late_anchor",
        "the anchor was taken after results had come in, so the plan may have been fitted to them",
    )
}

pub(super) fn not_anchored() -> Caveat {
    Caveat::new("not_anchored", "no checkpoints under a key show that the plan came first and that nothing changed")
}
