//! What the log says of itself, gathered while it is verified.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};

use super::{Attention, ROWS, first};
use crate::ledger::FIRST_DOMAIN_KIND;
use crate::proof::Audit;
use crate::wal::{Batch, Stored, segment_path};
use crate::{Entry, Options, State};

/// Transaction kinds of the ledger's own.
const OPEN_WRITER: u32 = 2;
const STORE_MATERIAL: u32 = 6;
const OWN: std::ops::Range<u32> = 1..FIRST_DOMAIN_KIND;

pub(super) struct Survey<'a> {
    options: &'a Options,
    /// The last of the new segments and writer epochs, of which there may be millions.
    routine: VecDeque<(u64, Routine)>,
    /// Every other event, up to a limit.
    notable: VecDeque<(u64, Value)>,
    /// How many of either were dropped.
    left_out: u64,
    segments: u64,
    records: BTreeMap<u32, u64>,
    /// By kind: the capability and the name.
    names: BTreeMap<u64, (Value, Value)>,
    losses: Vec<(u64, Value)>,
}

enum Routine {
    Segment(i64),
    Writer(i64, u64),
}

impl<'a> Survey<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (routine, notable, left_out, segments, records, names, losses) = Default::default();
        Self { options, routine, notable, left_out, segments, records, names, losses }
    }

    pub fn take(&mut self, batch: &Batch) {
        for stored in batch.transactions() {
            let (seq, envelope) = (stored.before.next_seq, stored.view.envelope);
            if seq == stored.place.segment {
                self.segments += 1;
                self.routine.extend((seq > 0).then_some((seq, Routine::Segment(envelope.time))));
            }
            stored.view.records().for_each(|record| *self.records.entry(record.kind).or_default() += 1);
            if envelope.kind == OPEN_WRITER {
                self.routine.push_back((seq, Routine::Writer(envelope.time, self.count_of(OPEN_WRITER))));
            }
            let is_routine =
                envelope.kind == STORE_MATERIAL || (envelope.kind == OPEN_WRITER && stored.view.records().count() == 1);
            if OWN.contains(&envelope.kind) && !is_routine {
                self.note(&stored);
            }
        }
        self.left_out += self.routine.drain(..self.routine.len().saturating_sub(ROWS / 2)).count() as u64;
        // The creation stays.
        while self.notable.len() > 3 * ROWS {
            self.notable.remove(1);
            self.left_out += 1;
        }
    }

    fn count_of(&self, kind: u32) -> u64 {
        self.records.get(&kind).copied().unwrap_or_default()
    }

    fn note(&mut self, stored: &Stored<'_>) {
        let seq = stored.before.next_seq;
        let Some(entry) = Entry::import(self.options, seq, &stored.export()) else { return };
        for record in entry.records().filter(|record| record.kind() != OPEN_WRITER) {
            let data: Value = record.to_json().and_then(|json| json.parse().ok()).unwrap_or_default();
            let declared =
                data.get("capabilities").and_then(Value::as_array).into_iter().flatten().chain(data.get("capability"));
            for capability in declared {
                let records = capability.get("records").and_then(Value::as_array).into_iter().flatten();
                let owner = capability.pointer("/id/name").cloned().unwrap_or_default();
                self.names.extend(
                    records
                        .filter_map(|it| Some((it.get("kind")?.as_u64()?, (owner.clone(), it.get("name")?.clone())))),
                );
            }
            self.losses.extend((record.name() == "history_started").then(|| (seq, data.clone())));
            let time = time(stored.view.envelope.time);
            self.notable.push_back((seq, json!({"seq": seq, "time": time, "type": record.name(), "data": data})));
        }
    }

    fn timeline(&self) -> Value {
        let routine = self.routine.iter().map(|(seq, event)| match event {
            Routine::Segment(at) => {
                (*seq, json!({"seq": seq, "time": time(*at), "type": "segment", "data": {"file": segment_path(*seq)}}))
            }
            Routine::Writer(at, epoch) => {
                (*seq, json!({"seq": seq, "time": time(*at), "type": "writer", "data": {"epoch": epoch}}))
            }
        });
        let mut timeline = Vec::from_iter(routine.chain(self.notable.iter().cloned()));
        timeline.sort_by_key(|(seq, _)| *seq);
        let shown = Vec::from_iter(timeline.into_iter().map(|(_, event)| event));
        json!({"total": shown.len() as u64 + self.left_out, "shown": shown})
    }

    pub fn section(self, audit: &Audit, state: Option<&State>, attention: &mut Attention) -> Value {
        let found = &audit.verification;
        found.findings.iter().take(10).for_each(|finding| attention.add("findings", &finding.file, &finding.message));
        for (seq, data) in &self.losses {
            let [cause, lost] = ["cause", "lost"].map(|key| data.get(key).cloned().unwrap_or_default());
            let cause = cause.as_str().unwrap_or_default();
            attention.add(
                "timeline",
                format!("Transaction {seq}"),
                format_args!("a {cause} started a new history, with {lost} known to be lost"),
            );
        }
        found
            .uninterpreted
            .iter()
            .for_each(|id| attention.add("records", id.to_string(), "these records were not interpreted"));

        let records = self.names.iter().filter_map(|(&kind, (capability, name))| {
            let is_known = state.is_some() && found.uninterpreted.iter().all(|id| *capability != id.name);
            let count = self.records.get(&(kind as u32))?;
            Some(json!({"capability": capability, "name": name, "count": count, "known": is_known}))
        });
        let keys = BTreeMap::from_iter(state.iter().flat_map(|state| state.authorities()));
        let authorities = audit
            .written_by
            .iter()
            .map(|it| json!({"use": it, "bound": keys.contains_key(&*it.name), "key": keys.get(&*it.name)}));
        let material = || state.iter().flat_map(|state| state.all_material());
        let unavailable = BTreeSet::from_iter(&found.unavailable);
        let gone = material().filter(|it| it.forgotten || unavailable.contains(&it.digest));
        json!({
            "status": found.status,
            "transactions": found.transactions,
            "digest": found.digest,
            "replayed": state.is_some(),
            "origin": state.map(State::origin),
            "writer_epochs": self.count_of(OPEN_WRITER),
            "segments": self.segments,
            "checkpoint": audit.held_checkpoint,
            "root_key": state.and_then(State::first_root_key).filter(|_| audit.written_by.iter().any(|it| it.verified)),
            "recomputed": audit.recomputed,
            "verified": first(ROWS, &audit.signature_verified),
            "asserted": audit.asserted,
            "findings": first(ROWS, &found.findings),
            "timeline": self.timeline(),
            "records": first(2 * ROWS, records),
            "authorities": first(ROWS, authorities),
            "material": material().count(),
            "gone": first(ROWS, gone),
        })
    }
}

fn time(micros: i64) -> Option<String> {
    jiff::Timestamp::from_microsecond(micros).ok().map(|time| time.strftime("%Y-%m-%d %H:%M:%S").to_string())
}
