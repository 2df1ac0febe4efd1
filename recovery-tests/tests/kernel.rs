//! The real kernel's failures. They need root or strace: `cargo test -p recovery-tests -- --ignored`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use recovery_tests::Receipts;

const WRITER: &str = env!("CARGO_BIN_EXE_writer");

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn writer(ledger: &Path, threads: u32, commits: u32) -> Command {
    let mut command = Command::new(WRITER);
    command.arg(ledger).args([threads.to_string(), commits.to_string()]);
    command
}

#[track_caller]
fn assert_failed_with(output: &Output, words: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(words), "{said}");
    assert!(said.contains("then: this handle stopped"), "{said}");
}

struct Mount(PathBuf);

impl Mount {
    fn new(options: &[&str], source: &Path, point: PathBuf) -> Self {
        fs::create_dir(&point).unwrap();
        run(Command::new("mount").args(options).arg(source).arg(&point));
        Self(point)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// An image that is copied while it is mounted holds what was synced, and lacks the page cache.
#[test]
#[ignore = "needs root, loop devices and mkfs.ext4"]
fn a_power_cut_on_ext4_loses_nothing_acknowledged() {
    let scratch = tempfile::tempdir().unwrap();
    let mut image = scratch.path().join("0.img");
    fs::File::create(&image).unwrap().set_len(128 << 20).unwrap();
    run(Command::new("mkfs.ext4").args(["-q", "-E", "lazy_itable_init=0,lazy_journal_init=0"]).arg(&image));
    let (mut receipts, mut random) = (Receipts::default(), fastrand::Rng::with_seed(1));
    for round in 1..=8 {
        let mount = Mount::new(&["-o", "loop,commit=600"], &image, scratch.path().join(round.to_string()));
        let ledger = mount.0.join("run");
        assert!(!mount.0.join("unsynced").exists() || fs::read(mount.0.join("unsynced")).unwrap() != b"lost");
        if round > 1 {
            receipts.assert_readable_in(&ledger);
        }
        receipts.add(&writer(&ledger, 1, 1).output().unwrap().stdout);
        let mut child = writer(&ledger, 4, 200).stdout(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(random.u64(20..120)));
        child.kill().unwrap();
        receipts.add(&child.wait_with_output().unwrap().stdout);
        // Shows, in the next round, that the copy really does lose what was never synced.
        fs::write(mount.0.join("unsynced"), b"lost").unwrap();
        let survivor = scratch.path().join(format!("{round}.img"));
        run(Command::new("cp").arg("--sparse=always").arg(&image).arg(&survivor));
        image = survivor;
    }
    let mount = Mount::new(&["-o", "loop"], &image, scratch.path().join("last"));
    receipts.assert_recovered_in(&mount.0.join("run"));
    assert!(receipts.count() > 8);
}

#[test]
#[ignore = "needs root"]
fn a_full_tmpfs_gives_a_typed_error_stays_readable_and_reopens_with_space() {
    let scratch = tempfile::tempdir().unwrap();
    for kibibytes in [40, 64, 68, 132, 300] {
        let (size, point) = (format!("size={kibibytes}k"), scratch.path().join(kibibytes.to_string()));
        let mount = Mount::new(&["-t", "tmpfs", "-o", &size], Path::new("tmpfs"), point);
        let (ledger, mut receipts) = (mount.0.join("run"), Receipts::default());
        let output = writer(&ledger, 2, 10_000).output().unwrap();
        assert_failed_with(&output, "StorageFull");
        receipts.add(&output.stdout);
        receipts.assert_readable_in(&ledger);
        run(Command::new("mount").args(["-o", "remount,size=8m"]).arg(&mount.0));
        receipts.add(&writer(&ledger, 2, 10).output().unwrap().stdout);
        receipts.assert_recovered_in(&ledger);
    }
}

#[test]
#[ignore = "needs root"]
fn a_ledger_that_was_killed_can_be_read_on_read_only_media() {
    let scratch = tempfile::tempdir().unwrap();
    let mount = Mount::new(&["-t", "tmpfs"], Path::new("tmpfs"), scratch.path().join("media"));
    let (ledger, mut receipts) = (mount.0.join("run"), Receipts::default());
    receipts.add(&writer(&ledger, 1, 1).output().unwrap().stdout);
    let mut child = writer(&ledger, 4, 100_000).stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(100));
    child.kill().unwrap();
    receipts.add(&child.wait_with_output().unwrap().stdout);
    run(Command::new("mount").args(["-o", "remount,ro"]).arg(&mount.0));
    receipts.assert_readable_in(&ledger);
    assert!(!writer(&ledger, 1, 1).output().unwrap().status.success());
}

#[test]
#[ignore = "needs strace"]
fn a_sync_that_fails_or_is_killed_is_never_acknowledged_or_retried() {
    let scratch = tempfile::tempdir().unwrap();
    let (ledger, trace, mut receipts) = (scratch.path().join("run"), scratch.path().join("trace"), Receipts::default());
    receipts.add(&writer(&ledger, 1, 1).output().unwrap().stdout);
    for (when, fault) in (1..30).flat_map(|when| [(when, "error=EIO"), (when, "signal=KILL")]) {
        let mut strace = Command::new("strace");
        strace.args(["-f", "-e", "trace=fdatasync", "-e", &format!("inject=fdatasync:{fault}:when={when}"), "-o"]);
        let output = strace.arg(&trace).arg(WRITER).arg(&ledger).args(["1", "60"]).output().expect("strace runs");
        assert!(!output.status.success() && output.stdout.split(|&byte| byte == b'\n').count() <= when);
        if fault == "error=EIO" {
            assert!(String::from_utf8_lossy(&output.stderr).contains("Input/output error"), "{output:?}");
            let syncs = fs::read_to_string(&trace).unwrap();
            assert!(!syncs.split_once("(INJECTED)").unwrap().1.contains("fdatasync("), "{syncs}");
        }
        receipts.add(&output.stdout);
        receipts.assert_readable_in(&ledger);
    }
    receipts.assert_recovered_in(&ledger);
    assert!(receipts.count() > 100);
}
