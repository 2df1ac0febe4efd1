//! Tables and test runners' lists.

use sealbook::claims::{Claim, Direction, Format, Importer, Outcome, Scoring};
use serde_json::json;

use crate::results::{Job, plan_of};
use crate::support::{Sandbox, assert_fails};

fn rows(name: &str, text: &str) -> sealbook::Result<Vec<(String, Outcome, Option<f64>)>> {
    let mut claim = Claim::default();
    claim.score = Some(Scoring::new("f1", Direction::Higher, 0.0));
    let file = Importer::default().results(name, text.as_bytes(), &claim)?;
    Ok(file.attempts().iter().map(|it| (it.id.clone(), it.outcome, it.score)).collect())
}

#[test]
fn a_table_means_the_same_however_it_was_saved() {
    for (name, text) in [
        ("r.csv", "id,outcome,f1\n007,passed,0.5\n\"a,b\",failed,\n"),
        ("r.csv", "\u{feff}sep=;\r\nResults, May\r\n\r\n ID ;Status;F1;\r\n007;PASS;0,5;\r\n;;;\r\na,b;Fail;N/A;\r\n"),
        ("r.tsv", "f1\tpassed\tid\n5e-1\tTRUE\t007\nnan\t0.0\ta,b"),
        ("r.csv", "id,f1,result\n007,.5,ok\nid,f1,result\n\"a,b\",inf,no\n"),
        (
            "r.jsonl",
            "{\"id\": \"007\", \"passed\": true, \"f1\": 0.5}\r\n\r\n{\"id\": \"a,b\", \"passed\": 0, \"f1\": NaN}",
        ),
    ] {
        let expected = [("007".into(), Outcome::Passed, Some(0.5)), ("a,b".into(), Outcome::Failed, None)];
        assert_eq!(rows(name, text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_table_that_is_cut_or_ambiguous_names_its_line() {
    for (name, text, words) in [
        ("r.csv", "id,outcome,f1\n\na,pass", "line 3: the row has 2 cells"),
        ("r.csv", "id;f1\na;1,234", "line 2: the score \"1,234\""),
        ("r.csv", "id,outcome,f1\na,maybe,1", "line 2: the outcome \"maybe\""),
        ("r.csv", "id,f1,F1\na,1,0", "more than one column"),
        ("r.csv", "name,f1\na,1", "--id-field"),
        ("r.csv", "id,outcome\na,pass", "no row has the field `f1`"),
        ("r.jsonl", "{\"id\": 1, \"f1\": 1}\n{\"id\": 2, \"f\n{}", "line 2: expected a JSON object"),
    ] {
        assert_fails(rows(name, text), words);
    }
}

#[test]
fn harness_sample_files_import_by_naming_their_fields() {
    let (sandbox, lines) = (Sandbox::with_ledger(), [(0, 1.0), (1, 0.0)]);
    let line =
        |(id, acc)| json!({"doc_id": id, "filter": "none", "resps": [["x"]], "m": {"acc": acc}}).to_string() + "\n";
    sandbox.write("samples.jsonl", lines.map(line).concat());
    sandbox.feed("claim commit run e --assignments - --score-field m.acc", "0::none\n1::none\n2::none").exits(0);
    sandbox.run("claim import run e samples.jsonl --id-field doc_id,filter --private resps").exits(0);
    let check = sandbox.json("claim check run e", 3);
    assert_eq!((&check["missing"], check["score"].as_f64()), (&json!(["2::none"]), Some(1.0 / 3.0)));
}

#[test]
fn runners_lists_give_the_ids_of_their_junit_files() {
    let plan = |format, text: &str| {
        let mut importer = Importer::default();
        importer.format = Some(format);
        importer.plan("plan", text.as_bytes()).map(|plan| plan.assignments)
    };
    let listed = "a/test_b.py::C::t[x::y/z]\ntest_c.py::u\n\n== warnings ==\ntest_c.py::u\n2/3 tests collected (1 deselected) in 0s\n";
    assert_eq!(plan(Format::Pytest, listed).unwrap(), ["a.test_b.C::t[x::y/z]", "test_c::u"]);
    assert_fails(plan(Format::Pytest, &listed[..30]), "ends with a total");
    assert_fails(plan(Format::Pytest, "t.py::a\n1 test collected, 1 error in 0s"), "could not collect");
    assert_fails(plan(Format::List, "t.py::a\n\n1 test collected in 0s"), "--format pytest");
    assert_fails(plan(Format::List, "a\nb \n"), "line 2 has space around \"b\"");
    for text in ["demo:\n    m::a\ndemo::bin/x:\n    b\n", "demo m::a\r\ndemo::bin/x b"] {
        assert_eq!(plan(Format::Nextest, text).unwrap(), ["demo::m::a", "demo::bin/x::b"]);
    }
}

#[test]
fn a_table_or_list_that_could_mean_two_things_is_refused_with_the_cause() {
    let mut scored = Claim::default();
    scored.score = Some(Scoring::new("score", Direction::Higher, 0.0));
    for (text, claim, words) in [
        ("id,outcome,note\na,pass,x\nb,pass,\"oops\na,fail,y\n", &Claim::default(), "line 3: a quote is never closed"),
        ("id,status,passed\na,ok,false\n", &Claim::default(), "`status` and `passed` disagree"),
        ("id;score\na;1.250\nb;0,5\n", &scored, "the point in 1.250 may group thousands"),
    ] {
        assert_fails(Importer::default().results("rows.csv", text.as_bytes(), claim), words);
    }
    let plan = |name, text: &str| Importer::default().plan(name, text.as_bytes()).map(|plan| plan.assignments);
    assert_fails(plan("plan.csv", "note, id\nx, a\n"), "space around");
    assert_fails(plan("plan.txt", "ID\na\n"), "looks like a header");
    for (name, joined) in
        [("plan.txt", "\u{feff}a\r\n\u{feff}b\r\n"), ("plan.csv", "\u{feff}id\r\na\r\n\u{feff}id\r\n\"b\"")]
    {
        assert_eq!(plan(name, joined).unwrap(), ["a", "b"]);
    }
}

#[test]
fn a_torn_last_line_costs_only_itself() {
    let row = r#"{"id": "b", "note": "é", "f1": NaN, "passed": true}"#.as_bytes();
    let mut files = Vec::from_iter(
        (1..row.len()).map(|end| ("r.jsonl", [br#"{"id": "a", "passed": 0}"#, &b"\n"[..], &row[..end]].concat())),
    );
    files.extend(
        ["b", "b,x", "b,\"x", "b,x,pa"].map(|end| ("r.csv", format!("id,note,outcome\na,x,fail\n{end}").into())),
    );
    for (name, bytes) in files {
        let file = Importer::default().results(name, &bytes, &Claim::default()).unwrap();
        assert!(file.attempts().len() == 1 && file.warnings()[0].contains("is cut short"), "{bytes:?}");
    }
    assert_fails(plan_of("r.jsonl", "{\"id\": 1}\n{\"id\": 2"), "no whole plan");
}

#[test]
fn null_and_empty_values_are_absent() {
    let rows = json!([{"id": "a", "outcome": null, "passed": true, "answer": null}, {"id": "b", "outcome": "pass", "answer": " "},
        {"id": "c", "outcome": "pass", "answer": "4"}, {"id": "d", "outcome": "NA"}, {"id": "e"}]);
    let job = Job::planned(&["a", "b", "c", "d", "e"], "--require-group answer");
    job.import("rows.json", rows.to_string()).exits(0);
    assert_eq!(job.has([3, 0, 0, 0], &["d", "e"]).verdict()["reasons"][1]["items"], json!(["a", "b"]));
}

#[test]
fn a_score_gives_one_outcome_in_every_format() {
    for (score, outcome) in [
        (json!(1), Outcome::Passed),
        (json!("C"), Outcome::Passed),
        (json!(0.5), Outcome::Failed),
        (json!("no"), Outcome::Failed),
        (json!("NaN"), Outcome::Errored),
    ] {
        let sample = json!({"id": "a", "epoch": 1, "scores": {"f1": {"value": score}}});
        let log = json!({"plan": {}, "eval": {"dataset": {}, "config": {}}, "samples": [sample]});
        let from_log = rows("log.json", &log.to_string()).unwrap();
        assert_eq!(from_log[0].1, outcome);
        assert_eq!(rows("r.jsonl", &json!({"id": "a", "f1": score}).to_string()).unwrap(), from_log);
        assert_eq!(rows("r.csv", &format!("id,f1\na,{score}\n")).unwrap(), from_log);
    }
}
