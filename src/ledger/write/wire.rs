//! A transaction on its way from a client to a server.

use wal_format::Records;

use super::Transaction;
use crate::ledger::schema::registry::records::{
    AuthorityGranted, AuthorityRevoked, AuthorityRotated, ReaderRegistered, ReaderRetired,
};
use crate::ledger::{Authority, Record};

/// The ledger's own records that an administrator may send.
const ADMINISTRATIVE: [u32; 5] = [
    AuthorityGranted::KIND,
    AuthorityRotated::KIND,
    AuthorityRevoked::KIND,
    ReaderRegistered::KIND,
    ReaderRetired::KIND,
];

impl Transaction {
    /// Its records as the log will hold them.
    pub(crate) fn encoded_records(&self) -> &[u8] {
        &self.records
    }

    pub(crate) fn own_authority(&self) -> Option<&Authority> {
        self.authority.as_ref()
    }

    /// The bytes may be anything. A commit reads them back as replay would, and fails if that does.
    #[cfg(feature = "server")]
    pub(crate) fn of_encoded_records(records: Vec<u8>) -> Self {
        let mut transaction = Self::new();
        transaction.count = Records::new(&records).count();
        transaction.records = records;
        transaction
    }

    #[cfg_attr(not(feature = "server"), allow(dead_code, reason = "only a server asks"))]
    pub(crate) fn is_administrative(&self) -> bool {
        self.count == 1 && Records::new(&self.records).all(|record| ADMINISTRATIVE.contains(&record.kind))
    }
}
