//! One index a segment: where its transactions lie, and which of them concern each topic.
//!
//! A file is a header and then sections, each with its own checksum, so that a lookup reads little.
//! Section 0 holds the marks, and the others the topics, spread by their hashes.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::{CHECKSUM, pack, save, unpack};
use crate::Result;
use crate::ledger::schema::catalog::Schema;
use crate::ledger::schema::record::TopicOf;
use crate::ledger::schema::topic::Topic;
use crate::storage::OpenFile;
use crate::wal::{Batch, CACHE, Cursor, Files, Scan};

/// A mark is set about this often, and the runs of a topic do not cross one.
const BLOCK: u64 = 64 << 10;
const TOPICS_PER_SECTION: usize = 512;

type Code = (u32, u8);
/// By the hash of a topic: sequence numbers that include all of its transactions.
type Runs = BTreeMap<u64, Vec<Range<u64>>>;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The start and end of the last batch that is covered. Its digest ties the index to all that came before.
    last: (Cursor, Cursor),
    /// The record types whose topics are indexed.
    codes: Vec<Code>,
    section_ends: Vec<u64>,
}

struct Index {
    file: OpenFile,
    header: Header,
    sections_start: u64,
}

fn name_of(segment: u64) -> String {
    format!("{CACHE}/{segment}.index")
}

fn hash_of((kind, version): Code, topic: &str) -> u64 {
    let digest = CHECKSUM.hash_parts(&[&kind.to_le_bytes(), &[version], topic.as_bytes()]);
    u64::from_le_bytes(digest.as_bytes().first_chunk().copied().unwrap_or_default())
}

fn section_context(end: Cursor, section: usize) -> Vec<u8> {
    [end.tip.digest.as_bytes().as_slice(), &(section as u64).to_le_bytes()].concat()
}

impl Index {
    fn open(files: &Files, segment: u64) -> Option<Self> {
        let file = files.dir.open_if_present(&name_of(segment)).ok()??;
        let len = u32::from_le_bytes(file.read(0, 4).ok()?.try_into().ok()?);
        let header: Header = unpack(&segment.to_le_bytes(), &file.read(4, len as usize).ok()?)?;
        let (start, end) = header.last;
        files.has_batch(start, end).ok()?.then_some(Self { file, header, sections_start: 4 + u64::from(len) })
    }

    fn end(&self) -> Cursor {
        self.header.last.1
    }

    fn section<T: DeserializeOwned>(&self, number: usize) -> Option<T> {
        let ends = &self.header.section_ends;
        let start = number.checked_sub(1).map_or(Some(&0), |previous| ends.get(previous))?;
        let len = usize::try_from(ends.get(number)?.checked_sub(*start)?).ok()?;
        let bytes = self.file.read(self.sections_start.checked_add(*start)?, len).ok()?;
        unpack(&section_context(self.end(), number), &bytes)
    }

    fn runs_of(&self, topic: &Topic) -> Option<Vec<Range<u64>>> {
        if !self.header.codes.contains(&topic.code) {
            return None;
        }
        let hash = hash_of(topic.code, &topic.name);
        let section = hash.checked_rem(self.header.section_ends.len().checked_sub(1)? as u64)?;
        Some(self.section::<Runs>(1 + section as usize)?.remove(&hash).unwrap_or_default())
    }

    fn contents(&self) -> Option<Contents> {
        let sections = (1..self.header.section_ends.len()).map(|number| self.section::<Runs>(number));
        let runs = sections.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        Some(Contents { marks: self.section(0)?, runs, last: Some(self.header.last) })
    }
}

#[derive(Default)]
struct Contents {
    marks: Vec<Cursor>,
    runs: Runs,
    last: Option<(Cursor, Cursor)>,
}

impl Contents {
    fn cover(&mut self, start: Cursor, end: Cursor) {
        if self.marks.last().is_none_or(|mark| start.place.offset >= mark.place.offset + BLOCK) {
            self.marks.push(start);
        }
        self.last = Some((start, end));
    }

    fn add(&mut self, batch: &Batch, topics: &BTreeMap<Code, TopicOf>) {
        self.cover(batch.start, batch.end());
        let block_start = self.marks.last().map_or(0, |mark| mark.tip.next_seq);
        for stored in batch.transactions() {
            let seq = stored.before.next_seq;
            for record in stored.view.records() {
                let code = (record.kind, record.version);
                let Some(topic) = topics.get(&code).and_then(|of| of(record.payload)) else { continue };
                let runs = self.runs.entry(hash_of(code, &topic)).or_default();
                match runs.last_mut() {
                    Some(run) if run.start >= block_start => run.end = seq + 1,
                    _ => runs.push(seq..seq + 1),
                }
            }
        }
    }

    fn save(self, files: &Files, codes: Vec<Code>) -> Result<()> {
        let Some(last @ (_, end)) = self.last else { return Ok(()) };
        let mut sections = vec![Runs::new(); self.runs.len() / TOPICS_PER_SECTION + 1];
        for (hash, runs) in self.runs {
            let number = (hash % sections.len() as u64) as usize;
            if let Some(section) = sections.get_mut(number) {
                section.insert(hash, runs);
            }
        }
        let mut body = Vec::new();
        pack(&section_context(end, 0), &self.marks, &mut body)?;
        let mut section_ends = vec![body.len() as u64];
        for section in sections {
            pack(&section_context(end, section_ends.len()), &section, &mut body)?;
            section_ends.push(body.len() as u64);
        }
        let mut header = Vec::new();
        pack(&end.place.segment.to_le_bytes(), &Header { last, codes, section_ends }, &mut header)?;
        let len = (header.len() as u32).to_le_bytes();
        save(files, &name_of(end.place.segment), &[len.as_slice(), &header, &body].concat())
    }
}

/// Brings the indexes up to `end`, which is durable. It starts at the segment that holds `since`.
pub(super) fn refresh(schema: &Schema, files: &Files, since: u64, end: Cursor) -> Result<()> {
    let topics = BTreeMap::from_iter(schema.records().filter_map(|(_, record)| Some((record.code(), record.topic?))));
    let segments = Vec::from_iter(files.segments()?.into_iter().filter(|&segment| segment <= end.place.segment));
    // A bad section is not seen from the header, so each refresh reads one index whole, picked by chance.
    let chance = hash_of((0, 0), &end.tip.digest.to_string()) as usize;
    let probed = segments.get(chance % segments.len().max(1)).copied();
    let ends = segments.iter().skip(1).chain([&end.tip.next_seq]);
    for (&segment, &until) in segments.iter().zip(ends) {
        let is_probed = Some(segment) == probed;
        if until <= since && !is_probed {
            continue;
        }
        let has_every_topic = |index: &Index| topics.keys().all(|code| index.header.codes.contains(code));
        let index = Index::open(files, segment).filter(has_every_topic);
        let is_complete = index.as_ref().is_some_and(|index| index.end().tip.next_seq >= until);
        if is_complete && !is_probed {
            continue;
        }
        match index.and_then(|index| index.contents()) {
            Some(_) if is_complete => {}
            contents => extend(files, contents.unwrap_or_default(), segment..until, &topics)?,
        }
    }
    Ok(())
}

/// Adds to `contents` what it lacks of the segment that holds `transactions`, and saves it.
fn extend(
    files: &Files,
    mut contents: Contents,
    transactions: Range<u64>,
    topics: &BTreeMap<Code, TopicOf>,
) -> Result<()> {
    let start = match contents.last {
        Some((_, end)) => Some(end),
        None => files.start_of(transactions.start)?,
    };
    let Some(start) = start else { return Ok(()) };
    if topics.is_empty() {
        files.each_batch(start, transactions.end, |start, end| contents.cover(start, end))?;
    } else {
        let mut scan = Scan::new(files, start)?;
        while scan.cursor().tip.next_seq < transactions.end
            && let Some(batch) = scan.next()?
        {
            contents.add(&batch, topics);
        }
    }
    contents.save(files, topics.keys().copied().collect())
}

/// The start of a batch in `segment`, a little before transaction `seq`.
pub(in crate::ledger) fn mark_before(files: &Files, segment: u64, seq: u64) -> Option<Cursor> {
    let marks: Vec<Cursor> = Index::open(files, segment)?.section(0)?;
    let mark = marks.into_iter().rfind(|mark| mark.tip.next_seq <= seq)?;
    files.starts_batch(mark).ok()?.then_some(mark)
}

/// Steps over the parts of the log that the indexes rule out for a topic.
#[derive(Default)]
pub(in crate::ledger) struct TopicSearch {
    segments: Option<Vec<u64>>,
    /// Where to look in the present segment, last first. What no index covers is the last run.
    runs: Vec<Range<u64>>,
}

impl TopicSearch {
    /// The first sequence number from `seq` on that may concern the topic.
    pub fn next(&mut self, files: &Files, topic: &Topic, mut seq: u64) -> Result<u64> {
        let segments = match &self.segments {
            Some(listed) => listed,
            None => self.segments.insert(files.segments()?),
        };
        loop {
            while self.runs.pop_if(|run| run.end <= seq).is_some() {}
            match self.runs.last() {
                Some(run) if run.is_empty() => seq = run.end,
                Some(run) => return Ok(run.start.max(seq)),
                None => {
                    let following = segments.partition_point(|&segment| segment <= seq);
                    let Some(&segment) = segments.get(following.wrapping_sub(1)) else { return Ok(seq) };
                    let indexed = Index::open(files, segment)
                        .and_then(|index| Some((index.runs_of(topic)?, index.end().tip.next_seq)));
                    let (runs, covered) = indexed.unwrap_or((Vec::new(), segment));
                    let end = segments.get(following).copied().unwrap_or(u64::MAX);
                    self.runs = std::iter::once(covered..end).chain(runs.into_iter().rev()).collect();
                }
            }
        }
    }
}
