//! A running `sealbook serve`, and plain HTTP to it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::Sandbox;

pub struct Server {
    child: Child,
    pub url: String,
}

pub struct Answered {
    pub status: u16,
    pub headers: HeaderMap,
    body: ureq::Body,
}

pub fn event(body: impl Into<Value>) -> Value {
    json!({"type": "event", "data": {"stream": "s", "body": body.into()}})
}

/// A transaction with the same records, for `/v1/transactions`.
pub fn as_sent(entry: &sealbook::Entry) -> Value {
    let mut records = Vec::new();
    for record in entry.records() {
        let view = wal_format::RecordView { kind: record.kind(), version: record.version(), payload: record.payload() };
        view.encode(&mut records).unwrap();
    }
    json!({"records": BASE64_STANDARD.encode(&records)})
}

impl Sandbox {
    /// On a free port, unless the arguments say where.
    pub fn serve(&self, arguments: &str) -> Server {
        let listen = if arguments.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut child = self.command(&format!("serve {arguments} {listen}")).stderr(Stdio::inherit()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().expect("it did not start").unwrap();
        Server { child, url }
    }

    /// A new token in the file `tokens`.
    pub fn token(&self, authority: &str, role: &str) -> String {
        self.run(&format!("token tokens --authority {authority} --role {role}")).exits(0).text().trim().into()
    }
}

impl Server {
    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// `line` is a method and a path.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Answered {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
        let response = match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body.as_ref()).unwrap()),
        };
        let (head, body) = response.unwrap().into_parts();
        Answered { status: head.status.as_u16(), headers: head.headers, body }
    }

    pub fn get(&self, path: &str) -> Answered {
        self.send(&format!("GET {path}"), &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Answered {
        self.send(&format!("POST {path}"), &[], body.to_string())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exit_code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }
}

impl Answered {
    pub fn bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.body.into_reader().read_to_end(&mut bytes).unwrap();
        bytes
    }

    #[track_caller]
    pub fn text(self, status: u16) -> String {
        let (found, text) = (self.status, String::from_utf8(self.bytes()).unwrap());
        assert_eq!(found, status, "{text}");
        text
    }

    #[track_caller]
    pub fn json(self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: u16, code: &str) {
        let answer = self.json(status);
        assert_eq!(answer["error"]["code"], code, "{answer}");
    }

    /// The data of each server-sent event, as it comes.
    pub fn events(self) -> impl Iterator<Item = Value> + use<> {
        assert_eq!(self.status, 200);
        let lines = BufReader::new(self.body.into_reader()).lines().map_while(Result::ok);
        lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
    }
}
