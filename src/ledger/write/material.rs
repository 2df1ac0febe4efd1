//! Storing and erasing material, each in step with its record in the log.

use std::io::{self, Read};

use wal_format::{Digest, LedgerId};

use super::{Ledger, Receipt};
use crate::ledger::codes;
use crate::ledger::material::{DRAFT, Privacy, SALT_LEN, STORING, name_of};
use crate::ledger::schema::registry::check_role;
use crate::ledger::schema::registry::records::{MaterialForgotten, MaterialStored};
use crate::storage::{Access, Draft};
use crate::wal::{self, MATERIAL};
use crate::{Error, Result};

const PIECE: u64 = 1 << 20;

/// Bytes that are written, and have no name yet.
pub(crate) struct Incoming {
    draft: Draft,
    record: MaterialStored,
}

impl Incoming {
    pub fn receive(ledger: &Ledger, role: &str, privacy: Privacy, bytes: impl Read) -> Result<Self> {
        ledger.writer.log.check_process()?;
        // A ledger that was closed may have another writer by now.
        drop(ledger.writer.lock_ordered()?);
        check_role(role).map_err(Error::invalid)?;
        let dir = &ledger.reader().files.dir;
        let private = privacy == Privacy::Private;
        dir.ensure_dir(MATERIAL)?;
        let mut draft = Draft::create(dir, &format!("{MATERIAL}/{DRAFT}{}", LedgerId::from_bytes(dir.random()?)))?;
        let salt = if private { dir.random::<SALT_LEN>()?.to_vec() } else { Vec::new() };
        let mut source = salt.chain(bytes);
        let mut hasher = privacy.hasher();
        let mut piece = Vec::new();
        let mut len = 0;
        let unreadable = |error: io::Error| Error::io("read", "the bytes to retain", error);
        while source.by_ref().take(PIECE).read_to_end(&mut piece).map_err(unreadable)? > 0 {
            hasher.update(&piece);
            draft.append(&piece)?;
            len += piece.len() as u64;
            piece.clear();
        }
        let bytes = len - salt.len() as u64;
        Ok(Self { draft, record: MaterialStored { digest: hasher.finish(), bytes, role: role.into(), private } })
    }

    /// Gives the bytes their name, and records them. If that is refused, the bytes are gone.
    pub fn record(self, ledger: &Ledger) -> Result<Digest> {
        let digest = self.record.digest;
        let _only_user = ledger.writer.material_locks.lock(digest);
        let retained = ledger.query_state(|state| state.material(digest))?.filter(|known| !known.forgotten);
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
    ledger.writer.log.check_process()?;
    let _only_user = ledger.writer.material_locks.lock(digest);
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
