//! Commands at a usual size and at ten times that. Work on all of it may take ten times as long, and the rest no longer.

use anyhow::Result;
use sealbook::Options;
use sealbook::fog::{
    self, Address, Admission, EffectKind, ElementKind, EvidenceRef, Footprint, Proposal, Scope, world,
};
use sealbook::material::{self, Privacy};
use serde_json::json;

use crate::command::{Folder, compare};

const EMPTY: &str = "blake3:af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";

pub fn run() -> Result<()> {
    println!("\n100 and 1,000 candidates; 2,000 and 20,000 segments");
    whole_jobs()?;
    println!("\n1,000 and 10,000 effects, reminders and pieces of material");
    small_steps()
}

fn whole_jobs() -> Result<()> {
    let folders = [Folder::new()?, Folder::new()?];
    compare(&folders, 3, |size, round| {
        let (folder, scale) = (&folders[size], [1, 10][size]);
        folder.run(&format!("init tuned-{round}"))?;
        folder.write("score.sh", r#"echo '{"score": 1, "metrics": {"risk": 0}}'"#)?;
        let spec = format!(
            "name = 'tune'\ncommand = ['sh', 'score.sh']\nfiles = ['score.sh']\nseed = 1\ngate_seed = 2\n\
             generations = {}\nchildren = 10\nparameters.x = {{ min = 0.0, max = 10.0, start = 5.0 }}\n\
             budget = {{ evals = 2000 }}\nsafety_floor = {{ metric = 'risk', below = 1.0 }}\n",
            10 * scale
        );
        folder.write("spec.toml", spec)?;
        folder.run(&format!("init small-{round} --segment-size 4096"))?;
        folder.write("lines", format!("\"{}\"\n", "x".repeat(3000)).repeat(2000 * scale))?;
        Ok(vec![
            ("evolve run", format!("evolve run tuned-{round} spec.toml")),
            ("evolve lineage", format!("evolve lineage tuned-{round} tune")),
            ("evolve budget", format!("evolve budget tuned-{round} tune")),
            ("append, a segment a line", format!("append small-{round} lines --stream s")),
            ("status of those", format!("status small-{round}")),
            ("log of those", format!("log small-{round} --stream s")),
            ("verify of those", format!("verify small-{round}")),
            ("backup of those", format!("backup small-{round} copy-{round}")),
            (
                "mirror push of those",
                format!("mirror push small-{round} file://{}", folder.path(format!("mirror-{round}")).display()),
            ),
        ])
    })
}

fn evidence() -> EvidenceRef {
    EvidenceRef {
        evidence_id: "empty".into(),
        digest: EMPTY.into(),
        media_type: "text/plain".into(),
        producer: "a".into(),
    }
}

fn proposal(number: u64) -> Proposal {
    Proposal {
        proposal_id: format!("out-{number}"),
        worker_id: "a".into(),
        episode_id: "e".into(),
        target_addresses: vec![Address::new("t", ElementKind::Edge, format!("edge-{number}"))],
        proposed_effect: EffectKind::BlockRoute.into(),
        applicability: Scope::new("env", [""; 0]),
        evidence_refs: vec![evidence()],
        ..Proposal::default()
    }
}

fn reminder(number: u64) -> world::SemanticRecord {
    world::SemanticRecord {
        record_id: format!("record-{number}"),
        episode_id: "e".into(),
        producer: "a".into(),
        authority: "harness".into(),
        cues: [world::Cue::new(format!("edge-{number}"), "is", "weak")].into(),
        ..Default::default()
    }
}

fn filled(count: u64) -> Result<Folder> {
    let folder = Folder::new()?;
    let ledger = Options::built_in().create(folder.path("run"))?;
    let store = Options::built_in().create(folder.path("store"))?;
    fog::create(&ledger, "e", "t", ["harness"])?;
    fog::add_evidence(&ledger, &evidence(), None)?;
    for number in 0..count {
        fog::submit(&ledger, &proposal(number), &Admission::of(&proposal(number), "harness", number + 1))?;
        world::remember(&ledger, &reminder(number))?;
        material::put(&store, "note", Privacy::Public, &number.to_le_bytes()[..])?;
    }
    ledger.close().and(store.close())?;
    Ok(folder)
}

fn small_steps() -> Result<()> {
    let counts = [1000, 10_000];
    let folders = [filled(counts[0])?, filled(counts[1])?];
    compare(&folders, 21, |size, round| {
        let (folder, number) = (&folders[size], counts[size] + round);
        let admission = Admission::of(&proposal(number), "harness", number + 1);
        folder.write("submission", json!({"proposal": proposal(number), "admission": admission}).to_string())?;
        let footprint = Footprint {
            worker_id: "b".into(),
            episode_id: "e".into(),
            topology_ref: "t".into(),
            planned_addresses: proposal(round).target_addresses,
            environment_fingerprint: "env".into(),
            ..Footprint::default()
        };
        folder.write("footprint", json!(footprint).to_string())?;
        folder.write("record", json!(reminder(number)).to_string())?;
        folder.write("query", json!({"cues": [["edge-1", "is", "weak"]], "classes": ["active"]}).to_string())?;
        Ok(vec![
            ("fog submit", "fog submit run submission".into()),
            ("fog project", "fog project run footprint".into()),
            ("fog rebase", "fog rebase run footprint".into()),
            ("fog explain", "fog explain run e edge-1".into()),
            ("fog remember", "fog remember run record".into()),
            ("material put", "material put store record".into()),
            ("fog activate", "fog activate run query".into()),
            ("fog show", "fog show run e".into()),
            ("material list", "material list store".into()),
        ])
    })
}
