//! The handle that writes, and the path of a commit.
//!
//! A `Ledger` (`handle.rs`) is a share of one `Writer` (`writer.rs`), which `open.rs` makes and
//! `close.rs` ends. `commit.rs` takes a transaction to the log, and `look.rs` shows the state.
//!
//! A handle on a ledger at a URL has a `Relay` (`relay.rs`) in the writer's place. It gives each `Order` (`order.rs`)
//! to a `Remote` (`remote.rs`), behind which an ordinary writer carries it out.

mod access;
mod background;
mod close;
mod commit;
mod counters;
#[cfg(feature = "mirror")]
mod for_bucket;
mod from_json;
mod grants;
mod handle;
mod inbox;
mod look;
pub(super) mod material;
pub(super) mod new_history;
pub(super) mod open;
mod order;
mod prepared;
mod relay;
mod remote;
mod renew;
mod rollout;
mod taking_turns;
mod ticket;
mod transaction;
pub(crate) mod turn;
#[cfg(feature = "client")]
mod wire;
mod writer;

pub use access::{Access, OnDemand};
pub use background::QueueFull;
pub use counters::Counters;
pub use handle::Ledger;
pub use taking_turns::TakingTurns;
pub use ticket::{Receipt, Ticket};
pub use transaction::Transaction;
pub use writer::Recovery;
#[cfg(any(feature = "client", feature = "mirror"))]
pub(crate) use {
    order::{Order, Outcomes, Upload},
    remote::{Link, Remote},
};
