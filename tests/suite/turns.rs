//! Handles that stay open, and step aside for each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sealbook::events::{Body, Event, Streams};
use sealbook::{Access, Error, Health, Options};

use crate::support::{Sandbox, assert_fails};

fn event() -> Event {
    Event::new("s", Body::of(&1).unwrap())
}

#[test]
fn handles_and_commands_that_never_pause_all_get_their_turn() {
    let (sandbox, options) = (Sandbox::with_ledger(), Options::built_in());
    let handles = [(); 2].map(|()| options.taking_turns(sandbox.path("run")));
    let is_over = AtomicBool::new(false);
    let committed: u64 = std::thread::scope(|scope| {
        let work = |handle: &sealbook::TakingTurns| {
            let commit =
                |_: &u64| handle.with(|ledger| ledger.commit(&event())).is_ok() && !is_over.load(Ordering::Relaxed);
            (1..).find(|number| !commit(number)).unwrap()
        };
        let threads = [0, 0, 1, 1].map(|number| &handles[number]).map(|handle| scope.spawn(move || work(handle)));
        for _ in 0..3 {
            sandbox.feed("append run --stream s", "1\n").exits(0);
        }
        is_over.store(true, Ordering::Relaxed);
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    let version = handles[0].with(|ledger| ledger.query(|streams: &Streams| streams.version("s")));
    assert_eq!(version.unwrap(), committed + 3);
    assert_eq!(options.verify(sandbox.path("run")).unwrap().status, Health::Ok);
}

#[test]
fn a_turn_lasts_until_it_is_released_if_nobody_waits() {
    let (sandbox, options) = (Sandbox::with_ledger(), Options::built_in());
    let handle = options.taking_turns(sandbox.path("run"));
    let commit = || handle.with(|ledger| ledger.commit(&event())).unwrap().seq;
    assert_eq!(commit() + 1, commit());
    sandbox.feed("append run --stream s --wait 0", "1\n").exits(4);
    handle.release().unwrap();
    sandbox.feed("append run --stream s --wait 0", "1\n").exits(0);
    commit();
    drop(handle);
    sandbox.feed("append run --stream s", "1\n").exits(0);
}

#[test]
fn a_wait_that_is_interrupted_stores_nothing() {
    let (sandbox, is_interrupted) = (Sandbox::with_ledger(), Arc::new(AtomicBool::new(true)));
    let flag = is_interrupted.clone();
    let options = Options::built_in().interrupt_when(move || flag.load(Ordering::Relaxed));
    let holder = options.open(sandbox.path("run")).unwrap();
    let handle = options.taking_turns(sandbox.path("run"));
    assert_fails(handle.with(|ledger| ledger.commit(&event())), "interrupted");
    assert!(matches!(holder.reader().follow(1).next(), Some(Err(Error::Io { .. }))));

    is_interrupted.store(false, Ordering::Relaxed);
    drop(holder);
    assert_eq!(handle.with(|ledger| ledger.query(|streams: &Streams| streams.version("s"))).unwrap(), 0);
}
