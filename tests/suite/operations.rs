//! Operations, called as another door would, and the codes of their failures.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use sealbook::ops::{self, Caller, Failure};
use sealbook::{Conclusion, Options};
use serde_json::{Value, json};

use crate::support::Sandbox;

fn call(caller: &Caller, name: &str, request: Value) -> Result<(Conclusion, Vec<Value>), Failure> {
    let mut answers = Vec::new();
    let conclusion = ops::named(name)?.call(caller, &request.to_string(), |answer| {
        answers.push(serde_json::from_str(answer).unwrap());
        ControlFlow::Continue(())
    })?;
    Ok((conclusion, answers))
}

fn file(name: &str, text: &str) -> Value {
    json!({"name": name, "text": text})
}

#[test]
fn the_main_job_runs_on_values_alone_and_answers_as_the_command_does() {
    let sandbox = Sandbox::with_ledger();
    let bundle = Arc::new(Mutex::new(Vec::new()));
    let kept = bundle.clone();
    let handle = Options::built_in().open(sandbox.path("run")).unwrap();
    let caller = Caller::new(Options::built_in()).through(handle).on_document(move |fill| {
        fill(&mut *kept.lock().unwrap()).unwrap();
        Ok("memory".into())
    });
    call(&caller, "claim.commit", json!({"experiment": "e", "assignments": file("plan.txt", "a\nb\n")})).unwrap();
    let folder = json!({"name": "out", "files": [{"name": "r.tap", "base64": "MS4uMQpvayAxIC0gYQo="}]});
    call(&caller, "claim.import", json!({"experiment": "e", "files": [folder]})).unwrap();

    let checked = call(&caller, "claim.export", json!({"experiment": "e"})).unwrap();
    assert_eq!(checked, (Conclusion::Inconclusive, vec![sandbox.json("claim check run e", 3)]));
    let bundle = file("bundle.json", str::from_utf8(&bundle.lock().unwrap()).unwrap());
    let (_, verdicts) = call(&Caller::new(Options::new()), "claim.verify", json!({"bundle": bundle})).unwrap();
    assert_eq!(verdicts[0]["missing"], json!(["b"]));
}

#[test]
fn a_stream_gives_each_answer_and_stops_when_nobody_listens() {
    let sandbox = Sandbox::with_ledger();
    let caller = Caller::new(Options::built_in()).at(sandbox.path("run"));
    let request = json!({"lines": file("in", "1\n{\n3\n"), "stream": "s", "keep_going": true});
    let (conclusion, answers) = call(&caller, "append", request).unwrap();
    assert_eq!((conclusion, answers.len(), &answers[1]["code"]), (Conclusion::BadInput, 3, &json!("invalid_input")));

    let mut taken = 0;
    let followed = ops::named("log").unwrap().call(&caller, r#"{"follow": true}"#, |_| {
        taken += 1;
        if taken == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!((followed, taken), (Ok(Conclusion::Yes), 2));
}

#[test]
fn a_request_cannot_have_what_its_caller_has_not_given() {
    let sandbox = Sandbox::with_ledger();
    let caller = Caller::new(Options::built_in()).at(sandbox.path("run"));
    for (name, request, words) in [
        ("checkpoint", json!({}), "a signing key"),
        ("backup", json!({"destination": "elsewhere"}), "unknown field"),
        ("backup", json!({}), "a directory to copy to"),
        ("claim.verify", json!({"bundle": {"name": "/etc/passwd"}}), "either `text` or `base64`"),
        ("evolve.gate", json!({"name": "tune"}), "runs a program"),
    ] {
        let failure = call(&caller, name, request).unwrap_err();
        assert!(failure.code().name() == "usage" && failure.to_string().contains(words), "{failure:?}");
    }
}

#[test]
fn a_failure_under_json_prints_its_code_and_place() {
    let sandbox = Sandbox::with_ledger();
    sandbox.write("twice.txt", "a\n\na\n");
    sandbox.write("cut.json", "[\n\"a\",\n");
    sandbox.write("r.tap", "1..1\nok 1 - b\n");
    sandbox.feed("claim commit run e --assignments -", "a\n").exits(0);
    sandbox.copy("run", "rotten");
    let segment = "segments/00000000000000000000.seg";
    let mut bytes = sandbox.read(&format!("rotten/{segment}"));
    bytes[200] ^= 1;
    sandbox.write(&format!("rotten/{segment}"), bytes);
    for (arguments, exit, expected) in [
        ("status nowhere", 2, json!({"code": "not_a_ledger", "file": "nowhere"})),
        ("status run --odd", 2, json!({"code": "usage"})),
        ("init run", 1, json!({"code": "occupied", "file": "run"})),
        ("replay rotten", 1, json!({"code": "damaged", "file": segment})),
        ("claim check run f", 2, json!({"code": "not_found", "id": "f"})),
        ("claim close run f", 1, json!({"code": "experiment_not_committed", "id": "f"})),
        ("claim import run e r.tap", 1, json!({"code": "undeclared_assignment", "id": "b"})),
        ("claim import run e absent.xml", 2, json!({"code": "invalid_file", "file": "absent.xml"})),
        ("claim commit run f --assignments twice.txt", 2, json!({"code": "invalid_file", "line": 3})),
        ("claim commit run f --assignments cut.json", 2, json!({"file": "cut.json", "line": 3})),
    ] {
        let ran = sandbox.run(&format!("{arguments} --json")).exits(exit);
        let error = ran.lines().remove(0)["error"].take();
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&error[key], value, "{arguments}: {error}");
        }
        assert!(ran.stderr.contains(error["message"].as_str().unwrap()), "{}", ran.stderr);
        assert_eq!(sandbox.run(arguments).exits(exit).text(), "");
    }
}

#[test]
fn no_two_codes_or_operations_have_one_name() {
    let codes = Vec::from_iter(ops::codes().into_iter().flat_map(|(_, codes)| codes).map(|code| code.name()));
    let operations = Vec::from_iter(ops::registry().iter().map(|operation| operation.name()));
    for names in [codes, operations] {
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len(), "{names:?}");
    }
}

#[test]
fn the_manual_lists_every_code() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/errors.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut expected = format!("{}-->\n", page.split_once("-->\n").unwrap().0);
    for (part, codes) in ops::codes() {
        write!(expected, "\n## Codes of {part}\n\n| Code | Exit | Means |\n|---|---|---|\n").unwrap();
        for code in codes {
            writeln!(expected, "| `{code}` | {} | {} |", code.conclusion() as u8, code.meaning()).unwrap();
        }
    }
    if std::env::var_os("UPDATE_SURFACE").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "docs/errors.md is stale; its last comment says how to renew it"
    );
}
