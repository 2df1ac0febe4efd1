//! Compares a plain hash-chained log with claim bundles, on omissions, mutations, harmless variations and cheats.
//!
//! `cargo run --release --example claims_comparison [DIRECTORY]`
//!
//! The author is the adversary: it edits the evidence, and then writes the plain log. Given a
//! directory, the program saves each bundle there, with the verdicts in `cases.json`.

mod cases;
mod cheats;

use std::path::PathBuf;

use sealbook::claims::{
    self, Anchors, Attempt, Claim, Direction, Manifest, Outcome, ResultFile, Scoring, Status, Verdict,
};
use sealbook::events::{Body, Event};
use sealbook::sim::Disk;
use sealbook::{Health, Options, SigningKey, Transaction, proof};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ASSIGNMENTS: usize = 100;

/// Two shards and a retry. `t007` fails and then passes.
fn honest_bundle(key: &SigningKey) -> Result<Value> {
    let (ledger, mut claim, mut anchors) =
        (Options::built_in().disk(&Disk::new(1)).create("run")?, Claim::default(), Anchors::default());
    let id = |number: usize| format!("t{number:03}");
    claim.score = Some(Scoring::new("accuracy", Direction::Higher, 0.0));
    claim.required_groups.insert("prompt".into());
    claim.required_openings.insert("answer".into());
    claims::commit(&ledger, &Manifest::new("study", (0..ASSIGNMENTS).map(id))?, &claim)?;
    anchors.anchor = Some(proof::checkpoint(ledger.reader(), key, None)?);
    for (name, numbers) in [("first", 0..50), ("second", 50..ASSIGNMENTS), ("retry", 7..8)] {
        let attempt = |number| match number % 7 == 0 && name != "retry" {
            true => Attempt::new(id(number), Outcome::Failed).scored(0.1),
            false => Attempt::new(id(number), Outcome::Passed).scored(0.9),
        };
        let mut file = ResultFile::new(name, "custom", name.as_bytes(), numbers.clone().map(attempt).collect());
        for index in 0..numbers.len() {
            file =
                file.with_private(index, "prompt", format!("question {index}")).with_private(index, "answer", "é\n42");
        }
        claims::import(&ledger, "study", &[file])?;
    }
    claims::open(&ledger, "study", |id, group| group == "answer" || id == "t001")?;
    claims::close(&ledger, "study")?;
    anchors.checkpoint = Some(proof::checkpoint(ledger.reader(), key, None)?);
    Ok(serde_json::to_value(claims::export(ledger.reader(), "study", &anchors)?.1)?)
}

/// All that a plain log can say is whether its chain holds.
fn plain_log_accepts(bundle: &Value) -> Result<bool> {
    let options = Options::built_in().disk(&Disk::new(1));
    let files = bundle.pointer("/evidence/results").and_then(Value::as_array).ok_or("no results")?;
    let lines = files.iter().filter_map(|file| file.get("attempts")?.as_array()).flatten();
    let events = lines.map(|line| Ok(Event::new("log", Body::of(line)?))).collect::<Result<Vec<_>>>()?;
    options.create("log")?.commit(Transaction::from_iter(&events))?;
    Ok(options.verify("log")?.status == Health::Ok)
}

/// Keeps each bundle with its verdict, for another verifier to judge.
struct Saved {
    directory: Option<PathBuf>,
    cases: Vec<Value>,
}

impl Saved {
    fn verify(&mut self, name: &str, text: &str, anchors: &Anchors) -> Result<Verdict> {
        let verdict = claims::verify_bundle(text, anchors)?;
        if let Some(directory) = &self.directory {
            let file = format!("{}.json", self.cases.len());
            std::fs::write(directory.join(&file), text)?;
            self.cases.push(json!({"name": name, "file": file, "keys": anchors.keys, "verdict": verdict}));
            std::fs::write(directory.join("cases.json"), json!(self.cases).to_string())?;
        }
        Ok(verdict)
    }
}

/// How often one way of checking was wrong.
#[derive(Default)]
struct Mistakes {
    false_passes: usize,
    false_alarms: usize,
}

impl Mistakes {
    fn count(&mut self, accepts: bool, is_harmless: bool) {
        self.false_passes += usize::from(accepts && !is_harmless);
        self.false_alarms += usize::from(!accepts && is_harmless);
    }
}

/// Gives how many cases got another status than expected.
fn compare_edits(key: &SigningKey, saved: &mut Saved) -> Result<usize> {
    let honest = honest_bundle(key)?;
    let (mut plain, mut bundled, mut unexpected) = (Mistakes::default(), Mistakes::default(), 0);
    println!("{:<58} {:<10} bundle", format!("An edit to {ASSIGNMENTS} assignments"), "plain log");
    for (number, case) in cases::ALL.iter().enumerate() {
        let (mut bundle, mut anchors) = (honest.clone(), Anchors::default());
        case.apply(&mut bundle).ok_or("the case does not fit the bundle")?;
        anchors.keys.extend(case.with_key.then(|| key.verifier().clone()));
        let text = if number % 2 == 0 { bundle.to_string() } else { format!("{bundle:#}").replace('\n', "\r\n") };
        let status = saved.verify(case.name, &text, &anchors)?.status;
        let accepts = plain_log_accepts(&bundle)?;
        println!("{:<58} {:<10} {status}", case.name, if accepts { "accepts" } else { "rejects" });
        plain.count(accepts, case.expected == Status::Pass);
        bundled.count(status == Status::Pass, case.expected == Status::Pass);
        unexpected += usize::from(status != case.expected);
    }
    let harmless = cases::ALL.iter().filter(|case| case.expected == Status::Pass).count();
    let faults = cases::ALL.len() - harmless;
    println!("\nFalse PASS in {faults} faults: plain log {}, bundle {}.", plain.false_passes, bundled.false_passes);
    let (in_plain, in_bundle) = (plain.false_alarms, bundled.false_alarms);
    println!("False alarms in {harmless} harmless variations: plain log {in_plain}, bundle {in_bundle}.");
    Ok(unexpected)
}

/// Gives how many cheats met something else than expected. A plain log has no rule that could notice one.
fn play_cheats(key: &SigningKey, saved: &mut Saved) -> Result<usize> {
    let mut anchors = Anchors::default();
    anchors.keys.push(key.verifier().clone());
    let mut unexpected = 0;
    println!("\n{:<58} meets", "A cheat that edits nothing");
    for cheat in cheats::ALL {
        let (how, codes) = match cheat.play(key) {
            Err(refusal) => ("a refusal", vec![refusal.code().name()]),
            Ok(bundle) => {
                let verdict = saved.verify(cheat.name, &serde_json::to_string(&bundle)?, &anchors)?;
                match verdict.reasons.first() {
                    Some(reason) => (verdict.status.name(), vec![reason.rule.name()]),
                    None if verdict.caveats.is_empty() => ("PASS", Vec::new()),
                    None => ("a caveat", verdict.caveats.iter().map(|caveat| caveat.code).collect()),
                }
            }
        };
        println!("{:<58} {how}{}", cheat.name, codes.first().map(|code| format!(": {code}")).unwrap_or_default());
        unexpected += usize::from(codes.first().copied() != cheat.expected);
    }
    Ok(unexpected)
}

fn main() -> Result<()> {
    let key = SigningKey::generate("study")?;
    let mut saved = Saved { directory: std::env::args_os().nth(1).map(PathBuf::from), cases: Vec::new() };
    match compare_edits(&key, &mut saved)? + play_cheats(&key, &mut saved)? {
        0 => Ok(()),
        unexpected => Err(format!("{unexpected} cases did not end as expected").into()),
    }
}
