//! Types, tags and conditions on the command line.

use serde_json::{Value, json};

use crate::authorities::rewrite;
use crate::support::{Ran, Sandbox};

fn event(event_type: &str, tags: &[&str]) -> Value {
    json!({"type": "event", "data": {"stream": "s", "body": 1, "event_type": event_type, "tags": tags}})
}

fn append(sandbox: &Sandbox, line: &Value) -> Ran {
    sandbox.feed("append run --json", line.to_string())
}

/// Transactions 2 to 4.
fn school() -> Sandbox {
    let sandbox = Sandbox::with_ledger();
    let scan = json!({"type": "event", "data": {"stream": "scans", "body_base64": "/w==", "tags": ["student:7"]}});
    let lines = [
        json!({"records": [event("Opened", &["course:1"]), event("Enrolled", &["course:1", "student:7"])]}),
        json!({"type": "event", "data": {"stream": "s", "body": null}}),
        json!({"records": [scan, event("Left", &["course:1"])]}),
    ];
    sandbox.feed("append run", lines.map(|line| format!("{line}\n")).concat()).exits(0);
    sandbox
}

fn column(sandbox: &Sandbox, command: &str, key: &str) -> Value {
    sandbox.run(&format!("{command} --json")).exits(0).lines().iter().map(|line| line[key].clone()).collect()
}

#[test]
fn events_and_log_find_by_type_and_tag() {
    let sandbox = school();
    for (flags, positions) in [
        ("", json!(["2:1", "2:2", "3:1", "4:1", "4:2"])),
        ("--tag course:1 --type Left --type Opened", json!(["2:1", "4:2"])),
        ("--tag course:1 --tag student:7", json!(["2:2"])),
        ("--tag Course:1", json!([])),
        (r#"--query [{"types":["Left"]},{"tags":["student:7"]}] --backwards --limit 2"#, json!(["4:2", "4:1"])),
        ("--after 2:1 --before 4 --stream s", json!(["2:2", "3:1"])),
        ("--after 2 --tag course:1 --follow --limit 1", json!(["4:2"])),
    ] {
        assert_eq!(column(&sandbox, &format!("events run {flags}"), "position"), positions, "{flags}");
    }
    for (flags, seqs) in [
        ("--tag student:7", json!([2, 4])),
        ("--tag student:7 --tag course:1", json!([2])),
        ("--tag course:1 --from 3", json!([4])),
        ("--tag course:1 --to 3", json!([2])),
        ("--tag course:1 --stream scans", json!([4])),
        ("--tag student:7 --stream s --follow --to 3", json!([2])),
        ("--stream s --type event", json!([2, 3, 4])),
    ] {
        assert_eq!(column(&sandbox, &format!("log run {flags}"), "seq"), seqs, "{flags}");
    }
    assert_eq!(sandbox.json("events run --stream scans", 0)["body_base64"], "/w==");
    assert_eq!(
        sandbox.run("events run --tag student:7 --limit 1").text(),
        "2:2  s  Enrolled  [course:1, student:7]  1\n"
    );
}

#[test]
fn what_log_prints_can_be_appended_to_another_ledger() {
    let (sandbox, copy) = (school(), Sandbox::with_ledger());
    let moved = json!({"type": "consumer_position", "data": {"consumer": "mailer", "position": "2:2"}});
    append(&sandbox, &json!({"records": [moved], "condition": {"fail_if": [{}], "after": 4}})).exits(0);
    assert_eq!(column(&sandbox, "events run --consumer mailer --tag course:1", "position"), json!(["4:2"]));

    let printed = |sandbox: &Sandbox| column(sandbox, "log run --from 2", "records").as_array().unwrap().clone();
    let of_users = |records: &&Value| records[0]["type"] != "writer_opened";
    let lines = String::from_iter(
        printed(&sandbox).iter().filter(of_users).map(|records| format!("{}\n", json!({"records": records}))),
    );
    copy.feed("append run", lines).exits(0);
    assert!(printed(&copy).iter().eq(printed(&sandbox).iter().filter(of_users)));
    assert_eq!(copy.json("replay run", 0)["states"], sandbox.json("replay run", 0)["states"]);
}

#[test]
fn a_failed_condition_names_the_event_and_stores_nothing() {
    let sandbox = school();
    let line = |after: Value| {
        let condition = json!({"fail_if": [{"types": ["Enrolled"], "tags": ["course:1"]}], "after": after});
        json!({"key": format!("after {after}"), "records": [event("Enrolled", &["course:1"])], "condition": condition})
    };
    let before = sandbox.files("run/segments");
    for after in [json!(null), json!(1), json!("2:1")] {
        let refused = append(&sandbox, &line(after)).exits(1).says("the event at 2:2, in transaction 2");
        assert_eq!(refused.lines()[0]["code"], "condition_failed");
    }
    assert_eq!(sandbox.files("run/segments"), before);
    append(&sandbox, &line(json!(2))).exits(0);
    assert_eq!(append(&sandbox, &line(json!(2))).exits(0).lines()[0]["duplicate"], true);
}

#[test]
fn a_history_that_breaks_a_stored_condition_is_inconsistent() {
    let sandbox = Sandbox::with_ledger();
    append(&sandbox, &event("Enrolled", &["seat:2"])).exits(0);
    let if_free = json!({"fail_if": [{"tags": ["seat:1"]}]});
    append(&sandbox, &json!({"records": [event("Enrolled", &["seat:1"])], "condition": if_free})).exits(0);
    append(&sandbox, &event("Noted", &[])).exits(0);
    sandbox.run("verify run").exits(0);
    rewrite(&sandbox, b"seat:2", b"seat:1");
    sandbox.run("verify run").exits(1).says("transaction 4 breaks a rule: the condition fails");
}

#[test]
fn bad_input_is_named_and_limits_hold_to_the_last_one() {
    let sandbox = Sandbox::with_ledger();
    let with_data = |data: Value| json!({"type": "event", "data": data});
    let tagged = |count| event("T", &vec!["t"; count]);
    let guarded = |condition: Value| json!({"records": [tagged(1)], "condition": condition});
    let items = |count| guarded(json!({"fail_if": vec![json!({"tags": ["none"]}); count]}));
    for (line, words) in [
        (tagged(257), "at most 256 tags"),
        (event("", &[]), "type is 1 to 1024 bytes"),
        (event("T", &[&"t".repeat(1025)]), "a tag is 1 to 1024 bytes"),
        (with_data(json!({"stream": "s", "body": 1, "tags": "t"})), "expected a sequence"),
        (with_data(json!({"stream": "s", "body": 1, "tag": ["t"]})), "unknown field `tag`"),
        (with_data(json!({"stream": "s", "tags": ["t"]})), "missing field `body`"),
        (with_data(json!({"stream": "s", "body": null, "body_base64": ""})), "not both"),
        (with_data(json!({"stream": "s", "body_base64": "?"})), "not base64"),
        (items(0), "needs an item"),
        (items(5001), "at most 10000"),
        (
            json!({"records": vec![json!({"type": "event_condition", "data": items(2501)["condition"]}); 2]}),
            "at most 10000",
        ),
        (guarded(json!({"after": 1})), "missing field `fail_if`"),
        (guarded(json!({"fail_if": [{"type": "T"}]})), "unknown field `type`"),
        (guarded(json!({"fail_if": [{}], "after": -1})), "expected a position"),
        (json!({"records": [], "condition": {"fail_if": [{}]}}), "at least one record"),
    ] {
        append(&sandbox, &line).exits(2).says(words);
    }
    assert_eq!(sandbox.json("status run", 0)["transactions"], 1);
    for line in [tagged(256), event("T", &[&"t".repeat(1024)]), items(5000)] {
        append(&sandbox, &line).exits(0);
    }
    sandbox.run("events run --after 999:1").exits(0).says("past the end of the log");
    sandbox.run("events run --after soon").exits(2).says("not a position");
    sandbox.run("events run --query []").exits(2).says("needs an item");
}

#[test]
fn a_first_format_ledger_keeps_its_lines_and_takes_tags_after_an_upgrade() {
    let sandbox = Sandbox::new();
    sandbox.run("init run --capabilities events/1").exits(0);
    let plain = json!({"key": "once", "type": "event", "data": {"stream": "s", "body": 1}});
    append(&sandbox, &plain).exits(0);
    append(&sandbox, &event("T", &["t"])).exits(1).says("upgrade LEDGER --enable events/2");
    let state = sandbox.json("replay run", 0)["states"].clone();

    sandbox.run("upgrade run --enable events/2").exits(0);
    assert_eq!(sandbox.json("replay run", 0)["states"], state);
    assert_eq!(append(&sandbox, &plain).exits(0).lines()[0]["duplicate"], true);
    let if_none = json!({"records": [event("T", &["t"])], "condition": {"fail_if": [{}]}});
    append(&sandbox, &if_none).exits(1).says("the event at 2:1");
    append(&sandbox, &event("T", &["t"])).exits(0);
    assert_eq!(column(&sandbox, "events run --stream s", "tags"), json!([[], ["t"]]));
}
