//! The typed ledger: records, transactions, reducers and authorities, on top of the log.

mod auth;
mod cache;
pub(crate) mod codes;
pub(crate) mod material;
mod options;
mod read;
mod rescue;
mod schema;
mod state;
mod time;
mod write;

pub use auth::authority::Authority;
pub use auth::keys::{SigningKey, VerifierKey};
pub use options::Options;
pub use read::entries::Entries;
pub use read::entry::{Entry, StoredRecord};
pub use read::follower::Follower;
pub use read::reader::Reader;
pub use rescue::backup::Backup;
pub use rescue::repair::{Extent, Repair};
#[cfg(feature = "mirror")]
pub(crate) use rescue::restore::{Restoring, material_in, origins_in};
pub(crate) use rescue::verify::Observer;
pub use rescue::verify::{Health, Verification};
pub use schema::capability::{Capability, CapabilityId};
pub use schema::grammar::Grammar;
#[cfg(feature = "import")]
pub(crate) use schema::record::json_cause;
pub use schema::record::{FIRST_HOST_KIND, Record};
pub use schema::reducer::{Context, Reducer};
pub(crate) use schema::registry::FIRST_DOMAIN_KIND;
pub use state::State;
pub use write::access::{Access, OnDemand};
pub use write::handle::{Ledger, Recovery};
pub use write::ticket::{Receipt, Ticket};
pub use write::transaction::Transaction;
