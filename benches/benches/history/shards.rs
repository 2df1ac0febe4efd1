//! Many commands that meet on one ledger.

use std::thread;

use anyhow::{Result, anyhow};
use sealbook_benches::{median, quantile};

use crate::command::Folder;

const WRITERS: u64 = 32;
const IDS: u64 = 1_000_000;

/// Runs `work` on a thread for each writer, and prints the times that it gives.
fn all_at_once(name: &str, work: impl Fn(u64) -> Result<Vec<f64>> + Sync) -> Result<()> {
    let work = &work;
    let times = thread::scope(|scope| {
        let writers = Vec::from_iter((0..WRITERS).map(|writer| scope.spawn(move || work(writer))));
        writers
            .into_iter()
            .map(|writer| writer.join().map_err(|_| anyhow!("a writer panicked"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    let times = times.concat();
    println!("  {name:<44} median {:>8.0} ms   longest {:>8.0} ms", median(&times), quantile(&times, 1.0));
    Ok(())
}

pub fn run() -> Result<()> {
    println!("\n{WRITERS} commands at once, each with the default wait");
    let folder = Folder::new()?;
    folder.run("init run")?;
    folder.write("line", "1\n")?;
    let append = |_| Ok(folder.run("append run line --stream small")?.milliseconds);
    all_at_once("20 small appends each", |_| (0..20).map(append).collect())?;

    let id = |number| format!("tests/test_{}.py::test_case_{number}", number / 40);
    folder.write("plan.txt", String::from_iter((0..IDS).map(|number| id(number) + "\n")))?;
    folder.run("claim commit run large --assignments plan.txt")?;
    for shard in 0..WRITERS {
        let rows = (shard..IDS).step_by(WRITERS as usize).map(|number| id(number) + ",pass\n");
        folder.write(&format!("{shard}.csv"), format!("id,outcome\n{}", String::from_iter(rows)))?;
    }
    let import = |shard| Ok(vec![folder.run(&format!("claim import run large {shard}.csv"))?.milliseconds]);
    all_at_once("a shard each of a million results", import)?;
    folder.run("claim check run large").map(drop)
}
