use std::ops::Range;

use super::snapshot::{Cache, Snapshot};
use crate::ledger::schema::record::topic_id;
use crate::ledger::schema::topic::Topic;
use crate::storage::Access;
use crate::wal::Scan;

/// Steps over the parts of the log that the snapshot's index rules out for a topic.
pub(in crate::ledger) struct TopicSearch {
    /// Where to look, last first. What the index does not cover is the last run.
    runs: Vec<Range<u64>>,
}

impl TopicSearch {
    /// With no index to trust, it rules nothing out.
    pub fn new(cache: &Cache, topic: &Topic) -> Self {
        let (mut runs, covered) = indexed_runs(cache, topic).unwrap_or_default();
        runs.push(covered..u64::MAX);
        runs.reverse();
        Self { runs }
    }

    /// The first sequence number from `seq` on that may concern the topic.
    pub fn next(&mut self, seq: u64) -> u64 {
        while self.runs.pop_if(|run| run.end <= seq).is_some() {}
        self.runs.last().map_or(seq, |run| run.start.max(seq))
    }
}

/// The topic's runs, and how many transactions they are of.
fn indexed_runs(cache: &Cache, topic: &Topic) -> Option<(Vec<Range<u64>>, u64)> {
    let schema = &cache.options.schema;
    schema.by_code.get(&topic.code)?.topic?;
    let Snapshot { saved, from, .. } = cache.trusted(Access::Read)?;
    // A record's bytes can look like a batch with a voucher. The chain from there would not reach the end of the log.
    let mut rest = Scan::new(&cache.files, from).ok()?;
    while rest.next().ok()?.is_some() {}
    let topics = saved.topics(schema)?;
    let has_unread_records = !topics.runs_of(topic_id(topic.code, None)).is_empty();
    let runs = topics.runs_of(topic_id(topic.code, Some(&topic.name)));
    (!has_unread_records && saved.source.check().is_ok()).then_some((runs, saved.tip.next_seq))
}
