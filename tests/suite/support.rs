//! A scratch directory to run the binary in, and views of the files in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use sealbook::Options;
use sealbook::ops::{self, Caller};
use serde_json::{Value, json};

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a ledger named `run`, of the smallest segments.
    pub fn with_ledger() -> Self {
        let sandbox = Self::new();
        sandbox.run("init run --segment-size 4096").exits(0);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Copies a directory, which is in the sandbox unless its path is absolute.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        for (name, bytes) in files(&self.0.path().join(from)) {
            self.write(&format!("{to}/{}", name.display()), bytes);
        }
    }

    /// The binary, with these arguments, split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealbook"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        Ran::of(&mut self.command(arguments), input)
    }

    /// The one object that a command prints under `--json`, once it has exited with `code`.
    pub fn json(&self, arguments: &str, code: i32) -> Value {
        serde_json::from_slice(&self.run(&format!("{arguments} --json")).exits(code).stdout).unwrap()
    }

    /// Saves what a command prints, once it has succeeded.
    pub fn save(&self, arguments: &str, name: &str) {
        self.write(name, self.run(arguments).exits(0).stdout);
    }

    /// Makes the key file `NAME.key`, and returns its verifier key.
    pub fn keygen(&self, name: &str, flags: &str) -> String {
        self.run(&format!("keygen {name}.key --name {name} {flags}")).exits(0).text().trim().into()
    }

    pub fn files(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        files(&self.path(name))
    }
}

pub struct Ran {
    code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        // A command may stop reading early.
        let feeder = std::thread::spawn(move || drop(stdin.write_all(&input)));
        let output = child.wait_with_output().unwrap();
        feeder.join().unwrap();
        Self { code: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.text(), self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words) || self.stderr.contains(words), "{}{}", self.text(), self.stderr);
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into()
    }

    pub fn lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Every file below `root`, by its relative path.
pub fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(files(&entry.path()).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

#[track_caller]
pub fn assert_fails<T>(outcome: sealbook::Result<T>, words: &str) {
    let message = outcome.err().expect("it should have failed").to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
pub fn assert_refused<T>(outcome: sealbook::Result<T>, code: &str, words: &str) {
    let error = outcome.err().expect("it should have been refused");
    assert!(error.code().name() == code && error.to_string().contains(words), "{error:?}");
}

/// All that an operation on the ledger `run` gives: its answers, its document, and how it ended.
pub fn call(options: Options, name: &str, request: &Value) -> Value {
    let document = Arc::new(Mutex::new(Vec::new()));
    let kept = document.clone();
    let caller = Caller::new(options).at("run").on_document(move |fill| {
        fill(&mut *kept.lock().unwrap()).unwrap();
        Ok("memory".into())
    });
    let mut answers = Vec::new();
    let ending = ops::named(name).unwrap().call(&caller, &request.to_string(), |answer| {
        answers.push(serde_json::from_str::<Value>(answer).unwrap());
        ControlFlow::Continue(())
    });
    let document = String::from_utf8(document.lock().unwrap().clone()).unwrap();
    json!({"answers": answers, "document": document, "ending": format!("{ending:?}")})
}

/// Seeded, so that a run repeats.
pub fn cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
