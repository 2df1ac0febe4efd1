//! What a plan commits to besides its ids, and the figures that follow from it.

use serde_json::json;

use crate::support::Sandbox;
use crate::team::{Team, assert_near, caveats};

#[test]
fn four_commands_lead_from_nothing_to_an_anchored_bundle() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.txt", "a\nb\n");
    sandbox.write("rows.csv", "id,outcome\na,pass\nb,fail\n");
    let key = sandbox.json("init run --new-key evals.key", 0)["vkey"].as_str().unwrap().to_owned();
    sandbox.run("claim commit run e --assignments plan.txt --signing-key evals.key").exits(0);
    sandbox.run("claim import run e rows.csv").exits(0);
    sandbox.run("claim export run e --output e.json --close --signing-key evals.key").exits(0);
    let verified = sandbox.run(&format!("claim verify e.json --key {key} --strict")).exits(0);
    assert!(verified.text().starts_with("PASS: complete; 1 of 2 failed\n"), "{}", verified.text());

    sandbox.run("init other --new-key evals.key").exits(1).says("never overwritten");
    assert!(!sandbox.path("other").exists());
}

#[test]
fn terms_cannot_change_and_committing_again_gives_the_same_anchor() {
    let team = Team::new();
    team.plan("e", "--subject model=m1 --series nightly");
    let (anchor, segments) = (team.read("e.note"), team.files("run/segments"));
    team.plan("e", "--series nightly --subject model=m1");
    assert_eq!((team.read("e.note"), team.files("run/segments")), (anchor, segments));
    for terms in ["", "--subject model=m2 --series nightly", "--subject model=m1 --series nightly --min-score 0"] {
        let commit = format!("claim commit run e --assignments plan.txt {terms} --json");
        team.is_refused("experiment_committed", |team| team.run(&commit));
    }
}

#[test]
fn terms_that_make_no_sense_are_refused_with_the_cause() {
    let team = Team::new();
    let before = team.files("run/segments");
    for (terms, words) in [
        ("--subject model", "KEY=VALUE"),
        ("--subject model=a --subject model=b", "model"),
        ("--metric f1=1..1", "two different"),
        ("--metric f1=0-1", "WORST..BEST"),
        ("--best 1", "needs a score's field"),
        ("--score-field s --best 0", "better than the worst"),
        ("--min-score 80", "between 0 and 1"),
        ("--min-score NaN", "finite"),
        ("--pass-at 0", "from 1 to"),
        ("--require-start --require-group log", "takes no files"),
    ] {
        team.run(&format!("claim commit run e --assignments plan.txt {terms}")).exits(2).says(words);
    }
    assert_eq!(team.files("run/segments"), before);
}

#[test]
fn evidence_of_another_subject_is_refused_with_its_id() {
    let team = Team::new();
    team.plan("e", "--subject model=m1");
    let rows = "id,outcome,model\na,pass,m1\nb,pass,m2\n";
    team.is_refused("other_subject", |team| team.import("e --json", rows)).says(r#""id":"b""#);
    team.is_refused("other_subject", |team| team.import("e --subject model=M1 --json", "id,outcome\na,pass\n"));
    let record = "claim record run e c passed --subject model=m2 --json";
    team.is_refused("other_subject", |team| team.run(record)).says(r#""id":"c""#).says("model=m2");
    team.import("e", "id,outcome,model\na,pass,m1\nb,pass,m1\nc,pass,\n").exits(0);
    assert_eq!(team.audit("e", 0)["subject"], json!({"model": "m1"}));
}

#[test]
fn a_metric_counts_as_its_worst_where_it_is_missing_and_is_refused_outside_its_range() {
    let team = Team::new();
    team.plan("e", "--metric f1=0..1 --metric seconds=60..0");
    for row in ["b,pass,1.5,1", "b,pass,-0.1,1", "b,pass,1,61"] {
        let rows = format!("id,outcome,f1,seconds\na,pass,1,1\n{row}\n");
        team.is_refused("out_of_range", |team| team.import("e --json", &rows)).says(r#"\"b\""#);
    }
    team.import("e", "id,outcome,f1,seconds\na,pass,0.9,10\na,pass,0.6,20\nb,fail,0.3,\nc,skip,1,0\n").exits(0);
    let metrics = team.audit("e", 0)["metrics"].clone();
    assert_near(&metrics["f1"]["mean"], (0.6 + 0.3) / 3.0);
    assert_near(&metrics["seconds"]["mean"], (20.0 + 60.0 + 60.0) / 3.0);
    assert_eq!(team.audit("e", 0)["metrics_lacking"], serde_json::json!({"f1": 1, "seconds": 2}));
}

#[test]
fn a_table_with_spaces_after_its_commas_has_the_same_subject() {
    let team = Team::new();
    team.plan("e", "--subject model=m1 --metric tokens=9..0");
    team.import("e", "id, outcome, model, tokens\na, pass, m1, many\n").exits(2).says("in `tokens`");
    team.import("e", "id, outcome, model, tokens\na, pass, m2, 1\n").exits(1).says("model=m2");
    team.import("e", "id, outcome, model, tokens\na, pass, m1, 1\n").exits(0);
}

#[test]
fn a_final_score_below_its_minimum_exits_1_and_the_status_stays() {
    let team = Team::new();
    team.plan("e", "--min-score 0.7");
    team.import("e", "id,outcome\na,pass\n").exits(0);
    assert_eq!(team.json("claim check run e", 3)["meets_min_score"], false);
    team.import("e", "id,outcome\nb,pass\nc,fail\n").exits(0);
    assert_eq!(team.audit("e", 1)["status"], "PASS");
    team.run("claim check run e").exits(1).says("the score misses its minimum");

    // The mean of three tenths is not quite a tenth.
    for (name, terms) in [("higher", "--best 1"), ("lower", "--direction lower --worst 1")] {
        team.plan(name, &format!("--score-field s {terms} --min-score 0.1"));
        team.import(name, "id,outcome,s\na,pass,0.1\nb,pass,0.1\nc,pass,0.1\n").exits(0);
        assert_eq!(team.json(&format!("claim check run {name}"), 0)["meets_min_score"], true);
    }
}

#[test]
fn pass_at_k_counts_a_try_that_is_missing_as_a_failure_and_uneven_tries_are_named() {
    let team = Team::new();
    team.write("plan.txt", "a#1\na#2\na#3\nb#1\nb#2\nb#3\n");
    team.plan("e", "--pass-at 2 --repeat-separator #");
    team.import("e", "id,outcome\na#1,pass\na#2,pass\na#3,fail\nb#1,pass\n").exits(0);
    let verdict = team.json("claim check run e", 3);
    assert_eq!((&verdict["items"], caveats(&verdict)), (&json!(2), vec!["not_anchored"]));
    assert_near(&verdict["pass_at"][0]["any"]["mean"], (1.0 + 2.0 / 3.0) / 2.0);
    assert_near(&verdict["pass_at"][0]["all"]["mean"], (1.0 / 3.0 + 0.0) / 2.0);

    team.import("e", "id,outcome\nb#1,pass\nb#2,pass\nb#3,pass\n").exits(0);
    assert_eq!(caveats(&team.audit("e", 3)), ["uneven_attempts"]);
}

#[test]
fn repeats_that_agree_make_an_interval_no_narrower() {
    let team = Team::new();
    let interval = |name: &str, repeats: usize, flags: &str| {
        let ids = Vec::from_iter((0..20).flat_map(|item| (0..repeats).map(move |repeat| (item, repeat))));
        let rows = String::from_iter(ids.iter().map(|(item, repeat)| format!("{item}/{repeat},{}\n", item % 4 > 0)));
        team.write("rows.csv", format!("id,passed\n{rows}"));
        team.run(&format!("claim commit run {name} --assignments rows.csv {flags}")).exits(0);
        team.run(&format!("claim import run {name} rows.csv")).exits(0);
        let interval = team.json(&format!("claim check run {name}"), 0)["interval"].clone();
        [0, 1].map(|end| interval[end].as_f64().unwrap())
    };
    let once = interval("once", 1, "");
    let (grouped, apart) = (interval("grouped", 10, "--repeat-separator /"), interval("apart", 10, ""));
    assert!((once[0] - grouped[0]).abs() < 1e-9 && (once[1] - grouped[1]).abs() < 1e-9, "{once:?} {grouped:?}");
    assert!(apart[1] - apart[0] < (once[1] - once[0]) / 2.0);
}
