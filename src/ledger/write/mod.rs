//! The handle that writes, and the path of a commit.
//!
//! A `Ledger` (`handle.rs`) is a share of one `Writer` (`writer.rs`), which `open.rs` makes and
//! `close.rs` ends. `commit.rs` takes a transaction to the log, and `look.rs` shows the state.

mod access;
mod background;
mod close;
mod commit;
mod counters;
mod from_json;
mod grants;
mod handle;
mod inbox;
mod look;
pub(super) mod material;
pub(super) mod new_history;
pub(super) mod open;
mod prepared;
mod renew;
mod rollout;
mod taking_turns;
mod ticket;
mod transaction;
pub(crate) mod turn;
mod writer;

pub use access::{Access, OnDemand};
pub use background::QueueFull;
pub use counters::Counters;
pub use handle::Ledger;
pub use taking_turns::TakingTurns;
pub use ticket::{Receipt, Ticket};
pub use transaction::Transaction;
pub use writer::Recovery;
