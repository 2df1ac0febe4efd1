//! Inspect logs, tables and test runners' lists.

use std::io::{Cursor, Write};

use sealbook::claims::{Claim, Direction, Format, Importer, Outcome, Scoring};
use serde_json::{Value, json};
use zip::CompressionMethod;

use crate::support::{Sandbox, assert_fails};

fn header() -> Value {
    json!({"version": 2, "plan": {}, "eval": {"dataset": {"sample_ids": [1, "two"]}, "config": {"epochs": 2}},
        "results": {"completed_samples": 4, "scores": [{"name": "judge", "metrics": {"accuracy": {"value": 0.625}}}]}})
}

fn samples() -> [Value; 4] {
    [
        (json!(1), 1, json!("C")),
        (json!(1), 2, json!("P")),
        (json!("two"), 1, json!(true)),
        (json!("two"), 2, json!("I")),
    ]
    .map(|(id, epoch, value)| json!({"id": id, "epoch": epoch, "input": "NaN?", "scores": {"judge": {"value": value}}}))
}

fn eval_file(method: CompressionMethod, header_name: &str, samples: &[Value]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let members = samples.iter().enumerate().map(|(number, sample)| (format!("samples/{number}.json"), sample.clone()));
    for (name, value) in members.chain([(header_name.into(), header())]) {
        zip.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(value.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn check_log(name: &str, bytes: &[u8], code: i32) -> (Value, String) {
    let sandbox = Sandbox::with_ledger();
    sandbox.write(name, bytes);
    sandbox.run(&format!("claim commit run e --assignments {name}")).exits(0);
    let warnings = sandbox.run(&format!("claim import run e {name}")).exits(0).stderr;
    (sandbox.json("claim check run e", code), warnings)
}

#[test]
fn each_sample_in_each_epoch_is_an_assignment_and_the_score_is_the_logs_own() {
    let mut whole = header();
    whole["samples"] = json!(samples());
    for (name, bytes) in [
        ("log.json", whole.to_string().replace("\"plan\":{}", "\"plan\":[NaN,-Infinity]").into_bytes()),
        ("log.eval", eval_file(CompressionMethod::Deflated, "header.json", &samples())),
        ("log.eval", eval_file(CompressionMethod::Zstd, "header.json", &samples())),
    ] {
        let (check, warnings) = check_log(name, &bytes, 0);
        assert_eq!((&check["assignments"], &check["score"], warnings.as_str()), (&json!(4), &json!(0.625), ""));
    }
}

#[test]
fn an_unfinished_log_names_its_gaps_and_a_cut_one_is_refused() {
    let bytes = eval_file(CompressionMethod::Deflated, "_journal/start.json", &samples()[..3]);
    let (check, warnings) = check_log("log.eval", &bytes, 3);
    assert_eq!(check["missing"], json!(["two_epoch_2"]));
    assert!(warnings.contains("says 4 samples completed, and the log holds 3"), "{warnings}");
    assert_fails(Importer::default().plan("log.eval", &bytes[..bytes.len() - 30]), "expected a whole .eval log");
    assert_fails(Importer::default().plan("log.eval", b"<xml/>"), "expected an Inspect log");
}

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
        ("r.csv", "id,f1\n007,.5\nid,f1\n\"a,b\",inf\n"),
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
        ("r.jsonl", "{\"id\": 1, \"f1\": 1}\n{\"id\": 2, \"f", "line 2: expected a JSON object"),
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
