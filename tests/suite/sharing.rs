//! What a server needs of a handle: clones, submits that never block, reads that hold nobody up, replicas and counters.
//!
//! A call that wrongly blocks would hang at a closed gate, which fails the test after a minute.

use std::io::Write;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use std::{fs, thread};

use sealbook::claims::{self, Claim, Manifest};
use sealbook::events::Streams;
use sealbook::material::{self, Privacy};
use sealbook::sim::{Disk, Fault};
use sealbook::{Authority, Capability, Error, Ledger, Options, Reducer, Refusal, SigningKey, State, Transaction};
use serde::{Deserialize, Serialize, Serializer};

use crate::bank::{self, Bank, Moved, moved};
use crate::simulated;
use crate::support::{Sandbox, assert_fails};

const PATIENCE: Duration = Duration::from_secs(60);

/// Stops the threads that pass it while it is closed.
#[derive(Default)]
struct Gate {
    state: Mutex<GateState>,
    changed: Condvar,
}

#[derive(Default)]
struct GateState {
    is_closed: bool,
    waiting: usize,
    has_timed_out: bool,
}

impl Gate {
    fn close(&self) {
        self.state.lock().unwrap().is_closed = true;
    }

    fn open(&self) {
        let mut state = self.state.lock().unwrap();
        state.is_closed = false;
        self.changed.notify_all();
        assert!(!state.has_timed_out, "something waited for the gate that should not have");
    }

    fn pass(&self) {
        let mut state = self.state.lock().unwrap();
        state.waiting += 1;
        self.changed.notify_all();
        let (mut state, waited) = self.changed.wait_timeout_while(state, PATIENCE, |state| state.is_closed).unwrap();
        state.waiting -= 1;
        if waited.timed_out() {
            state.has_timed_out = true;
            state.is_closed = false;
        }
    }

    fn wait_until_reached(&self) {
        let state = self.state.lock().unwrap();
        let waited = self.changed.wait_timeout_while(state, PATIENCE, |state| state.waiting == 0).unwrap().1;
        assert!(!waited.timed_out(), "nothing came to the gate");
    }
}

/// A ledger on the real disk, whose syncs pass the gate.
fn gated(options: Options) -> (Sandbox, Arc<Gate>, Ledger) {
    let sandbox = Sandbox::new();
    let gate = Arc::new(Gate::default());
    let hook = gate.clone();
    let ledger = options.before_sync(move || hook.pass()).create(sandbox.path("run")).unwrap();
    (sandbox, gate, ledger)
}

fn deposit(amount: i64) -> Transaction {
    Transaction::from(&moved("a", amount))
}

fn balance(bank: &Bank) -> i64 {
    bank.balance("a")
}

fn spin_until(holds: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never came to hold");
        thread::yield_now();
    }
}

#[test]
fn the_last_clone_to_be_dropped_closes_the_ledger() {
    let options = simulated::on(&Disk::new(0));
    let ledger = options.create("run").unwrap();
    let clone = ledger.clone();
    drop(ledger);
    assert!(matches!(options.open("run"), Err(Error::Locked { .. })));
    drop(clone.submit(deposit(3)).unwrap());
    drop(clone);
    assert_eq!(options.open("run").unwrap().read(balance).unwrap(), 3);
}

#[test]
fn closing_one_clone_finishes_what_was_sent_and_stops_them_all() {
    let sandbox = Sandbox::new();
    let options = bank::options().lock_wait(Duration::ZERO);
    let ledger = options.create(sandbox.path("run")).unwrap();
    let clone = ledger.clone();
    let tickets = Vec::from_iter((0..200).map(|_| clone.try_submit(deposit(1)).unwrap()));
    ledger.close().unwrap();

    let numbers = tickets.into_iter().map(|ticket| ticket.wait().unwrap().seq);
    assert!(numbers.eq(2..202));
    let next_writer = options.open(sandbox.path("run")).unwrap();
    let before = sandbox.files("run");
    assert_fails(clone.commit(deposit(1)), "closed");
    assert_fails(clone.try_submit(deposit(1)).unwrap().wait(), "closed");
    assert_fails(clone.read(balance), "closed");
    assert_fails(material::put(&clone, "file", Privacy::Public, &b"late"[..]), "closed");
    clone.close().unwrap();
    assert_eq!(sandbox.files("run"), before);
    assert_eq!(next_writer.read(balance).unwrap(), 200);
}

#[test]
fn all_that_takes_a_handle_writes_under_its_authority() {
    let root_key = SigningKey::generate("root").unwrap();
    let key = SigningKey::generate("ci").unwrap();
    let ledger = simulated::on(&Disk::new(0)).root_key(root_key.verifier().clone()).create("run").unwrap();
    assert!(matches!(ledger.grant("ci", key.verifier()), Err(Error::Refused(_))));
    ledger.with_authority(Authority::root(root_key)).grant("ci", key.verifier()).unwrap();

    let ci = ledger.with_authority(Authority::named("ci").with_key(key));
    claims::commit(&ci, &Manifest::new("nightly", ["a"]).unwrap(), &Claim::default()).unwrap();
    material::put(&ci.clone(), "file", Privacy::Public, &b"bytes"[..]).unwrap();
    ci.try_submit(deposit(1)).unwrap().wait().unwrap();
    ci.commit(deposit(1).by(&Authority::named("guest"))).unwrap();
    ledger.commit(deposit(1)).unwrap();

    let entries = Vec::from_iter(ledger.reader().entries(2..).map(Result::unwrap));
    let writers = Vec::from_iter(entries.iter().map(|entry| (entry.authority(), entry.is_signed())));
    assert_eq!(writers, [("root", true), ("ci", true), ("ci", true), ("ci", true), ("guest", false), ("local", false)]);
    assert_eq!(ledger.acting_as("judge").name(), "judge");
    assert_eq!(ledger.with_authority(Authority::default()).acting_as("judge").name(), "local");
}

#[test]
fn a_refusal_and_a_duplicate_block_nobody_and_wait_for_what_they_rest_on() {
    let (_sandbox, gate, ledger) = gated(bank::options());
    gate.close();
    let first = ledger.try_submit(deposit(5).key("once")).unwrap();
    gate.wait_until_reached();
    let refused = ledger.try_submit(deposit(-6)).unwrap();
    let duplicate = ledger.try_submit(deposit(5).key("once")).unwrap();
    let conflict = ledger.try_submit(deposit(7).key("once")).unwrap();
    let empty = ledger.try_submit(Transaction::new()).unwrap();
    spin_until(|| ledger.counters().refusals == 1);
    assert!(![&first, &refused, &duplicate, &conflict].iter().any(|ticket| ticket.is_ready()));
    gate.open();

    let first = pollster::block_on(first).unwrap();
    assert!(matches!(pollster::block_on(refused), Err(Error::Refused(_))));
    let duplicate = pollster::block_on(duplicate).unwrap();
    assert!(duplicate.duplicate && duplicate.digest == first.digest);
    assert_fails(conflict.wait(), "other content");
    assert!(matches!(empty.wait(), Err(Error::Invalid(_))));
}

#[test]
fn a_refusal_that_rests_on_a_failed_write_is_never_given() {
    let disk = Disk::new(0);
    let ledger = simulated::on(&disk).create("run").unwrap();
    ledger.commit(deposit(5)).unwrap();
    let withdrawal = ledger.try_submit(deposit(-5)).unwrap();
    let overdraft = ledger.try_submit(deposit(-5)).unwrap();
    disk.inject(0, Fault::Error);
    assert!(matches!(overdraft.wait(), Err(Error::Halted(_))));
    assert!(matches!(withdrawal.wait(), Err(Error::OutcomeUnknown(_))));
    assert_eq!(ledger.counters().queue_depth, 0);
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn a_full_queue_gives_the_transaction_back_and_room_can_be_awaited() {
    let (_sandbox, gate, ledger) = gated(bank::options());
    // The ledger's thread stops at this retry until the sync returns, so the rest stay where they are.
    gate.close();
    let mut tickets = Vec::from_iter((0..2).map(|_| ledger.try_submit(deposit(1).key("once")).unwrap()));
    let large = Transaction::from(&moved(&"x".repeat(1 << 20), 1));
    let full = loop {
        match ledger.try_submit(large.clone()) {
            Ok(ticket) => tickets.push(ticket),
            Err(full) => break full,
        }
        assert!(tickets.len() < 100, "the queue has no bound");
    };
    let woken = Arc::new(Woken::default());
    let waker = Waker::from(woken.clone());
    let mut room = pin!(ledger.room());
    assert!(room.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    let mut late = pin!(ledger.commit_async(full.into_transaction()));
    assert!(late.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    gate.open();

    spin_until(|| woken.0.load(Ordering::SeqCst));
    assert!(room.poll(&mut Context::from_waker(&waker)).is_ready());
    let late = pollster::block_on(late).unwrap();
    assert_eq!(tickets.pop().unwrap().wait().unwrap().seq + 1, late.seq);
}

#[test]
fn try_submit_waits_for_no_reader_and_no_upgrade() {
    let (_sandbox, syncs, ledger) = gated(bank::options().capabilities(["bank"]));
    let looks = Gate::default();
    looks.close();
    thread::scope(|scope| {
        scope.spawn(|| ledger.inspect(|_| looks.pass()).unwrap());
        looks.wait_until_reached();
        let beside_reader = ledger.try_submit(deposit(1)).unwrap();
        assert_eq!(ledger.counters().queue_depth, 1);
        looks.open();
        beside_reader.wait().unwrap();

        syncs.close();
        let upgrade = scope.spawn(|| ledger.upgrade("events").unwrap().unwrap());
        spin_until(|| ledger.counters().queue_depth == 1);
        let beside_upgrade = ledger.try_submit(deposit(1)).unwrap();
        let also_beside_upgrade = ledger.submit(deposit(1)).unwrap();
        syncs.open();
        let upgraded_at = upgrade.join().unwrap().seq;
        assert!(beside_upgrade.wait().unwrap().seq > upgraded_at);
        assert!(also_beside_upgrade.wait().unwrap().seq > upgraded_at);
    });
}

static SNAPSHOTS: OnceLock<Gate> = OnceLock::new();

/// A state whose serialisation passes the gate `SNAPSHOTS`.
#[derive(Default, Deserialize)]
struct SlowToSave;

impl Serialize for SlowToSave {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        SNAPSHOTS.wait().pass();
        to.serialize_unit_struct("SlowToSave")
    }
}

impl Reducer for SlowToSave {
    const NAME: &str = "slow";
    type Record = Moved;
    type Change = ();

    fn capabilities() -> Vec<Capability<Moved>> {
        vec![Capability::version(1).record::<Moved>()]
    }

    fn check(&self, _: Vec<Moved>, _: &sealbook::Context<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, (): ()) {}
}

#[test]
fn try_submit_waits_for_no_snapshot() {
    let snapshots = SNAPSHOTS.get_or_init(Gate::default);
    let sandbox = Sandbox::new();
    let ledger = Options::new().reducer::<SlowToSave>().create(sandbox.path("run")).unwrap();
    snapshots.close();
    // A busy writer takes a snapshot after 32 MiB.
    let large = moved(&"x".repeat(11 << 20), 0);
    drop(ledger.try_submit([&large; 3].into_iter().collect::<Transaction>()).unwrap());
    snapshots.wait_until_reached();
    let full = ledger.try_submit(deposit(1)).unwrap_err();
    snapshots.open();
    assert_eq!(pollster::block_on(ledger.commit_async(full.into_transaction())).unwrap().seq, 3);
}

#[test]
fn a_read_that_waits_for_a_sync_holds_up_no_commit_and_sees_nothing_early() {
    let disk = Disk::new(0);
    let gate = Arc::new(Gate::default());
    let hook = gate.clone();
    let ledger = simulated::on(&disk).before_sync(move || hook.pass()).create("run").unwrap();
    let has_looked = AtomicBool::new(false);
    let look = |bank: &Bank| {
        has_looked.store(true, Ordering::SeqCst);
        balance(bank)
    };
    // The simulated disk has no flusher, so the thread at the gate is the reader's.
    drop(ledger.submit(deposit(1)).unwrap());
    gate.close();
    thread::scope(|scope| {
        let read = scope.spawn(|| ledger.read(look).unwrap());
        gate.wait_until_reached();
        drop(ledger.submit(deposit(1)).unwrap());
        assert!(!has_looked.load(Ordering::SeqCst));
        gate.open();
        assert_eq!(read.join().unwrap(), 2);
    });

    drop(ledger.submit(deposit(1)).unwrap());
    gate.close();
    thread::scope(|scope| {
        let query = scope.spawn(|| ledger.query(balance).unwrap());
        gate.wait_until_reached();
        drop(ledger.submit(deposit(1)).unwrap());
        assert!(!query.is_finished());
        gate.open();
        assert_eq!(query.join().unwrap(), 3);
    });
}

#[test]
fn a_ledger_that_is_never_quiet_shows_inspect_only_what_is_durable() {
    let busy = Arc::new(Mutex::new(None::<Ledger>));
    let hook = busy.clone();
    let submit_another = move || {
        if let Some(ledger) = &*hook.lock().unwrap() {
            drop(ledger.submit(deposit(1)).unwrap());
        }
    };
    let ledger = simulated::on(&Disk::new(0)).before_sync(submit_another).create("run").unwrap();
    *busy.lock().unwrap() = Some(ledger.clone());
    for _ in 0..3 {
        let submitted = ledger.submit(deposit(1)).unwrap();
        let seen = ledger.inspect(State::digest).unwrap();
        assert!(submitted.is_ready() && ledger.counters().queue_depth > 0);
        assert_eq!(seen, ledger.reader().replay().unwrap().digest());
    }
    let clone = busy.lock().unwrap().take();
    drop(clone);
}

#[test]
fn a_replica_follows_another_process_and_writes_nothing() {
    let sandbox = Sandbox::with_ledger();
    let replica = Options::built_in().read(sandbox.path("run")).unwrap().replica().unwrap();
    let version = || replica.read(|streams: &Streams| streams.version("s")).unwrap();
    assert!(replica.wait_for(0, Duration::ZERO).unwrap());
    assert!(!replica.wait_for(1, Duration::from_millis(1)).unwrap());

    let mut writer = sandbox.command("append run --stream s").spawn().unwrap();
    let mut input = writer.stdin.take().unwrap();
    // Enough for several segments.
    for count in 1..=20 {
        writeln!(input, "\"{}\"", "x".repeat(500)).unwrap();
        assert!(replica.wait_for(count + 1, PATIENCE).unwrap());
        assert_eq!(version(), count);
    }
    drop(input);
    assert!(writer.wait_with_output().unwrap().status.success());

    sandbox.feed("append run --stream s --wait 0", "1\n").exits(0);
    let before = sandbox.files("run");
    assert_eq!(version(), 21);
    let replayed = Options::built_in().read(sandbox.path("run")).unwrap().replay().unwrap();
    assert_eq!(replica.inspect(|state| state.digests().unwrap()).unwrap(), replayed.digests().unwrap());
    assert_eq!(sandbox.files("run"), before);
}

#[test]
fn a_replica_shows_nothing_before_its_sync_has_returned() {
    let (_sandbox, gate, ledger) = gated(bank::options());
    let replica = ledger.reader().replica().unwrap();
    gate.close();
    let ticket = ledger.submit(deposit(1)).unwrap();
    gate.wait_until_reached();
    assert_eq!(replica.read(balance).unwrap(), 0);
    assert_eq!(ledger.reader().replica().unwrap().read(balance).unwrap(), 0);
    gate.open();
    ticket.wait().unwrap();
    assert_eq!(replica.clone().read(balance).unwrap(), 1);
}

#[test]
fn a_replica_notices_a_history_that_is_shorter_as_long_or_longer() {
    for events_in_new_history in 0..4 {
        let sandbox = Sandbox::with_ledger();
        sandbox.copy("run", "earlier");
        sandbox.feed("append run --stream s", "1\n2\n").exits(0);
        let reader = Options::built_in().read(sandbox.path("run")).unwrap();
        let replica = reader.replica().unwrap();
        sandbox.feed("append run --stream s", "3\n").exits(0);
        assert!(replica.wait_for(5, Duration::ZERO).unwrap());

        fs::remove_dir_all(sandbox.path("run")).unwrap();
        sandbox.copy("earlier", "run");
        sandbox.feed("append run --stream s", "9\n".repeat(2 * events_in_new_history)).exits(0);
        assert!(matches!(replica.inspect(State::transactions), Err(Error::HistoryChanged { seq: 5, .. })));
        assert!(matches!(replica.wait_for(0, PATIENCE), Err(Error::HistoryChanged { .. })));
        let version = reader.replica().unwrap().read(|streams: &Streams| streams.version("s")).unwrap();
        assert_eq!(version, 2 * events_in_new_history as u64);
    }
}

#[test]
fn the_counters_count_for_all_clones() {
    let ledger = simulated::on(&Disk::new(0)).create("run").unwrap();
    let clone = ledger.with_authority(Authority::named("other"));
    drop(ledger.submit(deposit(1).key("once")).unwrap());
    drop(clone.try_submit(deposit(1)).unwrap());
    let queued = ledger.counters();
    // The third opens the writer epoch.
    assert_eq!((queued.commits, queued.syncs, queued.queue_depth), (0, 0, 3));

    assert!(ledger.commit(deposit(1).key("once")).unwrap().duplicate);
    assert!(clone.commit(deposit(-3)).is_err());
    clone.commit(deposit(1)).unwrap();
    let done = ledger.counters();
    assert_eq!((done.commits, done.syncs, done.queue_depth, done.refusals, done.duplicates), (4, 2, 0, 1, 1));
}

#[cfg(feature = "tracing")]
mod traced {
    use std::cell::RefCell;
    use std::fmt::Debug;

    use tracing::field::Field;
    use tracing::span::{Attributes, Id, Record};
    use tracing::{Event, Metadata, Subscriber};

    use super::*;

    thread_local! {
        /// `None` on the threads of other tests.
        static LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
    }

    struct Recorder;

    fn note(line: String) {
        LINES.with_borrow_mut(|lines| lines.as_mut().map(|lines| lines.push(line)));
    }

    impl Subscriber for Recorder {
        fn enabled(&self, metadata: &Metadata<'_>) -> bool {
            metadata.target() == "sealbook"
        }

        fn new_span(&self, span: &Attributes<'_>) -> Id {
            let mut line = span.metadata().name().to_owned();
            span.record(&mut |field: &Field, value: &dyn Debug| line += &format!(" {field}={value:?}"));
            note(line);
            Id::from_u64(1)
        }

        fn event(&self, event: &Event<'_>) {
            let mut line = String::from("event");
            event.record(&mut |field: &Field, value: &dyn Debug| line += &format!(" {field}={value:?}"));
            note(line);
        }

        fn record(&self, _: &Id, _: &Record<'_>) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    #[test]
    fn a_subscriber_sees_each_step_and_nothing_that_a_record_holds() {
        tracing::subscriber::set_global_default(Recorder).unwrap();
        // Another test may have met a span while the subscriber was being set.
        tracing::callsite::rebuild_interest_cache();
        LINES.set(Some(Vec::new()));
        let ledger = simulated::on(&Disk::new(0)).create("run").unwrap();
        ledger.commit(&moved("secret", 1)).unwrap();
        ledger.commit(&moved("secret", -2)).unwrap_err();
        ledger.close().unwrap();

        let lines = LINES.take().unwrap();
        let steps = [
            "open ledger=",
            "event message=opened transactions=1",
            "admit authority=\"local\"",
            "sync first_seq=1 transactions=2",
            "event message=durable",
            "admit authority=\"local\"",
            "event message=refused code=\"refused\"",
            "close",
        ];
        assert_eq!(lines.len(), steps.len(), "{lines:#?}");
        for (line, step) in lines.iter().zip(steps) {
            assert!(line.starts_with(step) && !line.contains("secret"), "{lines:#?}");
        }
    }
}
