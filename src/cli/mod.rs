//! The command line. It parses arguments, reads the files that they name, calls an operation and renders its answer.

mod access;
mod append;
mod audit;
mod claim;
mod completions;
mod crash_test;
mod evolve;
mod exit;
mod fog;
mod input;
mod keys;
mod lifecycle;
mod lines;
mod log;
mod material;
mod mirror;
mod output;
mod progress;
mod proof;
mod report;
mod rescue;
mod rollout;
mod spec;
mod witness;
mod workloads;

use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use clap::Parser;

use crate::cli::output::Output;

/// An append-only ledger that can prove nothing was lost, left out or rewritten.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON: one object, or one a line for `append` and `log`
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

const AFTER_HELP: &str = "\
Example:
  sealbook init run
  sealbook claim commit run nightly --assignments plan.txt
  sealbook claim import run nightly results.xml
  sealbook claim check run nightly
  sealbook verify run

Exit codes:
  0  done, or the answer is yes
  1  the answer is no: refused, damaged or inconsistent
  2  wrong usage, or input that cannot be read
  3  inconclusive: evidence is missing, or only partly understood
  4  could not act: an I/O error, the lock is held, or a newer version is needed";

/// Defines a set of commands, each of which has a `run`.
macro_rules! commands {
    ($(#[$about:meta])* $set:ident { $($(#[$how:meta])* $name:ident($arguments:ty),)* }) => {
        #[derive(clap::Subcommand)]
        $(#[$about])*
        pub(crate) enum $set { $($(#[$how])* $name($arguments),)* }

        impl $set {
            pub(crate) fn run(self, out: &mut $crate::cli::output::Output) -> $crate::cli::exit::Outcome {
                match self { $(Self::$name(command) => command.run(out),)* }
            }
        }
    };
}
use commands;

commands! {
    Command {
        Init(lifecycle::Init),
        Append(append::Append),
        Log(log::Log),
        Status(audit::Status),
        Replay(audit::Replay),
        Verify(audit::Verify),
        Report(report::Report),
        #[command(subcommand)] Claim(claim::Claim),
        #[command(subcommand)] Fog(fog::Fog),
        #[command(subcommand)] Witness(witness::Witness),
        #[command(subcommand)] Evolve(evolve::Evolve),
        Recover(lifecycle::Recover),
        Backup(rescue::Backup),
        Repair(rescue::Repair),
        #[command(subcommand)] Mirror(mirror::Mirror),
        CrashTest(crash_test::CrashTest),
        Upgrade(rollout::Upgrade),
        #[command(subcommand)] Reader(rollout::Reader),
        #[command(subcommand)] Material(material::Material),
        Keygen(keys::Keygen),
        #[command(subcommand)] Authority(keys::Authority),
        Checkpoint(proof::Checkpoint),
        Prove(proof::Prove),
        ProveConsistency(proof::ProveConsistency),
        CheckProof(proof::CheckProof),
        Cosign(proof::Cosign),
        Completions(completions::Completions),
    }
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    keep_exit_statuses();
    let mut out = Output::new(cli.json);
    let outcome = cli.command.run(&mut out);
    let flushed = out.flush();
    exit::conclude(outcome.and_then(|exit| flushed.map(|()| exit)))
}

/// If our parent ignored `SIGCHLD`, so do we, and the kernel discards how users' programs end. Any handler
/// undoes that, so that a run gives the same record whoever started us.
fn keep_exit_statuses() {
    static NEVER_READ: AtomicBool = AtomicBool::new(false);
    // If this fails, the library still learns each status, through a shell.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGCHLD, &NEVER_READ);
}
