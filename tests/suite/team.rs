//! A team with a ledger and a key, and an auditor who gets its bundles.

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Ran, Sandbox};

/// The ledger is `run`, and its key is in `evals.key`.
pub struct Team {
    sandbox: Sandbox,
    pub key: String,
}

impl Deref for Team {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Team {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        let key = sandbox.json("init run --segment-size 65536 --new-key evals.key", 0)["vkey"].as_str().unwrap().into();
        sandbox.write("plan.txt", "a\nb\nc\n");
        Self { sandbox, key }
    }

    /// Commits to the ids in `plan.txt`, and saves the anchor as `NAME.note`.
    pub fn plan(&self, name: &str, flags: &str) {
        let anchoring = format!("--signing-key evals.key --anchor {name}.note");
        self.run(&format!("claim commit run {name} --assignments plan.txt {anchoring} {flags}")).exits(0);
    }

    /// `name` may have flags after it.
    pub fn import(&self, name: &str, rows: &str) -> Ran {
        self.feed(&format!("claim import run {name} - --format csv"), rows)
    }

    pub fn all_pass(&self, name: &str) {
        self.import(name, "id,outcome\na,pass\nb,pass\nc,pass\n").exits(0);
    }

    /// Closes and exports to `NAME.json`, and gives the auditor's strict verdict. It must agree with the ledger's.
    #[track_caller]
    pub fn audit(&self, name: &str, code: i32) -> Value {
        let export = format!("claim export run {name} --output {name}.json --close --signing-key evals.key --strict");
        let mut in_ledger = self.json(&format!("{export} --anchor {name}.note"), code);
        let mut in_bundle =
            self.json(&format!("claim verify {name}.json --key {} --anchor {name}.note --strict", self.key), code);
        for verdict in [&mut in_ledger, &mut in_bundle] {
            verdict.as_object_mut().unwrap().retain(|key, _| !["rests_on", "not_shown"].contains(&key.as_str()));
        }
        assert_eq!(in_ledger, in_bundle);
        in_bundle
    }

    /// Runs what should be refused, and checks that it stores nothing.
    #[track_caller]
    pub fn is_refused(&self, code: &str, run: impl FnOnce(&Self) -> Ran) -> Ran {
        let before = self.files("run/segments");
        let ran = run(self).exits(1).says(&format!("\"{code}\""));
        assert_eq!(self.files("run/segments"), before);
        ran
    }
}

pub fn caveats(verdict: &Value) -> Vec<&str> {
    verdict["caveats"].as_array().unwrap().iter().map(|caveat| caveat["code"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}
