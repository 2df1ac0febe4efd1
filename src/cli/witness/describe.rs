//! The answers about witnesses, as text.

use std::collections::BTreeSet;

use crate::cli::output::{Text, count};
use crate::witness::ops::Listed;
use crate::witness::{Answer, Artifact, Envelope, Gate, Replayed, Submission};

pub fn submission(submission: &Submission, text: &mut Text) {
    let Submission {
        semantic_id: Some(semantic_id), artifact_id: Some(artifact_id), minimality: Some(minimality), ..
    } = submission
    else {
        let reason = submission.reason.as_deref().unwrap_or_default();
        return text.line(format_args!("{}: no witness. {reason}", submission.outcome));
    };
    let class = submission.class.as_deref().unwrap_or_default();
    text.line(format_args!("violated: a witness of the class {class:?} is admitted."));
    text.field("case", &submission.case);
    text.field("minimality", format_args!("{minimality}, after {}", count(submission.evaluations, "evaluation")));
    text.field("semantic id", semantic_id);
    text.field("artifact id", artifact_id);
}

pub fn gate(gate: &Gate, text: &mut Text) {
    let verdict = if gate.passed { "passes" } else { "fails" };
    // Each witness has one line or more.
    let witnesses: BTreeSet<_> = gate.witnesses.iter().map(|line| line.semantic_id).collect();
    text.line(format_args!("The gate {verdict}. Witnesses in the ledger: {}.", witnesses.len()));
    for line in &gate.witnesses {
        let standing = match (line.obstacle, &line.waiver) {
            (None, _) => "clear: it no longer falsifies".into(),
            (Some(obstacle), None) => format!("BLOCKS: {obstacle}"),
            (Some(obstacle), Some(reason)) => format!("waived, though {obstacle}: {reason}"),
        };
        let against = line.successor.map(|id| format!(" against {id:.12}")).unwrap_or_default();
        text.line(format_args!("  {:.12} of {:?}{against} {standing}", line.semantic_id, line.property));
    }
    text.caveats(&gate.caveats);
}

pub fn heading(listed: &Listed) -> String {
    let note = if listed.replayable { "" } else { "; not replayable here" };
    format!("{} of {:?}: {}{note}", listed.semantic_id, listed.property, listed.witness.counterexample.class)
}

pub fn witness(listed: &Listed, text: &mut Text) {
    let witness = &listed.witness;
    text.line(heading(listed));
    text.field("instance", witness.counterexample.instance);
    text.field("case", &witness.counterexample.case);
    for Artifact { artifact_id, tool, envelope, .. } in &witness.artifacts {
        let Envelope { minimality, grade, .. } = envelope;
        let replays = count(envelope.replays.into(), "replay");
        text.field("artifact", format_args!("{artifact_id:.12} from {tool:?}: {minimality}; {replays}, {grade}"));
    }
    for reapplication in &witness.reapplications {
        let answer = reapplication.answer.as_ref().map_or("unfinished".into(), in_words);
        text.field("reapplied", format_args!("to {:.12}: {answer}", reapplication.successor));
    }
    for waiver in &witness.waivers {
        text.field("waiver", &waiver.reason);
    }
}

pub fn replayed(replayed: &Replayed, text: &mut Text) {
    let reading = &replayed.reading;
    let detail = in_brackets(reading.class.as_ref().or(reading.reason.as_ref()));
    let which = if replayed.reproduced { "the admitted reading" } else { "not the admitted reading" };
    text.line(format_args!("{}{detail}: {which}.", reading.outcome));
}

pub fn in_words(answer: &Answer) -> String {
    let control = match answer.reproduces_on_old_subject {
        Some(true) => "; the evaluator changed, and finds the violation in the old subject",
        Some(false) => "; the evaluator changed, and does not find the violation in the old subject",
        None => "",
    };
    format!("{}{}{control}", answer.outcome, in_brackets(answer.detail.as_ref()))
}

fn in_brackets(detail: Option<&String>) -> String {
    detail.map(|detail| format!(" ({detail})")).unwrap_or_default()
}
