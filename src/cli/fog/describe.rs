//! FOG's answers, as text for people.

use std::fmt::Display;
use std::sync::Arc;

use crate::cli::output::{Text, count, list};
use crate::fog::ops::{EpisodeAt, Identities};
use crate::fog::world::Reminder;
use crate::fog::{Delivery, Effect, Evidence, EvidenceRef, Explanation, Ground, Patch, Rebase, Withdrawal};

pub fn patch(patch: &Patch, text: &mut Text) {
    let how_many = count((patch.effects.len() + patch.withdrawn.len()) as u64, "change");
    text.line(format_args!("{how_many} for {:?}, up to version {}.", patch.worker_id, patch.version));
    changes(&patch.effects, &patch.withdrawn, text);
}

pub fn rebase(worker: &str, rebase: &Rebase, text: &mut Text) {
    text.line(format_args!("{}: {worker:?} knows version {}.", rebase.outcome, rebase.version));
    changes(&rebase.effects, &rebase.withdrawn, text);
}

pub fn episode(episode: &EpisodeAt, text: &mut Text) {
    let how_many = count(episode.effects.len() as u64, "effect");
    text.line(format_args!("Version {} has {how_many} in force.", episode.version));
    for in_force in &episode.effects {
        effect(in_force, text);
    }
    for Delivery { seq, worker_id, effects, withdrawn, outcome, .. } in &episode.rebases {
        let ends = withdrawn.iter().map(|id| format!("the end of {id}"));
        let given = list(effects.iter().cloned().chain(ends));
        text.line(format_args!("Transaction {seq}: {worker_id:?} was given {given}: {outcome}"));
    }
}

pub fn explanation(element: &str, explanation: &Explanation, text: &mut Text) {
    let standing = if explanation.blocked { "blocked" } else { "not blocked" };
    text.line(format_args!("{element:?} is {standing}."));
    for ground in &explanation.effects {
        effect(&ground.effect, text);
        details(ground, text);
    }
}

pub fn identities(identities: &Identities, text: &mut Text) {
    for (id, revision) in &identities.revisions {
        text.field("revision", format_args!("{id} of {:?} in {:?}", revision.partition, revision.map));
    }
    for (id, manifest) in &identities.manifests {
        text.field("manifest", format_args!("{id} of {:?}", manifest.map));
    }
    for (episode, view) in &identities.views {
        text.field("view", format_args!("{episode:?} sees {}", list(&view.partitions)));
    }
}

pub fn reminders(heading: impl Display, entries: &[Arc<Reminder>], text: &mut Text) {
    text.line(format_args!("{heading}: {}", count(entries.len() as u64, "reminder")));
    for entry in entries {
        let Reminder { record_id, class, kind, episode_id, lifecycle, .. } = &**entry;
        let evidence = list(lifecycle.evidence.keys());
        text.line(format_args!("  {record_id:?}: {class} {kind}, from {episode_id:?}; evidence: {evidence}"));
    }
}

fn changes(effects: &[Arc<Effect>], withdrawn: &[Arc<Withdrawal>], text: &mut Text) {
    for in_force in effects {
        effect(in_force, text);
    }
    for end in withdrawn {
        text.line(format_args!("  v{} {:?} has ended: {} by {:?}", end.version, end.effect_id, end.cause, end.by));
    }
}

fn effect(effect: &Effect, text: &mut Text) {
    let Effect { version, kind, effect_id, worker_id, summary, .. } = effect;
    let targets = list(effect.target_addresses.iter().map(|target| &target.element_id));
    text.line(format_args!("  v{version} {effect_id:?}: {kind} on {targets}, from {worker_id:?}. {summary}"));
}

fn details(ground: &Ground, text: &mut Text) {
    let mut detail = |name: &str, value: String| text.line(format_args!("    {name:<11} {value}"));
    let Effect { scope, authority, admission_id, seq, dependency_effect_ids, .. } = &ground.effect;

    let lineage = list(&scope.checkpoint_lineage);
    let labels = list(&scope.context_labels);
    detail("applies in", format!("{}; lineage: {lineage}; labels: {labels}", scope.environment_fingerprint));
    detail("admitted", format!("by {authority:?} as {admission_id:?}, in transaction {seq}"));
    for id in dependency_effect_ids {
        detail("depends on", format!("{id:?}"));
    }
    if let Some(end) = &ground.ended {
        detail("ended", format!("at version {}: {} by {:?}", end.version, end.cause, end.by));
    }
    for Evidence { reference, material } in &ground.evidence {
        let EvidenceRef { evidence_id, producer, digest, .. } = reference;
        let retained = material.map(|material| format!(", retained as {material}")).unwrap_or_default();
        detail("evidence", format!("{evidence_id:?} from {producer:?}, {digest}{retained}"));
    }
}
