//! A ledger with a night's experiment for each day of 36 days, one year and ten.

use anyhow::Result;
use sealbook::Options;
use sealbook::claims::{self, Attempt, Claim, Manifest, Outcome, ResultFile, Terms};
use sealbook::events::{Body, Event};

use crate::command::{Folder, compare};

const NIGHTS: [u64; 3] = [36, 365, 3650];
const IDS: u64 = 2000;

/// Each night, one test goes and another comes.
fn ids(night: u64) -> impl Iterator<Item = String> {
    (night..night + IDS).map(|number| format!("tests/test_{}.py::test_case_{number}", number / 40))
}

fn aged(nights: u64) -> Result<Folder> {
    let folder = Folder::new()?;
    for night in 0..nights {
        let ledger = Options::built_in().open_or_create(folder.path("run"))?;
        let name = format!("nightly-{night}");
        let mut terms = Terms::default();
        terms.series = Some("nightly".into());
        terms.subject.insert("revision".into(), night.to_string());
        claims::commit_with(&ledger, &Manifest::new(&name, ids(night))?, &Claim::default(), &terms)?;
        let attempts = ids(night).map(|id| Attempt::new(id, Outcome::Passed)).collect();
        claims::import(&ledger, &name, &[ResultFile::new("results", "custom", name.as_bytes(), attempts)])?;
        claims::close(&ledger, &name)?;
        let is_one_of_ten = night * 10 / nights != (night + 1) * 10 / nights;
        ledger.commit(&Event::new(if is_one_of_ten { "short" } else { "notes" }, Body::of(&night)?))?;
        ledger.close()?;
    }
    folder.write("line", "1\n")?;
    folder.sign().map(|()| folder)
}

pub fn run() -> Result<()> {
    println!("\n{NIGHTS:?} nightlies of {IDS} ids");
    let folders = NIGHTS.map(aged).into_iter().collect::<Result<Vec<_>>>()?;
    compare(&folders, 21, |size, round| {
        let (folder, night) = (&folders[size], NIGHTS[size] + round);
        folder.write("plan.txt", String::from_iter(ids(night).map(|id| id + "\n")))?;
        folder
            .write("results.csv", format!("id,outcome\n{}", String::from_iter(ids(night).map(|id| id + ",pass\n"))))?;
        Ok(vec![
            ("claim commit", format!("claim commit run nightly-{night} --assignments plan.txt --series nightly")),
            ("claim import", format!("claim import run nightly-{night} results.csv")),
            ("claim check", format!("claim check run nightly-{night} --json")),
            ("claim close", format!("claim close run nightly-{night} --json")),
            ("claim export", format!("claim export run nightly-{night} --output bundle.json --json")),
            ("claim check, an old one", format!("claim check run nightly-{round} --json")),
            ("status", "status run".into()),
            ("append", "append run line --stream notes".into()),
            ("prove", format!("prove run {} --checkpoint note", NIGHTS[size] * round / 5)),
            ("a stream of ten events", "log run --stream short".into()),
            ("claim list", "claim list run".into()),
        ])
    })?;
    compare(&folders, 1, |_, _| Ok(vec![("verify", "verify run".into()), ("replay", "replay run".into())]))
}
