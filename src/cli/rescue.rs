//! `backup` and `repair`.

use std::path::PathBuf;

use clap::Args;

use super::access::{Reading, Wait};
use super::exit::Outcome;
use super::output::{Output, Text, count};
use crate::Extent;
use crate::ops::rescue::{self, Repaired};

/// Make a verified copy, beside a writer if there is one
///
/// The copy opens as a ledger only once it is whole. If it is interrupted, run it again. A ledger
/// that breaks a rule is copied all the same, and the exit code is then 1.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook backup run /mnt/backups/run-monday")]
pub struct Backup {
    #[command(flatten)]
    reading: Reading,
    /// A new or empty directory
    #[arg(value_name = "DEST")]
    destination: PathBuf,
}

impl Backup {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller().other_path(&self.destination), rescue::Backup {}, |copy, text| {
            let transactions = count(copy.transactions, "transaction");
            let destination = self.destination.display();
            match &copy.inconsistent {
                None => text.line(format_args!("Verified and copied {transactions} to {destination}.")),
                Some(breach) => {
                    text.line(format_args!("Copied {transactions} to {destination}, intact but inconsistent:"));
                    text.line(format_args!("  {breach}"));
                }
            }
            for digest in &copy.unavailable {
                text.line(format_args!("Not copied: the unavailable material {digest}"));
            }
            if copy.unconfirmed > 0 {
                text.line(format_args!("It also holds {}.", count(copy.unconfirmed, "unconfirmed transaction")));
            }
        })
    }
}

/// Mend a damaged ledger from a copy, or cut it at the damage
///
/// A transaction that breaks a rule counts as damage, and is cut with all after it.
/// Without --yes it says what it would do, changes nothing, and exits 1 if there is damage. Every
/// byte that it removes is kept in quarantine/. If it is interrupted, run it again.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook repair run
  sealbook repair run --from /mnt/backups/run-monday --yes")]
pub struct Repair {
    #[command(flatten)]
    reading: Reading,
    /// Take the damaged bytes from this copy, and lose nothing
    #[arg(long, value_name = "COPY")]
    from: Option<PathBuf>,
    /// Do it
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    wait: Wait,
}

impl Repair {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut caller = self.reading.caller_with(self.wait.options());
        if let Some(copy) = self.from {
            caller = caller.other_path(copy);
        }
        out.answer(&caller, rescue::Repair { yes: self.yes }, describe)
    }
}

fn describe(Repaired { repaired, plan }: &Repaired, text: &mut Text) {
    if plan.damage.is_empty() {
        return text.line("The ledger is not damaged, so there is nothing to repair.");
    }
    plan.damage.iter().for_each(|finding| text.field("damage", finding));
    let extent = |part: &Extent| format!("{} from offset {} of {}", count(part.bytes, "byte"), part.offset, part.file);
    plan.mended.iter().for_each(|mended| text.field("from the copy", extent(mended)));
    plan.removed.iter().for_each(|removed| text.field("to quarantine", extent(removed)));
    text.field("kept", format_args!("{}, 0 to {}", count(plan.kept, "transaction"), plan.kept - 1));
    match plan.lost {
        0 if plan.new_history => text.field("lost", "none that the files can show"),
        0 => text.field("lost", "nothing"),
        lost => text
            .field("lost", format_args!("{}, {} to {}", count(lost, "transaction"), plan.kept, plan.kept + lost - 1)),
    }
    if plan.new_history {
        text.field("history", "a new one starts, and the log records why");
    }
    text.line(if *repaired { "Repaired." } else { "Nothing was changed. Add --yes to do this." });
}
