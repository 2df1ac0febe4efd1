//! A served ledger, from the client's side.
//!
//! A client reads the server's files (`files.rs`), so every check and proof is its own work. To write, it sends encoded
//! transactions (`orders.rs`), which the server admits by its own rules. `wire.rs` has what the two exchange.

mod connection;
mod files;
mod orders;
pub(crate) mod wire;

use std::sync::Arc;
use std::time::Duration;

use self::connection::{Connection, Request};
use self::files::Files;
use crate::error::Relayed;
use crate::ledger::{Order, Outcomes, Remote};
use crate::storage::File;
use crate::{Authority, Error, Options, Result};

const BYTES_A_REQUEST: usize = 32 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(25);

pub(crate) struct Served {
    connection: Arc<Connection>,
    files: Arc<Files>,
}

impl Served {
    /// Nothing is sent yet.
    pub fn at(url: &str, options: &Options) -> Result<Self> {
        let connection = Arc::new(Connection::to(url, options.patience.clone())?);
        Ok(Self { files: Arc::new(Files::new(connection.clone())), connection })
    }
}

impl Remote for Served {
    fn open(&self, name: &str) -> Result<Option<Box<dyn File>>> {
        self.files.open(name)
    }

    fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        self.files.list(folder)
    }

    fn pause(&self) -> Duration {
        BETWEEN_LOOKS
    }

    fn create(&self, _: &Options) -> Result<()> {
        self.sole_authority()?;
        Err(Error::Occupied { path: self.connection.url().into(), cause: "is a ledger that is served already" })
    }

    fn sole_authority(&self) -> Result<Option<String>> {
        Ok(self.connection.json::<wire::Identity>(&Request::get("/v1/caller"))?.authority)
    }

    fn carry_out(&self, _: &Options, authority: &Authority, order: Order) -> Outcomes {
        let send = |part| orders::send(&self.connection, authority, &part).unwrap_or_else(|error| part.failing(error));
        order.in_parts(BYTES_A_REQUEST, wire::MOST_TRANSACTIONS, send)
    }

    fn call(&self, options: &Options, operation: &str, request: &str) -> Option<Result<String, Relayed>> {
        Some(orders::call(&self.connection, &options.authority, operation, request))
    }
}
