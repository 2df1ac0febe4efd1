use serde_json::{Value, json};

use super::{ROWS, first};
use crate::fog::{Episode, Fog, RebaseOutcome};

const EPISODES: usize = 10;

pub(super) fn section(fog: &Fog) -> Option<Value> {
    let shown = Vec::from_iter(fog.episodes().take(EPISODES).map(|(id, it)| episode(fog, id, it)));
    (!shown.is_empty()).then(|| json!({"total": fog.episodes().count(), "shown": shown}))
}

fn episode(fog: &Fog, id: &str, episode: &Episode) -> Value {
    let replans = Vec::from_iter(episode.rebases().iter().filter(|it| it.outcome == RebaseOutcome::ReplanRequired));
    let newest = episode.history().rev().take(ROWS).map(|(effect, ended)| {
        json!({
            "version": effect.version,
            "id": effect.effect_id,
            "kind": effect.kind,
            "summary": effect.summary,
            "worker": effect.worker_id,
            "admission": effect.admission_id,
            "authority": effect.authority,
            "seq": effect.seq,
            "ended": ended,
            "targets": first(5, effect.target_addresses.iter().map(|it| &it.element_id)),
            "evidence": first(5, effect.evidence_ids.iter().filter_map(|id| fog.evidence(id))),
        })
    });
    let replan = |it: &&crate::fog::Delivery| {
        let causes = first(5, it.effects.iter().chain(&it.withdrawn));
        json!({"worker": it.worker_id, "version": it.version, "seq": it.seq, "causes": causes})
    };
    json!({
        "id": id,
        "topology": episode.topology_ref(),
        "version": episode.version(),
        "in_force": episode.effects_at(episode.version()).count(),
        "rebases": episode.rebases().len(),
        "effects": {"total": episode.version(), "shown": Vec::from_iter(newest)},
        "replans": {"total": replans.len(), "shown": Vec::from_iter(replans.iter().rev().take(ROWS).map(replan))},
    })
}
