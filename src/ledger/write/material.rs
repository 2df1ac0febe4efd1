//! Storing and erasing material, each in step with its record in the log.

use std::io::Read;

use wal_format::{Digest, LedgerId};

use super::handle::Back;
use super::order::{Order, Upload};
use super::writer::Writer;
use super::{Ledger, Receipt};
use crate::error::code;
use crate::ledger::material::{DRAFT, Material, Privacy, SALT_LEN, STORING, copy_and_describe, name_of};
use crate::ledger::schema::registry::check_role;
use crate::ledger::schema::registry::records::{MaterialForgotten, MaterialStored};
use crate::ledger::{Reader, codes};
use crate::storage::{Access, Draft};
use crate::wal::{self, MATERIAL};
use crate::{Error, Result};

pub(crate) fn put_material(ledger: &Ledger, role: &str, privacy: Privacy, bytes: impl Read) -> Result<Digest> {
    ledger.back.check_process()?;
    ledger.put_salted(role, &salt_for(ledger.reader(), privacy)?, bytes)
}

impl Ledger {
    /// Stores material that is private unless `salt` is empty. With the same salt, a second try changes nothing.
    pub(crate) fn put_salted(&self, role: &str, salt: &[u8], bytes: impl Read) -> Result<Digest> {
        check_role(role).map_err(Error::invalid)?;
        match &self.back {
            Back::Writer(writer) => Incoming::receive(writer, role, salt, bytes)?.record(self, writer),
            Back::Relay(relay) => {
                let upload = Upload::receive(role, salt, bytes)?;
                let digest = upload.digest();
                relay.ask(self.authority(), Order::Store(upload.into())).map(|_| digest)
            }
        }
    }

    /// What the ledger retains already under the digest of new material.
    pub(super) fn material_to_store(&self, digest: Digest) -> Result<Option<Material>> {
        match self.query_state(|state| state.material(digest))? {
            // New private material has a new salt, so this is a late retry, which must not undo the erasure.
            Some(Material { private: true, forgotten: true, .. }) => Err(code::ALREADY_EXISTS
                .refusal(format!("the material {digest} was stored and forgotten"))
                .about(digest)
                .into()),
            known => Ok(known.filter(|known| !known.forgotten)),
        }
    }
}

fn salt_for(reader: &Reader, privacy: Privacy) -> Result<Vec<u8>> {
    Ok(if privacy == Privacy::Private { reader.files.dir.random::<SALT_LEN>()?.to_vec() } else { Vec::new() })
}

/// Bytes that are written, and have no name yet.
struct Incoming {
    draft: Draft,
    record: MaterialStored,
}

impl Incoming {
    fn receive(writer: &Writer, role: &str, salt: &[u8], bytes: impl Read) -> Result<Self> {
        // A ledger that was closed may have another writer by now.
        drop(writer.lock_ordered()?);
        let dir = &writer.reader.files.dir;
        dir.ensure_dir(MATERIAL)?;
        let mut draft = Draft::create(dir, &format!("{MATERIAL}/{DRAFT}{}", LedgerId::from_bytes(dir.random()?)))?;
        let record = copy_and_describe(role, salt, bytes, |piece| draft.append(piece))?;
        Ok(Self { draft, record })
    }

    /// Gives the bytes their name, and records them. If that is refused, the bytes are gone.
    fn record(self, ledger: &Ledger, writer: &Writer) -> Result<Digest> {
        let digest = self.record.digest;
        let _only_user = writer.material_locks.lock(digest);
        let retained = ledger.material_to_store(digest)?;
        match retained {
            Some(known) if known.roles.contains(&self.record.role) => {
                ledger.check_authority()?;
                self.draft.publish(&name_of(digest))?;
            }
            None if ledger.reader().files.dir.open_if_present(&name_of(digest))?.is_none() => self.store_new(ledger)?,
            // The file is owed to an earlier record, so it stays whatever becomes of this one.
            _ => self.store(ledger)?,
        }
        Ok(digest)
    }

    fn store(self, ledger: &Ledger) -> Result<()> {
        self.draft.publish(&name_of(self.record.digest))?;
        ledger.commit_own(&self.record).map(drop)
    }

    /// The marker tells the next writer that the file is safe to erase, if it finds no record of it.
    fn store_new(self, ledger: &Ledger) -> Result<()> {
        let dir = &ledger.reader().files.dir;
        let file = name_of(self.record.digest);
        let marker = format!("{MATERIAL}/{STORING}{}", self.record.digest);
        dir.open(&marker, Access::Create)?;
        let stored = self.store(ledger);
        let is_settled = match &stored {
            Ok(()) => true,
            Err(Error::OutcomeUnknown(_)) => false,
            Err(_) => dir.remove(&file).and_then(|()| dir.sync_dir(MATERIAL)).is_ok(),
        };
        if is_settled {
            // If this fails, the next writer removes it.
            let _ = dir.remove(&marker);
        }
        stored
    }
}

pub(crate) fn forget_material(ledger: &Ledger, digest: Digest, reason: &str) -> Result<Option<Receipt>> {
    let writer = match &ledger.back {
        Back::Writer(writer) => writer,
        Back::Relay(relay) => return relay.ask(ledger.authority(), Order::Forget { digest, reason: reason.into() }),
    };
    writer.log.check_process()?;
    let _only_user = writer.material_locks.lock(digest);
    let files = &ledger.reader().files;
    let set_aside = wal::quarantined_material(digest);
    let receipt = match ledger.query_state(|state| state.material(digest))? {
        Some(known) if known.forgotten => ledger.check_authority().map(|()| None)?,
        None if files.dir.open_if_present(&set_aside)?.is_some() => {
            let reason = format!(
                "the log has no record of the material {digest}, which was set aside; to erase it, delete {}",
                files.dir.path(&set_aside).display()
            );
            return Err(codes::MATERIAL_SET_ASIDE.refusal(reason).about(digest).into());
        }
        _ => Some(ledger.commit_own(&MaterialForgotten { digest, reason: reason.into() })?),
    };
    if files.dir.list(MATERIAL)?.is_some() {
        files.dir.remove(&name_of(digest))?;
        files.dir.sync_dir(MATERIAL)?;
    }
    wal::erase_quarantined_material(files, digest)?;
    Ok(receipt)
}
