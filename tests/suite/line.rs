//! Writers that meet on one ledger.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::time::Duration;
use std::{fs, thread};

use sealbook::Options;

use crate::support::Sandbox;

/// Starts an `append` of one event, and returns once it has `place` in the line.
fn join(sandbox: &Sandbox, place: usize, flags: &str) -> Child {
    sandbox.write(&format!("{place}.json"), place.to_string());
    let child = sandbox.command(&format!("append run {place}.json --stream order {flags}")).spawn().unwrap();
    while fs::read_dir(sandbox.path("run/cache/line")).map_or(0, Iterator::count) < place {
        thread::sleep(Duration::from_millis(1));
    }
    child
}

fn order(sandbox: &Sandbox) -> Vec<u64> {
    let entries = sandbox.run("log run --stream order --json").exits(0).lines();
    entries.iter().map(|entry| entry["records"][0]["data"]["body"].as_u64().unwrap()).collect()
}

fn signal(child: &Child, name: &str) {
    let sent = std::process::Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(sent.unwrap().success());
}

#[test]
fn writers_get_the_ledger_in_the_order_in_which_they_came_and_a_dead_one_holds_up_nobody() {
    let sandbox = Sandbox::with_ledger();
    let holder = Options::built_in().open(sandbox.path("run")).unwrap();
    let mut waiters = Vec::from_iter((1..=8).map(|place| join(&sandbox, place, "")));
    for dead in [4, 0] {
        let mut dead = waiters.remove(dead);
        dead.kill().and_then(|()| dead.wait()).unwrap();
    }
    holder.close().unwrap();
    // A newcomer goes to the back, although the ledger is free for a moment.
    sandbox.feed("append run --stream order", "9").exits(0);
    assert!(waiters.iter_mut().all(|waiter| waiter.wait().unwrap().success()));
    assert_eq!(order(&sandbox), [2, 3, 4, 6, 7, 8, 9]);
    assert_eq!(fs::read_dir(sandbox.path("run/cache/line")).unwrap().count(), 0);
}

#[test]
fn a_waiter_that_is_stopped_is_passed() {
    let sandbox = Sandbox::with_ledger();
    let holder = Options::built_in().open(sandbox.path("run")).unwrap();
    let [mut first, mut stopped, mut last] = [1, 2, 3].map(|place| join(&sandbox, place, ""));
    signal(&stopped, "STOP");
    holder.close().unwrap();
    let others_succeeded = first.wait().unwrap().success() && last.wait().unwrap().success();
    signal(&stopped, "CONT");
    assert!(stopped.wait().unwrap().success() && others_succeeded);
    assert_eq!(order(&sandbox), [1, 3, 2]);
}

#[test]
fn every_waiter_gives_up_on_a_line_that_stands_still() {
    let sandbox = Sandbox::with_ledger();
    let _holder = Options::built_in().open(sandbox.path("run")).unwrap();
    let waiters = Vec::from_iter((0..3).map(|_| sandbox.command("recover run --wait 0.2").spawn().unwrap()));
    for mut waiter in waiters {
        assert_eq!(waiter.wait().unwrap().code(), Some(4));
    }
}

#[test]
fn an_append_whose_input_never_pauses_lets_another_writer_in() {
    let sandbox = Sandbox::new();
    sandbox.run("init run").exits(0);
    let mut endless = sandbox.command("append run --stream endless --json").spawn().unwrap();
    let (mut input, output) = (endless.stdin.take().unwrap(), endless.stdout.take().unwrap());
    thread::spawn(move || while input.write_all(&b"1\n".repeat(1000)).is_ok() {});
    let mut receipts = BufReader::new(output).lines();
    receipts.next().unwrap().unwrap();
    thread::spawn(move || receipts.count());
    let other = sandbox.feed("append run --stream order", "1");
    endless.kill().and_then(|()| endless.wait()).unwrap();
    other.exits(0);
}
