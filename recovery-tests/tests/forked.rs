//! A child that inherits a handle through `fork`. Alone in its binary, so that no other test is forked with it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;
use std::{fs, process, thread};

use fork::Fork;
use sealbook::events::Event;
use sealbook::material::{self, Privacy};
use sealbook::{Error, Ledger, Options, State};

fn event() -> Event {
    Event::new("s", "1".parse().unwrap())
}

/// Runs `child` on the inherited `value` in a forked process, and gives the parent's own back.
fn in_forked_child<T>(value: T, child: impl FnOnce(T)) -> T {
    match fork::fork().unwrap() {
        Fork::Parent(pid) => {
            assert_eq!(fork::waitpid(pid).unwrap(), 0, "the child failed or hung");
            value
        }
        Fork::Child => {
            thread::spawn(|| {
                thread::sleep(Duration::from_secs(60));
                process::exit(2);
            });
            let outcome = catch_unwind(AssertUnwindSafe(|| child(value)));
            process::exit(if outcome.is_ok() { 0 } else { 1 })
        }
    }
}

#[track_caller]
fn assert_inherited<T>(outcome: sealbook::Result<T>) {
    assert!(matches!(outcome, Err(error @ Error::Halted(_)) if error.to_string().contains("fork")));
}

fn log_bytes(path: &Path) -> Vec<u8> {
    fs::read(path.join("segments/00000000000000000000.seg")).unwrap()
}

#[test]
fn a_forked_child_can_neither_use_nor_close_its_parents_handle() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("run");
    let options = Options::built_in().lock_wait(Duration::ZERO);
    let mut ledger = options.create(&path).unwrap();
    let digest = material::put(&ledger, "file", Privacy::Public, &b"kept"[..]).unwrap();
    // This leaves space prepared in the segment, which closing would trim.
    ledger.commit(&event()).unwrap();
    let before = log_bytes(&path);

    let try_everything = |ledger: Ledger| {
        assert_inherited(ledger.commit(&event()));
        assert_inherited(ledger.submit(&event()));
        assert_inherited(ledger.try_submit(&event()).unwrap().wait());
        assert_inherited(ledger.clone().close());
        assert_inherited(ledger.inspect(State::transactions));
        assert_inherited(ledger.upgrade("events"));
        assert_inherited(ledger.retire_reader("any"));
        assert_inherited(material::put(&ledger, "file", Privacy::Private, &b"new"[..]));
        assert_inherited(material::forget(&ledger, digest, ""));
        assert!(ledger.reader().entry(0).unwrap().is_some());
    };
    let children: [&dyn Fn(Ledger); 3] = [&try_everything, &|ledger| assert_inherited(ledger.close()), &drop];
    for child in children {
        ledger = in_forked_child(ledger, child);
        assert!(log_bytes(&path) == before, "the child changed the log");
        assert_eq!(fs::read_dir(path.join("material")).unwrap().count(), 1);
        assert!(matches!(options.open(&path), Err(Error::Locked { .. })));
    }

    // Whether or not it was durable at the fork, only the parent may write it.
    for round in 0..20 {
        let ticket =
            if round % 2 == 0 { ledger.submit(&event()).unwrap() } else { ledger.try_submit(&event()).unwrap() };
        let ticket = in_forked_child(ticket, |ticket| {
            assert!(ticket.is_ready());
            assert!(matches!(ticket.wait(), Ok(_) | Err(Error::OutcomeUnknown(_))));
        });
        ticket.wait().unwrap();
    }
    ledger.close().unwrap();
    let found = options.verify(&path).unwrap();
    assert_eq!((found.transactions, found.findings), (24, vec![]));
}
