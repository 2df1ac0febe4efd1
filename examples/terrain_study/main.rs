//! Can workers that start from an empty FOG form warnings that help, and are seldom false?
//!
//! `cargo run --release --example terrain_study [-- --json] [--ledger DIRECTORY]`

mod run;
#[path = "../study/mod.rs"]
mod study;

use std::collections::BTreeMap;
use std::fmt::Write;

use run::{Arm, Counts};
use serde_json::json;
use study::{Result, Study};

const ARMS: [(Arm, &str); 3] =
    [(Arm::NoSharing, "no_sharing"), (Arm::ExactSharing, "exact_sharing"), (Arm::InducedWarnings, "induced_warnings")];
const WIDTHS: [u64; 4] = [2, 4, 8, 16];
const JUDGED_WIDTHS: [u64; 3] = [4, 8, 16];
const SEEDS: u64 = 12;

fn main() -> Result<()> {
    let design = json!({
        "arms": ARMS.map(|(arm, _)| arm),
        "widths": WIDTHS,
        "seeds": SEEDS,
        "terrain": {
            "stages": run::STAGES,
            "edges_a_stage": run::EDGES_A_STAGE,
            "percent_failing": run::PERCENT_FAILING,
        },
        "rounds": run::ROUNDS,
        "failures_to_warn": run::FAILURES_TO_WARN,
        "supported": "if at widths 4, 8 and 16 induced_warnings passes every gate, against exact_sharing",
        "gates": {
            "formation": "some warning is met",
            "repeated_failures": "fewer",
            "completion": "no lower",
            "diversity": "at least 4/5",
            "false_warnings": "at most 1/20 of the warnings met",
        },
    });
    let matrix = WIDTHS
        .into_iter()
        .flat_map(|width| ARMS.into_iter().flat_map(move |arm| (1..=SEEDS).map(move |seed| (width, arm, seed))));
    let name = |&(width, (_, arm), seed): &(u64, (Arm, &str), u64)| format!("{arm}/width-{width}/seed-{seed}");
    let mut study = Study::commit("terrain", &design, matrix.clone().map(|cell| name(&cell)))?;

    let mut sums = BTreeMap::<_, Counts>::new();
    for cell @ (width, (arm, _), seed) in matrix {
        let counts = run::run(&study.ledger, &name(&cell), arm, width, seed)?;
        study.record(&name(&cell), counts.completed == counts.workers, &counts)?;
        let sum = sums.entry((width, arm)).or_default();
        sum.workers += counts.workers;
        sum.completed += counts.completed;
        sum.attempts += counts.attempts;
        sum.repeated_failures += counts.repeated_failures;
        sum.diversity += counts.diversity;
        sum.warnings_met += counts.warnings_met;
        sum.false_warnings += counts.false_warnings;
    }

    let of = |width, arm| sums.get(&(width, arm)).copied().unwrap_or_default();
    let mut text = format!(
        "{:<6} {:<17} {:>17} {:>10} {:>9} {:>14}\n",
        "width", "arm", "repeated failures", "completion", "diversity", "false warnings"
    );
    for (width, (arm, name)) in WIDTHS.into_iter().flat_map(|width| ARMS.map(|arm| (width, arm))) {
        let it = of(width, arm);
        let [completion, false_warnings] = [(it.completed, it.workers), (it.false_warnings, it.warnings_met)]
            .map(|(part, all)| format!("{part}/{all}"));
        writeln!(
            text,
            "{width:<6} {name:<17} {:>17} {completion:>10} {:>9} {false_warnings:>14}",
            it.repeated_failures, it.diversity
        )?;
    }
    let mut failed = Vec::new();
    for width in JUDGED_WIDTHS {
        let (exact, induced) = (of(width, Arm::ExactSharing), of(width, Arm::InducedWarnings));
        let gates = [
            ("formation", induced.warnings_met > 0),
            ("repeated_failures", induced.repeated_failures < exact.repeated_failures),
            ("completion", induced.completed >= exact.completed),
            ("diversity", 5 * induced.diversity >= 4 * exact.diversity),
            ("false_warnings", 20 * induced.false_warnings <= induced.warnings_met),
        ];
        failed.extend(gates.iter().filter(|(_, holds)| !holds).map(|(gate, _)| format!("{gate} at width {width}")));
    }
    failed.iter().try_for_each(|gate| writeln!(text, "Failed: {gate}"))?;
    let cells =
        Vec::from_iter(sums.iter().map(|((width, arm), counts)| json!({"width": width, "arm": arm, "counts": counts})));
    let outcome = if failed.is_empty() { "supported" } else { "not_supported" };
    study.finish(outcome, json!({"design": design, "cells": cells, "failed_gates": failed}), &text)
}
