//! A reducer's state is saved through its own `Serialize`, which has no place for a file. So the thread carries one.
//! Outside a save or a load, a value that can be kept apart has the serialised form of what it holds.

use std::cell::RefCell;
use std::sync::Arc;

use wal_format::Digest;
use wal_format::payload::PayloadError;

use super::page::{self, Address, Page};
use super::source::Source;
use crate::{Error, Result};

/// A value of up to this many bytes is stored within the page that holds it.
const LONGEST_INLINE: usize = 256;

#[derive(Default)]
enum Mode {
    #[default]
    Plain,
    Saving {
        source: Arc<Source>,
        /// Those of the pages that are being written, the innermost last.
        links: Vec<Address>,
    },
    Loading {
        how: Loading,
        links: Vec<Address>,
    },
}

thread_local! {
    static MODE: RefCell<Mode> = const { RefCell::new(Mode::Plain) };
}

/// Puts the earlier mode back, after a panic too.
struct Earlier(Mode);

impl Drop for Earlier {
    fn drop(&mut self) {
        MODE.set(std::mem::take(&mut self.0));
    }
}

fn enter(mode: Mode) -> Earlier {
    Earlier(MODE.replace(mode))
}

/// Writes the pages of a value that have changed, and then one for the value itself.
pub(in crate::ledger) fn save(
    source: &Arc<Source>,
    encode: impl FnOnce(&mut Vec<u8>) -> Result<(), PayloadError>,
) -> Result<Address, PayloadError> {
    let _earlier = enter(Mode::Saving { source: source.clone(), links: Vec::new() });
    let mut content = Vec::new();
    encode(&mut content)?;
    let links = while_saving(|_, links| std::mem::take(links)).unwrap_or_default();
    Ok(source.file.add(&Page::new(content, links)))
}

fn while_saving<T>(act: impl FnOnce(&Source, &mut Vec<Address>) -> T) -> Option<T> {
    MODE.with_borrow_mut(|mode| match mode {
        Mode::Saving { source, links } => Some(act(source, links)),
        _ => None,
    })
}

pub(super) fn is_saving() -> bool {
    while_saving(|_, _| ()).is_some()
}

/// Where an inner value went.
pub(super) enum Placed {
    Inline(Vec<u8>),
    At(Address),
}

/// Encodes an inner value, and gives it a page of its own unless it is small.
pub(super) fn place(encode: impl FnOnce(&mut Vec<u8>) -> Result<(), PayloadError>) -> Result<Placed, PayloadError> {
    let outer_links = while_saving(|_, links| links.len()).unwrap_or_default();
    let mut content = Vec::new();
    encode(&mut content)?;
    if content.len() <= LONGEST_INLINE {
        return Ok(Placed::Inline(content));
    }
    let address = while_saving(|source, links| {
        let address = source.file.add(&Page::new(content, links.split_off(outer_links)));
        source.count_held(address.len);
        links.push(address);
        address
    });
    Ok(Placed::At(address.unwrap_or_default()))
}

/// Makes the page that is being written name one that is stored already.
pub(super) fn link(address: Address) {
    while_saving(|_, links| links.push(address));
}

/// How the pages below one are to be loaded.
#[derive(Clone)]
pub(in crate::ledger) struct Loading {
    pub source: Arc<Source>,
    /// All at once, rather than each when it is used.
    pub is_eager: bool,
}

impl Loading {
    pub fn decode<T>(&self, page: Page, decode: impl FnOnce(&[u8]) -> Result<T, PayloadError>) -> Result<T> {
        let _earlier = enter(Mode::Loading { how: self.clone(), links: page.links });
        let unreadable = |cause| Error::invalid(format_args!("a reducer's state cannot be read back: {cause}"));
        decode(&page.content).map_err(unreadable)
    }

    pub(super) fn load<T>(&self, address: Address, decode: impl FnOnce(&[u8]) -> Result<T, PayloadError>) -> Result<T> {
        // Reading may run reducers, to rebuild the page.
        let _earlier = enter(Mode::Plain);
        self.decode(self.source.read(address)?, decode)
    }
}

pub(super) fn is_loading() -> bool {
    MODE.with_borrow(|mode| matches!(mode, Mode::Loading { .. }))
}

/// Finds a page that the one being loaded names.
pub(super) fn resolve(digest: Digest) -> Option<(Loading, Address)> {
    MODE.with_borrow(|mode| match mode {
        Mode::Loading { how, links } => Some((how.clone(), page::link_to(digest, links))),
        _ => None,
    })
}
