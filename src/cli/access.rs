//! The arguments that name a ledger and say how to read or write it.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use crate::{Access, Authority, CapabilityId, Error, Ledger, OnDemand, Options, Reader, Result, State};
use clap::Args;

use crate::cli::output::{complain, list};
use crate::cli::progress::Progress;

#[derive(Args)]
pub struct Reading {
    /// The ledger's directory
    #[arg(value_name = "LEDGER")]
    pub path: PathBuf,
    /// Take the records of a capability that this program does not know on integrity alone
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', display_order = 90)]
    opaque: Vec<String>,
}

impl Reading {
    pub fn options(&self) -> Options {
        if !self.opaque.is_empty() {
            static TOLD: Once = Once::new();
            TOLD.call_once(|| complain(format_args!("taking on integrity alone, if unknown: {}", list(&self.opaque))));
        }
        let progress = Progress::new("reading");
        let options = Options::built_in().progress(move |done, total| progress.show(done, total));
        self.opaque.iter().fold(options, Options::opaque)
    }

    pub fn url(&self) -> Option<&str> {
        self.path.to_str().filter(|path| path.contains("://"))
    }

    pub fn reader(&self) -> Result<Reader> {
        self.options().read(&self.path)
    }

    /// Refuses a file for output that would replace a part of the ledger.
    pub fn check_apart(&self, output: &Path) -> Result<()> {
        let parent = Path::new(".").join(output.parent().unwrap_or(output)).canonicalize();
        let (Ok(ledger), Ok(parent)) = (self.path.canonicalize(), parent) else { return Ok(()) };
        let target = parent.join(output.file_name().unwrap_or_default());
        if ["segments", "material", "quarantine", "head"].iter().any(|own| target.starts_with(ledger.join(own))) {
            return Err(Error::Invalid(format!(
                "{} is among the ledger's own files; choose another --output",
                output.display()
            )));
        }
        Ok(())
    }

    /// Whether every capability is either understood or named by `--opaque`.
    pub fn accounts_for(&self, state: &State) -> bool {
        let named = |id: &CapabilityId| self.opaque.contains(&id.name) || self.opaque.contains(&id.to_string());
        state.uninterpreted().iter().all(named)
    }
}

#[derive(Args)]
pub struct Writing {
    #[command(flatten)]
    pub ledger: Reading,
    #[command(flatten)]
    wait: Wait,
    /// The authority to write under [default: local]
    #[arg(long = "as", value_name = "NAME", display_order = 92)]
    authority: Option<String>,
    /// The file that holds that authority's key, if the ledger binds it to one
    #[arg(long, value_name = "FILE", requires = "authority", display_order = 93)]
    signing_key: Option<PathBuf>,
}

impl Writing {
    pub fn options(&self) -> Result<Options> {
        let mut authority = self.authority.as_ref().map(Authority::named).unwrap_or_default();
        if let Some(path) = &self.signing_key {
            authority = authority.with_key(crate::cli::keys::signer(path)?);
        }
        Ok(self.ledger.options().lock_wait(self.wait.wait).authority(authority))
    }

    pub fn open(&self) -> Result<Ledger> {
        self.options()?.open(&self.ledger.path)
    }

    pub fn on_demand(&self) -> Result<OnDemand> {
        Ok(self.options()?.on_demand(&self.ledger.path))
    }

    /// Opens the ledger, does one job and closes it.
    pub fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        self.on_demand()?.with(job)
    }

    /// For a job that gives a verdict, which must not rest on a snapshot.
    pub fn on_demand_with_no_cache(&self) -> Result<OnDemand> {
        Ok(self.options()?.trust_cache(false).on_demand(&self.ledger.path))
    }
}

#[derive(Args)]
pub struct Wait {
    /// How long to wait for another writer
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, display_order = 91)]
    pub wait: Duration,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 30 or 0.5")
}

#[derive(Args)]
pub struct AllowExec {
    /// Run the program that the ledger retains, with your rights and in no sandbox
    #[arg(long, required = true)]
    allow_exec: bool,
}
