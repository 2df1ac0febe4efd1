//! What the log itself says of material. A state is not enough: one that came from a snapshot may be
//! wrong, and a ledger that breaks a rule has none.

use std::collections::BTreeMap;

use wal_format::{Digest, payload};

use super::Material;
use crate::Result;
use crate::ledger::schema::registry::records::{MaterialForgotten, MaterialStored};
use crate::ledger::{FIRST_DOMAIN_KIND, Record};
use crate::wal::{Batch, Cursor, Files, Scan};

/// The material that some batches record. Roles are left out.
#[derive(Default)]
pub(in crate::ledger) struct Recorded(BTreeMap<Digest, Material>);

impl Recorded {
    /// Reads all the confirmed transactions.
    pub fn in_log(files: &Files) -> Result<Self> {
        let mut recorded = Self::default();
        let mut scan = Scan::new(files, Cursor::default())?;
        while let Some(batch) = scan.next()? {
            recorded.add(&batch);
        }
        Ok(recorded)
    }

    pub fn add(&mut self, batch: &Batch) {
        let own = batch.transactions().filter(|stored| (1..FIRST_DOMAIN_KIND).contains(&stored.view.envelope.kind));
        for record in own.flat_map(|stored| stored.view.records()) {
            if record.kind == MaterialStored::KIND
                && let Ok(MaterialStored { digest, bytes, private, .. }) = payload::decode(record.payload)
            {
                self.0.insert(digest, Material { digest, bytes, roles: Vec::new(), private, forgotten: false });
            } else if record.kind == MaterialForgotten::KIND
                && let Ok(MaterialForgotten { digest, .. }) = payload::decode(record.payload)
            {
                self.0.entry(digest).and_modify(|material| material.forgotten = true);
            }
        }
    }

    /// Takes in what an unconfirmed batch stores. What it forgets may yet be retained.
    pub fn add_unconfirmed(&mut self, batch: &Batch) {
        let mut unconfirmed = Self::default();
        unconfirmed.add(batch);
        self.0.extend(unconfirmed.0.into_iter().filter(|(_, material)| !material.forgotten));
    }

    pub fn get(&self, digest: Digest) -> Option<&Material> {
        self.0.get(&digest)
    }

    pub fn retained(&self) -> impl Iterator<Item = &Material> {
        self.0.values().filter(|material| !material.forgotten)
    }
}
