//! Checking a mirror's tiles and checkpoint against its log.

use super::Mirror;
use super::head::Head;
use super::tiles::{self, Edge};
use crate::objects::{Transfers, damaged};
use crate::proof::Checkpoint;
use crate::wal::Batch;
use crate::{Health, Result, Verification, VerifierKey};

/// Works out the tiles under the mirror's checkpoint, and compares them with those that it serves.
pub(super) struct TileAudit<'a> {
    mirror: &'a Mirror,
    head: &'a Head,
    checkpoint: Option<Checkpoint>,
    edge: Edge,
    fetches: Transfers<()>,
    found: Verification,
}

impl<'a> TileAudit<'a> {
    pub fn new(mirror: &'a Mirror, head: &'a Head, keys: &[VerifierKey], found: &mut Verification) -> Result<Self> {
        let served = found.absorb(tiles::fetch_checkpoint(&mirror.store, &head.prefix()))?.flatten();
        let checkpoint = served.map(|(checkpoint, _)| checkpoint);
        if checkpoint.as_ref().is_some_and(|served| served.has_wrong_signature(keys)) {
            found.absorb::<()>(Err(damaged(&(head.prefix() + "checkpoint"), "the checkpoint's signature is wrong")))?;
        }
        Ok(Self {
            mirror,
            head,
            checkpoint,
            edge: Edge::default(),
            fetches: Transfers::new(),
            found: Verification::clean(),
        })
    }

    pub fn take(&mut self, batch: &Batch) -> Result<()> {
        let covered = self.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.size());
        for stored in batch.transactions().take_while(|stored| stored.before.next_seq < covered) {
            for tile in self.edge.push(stored.digest) {
                self.compare(tile)?;
            }
        }
        Ok(())
    }

    fn compare(&mut self, (name, bytes): (String, Vec<u8>)) -> Result<()> {
        let name = self.head.prefix() + &name;
        let pending = self.mirror.store.get_then(&name.clone(), move |served| match served {
            Some(served) if served.bytes == bytes => Ok(()),
            Some(_) => Err(damaged(&name, "the tile is cut or has changed")),
            None => Err(damaged(&name, "the tile is missing")),
        });
        self.found.absorb(self.fetches.run(0, pending)).map(drop)
    }

    pub fn finish(mut self, found: &mut Verification) -> Result<()> {
        let Some(checkpoint) = self.checkpoint.take() else { return Ok(()) };
        let prefix = self.head.prefix();
        let fault = if self.edge.size == checkpoint.size() {
            for tile in self.edge.partial(0) {
                self.compare(tile)?;
            }
            let agrees = checkpoint.origin() == self.head.origin() && checkpoint.root() == self.edge.root();
            (!agrees).then_some("the checkpoint is not of the log beside it")
        } else {
            // A pusher may have moved on since the head was read.
            let is_ahead = checkpoint.size() > self.head.end.tip.next_seq;
            let is_last = Head::numbers(&self.mirror.store, &prefix, self.head.number)?.len() <= 1;
            (is_ahead && is_last).then_some("the checkpoint covers more than the last head, so later heads are missing")
        };
        if let Some(fault) = fault {
            self.found.absorb::<()>(Err(damaged(&(prefix + "checkpoint"), fault)))?;
        }
        while let Some(outcome) = self.fetches.next() {
            self.found.absorb(outcome)?;
        }
        for finding in self.found.findings {
            found.note(Health::Damaged, finding);
        }
        Ok(())
    }
}
