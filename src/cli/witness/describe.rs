//! The answers about witnesses, as text.

use std::collections::BTreeSet;

use crate::cli::output::{Text, count};
use crate::text::{shortened, some_of};
use crate::witness::ops::{Listed, Listing, Reproduced};
use crate::witness::{Answer, Artifact, Confirmation, Envelope, Gate, Replayed, Submission};

pub fn submission(submission: &Submission, text: &mut Text) {
    let Some(minimality) = submission.minimality else {
        let reason = submission.reason.as_deref().unwrap_or_default();
        return lines(&format!("{}: no witness. {reason}", submission.outcome), text);
    };
    let class = submission.class.as_deref().unwrap_or_default();
    let standing =
        if submission.semantic_id.is_some() { "is admitted" } else { "would be admitted; nothing is recorded" };
    text.line(format_args!("violated: a witness of the class {class:?} {standing}."));
    text.field("case", &submission.case);
    submission.least_aperture.iter().for_each(|least| text.field("least aperture", some_of(least)));
    text.field("minimality", format_args!("{minimality}, after {}", count(submission.evaluations, "evaluation")));
    submission.semantic_id.iter().for_each(|id| text.field("semantic id", id));
    submission.artifact_id.iter().for_each(|id| text.field("artifact id", id));
    stderr(&submission.stderr, text);
}

pub fn verdict(gate: &Gate) -> String {
    let verdict = if gate.passed { "passes" } else { "fails" };
    // Each witness has one line or more.
    let witnesses: BTreeSet<_> = gate.witnesses.iter().map(|line| line.semantic_id).collect();
    format!("The gate {verdict}. Witnesses in the ledger: {}.", witnesses.len())
}

pub fn gate(gate: &Gate, text: &mut Text) {
    text.line(verdict(gate));
    for line in &gate.witnesses {
        let standing = match (line.obstacle, &line.waiver) {
            (None, _) => "clear: it no longer falsifies".into(),
            (Some(obstacle), None) => format!("BLOCKS: {obstacle}"),
            (Some(obstacle), Some(reason)) => format!("waived, though {obstacle}: {reason}"),
        };
        let against = line.successor.map(|id| format!(" against {id:.12}")).unwrap_or_default();
        text.line(format_args!("  {:.12} of {:?}{against} {standing}", line.semantic_id, line.property));
        if !line.changed_files.is_empty() {
            text.line(format_args!("    changed since it was found: {}", some_of(&line.changed_files)));
        }
        line.detail.iter().for_each(|detail| indented(detail, text));
    }
    text.caveats(&gate.caveats);
}

fn heading(listed: &Listed) -> String {
    let note = if listed.replayable { "" } else { "; not replayable here" };
    format!("{} of {:?}: {}{note}", listed.semantic_id, listed.property, listed.witness.counterexample.class)
}

pub fn listing(listing: &Listing, text: &mut Text) {
    for listed in &listing.instances {
        text.field("instance", format_args!("{} of {:?}", listed.instance, listed.content.name));
    }
    for listed in &listing.witnesses {
        text.field("witness", heading(listed));
    }
    for open in listing.open_proposals.iter().map(|open| &open.content) {
        let standing = open.unadmitted.as_ref().map_or("pending", |unadmitted| unadmitted.outcome.name());
        let case = open.case.to_string();
        text.field(
            "proposal",
            format_args!("{standing}, from {:?} against {:.12}: {}", open.tool, open.instance, shortened(&case, 200)),
        );
        let reason = open.unadmitted.as_ref().and_then(|unadmitted| unadmitted.reason.as_ref());
        reason.iter().for_each(|reason| indented(reason, text));
    }
}

pub fn witness(listed: &Listed, text: &mut Text) {
    let witness = &listed.witness;
    text.line(heading(listed));
    text.field("instance", witness.counterexample.instance);
    witness.narrowed_from.iter().for_each(|wide| text.field("narrowed from", wide));
    text.field("case", witness.case());
    witness.counterexample.coordinate.iter().for_each(|coordinate| text.field("coordinate", coordinate));
    text.field("other cases", listed.other_cases.len());
    text.field("grade", listed.grade);
    for Artifact { artifact_id, tool, envelope, findings, .. } in &witness.artifacts {
        let Envelope { minimality, grade, .. } = envelope;
        let replays = count(envelope.replays.into(), "replay");
        let place = place(findings.as_ref().map(|findings| findings.sandboxed));
        text.field(
            "artifact",
            format_args!("{artifact_id:.12} from {tool:?}: {minimality}; {replays}, {grade}{place}"),
        );
    }
    for reapplication in &witness.reapplications {
        let answer = reapplication.answer.as_ref().map_or("unfinished".into(), in_words);
        let place = place(reapplication.trial.map(|trial| trial.sandboxed));
        text.field("reapplied", format_args!("to {:.12}: {answer}{place}", reapplication.successor));
    }
    witness.confirmations.iter().for_each(|second| text.field("second", confirmation(second)));
    witness.waivers.iter().for_each(|waiver| text.field("waiver", &waiver.reason));
    if let Some(findings) = witness.artifacts.iter().find_map(|artifact| artifact.findings.as_ref()) {
        stderr(&findings.stderr, text);
    }
}

fn place(sandboxed: Option<bool>) -> &'static str {
    match sandboxed {
        Some(true) => "; in the sandbox",
        Some(false) => "; in no sandbox",
        None => "",
    }
}

pub fn replayed(replayed: &Replayed, text: &mut Text) {
    let reading = &replayed.reading;
    let detail = in_brackets(reading.class.as_ref().or(reading.reason.as_ref()));
    let which = if replayed.reproduced { "the admitted reading" } else { "not the admitted reading" };
    lines(&format!("{}{detail}: {which}.", reading.outcome), text);
    if !detail.contains(&replayed.stderr) {
        stderr(&replayed.stderr, text);
    }
}

pub fn reproduced(reproduced: &Reproduced, text: &mut Text) {
    text.line(format_args!("{} of {:?}", reproduced.semantic_id, reproduced.property));
    text.field("case", &reproduced.case);
    replayed(&reproduced.replayed, text);
}

pub fn in_words(answer: &Answer) -> String {
    let control = match answer.reproduces_on_old_subject {
        Some(true) => "; the evaluator changed, and finds the violation in the old subject",
        Some(false) => "; the evaluator changed, and does not find the violation in the old subject",
        None => "",
    };
    format!("{}{}{control}", answer.outcome, in_brackets(answer.detail.as_ref()))
}

pub fn confirmation(confirmation: &Confirmation) -> String {
    let Confirmation { evaluator, outcome, detail, .. } = confirmation;
    let standing = if confirmation.confirmed { "confirms it" } else { "does not confirm it" };
    format!("the evaluator of {evaluator:.12} {standing}: {outcome}{}", in_brackets(detail.as_ref()))
}

fn in_brackets(detail: Option<&String>) -> String {
    detail.map(|detail| format!(" ({detail})")).unwrap_or_default()
}

/// Our own words, which may end in several lines from a program.
pub fn lines(words: &str, text: &mut Text) {
    let (first, rest) = words.split_once('\n').unwrap_or((words, ""));
    text.line(first);
    indented(rest, text);
}

fn stderr(end: &str, text: &mut Text) {
    if !end.is_empty() {
        text.line("The end of its standard error:");
        indented(end, text);
    }
}

/// The bar keeps a program's words from passing for ours.
fn indented(words: &str, text: &mut Text) {
    words.lines().for_each(|line| text.line(format_args!("    | {line}")));
}
