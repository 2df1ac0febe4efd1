//! One experiment of a million assignments, and attempts that are recorded one at a time.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sealbook::Options;
use sealbook::claims::{self, Attempt, Claim, Claims, Manifest, Measures, Outcome, Recorder, Terms};
use sealbook_benches::median;

use crate::command::Folder;

const ASSIGNMENTS: u64 = 1_000_000;
const RECORDED: u64 = 200_000;

fn id(number: u64) -> String {
    format!("tests.module_{}::test_{number}", number % 97)
}

fn lines(line: impl Fn(&mut String, u64) -> std::fmt::Result) -> Result<String> {
    let mut text = String::new();
    (0..ASSIGNMENTS).try_for_each(|number| line(&mut text, number))?;
    Ok(text)
}

pub fn run() -> Result<()> {
    println!("\nOne experiment of {ASSIGNMENTS} assignments, each command run once");
    let folder = Folder::new()?;
    let case = |xml: &mut String, number: u64| {
        writeln!(xml, r#"<testcase classname="tests.module_{}" name="test_{number}" time="0.1"/>"#, number % 97)
    };
    folder.write("plan.txt", lines(|text, number| writeln!(text, "{}", id(number)))?)?;
    folder.write("results.xml", format!("<testsuite>{}</testsuite>", lines(case)?))?;
    folder.write(
        "results.csv",
        format!("id,outcome\n{}", lines(|text, number| writeln!(text, "{},pass", id(number)))?),
    )?;
    let key = String::from_utf8(folder.run("keygen key --name bench")?.printed)?;
    folder.run("init run")?;
    for command in [
        "claim commit run junit --assignments plan.txt --signing-key key",
        "claim import run junit results.xml",
        "claim check run junit",
        &format!("claim check run junit --key {}", key.trim()),
        "claim items run junit --output items.parquet",
        "claim export run junit --output bundle.json --close --signing-key key",
        &format!("claim verify bundle.json --strict --key {}", key.trim()),
        "claim commit run csv --assignments results.csv",
        "claim import run csv results.csv",
        "claim diff run junit csv",
        "verify run",
    ] {
        let cost = folder.run(command)?;
        println!("  {command:<48.48} {:>8.0} ms {:>6.0} MiB", cost.milliseconds, cost.mebibytes);
    }
    let rates = (0..5).map(|_| attempts_a_second()).collect::<Result<Vec<_>>>()?;
    println!("  attempts a second, each a start and a finish in transactions of their own: {:.0}", median(&rates));
    Ok(())
}

/// From one thread with its transactions in flight, until the ledger is closed.
fn attempts_a_second() -> Result<f64> {
    let folder = Folder::new()?;
    let ledger = Options::built_in().create(folder.path("run"))?;
    claims::commit_with(&ledger, &Manifest::new("e", (0..RECORDED).map(id))?, &Claim::default(), &Terms::default())?;
    let recorder = Recorder::new(&ledger, "e")?;
    let started = Instant::now();
    for id in (0..RECORDED).map(id) {
        let measures = Measures::default().took(Duration::from_millis(20)).with("tokens", 812.0);
        drop(ledger.submit(recorder.started(&id))?);
        drop(ledger.submit(recorder.finished(Attempt::new(id, Outcome::Passed), measures))?);
    }
    ensure!(ledger.query(|all: &Claims| all.verdict("e"))??.counts.passed == RECORDED);
    ledger.close()?;
    Ok(RECORDED as f64 / started.elapsed().as_secs_f64())
}
