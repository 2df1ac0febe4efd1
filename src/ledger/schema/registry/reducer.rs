//! The registry's transactions, and what each does to it.

use super::records::*;
use super::{MaterialEntry, Registry};
use crate::ledger::auth::authority::{ENGINE, ROOT};
use crate::ledger::{Capability, Context, Grammar, Reducer};
use crate::{Digest, Refusal};

impl Reducer for Registry {
    const NAME: &'static str = "ledger";
    type Record = RegistryRecord;
    type Change = (u64, Vec<RegistryRecord>);

    fn capabilities() -> Vec<Capability<RegistryRecord>> {
        let open = Grammar::new(OPEN_WRITER, "open_writer")
            .one::<WriterOpened>()
            .many::<TailCut>()
            .optional::<HistoryStarted>();
        vec![
            Capability::version(1)
                .transaction(Grammar::new(CREATE, "create").one::<LedgerCreated>().by(ENGINE))
                .transaction(open.by(ENGINE))
                .transaction(Grammar::new(UPGRADE, "upgrade").one::<Upgraded>())
                .transaction(Grammar::new(4, "register_reader").one::<ReaderRegistered>())
                .transaction(Grammar::new(5, "retire_reader").one::<ReaderRetired>())
                .transaction(Grammar::new(6, "store_material").one::<MaterialStored>().many::<MaterialStored>())
                .transaction(Grammar::new(7, "forget_material").one::<MaterialForgotten>())
                .transaction(Grammar::new(8, "grant").one::<AuthorityGranted>())
                .transaction(Grammar::new(9, "rotate").one::<AuthorityRotated>())
                .transaction(Grammar::new(10, "revoke").one::<AuthorityRevoked>()),
        ]
    }

    fn check(&self, records: Vec<RegistryRecord>, context: &Context<'_>) -> Result<Self::Change, Refusal> {
        for record in &records {
            self.check_record(record, context)?;
        }
        Ok((context.seq, records))
    }

    fn apply(&mut self, (seq, records): Self::Change) {
        for record in records {
            match record {
                RegistryRecord::LedgerCreated(created) => {
                    self.ledger = created.ledger;
                    self.origins.push(created.origin);
                    self.segment_size = created.segment_size;
                    self.first_root_key.clone_from(&created.root_key);
                    if let Some(key) = created.root_key {
                        self.authorities.insert(ROOT.into(), Some(key));
                    }
                    self.enabled.extend(created.capabilities.into_iter().map(|declared| (seq, declared)));
                }
                RegistryRecord::WriterOpened(opened) => self.writer_epoch = opened.epoch,
                RegistryRecord::TailCut(TailCut { .. }) => {}
                RegistryRecord::HistoryStarted(history) => self.origins.push(history.origin),
                RegistryRecord::Upgraded(upgraded) => self.enabled.push((seq, upgraded.capability)),
                RegistryRecord::ReaderRegistered(reader) => drop(self.readers.insert(reader.name, reader.capabilities)),
                RegistryRecord::ReaderRetired(reader) => drop(self.readers.remove(&reader.name)),
                RegistryRecord::MaterialStored(stored) => self.store(stored),
                RegistryRecord::MaterialForgotten(forgotten) => self.forget(forgotten.digest),
                RegistryRecord::AuthorityGranted(AuthorityGranted { name, key })
                | RegistryRecord::AuthorityRotated(AuthorityRotated { name, key }) => {
                    self.authorities.insert(name, Some(key));
                }
                RegistryRecord::AuthorityRevoked(revoked) => drop(self.authorities.insert(revoked.name, None)),
            }
        }
    }
}

impl Registry {
    fn store(&mut self, MaterialStored { digest, bytes, role, private }: MaterialStored) {
        let new = MaterialEntry { bytes, roles: Vec::new(), private, forgotten: true };
        let mut entry = self.material.get(&digest).cloned().unwrap_or(new);
        if std::mem::take(&mut entry.forgotten) {
            self.retained_material.toggle(digest);
        }
        if !entry.roles.contains(&role) {
            entry.roles.push(role);
        }
        self.material.insert(digest, entry);
    }

    fn forget(&mut self, digest: Digest) {
        if let Some(entry) = self.material.get_mut(&digest).filter(|entry| !entry.forgotten) {
            entry.forgotten = true;
            self.retained_material.toggle(digest);
        }
    }
}
