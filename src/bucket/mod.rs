//! A ledger in an object store, which any number of machines write with no server. `wal-format/BUCKET.md` has the layout.
//!
//! The log is a row of numbered objects, each a *commit* (`commit.rs`). Creating the next one, if it does not exist, is
//! the only step that decides anything. An *image* (`image.rs`) is the ledger's files as of some commit, so that a new
//! machine reads only the commits after it.
//!
//! Readers see the files through the `View` (`view.rs`). To write, `turns.rs` runs an ordinary writer on a private copy
//! of them (`draft.rs`), and offers what that added as the next commit. A loser throws its copy away, and starts again.

mod commit;
mod contents;
mod courtesy;
mod draft;
mod image;
mod material;
mod move_in;
mod pieces;
mod turns;
mod view;
mod workspace;

use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "ops")]
pub(crate) use self::move_in::{Moved, move_in};
use self::pieces::Pieces;
use self::turns::Turns;
use self::view::Published;
use crate::ledger::{Order, Outcomes, Remote};
use crate::objects::Store;
use crate::storage::{Directory, File};
use crate::wal::{MATERIAL, SEGMENTS, head};
use crate::{Authority, Error, Options, Result};

/// Each look is a request that is paid for.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

pub(crate) struct Bucket {
    published: Published,
    turns: Turns,
}

impl Bucket {
    /// Nothing is sent yet.
    pub fn at(url: &str) -> Result<Self> {
        let pieces = Arc::new(Pieces::new(Store::at(url)?));
        Ok(Self { published: Published::new(pieces), turns: Turns::default() })
    }

    fn pieces(&self) -> &Arc<Pieces> {
        &self.published.pieces
    }
}

/// Whether a URL has a ledger, and not a mirror or nothing.
#[cfg(feature = "ops")]
pub(crate) fn is_at(url: &str) -> Result<bool> {
    Ok(Store::at(url)?.get(crate::objects::LEDGER_OBJECT)?.is_some())
}

impl Remote for Bucket {
    fn open(&self, name: &str) -> Result<Option<Box<dyn File>>> {
        match name.split_once('/') {
            Some((MATERIAL, digest)) => digest.parse().map_or(Ok(None), |digest| material::open(self.pieces(), digest)),
            _ => self.published.open(name),
        }
    }

    fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        match folder {
            Directory::ROOT => self.published.segments().map(|_| Some(vec![head::FILE.into(), SEGMENTS.into()])),
            SEGMENTS => self.published.segments().map(Some),
            // Only a writer's leftovers are looked for there.
            MATERIAL => Ok(Some(Vec::new())),
            _ => Ok(None),
        }
    }

    fn pause(&self) -> Duration {
        BETWEEN_LOOKS
    }

    fn create(&self, options: &Options) -> Result<()> {
        let folder = tempfile::tempdir().map_err(|error| Error::io("create", "a temporary directory", error))?;
        options.create(folder.path())?.close()?;
        move_in::move_in(options, folder.path(), &self.pieces().store).map(drop)
    }

    fn sole_authority(&self) -> Result<Option<String>> {
        Ok(None)
    }

    fn carry_out(&self, options: &Options, authority: &Authority, order: Order) -> Outcomes {
        let record = |order| self.turns.take(&self.published, options, authority, order);
        let store = &self.pieces().store;
        match order {
            Order::Store(upload) => material::store(store, &upload, || record(Order::Store(upload.clone()))),
            Order::Forget { digest, .. } => material::erase_after(store, digest, record(order)),
            order => record(order),
        }
    }
}
