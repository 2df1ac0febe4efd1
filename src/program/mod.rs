//! Users' programs, retained in a ledger and run from there. Each reads one JSON object and prints one.
//!
//! **This is not a sandbox.** A program can do all that its user can. It gets a new directory that no
//! other user can enter, and a declared environment. No shell reads its command, and its process group ends
//! with it or at its limits.
//!
//! A host that ignores `SIGCHLD` cannot learn how its children end, so there `/bin/sh` starts the program and
//! reports its status. The shell sets variables of its own, such as `PWD`, may drop those with unusual names,
//! and reports a signal as 128 plus its number. A run whose status is lost all the same is a [`Failure`].
//!
//! ```
//! use sealbook::program::Loaded;
//!
//! # let directory = tempfile::tempdir()?;
//! std::fs::write(directory.path().join("answer.json"), "{}")?;
//! let command = vec!["cat".into(), "answer.json".into()];
//! let loaded = Loaded::from_directory(command, directory.path(), &["answer.json".into()])?;
//! assert_eq!(loaded.run("")?, b"{}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod exchange;
mod exit_status;
mod files;
mod retained;
mod run;
#[cfg(feature = "ops")]
pub(crate) mod spec;

pub use exchange::Failure;
#[cfg(feature = "ops")]
pub(crate) use files::recorded_path;
pub use retained::{File, Loaded, Program};
