//! What a command leaves outside a ledger if it is killed while it writes.
//!
//! A limit on the size of files has the kernel kill it at a write, so no test depends on timing.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use crate::support::Sandbox;

/// Runs a command that must be killed for taking a file past `blocks` of 512 bytes.
#[track_caller]
fn kill_past(blocks: u32, sandbox: &Sandbox, arguments: &str) {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!(r#"ulimit -c 0; ulimit -f {blocks}; exec "$@""#));
    shell.args(["sh", env!("CARGO_BIN_EXE_sealbook")]).args(arguments.split_whitespace());
    let ended = shell.current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(ended.status.signal(), Some(Signal::XFSZ.as_raw()), "{arguments}: {ended:?}");
}

fn names(sandbox: &Sandbox, directory: &str) -> BTreeSet<PathBuf> {
    sandbox.files(directory).into_keys().collect()
}

/// Each command that writes a file of its own, here `out/file`.
fn writers() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::with_ledger();
    let key = sandbox.keygen("log", "");
    sandbox.keygen("second", "--cosigner");
    let digest = sandbox.feed("material put run - --role note", "some bytes").exits(0).text();
    sandbox.feed("claim commit run e --assignments -", "a\n").exits(0);
    sandbox.save("checkpoint run --signing-key log.key", "note");
    sandbox.save("prove-consistency run --checkpoint note", "request");
    sandbox.write("out/file.lock", "not ours to empty");
    let commands = vec![
        "claim export run e --output out/file".into(),
        "report run --output out/file".into(),
        format!("material get run {digest} --output out/file"),
        "keygen out/file --name other".into(),
        format!("cosign request --key {key} --signing-key second.key --state out/file"),
    ];
    (sandbox, commands)
}

#[test]
fn a_killed_command_leaves_no_file_and_spoils_none() {
    let (sandbox, commands) = writers();
    let before = sandbox.files("out");
    for command in &commands {
        kill_past(0, &sandbox, command);
        assert_eq!(sandbox.files("out"), before, "{command}");
    }
    sandbox.write("out/file", "an earlier page");
    let before = sandbox.files("out");
    kill_past(1, &sandbox, "report run --output out/file");
    assert_eq!(sandbox.files("out"), before);
    sandbox.run("report run --output out/file").exits(0);
    assert!(sandbox.read("out/file").len() > 512 && names(&sandbox, "out").len() == before.len());
}

#[test]
fn the_next_command_clears_an_abandoned_draft_and_no_live_one_or_foreign_file() {
    let (sandbox, commands) = writers();
    let live = "out/.sealbook-draft-LiveLiveLiveLive";
    for kept in [live, "out/.sealbook-draft-notes", "out/.tmpAbCdEf", "out/file.draft"] {
        sandbox.write(kept, "keep this");
    }
    let held = File::open(sandbox.path(live)).unwrap();
    held.lock().unwrap();
    let before = sandbox.files("out");
    for command in &commands {
        sandbox.write("out/.sealbook-draft-0123456789abcdef", "half a file");
        let ran = sandbox.run(command);
        assert!(std::fs::remove_file(sandbox.path("out/file")).is_ok(), "{command}: {}", ran.stderr);
        assert_eq!(sandbox.files("out"), before, "{command}");
    }
}

#[cfg(feature = "mirror")]
#[test]
fn a_push_or_restore_that_is_killed_and_run_again_leaves_the_files_of_one_that_was_not() {
    let sandbox = Sandbox::with_ledger();
    sandbox.keygen("log", "");
    sandbox.feed("append run --stream s", "1\n".repeat(300)).exits(0);
    sandbox.feed("material put run - --role note", vec![b'x'; 300_000]).exits(0);
    let url = |mirror: &str| format!("file://{}", sandbox.path(mirror).display());
    let push = |mirror: &str| format!("mirror push run {} --signing-key log.key", url(mirror));
    let restore = |ledger: &str| format!("mirror restore {} {ledger}", url("whole"));
    sandbox.run(&push("whole")).exits(0);
    sandbox.run(&restore("restored")).exits(0);

    // At the first write, in the log, and in the material.
    for blocks in [0, 1, 400] {
        let (mirror, ledger) = (format!("mirror{blocks}"), format!("ledger{blocks}"));
        kill_past(blocks, &sandbox, &push(&mirror));
        assert!(names(&sandbox, &mirror).is_subset(&names(&sandbox, "whole")));
        sandbox.write(&format!("{mirror}/.sealbook-draft-0123456789abcdef"), "half an object");
        sandbox.run(&push(&mirror)).exits(0);
        assert_eq!(sandbox.files(&mirror), sandbox.files("whole"));

        kill_past(blocks, &sandbox, &restore(&ledger));
        sandbox.run(&restore(&ledger)).exits(0);
        assert_eq!(names(&sandbox, &ledger), names(&sandbox, "restored"));
    }
}

#[test]
fn writers_that_all_lack_the_same_parent_folders_all_make_theirs() {
    let sandbox = Sandbox::new();
    let start = std::sync::Barrier::new(8);
    for round in 0..20 {
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let (path, start) = (sandbox.path(&format!("{round}/a/b/c/d/{writer}")), &start);
                scope.spawn(move || {
                    start.wait();
                    sealbook::Options::new().create(path).unwrap();
                });
            }
        });
    }
}
