//! Attempts that are recorded as they happen.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use proptest::prelude::*;
use sealbook::Options;
use sealbook::claims::{self, Anchors, Attempt, Claim, Claims, Direction, Manifest, Measures, Outcome, Recorder};
use sealbook::claims::{Repeats, ResultFile, Scale, Scoring, Terms};
use sealbook::sim::Disk;
use serde_json::json;

use crate::support::cases;
use crate::team::{Team, caveats};

fn started(id: &str) -> String {
    format!("{}\n", json!({"type": "claim_started", "data": {"experiment": "e", "id": id}}))
}

fn finished(id: &str) -> String {
    let data = json!({"experiment": "e", "id": id, "outcome": "passed", "duration": 0.5, "metrics": {"tokens": 7}});
    format!("{}\n", json!({"type": "claim_finished", "data": data}))
}

#[test]
fn many_processes_record_one_experiment() {
    let team = &Team::new();
    let ids_of = |worker: usize| (0..25).map(move |number| format!("{worker}-{number}"));
    team.write("plan.txt", Vec::from_iter((0..6).flat_map(ids_of)).join("\n"));
    team.plan("e", "--require-start");
    std::thread::scope(|scope| {
        for worker in 0..6 {
            let lines = String::from_iter(ids_of(worker).map(|id| started(&id) + &finished(&id)));
            scope.spawn(move || team.feed("append run", lines).exits(0));
        }
    });
    let verdict = team.audit("e", 0);
    assert_eq!((&verdict["attempts"], &verdict["counts"]["passed"]), (&json!(150), &json!(150)));
    let item = team.run("claim items run e --json").exits(0).lines().remove(0);
    assert_eq!((&item["duration"], &item["metrics"]), (&json!(0.5), &json!({"tokens": 7.0})));
}

#[test]
fn a_killed_worker_loses_only_what_was_in_flight() {
    let team = Team::new();
    team.plan("e", "");
    let mut worker = team.command("append run --json").spawn().unwrap();
    let lines = started("a") + &finished("a") + &started("b");
    worker.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    assert_eq!(BufReader::new(worker.stdout.take().unwrap()).lines().take(3).count(), 3);
    worker.kill().unwrap();
    worker.wait().unwrap();

    let verdict = team.json("claim check run e", 3);
    assert_eq!(
        (&verdict["missing"], caveats(&verdict)),
        (&json!(["b", "c"]), vec!["not_anchored", "unfinished_attempts"])
    );
    let items = team.run("claim items run e --json").exits(0).lines();
    assert_eq!(Vec::from_iter(items.iter().map(|item| &item["outcome"])), ["passed", "unfinished", "missing"]);
}

#[test]
fn a_step_that_breaks_a_rule_is_refused_with_its_id_and_stores_nothing() {
    let team = Team::new();
    team.plan("e", "--require-start --repeats single --metric tokens=10..0");
    team.feed("append run", started("a") + &finished("a") + &started("a") + &started("b")).exits(0);
    for (arguments, code, id) in [
        ("record run e c passed", "not_started", "c"),
        ("start run e z", "undeclared_assignment", "z"),
        ("record run e a failed", "repeated_attempt", "a"),
        ("record run e b passed --metric tokens=11", "out_of_range", "b"),
    ] {
        team.is_refused(code, |team| team.run(&format!("claim {arguments} --json"))).says(&format!(r#""id":"{id}""#));
    }
    team.is_refused("not_started", |team| team.import("e --json", "id,outcome,tokens\nb,pass,1\n"));
    team.run("claim record run e b passed --duration -1").exits(2);
    team.run("claim close run e").exits(3);
    team.is_refused("experiment_closed", |team| team.run("claim record run e b passed --json"));
}

#[derive(Debug, Clone)]
enum Move {
    Start(u8),
    Finish(Attempt, Option<u8>),
    Import(Vec<Attempt>),
    Reopen,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let outcomes = [Outcome::Unfinished, Outcome::Skipped, Outcome::Passed, Outcome::Failed, Outcome::Errored];
    // The id 5 is not planned, and the value 10 is out of range.
    let attempt = (0..6u8, prop::sample::select(outcomes.to_vec()), prop::option::of(0..11u8)).prop_map(
        |(id, outcome, score)| Attempt::new(id.to_string(), outcome).scored(score.map_or(f64::NAN, f64::from)),
    );
    let one = prop_oneof![
        3 => (0..6u8).prop_map(Move::Start),
        4 => (attempt.clone(), prop::option::of(0..11u8)).prop_map(|(attempt, cost)| Move::Finish(attempt, cost)),
        1 => prop::collection::vec(attempt, 0..4).prop_map(Move::Import),
        1 => Just(Move::Reopen),
    ];
    prop::collection::vec(one, 0..30)
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn whatever_the_ledger_admits_its_bundle_gives_the_same_verdict(
        moves in moves(),
        repeats in prop::sample::select(vec![Repeats::Worst, Repeats::Best, Repeats::Single]),
        require_start: bool,
        is_closed: bool,
    ) {
        let (mut claim, mut terms) = (Claim::default(), Terms::default());
        claim.repeats = repeats;
        claim.score = Some(Scoring::new("s", Direction::Higher, 0.0));
        terms.require_start = require_start;
        terms.best = Some(9.0);
        terms.pass_at.insert(2);
        terms.metrics.insert("cost".into(), Scale::new(9.0, 0.0));
        let options = Options::built_in().disk(&Disk::new(0));
        let mut ledger = options.create("run").unwrap();
        claims::commit_with(&ledger, &Manifest::new("e", ["0", "1", "2", "3", "4"]).unwrap(), &claim, &terms).unwrap();
        let recorder = Recorder::new(&ledger, "e").unwrap();
        for (number, one) in moves.into_iter().enumerate() {
            let outcome = match one {
                Move::Start(id) => ledger.commit(recorder.started(&id.to_string())).map(drop),
                Move::Finish(attempt, cost) => {
                    let measures = Measures::default().took(Duration::from_secs(1)).with("cost", cost.map_or(f64::NAN, f64::from));
                    ledger.commit(recorder.finished(attempt, measures)).map(drop)
                }
                Move::Import(attempts) => {
                    claims::import(&ledger, "e", &[ResultFile::new("r", "custom", &number.to_le_bytes(), attempts)]).map(drop)
                }
                Move::Reopen => {
                    drop(ledger);
                    ledger = options.open("run").unwrap();
                    Ok(())
                }
            };
            prop_assert!(matches!(outcome, Ok(()) | Err(sealbook::Error::Refused(_))), "{outcome:?}");
        }
        if is_closed {
            claims::close(&ledger, "e").unwrap();
        }
        let (in_ledger, bundle) = claims::export(ledger.reader(), "e", &Anchors::default()).unwrap();
        let mut in_bundle = claims::verify_bundle(&serde_json::to_string(&bundle).unwrap(), &Anchors::default()).unwrap();
        prop_assert_ne!(in_ledger.status, claims::Status::Invalid);
        prop_assert_eq!(ledger.read(|claims: &Claims| claims.verdict("e")).unwrap().unwrap().score, in_ledger.score);
        in_bundle.not_shown = in_ledger.not_shown.clone();
        prop_assert_eq!(in_bundle, in_ledger);
    }
}
