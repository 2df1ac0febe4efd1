//! How much the server takes on. `docs/server.md` states these figures.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::Place;
use crate::error::code::{OVERLOADED, TOO_LARGE};
use crate::operation::{Failure, Outcome};

pub(super) const CONNECTIONS: usize = 1024;
/// So many more are told that the server is full. Past that they are closed unanswered.
pub(super) const CONNECTIONS_TO_REFUSE: usize = 128;
pub(super) const JOBS: usize = 128;
pub(super) const STREAMS: usize = 256;
const WAIT_FOR_A_JOB: Duration = Duration::from_secs(5);
/// A stream keeps its request for as long as it lasts.
pub(super) const LARGEST_STREAM_REQUEST: usize = 1 << 20;
const BYTES_OF_ALL_BODIES: usize = 1 << 30;

/// For the handshake and the headers of a request. An idle connection is closed after as long.
pub(super) const HEADERS_WITHIN: Duration = Duration::from_secs(20);
/// A body may fall this far behind the least rate, and may pause for as long.
pub(super) const BODY_GRACE: Duration = Duration::from_secs(10);
pub(super) const LEAST_BYTES_A_SECOND: f64 = 32_768.0;
/// A client that takes no byte of an answer for so long is dropped.
pub(super) const LONGEST_STALL: Duration = Duration::from_secs(30);
pub(super) const DRAIN_WITHIN: Duration = Duration::from_secs(30);

pub(super) struct Limits {
    jobs: Arc<Semaphore>,
    streams: Arc<Semaphore>,
    body_bytes: Arc<Semaphore>,
}

/// A share of something limited, until it is dropped.
pub(super) type Share = OwnedSemaphorePermit;

impl Limits {
    pub fn new() -> Self {
        let of = |amount| Arc::new(Semaphore::new(amount));
        Self { jobs: of(JOBS), streams: of(STREAMS), body_bytes: of(BYTES_OF_ALL_BODIES) }
    }

    pub async fn job(&self) -> Outcome<Share> {
        let share = timeout(WAIT_FOR_A_JOB, self.jobs.clone().acquire_owned()).await;
        share.ok().and_then(Result::ok).ok_or_else(|| overloaded("is running all the requests that it can"))
    }

    pub fn stream(&self) -> Outcome<Share> {
        self.streams.clone().try_acquire_owned().map_err(|_| overloaded("has all the subscribers that it can take"))
    }

    pub fn open_streams(&self) -> usize {
        STREAMS - self.streams.available_permits()
    }

    pub fn body_bytes(&self, bytes: usize) -> Outcome<Share> {
        let share = self.body_bytes.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
        share.map_err(|_| overloaded("holds all the request bodies that it can"))
    }
}

pub(super) fn overloaded(how: &str) -> Failure {
    Failure::new(OVERLOADED, format_args!("the server {how}; send the request again"), Place::default())
}

pub(super) fn too_large(message: impl Display) -> Failure {
    Failure::new(TOO_LARGE, message, Place::default())
}

pub(super) fn stopping() -> Failure {
    overloaded("is stopping")
}
