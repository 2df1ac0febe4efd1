use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::Args;

use super::access;
use super::exit::Outcome;
use super::output::{Output, Text, count};
use crate::Options;
use crate::ops::crash_test::{self, Tested};

const VIOLATIONS_SHOWN: usize = 10;

/// Crash the engine on a simulated disk, and check that it keeps its promises
///
/// It runs built-in workloads or, given a ledger, commits that ledger's first transactions again (up
/// to 5,000, and 16 MiB). The ledger itself is only read. The same seed gives the same output.
#[derive(Args)]
#[command(after_help = "Examples:\n  sealbook crash-test --seed 7 --runs 100\n  sealbook crash-test run")]
pub struct CrashTest {
    /// The ledger whose transactions are the workload
    #[arg(value_name = "LEDGER")]
    path: Option<PathBuf>,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many runs; one has some hundreds of crashes
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
}

impl CrashTest {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut caller = access::caller(Options::built_in());
        if let Some(path) = self.path {
            caller = caller.at(path);
        }
        let runs = NonZeroU64::new(self.runs).unwrap_or(NonZeroU64::MIN);
        out.answer(&caller, crash_test::CrashTest { seed: self.seed, runs }, describe)
    }
}

fn describe(tested: &Tested, text: &mut Text) {
    let violations = count(tested.violations, "violation");
    text.line(format_args!("{}, {} crashes, {violations}.", count(tested.runs, "run"), tested.crashes));
    for violation in tested.failures.iter().take(VIOLATIONS_SHOWN) {
        text.line(format_args!("  {violation}"));
    }
    if let Some(first) = tested.failures.first() {
        text.line(format_args!("Repeat the first with --seed {} --runs 1.", first.seed));
    }
}
