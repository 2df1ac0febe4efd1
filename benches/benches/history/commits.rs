//! What keeping the cache costs a busy writer, beside one that keeps no index and never saves.

use std::time::Instant;

use anyhow::Result;
use sealbook::events::{Body, Event};
use sealbook::{Options, Transaction};
use sealbook_benches::{median, quantile};

use crate::command::Folder;

const ROUNDS: usize = 9;

struct Load {
    name: &'static str,
    transactions: u64,
    events_each: u64,
    has_keys: bool,
    waits: bool,
}

const LOADS: [Load; 4] = [
    Load { name: "lone commits, with keys", transactions: 10_000, events_each: 1, has_keys: true, waits: true },
    Load { name: "bulk", transactions: 1000, events_each: 1000, has_keys: false, waits: false },
    Load { name: "in flight", transactions: 1_000_000, events_each: 1, has_keys: false, waits: false },
    Load { name: "in flight, with keys", transactions: 1_000_000, events_each: 1, has_keys: true, waits: false },
];

impl Load {
    /// From the first commit until the ledger is closed, over 100 streams.
    fn seconds(&self, options: Options) -> Result<f64> {
        let folder = Folder::new()?;
        let ledger = options.create(folder.path("run"))?;
        let body = Body::of(&"x".repeat(240))?;
        let started = Instant::now();
        for number in 0..self.transactions {
            let event = Event::new((number % 100).to_string(), body.clone());
            let transaction = Transaction::from_iter((0..self.events_each).map(|_| &event));
            let ticket =
                ledger.submit(if self.has_keys { transaction.key(number.to_string()) } else { transaction })?;
            if self.waits {
                ticket.wait()?;
            }
        }
        ledger.close()?;
        Ok(started.elapsed().as_secs_f64())
    }
}

pub fn run() -> Result<()> {
    println!("\nThe time of a writer that keeps the cache, to one that does not");
    for load in LOADS {
        let (mut ratios, mut rates) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let keeping = load.seconds(Options::built_in())?;
            ratios.push(keeping / load.seconds(Options::built_in().never_save_cache())?);
            rates.push(load.transactions as f64 / keeping);
        }
        let (least, most) = (quantile(&ratios, 0.0), quantile(&ratios, 1.0));
        let (ratio, rate) = (median(&ratios), median(&rates));
        println!("  {:<24} {ratio:.3}× ({least:.2}–{most:.2}), at {rate:.0} transactions a second", load.name);
    }
    Ok(())
}
