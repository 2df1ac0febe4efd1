//! The witness commands that only read.

use crate::witness::{self, Answer, Hosts, Instance, Witnesses};
use crate::{Digest, Error, Reader, Result, State};
use clap::Args;
use serde::Serialize;

use super::{instance, semantic_id};
use crate::cli::access::{AllowExec, Reading};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, count};

/// Pass only if every witness in the ledger no longer falsifies, or is waived
///
/// Name the instance of each property that is about to be released. It exits 0 or 1, and runs nothing.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness gate run INSTANCE OTHER_INSTANCE")]
pub struct Gate {
    #[command(flatten)]
    reading: Reading,
    /// The successors
    #[arg(value_name = "INSTANCE")]
    instances: Vec<String>,
}

impl Gate {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = self.reading.reader()?.replay()?.confirmed()?;
        let all = state.get::<Witnesses>()?;
        let gate = all.gate(&self.instances.iter().map(|text| instance(all, text)).collect::<Result<Vec<_>>>()?)?;
        out.report(&gate, |text| {
            let verdict = if gate.passed { "passes" } else { "fails" };
            text.line(format_args!("The gate {verdict}. Witnesses in the ledger: {}.", all.witnesses().len()));
            for line in &gate.witnesses {
                let standing = match (line.obstacle, &line.waiver) {
                    (None, _) => "clear: it no longer falsifies".into(),
                    (Some(obstacle), None) => format!("BLOCKS: {obstacle}"),
                    (Some(obstacle), Some(reason)) => format!("waived, though {obstacle}: {reason}"),
                };
                let against = line.successor.map(|id| format!(" against {id:.12}")).unwrap_or_default();
                text.line(format_args!("  {:.12} of {:?}{against} {standing}", line.semantic_id, line.property));
            }
        })?;
        Ok(if gate.passed { Exit::Yes } else { Exit::No })
    }
}

#[derive(Serialize)]
struct Listed<'a> {
    semantic_id: Digest,
    property: &'a str,
    /// Whether its program's files are all there. A Rust host is replayed only by its own program.
    replayable: bool,
    #[serde(flatten)]
    witness: &'a witness::Witness,
}

impl<'a> Listed<'a> {
    fn of(reader: &Reader, state: &'a State, semantic_id: Digest) -> Result<Self> {
        let all = state.get::<Witnesses>()?;
        let witness = all.witness(semantic_id)?;
        let instance = all.instance(witness.counterexample.instance)?;
        let replayable = match instance.program.as_ref().map(|program| program.load(reader, state)) {
            None | Some(Err(Error::Unavailable { .. })) => false,
            Some(loaded) => loaded.map(|_| true)?,
        };
        Ok(Self { semantic_id, property: &instance.name, replayable, witness })
    }

    fn heading(&self) -> String {
        let note = if self.replayable { "" } else { "; not replayable here" };
        format!("{} of {:?}: {}{note}", self.semantic_id, self.property, self.witness.counterexample.class)
    }
}

/// List the property instances and the witnesses
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness list run")]
pub struct List {
    #[command(flatten)]
    reading: Reading,
}

impl List {
    pub fn run(self, out: &mut Output) -> Outcome {
        #[derive(Serialize)]
        struct Installed<'a> {
            instance: Digest,
            #[serde(flatten)]
            content: &'a Instance,
        }
        #[derive(Serialize)]
        struct All<'a> {
            instances: Vec<Installed<'a>>,
            witnesses: Vec<Listed<'a>>,
        }
        let reader = self.reading.reader()?;
        let state = reader.state()?;
        let known = state.get::<Witnesses>()?;
        let all = All {
            instances: known
                .instances()
                .into_iter()
                .map(|(instance, content)| Installed { instance, content })
                .collect(),
            witnesses: known.witnesses().keys().map(|&id| Listed::of(&reader, &state, id)).collect::<Result<_>>()?,
        };
        out.report(&all, |text| {
            all.instances
                .iter()
                .for_each(|it| text.field("instance", format_args!("{} of {:?}", it.instance, it.content.name)));
            all.witnesses.iter().for_each(|it| text.field("witness", it.heading()));
        })?;
        Ok(Exit::Yes)
    }
}

/// Show a witness, its admissions, and what successors made of it
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness show run SEMANTIC_ID")]
pub struct Show {
    #[command(flatten)]
    reading: Reading,
    /// The witness
    semantic_id: String,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Outcome {
        let reader = self.reading.reader()?;
        let state = reader.state()?;
        let shown = Listed::of(&reader, &state, semantic_id(state.get()?, &self.semantic_id)?)?;
        out.report(&shown, |text| {
            text.line(shown.heading());
            text.field("instance", shown.witness.counterexample.instance);
            text.field("case", &shown.witness.counterexample.case);
            for artifact in &shown.witness.artifacts {
                let (id, it) = (artifact.artifact_id, &artifact.envelope);
                let replays = count(it.replays.into(), "replay");
                text.field(
                    "artifact",
                    format_args!("{id:.12} from {:?}: {}; {replays}, {}", artifact.tool, it.minimality, it.grade),
                );
            }
            for it in &shown.witness.reapplications {
                text.field(
                    "reapplied",
                    format_args!(
                        "to {:.12}: {}",
                        it.successor,
                        it.answer.as_ref().map_or("unfinished".into(), in_words)
                    ),
                );
            }
            shown.witness.waivers.iter().for_each(|it| text.field("waiver", &it.reason));
        })?;
        Ok(Exit::Yes)
    }
}

/// Run a witness on its own instance again, and write nothing
///
/// It exits 0 if the reading is the admitted one, 1 if it is another, and 3 if there is none.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness replay run SEMANTIC_ID --allow-exec")]
pub struct Replay {
    #[command(flatten)]
    reading: Reading,
    /// The witness
    semantic_id: String,
    #[command(flatten)]
    _consent: AllowExec,
}

impl Replay {
    pub fn run(self, out: &mut Output) -> Outcome {
        let reader = self.reading.reader()?;
        let id = semantic_id(reader.state()?.get()?, &self.semantic_id)?;
        let replayed = witness::replay(&reader, &Hosts::default().allow_exec(), id)?;
        let reading = &replayed.reading;
        out.report(&replayed, |text| {
            let detail =
                reading.class.as_ref().or(reading.reason.as_ref()).map(|it| format!(" ({it})")).unwrap_or_default();
            text.line(format_args!(
                "{}{detail}: {}the admitted reading.",
                reading.outcome,
                if replayed.reproduced { "" } else { "not " }
            ));
        })?;
        Ok(match reading.outcome {
            _ if replayed.reproduced => Exit::Yes,
            witness::Outcome::HoldsForCase | witness::Outcome::Violated => Exit::No,
            _ => Exit::Inconclusive,
        })
    }
}

pub fn in_words(answer: &Answer) -> String {
    let control = answer.reproduces_on_old_subject.map(|finds| {
        format!(
            "; the evaluator changed, and {} the violation in the old subject",
            if finds { "finds" } else { "does not find" }
        )
    });
    let detail = answer.detail.as_ref().map(|detail| format!(" ({detail})"));
    format!("{}{}{}", answer.outcome, detail.unwrap_or_default(), control.unwrap_or_default())
}
