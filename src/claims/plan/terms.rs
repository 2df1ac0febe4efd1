use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::claim::{Claim, is_usable};
use crate::domain::{check_name, limit};
use crate::{Digest, Refusal};

/// The most keys in a subject, metrics in a plan, and authorities that it names.
const MOST_NAMES: usize = 64;
const MOST_VALUES_OF_K: usize = 16;
const LARGEST_K: u64 = 1_000_000;
const LONGEST_SETTING: usize = 4096;

/// What a plan is of, who may add to it, and which figures it will give. It is committed with the manifest and the
/// claim, in a ledger that has the capability `claims/2`. The default asks for nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Terms {
    /// What is evaluated, such as `model` and `revision`. Evidence that gives one of these keys another value is refused.
    pub subject: BTreeMap<String, String>,
    /// The run of experiments that this is one of, such as `nightly`.
    pub series: Option<String>,
    /// The only authorities that may give evidence. With none, any may.
    pub by: BTreeSet<String>,
    /// Whether each attempt must be recorded as started before it finishes. No file can then be imported.
    pub require_start: bool,
    /// The best score that there is, for a claim that has a score's field. A better one is refused.
    pub best: Option<f64>,
    /// The worst mean score that is good enough.
    pub min_score: Option<f64>,
    /// Further values of each attempt, whose means the verdict gives.
    pub metrics: BTreeMap<String, Scale>,
    /// Each k for which the verdict gives pass@k and pass^k.
    pub pass_at: BTreeSet<u64>,
    /// Ids that agree up to the last place of this text are repeats of one item, as with `_epoch_`.
    pub repeat_separator: Option<String>,
    /// The subject that the plan's own file names. Evidence that departs from it gets a caveat.
    pub planned_from: BTreeMap<String, String>,
    /// The private material that holds the ids, if the manifest has only salted digests of them.
    pub(in crate::claims) private_ids: Option<Digest>,
}

/// The range of a metric. Lower is better if `best` is below `worst`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scale {
    /// What an assignment with no value counts as.
    pub worst: f64,
    /// The other end.
    pub best: f64,
}

impl Scale {
    /// From the worst value to the best.
    pub fn new(worst: f64, best: f64) -> Self {
        Self { worst, best }
    }

    /// The lower end, and the higher.
    pub(in crate::claims) fn bounds(self) -> [f64; 2] {
        [self.worst.min(self.best), self.worst.max(self.best)]
    }

    pub(in crate::claims) fn holds(self, value: f64) -> bool {
        let [low, high] = self.bounds();
        (low..=high).contains(&value)
    }

    /// A number that is greater for a better value.
    pub(in crate::claims) fn merit(self, value: f64) -> f64 {
        if self.best < self.worst { -value } else { value }
    }
}

/// Those of an experiment that has none.
pub(in crate::claims) static NO_TERMS: Terms = Terms {
    subject: BTreeMap::new(),
    series: None,
    by: BTreeSet::new(),
    require_start: false,
    best: None,
    min_score: None,
    metrics: BTreeMap::new(),
    pass_at: BTreeSet::new(),
    repeat_separator: None,
    planned_from: BTreeMap::new(),
    private_ids: None,
};

impl Terms {
    /// Whether the log and bundles have only salted digests of the ids.
    pub fn is_private(&self) -> bool {
        self.private_ids.is_some()
    }

    pub(in crate::claims) fn check(&self, claim: &Claim) -> Result<(), Refusal> {
        let longest = [self.subject.len(), self.planned_from.len(), self.by.len(), self.metrics.len()];
        limit!(
            longest.iter().all(|&len| len <= MOST_NAMES),
            "a plan has at most {MOST_NAMES} each of subject keys, authorities and metrics"
        );
        self.subject.iter().chain(&self.planned_from).try_for_each(|(key, value)| check_setting(key, value))?;
        self.series.iter().try_for_each(|name| check_name("the name of a series", name))?;
        self.by.iter().try_for_each(|name| check_name("the name of an authority", name))?;
        self.repeat_separator.iter().try_for_each(|text| check_name("a separator of repeats", text))?;
        for (name, &Scale { worst, best }) in &self.metrics {
            check_name("the name of a metric", name)?;
            limit!(
                is_usable(worst) && is_usable(best) && worst != best,
                "the range of the metric {name:?} needs two different, finite ends"
            );
        }
        limit!(
            self.pass_at.len() <= MOST_VALUES_OF_K && self.pass_at.iter().all(|k| (1..=LARGEST_K).contains(k)),
            "pass@k takes at most {MOST_VALUES_OF_K} values of k, each from 1 to {LARGEST_K}"
        );
        limit!(
            !self.require_start || claim.groups().next().is_none(),
            "a plan that requires starts takes no files, and only files carry the private fields that it also requires"
        );
        self.check_score(claim)
    }

    fn check_score(&self, claim: &Claim) -> Result<(), Refusal> {
        let worst = claim.worst();
        if let Some(best) = self.best {
            limit!(claim.score.is_some(), "a best score needs a score's field");
            let is_better = is_usable(best) && claim.merit(best) > claim.merit(worst);
            limit!(is_better, "the best score must be finite and better than the worst, which is {worst}");
        }
        if let Some(least) = self.min_score {
            let [low, high] = self.score_bounds(claim);
            let is_possible = is_usable(least) && (low..=high).contains(&least);
            limit!(is_possible, "the minimum score is {least}, and scores lie between {low} and {high}");
        }
        Ok(())
    }

    /// The lowest score that an assignment can have, and the highest.
    pub(in crate::claims) fn score_bounds(&self, claim: &Claim) -> [f64; 2] {
        let best = if claim.score.is_some() { self.best.unwrap_or(claim.merit(f64::INFINITY)) } else { 1.0 };
        Scale::new(claim.worst(), best).bounds()
    }

    /// Whether evidence that gives this key this value is of another subject.
    pub(in crate::claims) fn rules_out(&self, key: &str, value: &str) -> bool {
        self.subject.get(key).is_some_and(|committed| committed != value)
    }

    /// The item that an assignment is a repeat of.
    pub(in crate::claims) fn item_of<'a>(&self, id: &'a str) -> &'a str {
        let split = self.repeat_separator.as_ref().and_then(|separator| id.rsplit_once(separator.as_str()));
        split.map_or(id, |(item, _)| item)
    }
}

/// The rule for one key of a subject, and its value.
pub(in crate::claims) fn check_setting(key: &str, value: &str) -> Result<(), Refusal> {
    check_name("a key of a subject", key)?;
    limit!(value.len() <= LONGEST_SETTING, "the subject's {key:?} is longer than {LONGEST_SETTING} bytes");
    Ok(())
}
