//! Reading plans and results from the files that other tools write.
//!
//! Each format has a reader that fills a `Report`. Every reader keeps the same two rules: what it
//! does not know is reported and never counts as passed, and a run that went badly keeps the
//! results that it has.

mod ctrf;
mod detect;
mod format;
mod gotest;
mod importer;
mod inspect;
mod junit;
mod nunit;
mod plan;
mod report;
mod score;
mod swebench;
mod table;
mod tap;
mod text;
mod trx;
mod unpack;
mod xml;
mod xunit;

pub use format::Format;
pub use importer::Importer;
pub use report::Plan;

/// A value, or the cause and place of what was wrong with the file.
type Parsed<T> = Result<T, String>;
