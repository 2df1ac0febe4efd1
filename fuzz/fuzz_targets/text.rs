//! Every reader of files that people and other tools write.

#![no_main]

use std::sync::LazyLock;

use sealbook::claims::{self, Anchors, Claim, Importer};
use sealbook::events::Body;
use sealbook::proof::{Checkpoint, ConsistencyProof, InclusionProof};
use sealbook::sim::Disk;
use sealbook::witness::Case;
use sealbook::{Json, Ledger, Options, SigningKey, VerifierKey};

static LEDGER: LazyLock<Ledger> = LazyLock::new(|| Options::built_in().disk(&Disk::new(1)).create("run").unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for format in "list json junit swebench inspect jsonl csv pytest nextest trx nunit xunit ctrf gotest tap".split(' ') {
        let mut importer = Importer::default();
        importer.format = Some(format.parse().unwrap());
        let _ = (importer.plan("plan", data), importer.results("results", data, &Claim::default()));
    }
    let _ = Importer::default().results("results", data, &Claim::default());
    let Ok(text) = str::from_utf8(data) else { return };
    let _ = (text.parse::<Body>(), text.parse::<VerifierKey>(), text.parse::<SigningKey>(), LEDGER.parse_json(text));
    let _ = (text.parse::<Checkpoint>(), text.parse::<ConsistencyProof>(), text.parse::<Case>());
    let _ = text.parse::<InclusionProof>().map(|proof| proof.check(&[]));
    let _ = claims::verify_bundle(text, &Anchors::default());
    if let Ok(json) = text.parse::<Json>() {
        assert_eq!(json.as_str().parse::<Json>().unwrap(), json);
    }
});
