//! What a ledger stores about a capability.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The name and version of a capability, shown as `name/version`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CapabilityId {
    /// The name, which is that of its reducer.
    pub name: String,
    /// The version.
    pub version: u32,
}

impl fmt::Display for CapabilityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.name, self.version)
    }
}

impl std::str::FromStr for CapabilityId {
    type Err = crate::Error;

    /// Reads `name/version`. A bare name means version 1.
    fn from_str(text: &str) -> crate::Result<Self> {
        let (name, version) = text.split_once('/').unwrap_or((text, "1"));
        match version.parse() {
            Ok(version @ 1..) if is_valid_name(name) => Ok(Self { name: name.into(), version }),
            _ => {
                Err(crate::Error::invalid(format_args!("{text:?} is not a capability, such as `events` or `events/1`")))
            }
        }
    }
}

/// What the ledger stores about a capability: enough for any reader to say whose a record is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::ledger) struct Declaration {
    pub id: CapabilityId,
    pub records: Vec<DeclaredRecord>,
    pub transactions: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::ledger) struct DeclaredRecord {
    pub kind: u32,
    pub version: u8,
    pub name: String,
}

impl Declaration {
    const MOST_CODES: usize = 1024;

    /// Checks that it is well formed, with no code below `lowest`.
    pub fn check(&self, lowest: u32) -> Result<(), String> {
        let Self { id, records, transactions } = self;
        let mut kinds = records.iter().map(|record| record.kind).chain(transactions.iter().copied());
        let fault = if !is_valid_name(&id.name) || records.iter().any(|record| !is_valid_name(&record.name)) {
            "has a name that is not 1 to 64 lower-case letters, digits, `-` or `_`".into()
        } else if id.version == 0 {
            "has version 0, and versions count from 1".into()
        } else if records.len().max(transactions.len()) > Self::MOST_CODES {
            format!("has more than {} record types or transaction kinds", Self::MOST_CODES)
        } else if let Some(kind) = kinds.find(|&kind| kind < lowest) {
            format!("uses the code {kind}, and codes below {lowest} are reserved")
        } else if !records.is_sorted_by(|a, b| (a.kind, a.version) < (b.kind, b.version))
            || !transactions.is_sorted_by(|a, b| a < b)
        {
            "uses one code twice".into()
        } else {
            return Ok(());
        };
        Err(format!("the capability {id} {fault}"))
    }

    /// Checks that it shares no code with a capability of another name.
    pub fn check_apart_from(&self, other: &Self) -> Result<(), String> {
        let in_other = |kind: &u32| other.records.binary_search_by_key(kind, |record| record.kind).is_ok();
        let shared_record = self.records.iter().map(|record| record.kind).find(in_other);
        let shared_transaction =
            self.transactions.iter().copied().find(|kind| other.transactions.binary_search(kind).is_ok());
        match shared_record.or(shared_transaction) {
            Some(kind) if self.id.name != other.id.name => {
                Err(format!("the capabilities {} and {} both use the code {kind}", self.id, other.id))
            }
            _ => Ok(()),
        }
    }
}

pub(in crate::ledger) fn is_valid_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}
