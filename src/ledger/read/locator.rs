//! Reading single transactions from all over the log, in microseconds each.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use wal_format::{Place, Records};

use super::Reader;
use crate::ledger::{cache, time};
use crate::wal::{Spot, Walk};

/// A spot that was passed is remembered about this often, in bytes.
const SPACING: u64 = 4 << 10;
const MOST_OPEN_SEGMENTS: usize = 64;

/// A transaction as it lies in the file. No checksum was checked, so its user must have one of its own.
pub(crate) struct Glimpse<'a> {
    pub time: SystemTime,
    pub authority: &'a str,
    pub records: Records<'a>,
}

pub(crate) struct Locator {
    reader: Reader,
    segments: Vec<u64>,
    open: HashMap<u64, OpenSegment>,
}

struct OpenSegment {
    walk: Walk,
    /// From `cache/`, in order.
    marked: Vec<Spot>,
    passed: BTreeMap<u64, Spot>,
}

impl Locator {
    pub fn new(reader: &Reader) -> Self {
        Self { reader: reader.clone(), segments: Vec::new(), open: HashMap::new() }
    }

    /// What `look` makes of transaction `seq`, which is durable. After `None`, an [`Entry`](super::Entry) tells what is wrong.
    pub fn look<T>(&mut self, seq: u64, look: impl Fn(Glimpse<'_>) -> Option<T>) -> Option<T> {
        self.look_in_listed(seq, &look).or_else(|| {
            self.segments = self.reader.files.segments().ok()?;
            self.open.remove(&self.segment_of(seq)?);
            self.look_in_listed(seq, &look)
        })
    }

    fn segment_of(&self, seq: u64) -> Option<u64> {
        self.segments.get(self.segments.partition_point(|&segment| segment <= seq).checked_sub(1)?).copied()
    }

    fn look_in_listed<T>(&mut self, seq: u64, look: impl Fn(Glimpse<'_>) -> Option<T>) -> Option<T> {
        let segment = self.segment_of(seq)?;
        let open = self.open_segment(segment)?;
        let from = open.nearest_to(seq).unwrap_or_else(|| Spot::before_batch(Place::start_of(segment), segment));
        let mut remembered = from.offset;
        let transaction = open.walk.to(from, seq, |spot| {
            if spot.offset.saturating_sub(remembered) >= SPACING {
                remembered = spot.offset;
                open.passed.insert(spot.seq, spot);
            }
        })?;
        let envelope = transaction.envelope;
        look(Glimpse {
            time: time::from_micros(envelope.time),
            authority: envelope.authority,
            records: transaction.records(),
        })
    }

    fn open_segment(&mut self, segment: u64) -> Option<&mut OpenSegment> {
        if !self.open.contains_key(&segment) {
            if self.open.len() >= MOST_OPEN_SEGMENTS {
                let any = *self.open.keys().next()?;
                self.open.remove(&any);
            }
            let Reader { files, options, .. } = &self.reader;
            let marked = if options.trust_cache { cache::marked_spots(files, segment) } else { Vec::new() };
            let walk = Walk::open(files, segment)?;
            self.open.insert(segment, OpenSegment { walk, marked, passed: BTreeMap::new() });
        }
        self.open.get_mut(&segment)
    }
}

impl OpenSegment {
    /// The last known spot that is not past transaction `seq`.
    fn nearest_to(&self, seq: u64) -> Option<Spot> {
        let marked = self.marked.partition_point(|spot| spot.seq <= seq).checked_sub(1);
        let marked = marked.and_then(|index| self.marked.get(index));
        let passed = self.passed.range(..=seq).next_back().map(|(_, spot)| spot);
        marked.into_iter().chain(passed).max_by_key(|spot| spot.seq).copied()
    }
}
