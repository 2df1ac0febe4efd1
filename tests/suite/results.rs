//! Running the main job on a result file, and comparing what comes out.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

/// An experiment `e`, in a ledger of its own.
pub struct Job(pub Sandbox);

impl Job {
    pub fn planned(ids: &[&str], flags: &str) -> Self {
        Self::planned_by("plan.json", json!(ids).to_string(), flags)
    }

    pub fn planned_by(name: &str, bytes: impl AsRef<[u8]>, flags: &str) -> Self {
        let sandbox = Sandbox::with_ledger();
        sandbox.write(name, bytes);
        sandbox.run(&format!("claim commit run e --assignments {name} {flags}")).exits(0);
        Self(sandbox)
    }

    /// With one file as both the plan and the results.
    pub fn of(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let job = Self::planned_by(name, &bytes, "");
        job.import(name, bytes).exits(0);
        job
    }

    /// `name` may have flags after it.
    pub fn import(&self, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
        self.0.write(name.split(' ').next().unwrap(), bytes);
        self.0.run(&format!("claim import run e {name}"))
    }

    pub fn verdict(&self) -> Value {
        self.0.run("claim check run e --json").lines().remove(0)
    }

    /// `counts` are the passed, failed, errored and skipped.
    #[track_caller]
    pub fn has(&self, counts: [u64; 4], missing: &[&str]) -> &Self {
        let verdict = self.verdict();
        let found = ["passed", "failed", "errored", "skipped"].map(|name| verdict["counts"][name].as_u64().unwrap());
        assert_eq!((found, &verdict["missing"]), (counts, &json!(missing)));
        self
    }

    /// Both the ledger and a bundle must name a failure that no count includes.
    #[track_caller]
    pub fn names_outside(&self, words: &str) {
        let checked = self.0.run("claim export run e --output bundle.json");
        checked.says("failed outside the plan").says(words);
        self.0.run("claim verify bundle.json").says("failed outside the plan").says(words);
    }
}

pub fn plan_of(name: &str, bytes: impl AsRef<[u8]>) -> sealbook::Result<Vec<String>> {
    Ok(sealbook::claims::Importer::default().plan(name, bytes.as_ref())?.assignments)
}
