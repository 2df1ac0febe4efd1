//! Counting the plans that an experiment could have been picked from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::claims::records::{Circumstances, Writer};
use crate::claims::{Manifest, Terms};
use crate::domain::digest_of;
use crate::ledger::Surroundings;
use crate::{Digest, Subjects};

const KIND: Domain = Domain::new("sealbook kind of plan");

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Rivals {
    plans: u64,
    /// Plans with no series are all in the one named "".
    series: Subjects<String, Series>,
    /// How many plans there are of each kind.
    kinds: Subjects<Digest, u64>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Series {
    plans: u64,
    /// Those that are open, and have no evidence.
    waiting: u64,
    /// The ledger's new histories, when the latest was committed.
    histories: u64,
}

/// One experiment's part in the counts.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    series: String,
    /// As it was just before this plan.
    before: Series,
    /// The plans that joined the series while this one waited. `None` while it still does.
    joined: Option<u64>,
    /// The plans with its subject and its ids.
    same_ids: Digest,
    /// In a named series: those there with its subject, and those of them with its ids too.
    in_series: Option<(Digest, Digest)>,
}

impl Rivals {
    pub fn entry_for(&self, manifest: &Manifest, terms: &Terms) -> Entry {
        // Salted ids never agree, so all private plans are taken to have the same.
        let ids = if terms.is_private() { Digest::default() } else { manifest.ids_digest() };
        let kind = |series: Option<&String>, ids: Option<Digest>| digest_of(&KIND, &(&terms.subject, series, ids));
        let series = terms.series.clone().unwrap_or_default();
        Entry {
            before: self.series.get(&series).copied().unwrap_or_default(),
            series,
            joined: None,
            same_ids: kind(None, Some(ids)),
            in_series: terms.series.as_ref().map(|name| (kind(Some(name), None), kind(Some(name), Some(ids)))),
        }
    }

    pub fn add(&mut self, entry: &Entry, now: Surroundings) {
        self.plans += 1;
        let Series { plans, waiting, .. } = entry.before;
        let series = Series { plans: plans + 1, waiting: waiting + 1, histories: now.new_histories };
        self.series.insert(entry.series.clone(), series);
        for kind in entry.in_series.into_iter().flat_map(<[_; 2]>::from).chain([entry.same_ids]) {
            self.kinds.update(kind, |plans| *plans += 1);
        }
    }

    /// For a plan that gets evidence, or is closed.
    pub fn stop_waiting(&mut self, entry: &mut Entry) {
        if entry.joined.is_none() {
            entry.joined = Some(self.joined_since(entry));
            self.series.update(entry.series.clone(), |series| series.waiting = series.waiting.saturating_sub(1));
        }
    }

    fn joined_since(&self, entry: &Entry) -> u64 {
        self.series.get(&entry.series).map_or(0, |now| now.plans.saturating_sub(entry.before.plans + 1))
    }

    pub fn circumstances(&self, entry: &Entry, written_by: BTreeSet<Writer>, now: Surroundings) -> Circumstances {
        let count = |kind| self.kinds.get(&kind).copied().unwrap_or_default();
        let with_other_ids = entry.in_series.map_or(0, |(all, same_ids)| count(all).saturating_sub(count(same_ids)));
        Circumstances {
            written_by,
            has_keys: now.has_keys,
            new_histories: now.new_histories.saturating_sub(entry.before.histories),
            earlier_in_series: entry.before.plans,
            planned_together: entry.before.waiting + entry.joined.unwrap_or_else(|| self.joined_since(entry)),
            same_subject: count(entry.same_ids).saturating_sub(1) + with_other_ids,
            in_other_series: self.plans.saturating_sub(entry.before.plans + 1 + self.joined_since(entry)),
            all_new_histories: now.new_histories,
        }
    }
}
