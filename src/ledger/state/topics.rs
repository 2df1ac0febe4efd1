//! The index of topics: for each, runs of sequence numbers that include all its transactions.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ledger::Subjects;
use crate::ledger::schema::record::TopicId;

/// A run stays within one block of this many bytes of transactions, so it holds little else.
const BLOCK: u64 = 64 << 10;
const RUNS_IN_A_LIST: u64 = 256;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct Topics {
    /// The size of all transactions so far.
    bytes: u64,
    latest: Subjects<TopicId, Latest>,
    /// The runs before the latest, in numbered lists.
    earlier: Subjects<(TopicId, u64), Vec<Range<u64>>>,
    /// A commit only adds to this, and [`settle`](Self::settle) does the rest for many at once.
    #[serde(skip)]
    unsettled: Vec<(TopicId, Run)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    block: u64,
    start: u64,
    end: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Latest {
    run: Run,
    earlier_runs: u64,
}

impl Topics {
    pub fn add(&mut self, seq: u64, bytes: usize, topics: &[TopicId]) {
        let block = self.bytes / BLOCK;
        self.bytes += bytes as u64;
        for &topic in topics {
            match self.unsettled.last_mut() {
                Some((last, run)) if *last == topic && run.block == block => run.end = seq + 1,
                _ => self.unsettled.push((topic, Run { block, start: seq, end: seq + 1 })),
            }
        }
    }

    /// Comes before saving. The outcome is the same however often it is called.
    pub fn settle(&mut self) {
        let mut unsettled = std::mem::take(&mut self.unsettled);
        unsettled.sort_unstable_by_key(|(topic, run)| (*topic, run.start));
        for of_one_topic in unsettled.chunk_by(|(one, _), (next, _)| one == next) {
            let [(topic, first), ..] = *of_one_topic else { continue };
            let mut latest = self.latest.get(&topic).copied().unwrap_or(Latest { run: first, earlier_runs: 0 });
            for &(_, run) in of_one_topic {
                if run.block == latest.run.block {
                    // A transaction that names a topic twice gives two runs with one start, in either order.
                    latest.run.end = latest.run.end.max(run.end);
                } else {
                    let list = (topic, latest.earlier_runs / RUNS_IN_A_LIST);
                    self.earlier.update(list, |runs| runs.push(latest.run.start..latest.run.end));
                    latest = Latest { run, earlier_runs: latest.earlier_runs + 1 };
                }
            }
            self.latest.insert(topic, latest);
        }
    }

    /// The settled runs of a topic, in order.
    pub fn runs_of(&self, topic: TopicId) -> Vec<Range<u64>> {
        let Some(latest) = self.latest.get(&topic) else { return Vec::new() };
        let lists =
            (0..latest.earlier_runs.div_ceil(RUNS_IN_A_LIST)).map_while(|list| self.earlier.get(&(topic, list)));
        lists.flatten().cloned().chain(std::iter::once(latest.run.start..latest.run.end)).collect()
    }
}
