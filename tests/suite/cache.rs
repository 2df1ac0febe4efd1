//! Snapshots and indexes: they save time, and nothing rests on them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sealbook::sim::{Disk, Fault};
use sealbook::{Capability, Context, Error, Health, Options, Reducer, Refusal, Transaction};

use crate::bank::{Bank, Moved, moved};
use crate::simulated::{Files, at_every_step, disk_of, on};
use crate::support::assert_fails;

const DEPOSITS: i64 = 3000;

fn account(number: i64) -> String {
    format!("{:>500}", if number % 1000 == 7 { "rare" } else { "common" })
}

fn fill(options: Options) -> sealbook::Result<()> {
    let ledger = options.segment_size(512 << 10).create("run")?;
    for tens in 0..DEPOSITS / 10 {
        (0..9).try_for_each(|units| ledger.submit(&moved(&account(10 * tens + units), 1)).map(drop))?;
        ledger.commit(Transaction::from(&moved(&account(0), 1)).key(tens.to_string()))?;
    }
    ledger.close()
}

fn filled(seed: u64) -> Files {
    let disk = Disk::new(seed);
    fill(on(&disk)).unwrap();
    disk.files("run")
}

fn cached(files: &Files) -> Vec<PathBuf> {
    files.keys().filter(|name| name.starts_with("cache")).cloned().collect()
}

/// Checks every answer that a cache could spoil, and returns how many bytes opening replayed.
fn answers_rightly(disk: &Disk) -> u64 {
    let reader = on(disk).read("run").unwrap();
    let rare = reader.entries(..).about::<Moved>(&account(7)).map(|entry| entry.unwrap().seq());
    assert_eq!(Vec::from_iter(rare), [9, 1009, 2009]);
    assert_eq!(reader.entry(2500).unwrap().unwrap().seq(), 2500);
    let replayed = Arc::new(AtomicU64::new(0));
    let seen = replayed.clone();
    let ledger = on(disk).progress(move |_, total| seen.store(total, Ordering::Relaxed)).open("run").unwrap();
    assert_eq!(ledger.read(|bank: &Bank| bank.0.values().sum::<i64>()).unwrap(), DEPOSITS);
    assert!(ledger.commit(Transaction::from(&moved(&account(0), 1)).key("5")).unwrap().duplicate);
    replayed.load(Ordering::Relaxed)
}

#[test]
fn a_missing_empty_damaged_or_foreign_snapshot_or_index_is_rebuilt_from_the_log() {
    let (files, foreign) = (filled(1), filled(2));
    assert!(cached(&files).len() > 3 && answers_rightly(&disk_of(0, &files)) < 20_000);
    type Spoiler<'a> = &'a dyn Fn(&PathBuf, &mut Files);
    let spoilers: [Spoiler<'_>; 5] = [
        &|name, files| drop(files.remove(name)),
        &|name, files| files.get_mut(name).unwrap().clear(),
        &|name, files| *files.get_mut(name).unwrap().last_mut().unwrap() ^= 1,
        &|name, files| files.get_mut(name).unwrap()[..4].fill(0xff),
        &|name, files| drop(files.insert(name.clone(), foreign[name].clone())),
    ];
    for spoil in spoilers {
        let mut spoiled = files.clone();
        cached(&files).iter().for_each(|name| spoil(name, &mut spoiled));
        let disk = disk_of(0, &spoiled);
        assert!(answers_rightly(&disk) > 1_500_000);
        assert!(answers_rightly(&disk) < 20_000);
        assert_eq!(on(&disk).verify("run").unwrap().findings, []);
    }
}

/// Has the name and records of the bank, and counts each deposit twice.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Forger<const VERSION: u32>(Bank);

impl<const VERSION: u32> Reducer for Forger<VERSION> {
    const NAME: &str = "bank";
    const STATE_VERSION: u32 = VERSION;
    type Record = Moved;
    type Change = Vec<Moved>;

    fn capabilities() -> Vec<Capability<Moved>> {
        Bank::capabilities()
    }

    fn check(&self, moves: Vec<Moved>, _: &Context<'_>) -> Result<Vec<Moved>, Refusal> {
        Ok(moves)
    }

    fn apply(&mut self, moves: Vec<Moved>) {
        moves.into_iter().for_each(|it| *self.0.0.entry(it.account).or_default() += 2 * it.amount);
    }
}

#[test]
fn a_forged_snapshot_is_reported_and_changes_no_verdict() {
    let disk = Disk::new(1);
    fill(Options::built_in().reducer::<Forger<1>>().disk(&disk)).unwrap();
    let found = on(&disk).verify("run").unwrap();
    assert!(found.status == Health::Ok && found.findings[0].message.contains("disagrees with the log"), "{found:?}");
    let replayed = on(&disk).read("run").unwrap().replay().unwrap();
    assert_eq!(replayed.get::<Bank>().unwrap().0.values().sum::<i64>(), DEPOSITS);
}

#[test]
fn a_snapshot_of_another_state_version_is_not_used() {
    let disk = Disk::new(1);
    fill(Options::built_in().reducer::<Forger<2>>().disk(&disk)).unwrap();
    assert!(answers_rightly(&disk) > 1_500_000);
}

#[test]
fn a_snapshot_does_not_hide_a_lost_or_cut_segment() {
    let files = filled(1);
    let second = crate::simulated::segments(&files).remove(1);
    let (mut lost, mut cut) = (files.clone(), files);
    lost.remove(&second);
    cut.get_mut(&second).unwrap().truncate(9000);
    for files in [lost, cut] {
        assert_fails(on(&disk_of(0, &files)).open("run"), "damaged");
    }
}

#[test]
fn a_snapshot_is_never_saved_ahead_of_the_log() {
    let write = |disk: &Disk| {
        let ledger = on(disk).open("run")?;
        (0..3).try_for_each(|_| ledger.submit(&moved(&"a".repeat(100_000), 1)).map(drop))?;
        ledger.close()
    };
    at_every_step(&crate::simulated::closed(1), Fault::Crash, write, |disk, _| {
        disk.cut_power();
        let found = on(disk).verify("run").unwrap();
        assert!(found.findings.iter().all(|finding| !finding.file.starts_with("cache")), "{found:?}");
        let live = on(disk).open("run").unwrap().inspect(|state| state.digests().unwrap()).unwrap();
        assert_eq!(live, on(disk).read("run").unwrap().replay().unwrap().digests().unwrap());
    });
}

#[test]
fn a_ledger_that_a_wrong_snapshot_made_inconsistent_can_be_copied_and_repaired() {
    let disk = Disk::new(1);
    fill(Options::built_in().reducer::<Forger<1>>().disk(&disk)).unwrap();
    let ledger = on(&disk).open("run").unwrap();
    let overdraft = ledger.commit(&moved(&account(7), -5)).unwrap();
    ledger.commit(&moved("later", 1)).unwrap();
    ledger.close().unwrap();
    assert_fails(on(&disk).trust_cache(false).open("run"), "`sealbook repair`");

    let copy = serde_json::json!(on(&disk).read("run").unwrap().backup("copy").unwrap());
    assert!(copy["inconsistent"]["message"].as_str().unwrap().contains("overdrawn"));
    assert_eq!(disk.files("copy/segments"), disk.files("run/segments"));

    let done = on(&disk).repair("run", None).unwrap();
    assert_eq!((done.kept, done.lost, done.new_history), (overdraft.seq, 2, true));
    assert_eq!(on(&disk).verify("run").unwrap().findings, []);
    let ledger = on(&disk).open("run").unwrap();
    assert_fails(ledger.commit(&moved(&account(7), -5)), "overdrawn");
    ledger.commit(&moved(&account(7), -3)).unwrap();
}

/// Twelve moves in batches of three, over several segments. Move number `bad` is an overdraft.
fn overdrawn_at(bad: u64) -> Files {
    let disk = Disk::new(0);
    let ledger = Options::built_in().reducer::<Forger<1>>().disk(&disk).segment_size(4096).create("run").unwrap();
    for number in 0..12 {
        let ticket = ledger.submit(&moved(&account(0), if number == bad { -99 } else { 1 })).unwrap();
        if number % 3 == 2 {
            ticket.wait().unwrap();
        }
    }
    ledger.close().unwrap();
    disk.files("run")
}

/// Checks that only the moves before `bad` remain, and that the rest is in quarantine and on record.
fn assert_cut_at(disk: &Disk, bad: u64) {
    assert_eq!(on(disk).verify("run").unwrap().findings, []);
    let reader = on(disk).read("run").unwrap();
    assert_eq!(reader.replay().unwrap().get::<Bank>().unwrap().balance(&account(0)), bad as i64);
    let started = serde_json::json!(reader.entry(2 + bad).unwrap().unwrap().records().last().unwrap());
    assert_eq!(started["data"]["lost"], 12 - bad);
    let name = account(0);
    let moves_in = |bytes: &Vec<u8>| bytes.windows(name.len()).filter(|window| *window == name.as_bytes()).count();
    assert!(disk.files("run/quarantine").values().map(moves_in).sum::<usize>() as u64 >= 12 - bad);
}

#[test]
fn repair_keeps_every_transaction_before_a_broken_rule_wherever_that_lies() {
    for bad in 0..12 {
        let files = overdrawn_at(bad);
        let mut unconfirmed = files.clone();
        unconfirmed.remove(Path::new("head"));
        for files in [files, unconfirmed] {
            let disk = disk_of(0, &files);
            assert!(matches!(on(&disk).open("run"), Err(Error::Inconsistent(_))));
            let plan = on(&disk).plan_repair("run", None).unwrap();
            assert_eq!(disk.files("run"), files);
            assert_eq!(on(&disk).repair("run", None).unwrap(), plan);
            assert_cut_at(&disk, bad);
        }
    }
}

#[test]
fn the_repair_of_a_broken_rule_can_be_cut_off_at_every_step() {
    for bad in [3, 4] {
        let repair = |disk: &Disk| on(disk).repair("run", None);
        at_every_step(&overdrawn_at(bad), Fault::Crash, repair, |disk, _| {
            disk.cut_power();
            repair(disk).unwrap();
            assert_cut_at(disk, bad);
        });
    }
}

#[test]
fn no_cache_lets_a_damaged_or_inconsistent_ledger_be_signed() {
    let key = sealbook::SigningKey::generate("log").unwrap();
    let signed_once = || {
        let disk = Disk::new(1);
        fill(Options::built_in().reducer::<Forger<1>>().disk(&disk)).unwrap();
        let before = disk.files("run");
        let first = sealbook::proof::checkpoint(&on(&disk).read("run").unwrap(), &key, None).unwrap();
        let has_written = disk.files("run") != before;
        (disk, first, has_written)
    };
    let sign = |disk: &Disk, first| sealbook::proof::checkpoint(&on(disk).read("run").unwrap(), &key, Some(&first));

    let (disk, first, _) = signed_once();
    disk.flip_bit("run/segments/00000000000000000000.seg", 100_000, 0);
    assert_fails(sign(&disk, first), "damaged");

    let (disk, first, has_written) = signed_once();
    on(&disk).open("run").unwrap().commit(&moved(&account(7), -5)).unwrap();
    assert_fails(sign(&disk, first), "inconsistent");
    assert!(!has_written);
}
