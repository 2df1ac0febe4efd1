//! Running the search of a spec.

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::spec;
use crate::Conclusion;
use crate::evolve::{Ending, Plan, Progress, Summary};
use crate::operation::{Caller, Needs, Operation, Outcome};
use crate::program::spec::SpecFile;

const ACTIVITY: &str = "evaluating";
/// A gate scores at least the winner and the start.
const FEWEST_GATE_EVALS: u64 = 2;

/// Run the search that a spec describes, or resume it. The answer is yes when the search has ended with
/// a winner, no after an overrun, and inconclusive if nothing was scored.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The search.
    pub spec: SpecFile,
    /// How many evaluations to run at once. It changes no result, and the default is 1.
    pub threads: Option<usize>,
}

impl Operation for Run {
    const NAME: &str = "evolve.run";
    const NEEDS: Needs = Needs::WRITE.running_a_program();
    type Answer = Summary;

    fn run(self, caller: &Caller) -> Outcome<Summary> {
        let search = spec::from_file(self.spec, caller)?;
        let plan = search.plan.clone();
        let announced = Mutex::new(None);
        let search = search.threads(self.threads.unwrap_or(1)).progress(|progress| {
            let is_new = announced.lock().replace(progress.generation) != Some(progress.generation);
            if is_new {
                announce(caller, &plan, progress);
            }
            caller.progress(ACTIVITY, progress.evals, plan.candidates());
        });
        let summary = search.run(&caller.access()?);
        // Repeats cost no evaluation, so the count alone may never reach its total.
        caller.progress(ACTIVITY, plan.candidates(), plan.candidates());
        let summary = summary?;
        warn_about_gate(caller, &plan, &summary);
        Ok(summary)
    }

    fn conclusion(summary: &Summary) -> Conclusion {
        match (summary.ending, &summary.best) {
            (Some(Ending::Overrun), _) => Conclusion::No,
            (_, None) => Conclusion::Inconclusive,
            _ => Conclusion::Yes,
        }
    }
}

fn announce(caller: &Caller, plan: &Plan, progress: &Progress) {
    let best = progress.best.map(|best| format!(", best so far {best}")).unwrap_or_default();
    caller.note(format_args!("generation {} of {}{best}", progress.generation, plan.generations));
}

/// Says now what would make the gate fail later.
fn warn_about_gate(caller: &Caller, plan: &Plan, summary: &Summary) {
    if plan.budget.evals.is_some_and(|evals| evals < summary.spent.evals + FEWEST_GATE_EVALS) {
        caller.note("warning: the budget cannot pay for the gate; `keep_for_gate = true` prevents that");
    }
    let Some(best) = &summary.best else { return };
    for floor in &plan.safety_floors {
        if !best.metrics.contains_key(&floor.metric) {
            caller.note(format_args!(
                "warning: the best candidate has no metric {:?}, so the gate would spend its α and retain",
                floor.metric
            ));
        }
    }
}
