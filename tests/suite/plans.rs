//! A file is never guessed into a plan, and none can fill the memory.

use std::fs::File;
use std::process::Command;

use crate::results::{Job, plan_of};
use crate::support::{Sandbox, assert_fails};

#[test]
fn a_line_that_is_no_id_is_named() {
    for (text, words) in [
        ("Nightly plan\na\nb\n", "line 1, \"Nightly plan\", looks like a title"),
        ("\nfor tonight\n\na\nb\n", "line 2, \"for tonight\", looks like a title"),
        ("what we run\nm::a b\nm::c\n", "looks like a title"),
        ("Tests:\na\n", "looks like a title"),
        ("a\n# the slow ones\nb\n", "line 2 is \"# the slow ones\""),
        ("Plan\n====\na\n", "line 2 looks like a rule"),
        ("instance_id\na\n", "looks like a header"),
        ("name;ID\nx;a\n", "looks like a header"),
        ("a\nb\n\nTotal: 2\n", "line 4, \"Total: 2\", looks like a total"),
        ("a\nb\n(2 rows)\n", "looks like a total"),
    ] {
        assert_fails(plan_of("plan.txt", text), words);
    }
    for text in
        ["with space\na\nb\n", "Adds two\nDivides two\nRounds\n", "#1\n<lambda>\nsum\n", "<b>\n", "[1] a\n{x}\n"]
    {
        assert_eq!(plan_of("plan.txt", text).unwrap(), Vec::from_iter(text.lines()));
    }
}

#[test]
fn a_file_of_another_kind_gives_its_own_ids_or_its_cause() {
    let junit = "<testsuite>\n<testcase name='a'/>\n</testsuite>";
    let ctrf = r#"{"reportFormat": "CTRF", "results": {"tests": [{"name": "a", "status": "passed"}]}}"#;
    for text in [junit, ctrf, "1..1\nok 1 - a\n", "[{\"id\": \"a\"}]", "{\"id\": \"a\"}\n{\"id\": \"a\"}\n"] {
        assert_eq!(plan_of("stdin", text).unwrap(), ["a"]);
        Sandbox::with_ledger().feed("claim commit run e --assignments - --format list", text).exits(2).says("--format");
    }
    Sandbox::with_ledger()
        .feed("claim commit run e --assignments - --format json", ctrf)
        .exits(2)
        .says("--format ctrf");
    for (text, words) in [
        ("<html>\n<p>a</p></html>", "found <html>"),
        (r#"{"numTotalTests": 1, "testResults": []}"#, "a kind that is not known"),
        (r#"{"ids": ["a", "b"]}"#, "the key \"ids\""),
        (r#"{"id": {"0": "a"}, "outcome": {"0": "pass"}}"#, "do not look like ids"),
        (r#"{"model": "m", "runs": []}"#, "different kinds"),
    ] {
        assert_fails(plan_of("plan.json", text), words);
    }
}

#[test]
fn a_row_of_totals_is_no_assignment() {
    for total in ["Total,2", "TOTAL:,2/2", "Average,1", ",Grand total"] {
        let csv = format!("id,passed\na,1\nb,1\n{total}\n");
        assert_fails(plan_of("plan.csv", &csv), "line 4: the row");
        let job = Job::planned(&["a", "b"], "");
        job.import("r.csv", &csv).exits(0).says("left out");
        job.has([2, 0, 0, 0], &[]);
    }
    let job = Job::planned(&["Total"], "");
    job.import("r.csv", "id,passed\nTotal,0\n").exits(0);
    job.has([0, 1, 0, 0], &[]).import("other.csv", "id,passed\nstranger,0\n").exits(1).says("not committed");
}

#[test]
fn a_long_id_is_bad_input_and_is_not_echoed_whole() {
    let id = "x".repeat(1 << 20);
    for (name, text) in [
        ("r.xml", format!("<testsuite><testcase name='{id}'/></testsuite>")),
        ("r.jsonl", format!("{{\"id\": \"{id}\", \"passed\": true}}")),
        ("r.csv", format!("id,outcome\na,{id}\n")),
        ("r.json", format!("{{\"resolved\": [\"{id}\"]}}")),
    ] {
        assert!(Job::planned(&["a"], "").import(name, text).exits(2).stderr.len() < 3000);
    }
}

#[test]
fn an_input_that_would_fill_the_memory_is_refused() {
    let job = Job::planned(&["a"], "");
    File::create(job.0.path("huge.xml")).unwrap().set_len(2_100_000_000).unwrap();
    job.0.write("stray.xml", vec![0xff; 150 << 20]);
    let tries = "<flakyError/>".repeat(100_000);
    job.0.write(
        "tries.xml",
        format!("<testsuite><testcase name='{}'>{tries}</testcase></testsuite>", "x".repeat(16_000)),
    );
    for arguments in ["import run e huge.xml", "verify huge.xml", "import run e stray.xml", "import run e tries.xml"] {
        let script = format!("ulimit -v 500000 && exec \"$0\" claim {arguments}");
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_sealbook")]).current_dir(job.0.path("")).output();
        let output = output.unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains("memory"), "{arguments}: {stderr}");
    }
}
