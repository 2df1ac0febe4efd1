//! What a run of a program costs, with the sandbox and without, and what a persistent evaluator saves.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sealbook::program::Loaded;
use sealbook::witness::{self, Case, Hosts, Instance, Proposal, Submission};
use sealbook_benches::median;

use crate::fresh;

/// Violated while three particular actions are all there. It serves one case or many.
const CHECK: &str = r#"
import json, sys
for line in sys.stdin:
    actions = json.loads(line)["case"].get("actions", [])
    is_violated = all(action in actions for action in ["take", "lose", "give"])
    print(json.dumps({"outcome": "violated", "class": "c"} if is_violated else {"outcome": "holds_for_case"}), flush=True)
"#;

pub fn run() -> Result<()> {
    one_run()?;
    shrinking()
}

/// With the seconds that it took.
fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((job()?, started.elapsed().as_secs_f64()))
}

fn one_run() -> Result<()> {
    let plain = Loaded::from_directory(vec!["true".into()], ".".as_ref(), &[])?;
    let sandboxed = plain.clone().sandboxed()?;
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..300 {
        times[0].push(timed(|| Ok(Command::new("true").stdin(Stdio::null()).output()?))?.1);
        times[1].push(timed(|| Ok(plain.run("")?))?.1);
        times[2].push(timed(|| Ok(sandboxed.run("")?))?.1);
    }
    let [bare, plain, sandboxed] = times.map(|seconds| Duration::from_secs_f64(median(&seconds)));
    println!("\nOne run of `true`: {bare:.1?} by itself, {plain:.1?} through Sealbook, {sandboxed:.1?} in the sandbox");
    Ok(())
}

fn shrinking() -> Result<()> {
    println!("\nSubmitting a case to a Python subject, with the first run and the five replays");
    for length in [20, 100, 1000] {
        let mut actions = vec!["wait"; length];
        [actions[length / 8], actions[length / 2], actions[length * 9 / 10]] = ["take", "lose", "give"];
        let case = Case::of(&actions)?;
        let (mut fresh_times, mut persistent_times, mut evaluations) = (Vec::new(), Vec::new(), 0);
        for _ in 0..5 {
            let (by_fresh, fresh_time) = submit(&case, false)?;
            let (by_persistent, persistent_time) = submit(&case, true)?;
            ensure!(by_fresh.semantic_id.is_some() && by_fresh.case == by_persistent.case);
            fresh_times.push(fresh_time);
            persistent_times.push(persistent_time);
            evaluations = by_fresh.evaluations;
        }
        let (fresh, persistent) = (median(&fresh_times), median(&persistent_times));
        let ratio = fresh / persistent;
        println!(
            "  {length} actions, {evaluations} candidates: {fresh:.2} s fresh, {persistent:.2} s persistent, {ratio:.1}×"
        );
    }
    Ok(())
}

fn submit(case: &Case, is_persistent: bool) -> Result<(Submission, f64)> {
    let (directory, ledger) = fresh()?;
    let command = ["python3", "-c", CHECK].map(String::from).to_vec();
    let mut instance =
        Instance::of_program("p", ["c"], Loaded::from_directory(command, directory.path(), &[])?.program);
    instance.terms.persistent = is_persistent;
    witness::install(&ledger, &instance)?;
    let proposal = Proposal::new(instance.id(), case.clone(), "bench");
    timed(|| Ok(witness::submit(&ledger, &Hosts::default().allow_exec(), &proposal)?))
}
