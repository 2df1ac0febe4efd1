//! Witnesses against programs, and the release gate. They need `python3`, `sh` and GNU `env`.

use std::ops::ControlFlow;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use sealbook::Options;
use sealbook::ops::{self, Caller};
use sealbook::program::{Failure, Loaded};
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::witness_support::{HOLDS, SHELL, VIOLATED, install, shell, submit, text, witnessed};

const BANK: &str = include_str!("../../examples/bank/bank.py");
const SPEC: &str = include_str!("../../examples/bank/property.toml");

#[test]
fn a_bug_is_found_admitted_and_fixed_and_the_gate_notices_its_return() {
    let sandbox = Sandbox::with_ledger();
    sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/bank"), "p");
    let buggy = install(&sandbox, SPEC, &[]);
    sandbox.run(&format!("witness submit run {buggy} p/case.json")).exits(2).says("--allow-exec");
    let found = sandbox.json(&format!("witness submit run {buggy} p/case.json --allow-exec"), 0);
    // Without its first bug, the case would show the other one.
    let minimal = json!({"actions": [["deposit", "b", 1], ["transfer", "b", "b", 1]]});
    assert_eq!(
        [&found["class"], &found["case"], &found["minimality"]],
        [&json!("money_made"), &minimal, &json!("locally_irreducible")]
    );
    let id = text(&found["semantic_id"]);
    let again = sandbox
        .feed("witness submit run bank - --allow-exec --tool other --json", minimal.to_string())
        .exits(0)
        .lines()
        .remove(0);
    assert!(again["semantic_id"] == id && again["artifact_id"] != found["artifact_id"]);
    sandbox.feed("witness submit run bank - --allow-exec", r#"{"actions": []}"#).exits(1).says("holds_for_case");
    sandbox.run(&format!("witness gate run {buggy}")).exits(1);

    let fixed = install(
        &sandbox,
        SPEC,
        &[("bank.py", &BANK.replace("if amount <= have:", "if amount <= have and source != target:"))],
    );
    sandbox.run(&format!("witness gate run {fixed}")).exits(1).says("not been reapplied");
    assert_eq!(
        sandbox.json(&format!("witness reapply run {id} {fixed} --allow-exec"), 0)["outcome"],
        "no_longer_falsifies"
    );
    sandbox.run(&format!("witness gate run {fixed}")).exits(0);

    let returned = install(&sandbox, SPEC, &[("bank.py", &format!("{BANK}# tidied\n"))]);
    assert_eq!(
        sandbox.json(&format!("witness reapply run {id} {returned} --allow-exec"), 1)["outcome"],
        "still_falsifies"
    );
    sandbox.run(&format!("witness gate run {returned}")).exits(1).says("still falsifies");
    std::fs::remove_dir_all(sandbox.path("p")).unwrap();
    sandbox.run(&format!("witness replay run {} --allow-exec", &id[..8])).exits(0);

    let file = text(&sandbox.json("witness list run", 0)["instances"][0]["program"]["files"]["bank.py"]["digest"]);
    sandbox.run(&format!("material forget run {file}")).exits(0);
    assert_eq!(sandbox.json(&format!("witness show run {id}"), 0)["replayable"], false);
    assert_eq!(sandbox.json(&format!("witness replay run {id} --allow-exec"), 3)["outcome"], "obstructed");
    sandbox.run("verify run").exits(0);
}

#[test]
fn no_failure_of_a_program_is_a_violation() {
    let (sandbox, limits) = (Sandbox::with_ledger(), format!("{SHELL}timeout_seconds = 0.5\noutput_bytes = 1000\n"));
    let once = format!("mkdir {} && {VIOLATED} || {HOLDS}", sandbox.path("ran").display());
    for (script, outcome, words) in [
        (format!("{VIOLATED}; echo oops >&2; exit 1"), "runtime_fault", "exit status: 1: oops"),
        (format!("{VIOLATED}; kill -9 $$"), "runtime_fault", "signal"),
        (format!("{VIOLATED}; sleep 60"), "runtime_fault", "time-out"),
        (format!("{VIOLATED}; yes ' '"), "runtime_fault", "more than its limit"),
        (format!("{VIOLATED}; {VIOLATED}"), "runtime_fault", "out of form"),
        (VIOLATED.replace("bad", "other"), "runtime_fault", "not declared"),
        (VIOLATED.replace("\"}'", "\", \"at\": '$$'}'"), "runtime_fault", "flaky"),
        (once, "runtime_fault", "flaky"),
        (VIOLATED.replace('}', r#", "guard": "off"}"#), "obstructed", "switched off"),
    ] {
        shell(&sandbox, &limits, &script, "");
        let found = submit(&sandbox, 3);
        assert!(found["outcome"] == outcome && text(&found["reason"]).contains(words), "{script}: {found}");
    }
    for spec in [SHELL.replace("'sh'", "'no-such-interpreter'"), format!("{SHELL}enforcement = 'off'")] {
        shell(&sandbox, &spec, VIOLATED, "");
        assert_eq!(submit(&sandbox, 3)["outcome"], "obstructed");
    }
    assert_eq!(sandbox.json("witness list run", 0)["witnesses"], json!([]));
}

#[test]
fn a_program_gets_only_its_declared_environment_no_lock_and_no_afterlife() {
    let sandbox = Sandbox::with_ledger();
    let (binary, run, pids) = (env!("CARGO_BIN_EXE_sealbook"), sandbox.path("run"), sandbox.path("pids"));
    let script = format!(
        "set -e; sleep 60 & echo $! >> {}; test \"$MODE/$CARGO_MANIFEST_DIR\" = strict/; mkdir fresh
         {binary} recover {} --wait 0 >&2; {VIOLATED}",
        pids.display(),
        run.display()
    );
    shell(&sandbox, &format!("{SHELL}env.MODE = 'strict'"), &script, "");
    submit(&sandbox, 0);
    let is_running =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    let (pids, started) = (std::fs::read_to_string(pids).unwrap(), Instant::now());
    while pids.lines().any(is_running) {
        assert!(started.elapsed() < Duration::from_secs(30), "a child outlived its program");
    }
    for path in ["../check", "/etc/hostname"] {
        sandbox.write("p/property.toml", SHELL.replace("'subject']\nsub", &format!("'{path}']\nsub")));
        sandbox.run("witness property run p/property.toml").exits(2).says("stays in the working directory");
    }
}

#[test]
fn every_run_gets_the_instances_terms_and_a_file_that_is_not_retained_is_pointed_out() {
    let sandbox = Sandbox::with_ledger();
    let terms = "basis = 7\nobserver = 'o'\naperture = ['a']\nrights = ['r']\npass_env = ['CARGO_MANIFEST_DIR']";
    let script =
        format!("set -e; test \"$CARGO_MANIFEST_DIR\"; cat >> {}; {VIOLATED}", sandbox.path("asked").display());
    shell(&sandbox, &format!("{SHELL}{terms}"), &script, "");
    assert_eq!(submit(&sandbox, 0)["case"], json!({"actions": []}));
    for asked in serde_json::Deserializer::from_slice(&sandbox.read("asked")).into_iter::<Value>().map(Result::unwrap) {
        assert_eq!(
            json!(["basis", "observer", "aperture", "rights"].map(|key| &asked[key])),
            json!([7, "o", ["a"], ["r"]])
        );
    }
    sandbox.write("p/property.toml", SHELL.replace("'sh', 'check'", &format!("'sh', {:?}", sandbox.path("asked"))));
    sandbox.run("witness property run p/property.toml").exits(0).says("is not retained");
}

#[test]
fn a_candidate_that_is_obstructed_is_no_reduction() {
    let (sandbox, obstructed) = (Sandbox::with_ledger(), r#"echo '{"outcome": "obstructed", "reason": "no"}'"#);
    shell(&sandbox, SHELL, &format!("if grep -q 1,2; then {VIOLATED}; else {obstructed}; fi"), "");
    assert_eq!(submit(&sandbox, 0)["case"], json!({"actions": [1, 2]}));
}

#[test]
fn once_admission_has_a_key_only_its_holder_admits() {
    let (sandbox, id) = witnessed();
    sandbox.run(&format!("authority grant run admission --key {}", sandbox.keygen("admission", ""))).exits(0);
    for command in
        [format!("witness waive run {id} --reason none"), "witness submit run p - --allow-exec --tool other".into()]
    {
        let case = r#"{"actions": [3]}"#;
        sandbox.feed(&command, case).exits(1);
        sandbox.feed(&format!("{command} --as admission --signing-key admission.key"), case).exits(0);
    }
}

#[test]
fn a_time_out_while_shrinking_interrupts_the_campaign() {
    let sandbox = Sandbox::with_ledger();
    shell(&sandbox, &format!("{SHELL}timeout_seconds = 1"), &format!("grep -q 1,2 || sleep 60; {VIOLATED}"), "");
    assert_eq!(submit(&sandbox, 0)["minimality"], "externally_interrupted");
}

#[test]
fn a_changed_evaluator_must_still_find_the_old_bug() {
    let (sandbox, id) = witnessed();
    let all_subject = SHELL.replace("subject_files = [", "subject_files = ['check', ");
    let other_command = SHELL.replace("['sh', 'check']", &format!("['sh', '-c', {HOLDS:?}]"));
    for (spec, check, code) in [
        (SHELL, HOLDS, 1),
        (&all_subject, HOLDS, 1),
        (&other_command, ". ./subject", 1),
        (SHELL, ". ./subject # neater", 0),
    ] {
        let successor = shell(&sandbox, spec, check, HOLDS);
        sandbox.run(&format!("witness reapply run {id} {successor} --allow-exec")).exits(0);
        sandbox.run(&format!("witness gate run {successor}")).exits(code);
    }
}

#[test]
fn retrying_a_flaky_subject_or_stopping_its_run_does_not_help() {
    let (sandbox, id) = witnessed();
    for (number, first_time, words) in
        [(1, VIOLATED, "still falsifies"), (2, "kill -9 $PPID", "never finished"), (3, "exit 1", "runtime fault")]
    {
        let flaky =
            format!("if mkdir {}; then {first_time}; else {HOLDS}; fi", sandbox.path(&number.to_string()).display());
        let successor = shell(&sandbox, SHELL, ". ./subject", &flaky);
        let alias = shell(&sandbox, &format!("{SHELL}predecessor = 'p'"), ". ./subject", &flaky);
        let looser =
            shell(&sandbox, &format!("{SHELL}budget.evaluations = 7\ntimeout_seconds = 99"), ". ./subject", &flaky);
        for instance in [&successor, &successor, &alias, &looser] {
            sandbox.run(&format!("witness reapply run {id} {instance} --allow-exec"));
            sandbox.run(&format!("witness gate run {instance}")).exits(1).says(words);
        }
        sandbox.run(&format!("witness waive run {id} {successor} --reason known-flake")).exits(0);
        sandbox.run(&format!("witness gate run {successor}")).exits(0).says("known-flake");
    }
}

#[test]
fn renaming_a_property_dropping_its_class_or_leaving_it_out_does_not_help() {
    let (sandbox, id) = witnessed();
    let renamed = shell(&sandbox, &SHELL.replace("'p'", "'q'"), ". ./subject", HOLDS);
    let error = sandbox.json(&format!("witness reapply run {id} {renamed} --allow-exec"), 1)["error"].take();
    assert_eq!((&error["code"], &error["id"]), (&json!("not_a_successor"), &json!(renamed)));
    for named in ["", &renamed] {
        sandbox.run(&format!("witness gate run {named}")).exits(1).says("no successor of its property");
    }
    let without_class = shell(&sandbox, &SHELL.replace("'bad'", "'good'"), ". ./subject", HOLDS);
    sandbox.run(&format!("witness reapply run {id} {without_class} --allow-exec")).exits(3).says("inapplicable");
    sandbox.run(&format!("witness gate run {without_class}")).exits(1);
    let heir = shell(&sandbox, &SHELL.replace("'p'", "'q'\npredecessor = 'p'"), ". ./subject", HOLDS);
    sandbox.run(&format!("witness reapply run {id} {heir} --allow-exec")).exits(0);
    sandbox.run(&format!("witness gate run {heir}")).exits(0);
}

#[test]
fn append_can_propose_and_never_admit() {
    let (sandbox, _) = witnessed();
    let stored = |kind| sandbox.run(&format!("log run --type {kind} --json")).lines()[0]["records"][0].clone();
    sandbox.feed("append run", stored("witness_proposal").to_string().replace("unnamed", "agent")).exits(0);
    for kind in ["witness_admitted", "witness_instance"] {
        sandbox.feed("append run --as admission", stored(kind).to_string()).exits(1).says("only by their own commands");
    }
    let refused = sandbox.feed("witness submit run p - --allow-exec --as app --json", r#"{"actions": []}"#);
    assert_eq!(refused.exits(1).says("may propose").lines()[0]["error"]["code"], "not_authorised");
}

#[test]
fn no_other_user_can_enter_a_programs_directory_whatever_the_umask() {
    let sandbox = Sandbox::with_ledger();
    let modes = sandbox.path("modes");
    shell(&sandbox, SHELL, &format!("stat -c %a . > {}; {HOLDS}", modes.display()), "");
    let submitted = submit_through(&sandbox, &["sh", "-c", r#"umask 0; exec "$@""#, "sh"]);
    assert_eq!(submitted["outcome"], "holds_for_case");
    assert_eq!(sandbox.read("modes"), b"700\n");
}

/// Submits a case with the binary started by `launcher`.
fn submit_through(sandbox: &Sandbox, launcher: &[&str]) -> Value {
    sandbox.write("case.json", r#"{"actions": [1]}"#);
    let mut command = Command::new(launcher[0]);
    command.args(&launcher[1..]).arg(env!("CARGO_BIN_EXE_sealbook")).current_dir(sandbox.path(""));
    let Output { stdout, stderr, .. } =
        command.args("witness submit run p case.json --allow-exec --json".split(' ')).output().unwrap();
    serde_json::from_slice(&stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&stderr)))
}

#[test]
fn the_binary_judges_programs_alike_when_its_parent_ignores_sigchld() {
    let sandbox = Sandbox::with_ledger();
    for (script, outcome, words) in [
        (HOLDS.to_owned(), "holds_for_case", ""),
        (VIOLATED.to_owned(), "violated", ""),
        (format!("{HOLDS}; exit 3"), "runtime_fault", "exit status: 3"),
        (format!("{HOLDS}; kill -9 $$"), "runtime_fault", "signal: 9"),
    ] {
        shell(&sandbox, SHELL, &script, "");
        let found = submit_through(&sandbox, &["env", "--ignore-signal=CHLD"]);
        assert!(found["outcome"] == outcome && found["reason"].to_string().contains(words), "{script}: {found}");
    }
}

#[test]
fn a_host_that_ignores_sigchld_learns_each_status_and_never_guesses_one() {
    const IS_THE_HOST: &str = "SEALBOOK_TEST_IGNORES_SIGCHLD";
    if std::env::var_os(IS_THE_HOST).is_none() {
        // The signal belongs to the whole process, so this test runs again in one of its own.
        let this_test = std::thread::current().name().unwrap().to_owned();
        let mut host = Command::new("env");
        host.arg("--ignore-signal=CHLD").arg(std::env::current_exe().unwrap()).args(["--exact", &this_test]);
        let printed = String::from_utf8(host.env(IS_THE_HOST, "1").output().unwrap().stdout).unwrap();
        assert!(printed.contains("1 passed"), "{printed}");
        return;
    }
    let sandbox = Sandbox::new();
    let load = |command: &[&str]| {
        Loaded::from_directory(command.iter().map(ToString::to_string).collect(), &sandbox.path(""), &[]).unwrap()
    };
    let run = |script| load(&["sh", "-c", script]).run("input");

    assert_eq!(run("cat").unwrap(), b"input");
    assert_eq!(run("sleep 600 & echo left").unwrap(), b"left\n");
    assert_eq!(load(&["printf", "[%s]", "a b", "$HOME;*", ""]).run("").unwrap(), b"[a b][$HOME;*][]");
    assert_eq!(run("echo oops >&2; exit 3"), Err(Failure::Crashed("exit status: 3: oops".into())));
    assert!(matches!(run("kill -9 $$"), Err(Failure::Crashed(how)) if how.contains("137")));
    assert!(matches!(run("kill -9 0"), Err(Failure::Crashed(how)) if how.contains("unknown status")));
    assert!(matches!(load(&["./absent"]).run(""), Err(Failure::NotStarted(_))));
    let mut endless = load(&["sleep", "600"]);
    endless.program.timeout_ms = 50;
    assert_eq!(endless.run(""), Err(Failure::TimedOut));
}

#[test]
fn an_id_that_matches_nothing_is_not_found() {
    let (sandbox, id) = witnessed();
    let too_short = &id[..5];
    for (command, missing) in [
        (format!("show run {too_short}"), too_short),
        ("replay run abcdefg --allow-exec".into(), "abcdefg"),
        ("gate run p absent".into(), "absent"),
        (format!("reapply run {id} absent --allow-exec"), "absent"),
        (format!("waive run {id} absent --reason none"), "absent"),
    ] {
        let error = sandbox.json(&format!("witness {command}"), 2)["error"].take();
        assert_eq!((&error["code"], &error["id"]), (&json!("not_found"), &json!(missing)), "{command}");
    }
}

#[test]
fn a_spec_that_is_sent_as_values_comes_with_just_the_files_that_it_lists() {
    let sandbox = Sandbox::with_ledger();
    let caller = Caller::new(Options::built_in()).at(sandbox.path("run")).allow_exec();
    let call = |name: &str, request: Value| {
        let mut answer = Value::Null;
        let concluded = ops::named(name)?.call(&caller, &request.to_string(), |json| {
            answer = serde_json::from_str(json).unwrap();
            ControlFlow::Continue(())
        });
        concluded.map(|_| answer)
    };
    let send = |listed: &str, given: &[&str]| {
        let script = r#"#!/bin/sh
echo '{"outcome": "violated", "class": "bad"}'"#;
        let file = |name: &&str| json!({"file": {"name": name, "text": script}, "executable": true});
        let text = format!("name = 'p'\nclasses = ['bad']\ncommand = ['./check']\nfiles = ['{listed}']");
        let files = Vec::from_iter(given.iter().map(file));
        call("witness.property", json!({"spec": {"name": "sent", "text": text, "files": files}}))
    };
    for (listed, given, words) in [
        ("check", &[][..], "the request does not hold it"),
        ("check", &["check", "more"], "does not list it"),
        ("../check", &["../check"], "stays in the working directory"),
    ] {
        let failure = send(listed, given).unwrap_err();
        assert!(failure.code().name() == "invalid_file" && failure.to_string().contains(words), "{failure:?}");
    }
    send("./check", &["check"]).unwrap();
    let submitted = call("witness.submit", json!({"instance": "p", "case": {"actions": [1]}})).unwrap();
    assert_eq!((&submitted["outcome"], &submitted["case"]), (&json!("violated"), &json!({"actions": []})));
}
