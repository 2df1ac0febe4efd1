//! A served ledger's files, as far as they are durable.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use wal_format::{Head, segment_file_name, segment_of_file_name};

use super::connection::{Connection, Reply, Request};
use super::wire::LARGEST_READ;
use crate::Result;
use crate::error::code;
use crate::storage::{Directory, File, Readable, copy_from};
use crate::wal::{CACHE, MATERIAL, SEGMENTS, head, segment_path};

/// A smaller read fetches the whole block that it starts in, for the reads that will follow it.
const BLOCK: u64 = 64 << 10;
const MOST_BLOCKS: NonZero<usize> = NonZero::new(128).unwrap();

pub(super) struct Files {
    connection: Arc<Connection>,
    /// `None` until it is first needed.
    extent: Mutex<Option<Extent>>,
    /// Held during a request for the head, so that a late answer cannot undo a newer one.
    refreshing: Mutex<()>,
    /// What a segment holds below the head never changes, so its blocks outlive the open file.
    segment_blocks: Blocks,
}

/// How far the log was durable at the last look.
struct Extent {
    head: Head,
    /// The length of each segment before the head's.
    sealed: BTreeMap<u64, u64>,
}

impl Files {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, extent: Mutex::default(), refreshing: Mutex::default(), segment_blocks: Blocks::new() }
    }

    pub fn open(self: &Arc<Self>, name: &str) -> Result<Option<Box<dyn File>>> {
        match name.split_once('/') {
            None if name == head::FILE => Ok(Some(head::file_saying(self.refresh()?).into_file())),
            Some((SEGMENTS, file)) => {
                let Some(number) = segment_of_file_name(file) else { return Ok(None) };
                Ok(self.segment_len(number)?.map(|_| Segment { files: self.clone(), number }.into_file()))
            }
            Some((CACHE | MATERIAL, _)) => Ok(Other::open(self.connection.clone(), name)?.map(Other::into_file)),
            _ => Ok(None),
        }
    }

    pub fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        let segments = |extent: &Extent| {
            extent.sealed.keys().chain([&extent.head.place.segment]).map(|number| segment_file_name(*number)).collect()
        };
        match folder {
            Directory::ROOT => Ok(Some(vec![head::FILE.into(), SEGMENTS.into()])),
            SEGMENTS => self.with_extent(segments).map(Some),
            // Only a writer's leftovers are looked for there.
            MATERIAL => Ok(Some(Vec::new())),
            _ => Ok(None),
        }
    }

    fn refresh(&self) -> Result<Head> {
        let _only_one = self.refreshing.lock();
        let connection = &self.connection;
        let bytes = connection.send(&Request::get("/v1/stored/head"))?.body;
        let (_, head) = Head::newest(&bytes).ok_or_else(|| connection.not_ours())?;
        let known = self.extent.lock().as_ref().map(|extent| extent.head);
        let goes_on = known.is_some_and(|known| known == head || known.place < head.place);
        if !goes_on {
            // The ledger was repaired or restored.
            self.segment_blocks.0.lock().clear();
        }
        if goes_on && known.is_some_and(|known| known.place.segment == head.place.segment) {
            self.extent.lock().iter_mut().for_each(|extent| extent.head = head);
        } else {
            let mut sealed: BTreeMap<u64, u64> = connection.json(&Request::get("/v1/stored/segments"))?;
            sealed.retain(|segment, _| *segment < head.place.segment);
            *self.extent.lock() = Some(Extent { head, sealed });
        }
        Ok(head)
    }

    fn with_extent<T>(&self, look: impl Fn(&Extent) -> T) -> Result<T> {
        loop {
            let seen = self.extent.lock().as_ref().map(&look);
            match seen {
                Some(seen) => return Ok(seen),
                None => self.refresh()?,
            };
        }
    }

    fn segment_len(&self, number: u64) -> Result<Option<u64>> {
        self.with_extent(|Extent { head, sealed }| {
            if number == head.place.segment { Some(head.place.offset) } else { sealed.get(&number).copied() }
        })
    }
}

struct Segment {
    files: Arc<Files>,
    number: u64,
}

impl Readable for Segment {
    fn len(&self) -> Result<u64> {
        Ok(self.files.segment_len(self.number)?.unwrap_or_default())
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let Files { connection, segment_blocks, .. } = &*self.files;
        segment_blocks.read(connection, &segment_path(self.number), offset..self.len()?, buffer)
    }
}

/// A file of the cache, or material. Whoever reads it checks it.
struct Other {
    connection: Arc<Connection>,
    name: String,
    len: u64,
    blocks: Blocks,
}

impl Other {
    fn open(connection: Arc<Connection>, name: &str) -> Result<Option<Self>> {
        let Some(first) = fetch(&connection, name, 0, BLOCK)? else { return Ok(None) };
        let len = first.file_length.ok_or_else(|| connection.not_ours())?;
        let blocks = Blocks::new();
        blocks.0.lock().put((name.into(), 0), first.body.into());
        Ok(Some(Self { connection, name: name.into(), len, blocks }))
    }
}

impl Readable for Other {
    fn len(&self) -> Result<u64> {
        Ok(self.len)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        self.blocks.read(&self.connection, &self.name, offset..self.len, buffer)
    }
}

/// The blocks that were read last, by their file and where they start. The last of a file may be short.
struct Blocks(Mutex<LruCache<BlockName, Arc<[u8]>>>);

type BlockName = (String, u64);

impl Blocks {
    fn new() -> Self {
        Self(Mutex::new(LruCache::new(MOST_BLOCKS)))
    }

    /// Reads from the start of `rest`, which ends where the file does.
    fn read(
        &self,
        connection: &Connection,
        name: &str,
        rest: std::ops::Range<u64>,
        buffer: &mut [u8],
    ) -> Result<usize> {
        let wanted = rest.end.saturating_sub(rest.start).min(buffer.len().min(LARGEST_READ) as u64);
        let (buffer, _) = buffer.split_at_mut(wanted as usize);
        let get = |start, len| Ok::<_, crate::Error>(fetch(connection, name, start, len)?.map(|reply| reply.body));
        if wanted == 0 {
            return Ok(0);
        } else if wanted > BLOCK {
            return Ok(copy_from(&get(rest.start, wanted)?.unwrap_or_default(), 0, buffer));
        }
        let (start, within) = (rest.start / BLOCK * BLOCK, rest.start % BLOCK);
        let key = (name.to_owned(), start);
        let mut block = self.0.lock().get(&key).cloned().unwrap_or_default();
        let held = block.len() as u64;
        if held <= within {
            let more = get(start + held, rest.end.min(start + BLOCK) - start - held)?.unwrap_or_default();
            block = [&block, more.as_slice()].concat().into();
            self.0.lock().put(key, block.clone());
        }
        Ok(copy_from(&block, within, buffer))
    }
}

/// `None` if the server has no such file.
fn fetch(connection: &Connection, name: &str, offset: u64, len: u64) -> Result<Option<Reply>> {
    match connection.send(&Request::get(format!("/v1/stored/{name}")).with("offset", offset).with("length", len)) {
        Ok(mut reply) => {
            reply.body.truncate(len as usize);
            Ok(Some(reply))
        }
        Err(told) if told.code == code::NOT_FOUND => Ok(None),
        Err(told) => Err(told.into()),
    }
}
