use serde_json::{Value, json};

use super::{Attention, ROWS, first, plot};
use crate::evolve::{Ending, Evolutions, Fate, Run, Verdict};

const RUNS: usize = 12;

pub(super) fn section(all: &Evolutions, attention: &mut Attention) -> Option<Value> {
    for (index, (name, run)) in all.runs().iter().enumerate() {
        let anchor = if index < RUNS { format!("run-{index}") } else { "evolution".into() };
        let what = match (run.ending(), all.receipt(name).map(|it| it.judgement.verdict)) {
            (None, _) => "the search has not finished",
            (Some(Ending::Overrun), _) => "an evaluation used more than was reserved for it",
            (_, None) => "the winner has not been through the gate",
            (_, Some(Verdict::Retain)) => "the gate did not pass the winner",
            (_, Some(Verdict::Promote)) => continue,
        };
        attention.add(&anchor, name, what);
    }
    let shown = Vec::from_iter(all.runs().iter().take(RUNS).map(|(name, it)| run(all, name, it)));
    (!shown.is_empty())
        .then(|| json!({"total": all.runs().len(), "shown": shown, "families": first(ROWS, all.families())}))
}

fn run(all: &Evolutions, name: &str, run: &Run) -> Value {
    let (plan, receipt) = (&run.spec().plan, all.receipt(name));
    let gate = receipt.map(|it| {
        json!({
            "verdict": it.judgement.verdict,
            "clauses": it.judgement.clauses,
            "alpha": it.alpha,
            "family": it.family,
            "number": it.gate_number,
            "caveats": ([it.asserted, it.weakened].concat()),
        })
    });
    let best =
        run.best().map(|it| json!({"genome": it.genome.as_str(), "score": it.score, "generation": it.generation}));
    json!({
        "name": name,
        "ending": run.ending(),
        "candidates": run.candidates().len(),
        "unscored": run.candidates().iter().filter(|it| it.fate != Fate::Scored).count(),
        "best": best,
        "budget": plan.budget,
        "spent": run.spent(),
        "promoted_at": run.promoted_at(),
        "gate": gate,
        "plot": plot::of(run),
    })
}
