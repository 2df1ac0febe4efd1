//! Ways to flatter a result. Each is stopped, or is named in the ledger and in a bundle alike.

use sealbook::Options;
use sealbook::claims::{self, Anchors, Claim, Claims, Direction, Manifest, Scoring};
use sealbook::events::{Body, Event};
use sealbook::sim::Disk;
use serde_json::{Value, json};

use crate::forgery::forge_snapshot;
use crate::support::call;
use crate::team::{Team, caveats};

const NONE: [&str; 0] = [];

fn inspect_log(task: &str, model: &str) -> String {
    let eval = json!({"task": task, "model": model, "dataset": {"sample_ids": ["a"]}, "config": {}, "scorers": [{"name": "judge"}]});
    let sample = json!({"id": "a", "epoch": 1, "scores": {"judge": {"value": "C"}}});
    json!({"plan": {}, "eval": eval, "samples": [sample]}).to_string()
}

#[test]
fn an_honest_series_has_no_caveat() {
    let team = Team::new();
    for (number, night) in ["monday", "tuesday"].into_iter().enumerate() {
        team.plan(night, &format!("--series nightly --subject revision={night}"));
        team.all_pass(night);
        let verdict = team.audit(night, 0);
        assert_eq!((caveats(&verdict), &verdict["anchored"]), (NONE.into(), &json!(true)));
        assert_eq!(verdict["earlier_in_series"], number);
    }
}

#[test]
fn several_plans_under_one_anchor_are_named_by_each() {
    for series in ["--series tries", ""] {
        let team = Team::new();
        for name in ["first", "second", "third"] {
            team.plan(name, &format!("{series} --subject seed={name}"));
        }
        for name in ["second", "first", "third"] {
            team.all_pass(name);
            let verdict = team.audit(name, 3);
            assert_eq!((caveats(&verdict), &verdict["status"]), (vec!["rival_plans"], &json!("PASS")));
            assert!(verdict["caveats"][0]["message"].as_str().unwrap().starts_with("2 other plans"));
        }
    }
}

#[test]
fn running_a_subject_again_until_it_looks_good_is_named() {
    for (again, ids) in [("--series other", "a\nb\nc\n"), ("--series nightly", "a\nb\nc\nd\n")] {
        let team = Team::new();
        team.plan("bad", "--series nightly --subject model=m1");
        team.import("bad", "id,outcome\na,fail\n").exits(0);
        team.write("plan.txt", ids);
        team.plan("good", &format!("{again} --subject model=m1"));
        team.all_pass("good");
        assert_eq!(caveats(&team.audit("good", 3)), ["other_runs"]);
    }
}

#[test]
fn an_edited_bundle_fails_whatever_the_auditor_holds() {
    let team = Team::new();
    team.plan("e", "--subject model=m1 --metric tokens=100..0 --min-score 0.5");
    team.run("claim start run e a").exits(0);
    team.run("claim record run e a failed --metric tokens=90").exits(0);
    team.run("claim start run e b").exits(0);
    team.import("e", "id,outcome,tokens\nb,pass,80\nc,pass,70\n").exits(0);
    team.audit("e", 3);
    let honest: Value = serde_json::from_slice(&team.read("e.json")).unwrap();
    for (path, value) in [
        ("/details/steps/1/ending/outcome", json!("passed")),
        ("/details/steps/1/ending/measures/metrics/tokens", json!(1)),
        ("/details/steps", json!(honest["details"]["steps"].as_array().unwrap()[..2])),
        ("/details/sources/0/measures/0/metrics/tokens", json!(1)),
        ("/details/sources/0/measures", json!([])),
        ("/details/terms/subject/model", json!("m2")),
        ("/details/terms/min_score", Value::Null),
        ("/details/seal/circumstances/earlier_in_series", json!(7)),
    ] {
        let mut bundle = honest.clone();
        *bundle.pointer_mut(path).unwrap() = value;
        team.write("edited.json", bundle.to_string());
        assert_eq!(
            team.json(&format!("claim verify edited.json --key {}", team.key), 1)["status"],
            "INVALID",
            "{path}"
        );

        // An anchor alone was made before the results, so it is no answer.
        bundle["receipt"] = Value::Null;
        bundle["proofs"] = json!({"commit": honest["proofs"]["commit"]});
        team.write("edited.json", bundle.to_string());
        assert_ne!(team.run("claim verify edited.json --anchor e.note --json").lines()[0]["status"], "PASS", "{path}");
    }

    let mut as_first_format = honest;
    as_first_format["format"] = json!("sealbook-claim-bundle/1");
    as_first_format.as_object_mut().unwrap().remove("details");
    team.write("edited.json", as_first_format.to_string());
    team.run(&format!("claim verify edited.json --key {}", team.key)).exits(1).says("does not cover");
}

#[test]
fn an_anchor_that_was_taken_after_a_result_is_named() {
    for first_evidence in ["start run e a", "record run e a passed"] {
        let team = Team::new();
        team.run("claim commit run e --assignments plan.txt").exits(0);
        team.run(&format!("claim {first_evidence}")).exits(0);
        team.plan("e", "");
        for id in ["a", "b", "c"] {
            team.run(&format!("claim record run e {id} passed")).exits(0);
        }
        assert_eq!(caveats(&team.audit("e", 3)), ["late_anchor", "not_anchored"]);
        team.run(&format!("claim verify e.json --key {}", team.key)).exits(0).says("late_anchor");
    }
}

#[test]
fn someone_with_no_key_cannot_get_ahead_of_the_runner() {
    let team = Team::new();
    team.run(&format!("authority grant run runner --key {}", team.keygen("runner", ""))).exits(0);
    let as_runner = "--as runner --signing-key runner.key";

    team.plan("guarded", "--by runner --subject n=1");
    team.is_refused("not_authorised", |team| team.import("guarded --json", "id,outcome\na,pass\n")).says("local");
    team.is_refused("not_authorised", |team| team.run("claim start run guarded a --json"));
    team.run("claim record run guarded a passed --as runner").exits(1);
    team.all_pass(&format!("guarded {as_runner}"));
    assert_eq!(caveats(&team.audit("guarded", 0)), NONE);

    team.plan("open", "--subject n=2");
    team.import("open", "id,outcome\na,pass\n").exits(0);
    team.all_pass(&format!("open {as_runner}"));
    assert_eq!(caveats(&team.audit("open", 3)), ["unsigned_evidence"]);

    team.plan("keyless", "--by nobody --subject n=3");
    team.all_pass("keyless --as nobody");
    assert_eq!(caveats(&team.audit("keyless", 3)), ["unsigned_evidence"]);
}

#[test]
fn an_empty_value_is_no_required_field() {
    let team = Team::new();
    team.write("plan.txt", "a\n");
    for (number, nothing) in ["null", r#""""#, r#"" \n""#, "[]", "{}"].into_iter().enumerate() {
        team.plan(&format!("e{number}"), &format!("--require-group answer --subject n={number}"));
        let row = format!(r#"{{"id": "a", "outcome": "pass", "answer": {nothing}}}"#);
        team.feed(&format!("claim import run e{number} - --format jsonl"), row).exits(0);
        assert_eq!(team.audit(&format!("e{number}"), 3)["status"], "INCONCLUSIVE_SUFFICIENCY", "{nothing}");
    }
}

#[test]
fn the_log_of_another_task_or_model_is_refused_or_named() {
    let team = Team::new();
    team.write("small.json", inspect_log("sums", "small"));
    team.write("large.json", inspect_log("sums", "large"));
    team.write("easy.json", inspect_log("easy", "small"));
    team.write("plan.txt", "a\n");

    team.plan("fixed", "--subject model=small --subject task=sums");
    for (log, words) in [("large", "model"), ("easy", "task")] {
        team.is_refused("other_subject", |team| team.run(&format!("claim import run fixed {log}.json --json")))
            .says(words);
    }
    team.run("claim import run fixed small.json").exits(0);
    assert_eq!(caveats(&team.audit("fixed", 0)), NONE);

    team.write("large.csv", "id,outcome,model\na,pass,large\n");
    for (name, terms, file) in
        [("bare", "", "large.json"), ("vague", "--subject n=0", "large.json"), ("rows", "--subject n=2", "large.csv")]
    {
        team.plan(name, terms);
        team.run(&format!("claim import run {name} {file}")).exits(0);
        assert_eq!(caveats(&team.audit(name, 3)), ["uncommitted_subject"]);
    }

    team.run(
        "claim commit run by-log --assignments small.json --subject n=1 --signing-key evals.key --anchor by-log.note",
    )
    .exits(0);
    team.run("claim import run by-log large.json").exits(0);
    assert!(team.audit("by-log", 3)["caveats"][0]["message"].as_str().unwrap().contains("model=large"));
}

#[test]
fn taking_back_a_bad_import_is_named() {
    let take_back: [fn(&Team); 2] = [
        |team| {
            std::fs::remove_dir_all(team.path("run")).unwrap();
            std::fs::rename(team.path("copy"), team.path("run")).unwrap();
        },
        |team| {
            let (name, mut bytes) = team.files("run/segments").pop_last().unwrap();
            let at = bytes.windows(9).rposition(|window| window == b"bad-night").unwrap();
            bytes[at] ^= 1;
            team.write(&format!("run/segments/{}", name.display()), bytes);
            team.run("repair run --yes").exits(0);
        },
    ];
    for take_back in take_back {
        let team = Team::new();
        team.plan("e", "");
        team.run("backup run copy").exits(0);
        team.write("bad-night.csv", "id,outcome\na,fail\n");
        team.run("claim import run e bad-night.csv").exits(0);
        take_back(&team);
        team.all_pass("e");
        let verdict = team.audit("e", 3);
        assert_eq!((caveats(&verdict), &verdict["score"]), (vec!["new_history"], &json!(1.0)));
        team.run("verify run").exits(0);
    }
}

#[test]
fn a_close_that_is_the_first_write_to_a_backup_counts_the_history_that_it_starts() {
    let team = Team::new();
    team.plan("e", "");
    team.all_pass("e");
    team.run("backup run copy").exits(0);
    assert!(caveats(&team.json("claim close copy e", 0)).contains(&"new_history"));
    team.run("verify copy").exits(0);
}

#[test]
fn what_an_import_warned_of_is_kept() {
    let team = Team::new();
    team.plan("e", "");
    let cases = r#"<testcase name="a"/><testcase name="b"/><testcase name="c"/>"#;
    team.write("r.xml", format!(r#"<testsuite tests="4" failures="1">{cases}</testsuite>"#));
    team.run("claim import run e r.xml").exits(0);
    let verdict = team.audit("e", 3);
    assert!(caveats(&verdict).iter().all(|code| *code == "import_warning"));
    assert!(verdict["caveats"].to_string().contains("the header says 4 tests, and the file holds 3"));
}

#[test]
fn a_huge_score_is_refused_or_named() {
    let (team, rows) = (Team::new(), "id,outcome,reward\na,pass,1000\nb,fail,0\nc,fail,0\n");
    team.plan("ranged", "--score-field reward --best 1 --subject n=1");
    team.is_refused("out_of_range", |team| team.import("ranged --json", rows)).says(r#"\"a\""#);
    team.is_refused("out_of_range", |team| team.run("claim record run ranged a passed --metric reward=1000 --json"));
    team.run("claim close run ranged").exits(3);

    team.plan("loose", "--score-field reward --subject n=2");
    team.import("loose", rows).exits(0);
    assert_eq!(caveats(&team.audit("loose", 3)), ["score_without_range"]);
}

#[test]
fn an_attempt_that_was_killed_stays_on_record_after_a_better_one() {
    for excuse in [None, Some("skipped"), Some("unfinished")] {
        let team = Team::new();
        team.plan("e", "--require-start");
        team.run("claim start run e b").exits(0);
        if let Some(outcome) = excuse {
            team.run(&format!("claim record run e b {outcome}")).exits(0);
        }
        for (id, outcome) in [("a", "passed"), ("b", "passed"), ("c", "skipped")] {
            team.run(&format!("claim start run e {id}")).exits(0);
            team.run(&format!("claim record run e {id} {outcome}")).exits(0);
        }
        let verdict = team.audit("e", 3);
        assert_eq!((caveats(&verdict), &verdict["attempts"]), (vec!["unfinished_attempts"], &json!(4)));
        assert_eq!(team.run("claim items run e --only unfinished").exits(0).text(), "b\n");
    }
}

#[test]
fn a_column_that_was_chosen_after_the_run_is_named() {
    let (team, rows) = (Team::new(), "id,exact,lenient\na,0,1\nb,0,1\nc,1,1\n");
    team.plan("late", "--subject n=1");
    team.import("late --outcome-field lenient", rows).exits(0);
    assert_eq!(caveats(&team.audit("late", 3)), ["import_warning"]);
    team.plan("early", "--subject n=2 --score-field exact");
    team.import("early --outcome-field exact", rows).exits(0);
    assert_eq!(caveats(&team.audit("early", 0)), NONE);
}

#[test]
fn what_a_disguise_hides_from_the_caveats_is_still_counted() {
    let team = Team::new();
    team.run("backup run copy").exits(0);
    std::fs::remove_dir_all(team.path("run")).unwrap();
    std::fs::rename(team.path("copy"), team.path("run")).unwrap();
    for (name, series) in [("bad", "first"), ("decoy", "second"), ("good", "second")] {
        team.plan(name, &format!("--series {series} --subject run={name}"));
        team.all_pass(name);
    }
    assert_eq!(caveats(&team.audit("good", 0)), NONE);
    let verified = team.run("claim verify good.json").exits(0);
    verified.says("after 1 earlier plan").says("1 plan outside this series").says("repaired or restored 1 time");
}

#[test]
fn a_forged_snapshot_does_not_steer_an_import() {
    let disk = Disk::new(0);
    let options = Options::built_in().disk(&disk).capabilities(["events", "claims"]);
    let ledger = options.create("run").unwrap();
    let mut claim = Claim::default();
    claim.score = Some(Scoring::new("exact", Direction::Higher, 0.0));
    claims::commit(&ledger, &Manifest::new("e", ["a"]).unwrap(), &claim).unwrap();
    ledger.commit(&Event::new("padding", Body::of(&"x".repeat(270_000)).unwrap())).unwrap();
    drop(ledger);
    forge_snapshot(&disk, b"exact", b"loose", false);
    let forged = options.read("run").unwrap().query(|all: &Claims| all.committed("e").unwrap().1.clone()).unwrap();
    assert_eq!(forged.score.unwrap().field, "loose");

    let file = json!({"name": "rows.csv", "text": "id,exact,loose\na,0,1\n"});
    call(options.clone(), "claim.import", &json!({"experiment": "e", "files": [file]}));
    let verdict = claims::check(&options.read("run").unwrap(), "e", &Anchors::default()).unwrap();
    assert_eq!((verdict.attempts, verdict.score), (1, 0.0));
}

#[test]
fn a_seal_with_kinder_circumstances_is_refused() {
    let team = Team::new();
    team.plan("rival", "");
    team.plan("e", "");
    team.all_pass("e");
    team.copy("run", "open");
    team.run("claim close run e").exits(0);
    let records = team.run("log run --type claim_sealed --json").exits(0).lines()[0]["records"].clone();
    let [receipt, seal] = [0, 1].map(|at| json!({"type": records[at]["type"], "data": records[at]["data"]}));
    let mut kinder = seal.clone();
    kinder["data"]["circumstances"]["planned_together"] = json!(0);
    for records in [json!([receipt]), json!([receipt, kinder])] {
        team.feed("append open", json!({"records": records}).to_string()).exits(1).says("the one that the log gives");
    }
    team.feed("append open", json!({"records": [receipt, seal]}).to_string()).exits(0);
}
