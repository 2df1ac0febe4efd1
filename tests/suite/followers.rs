//! Followers: each durable transaction once, in order.

use std::io::{BufRead, BufReader};

use sealbook::Error;
use sealbook::sim::Disk;

use crate::bank::{self, moved};
use crate::simulated::{deposit, on, segments};
use crate::support::Sandbox;

#[test]
fn a_follower_crosses_rotation_restarts_and_upgrades() {
    let sandbox = Sandbox::new();
    let (options, path) = (bank::options().capabilities(["events"]), sandbox.path("run"));
    options.create(&path).unwrap();
    let reader = options.read(&path).unwrap();
    let (iterator, mut future) = (reader.follow(0), reader.follow(0));
    let seen = std::thread::scope(|scope| {
        let by_iterator = scope.spawn(|| Vec::from_iter(iterator.take(65).map(|entry| entry.unwrap().digest())));
        let by_future =
            scope.spawn(|| Vec::from_iter((0..65).map(|_| pollster::block_on(future.next_async()).unwrap().digest())));
        for _ in 0..3 {
            let ledger = options.open(&path).unwrap();
            ledger.upgrade("bank").unwrap();
            (0..20).try_for_each(|_| ledger.commit(&moved(&"a".repeat(400), 1)).map(drop)).unwrap();
        }
        [by_iterator.join().unwrap(), by_future.join().unwrap()]
    });
    let stored = Vec::from_iter(reader.entries(..).map(|entry| entry.unwrap().digest()));
    assert_eq!(seen, [stored.clone(), stored]);
}

#[test]
fn a_follower_resumes_and_notices_a_changed_history() {
    let disk = Disk::new(0);
    deposit(&disk, 20).unwrap();
    let reader = on(&disk).read("run").unwrap();
    let (early, last) = (reader.entry(2).unwrap().unwrap(), reader.entry(21).unwrap().unwrap());
    let mut live = reader.follow_after(21, last.digest());
    assert!(live.try_next().unwrap().is_none());
    disk.flip_bit(std::path::Path::new("run").join(segments(&disk.files("run")).pop().unwrap()), 200, 0);
    on(&disk).repair("run", None).unwrap();
    deposit(&disk, 20).unwrap();
    for mut follower in [live, reader.follow_after(21, last.digest())] {
        assert!(matches!(follower.try_next(), Err(Error::HistoryChanged { seq: 21, .. })));
    }
    assert_eq!(reader.follow_after(2, early.digest()).try_next().unwrap().unwrap().seq(), 3);
}

#[test]
fn a_follower_that_stops_reading_holds_up_no_writer_and_misses_nothing() {
    let sandbox = Sandbox::with_ledger();
    let mut follower = sandbox.command("log run --follow --stream s --to 301 --json").spawn().unwrap();
    // Far more than its pipe holds.
    sandbox.feed("append run --stream s --wait 0", format!("{:?}\n", "x".repeat(2000)).repeat(300)).exits(0);
    assert_eq!(BufReader::new(follower.stdout.take().unwrap()).lines().count(), 300);
    assert!(follower.wait().unwrap().success());
}

#[test]
fn log_follow_prints_each_commit_as_it_comes() {
    let sandbox = Sandbox::with_ledger();
    let mut follower = sandbox.command("log run --follow --stream s --to 4 --json").spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for body in ["\"first\"", "\"second\""] {
        sandbox.feed("append run --stream s", body).exits(0);
        assert!(lines.next().unwrap().unwrap().contains(body));
    }
    assert!(follower.wait().unwrap().success());
    sandbox.run(&format!("log run --follow --from 2 --after {}", "0".repeat(64))).exits(1).says("history has changed");
}
