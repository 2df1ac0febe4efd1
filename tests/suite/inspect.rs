//! Inspect logs.

use std::io::{Cursor, Write};
use std::process::Command;

use sealbook::claims::{Claim, Direction, Importer, Outcome, ResultFile, Scoring};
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

/// A log of one epoch, which plans the samples that it holds.
fn log_of(samples: &[Value]) -> Value {
    let ids = Vec::from_iter(samples.iter().map(|sample| &sample["id"]));
    let eval = json!({"task_id": "t", "dataset": {"sample_ids": ids}, "config": {}, "scorers": [{"name": "judge"}]});
    json!({"plan": {}, "eval": eval, "samples": samples})
}

fn scored(id: &str, value: impl Into<Value>) -> Value {
    json!({"id": id, "epoch": 1, "uuid": format!("first {id}"), "scores": {"judge": {"value": value.into()}}})
}

fn with(mut sample: Value, key: &str, value: impl Into<Value>) -> Value {
    sample[key] = value.into();
    sample
}

fn read_by(log: &Value, scoring: Option<Scoring>) -> ResultFile {
    let mut claim = Claim::default();
    claim.score = scoring;
    Importer::default().results("log.json", log.to_string().as_bytes(), &claim).unwrap()
}

fn outcomes(file: &ResultFile) -> Vec<Outcome> {
    file.attempts().iter().map(|attempt| attempt.outcome).collect()
}

/// Commits to the plan in `first.json`, and imports that log.
fn after_first_log(samples: &[Value], flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_ledger();
    sandbox.write("first.json", log_of(samples).to_string());
    sandbox.run(&format!("claim commit run e --assignments first.json {flags}")).exits(0);
    sandbox.run("claim import run e first.json").exits(0);
    sandbox
}

#[test]
fn a_score_has_the_outcome_that_it_has_in_a_table() {
    let values = json!(["C", "P", "I", "N", "Yes", false, 0.99, 1, 7, "0.5", null]);
    let values = values.as_array().unwrap().iter().enumerate();
    let samples = Vec::from_iter(values.clone().map(|(id, value)| scored(&id.to_string(), value.clone())));
    let rows = String::from_iter(values.map(|(id, value)| format!("{}\n", json!({"id": id, "judge": value}))));
    for scoring in [Scoring::new("judge", Direction::Higher, 0.0), Scoring::new("judge", Direction::Lower, 7.0)] {
        let mut claim = Claim::default();
        claim.score = Some(scoring.clone());
        let table = Importer::default().results("rows.jsonl", rows.as_bytes(), &claim).unwrap();
        assert_eq!(read_by(&log_of(&samples), Some(scoring)).attempts(), table.attempts());
    }
}

#[test]
fn what_is_no_number_is_no_pass_and_is_warned_of_once() {
    let values = [json!("great"), json!([1]), json!({"right": 1}), json!("NaN"), Value::Null];
    let samples = Vec::from_iter(values.into_iter().enumerate().map(|(id, value)| scored(&id.to_string(), value)));
    let file = read_by(&log_of(&samples), None);
    assert_eq!(outcomes(&file), [Outcome::Errored; 5]);
    assert_eq!(file.warnings().len(), 1, "{:?}", file.warnings());
}

#[test]
fn a_dictionary_with_no_headline_is_scored_only_by_a_key_that_is_named() {
    let log = log_of(&[scored("a", json!({"refused": 1, "sum.right": 0}))]);
    let plan = Importer::default().plan("log.json", log.to_string().as_bytes()).unwrap();
    assert!(plan.warnings[0].contains("--score-field \"judge.refused\""), "{:?}", plan.warnings);
    assert_eq!(outcomes(&read_by(&log, None)), [Outcome::Errored]);
    let by_key = read_by(&log, Some(Scoring::new("judge.sum.right", Direction::Higher, 0.0)));
    assert_eq!(outcomes(&by_key), [Outcome::Failed]);
}

#[test]
fn only_a_cancellation_or_an_invalidation_leaves_a_sample_with_no_result() {
    let stopped_by = |id, message: &str| with(scored(id, "C"), "error", json!({"message": message}));
    let samples = [
        stopped_by("asyncio", "CancelledError('Cancelled via cancel scope')"),
        stopped_by("trio", "Cancelled()"),
        with(scored("invalidated", "C"), "invalidation", json!({"author": "me"})),
        stopped_by("error", "RuntimeError('a CancelledError() escaped')"),
        with(scored("valid", "C"), "invalidation", Value::Null),
    ];
    let expected = [Outcome::Unfinished, Outcome::Unfinished, Outcome::Unfinished, Outcome::Errored, Outcome::Passed];
    assert_eq!(outcomes(&read_by(&log_of(&samples), None)), expected);
}

#[test]
fn the_oldest_logs_have_one_score_and_one_scorer() {
    let mut log = log_of(&[json!({"id": 1, "epoch": 1, "score": {"value": "C"}})]);
    log["results"] = json!({"scorer": {"name": "match"}});
    assert_eq!(outcomes(&read_by(&log, None)), [Outcome::Passed]);
}

#[test]
fn a_number_and_a_string_that_look_the_same_are_refused_as_ids() {
    let log = log_of(&[with(scored("1", "I"), "id", 1), scored("1", "C")]).to_string();
    assert_fails(Importer::default().plan("log.json", log.as_bytes()), "as a number and as a string");
    assert_fails(Importer::default().results("log.json", log.as_bytes(), &Claim::default()), "and as a string");
}

#[test]
fn a_null_or_empty_field_does_not_stand_for_a_required_one() {
    let answering = |id, output: Value| with(scored(id, "C"), "output", output);
    let samples = [
        answering("answered", json!({"choices": [{"message": {"content": "four"}}]})),
        answering("empty", json!({})),
        answering("null", Value::Null),
        answering("silent", json!({"model": "m", "choices": [], "completion": ""})),
    ];
    let check = after_first_log(&samples, "--require-group answer").json("claim check run e", 3);
    assert_eq!(check["reasons"][0]["items"], json!(["empty", "null", "silent"]));
}

#[test]
fn stray_bytes_cost_the_log_only_if_they_are_in_an_id() {
    let spoil = |json: &Value| json.to_string().bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect();
    let as_json = |sample: &Value| -> Vec<u8> { spoil(&log_of(std::slice::from_ref(sample))) };
    let as_zip = |sample: &Value| zip_of(&[("header.json", spoil(&log_of(&[]))), ("samples/1.json", spoil(sample))]);
    let read = |bytes: Vec<u8>| Importer::default().results("log.eval", &bytes, &Claim::default());
    let in_prompt = with(scored("a", "I"), "input", "~");
    for bytes in [as_json(&in_prompt), as_zip(&in_prompt)] {
        let file = read(bytes).unwrap();
        assert_eq!(outcomes(&file), [Outcome::Failed]);
        assert!(file.warnings()[0].contains("were replaced"), "{:?}", file.warnings());
    }
    for bytes in [as_json(&scored("~", "C")), as_zip(&scored("~", "C"))] {
        assert_fails(read(bytes), "is not valid UTF-8");
    }
    let half_a_pair = log_of(&[with(scored("a", "C"), "error", json!({"message": "~"}))]);
    assert_eq!(outcomes(&read(half_a_pair.to_string().replace('~', "\\ud83d").into()).unwrap()), [Outcome::Errored]);
}

#[test]
fn a_sample_counts_again_if_it_ran_again_or_its_score_was_changed() {
    let sandbox = after_first_log(&[scored("carried", "C"), scored("again", "C"), scored("edited", "I")], "");
    let later = [scored("carried", "C"), with(scored("again", "C"), "uuid", "second"), scored("edited", "C")];
    sandbox.write("later.json", log_of(&later).to_string());
    sandbox.run("claim import run e later.json").exits(0).says("Imported 2 attempts").says("both are kept: \"edited\"");
    sandbox.run("claim import run e later.json first.json").exits(0).says("Imported before");
    let check = sandbox.json("claim check run e", 0);
    assert_eq!((&check["attempts"], &check["counts"]["failed"]), (&json!(5), &json!(1)));
}

#[test]
fn a_sample_from_before_uuids_is_carried_over_within_its_task() {
    let samples = [with(scored("a", "C"), "uuid", Value::Null)];
    let sandbox = after_first_log(&samples, "");
    let mut retry = with(log_of(&samples), "status", "success");
    sandbox.write("retry.json", retry.to_string());
    sandbox.run("claim import run e retry.json").exits(0).says("Imported before");
    retry["eval"]["task_id"] = json!("another");
    sandbox.write("another.json", retry.to_string());
    sandbox.run("claim import run e another.json").exits(0).says("Imported 1 attempt");
}

fn zip_of(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// What `claim commit` says as it refuses a log, with 2 GB of address space.
fn refusal_in_little_memory(log: &[u8]) -> String {
    let sandbox = Sandbox::with_ledger();
    sandbox.write("log.eval", log);
    let script = "ulimit -v 2000000 && exec \"$0\" claim commit run e --assignments log.eval";
    let mut shell = Command::new("sh");
    let ran =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_sealbook")]).current_dir(sandbox.path("")).output().unwrap();
    let message = String::from_utf8(ran.stderr).unwrap();
    assert_eq!(ran.status.code(), Some(2), "{message}");
    assert!(message.len() < 400, "{message}");
    message
}

#[test]
fn a_small_header_that_implies_a_huge_plan_is_refused() {
    for (id_bytes, cause) in [(16_000, "more than the limit"), (100, "more memory")] {
        let mut log = log_of(&[scored(&"x".repeat(id_bytes), "C")]);
        log["eval"]["config"]["epochs"] = json!(9_000_000);
        let message = refusal_in_little_memory(log.to_string().as_bytes());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_member_that_would_not_fit_in_memory_is_refused_before_it_is_unpacked() {
    const SIZE_IN_DIRECTORY_ENTRY: usize = 24;
    let mut bytes = zip_of(&[("header.json", header().to_string().into())]);
    let entry = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + SIZE_IN_DIRECTORY_ENTRY..][..4].copy_from_slice(&1_000_000_000u32.to_le_bytes());
    let message = refusal_in_little_memory(&bytes);
    assert!(message.contains("in header.json: it is too large"), "{message}");
}
