//! Commands that one user runs on another's ledger: `cargo test --test suite owners -- --ignored`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Sandbox;

const ROOT: u32 = 0;
const OWNER: u32 = 61_001;
const GUEST: u32 = 61_002;
const TEAM: u32 = 61_000;

/// Runs a shell script in the sandbox, as `user`, who keeps new files to themselves.
#[track_caller]
fn run_as(sandbox: &Sandbox, user: u32, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("umask 077; {script}")]).current_dir(sandbox.path("")).uid(user).gid(TEAM);
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A ledger `run` of the owner's, whose folders have the permissions `mode`.
fn owned_ledger(mode: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o777)).unwrap();
    // The build's own folder may be closed to other users.
    let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_sealbook")).arg(sandbox.path("sealbook")).status();
    assert!(copied.unwrap().success());
    run_as(&sandbox, OWNER, &format!("./sealbook init run --segment-size 4096; chmod -R {mode:o} run"));
    sandbox.write("large", format!("{:?}\n", "x".repeat(100_000)).repeat(4));
    sandbox
}

/// Makes every kind of file and folder that a ledger can hold.
const EVERYTHING: &str = "
    me=$(id -u); rm -f run/lock
    ./sealbook keygen $me.key --name log
    ./sealbook append run --stream s < large
    ./sealbook checkpoint run --signing-key $me.key
    ./sealbook material put run large --private
    printf torn >> run/segments/$(ls run/segments | tail -n 1)
    ./sealbook recover run
    truncate --size=-9 run/segments/$(ls run/segments | tail -n 1)
    ./sealbook repair run --yes
    ./sealbook append run --stream s < large
    ./sealbook material put run large --private
    test -d run/cache -a -d run/quarantine";

fn paths_below(dir: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()));
    for folder in paths.clone().iter().filter(|path| path.is_dir()) {
        paths.extend(paths_below(folder));
    }
    paths
}

#[test]
#[ignore = "needs root"]
fn all_that_root_creates_in_a_ledger_belongs_to_its_owner() {
    let sandbox = owned_ledger(0o700);
    if cfg!(feature = "mirror") {
        run_as(&sandbox, ROOT, "./sealbook mirror push run file://$PWD/mirror");
    }
    run_as(&sandbox, ROOT, EVERYTHING);
    for path in paths_below(&sandbox.path("run")) {
        assert_eq!(path.metadata().unwrap().uid(), OWNER, "{}", path.display());
    }
    run_as(&sandbox, OWNER, EVERYTHING);
}

#[test]
#[ignore = "needs root"]
fn all_that_a_guest_creates_in_a_shared_ledger_is_writable_by_its_owner() {
    let sandbox = owned_ledger(0o770);
    run_as(&sandbox, GUEST, EVERYTHING);
    run_as(&sandbox, OWNER, "for path in $(find run); do test -r $path -a -w $path; done");
    for path in paths_below(&sandbox.path("run")) {
        assert_eq!(path.metadata().unwrap().mode() & 0o007, 0, "{} is open to strangers", path.display());
    }
    run_as(&sandbox, OWNER, EVERYTHING);
}

#[test]
#[ignore = "needs root"]
fn nothing_outside_a_ledger_is_given_away() {
    let sandbox = owned_ledger(0o700);
    fs::create_dir(sandbox.path("linked")).unwrap();
    symlink("../linked", sandbox.path("run/material")).unwrap();
    fs::create_dir(sandbox.path("home")).unwrap();
    chown(sandbox.path("home"), Some(OWNER), None).unwrap();
    run_as(&sandbox, ROOT, "./sealbook material put run large; ./sealbook backup run home/copy");
    for folder in ["linked", "home"] {
        let paths = paths_below(&sandbox.path(folder));
        assert!(!paths.is_empty() && paths.iter().all(|path| path.metadata().unwrap().uid() == ROOT), "{paths:?}");
    }
}
