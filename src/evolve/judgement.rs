//! The gate's verdict, as a pure function of recorded scores.

use serde::{Deserialize, Serialize};

use super::records::{Finding, GateClosed};
use super::statistics::{MOST_BOOTSTRAP_ITEMS, adjusted, bootstrap_p, sequential_p};
use super::{Cost, Floor, Measurement, Run, Standardized, Test, Verdict, calibrate};
use crate::domain::names;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Gate {
    /// Its place in its family, from 1.
    pub number: u64,
    pub alpha: f64,
    pub reserved: Cost,
    pub judgement: Option<Judgement>,
}

names! {
    /// What a gate has to rule out chance with.
    #[non_exhaustive]
    pub enum NullEvidence {
        /// The e-process.
        Sequential = "sequential",
        /// The bootstrap.
        Bootstrap = "bootstrap",
        /// Only the meta-null, which shows signal and no gain, and so never promotes.
        Replayed = "replayed",
        /// Nothing, as when the evaluator gives no items.
        Absent = "absent",
    }
}

/// One condition for promotion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clause {
    /// `safety_floor`, `higher_score`, `tested_gain` or `null_evidence`.
    pub name: String,
    /// Whether it holds.
    pub holds: bool,
    /// The figures, in words.
    pub detail: String,
}

/// The winner against one reference, on the gate seed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The reference.
    pub reference: String,
    /// Its score, unless it failed.
    pub score: Option<f64>,
    /// The items where the winner did better.
    pub wins: u64,
    /// Those where it did worse.
    pub losses: u64,
    /// The test's p-value, if both gave the same number of items.
    pub p: Option<f64>,
    /// That after Benjamini–Hochberg, for the bootstrap. This is what must be within the gate's α.
    pub adjusted_p: Option<f64>,
}

/// A verdict, with its grounds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// `promote` just when every clause holds.
    pub verdict: Verdict,
    /// The winner's score on the gate seed.
    pub score: Option<f64>,
    /// The conditions.
    pub clauses: Vec<Clause>,
    /// The references, the start first.
    pub comparisons: Vec<Comparison>,
    /// What rules out chance.
    pub null_evidence: NullEvidence,
    /// The search's best score among those of the meta-null, if the plan has one.
    pub meta_null: Option<Standardized>,
}

impl Run {
    pub(super) fn judge(&self, alpha: f64, GateClosed { findings, null_scores, cost, .. }: &GateClosed) -> Judgement {
        let (plan, mut findings) = (&self.spec.plan, findings.iter());
        let first = findings.next();
        let winner = first.and_then(|it| it.measurement.as_ref());
        let names = ["start"].into_iter().chain(self.spec.references.keys().map(String::as_str));
        let mut comparisons = Vec::from_iter(names.map(|name| self.compare(name, winner, findings.next())));
        let all = Vec::from_iter(comparisons.iter().map(|it| it.p.unwrap_or(1.0)));
        for it in &mut comparisons {
            it.adjusted_p = it.p.map(|p| if plan.test == Test::Bootstrap { adjusted(p, &all) } else { p });
        }
        let null = |replica: u32| null_scores.get(replica as usize).copied().flatten().unwrap_or(f64::NAN);
        let observed = self.best().and_then(|best| best.score).filter(|_| plan.meta_null_replicas > 0);
        let meta_null = observed.map(|observed| calibrate(observed, plan.meta_null_replicas, null));
        let null_evidence = match (comparisons.iter().all(|it| it.p.is_some()), plan.test) {
            (true, Test::Sequential) => NullEvidence::Sequential,
            (true, Test::Bootstrap) => NullEvidence::Bootstrap,
            (false, _) if meta_null.is_some() && first.is_some() => NullEvidence::Replayed,
            (false, _) => NullEvidence::Absent,
        };

        let clause = |name: &str, parts: Vec<(bool, String)>| {
            let (holds, details): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            let detail = match first {
                None if self.gate.as_ref().is_some_and(|gate| gate.reserved != *cost) => {
                    "the gate used more than it had reserved, and stopped with its α and its seed spent".into()
                }
                None => "the gate was cut off, with its α and its seed spent".into(),
                Some(Finding { measurement: None, failure }) => {
                    format!("the winner gave no score: {}", failure.as_deref().unwrap_or("pruned"))
                }
                Some(_) => details.join("; "),
            };
            Clause { name: name.into(), holds: winner.is_some() && !holds.contains(&false), detail }
        };
        let score = winner.map(|it| it.score);
        let is_higher = |it: &Comparison| match it.score {
            Some(other) => {
                (score > it.score, format!("{:.4} against {other:.4} for {}", score.unwrap_or_default(), it.reference))
            }
            None => (false, format!("{} gave no score", it.reference)),
        };
        let has_gain = |it: &Comparison| match it.adjusted_p {
            Some(p) => {
                (p <= alpha, format!("{} wins and {} losses against {}, p = {p:.2e}", it.wins, it.losses, it.reference))
            }
            None => (
                false,
                format!("no test against {}: both need `items`, equally many, and within the limit", it.reference),
            ),
        };
        let present = (null_evidence != NullEvidence::Absent, null_evidence.to_string());
        let replayed =
            meta_null.map(|it| (it.p_perm <= alpha, format!("the meta-null gives p_perm = {:.4}", it.p_perm)));
        let clauses = vec![
            clause("safety_floor", plan.safety_floors.iter().map(|floor| floor.judge(winner)).collect()),
            clause("higher_score", comparisons.iter().map(is_higher).collect()),
            clause("tested_gain", comparisons.iter().map(has_gain).collect()),
            clause("null_evidence", [present].into_iter().chain(replayed).collect()),
        ];
        let verdict = if clauses.iter().all(|clause| clause.holds) { Verdict::Promote } else { Verdict::Retain };
        Judgement { verdict, score, clauses, comparisons, null_evidence, meta_null }
    }

    fn compare(&self, name: &str, winner: Option<&Measurement>, reference: Option<&Finding>) -> Comparison {
        let (plan, reference) = (&self.spec.plan, reference.and_then(|it| it.measurement.as_ref()));
        let pairs = winner.zip(reference).filter(|(ours, theirs)| ours.items.len() == theirs.items.len());
        let differences = Vec::from_iter(
            pairs.into_iter().flat_map(|(ours, theirs)| ours.items.iter().zip(&theirs.items).map(|(a, b)| a - b)),
        );
        let p = match plan.test {
            _ if differences.is_empty() => None,
            Test::Sequential => Some(sequential_p(&differences, plan.gate_seed)),
            // With fewer than ten items a bootstrap says next to nothing, and sounds sure.
            Test::Bootstrap => (10..=MOST_BOOTSTRAP_ITEMS)
                .contains(&differences.len())
                .then(|| bootstrap_p(&differences, plan.gate_seed)),
        };
        let count = |is_counted: fn(f64) -> bool| differences.iter().filter(|&&it| is_counted(it)).count() as u64;
        let (wins, losses) = (count(|it| it > 0.0), count(|it| it < 0.0));
        Comparison { reference: name.into(), score: reference.map(|it| it.score), wins, losses, p, adjusted_p: None }
    }
}

impl Floor {
    fn judge(&self, winner: Option<&Measurement>) -> (bool, String) {
        let Some(&value) = winner.and_then(|it| it.metrics.get(&self.metric)) else {
            return (false, format!("{} is missing or not finite", self.metric));
        };
        let bounds = [self.above.map(|it| format!("above {it}")), self.below.map(|it| format!("below {it}"))];
        let holds = self.below.is_none_or(|limit| value < limit) && self.above.is_none_or(|limit| value > limit);
        (
            holds,
            format!(
                "{} is {value:.4}, and must be {}",
                self.metric,
                Vec::from_iter(bounds.into_iter().flatten()).join(" and ")
            ),
        )
    }
}
