//! The ledger's own reducer. It is in force in every ledger, and goes through the same admission
//! as any other.

pub(in crate::ledger) mod records;
mod rules;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::{Digest, LedgerId};

use self::records::*;
pub(in crate::ledger) use self::rules::check_role;
use crate::Refusal;
use crate::ledger::auth::authority::{ENGINE, ROOT};
use crate::ledger::schema::capability::Declaration;
use crate::ledger::{Capability, CapabilityId, Context, Grammar, Reducer, VerifierKey};

/// Codes below this are the registry's.
pub(crate) const FIRST_DOMAIN_KIND: u32 = 32;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct Registry {
    pub ledger: LedgerId,
    /// The origin of each history, oldest first.
    pub origins: Vec<String>,
    pub segment_size: u64,
    /// The root key of transaction 0, which vouches for any later one.
    pub first_root_key: Option<VerifierKey>,
    pub writer_epoch: u64,
    /// Every capability that was ever in force, with the transaction that enabled it.
    pub enabled: Vec<(u64, Declaration)>,
    pub readers: BTreeMap<String, Vec<CapabilityId>>,
    /// The key of each bound authority. `None` once it is revoked.
    pub authorities: BTreeMap<String, Option<VerifierKey>>,
    pub material: BTreeMap<Digest, MaterialEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MaterialEntry {
    pub bytes: u64,
    pub roles: Vec<String>,
    pub private: bool,
    pub forgotten: bool,
}

impl Registry {
    /// The newest version of each capability.
    pub fn in_force(&self) -> impl Iterator<Item = &Declaration> {
        let all = || self.enabled.iter().map(|(_, declared)| declared);
        all().filter(move |it| all().all(|other| other.id.name != it.id.name || other.id.version <= it.id.version))
    }

    pub fn origin(&self) -> &str {
        self.origins.last().map_or("", String::as_str)
    }

    /// The key that must sign for `authority`, if there is one.
    pub fn key_of(&self, authority: &str) -> Result<Option<&VerifierKey>, Refusal> {
        match self.authorities.get(authority) {
            Some(None) => Err(format!("the authority {authority:?} is revoked").into()),
            bound => Ok(bound.and_then(Option::as_ref)),
        }
    }
}

impl Reducer for Registry {
    const NAME: &'static str = "ledger";
    type Record = RegistryRecord;
    type Change = (u64, Vec<RegistryRecord>);

    fn capabilities() -> Vec<Capability<RegistryRecord>> {
        let open = Grammar::new(2, "open_writer").one::<WriterOpened>().many::<TailCut>().optional::<HistoryStarted>();
        vec![
            Capability::version(1)
                .transaction(Grammar::new(1, "create").one::<LedgerCreated>().by(ENGINE))
                .transaction(open.by(ENGINE))
                .transaction(Grammar::new(3, "upgrade").one::<Upgraded>())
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
        records.iter().try_for_each(|record| self.check_record(record, context))?;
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
                    self.authorities.extend(created.root_key.map(|key| (ROOT.into(), Some(key))));
                    self.enabled.extend(created.capabilities.into_iter().map(|declared| (seq, declared)));
                }
                RegistryRecord::WriterOpened(opened) => self.writer_epoch = opened.epoch,
                RegistryRecord::TailCut(TailCut { .. }) => {}
                RegistryRecord::HistoryStarted(history) => self.origins.push(history.origin),
                RegistryRecord::Upgraded(upgraded) => self.enabled.push((seq, upgraded.capability)),
                RegistryRecord::ReaderRegistered(reader) => drop(self.readers.insert(reader.name, reader.capabilities)),
                RegistryRecord::ReaderRetired(reader) => drop(self.readers.remove(&reader.name)),
                RegistryRecord::MaterialStored(stored) => self.store(stored),
                RegistryRecord::MaterialForgotten(forgotten) => {
                    self.material.entry(forgotten.digest).and_modify(|entry| entry.forgotten = true);
                }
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
        let entry = MaterialEntry { bytes, roles: Vec::new(), private, forgotten: false };
        let entry = self.material.entry(digest).or_insert(entry);
        entry.forgotten = false;
        if !entry.roles.contains(&role) {
            entry.roles.push(role);
        }
    }
}
