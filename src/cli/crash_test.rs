use std::path::PathBuf;

use crate::sim::{CrashTest as Checker, Step};
use crate::{Options, Result};
use clap::Args;
use serde_json::json;

use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{self, Output, count};
use crate::cli::progress::Progress;
use crate::cli::workloads;

/// The simulated ledger is replayed after every crash, so its size is bounded.
const MOST_TRANSACTIONS: usize = 5000;
const MOST_BYTES: usize = 16 << 20;
const RUNS_BETWEEN_REPORTS: u64 = 64;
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
        let (stored, left_out) = self.path.as_ref().map(steps_of).transpose()?.unzip();
        let options = if stored.is_some() { Options::built_in() } else { workloads::options() };
        let workload = |seed| stored.clone().map_or_else(|| workloads::built_in(seed), Ok);
        let (progress, mut crashes, mut violations) = (Progress::new("crashing"), 0, Vec::new());
        for done in (0..self.runs).step_by(RUNS_BETWEEN_REPORTS as usize) {
            let runs = RUNS_BETWEEN_REPORTS.min(self.runs - done);
            let report = Checker::new(options.clone()).seed(self.seed.wrapping_add(done)).runs(runs).run(workload)?;
            crashes += report.crashes;
            violations.extend(report.violations);
            progress.show(done + runs, self.runs);
        }
        let value =
            json!({"runs": self.runs, "crashes": crashes, "violations": violations.len(), "failures": violations});
        out.report(&value, |text| {
            let (runs, found) = (count(self.runs, "run"), count(violations.len() as u64, "violation"));
            text.line(format_args!("{runs}, {crashes} crashes, {found}."));
            violations.iter().take(VIOLATIONS_SHOWN).for_each(|violation| text.line(format_args!("  {violation}")));
            if let Some(first) = violations.first() {
                text.line(format_args!("Repeat the first with --seed {} --runs 1.", first.seed));
            }
        })?;
        Ok(match left_out {
            _ if !violations.is_empty() => Exit::No,
            Some(1..) => Exit::Inconclusive,
            _ => Exit::Yes,
        })
    }
}

/// Also says how many transactions were left out for holding a host's records.
fn steps_of(path: &PathBuf) -> Result<(Vec<Step>, u64)> {
    let (mut steps, mut bytes, mut unknown) = (Vec::new(), 0, 0);
    for entry in Options::built_in().read(path)?.entries(..) {
        let entry = entry?;
        bytes += entry.records().map(|record| record.payload().len()).sum::<usize>();
        if steps.len() == MOST_TRANSACTIONS || bytes > MOST_BYTES {
            output::complain(format_args!("the workload stops before transaction {}", entry.seq()));
            break;
        }
        match Step::copy_of(&entry) {
            Some(_) if entry.records().any(|record| record.to_json().is_none()) => unknown += 1,
            step => steps.extend(step),
        }
    }
    if unknown > 0 {
        let advice = "test those from the host, with `sealbook::sim::CrashTest`";
        output::complain(format_args!("left out {} with a host's records; {advice}", count(unknown, "transaction")));
    }
    Ok((steps, unknown))
}
