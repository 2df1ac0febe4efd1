//! The bytes of one file, as runs that lie in memory or in pieces.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::RwLock;

use crate::Digest;

/// A file keeps its contents whatever becomes of its name, as on a disk.
pub(super) type Shared = Arc<RwLock<Contents>>;

/// Bytes that no run covers are zeros.
#[derive(Clone, Default)]
pub(super) struct Contents {
    /// By where they start. None overlaps another.
    runs: BTreeMap<u64, Run>,
    len: u64,
}

#[derive(Clone)]
pub(super) enum Run {
    InMemory(Bytes),
    InPiece { digest: Digest, offset: u64, len: u64 },
}

impl Run {
    pub fn len(&self) -> u64 {
        match self {
            Self::InMemory(bytes) => bytes.len() as u64,
            Self::InPiece { len, .. } => *len,
        }
    }

    fn part(&self, Range { start, end }: Range<u64>) -> Self {
        match self {
            Self::InMemory(bytes) => Self::InMemory(bytes.slice(start as usize..end as usize)),
            Self::InPiece { digest, offset, .. } => {
                Self::InPiece { digest: *digest, offset: offset.saturating_add(start), len: end - start }
            }
        }
    }
}

impl Contents {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn shared(self) -> Shared {
        Arc::new(RwLock::new(self))
    }

    pub fn write(&mut self, offset: u64, run: Run) {
        let end = offset.saturating_add(run.len());
        if offset < end {
            self.clear(offset..end);
            self.runs.insert(offset, run.part(0..end - offset));
            self.len = self.len.max(end);
        }
    }

    pub fn set_len(&mut self, len: u64) {
        self.clear(len..u64::MAX);
        self.len = len;
    }

    /// The runs within `range`, cut to fit it, each after where it starts.
    pub fn runs_in(&self, range: Range<u64>) -> Vec<(u64, Run)> {
        let cut = |(&start, run): (&u64, &Run)| {
            let from = range.start.max(start);
            (from, run.part(from - start..range.end.min(start + run.len()) - start))
        };
        self.touching(range.clone()).map(cut).collect()
    }

    fn touching(&self, range: Range<u64>) -> impl Iterator<Item = (&u64, &Run)> {
        let first = self.runs.range(..=range.start).next_back().map_or(0, |(start, _)| *start);
        let overlaps = move |(start, run): &(&u64, &Run)| range.start.max(**start) < range.end.min(**start + run.len());
        self.runs.range(first..range.end.max(first)).filter(overlaps)
    }

    fn clear(&mut self, range: Range<u64>) {
        for (start, run) in Vec::from_iter(self.touching(range.clone()).map(|(start, run)| (*start, run.clone()))) {
            self.runs.remove(&start);
            if start < range.start {
                self.runs.insert(start, run.part(0..range.start - start));
            }
            if start + run.len() > range.end {
                self.runs.insert(range.end, run.part(range.end - start..run.len()));
            }
        }
    }
}
