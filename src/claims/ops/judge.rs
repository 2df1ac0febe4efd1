//! The operations that give a verdict.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::claims::{self, Anchors, Status, Verdict};
use crate::operation::{Caller, File, Needs, Operation, OrNotFound, Outcome};
use crate::proof::Checkpoint;
use crate::{Access, Conclusion, VerifierKey};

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
}

impl Operation for Check {
    const NAME: &str = "claim.check";
    const NEEDS: Needs = Needs::READ;
    type Answer = Verdict;

    fn run(self, caller: &Caller) -> Outcome<Verdict> {
        claims::check(&caller.reader()?, &self.experiment, &self.held.into()).or_not_found(&self.experiment)
    }

    fn conclusion(verdict: &Verdict) -> Conclusion {
        conclusion_of(verdict)
    }
}

/// Write an experiment's receipt, refuse all later evidence, and give the verdict.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// The experiment's name.
    pub experiment: String,
}

impl Operation for Close {
    const NAME: &str = "claim.close";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Verdict;

    fn run(self, caller: &Caller) -> Outcome<Verdict> {
        caller.access_without_cache()?.with(|ledger| claims::close(ledger, &self.experiment))?;
        caller.run(Check { experiment: self.experiment, held: Held::default() })
    }

    fn conclusion(verdict: &Verdict) -> Conclusion {
        conclusion_of(verdict)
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
}

impl Operation for Export {
    const NAME: &str = "claim.export";
    const NEEDS: Needs = Needs::READ;
    type Answer = Verdict;

    fn run(self, caller: &Caller) -> Outcome<Verdict> {
        let exported = claims::export(&caller.reader()?, &self.experiment, &self.held.into());
        let (verdict, bundle) = exported.or_not_found(&self.experiment)?;
        if verdict.status != Status::Invalid {
            caller.deliver(|document| {
                serde_json::to_writer(&mut *document, &bundle)?;
                writeln!(document)
            })?;
        }
        Ok(verdict)
    }

    fn conclusion(verdict: &Verdict) -> Conclusion {
        conclusion_of(verdict)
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
