//! Claims, private fields, receipts, anchors and bundles.

use std::collections::BTreeSet;

use proptest::prelude::*;
use sealbook::claims::{self, Anchors, Attempt, Claim, Claims, Direction, Evidence, Manifest, Outcome, Repeats};
use sealbook::claims::{ResultFile, Results, Scoring, Status};
use sealbook::sim::{Disk, Fault};
use sealbook::{Health, Options};
use serde_json::json;

use crate::claims::planned;
use crate::simulated::at_every_step;
use crate::support::{Sandbox, cases};

const ROWS: &str = "id,outcome,loss,answer\na,pass,1,first-secret\nb,fail,NaN,second-secret\nc,skip,0,\n";

fn imported(claim: &str) -> Sandbox {
    let sandbox = Sandbox::with_ledger();
    sandbox.feed(&format!("claim commit run e --assignments - {claim}"), "a\nb\nc\n").exits(0);
    sandbox.write("r.csv", ROWS);
    sandbox.run("claim import run e r.csv").exits(0);
    sandbox
}

fn holds(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

#[test]
fn the_claim_cannot_change_and_starting_again_shows() {
    let sandbox = imported("--repeats single --score-field loss --direction lower --worst 10");
    let check = sandbox.json("claim check run e", 0);
    assert_eq!((&check["score"], &check["unscored"]), (&json!(7.0), &json!(["b", "c"])));
    sandbox.feed("claim commit run e --assignments -", "a\nb\nc\n").exits(1).says("cannot change");
    sandbox.run("claim import run e r.csv --score-field answer").exits(1).says("cannot change");
    let import = |rows: &str| sandbox.feed("claim import run e - --format csv", format!("id,loss\n{rows}"));
    import("a,2").exits(1).says("allows one attempt").says("\"a\"");
    import("b,11").exits(1).says("worse than the committed worst");
    sandbox.feed("claim commit run again --assignments -", "a\nz\n").exits(0);
    assert_eq!(sandbox.json("claim check run again", 3)["related"], json!([{"experiment": "e", "shared": 1}]));
}

#[test]
fn private_fields_stay_out_of_the_log_and_of_bundles_until_opened() {
    let sandbox = imported("--require-opening answer");
    assert!(sandbox.files("run/segments").values().all(|bytes| !holds(bytes, "secret")));
    assert_eq!(sandbox.json("claim check run e", 3)["status"], "INCONCLUSIVE_SUFFICIENCY");
    sandbox.run("claim import run e r.csv").exits(0).says("Imported before");

    sandbox.run("claim open run e --id a").exits(0).says("first-secret");
    sandbox.run("claim export run e --output bundle").exits(3);
    assert!(holds(&sandbox.read("bundle"), "first-secret") && !holds(&sandbox.read("bundle"), "second-secret"));
    assert_eq!(sandbox.json("claim verify bundle", 3)["reasons"][0]["items"], json!(["b"]));
    sandbox.run("claim open run e --group prompt").exits(1);
    sandbox.run("claim open run e").exits(0);
    sandbox.run("claim close run e").exits(0);

    let pack = sandbox.json("material list run", 0)["material"][0]["digest"].as_str().unwrap().to_owned();
    sandbox.run(&format!("material forget run {pack}")).exits(0);
    assert_eq!(sandbox.json("claim check run e", 3)["status"], "INCONCLUSIVE_SUFFICIENCY");
    sandbox.run("claim open run e").exits(3);
    sandbox.run("verify run").exits(0);
}

#[test]
fn a_rerun_that_differs_only_in_private_fields_is_further_evidence() {
    let sandbox = imported("--require-group answer");
    sandbox.feed("claim import run e - --format csv", ROWS.replace("secret", "other")).exits(0);
    assert_eq!(sandbox.json("claim check run e", 0)["attempts"], 6);
}

#[test]
fn a_closed_experiment_takes_no_evidence_and_no_receipt_but_the_true_one() {
    let sandbox = imported("");
    sandbox.copy("run", "open");
    let mut receipt = sandbox.json("claim close run e", 0)["receipt"].clone();
    sandbox.feed("claim import run e - --format csv", "id,outcome\nb,pass").exits(1).says("is closed");
    assert_eq!(sandbox.json("claim close run e", 0)["receipt"], receipt);
    receipt["first_evidence"] = json!(99);
    let line = json!({"type": "claim_closed", "data": receipt}).to_string();
    sandbox.feed("append open", line).exits(1).says("not what the evidence gives");
}

#[test]
fn anchored_needs_both_checkpoints_in_their_places_under_the_key() {
    let sandbox = Sandbox::with_ledger();
    let (key, other) = (sandbox.keygen("log", ""), sandbox.keygen("other", ""));
    let sign = |ledger: &str, name| sandbox.save(&format!("checkpoint {ledger} --signing-key log.key"), name);
    sign("run", "early");
    sandbox.feed("claim commit run e --assignments -", "a").exits(0);
    sign("run", "anchor");
    sandbox.copy("run", "fork");
    for (ledger, rows, late, closed) in [("run", "a,fail\na,pass", "late", "closed"), ("fork", "a,pass", "x", "forked")]
    {
        sandbox.feed(&format!("claim import {ledger} e - --format csv"), format!("id,outcome\n{rows}")).exits(0);
        sign(ledger, late);
        sandbox.run(&format!("claim close {ledger} e")).exits(0);
        sign(ledger, closed);
    }
    let check = |held: &str| sandbox.run(&format!("claim check run e {held} --key {key} --json"));
    assert_eq!(check("--anchor anchor --checkpoint closed").exits(0).lines()[0]["anchored"], true);
    for (held, code, words) in [
        ("--checkpoint closed", 0, "no anchor was checked"),
        ("--anchor early --checkpoint closed", 0, "does not cover the commit"),
        ("--anchor late --checkpoint closed", 0, "covers evidence too"),
        ("--anchor anchor --checkpoint late", 0, "does not cover the close"),
        ("--anchor anchor --checkpoint forked", 1, "rewritten or forked"),
    ] {
        assert_eq!(check(held).exits(code).says(words).lines()[0]["anchored"], false);
    }
    sandbox.run("claim export run e --output true --anchor anchor --checkpoint closed").exits(0);
    sandbox.run("claim export fork e --output false --anchor anchor --checkpoint forked").exits(0);
    for (arguments, code, anchored) in [
        (format!("true --key {key} --anchor anchor --checkpoint closed"), 0, true),
        ("true".into(), 0, false),
        ("false --anchor anchor".into(), 3, false),
        ("true --anchor anchor --checkpoint closed".into(), 0, false),
        ("false --anchor anchor --checkpoint closed".into(), 1, false),
        (format!("true --key {other}"), 1, false),
        (format!("false --key {key} --checkpoint closed"), 1, false),
    ] {
        assert_eq!(sandbox.json(&format!("claim verify {arguments}"), code)["anchored"], anchored);
    }
    sandbox.feed("claim verify -", &sandbox.read("true")[..200]).exits(2).says("not a bundle");
}

#[test]
fn shards_may_import_side_by_side() {
    let ids = Vec::from_iter((0..8).map(|shard| shard.to_string()));
    let sandbox = &planned(&Vec::from_iter(ids.iter().map(String::as_str)));
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(move || {
                sandbox.feed("claim import run e - --format csv", format!("id,passed\n{id},1")).exits(0)
            });
        }
    });
    assert_eq!(sandbox.json("claim check run e", 0)["attempts"], 8);
}

#[test]
fn an_import_of_several_transactions_takes_effect_whole_or_not_at_all() {
    let ids = Vec::from_iter((0..140).map(|number| format!("{number:016000}")));
    let file = [ResultFile::new("r", "custom", b"", ids.iter().map(|id| Attempt::new(id, Outcome::Passed)).collect())];
    let (disk, on) = (Disk::new(0), |disk: &Disk| Options::built_in().disk(disk));
    claims::commit(&on(&disk).create("run").unwrap(), &Manifest::new("e", &ids).unwrap(), &Claim::default()).unwrap();
    let import = |disk: &Disk| claims::import(&on(disk).open("run")?, "e", &file);
    at_every_step(&disk.files("run"), Fault::Crash, import, |disk, outcome| {
        disk.cut_power();
        let ledger = on(disk).open("run").unwrap();
        let attempts = ledger.read(|claims: &Claims| claims.verdict("e")).unwrap().unwrap().attempts;
        assert!(attempts == 140 || (attempts == 0 && outcome.is_err()));
        claims::import(&ledger, "e", &file).unwrap();
        let bundle = claims::export(ledger.reader(), "e", &Anchors::default()).unwrap().1;
        assert_eq!(serde_json::to_value(bundle).unwrap()["evidence"]["results"][0]["attempts"][139]["index"], 139);
    });
    assert_eq!(on(&disk).verify("run").unwrap().status, Health::Ok);
}

fn attempts() -> impl Strategy<Value = Vec<Attempt>> {
    let outcomes = prop::sample::select(
        &[Outcome::Unfinished, Outcome::Skipped, Outcome::Passed, Outcome::Failed, Outcome::Errored][..],
    );
    let attempt = |(id, outcome, score): (u8, _, Option<u8>)| {
        Attempt::new(id.to_string(), outcome).scored(score.map_or(f64::NAN, f64::from))
    };
    prop::collection::vec((0..6u8, outcomes, prop::option::of(0..9u8)).prop_map(attempt), 0..12)
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn any_omission_shows_and_the_ledger_agrees_with_the_verifier_in_any_order(
        files in prop::collection::vec(attempts(), 1..4),
        best: bool,
        omitted: prop::sample::Index,
    ) {
        let (manifest, mut claim) = (Manifest::new("e", (0..6).map(|id| id.to_string())).unwrap(), Claim::default());
        claim.repeats = if best { Repeats::Best } else { Repeats::Worst };
        claim.score = Some(Scoring::new("s", Direction::Lower, 9.0));
        let results = files.iter().enumerate().map(|(name, attempts)| Results::new(name.to_string(), attempts.clone()));
        let mut evidence = Evidence::new(manifest.digest(), results.collect());
        let verdict = claims::verify(&manifest, &claim, &evidence, &BTreeSet::new());
        let is_finished = |id: &&String| files.iter().flatten().any(|it| it.id == **id && it.outcome != Outcome::Unfinished);
        prop_assert_eq!(Vec::from_iter(&verdict.missing), Vec::from_iter(manifest.assignments().iter().filter(|id| !is_finished(id))));

        let ledger = Options::built_in().disk(&Disk::new(0)).create("run").unwrap();
        claims::commit(&ledger, &manifest, &claim).unwrap();
        for (name, attempts) in files.iter().enumerate().rev() {
            let file = ResultFile::new("r", "custom", &name.to_le_bytes(), attempts.iter().rev().cloned().collect());
            claims::import(&ledger, "e", &[file]).unwrap();
        }
        prop_assert_eq!(ledger.read(|claims: &Claims| claims.verdict("e")).unwrap().unwrap(), verdict);

        if let Some(first) = evidence.results.iter_mut().find(|it| !it.attempts.is_empty()) {
            first.attempts.remove(omitted.index(first.attempts.len()));
            prop_assert_eq!(claims::verify(&manifest, &claim, &evidence, &BTreeSet::new()).status, Status::InconclusiveCoverage);
        }
    }
}
