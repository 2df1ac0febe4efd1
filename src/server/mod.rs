//! `sealbook serve`: a ledger over HTTP.
//!
//! `listen.rs` takes connections, and `routes.rs` is the table of all that can be asked, with the role that each needs.
//! A handler gets a `Call` (`call.rs`) whose sender has that role. The OpenAPI document is made from the same table.

mod access;
mod bell;
mod call;
mod clerk;
mod commits;
mod cosigner;
mod limits;
mod listen;
mod metrics;
mod openapi;
mod operations;
mod reply;
mod routes;
mod stored;
mod streams;
pub(crate) mod tokens;
mod writer;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use self::clerk::Clerk;
pub(crate) use self::cosigner::Cosigner;
use self::limits::Limits;
pub(crate) use self::listen::{Listener, tls_from};
use self::metrics::Metrics;
use self::tokens::Tokens;
use self::writer::Writer;
use crate::operation::{Caller, Failure, Outcome};
use crate::{Options, Reader, SigningKey};

/// What an operator chooses.
pub(crate) struct Settings {
    pub options: Options,
    /// A directory, or the URL of a bucket.
    pub ledger: PathBuf,
    pub tokens: Option<PathBuf>,
    /// By the authority that the server signs for.
    pub keys: BTreeMap<String, SigningKey>,
    pub cosigner: Option<Cosigner>,
    /// Tells the operator.
    pub note: fn(&str),
}

/// What all requests share.
pub(crate) struct Server {
    settings: Settings,
    reader: Reader,
    writer: Writer,
    clerk: Clerk,
    tokens: Option<Tokens>,
    limits: Limits,
    metrics: Metrics,
    is_stopping: AtomicBool,
}

impl Server {
    /// Fails unless the ledger can be written and the tokens read.
    pub fn new(mut settings: Settings) -> Outcome<Self> {
        access::check_keys(&settings)?;
        if Caller::new(Options::new()).at(&settings.ledger).has_server() {
            return Err(Failure::usage("that ledger is served already; serve a directory or a bucket"));
        }
        let tokens = settings.tokens.as_deref().map(Tokens::open).transpose()?;
        // Clients get verdicts from this one writer, so it never starts from a snapshot that could be forged.
        settings.options = settings.options.only_vouched_cache();
        let writer = Writer::new(settings.options.taking_turns(&settings.ledger));
        writer.with(|_| Ok(()))?;
        Ok(Self {
            reader: writer.turns.reader()?,
            clerk: Clerk::start(writer.clone())?,
            writer,
            tokens,
            limits: Limits::new(),
            metrics: Metrics::new(),
            is_stopping: false.into(),
            settings,
        })
    }

    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Relaxed)
    }

    /// Ends the subscriptions and waits, which would otherwise never end.
    fn begin_to_stop(&self) {
        self.is_stopping.store(true, Relaxed);
        self.writer.bell.ring();
    }
}
