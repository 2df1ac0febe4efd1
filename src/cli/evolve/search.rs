//! Running a search, and looking at one.

use std::path::PathBuf;

use crate::evolve::{Candidate, Ending, Evolutions, Summary};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::cli::access::{Reading, Writing};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::output::{self, Output, Text, count};
use crate::cli::progress::Progress;

/// Run the search that a spec describes, or resume it
///
/// It runs the command that the spec names, with no --allow-exec.
/// It exits 0 when the search has ended with a winner, 1 after an overrun, and 3 if nothing was scored.
#[derive(Args)]
#[command(after_help = r#"Example:
  sealbook evolve run run spec.toml --threads 4

with a spec.toml such as:
  name = "tune"
  command = ["python3", "score.py"]
  files = ["score.py"]
  seed = 1
  gate_seed = 2
  generations = 4
  children = 6
  parameters.x = { min = 0.0, max = 10.0, start = 1.0 }
  budget = { evals = 100 }
  safety_floor = { metric = "risk", below = 4.0 }"#)]
pub struct Run {
    #[command(flatten)]
    writing: Writing,
    /// The search, as TOML
    spec: PathBuf,
    /// How many evaluations to run at once; it changes no result
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
}

impl Run {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (bar, shown) = (Progress::new("evaluating"), parking_lot::Mutex::new(None));
        let (plan, search) = super::keys::from_file(&self.spec)?;
        let search = search.threads(self.threads).progress(|progress| {
            if shown.lock().replace(progress.generation) != Some(progress.generation) {
                let best = progress.best.map(|best| format!(", best so far {best}")).unwrap_or_default();
                bar.say(format_args!("generation {} of {}{best}", progress.generation, plan.generations));
            }
            bar.show(progress.evals, plan.candidates());
        });
        let summary = search.run(&self.writing.on_demand()?);
        bar.show(1, 1);
        let summary = summary?;
        if plan.budget.evals.is_some_and(|evals| evals < summary.spent.evals + 2) {
            output::complain("warning: the budget cannot pay for the gate; `keep_for_gate = true` prevents that");
        }
        for floor in plan
            .safety_floors
            .iter()
            .filter(|it| summary.best.as_ref().is_some_and(|best| !best.metrics.contains_key(&it.metric)))
        {
            output::complain(format_args!(
                "warning: the best candidate has no metric {:?}, so the gate would spend its α and retain",
                floor.metric
            ));
        }
        out.report(&summary, |text| describe(&summary, text))?;
        Ok(match (summary.ending, &summary.best) {
            (Some(Ending::Overrun), _) => Exit::No,
            (_, None) => Exit::Inconclusive,
            _ => Exit::Yes,
        })
    }
}

fn describe(summary: &Summary, text: &mut Text) {
    let ending = summary.ending.map_or("unfinished", Ending::name);
    text.line(format_args!(
        "{ending}: {}. Only `evolve gate` can say whether the best is a real gain.",
        count(summary.candidates, "candidate")
    ));
    match &summary.best {
        Some(best) => text.field("best", format_args!("{} scores {}", best.genome, best.score.unwrap_or_default())),
        None => text.field("best", "none has a score; `sealbook evolve lineage` says why"),
    }
    text.field("lineage", summary.lineage_digest);
}

/// Show every candidate of a run, losers and failures included
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook evolve lineage run tune")]
pub struct Lineage {
    #[command(flatten)]
    reading: Reading,
    /// The run
    name: String,
}

impl Lineage {
    pub fn run(self, out: &mut Output) -> Outcome {
        #[derive(Serialize)]
        struct Shown<'a> {
            #[serde(flatten)]
            summary: Summary,
            lineage: &'a [Candidate],
            references: &'a std::collections::BTreeMap<String, f64>,
        }
        let state = self.reading.reader()?.replay()?;
        let run = state.get::<Evolutions>()?.run(&self.name)?;
        let shown = Shown { summary: run.summary(), lineage: run.candidates(), references: run.reference_scores() };
        out.report(&shown, |text| {
            describe(&shown.summary, text);
            shown
                .references
                .iter()
                .for_each(|(name, score)| text.field("reference", format_args!("{name} scores {score}")));
            for it in shown.lineage {
                let result = it.score.map_or(it.fate.to_string(), |score| format!("{score:.6}"));
                let note = it.failure.as_deref().unwrap_or(if it.repeat { "a repeat" } else { "" });
                text.line(
                    format!("  {:>4}.{:<3} {result:>14}  {}  {note}", it.generation, it.child, it.genome).trim_end(),
                );
            }
        })?;
        Ok(Exit::Yes)
    }
}

/// Show what a run has spent, and how much α each family has left
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook evolve budget run tune")]
pub struct Budget {
    #[command(flatten)]
    reading: Reading,
    /// The run
    name: String,
}

impl Budget {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = self.reading.reader()?.replay()?;
        let all = state.get::<Evolutions>()?;
        let run = all.run(&self.name)?;
        let (spent, budget) = (run.spent(), run.spec().plan.budget);
        let value = json!({
            "spent": spent,
            "budget": budget,
            "unsettled": run.unsettled(),
            "overrun": run.has_overrun(),
            "ending": run.ending(),
            "families": all.families(),
        });
        out.report(&value, |text| {
            for (name, used, limit, unit) in [
                ("evaluations", spent.evals, budget.evals, 1.0),
                ("seconds", spent.microseconds, budget.microseconds, 1e6),
                ("dollars", spent.microdollars, budget.microdollars, 1e6),
                ("tokens", spent.tokens, budget.tokens, 1.0),
            ] {
                text.field(
                    name,
                    format_args!(
                        "{}{}",
                        used as f64 / unit,
                        limit.map_or(", with no limit".into(), |it| format!(" of {}", it as f64 / unit))
                    ),
                );
            }
            text.field("unsettled", format_args!("{}, counted as spent", count(run.unsettled(), "reservation")));
            if run.has_overrun() {
                text.field("overrun", "it used more than was reserved, and is halted");
            }
            for (name, it) in all.families() {
                text.field(
                    "family",
                    format_args!("{name:?} has spent α {:.4} of {} on {}", it.spent, it.alpha, count(it.gates, "gate")),
                );
            }
        })?;
        Ok(Exit::Yes)
    }
}
