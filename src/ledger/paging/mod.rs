//! State that is loaded a part at a time.
//!
//! A state is stored as a tree of *pages*. A page names the pages below it by their digests, so the digest of the
//! top one commits to the whole state, and each page is checked as it is read. The tree depends only on what the
//! state holds, and not on when it was saved, so an audit can compute the same digest from the log.
//!
//! | File | Holds |
//! |---|---|
//! | `page.rs` | One page, and its address |
//! | `file.rs` | The file that pages are added to |
//! | `source.rs` | Reading pages, and rebuilding those that are bad |
//! | `mode.rs` | How serde comes to write and read pages |
//! | `apart.rs` | A value that stays in its page until it is used |
//! | `trie.rs`, `subjects.rs` | A map of such values |

mod apart;
mod file;
mod mode;
mod page;
mod source;
mod subjects;
mod trie;

pub(crate) use apart::Apart;
pub(super) use file::PageFile;
pub(super) use mode::{Loading, save};
pub(super) use page::{Address, Page};
pub(super) use source::{Rebuild, Source};
pub use subjects::Subjects;
