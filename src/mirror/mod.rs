//! A copy of a ledger in an object store, at a `file://` or `s3://` URL. It needs the feature `mirror`.
//!
//! Nothing in a mirror is overwritten. The log goes in pieces that are named by their digests, and a
//! numbered head, created only if absent, publishes them last.
//!
//! ```
//! use sealbook::mirror::Mirror;
//! use sealbook::{Health, Options, proof::Expected};
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = |name| directory.path().join(name);
//! # let url = format!("file://{}", path("mirror").display());
//! let options = Options::built_in();
//! let ledger = options.create(path("run"))?;
//! let mirror = Mirror::at(&url)?;
//! mirror.push(ledger.reader(), None)?;
//!
//! assert_eq!(mirror.audit(&options, &Expected::new())?.audit.verification.status, Health::Ok);
//! assert_eq!(mirror.restore(&options, path("restored"))?.transactions, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod head;
mod histories;
mod material;
mod pieces;
mod push;
mod restore;
mod stream;
mod tile_audit;
mod tiles;

pub use audit::MirrorAudit;
pub use histories::History;
pub use push::Pushed;
pub use restore::Restored;

use crate::Result;
use crate::objects::Store;

/// A way to one mirror. Its calls block, and need no async runtime of the caller's.
pub struct Mirror {
    store: Store,
    chosen: Option<String>,
}

impl Mirror {
    /// The mirror at `file:///directory` or `s3://bucket/prefix`. Nothing is sent yet.
    ///
    /// S3's keys, region and endpoint come from the `AWS_*` environment variables.
    ///
    /// # Errors
    /// [`Error::Invalid`](crate::Error::Invalid) for any other URL, or variables that cannot be used.
    pub fn at(url: &str) -> Result<Self> {
        Ok(Self { store: Store::at(url)?, chosen: None })
    }

    /// What the environment asks for and this mirror does not do, such as `AWS_PROFILE`. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.store.warnings
    }

    /// Chooses the history to audit or restore, by its origin. The default is the one that holds all
    /// that the others hold.
    #[must_use]
    pub fn history(self, origin: impl Into<String>) -> Self {
        Self { chosen: Some(origin.into()), ..self }
    }
}

impl std::fmt::Debug for Mirror {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mirror").field(&self.store.url).finish()
    }
}
