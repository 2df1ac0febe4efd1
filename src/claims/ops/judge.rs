//! The operations that give a verdict.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::claims::read::{Judged, check_from, export_from};
use crate::claims::{self, Anchors, Status, Verdict};
use crate::operation::{Caller, File, Needs, Operation, OrNotFound, Outcome};
use crate::proof::Checkpoint;
use crate::{Access, Conclusion, Reader, VerifierKey};

const LARGEST_BUNDLE_MIB: u64 = 8192;

/// What the caller holds from elsewhere.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Held {
    /// A checkpoint that covers the commit and none of the evidence.
    pub anchor: Option<Checkpoint>,
    /// A checkpoint that covers the close.
    pub checkpoint: Option<Checkpoint>,
    /// The ledger's keys, of which one must have signed both, and cosigners' keys, which all must have.
    pub keys: Vec<VerifierKey>,
    /// The origins that both may be of. The default is any.
    pub origins: Vec<String>,
}

impl From<Held> for Anchors {
    fn from(Held { anchor, checkpoint, keys, origins }: Held) -> Self {
        Self { anchor, checkpoint, keys, origins }
    }
}

/// Whoever brings a key is an auditor, and takes nothing from the cache.
fn reader_of(caller: &Caller, held: &Held, strict: bool) -> Outcome<Reader> {
    let reader = caller.reader()?;
    Ok(if strict || !held.keys.is_empty() { reader.without_cache() } else { reader })
}

fn conclusion_of(verdict: &Verdict) -> Conclusion {
    match verdict.status {
        Status::Pass => Conclusion::Yes,
        Status::InconclusiveCoverage | Status::InconclusiveSufficiency => Conclusion::Inconclusive,
        Status::Invalid => Conclusion::No,
    }
}

/// Say whether an experiment's evidence is complete and sufficient. `PASS` does not mean that the assignments passed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The experiment's name.
    pub experiment: String,
    #[serde(default)]
    pub held: Held,
    /// Rest on the log alone, and replay all of it. A key does so too.
    #[serde(default)]
    pub strict: bool,
}

impl Operation for Check {
    const NAME: &str = "claim.check";
    const NEEDS: Needs = Needs::READ;
    type Answer = Judged;

    fn run(self, caller: &Caller) -> Outcome<Judged> {
        let reader = reader_of(caller, &self.held, self.strict)?;
        check_from(&reader, &self.experiment, &self.held.into()).or_not_found(&self.experiment)
    }

    fn conclusion(judged: &Judged) -> Conclusion {
        conclusion_of(&judged.verdict)
    }
}

/// Write an experiment's receipt, refuse all later evidence, and give the verdict.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// The experiment's name.
    pub experiment: String,
    /// Rest on the log alone, and replay all of it.
    #[serde(default)]
    pub strict: bool,
}

impl Operation for Close {
    const NAME: &str = "claim.close";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Judged;

    fn run(self, caller: &Caller) -> Outcome<Judged> {
        let access = if self.strict { caller.access_without_cache() } else { caller.access_with_vouched_cache() };
        access?.with(|ledger| claims::close(ledger, &self.experiment))?;
        caller.run(Check { experiment: self.experiment, held: Held::default(), strict: self.strict })
    }

    fn conclusion(judged: &Judged) -> Conclusion {
        conclusion_of(&judged.verdict)
    }
}

/// Give the verdict and, unless it is `INVALID`, a document: the bundle that `claim.verify` checks with no ledger.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// The experiment's name.
    pub experiment: String,
    #[serde(default)]
    pub held: Held,
    /// Rest on the log alone, and replay all of it. A key does so too.
    #[serde(default)]
    pub strict: bool,
}

impl Operation for Export {
    const NAME: &str = "claim.export";
    const NEEDS: Needs = Needs::READ;
    type Answer = Judged;

    fn run(self, caller: &Caller) -> Outcome<Judged> {
        let reader = reader_of(caller, &self.held, self.strict)?;
        let exported = export_from(&reader, &self.experiment, &self.held.into());
        let (judged, bundle) = exported.or_not_found(&self.experiment)?;
        if judged.verdict.status != Status::Invalid {
            caller.deliver(|document| {
                serde_json::to_writer(&mut *document, &bundle)?;
                writeln!(document)
            })?;
        }
        Ok(judged)
    }

    fn conclusion(judged: &Judged) -> Conclusion {
        conclusion_of(&judged.verdict)
    }
}

/// Check a bundle, with no ledger at hand.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// What `claim.export` made.
    pub bundle: File,
    #[serde(default)]
    pub held: Held,
}

impl Operation for Verify {
    const NAME: &str = "claim.verify";
    const NEEDS: Needs = Needs::READ;
    type Answer = Verdict;

    fn run(mut self, _: &Caller) -> Outcome<Verdict> {
        self.bundle.parse(LARGEST_BUNDLE_MIB, |json| claims::verify_bundle(json, &self.held.into()))
    }

    fn conclusion(verdict: &Verdict) -> Conclusion {
        conclusion_of(verdict)
    }
}
