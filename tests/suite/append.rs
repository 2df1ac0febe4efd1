//! `append` and `log`.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::Sandbox;

fn event(stream: &str, body: impl Into<Value>) -> Value {
    json!({"type": "event", "data": {"stream": stream, "body": body.into()}})
}

fn bodies(sandbox: &Sandbox, stream: &str) -> Vec<Value> {
    let entries = sandbox.run(&format!("log run --stream {stream} --json")).exits(0).lines();
    entries.iter().map(|entry| entry["records"][0]["data"]["body"].clone()).collect()
}

#[test]
fn log_prints_what_append_took_with_the_same_receipts() {
    let sandbox = Sandbox::with_ledger();
    let keyed = json!({"key": "k", "records": [event("a", 1), event("b", json!({"x": [null]}))]});
    let receipts =
        sandbox.feed("append run --json --as ci", format!("{keyed}\n{}\n{keyed}\n", event("a", 2))).exits(0).lines();
    assert_eq!(receipts[2], json!({"seq": 2, "digest": receipts[0]["digest"], "duplicate": true}));

    let logged = sandbox.run("log run --json --from 2 --to 2").exits(0).lines();
    let [entry] = logged.as_slice() else { panic!("{logged:?}") };
    assert_eq!((&entry["digest"], &entry["records"]), (&receipts[0]["digest"], &keyed["records"]));
    assert_eq!((&entry["authority"], &entry["key"]), (&json!("ci"), &json!("k")));
    assert_eq!(sandbox.run("log run --json").lines().len(), 4);
    assert_eq!(sandbox.run("log run --json --type event").lines().len(), 2);
    assert_eq!(sandbox.run("log run --json --stream b").lines().len(), 1);
}

#[test]
fn a_bad_line_is_refused_with_its_number_and_cause_and_earlier_lines_stay() {
    let deep = format!(r#"{{"type":"event","data":{{"stream":"s","body":{}{}}}}}"#, "[".repeat(65), "]".repeat(65));
    for (line, exit, cause) in [
        (&b"{\"type\": "[..], 2, "EOF"),
        (br#"{"type": "evnet", "data": {}}"#, 2, "unknown record type \"evnet\""),
        (br#"{"type": "event", "data": {"stream": "s"}}"#, 2, "missing field `body`"),
        (br#"{"type": "event", "data": {"stream": "s", "body": 1, "expected": 1}}"#, 2, "unknown field `expected`"),
        (br#"{"type": "event", "data": {"stream": "s", "body": 1, "expected_version": 7}}"#, 1, "is at version 1"),
        (br#"{"type": "event", "data": {"stream": "", "body": 1}}"#, 2, "name of a stream"),
        (br#"{"type": "writer_opened", "data": {"epoch": 2}}"#, 1, "only the ledger itself"),
        (br#"{"records": []}"#, 2, "at least one record"),
        (b"\"\xff\"", 2, "not valid UTF-8"),
        (deep.as_bytes(), 2, "deeper than 64"),
    ] {
        let input =
            [format!("{}\n\n", event("s", 1)).as_bytes(), line, format!("\n{}\n", event("s", 2)).as_bytes()].concat();
        for (flag, kept) in [("", &[1][..]), ("--keep-going", &[1, 2])] {
            let sandbox = Sandbox::with_ledger();
            let answers = sandbox.feed(&format!("append run --json {flag}"), &input).exits(exit).says(cause).lines();
            assert_eq!((answers.len(), &answers[1]["line"]), (kept.len() + 1, &json!(3)));
            assert_eq!(bodies(&sandbox, "s"), kept);
        }
    }
}

#[test]
fn lines_as_people_save_them_give_the_same_events() {
    let utf16: Vec<u8> = "\u{feff}1\r\n\"é\"\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in ["1\n\"é\"".as_bytes(), "\u{feff}1\r\n\r\n  \"é\" \r\n\r\n".as_bytes(), &utf16] {
        let sandbox = Sandbox::with_ledger();
        sandbox.write("lines.jsonl", input);
        sandbox.run("append run lines.jsonl --stream s").exits(0);
        assert_eq!(bodies(&sandbox, "s"), [json!(1), json!("é")]);
    }
}

#[test]
fn eight_processes_at_once_store_every_line_exactly_once() {
    let sandbox = Sandbox::with_ledger();
    let lines: String = (0..500).map(|number| format!("{number}\n")).collect();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let (sandbox, lines) = (&sandbox, &lines);
            scope.spawn(move || sandbox.feed(&format!("append run --stream s{writer}"), lines).exits(0));
        }
    });
    for writer in 0..8 {
        assert_eq!(bodies(&sandbox, &format!("s{writer}")), Vec::from_iter(0..500));
    }
    assert_eq!(sandbox.json("verify run", 0)["status"], "ok");
}

#[test]
fn an_append_that_is_held_open_answers_each_line_and_lets_other_writers_in() {
    let sandbox = Sandbox::with_ledger();
    let mut worker = sandbox.command("append run --stream s --json").spawn().unwrap();
    let (mut input, mut answers) =
        (worker.stdin.take().unwrap(), BufReader::new(worker.stdout.take().unwrap()).lines());
    for round in 0..3 {
        writeln!(input, "{round}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains("\"digest\""));
        sandbox.feed("append run --stream s", "\"other\"").exits(0);
    }
    drop(input);
    assert!(worker.wait().unwrap().success());
    assert_eq!(Value::from(bodies(&sandbox, "s")), json!([0, "other", 1, "other", 2, "other"]));
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let sandbox = Sandbox::with_ledger();
    let line = json!({"key": "\u{1b}[2J", "records": [event("\u{9b}31m\u{202e}", "\u{7f}")]});
    sandbox.feed("append run --as \u{1b}[1m", line.to_string()).exits(0);
    let printed = sandbox.run("log run --from 2").exits(0).text();
    assert_eq!(printed.lines().count(), 2);
    assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7f}']), "{printed:?}");
}
