use std::ops::Range;

use super::snapshot::{Cache, Snapshot};
use crate::ledger::schema::record::topic_id;
use crate::ledger::schema::topic::Topic;
use crate::storage::Access;
use crate::wal::Scan;

/// Steps over the parts of the log that the snapshot's index rules out for some topics.
pub(in crate::ledger) struct TopicSearch {
    /// Where to look, last first. What the index does not cover is the last run.
    runs: Vec<Range<u64>>,
}

impl TopicSearch {
    /// With no index to trust, it rules nothing out.
    pub fn new(cache: &Cache, wanted: &[Topic]) -> Self {
        let (mut runs, covered) = indexed_runs(cache, wanted).unwrap_or_default();
        runs.sort_by_key(|run| run.start);
        runs.push(covered..u64::MAX);
        runs.reverse();
        Self { runs }
    }

    /// The first sequence number from `seq` on that may concern one of them.
    pub fn next(&mut self, seq: u64) -> u64 {
        while self.runs.pop_if(|run| run.end <= seq).is_some() {}
        self.runs.last().map_or(seq, |run| run.start.max(seq))
    }
}

/// The topics' runs, and how many transactions they are of.
fn indexed_runs(cache: &Cache, wanted: &[Topic]) -> Option<(Vec<Range<u64>>, u64)> {
    let schema = &cache.options.schema;
    for topic in wanted {
        schema.by_code.get(&topic.code)?.topic?;
    }
    let Snapshot { saved, from, .. } = cache.trusted(Access::Read)?;
    // A record's bytes can look like a batch with a voucher. The chain from there would not reach the end of the log.
    let mut rest = Scan::new(&cache.files, from).ok()?;
    while rest.next().ok()?.is_some() {}
    let topics = saved.topics(schema)?;
    let has_unread_records = wanted.iter().any(|topic| !topics.runs_of(topic_id(topic.code, None)).is_empty());
    let runs = wanted.iter().flat_map(|topic| topics.runs_of(topic_id(topic.code, Some(&topic.name)))).collect();
    (!has_unread_records && saved.source.check().is_ok()).then_some((runs, saved.tip.next_seq))
}
