//! Reading by tag, and appending under a condition, in ledgers with a million tags.

use std::time::Instant;
use std::{fs, io};

use anyhow::{Result, ensure};
use sealbook::events::{Body, Condition, EventStore, Query, TaggedEvent};
use sealbook::{Ledger, Options, Transaction};
use sealbook_benches::{median, quantile};

use crate::command::{Folder, compare};

const EVENTS: [u64; 2] = [1_000_000, 10_000_000];
const TAGS: u64 = 1_000_000;
/// So many further tags are each on ten events, which lie evenly over the whole log.
const PROBES: u64 = 1000;
const ROUNDS: usize = 9;

fn enrolled(student: u64) -> Result<TaggedEvent> {
    let event = TaggedEvent::new(format!("office-{}", student % 100), Body::of(&"x".repeat(200))?);
    Ok(event.of_type("Enrolled").tagged([format!("student:{student}")]))
}

/// One event to a transaction, with many in flight, so that each lies deep in a large batch.
fn filled(events: u64) -> Result<Folder> {
    let folder = Folder::new()?;
    let started = Instant::now();
    let ledger = Options::built_in().create(folder.path("run"))?;
    let stride = events / PROBES / 10;
    for number in 0..events {
        // A multiplier that is prime to the count reaches every tag, in a scattered order.
        let event = enrolled(number * 387_419 % TAGS)?;
        let probe = number.is_multiple_of(stride).then(|| format!("probe:{}", number / stride * 387 % PROBES));
        drop(ledger.submit(&event.tagged(probe))?);
    }
    ledger.close()?;
    println!("  stored {events} at {:.0} a second", events as f64 / started.elapsed().as_secs_f64());
    Ok(folder)
}

#[derive(Debug, Clone, Copy)]
enum Files {
    OnlyOnDisk,
    InPageCache,
}

fn prepare(folder: &Folder, files: Files) -> Result<()> {
    for entry in fs::read_dir(folder.path("run/segments"))?.chain(fs::read_dir(folder.path("run/cache"))?) {
        let Some(path) = Some(entry?.path()).filter(|path| path.is_file()) else { continue };
        let mut file = fs::File::open(path)?;
        file.sync_all()?;
        match files {
            Files::OnlyOnDisk => rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?,
            Files::InPageCache => drop(io::copy(&mut file, &mut io::sink())?),
        }
    }
    Ok(())
}

/// A new store reads each tag once, so it finds no tag's list in its own memory.
fn reads(folders: &[Folder], files: Files) -> Result<()> {
    folders.iter().try_for_each(|folder| prepare(folder, files))?;
    let open = |folder: &Folder| EventStore::of_reader(&Options::built_in().read(folder.path("run"))?);
    let stores = folders.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let mut micros = vec![Vec::new(); stores.len()];
    for probe in 0..PROBES {
        for (store, micros) in stores.iter().zip(&mut micros) {
            let started = Instant::now();
            let found = store.read(Query::tagged([format!("probe:{probe}")])).collect::<Result<Vec<_>, _>>()?;
            micros.push(started.elapsed().as_secs_f64() * 1e6);
            ensure!(found.len() == 10, "{} events", found.len());
        }
    }
    for (events, micros) in EVENTS.iter().zip(micros) {
        let (first, median, p99) = (micros[0], median(&micros), quantile(&micros, 0.99));
        println!("  ten by tag among {events}, {files:?}: median {median:.0} µs, p99 {p99:.0}, the first {first:.0}");
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Pace {
    Lone,
    InFlight,
}

/// Each is for a student who has not had an event in this run, so no condition fails.
fn seconds_to_append(ledger: &Ledger, students: &[u64], pace: Pace, after: Option<u64>) -> Result<f64> {
    let started = Instant::now();
    for &student in students {
        let event = enrolled(student)?;
        let mut transaction = Transaction::from(&event);
        if let Some(after) = after {
            transaction.push(&Condition::fail_if(Query::tagged(event.tags).of_types(event.event_type)).after(after));
        }
        match pace {
            Pace::Lone => drop(ledger.commit(transaction)?),
            Pace::InFlight => drop(ledger.submit(transaction)?),
        }
    }
    ledger.query_state(|_| ())?;
    Ok(started.elapsed().as_secs_f64())
}

fn appends(folder: &Folder, events: u64) -> Result<()> {
    let ledger = Options::built_in().open(folder.path("run"))?;
    let head = ledger.query_state(|state| state.transactions() - 1)?;
    let mut students = (0..TAGS).map(|number| number * 611_953 % TAGS);
    for (name, pace, count) in [("lone", Pace::Lone, 1000), ("in flight", Pace::InFlight, 40_000)] {
        let (mut ratios, mut rates) = (Vec::new(), Vec::new());
        for round in 0..ROUNDS {
            let mut seconds = [0.0; 2];
            for kind in [round % 2, 1 - round % 2] {
                let some = Vec::from_iter(students.by_ref().take(count));
                seconds[kind] = seconds_to_append(&ledger, &some, pace, [None, Some(head)][kind])?;
            }
            ratios.push(seconds[0] / seconds[1]);
            rates.push(count as f64 / seconds[1]);
        }
        let (least, most) = (quantile(&ratios, 0.0), quantile(&ratios, 1.0));
        let (ratio, rate) = (median(&ratios), median(&rates));
        println!(
            "  with a condition, {name}, among {events}: {ratio:.2}× the rate ({least:.2}–{most:.2}), {rate:.0} a second"
        );
    }
    Ok(ledger.close()?)
}

pub fn run() -> Result<()> {
    println!("\n{EVENTS:?} events with {TAGS} tags");
    let folders = EVENTS.map(filled).into_iter().collect::<Result<Vec<_>>>()?;
    reads(&folders, Files::OnlyOnDisk)?;
    reads(&folders, Files::InPageCache)?;
    compare(&folders, 21, |_, round| {
        Ok(vec![
            ("events --tag", format!("events run --tag probe:{round}")),
            ("log --tag", format!("log run --tag probe:{round}")),
        ])
    })?;
    compare(&folders, 1, |_, _| Ok(vec![("verify", "verify run".into())]))?;
    folders.iter().zip(EVENTS).try_for_each(|(folder, events)| appends(folder, events))
}
