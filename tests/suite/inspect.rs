//! Inspect logs.

use std::io::{Cursor, Write};

use sealbook::claims::Importer;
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
