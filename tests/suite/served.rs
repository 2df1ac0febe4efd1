//! A served ledger: its routes, its subscriptions, and its URL in the place of a directory.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use sealbook::events::{Body, Event, Streams};
use sealbook::{Error, Options};
use serde_json::{Value, json};

use crate::server::{Server, event};
use crate::support::{Sandbox, assert_refused};

const SUBSCRIBE: (&str, &str) = ("accept", "text/event-stream");

fn served() -> (Sandbox, Server) {
    let sandbox = Sandbox::with_ledger();
    let server = sandbox.serve("run");
    (sandbox, server)
}

#[test]
fn a_line_is_appended_once_under_its_key_and_a_refusal_has_its_code() {
    let (sandbox, server) = served();
    let mut line = event(1);
    line["key"] = "once".into();
    let first = server.post("/v1/append?as=ci", &line).json(200);
    let again = server.post("/v1/append?as=ci", &line).json(200);
    assert_eq!((&first["seq"], &first["duplicate"], &again["duplicate"]), (&again["seq"], &json!(false), &json!(true)));
    line["data"]["body"] = 2.into();
    server.post("/v1/append?as=ci", &line).fails(409, "retry_key_reused");

    let logged = sandbox.run("log run --stream s --json").lines();
    assert_eq!((logged.len(), &logged[0]["authority"], &logged[0]["digest"]), (1, &json!("ci"), &first["digest"]));
    assert_eq!(server.get("/v1/log").text(200), sandbox.run("log run --json").text());
}

#[test]
fn an_operation_answers_as_its_command_does() {
    let (sandbox, server) = served();
    let plan = json!({"experiment": "e", "assignments": {"name": "plan.txt", "text": "a\nb"}});
    server.post("/v1/claim.commit", &plan).json(200);
    server.post("/v1/claim.record", &json!({"experiment": "e", "id": "a", "outcome": "passed"})).json(200);
    let request = json!({"experiment": "e"});
    let checked = server.post("/v1/claim.check", &request);
    assert_eq!(checked.headers["sealbook-exit-code"], "3");
    assert_eq!(checked.json(200), sandbox.json("claim check run e", 3));
    assert_eq!(server.post("/v1/claim.items", &request).text(200), sandbox.run("claim items run e --json").text());
    assert_eq!(server.send("POST /v1/status", &[], "").json(200), sandbox.json("status run", 0));
    server.post("/v1/claim.check", &json!({"experiment": "other"})).fails(404, "not_found");

    let exported = server.post("/v1/claim.export", &request).json(200);
    let alone = server.send("POST /v1/claim.export", &[("accept", "application/octet-stream")], request.to_string());
    sandbox.write("bundle", alone.bytes());
    assert_eq!(BASE64_STANDARD.decode(exported["document"].as_str().unwrap()).unwrap(), sandbox.read("bundle"));
    assert_eq!(sandbox.json("claim verify bundle", 3)["missing"], json!(["b"]));
    let table = server.post("/v1/claim.items", &json!({"experiment": "e", "table": "csv"})).json(200);
    assert!(BASE64_STANDARD.decode(table["document"].as_str().unwrap()).unwrap().starts_with(b"id,"));
}

#[test]
fn a_subscription_resumes_across_a_restart_with_no_gap_and_no_repeat() {
    let (sandbox, server) = served();
    let body_of = |entry: &Value| entry["records"][0]["data"]["body"].as_u64().unwrap();
    let mut events = server.send("GET /v1/log?stream=s", &[SUBSCRIBE], "").events();
    server.post("/v1/append", &event(1)).json(200);
    assert_eq!(body_of(&events.next().unwrap()), 1);
    // Another program on the server's machine may write too.
    sandbox.feed("append run --stream s", "2").exits(0);
    let last = events.next().unwrap();
    assert_eq!(body_of(&last), 2);
    server.signal(Signal::TERM);
    assert_eq!(events.next().unwrap()["error"]["code"], "overloaded");
    assert_eq!((events.next(), server.exit_code()), (None, Some(0)));

    sandbox.feed("append run --stream s", "3\n4").exits(0);
    let server = sandbox.serve("run");
    let id = last["seq"].to_string();
    let resumed = server.send("GET /v1/log?stream=s&from=0", &[SUBSCRIBE, ("last-event-id", &id)], "").events();
    server.post("/v1/append", &event(5)).json(200);
    assert_eq!(Vec::from_iter(resumed.take(3).map(|entry| body_of(&entry))), [3, 4, 5]);
    let other_history = format!("GET /v1/log?from=2&after={}", "0".repeat(64));
    server.send(&other_history, &[SUBSCRIBE], "").fails(409, "history_changed");
}

#[test]
fn a_request_under_way_is_answered_after_sigterm_and_no_new_one_is_taken() {
    let (sandbox, server) = served();
    let line = event(1).to_string();
    let mut stream = TcpStream::connect(server.address()).unwrap();
    let length = line.len();
    write!(
        stream,
        "POST /v1/append HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\ncontent-length: {length}\r\n\r\n"
    )
    .unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.signal(Signal::TERM);
    while TcpStream::connect(server.address()).is_ok() {
        thread::yield_now();
    }
    stream.write_all(line.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    assert_eq!((server.exit_code(), sandbox.run("log run --stream s --json").lines().len()), (Some(0), 1));
}

#[test]
fn a_handle_on_a_url_commits_reads_and_follows() {
    let (_sandbox, server) = served();
    let ledger = Options::built_in().open(&server.url).unwrap();
    let mut follower = ledger.reader().follow(0);
    thread::scope(|scope| {
        for thread in 0..4 {
            let (ledger, event) = (&ledger, Event::new("s", Body::of(&"x".repeat(300 + thread)).unwrap()));
            scope.spawn(move || (0..25).for_each(|_| assert!(!ledger.commit(&event).unwrap().duplicate)));
        }
    });
    assert_eq!(ledger.query(|streams: &Streams| streams.version("s")).unwrap(), 100);
    let mut late = Event::new("s", Body::of(&0).unwrap());
    late.expected_version = Some(99);
    assert_refused(ledger.commit(&late), "wrong_expected_version", "100");
    let followed = std::iter::from_fn(|| follower.try_next().unwrap()).map(|entry| entry.seq());
    assert!(followed.eq(0..ledger.reader().replay().unwrap().transactions()));
}

#[test]
fn verify_checks_the_bytes_itself() {
    let (sandbox, server) = served();
    let url = &server.url;
    sandbox.feed(&format!("append {url} --stream s"), format!("\"{}\"\n", "x".repeat(500)).repeat(40)).exits(0);
    assert_eq!(sandbox.json(&format!("verify {url}"), 0), sandbox.json("verify run", 0));

    // The server has replayed this already, and notices nothing.
    let name = "run/segments/00000000000000000000.seg";
    let mut bytes = sandbox.read(name);
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write(name, bytes);
    server.get("/healthz").text(200);
    assert_eq!(sandbox.json(&format!("verify {url}"), 1)["status"], "damaged");
}

#[test]
fn a_client_starts_from_the_servers_snapshot() {
    let sandbox = Sandbox::with_ledger();
    sandbox.feed("append run --stream s", format!("\"{}\"\n", "x".repeat(3000)).repeat(200)).exits(0);
    sandbox.feed("claim commit run e --assignments - --format list", "a").exits(0);
    let server = sandbox.serve("run");
    let checked = sandbox.json(&format!("claim check {} e", server.url), 3);
    assert_eq!(checked, sandbox.json("claim check run e", 3));
    assert_ne!(checked["rests_on"], sandbox.json("claim check run e --strict", 3)["rests_on"]);
    let metrics = server.get("/metrics").text(200);
    assert!(metrics.contains(r#"sealbook_requests_total{route="/v1/stored/cache/{name}",status="200"}"#), "{metrics}");
}

#[test]
fn a_mangled_url_never_becomes_a_directory() {
    let sandbox = Sandbox::new();
    for path in ["127.0.0.1:7325", "localhost:7325", "http:/127.0.0.1:7325", "s3:/bucket/run", "here/file:/tmp/run"] {
        sandbox.run(&format!("init {path}")).exits(2).says("looks like a part of a URL");
    }
    assert!(sandbox.files(".").is_empty());
    sandbox.run("init run-12:30").exits(0);
}

#[test]
fn what_changes_files_needs_a_directory_and_a_missing_server_is_named() {
    let (sandbox, server) = served();
    let url = server.url.clone();
    sandbox.run(&format!("init {url}")).exits(1).says("served already");
    sandbox.run(&format!("serve {url}")).exits(2).says("served already");
    for command in [format!("repair {url}"), format!("repair {url} --yes"), format!("backup run {url}")] {
        sandbox.run(&command).exits(2).says("needs a directory");
    }
    sandbox.run(&format!("status {url}/elsewhere")).exits(2);
    sandbox.run("status http://name:secret@127.0.0.1:1").exits(2).says("SEALBOOK_TOKEN");

    let ledger = Options::built_in().lock_wait(std::time::Duration::ZERO).open(&url).unwrap();
    drop(server);
    let error = ledger.commit(&Event::new("s", Body::of(&1).unwrap())).unwrap_err();
    assert!(matches!(error, Error::Io { .. }) && error.to_string().contains(&url), "{error}");
}
