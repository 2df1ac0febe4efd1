//! The index of topics: for each, runs of sequence numbers that include all its transactions.

use std::collections::HashMap;
use std::ops::Range;

use foldhash::fast::RandomState;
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
    unsettled: HashMap<TopicId, Vec<Run>, RandomState>,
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
            let runs = self.unsettled.entry(topic).or_insert_with(|| Vec::with_capacity(1));
            match runs.last_mut() {
                Some(run) if run.block == block => run.end = seq + 1,
                _ => runs.push(Run { block, start: seq, end: seq + 1 }),
            }
        }
    }

    /// Comes before saving. The outcome is the same however often it is called.
    pub fn settle(&mut self) {
        for (topic, mut runs) in std::mem::take(&mut self.unsettled) {
            let mut earlier_runs = 0;
            if let Some(latest) = self.latest.get(&topic) {
                earlier_runs = latest.earlier_runs;
                match runs.first_mut() {
                    Some(first) if first.block == latest.run.block => first.start = latest.run.start,
                    _ => runs.insert(0, latest.run),
                }
            }
            let Some((&run, mut ended)) = runs.split_last() else { continue };
            while !ended.is_empty() {
                let room = (RUNS_IN_A_LIST - earlier_runs % RUNS_IN_A_LIST) as usize;
                let share = ended.split_off(..room.min(ended.len())).unwrap_or_default();
                let list = (topic, earlier_runs / RUNS_IN_A_LIST);
                self.earlier.update(list, |list| list.extend(share.iter().map(|run| run.start..run.end)));
                earlier_runs += share.len() as u64;
            }
            self.latest.insert(topic, Latest { run, earlier_runs });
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
