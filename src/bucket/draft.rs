//! A draft: an ordinary writer on a workspace. Nothing that it does counts until its commit is in the bucket.

use std::sync::Arc;

use wal_format::Place;

use super::commit::{Commit, Header, Part};
use super::image::{Image, Packer};
use super::view::Published;
use super::workspace::Workspace;
use crate::ledger::{Order, Outcomes};
use crate::wal::{Cursor, head, segment_path};
use crate::{Authority, Digest, Error, Ledger, LedgerId, Options, Result};

pub(super) struct Draft {
    ledger: Ledger,
    options: Options,
    workspace: Arc<Workspace>,
    /// The number that its next commit would have, and where that would start.
    pub number: u64,
    start: Cursor,
}

impl Draft {
    /// Starts from the view as it is.
    pub fn open(published: &Published, options: &Options) -> Result<Self> {
        let view = published.view()?;
        let workspace = Arc::new(Workspace::copy_of(&view, published.pieces.clone()));
        let (number, start) = (view.next_commit, view.end);
        drop(view);
        let mut options = options.clone().storage(workspace.clone());
        // The connector leads back to this draft, which would then never be dropped.
        options.connector = None;
        Ok(Self { ledger: options.open("the bucket")?, options, workspace, number, start })
    }

    pub fn suits(&self, options: &Options) -> bool {
        self.options.has_rules_of(options)
    }

    pub fn record(&self, authority: &Authority, order: &Order) -> Outcomes {
        self.ledger.with_authority(authority.clone()).record(order)
    }

    pub fn retains(&self, digest: Digest) -> Result<bool> {
        Ok(self.ledger.query_state(|state| state.material(digest))?.is_some_and(|known| !known.forgotten))
    }

    /// Ends the writer, which then brings its cache up to date and vouches for that.
    pub fn close(&self) -> Result<()> {
        self.ledger.clone().close()
    }

    pub fn has_changes(&self) -> Result<bool> {
        Ok(self.end()? != self.start)
    }

    /// All that it has added since its last commit. It then counts as having won.
    pub fn take_commit(&mut self) -> Result<Commit> {
        let files = &self.ledger.reader().files;
        let (start, end) = (self.start, self.end()?);
        let mut parts = Vec::new();
        let mut bytes = Vec::new();
        for (name, contents) in self.workspace.files_from(&segment_path(start.place.segment)) {
            let Some(segment) = name.rsplit('/').next().and_then(wal_format::segment_of_file_name) else { continue };
            let place = start.place.max(Place::start_of(segment));
            let until = if segment == end.place.segment { end.place.offset } else { contents.read().len() };
            let added = self.workspace.pieces.bytes_in(&contents, place.offset..until)?;
            parts.push(Part { place, len: added.len() });
            bytes.extend(added);
        }
        let nonce = LedgerId::from_bytes(files.dir.random()?);
        let header = Header { ledger: files.ledger, number: self.number, nonce, start, end, parts };
        self.number += 1;
        self.start = end;
        Ok(Commit { header, bytes: bytes.into() })
    }

    /// Uploads the pieces for an image of a draft that is closed, and whose last commit has won.
    pub fn image(&self) -> Result<Image> {
        let pieces = &self.workspace.pieces;
        let mut image = Image::new(self.ledger.reader().files.ledger, self.number, self.start);
        let mut packer = Packer::new(&pieces.store);
        for (name, contents) in self.workspace.files_from("") {
            let len = contents.read().len();
            if let Some(len) = image.share_of(&name, len) {
                image.files.insert(name, packer.pack_changes(pieces, &contents, len)?);
            }
        }
        packer.finish().map(|()| image)
    }

    fn end(&self) -> Result<Cursor> {
        let head = head::read(&self.ledger.reader().files.dir)?;
        head.map(|head| Cursor { place: head.place, tip: head.tip })
            .ok_or_else(|| Error::invalid("a draft has no head"))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.ledger.discard();
    }
}
