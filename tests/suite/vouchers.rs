//! Snapshots that the log vouches for, and the answers that come from them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::prelude::*;
use sealbook::claims::{self, Attempt, Claim, Manifest, Outcome, ResultFile};
use sealbook::events::{Body, Event, Streams};
use sealbook::sim::{Disk, Fault};
use sealbook::{Health, Ledger, Options, SigningKey, Transaction, proof};
use serde_json::{Value, json};

use crate::bank::{Bank, moved};
use crate::cache::Forger;
use crate::forgery::{forge_marks, forge_snapshot};
use crate::simulated::{Files, at_every_step, disk_of};
use crate::support::{Sandbox, assert_fails, call, cases};

fn on(disk: &Disk) -> Options {
    Options::built_in().disk(disk).segment_size(200_000)
}

fn event(stream: impl ToString, len: usize) -> Event {
    Event::new(stream.to_string(), Body::of(&"x".repeat(len)).unwrap())
}

fn keyed(number: u16) -> Transaction {
    Transaction::from(&event(number % 150, 150)).key(number.to_string())
}

fn ids(numbers: Range<u16>) -> BTreeSet<String> {
    numbers.map(|number| format!("suite::test_{number}")).collect()
}

#[derive(Debug, Clone)]
enum Act {
    Append(Range<u16>),
    Commit(u8, Range<u16>),
    Import(u8, u16),
    Close(u8),
    Spoil(Spoil, prop::sample::Index),
}

#[derive(Debug, Clone, Copy)]
enum Spoil {
    Delete,
    Cut,
    FlipBits,
    PutBackOld,
}

fn act() -> impl Strategy<Value = Act> {
    let spoil = prop::sample::select(&[Spoil::Delete, Spoil::Cut, Spoil::FlipBits, Spoil::PutBackOld][..]);
    let plan = prop_oneof![(0..9u16, 40..50u16), (0..400u16, 401..900u16), (600..610u16, 690..700u16)];
    prop_oneof![
        2 => (0..900u16, 1..300u16).prop_map(|(first, count)| Act::Append(first..first + count)),
        4 => (0..8u8, plan).prop_map(|(name, (first, end))| Act::Commit(name, first..end)),
        3 => (0..8u8, 2..9u16).prop_map(|(name, failing)| Act::Import(name, failing)),
        1 => (0..8u8).prop_map(Act::Close),
        2 => (spoil, any::<prop::sample::Index>()).prop_map(|(spoil, at)| Act::Spoil(spoil, at)),
    ]
}

/// Many are refused, which is an answer too.
fn perform(ledger: &Ledger, act: &Act) -> Result<String, String> {
    let plan_of = |name: &u8| {
        ledger.query(|all: &claims::Claims| all.committed(&name.to_string()).map(|(plan, _)| plan.clone()))?
    };
    let outcome = match act {
        Act::Append(numbers) => {
            let tickets = Vec::from_iter(numbers.clone().map(|number| ledger.submit(keyed(number)).unwrap()));
            Ok(tickets.into_iter().map(|ticket| if ticket.wait().unwrap().duplicate { 'd' } else { 'n' }).collect())
        }
        Act::Commit(name, numbers) => {
            let plan = Manifest::new(name.to_string(), ids(numbers.clone())).unwrap();
            claims::commit(ledger, &plan, &Claim::default()).map(|done| done.seq.is_some().to_string())
        }
        Act::Import(name, failing) => plan_of(name).and_then(|plan| {
            let outcome = |number: u16| if number.is_multiple_of(*failing) { Outcome::Failed } else { Outcome::Passed };
            let attempts = plan.assignments().iter().zip(0..).skip(usize::from(failing % 2));
            let attempts = attempts.map(|(id, number)| Attempt::new(id, outcome(number))).collect();
            let file = ResultFile::new("results", "custom", &failing.to_le_bytes(), attempts);
            claims::import(ledger, &name.to_string(), &[file]).map(|done| done.attempts.to_string())
        }),
        Act::Close(name) => claims::close(ledger, &name.to_string()).map(|receipt| receipt.status.to_string()),
        Act::Spoil(..) => Ok(String::new()),
    };
    outcome.map_err(|error| error.to_string())
}

fn is_cached(name: &Path) -> bool {
    name.starts_with("cache")
}

fn without_cache(files: &Files) -> Files {
    Files::from_iter(files.clone().into_iter().filter(|(name, _)| !is_cached(name)))
}

fn spoil(files: &mut Files, how: Spoil, at: prop::sample::Index, old: &Files) {
    for (name, bytes) in files.iter_mut().filter(|(name, bytes)| is_cached(name) && !bytes.is_empty()) {
        let offset = at.index(bytes.len());
        match how {
            Spoil::Delete => bytes.clear(),
            Spoil::Cut => bytes.truncate(offset),
            // Far enough apart that the top pages often survive.
            Spoil::FlipBits => bytes.iter_mut().skip(offset % 9001).step_by(9001).for_each(|byte| *byte ^= 1),
            Spoil::PutBackOld => *bytes = old.get(name).cloned().unwrap_or_default(),
        }
    }
    files.retain(|name, bytes| !is_cached(name) || !bytes.is_empty());
}

fn checkpoint(disk: &Disk) -> String {
    let key = SigningKey::from_seed("log", [1; 32]).unwrap();
    proof::checkpoint(&on(disk).read("run").unwrap(), &key, None).unwrap().to_string()
}

/// With its first snapshot.
fn started(seed: u64) -> Disk {
    let disk = Disk::new(seed);
    let ledger = on(&disk).create("run").unwrap();
    ledger.commit(&event("padding", 270_000)).unwrap();
    perform(&ledger, &Act::Append(1000..1020)).unwrap();
    ledger.close().unwrap();
    disk
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn after_any_history_every_answer_is_the_same_without_the_cache(
        acts in prop::collection::vec(act(), 8..24),
        seq in any::<prop::sample::Index>(),
    ) {
        let mut disk = started(0);
        let (old, anchor) = (disk.files("run"), checkpoint(&disk));
        for act in &acts {
            let mut files = disk.files("run");
            if let Act::Spoil(how, at) = act {
                spoil(&mut files, *how, *at, &old);
                disk = disk_of(0, &files);
                continue;
            }
            let bare = disk_of(0, &without_cache(&files));
            let [cached, bare] = [&disk, &bare].map(|disk| perform(&on(disk).open("run").unwrap(), act));
            prop_assert_eq!(cached, bare);
        }

        let (latest, found) = (checkpoint(&disk), on(&disk).verify("run").unwrap());
        prop_assert!(found.status == Health::Ok && found.findings.is_empty(), "{found:?}");
        let mut requests = vec![
            ("status", json!({})),
            ("claim.list", json!({})),
            ("prove", json!({"seq": seq.index(found.transactions as usize), "checkpoint": latest, "with_transaction": true})),
            ("prove", json!({"seq": 3, "checkpoint": anchor})),
            ("prove-consistency", json!({"checkpoint": latest, "previous": anchor})),
        ];
        requests.extend([0, 7, 149, 150].map(|stream| ("log", json!({"stream": stream.to_string()}))));
        let held = json!({"anchor": anchor, "checkpoint": latest});
        requests.extend((0..8).map(|name| ("claim.export", json!({"experiment": name.to_string(), "held": held}))));
        let bare = disk_of(0, &without_cache(&disk.files("run")));
        for (name, request) in requests {
            prop_assert_eq!(call(on(&disk), name, &request), call(on(&bare), name, &request), "{} {}", name, request);
        }
    }

    #[test]
    fn related_experiments_are_those_that_share_ids(acts in prop::collection::vec(act(), 10..60)) {
        let ledger = on(&Disk::new(0)).create("run").unwrap();
        let plans = acts.into_iter().filter_map(|act| if let Act::Commit(_, plan) = act { Some(plan) } else { None });
        let plans = Vec::from_iter((100u8..).zip(plans));
        for (name, plan) in &plans {
            perform(&ledger, &Act::Commit(*name, plan.clone())).unwrap();
        }
        for (name, plan) in &plans {
            let shared = |other: &Range<u16>| (plan.start.max(other.start)..plan.end.min(other.end)).len() as u64;
            let others = plans.iter().filter(|(other, other_plan)| other != name && shared(other_plan) > 0);
            let expected = Vec::from_iter(others.map(|(other, plan)| (other.to_string(), shared(plan))));
            let related = ledger.query(|all: &claims::Claims| all.verdict(&name.to_string())).unwrap().unwrap().related;
            prop_assert_eq!(Vec::from_iter(related.into_iter().map(|other| (other.experiment, other.shared))), expected);
        }
    }
}

/// How many bytes of the log `work` replays.
fn replayed_by(options: Options, work: impl FnOnce(Options)) -> u64 {
    let replayed = Arc::new(AtomicU64::new(0));
    let seen = replayed.clone();
    work(options.progress(move |_, total| _ = seen.fetch_max(total, Ordering::Relaxed)));
    replayed.load(Ordering::Relaxed)
}

fn replayed_by_status(disk: &Disk) -> u64 {
    replayed_by(on(disk), |options| assert_eq!(call(options, "status", &json!({}))["ending"], "Ok(Yes)"))
}

#[test]
fn a_quick_answer_reads_no_old_log_and_an_audit_reads_it_all() {
    let disk = started(0);
    let before = checkpoint(&disk);
    let ledger = on(&disk).open("run").unwrap();
    for act in [Act::Commit(1, 0..50), Act::Import(1, 2), Act::Append(0..300)] {
        perform(&ledger, &act).unwrap();
    }
    ledger.close().unwrap();
    let held = json!({"anchor": before, "checkpoint": checkpoint(&disk)});
    let key = SigningKey::from_seed("log", [1; 32]).unwrap().verifier().to_string();
    let segments = crate::simulated::segments(&disk.files("run"));
    disk.flip_bit(PathBuf::from("run").join(&segments[1]), 100_000, 0);

    let ending = |name, request: Value| call(on(&disk), name, &request)["ending"].as_str().unwrap().to_owned();
    assert_eq!(ending("log", json!({"stream": "7"})), "Ok(Yes)");
    assert_eq!(ending("prove", json!({"seq": 100, "checkpoint": held["checkpoint"]})), "Ok(Yes)");
    for name in ["claim.check", "claim.export", "claim.close"] {
        assert_eq!(call(on(&disk), name, &json!({"experiment": "1"}))["answers"][0]["rests_on"], "vouched_cache");
        assert!(ending(name, json!({"experiment": "1", "strict": true})).contains("damaged"));
    }
    assert!(ending("claim.check", json!({"experiment": "1", "held": {"keys": [key]}})).contains("damaged"));
    assert!(ending("replay", json!({})).contains("damaged"));
}

#[test]
fn a_lost_cache_comes_back_and_a_writer_that_stores_nothing_adds_no_voucher() {
    let files = started(0).files("run");
    assert!(replayed_by_status(&disk_of(0, &files)) < 1000);
    let disk = disk_of(0, &without_cache(&files));
    assert!(replayed_by_status(&disk) > 270_000);
    on(&disk).open("run").unwrap().close().unwrap();
    assert!(replayed_by_status(&disk) < 1000);
    assert_eq!(without_cache(&disk.files("run")), without_cache(&files));
}

#[test]
fn the_cache_of_a_fork_or_of_another_ledger_is_not_used() {
    let files = started(0).files("run");
    let [own, fork] = ["own", "frk"].map(|stream| {
        let disk = disk_of(0, &files);
        let ledger = on(&disk).open("run").unwrap();
        ledger.commit(&event(stream, 50_000)).unwrap();
        perform(&ledger, &Act::Append(0..40)).unwrap();
        ledger.close().unwrap();
        disk
    });
    for other in [&fork, &started(1)] {
        let mut mixed = without_cache(&own.files("run"));
        mixed.extend(other.files("run").into_iter().filter(|(name, _)| is_cached(name)));
        let mixed = disk_of(0, &mixed);
        assert!(replayed_by_status(&mixed) > 270_000);
        let prove = json!({"seq": 30, "checkpoint": checkpoint(&fork)});
        for (name, request) in [("log", json!({"stream": "own"})), ("prove", prove)] {
            assert_eq!(call(on(&mixed), name, &request), call(on(&own), name, &request));
        }
    }
}

#[test]
fn a_forged_snapshot_is_believed_only_where_there_are_no_vouchers() {
    for (capabilities, has_voucher, believed) in [
        (&["events"][..], false, true),
        (&["events"], true, false),
        (&["events", "vouched-cache"], true, false),
        (&["events", "vouched-cache"], false, false),
    ] {
        let disk = Disk::new(0);
        on(&disk).capabilities(capabilities.to_vec()).create("run").unwrap().commit(&event("true", 270_000)).unwrap();
        forge_snapshot(&disk, b"true", b"fake", has_voucher);
        let version = on(&disk).read("run").unwrap().query(|streams: &Streams| streams.version("fake")).unwrap();
        assert_eq!(version == 1, believed, "{capabilities:?} {has_voucher}");
        assert!(on(&disk).verify("run").unwrap().findings[0].message.contains("disagrees with the log"));
        let admitted = on(&disk).open("run").unwrap().commit(&event("true", 1).expecting(0));
        assert_eq!(admitted.is_ok(), believed);
    }
}

#[test]
fn forged_marks_change_no_transaction_that_is_read() {
    let disk = Disk::new(0);
    let ledger = Options::built_in().disk(&disk).create("run").unwrap();
    (0..20).for_each(|_| _ = ledger.commit(&event("s", 30_000)).unwrap());
    ledger.close().unwrap();
    let digests = |disk: &Disk| {
        let reader = on(disk).read("run").unwrap();
        Vec::from_iter((0..22).map(|seq| reader.entry(seq).unwrap().unwrap().digest()))
    };
    for forgery in 0..4 {
        let forged = disk_of(0, &disk.files("run"));
        forge_marks(&forged, |(offset, seq)| match forgery {
            0 => *seq += 1,
            1 => *seq = 0,
            2 => *offset += 1,
            _ => *offset = u64::MAX,
        });
        assert_eq!(digests(&forged), digests(&disk));
    }
}

fn bank(disk: &Disk) -> Options {
    Options::new().reducer::<Bank>().disk(disk)
}

fn forger(disk: &Disk) -> Options {
    Options::new().reducer::<Forger<1>>().disk(disk)
}

fn balance(disk: &Disk) -> i64 {
    bank(disk).read("run").unwrap().query(|bank: &Bank| bank.balance("a")).unwrap()
}

fn deposit_and_pad(ledger: Ledger) {
    ledger.commit(Transaction::from(&moved("a", 1)).with(&moved(&"b".repeat(300_000), 1))).unwrap();
}

#[test]
fn an_upgrade_ends_the_use_of_an_unvouched_snapshot_and_never_vouches_for_one() {
    let disk = Disk::new(0);
    deposit_and_pad(forger(&disk).create("run").unwrap());
    assert_eq!(balance(&disk), 2);
    let forged = disk.files("run/cache");

    let ledger = bank(&disk).open("run").unwrap();
    ledger.upgrade("vouched-cache").unwrap();
    deposit_and_pad(ledger);
    assert_eq!(balance(&disk), 2);
    deposit_and_pad(bank(&disk).open("run").unwrap());
    let found = bank(&disk).verify("run").unwrap();
    assert_eq!((found.findings, found.vouchers.recomputed, balance(&disk)), (vec![], 1, 3));

    forged.iter().for_each(|(name, bytes)| disk.put(PathBuf::from("run/cache").join(name), bytes).unwrap());
    assert_eq!(balance(&disk), 3);
    assert_fails(bank(&disk).open("run").unwrap().commit(&moved("a", -4)), "overdrawn");
}

#[test]
fn a_false_voucher_is_a_lie_in_the_log_that_every_audit_finds() {
    let disk = Disk::new(0);
    deposit_and_pad(forger(&disk).capabilities(["bank", "vouched-cache"]).create("run").unwrap());
    let found = bank(&disk).verify("run").unwrap();
    assert!(found.status == Health::Inconsistent && found.findings[0].message.contains("transaction 3 vouches"));
    assert!(call(bank(&disk), "replay", &json!({}))["ending"].as_str().unwrap().contains("inconsistent"));
    assert_fails(bank(&disk).trust_cache(false).open("run"), "vouches");

    let with_other_reducers = Options::built_in().reducer::<Bank>().disk(&disk).verify("run").unwrap();
    assert_eq!((with_other_reducers.vouchers.recomputed, with_other_reducers.vouchers.of_other_programs), (0, 1));

    let repaired = bank(&disk).repair("run", None).unwrap();
    assert_eq!((repaired.kept, repaired.lost, balance(&disk)), (3, 1, 1));
    assert_eq!(bank(&disk).verify("run").unwrap().findings, []);
}

#[test]
fn only_the_ledger_writes_a_voucher() {
    let zeros = "0".repeat(64);
    let line = json!({"type": "cache_voucher", "data": {"layout": zeros, "state": zeros}}).to_string();
    Sandbox::with_ledger().feed("append run --as sealbook-cache", line).exits(1).says("only the ledger itself");
}

#[test]
fn no_fault_in_a_save_costs_a_commit_or_changes_an_answer() {
    let files = started(0).files("run");
    let write = |disk: &Disk| {
        let ledger = on(disk).open("run").ok()?;
        let receipt = ledger.commit(Transaction::from(&event("late", 40_000)).key("late")).ok();
        let _ = ledger.close();
        receipt
    };
    for fault in [Fault::Crash, Fault::DiskFull] {
        at_every_step(&files, fault, write, |disk, receipt| {
            disk.cut_power();
            let disk = disk_of(0, &disk.files("run"));
            let again = write(&disk).unwrap();
            assert!(receipt.is_none_or(|receipt| again.duplicate && again.seq == receipt.seq));
            assert_eq!(call(on(&disk), "log", &json!({"stream": "late"}))["answers"].as_array().unwrap().len(), 1);
            assert_eq!(on(&disk).verify("run").unwrap().findings, []);
        });
    }
}

#[test]
fn the_snapshots_file_stays_in_proportion_to_the_state() {
    let disk = started(0);
    for round in 0..60 {
        let ledger = on(&disk).open("run").unwrap();
        let plan = Manifest::new("one", ids(0..3000)).unwrap();
        claims::commit(&ledger, &plan, &Claim::default()).unwrap();
        let attempts = Vec::from_iter(ids(0..3000).into_iter().map(|id| Attempt::new(id, Outcome::Passed)));
        claims::import(&ledger, "one", &[ResultFile::new("results", "custom", &[round], attempts)]).unwrap();
    }
    assert!(disk.files("run/cache").values().map(Vec::len).sum::<usize>() < 1_500_000);
    assert!(replayed_by_status(&disk) < 1000);
    assert_eq!(on(&disk).verify("run").unwrap().findings, []);
}

#[test]
fn a_first_format_ledger_gives_verdicts_from_the_log_until_it_is_upgraded() {
    let sandbox = Sandbox::new();
    sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1/domains"), "run");
    sandbox.feed("append run --stream padding", format!("\"{}\"\n", "x".repeat(270_000))).exits(0);
    assert_eq!(sandbox.run("log run --type cache_voucher").exits(0).text(), "");
    let mut before = sandbox.json("claim check run eval", 0);
    assert_eq!(before["rests_on"], "log");
    let states = sandbox.json("replay run", 0)["states"].clone();

    sandbox.run("upgrade run --enable vouched-cache").exits(0);
    assert_eq!(sandbox.json("claim check run eval --strict", 3)["rests_on"], "log");
    before["rests_on"] = json!("vouched_cache");
    assert_eq!(sandbox.json("claim check run eval", 0), before);
    assert_eq!(sandbox.json("verify run", 0)["vouchers"], json!({"recomputed": 1, "of_other_programs": 0}));
    assert_eq!(sandbox.json("replay run", 0)["states"], states);

    sandbox.copy("run", "bare");
    std::fs::remove_dir_all(sandbox.path("bare/cache")).unwrap();
    for command in [
        "fog show LEDGER crossing",
        "fog explain LEDGER crossing bridge",
        "fog reminders LEDGER",
        "fog map LEDGER",
        "witness list LEDGER",
        "evolve lineage LEDGER tune",
        "evolve budget LEDGER again",
        "material list LEDGER",
    ] {
        let [cached, bare] = ["run", "bare"].map(|ledger| sandbox.json(&command.replace("LEDGER", ledger), 0));
        assert_eq!(cached, bare, "{command}");
    }
}

#[test]
fn the_index_finds_every_transaction_of_a_stream_however_streams_are_mixed() {
    let (disk, mut random) = (Disk::new(0), fastrand::Rng::with_seed(1));
    let kept = on(&disk).on_demand("run");
    on(&disk).create("run").unwrap();
    for _ in 0..6 {
        let mut mixed =
            || Transaction::from_iter(&Vec::from_iter((0..random.u8(1..6)).map(|_| event(random.u8(..4), 300))));
        sealbook::Access::with(&kept, |ledger| (0..150).try_for_each(|_| ledger.submit(mixed()).map(drop))).unwrap();
    }
    let reader = on(&disk).read("run").unwrap();
    for stream in ["0", "1", "2", "3"] {
        let [indexed, scanned] = [&reader, &reader.without_cache()]
            .map(|reader| Vec::from_iter(reader.entries(..).about::<Event>(stream).map(|entry| entry.unwrap().seq())));
        assert_eq!(indexed, scanned);
    }
    assert_eq!(on(&disk).verify("run").unwrap().findings, []);
}

#[test]
fn a_link_or_a_pipe_in_the_place_of_a_cache_file_harms_nothing_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("init base").exits(0);
    sandbox.feed("append base --stream s", format!("\"{}\"\n", "x".repeat(9000)).repeat(40)).exits(0);
    let cached = sandbox.files("base/cache").into_keys().map(|name| name.display().to_string());
    let names = Vec::from_iter(cached.chain(["line".into(), "turn".into()]));
    for (number, make) in ["mkfifo", "ln -s ../segments", "ln -s ../head", "mkdir"].into_iter().enumerate() {
        let ledger = format!("run{number}");
        sandbox.copy("base", &ledger);
        let script =
            format!("cd {ledger}/cache && for name in {}; do rm -f $name && {make} $name; done", names.join(" "));
        let made = std::process::Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")).status();
        assert!(made.unwrap().success());
        assert_eq!(sandbox.run(&format!("log {ledger} --stream s --json")).exits(0).lines().len(), 40);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| sandbox.feed(&format!("append {ledger} --stream s"), "1\n").exits(0));
            }
        });
        assert_eq!(sandbox.json(&format!("verify {ledger}"), 0)["findings"], json!([]));
        assert_eq!(sandbox.run(&format!("log {ledger} --stream s --json")).exits(0).lines().len(), 44);
    }
}

/// Enough keys to fill nine maps of recent ones, of which eight are joined.
#[test]
fn a_retry_key_is_found_however_many_came_after_it() {
    let sandbox = Sandbox::new();
    let small = |number: u32| Transaction::from(&event("s", 0)).key(number.to_string());
    let options = Options::built_in();
    let mut first_uses = Vec::new();
    for numbers in [0..20_000, 20_000..130_000, 130_000..150_000] {
        let ledger = options.open_or_create(sandbox.path("run")).unwrap();
        let tickets = Vec::from_iter(numbers.map(|number| ledger.submit(small(number)).unwrap()));
        let receipts = Vec::from_iter(tickets.into_iter().map(|ticket| ticket.wait().unwrap()));
        assert!(receipts.iter().all(|receipt| !receipt.duplicate));
        first_uses.extend(receipts.iter().map(|receipt| receipt.seq));
    }
    let ledger = options.open(sandbox.path("run")).unwrap();
    for number in (0..150_000).step_by(997).chain([16_383, 16_384, 131_071, 131_072]) {
        let again = ledger.commit(small(number)).unwrap();
        assert_eq!((again.duplicate, again.seq), (true, first_uses[number as usize]));
    }
    drop(ledger);
    assert_eq!(sandbox.json("verify run", 0)["vouchers"]["recomputed"], 3);
}
