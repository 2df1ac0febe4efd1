//! What the gate names without blocking, because it could be innocent.

use std::collections::BTreeSet;

use super::state::Succession;
use super::{Control, Instance, Outcome, Reapplication, Reapplied, Witnesses};
use crate::text::{count, quoted, some_of};
use crate::{Caveat, Digest};

/// How many of a witness's earlier tries are spelt out.
const LAST_TRIES: usize = 10;

impl Witnesses {
    pub(super) fn caveats_of_release(&self, released: &[(Digest, &Instance)]) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        for &(id, instance) in released {
            if let Some(newest) = self.newest(&instance.name).filter(|&newest| newest != id) {
                let words = format!("{id:.12} is named, but {newest:.12} was installed after it as the property");
                caveats.push(Caveat::new("older_instance", words).naming(quoted(&instance.name)));
            }
        }
        let open = self.open_proposals();
        let (unfinished, pending): (Vec<_>, Vec<_>) =
            open.iter().map(|(_, proposed)| *proposed).partition(|proposed| {
                proposed.unadmitted.as_ref().is_some_and(|unadmitted| unadmitted.outcome != Outcome::HoldsForCase)
            });
        for (code, proposals, words) in [
            ("pending_proposals", pending, "with no recorded outcome"),
            ("obstructed_campaigns", unfinished, "that met an obstruction or a runtime fault"),
        ] {
            let instances = proposals.iter().filter_map(|proposed| self.instance(proposed.instance).ok());
            let properties = BTreeSet::from_iter(instances.map(|instance| &instance.name));
            if !properties.is_empty() {
                let words =
                    format!("`witness list` shows {} {words}, against", count(proposals.len() as u64, "proposal"));
                caveats.push(Caveat::new(code, words).naming(some_of(properties)));
            }
        }
        caveats
    }
}

/// `latest` is the reapplication that cleared the witness.
pub(super) fn of_clear_line(
    id: Digest,
    &Succession { witness, old, new }: &Succession<'_>,
    latest: &Reapplication,
) -> Vec<Caveat> {
    let caveat = |code, words: &str| Caveat::new(code, format!("{id:.12} {words}"));
    let mut caveats = Vec::new();
    let tries = Vec::from_iter(witness.reapplications.iter().filter_map(failed_try));
    if !tries.is_empty() {
        let last = tries.split_at(tries.len().saturating_sub(LAST_TRIES)).1.join(", ");
        let times = count(tries.len() as u64, "other reapplication");
        caveats.push(caveat("earlier_tries", &format!("was not cleared by {times}, most lately {last}")));
    }
    if old.has_evaluator_in_subject() {
        let words = "has its evaluator among its subject files, so a change to that passes for a fix; changed";
        caveats.push(caveat("evaluator_is_subject", words).naming(some_of(new.files_changed_since(old))));
    }
    if new.changes_evaluator_of(old) {
        caveats.push(caveat(
            "evaluator_changed",
            "was cleared by a changed evaluator, which does find it in the old subject",
        ));
    }
    if let Some(program) = new.program.as_ref().filter(|program| !program.pass_env.is_empty()) {
        let words = "was cleared by an evaluator that inherits variables whose values are not recorded";
        caveats.push(caveat("inherited_variables", words).naming(some_of(&program.pass_env)));
    }
    let Some(trial) = latest.trial else {
        caveats.push(caveat(
            "no_trial",
            "was cleared under witness/1, which does not record that its other cases were tried",
        ));
        return caveats;
    };
    if trial.unjudged > 0 {
        let cases = count(trial.unjudged.into(), "other case");
        caveats.push(caveat(
            "unjudged_cases",
            &format!("has {cases} that met another violation or an obstruction, which may hide it"),
        ));
    }
    caveats.extend(match trial.control {
        Control::Found => None,
        Control::NotFound => Some(caveat(
            "old_subject_holds",
            "is no longer found in its old subject either, so the fix is not what cleared it",
        )),
        Control::HiddenByAddedFiles => {
            Some(caveat("hidden_by_added_files", "is cleared by the added subject files alone"))
        }
        Control::NotRun => {
            Some(caveat("old_subject_not_run", "could not be tried on its old subject, which is not at hand"))
        }
    });
    caveats
}

fn failed_try(reapplication: &Reapplication) -> Option<String> {
    let successor = reapplication.successor;
    match &reapplication.answer {
        None => Some(format!("{successor:.12} unfinished")),
        Some(answer) if answer.outcome == Reapplied::NoLongerFalsifies => None,
        Some(answer) => Some(format!("{successor:.12} {}", answer.outcome)),
    }
}
