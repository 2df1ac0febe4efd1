//! The answers about searches, as text.

use crate::cli::output::{Text, count};
use crate::evolve::ops::{Spending, WholeLineage};
use crate::evolve::{Candidate, Ending, GateReceipt, Summary};

pub fn summary(summary: &Summary, text: &mut Text) {
    let ending = summary.ending.map_or("unfinished", Ending::name);
    let candidates = count(summary.candidates, "candidate");
    text.line(format_args!("{ending}: {candidates}. Only `evolve gate` can say whether the best is a real gain."));
    match &summary.best {
        Some(best) => text.field("best", format_args!("{} scores {}", best.genome, best.score.unwrap_or_default())),
        None => text.field("best", "none has a score; `sealbook evolve lineage` says why"),
    }
    text.field("lineage", summary.lineage_digest);
    if summary.sandboxed_evals > 0 {
        text.field("sandboxed", count(summary.sandboxed_evals, "evaluation"));
    }
}

pub fn lineage(whole: &WholeLineage, text: &mut Text) {
    summary(&whole.summary, text);
    for (name, score) in &whole.references {
        text.field("reference", format_args!("{name} scores {score}"));
    }
    for candidate in &whole.lineage {
        let Candidate { generation, child, genome, .. } = candidate;
        let result = candidate.score.map_or(candidate.fate.to_string(), |score| format!("{score:.6}"));
        let note = match &candidate.failure {
            Some(failure) => failure,
            None if candidate.repeat => "a repeat",
            None => "",
        };
        text.line(format!("  {generation:>4}.{child:<3} {result:>14}  {genome}  {note}").trim_end());
    }
}

pub fn spending(spending: &Spending, text: &mut Text) {
    let Spending { spent, budget, .. } = spending;
    for (name, used, limit, unit) in [
        ("evaluations", spent.evals, budget.evals, 1.0),
        ("seconds", spent.microseconds, budget.microseconds, 1e6),
        ("dollars", spent.microdollars, budget.microdollars, 1e6),
        ("tokens", spent.tokens, budget.tokens, 1.0),
    ] {
        let used = used as f64 / unit;
        match limit {
            Some(limit) => text.field(name, format_args!("{used} of {}", limit as f64 / unit)),
            None => text.field(name, format_args!("{used}, with no limit")),
        }
    }
    text.field("unsettled", format_args!("{}, counted as spent", count(spending.unsettled, "reservation")));
    if spending.overrun {
        text.field("overrun", "it used more than was reserved, and is halted");
    }
    for (name, family) in &spending.families {
        let gates = count(family.gates, "gate");
        text.field("family", format_args!("{name:?} has spent α {:.4} of {} on {gates}", family.spent, family.alpha));
    }
}

pub fn receipt(receipt: &GateReceipt, text: &mut Text) {
    let GateReceipt { judgement, genome, family, gate_number, alpha, .. } = receipt;
    text.line(format_args!("{}: {genome}", judgement.verdict));
    text.field("α", format_args!("{alpha:.5}, as gate {gate_number} of the family {family:?}"));
    for clause in &judgement.clauses {
        let standing = if clause.holds { "holds" } else { "FAILS" };
        text.field(&clause.name, format_args!("{standing}: {}", clause.detail));
    }
    for (name, other) in &receipt.other_families {
        text.field("other family", format_args!("{name:?}, with α {} and {}", other.alpha, count(other.gates, "gate")));
    }
    for weakening in &receipt.weakened {
        text.field("weakened", weakening);
    }
    for assertion in &receipt.asserted {
        text.field("only asserted", assertion);
    }
}
