//! Small properties in shell, for the tests of witnesses.

use serde_json::Value;

use crate::support::Sandbox;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

pub fn install(sandbox: &Sandbox, spec: &str, files: &[(&str, &str)]) -> String {
    files.iter().chain([&("property.toml", spec)]).for_each(|(name, text)| sandbox.write(&format!("p/{name}"), text));
    text(&sandbox.json("witness property run p/property.toml", 0)["instance"])
}

pub const SHELL: &str = "name = 'p'\ncommand = ['sh', 'check']\nfiles = ['check', 'subject']\nsubject_files = ['subject']\nclasses = ['bad']\n";
pub const VIOLATED: &str = r#"echo '{"outcome": "violated", "class": "bad"}'"#;
pub const HOLDS: &str = r#"echo '{"outcome": "holds_for_case"}'"#;

pub fn shell(sandbox: &Sandbox, spec: &str, check: &str, subject: &str) -> String {
    install(sandbox, spec, &[("check", check), ("subject", subject)])
}

pub fn submit(sandbox: &Sandbox, code: i32) -> Value {
    sandbox.feed("witness submit run p - --allow-exec --json", r#"{"actions": [1, 2]}"#).exits(code).lines().remove(0)
}

pub fn witnessed() -> (Sandbox, String) {
    let sandbox = Sandbox::with_ledger();
    shell(&sandbox, SHELL, ". ./subject", VIOLATED);
    let id = text(&submit(&sandbox, 0)["semantic_id"]);
    (sandbox, id)
}

/// A script that is violated just when its input matches the pattern.
pub fn violated_by(pattern: &str) -> String {
    format!("if grep -q '{pattern}'; then {VIOLATED}; else {HOLDS}; fi")
}

/// Writes the files as they are to be, and runs `witness check`.
pub fn check(sandbox: &Sandbox, spec: &str, files: &[(&str, &str)], code: i32) -> Value {
    files.iter().chain([&("property.toml", spec)]).for_each(|(name, text)| sandbox.write(&format!("p/{name}"), text));
    sandbox.json("witness check run p/property.toml --allow-exec", code)
}

pub fn caveats(gate: &Value) -> Vec<String> {
    gate["caveats"].as_array().unwrap().iter().map(|caveat| text(&caveat["code"])).collect()
}
