//! Saving a state as pages, and loading it from them.
//!
//! The top page holds the tip and names one page for each *part*: the topics, the retry keys, and each reducer.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::payload::{self, PayloadError};
use wal_format::{Digest, Tip};

use super::purpose::Purpose;
use super::topics::Topics;
use crate::ledger::State;
use crate::ledger::paging::{self, Address, Loading, Page, PageFile, Rebuild, Source};
use crate::ledger::panics::{catching_panics, unless_it_panics};
use crate::ledger::schema::catalog::{REGISTRY, Schema};
use crate::{Error, Result};

/// A scratch file is copied, to be rid of pages that are no longer used, only once it has grown by this much.
const SCRATCH_SLACK: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Top {
    tip: Tip,
    /// In the order of [`Part::all`].
    parts: Vec<Digest>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Topics,
    RetryKeys,
    Reducer(usize),
}

impl Part {
    fn all(schema: &Schema) -> impl Iterator<Item = Self> + use<> {
        [Self::Topics, Self::RetryKeys].into_iter().chain((0..schema.reducers.len()).map(Self::Reducer))
    }
}

/// A state, as pages.
#[derive(Clone)]
pub(in crate::ledger) struct Saved {
    pub source: Arc<Source>,
    pub top: Address,
    pub tip: Tip,
}

/// What a save cost, in bytes, beyond writing what was new.
#[derive(Clone, Copy, Default)]
pub(in crate::ledger) struct Overhead {
    /// Those that every save writes, however little has changed.
    pub each_time: u64,
    /// Those that were loaded and then written again, as when a million streams are written at random.
    pub rewritten: u64,
}

impl Overhead {
    /// How much log it takes to make another such save worth its cost.
    #[inline]
    pub fn log_to_pay_for_it(self) -> u64 {
        4 * self.each_time + 16 * self.rewritten
    }
}

impl Saved {
    /// The address of each part, if the top page is there and is of this tip.
    fn parts(&self, schema: &Schema) -> Option<Vec<(Part, Address)>> {
        let page = self.source.file.get(self.top)?;
        let top = payload::decode::<Top>(&page.content).ok().filter(|top| top.tip == self.tip)?;
        let addresses = top.parts.iter().map(|digest| page.link_to(*digest));
        (top.parts.len() == Part::all(schema).count()).then(|| Part::all(schema).zip(addresses).collect())
    }

    /// The state, and the size of its parts' own pages. `None` if one of those is bad.
    pub fn load(&self, schema: &Arc<Schema>, purpose: Purpose) -> Option<(State, u64)> {
        let mut state = State::empty(schema, purpose);
        let mut bytes = 0;
        for (part, address) in self.parts(schema)? {
            if part != Part::Topics || purpose == Purpose::Writing {
                let is_eager = purpose == Purpose::Keeping && part != Part::RetryKeys;
                let loading = Loading { source: self.source.clone(), is_eager };
                state.load_part(part, self.source.file.get(address)?, &loading)?;
                bytes += address.len;
            }
        }
        state.tip = self.tip;
        state.source = self.source.clone();
        state.refresh_epoch();
        Some((state, bytes))
    }

    /// The index of topics alone.
    pub fn topics(&self, schema: &Schema) -> Option<Topics> {
        let (_, address) = self.parts(schema)?.into_iter().find(|(part, _)| *part == Part::Topics)?;
        let loading = Loading { source: self.source.clone(), is_eager: false };
        loading.decode(self.source.file.get(address)?, |bytes| payload::decode(bytes)).ok()
    }

    /// The same state in another file, which holds nothing else.
    pub fn copy_to(&self, file: PageFile, rebuild: Option<Rebuild>) -> Result<Self> {
        let top = self.source.copy(self.top, &file)?;
        Ok(Self { source: Source::new(Arc::new(file), rebuild), top, tip: self.tip })
    }
}

impl State {
    pub(in crate::ledger) fn can_be_saved(&self) -> bool {
        self.topics.is_some()
    }

    pub(in crate::ledger) fn stop_saving(&mut self) {
        self.topics = None;
    }

    /// Adds the pages that have changed to the state's own file.
    pub(in crate::ledger) fn save(&mut self) -> Result<(Saved, Overhead)> {
        let before = self.source.file.len();
        let parts = catching_panics(|| {
            let topics = self.topics.as_mut().ok_or_else(|| Error::invalid("the state was loaded only to be read"))?;
            topics.settle();
            let save = |part| paging::save(&self.source, |out| self.encode_part(part, out));
            let parts: Result<Vec<_>, _> = Part::all(&self.epoch.schema).map(save).collect();
            parts.map_err(|cause| Error::invalid(format_args!("a reducer's state cannot be serialised: {cause}")))
        })?;
        self.check_loaded()?;
        let each_time = parts.iter().map(|address| address.len).sum();
        let mut content = Vec::new();
        let top = Top { tip: self.tip, parts: parts.iter().map(|address| address.digest).collect() };
        payload::encode(&top, &mut content).map_err(Error::invalid)?;
        let top = self.source.file.add(&Page::new(content, parts));
        // What was read before this save, no later open has to read.
        self.source.take_read();
        let rewritten = self.source.take_changed().min(self.source.file.len() - before);
        Ok((Saved { source: self.source.clone(), top, tip: self.tip }, Overhead { each_time, rewritten }))
    }

    /// Drops every subject from memory, to be loaded from `saved`, which is this same state. On `None` nothing has changed.
    pub(in crate::ledger) fn rest_on(&mut self, saved: &Saved) -> Option<()> {
        let schema = self.epoch.schema.clone();
        let loading = Loading { source: saved.source.clone(), is_eager: false };
        let mut unloaded = Self::empty(&schema, Purpose::Writing);
        let mut replaced = Vec::new();
        for (part, address) in saved.parts(&schema)? {
            let page = saved.source.file.get(address)?;
            // A part that is all in one page has nothing to drop, and so never depends on being read back.
            if !page.links.is_empty() {
                unloaded.load_part(part, page, &loading)?;
                replaced.push(part);
            }
        }
        for part in replaced {
            self.swap_part(part, &mut unloaded);
        }
        self.source = saved.source.clone();
        Some(())
    }

    /// Keeps memory and the file of pages small, for a state that was just saved.
    pub(in crate::ledger) fn lighten(&mut self, saved: &Saved, rebuild: Option<Rebuild>) {
        let source = &saved.source;
        let is_untidy = source.was_rebuilt() || source.file.is_worth_copying(SCRATCH_SLACK.max(source.file.tidy_len()));
        if is_untidy {
            // If this fails, the state stays in memory.
            let _ = saved.copy_to(PageFile::scratch(), rebuild).map(|copied| self.rest_on(&copied));
        } else if source.is_heavy() {
            self.unload(saved, rebuild);
        }
    }

    /// Drops every subject from memory, if it can, for a state that was just saved. The pages stay where they are.
    pub(in crate::ledger) fn unload(&mut self, saved: &Saved, rebuild: Option<Rebuild>) {
        self.rest_on(&Saved { source: Source::new(saved.source.file.clone(), rebuild), ..saved.clone() });
    }

    /// Fails if a part of the state could be neither loaded nor rebuilt. Nothing that was seen of it may then be used.
    #[inline]
    pub(crate) fn check_loaded(&self) -> Result<()> {
        self.source.check()
    }

    /// Runs `look`, and withholds its answer if that may be incomplete.
    pub(in crate::ledger) fn show<T>(&self, look: impl FnOnce(&Self) -> T) -> Result<T> {
        let seen = look(self);
        self.check_loaded().map(|()| seen)
    }

    fn encode_part(&self, part: Part, out: &mut Vec<u8>) -> Result<(), PayloadError> {
        match part {
            Part::Topics => self.topics.as_ref().map_or(Ok(()), |topics| payload::encode(topics, out)),
            Part::RetryKeys => payload::encode(&self.retry_keys, out),
            Part::Reducer(index) => self.reducer(index).map_or(Ok(()), |reducer| reducer.save(out)),
        }
    }

    fn load_part(&mut self, part: Part, page: Page, loading: &Loading) -> Option<()> {
        let decode = |bytes: &[u8]| match part {
            Part::Topics => payload::decode(bytes).map(|topics| self.topics = Some(topics)),
            Part::RetryKeys => payload::decode(bytes).map(|keys| self.retry_keys = keys),
            Part::Reducer(index) => self.reducer_mut(index).map_or(Ok(()), |reducer| reducer.load(bytes)),
        };
        unless_it_panics(|| loading.decode(page, decode).ok())
    }

    fn swap_part(&mut self, part: Part, other: &mut Self) {
        match part {
            Part::Topics => std::mem::swap(&mut self.topics, &mut other.topics),
            Part::RetryKeys => std::mem::swap(&mut self.retry_keys, &mut other.retry_keys),
            Part::Reducer(REGISTRY) => std::mem::swap(&mut self.registry, &mut other.registry),
            Part::Reducer(index) => {
                let index = index - (REGISTRY + 1);
                if let Some((own, others)) = self.reducers.get_mut(index).zip(other.reducers.get_mut(index)) {
                    std::mem::swap(own, others);
                }
            }
        }
    }
}
