//! Claims: commit to a set of assignments first, import their results, and show that every one is
//! accounted for.
//!
//! [`Status::Pass`] means that the evidence is complete and sufficient. It does not mean that the
//! assignments passed, and it grants no authority.
//!
//! ```
//! use sealbook::Options;
//! use sealbook::claims::{self, Anchors, Attempt, Claim, Manifest, Outcome, ResultFile, Status};
//!
//! # let directory = tempfile::tempdir()?;
//! let ledger = Options::built_in().create(directory.path())?;
//! claims::commit(&ledger, &Manifest::new("nightly", ["a", "b"])?, &Claim::default())?;
//!
//! let results = ResultFile::new("run.txt", "custom", b"a ok", vec![Attempt::new("a", Outcome::Passed)]);
//! claims::import(&ledger, "nightly", &[results])?;
//!
//! let verdict = claims::check(ledger.reader(), "nightly", &Anchors::default())?;
//! assert_eq!((verdict.status, verdict.missing), (Status::InconclusiveCoverage, vec!["b".to_string()]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anchors;
mod bundle;
mod carried;
mod claim;
pub(crate) mod codes;
mod evidence;
mod experiment;
mod fit;
#[cfg(feature = "report")]
mod for_report;
#[cfg(feature = "import")]
mod import;
mod intake;
mod kinship;
#[cfg(feature = "ops")]
mod list;
mod manifest;
#[cfg(feature = "ops")]
pub(crate) mod ops;
mod origin;
mod private;
mod read;
mod reasons;
mod records;
mod reducer;
mod result_file;
mod tally;
mod verdict;
mod write;

pub use anchors::Anchors;
pub use bundle::{Bundle, verify_bundle};
pub use claim::{Claim, Direction, Repeats, Scoring};
pub use evidence::{Attempt, Evidence, Field, Outcome, Results, Source};
#[cfg(feature = "report")]
pub(crate) use for_report::Unpassed;
#[cfg(feature = "import")]
pub use import::{Format, Importer, Plan};
pub use manifest::Manifest;
pub use read::{check, export};
pub use reasons::{Reason, Rule, Status};
pub use records::ClaimReceipt;
pub use reducer::Claims;
pub use result_file::ResultFile;
pub use verdict::{Counts, Related, Verdict, verify};
pub use write::{Committed, Disclosed, Imported, close, commit, import, open};
