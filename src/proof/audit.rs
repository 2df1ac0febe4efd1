//! Verification against what an auditor holds from elsewhere.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Checkpoint, Signers};
use crate::ledger::Observer;
use crate::merkle::Frontier;
use crate::wal::segment_path;
use crate::{Error, Finding, Health, Options, Result, State, Verification, VerifierKey, VoucherCounts};

/// What an auditor got by another way than from the ledger's files.
#[derive(Debug, Clone, Default)]
pub struct Expected {
    checkpoint: Option<(Checkpoint, Vec<VerifierKey>)>,
    /// Those that the checkpoint may be of. Empty if any will do.
    origins: Vec<String>,
    root_key: Option<VerifierKey>,
}

impl Expected {
    /// Nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ledger must extend this checkpoint, which must pass [`Checkpoint::check`] with `keys`.
    #[must_use]
    pub fn checkpoint(self, checkpoint: Checkpoint, keys: &[VerifierKey]) -> Self {
        self.checkpoint_of(&[], checkpoint, keys)
    }

    /// Like [`checkpoint`](Self::checkpoint), and it must also pass [`Checkpoint::check_origin`] with `origins`.
    #[must_use]
    pub fn checkpoint_of(self, origins: &[String], checkpoint: Checkpoint, keys: &[VerifierKey]) -> Self {
        Self { checkpoint: Some((checkpoint, keys.into())), origins: origins.into(), ..self }
    }

    pub(crate) fn held(&self) -> Option<(&Checkpoint, &[VerifierKey])> {
        self.checkpoint.as_ref().map(|(checkpoint, keys)| (checkpoint, keys.as_slice()))
    }

    /// The ledger must have been created with this root key, which then vouches for every other.
    #[must_use]
    pub fn root_key(self, key: VerifierKey) -> Self {
        Self { root_key: Some(key), ..self }
    }
}

/// What [`audit`] found, and what each part of that rests on.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Audit {
    /// The verdict and the findings.
    #[serde(flatten)]
    pub verification: Verification,
    /// The checkpoint, if one was supplied.
    pub held_checkpoint: Option<HeldCheckpoint>,
    /// Every name that was written under.
    pub written_by: Vec<AuthorityUse>,
    /// What was worked out again from the bytes, in words.
    pub recomputed: Vec<String>,
    /// What a supplied key vouches for.
    pub signature_verified: Vec<String>,
    /// What only the files themselves say.
    pub asserted: Vec<String>,
}

/// How a supplied checkpoint stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HeldCheckpoint {
    /// The history that it names.
    pub origin: String,
    /// How many transactions it covers.
    pub size: u64,
    /// Whether its signatures hold and the ledger extends it.
    pub trusted: bool,
    /// Who signed it, if its signatures hold.
    pub signers: Option<Signers>,
}

/// What was written under one name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuthorityUse {
    /// The name.
    pub name: String,
    /// How many transactions.
    pub transactions: u64,
    /// How many of them are signed.
    pub signed_transactions: u64,
    /// Whether the supplied root key vouches for the keys that signed them.
    pub verified: bool,
}

/// Does all that [`Options::verify`] does, and holds the ledger to what is `expected`.
///
/// # Errors
/// As for `verify`. A ledger that contradicts what is expected is [`Health::Inconsistent`].
pub fn audit(options: &Options, path: impl AsRef<Path>, expected: &Expected) -> Result<Audit> {
    Ok(audit_with(expected, |observe| options.verify_with(path.as_ref(), observe))?.0)
}

/// Audits whatever `verify` reads, and also returns the state if every rule held.
pub(crate) fn audit_with(
    expected: &Expected,
    verify: impl FnOnce(Observer<'_>) -> Result<(Verification, Option<State>)>,
) -> Result<(Audit, Option<State>)> {
    let covered = expected.held().map_or(0, |(checkpoint, _)| checkpoint.size());
    let mut frontier = Frontier::default();
    let mut uses = BTreeMap::<String, AuthorityUse>::new();
    let (mut found, state) = verify(&mut |batch| {
        for stored in batch.transactions() {
            if stored.before.next_seq < covered {
                frontier.push(stored.digest);
            }
            let name = stored.view.envelope.authority;
            let used = match uses.get_mut(name) {
                Some(used) => used,
                None => uses.entry(name.into()).or_insert(AuthorityUse { name: name.into(), ..Default::default() }),
            };
            used.transactions += 1;
            used.signed_transactions += u64::from(!stored.view.signature.is_empty());
        }
        Ok(())
    })?;

    let checkpoint = expected
        .held()
        .map(|(held, keys)| hold_to(held, keys, &expected.origins, frontier, state.as_ref(), &mut found));
    let is_rooted = match (&expected.root_key, &state) {
        (Some(key), Some(state)) if state.first_root_key() != Some(key) => {
            let bound = state.first_root_key().map_or("no root key".into(), |bound| format!("the root key {bound}"));
            let message = format_args!("the ledger was created with {bound}, and not with the one supplied");
            found.note(Health::Inconsistent, Finding::new(segment_path(0), 0, message));
            false
        }
        (key, state) => key.is_some() && state.is_some(),
    };
    let authorities =
        uses.into_values().map(|used| AuthorityUse { verified: is_rooted && used.signed_transactions > 0, ..used });

    let mut audit = Audit {
        verification: found,
        held_checkpoint: checkpoint,
        written_by: authorities.collect(),
        recomputed: Vec::new(),
        signature_verified: Vec::new(),
        asserted: Vec::new(),
    };
    audit.describe_recomputed(state.as_ref());
    audit.describe_checkpoint();
    audit.describe_authorities();
    state.iter().for_each(|state| audit.describe_servers(state));
    Ok((audit, state))
}

fn hold_to(
    held: &Checkpoint,
    keys: &[VerifierKey],
    origins: &[String],
    mut frontier: Frontier,
    state: Option<&State>,
    found: &mut Verification,
) -> HeldCheckpoint {
    let signers = held.check(keys);
    let root = (frontier.size() == held.size()).then(|| frontier.root());
    let is_foreign = state.is_some_and(|state| !state.origins().any(|origin| origin == held.origin()));
    let fault = match (&signers, &held.check_origin(origins)) {
        (Err(Error::Refused(refusal)), _) | (_, Err(Error::Refused(refusal))) => Some(refusal.to_string()),
        _ if is_foreign => Some(format!("the checkpoint is of {}, which is no history of this ledger", held.origin())),
        _ => held.mismatch(found.transactions, root).map(|refusal| refusal.to_string()),
    };
    let trusted = fault.is_none() && signers.is_ok();
    if let Some(mut fault) = fault {
        if root.is_none() && held.size() <= found.transactions + found.unconfirmed {
            fault += "; the rest may be unconfirmed, so run `sealbook recover` and try again";
        }
        found.note(Health::Inconsistent, Finding::new("checkpoint", 0, fault));
    }
    HeldCheckpoint { origin: held.origin().into(), size: held.size(), trusted, signers: signers.ok() }
}

impl Audit {
    /// There is a `state` only if every rule held.
    fn describe_recomputed(&mut self, state: Option<&State>) {
        let total = self.verification.transactions;
        self.recomputed.push(format!("every checksum and digest of the first {}", transactions(total)));
        if state.is_some() {
            let knows_all = self.verification.uninterpreted.is_empty();
            let which = if knows_all { "" } else { " of the capabilities that this program knows" };
            self.recomputed
                .push(format!("every rule{which}, and each signature against the key that the ledger binds"));
            let VoucherCounts { recomputed, of_other_programs } = self.verification.vouchers;
            if recomputed > 0 {
                self.recomputed
                    .push(format!("the digest of each snapshot that the log vouches for, {recomputed} in all"));
            }
            if of_other_programs > 0 {
                self.asserted.push(format!(
                    "the digests of other programs' snapshots, {of_other_programs} in all, which this one never uses"
                ));
            }
        }
    }

    fn describe_checkpoint(&mut self) {
        let Some(HeldCheckpoint { trusted: true, size, signers: Some(signers), .. }) = &self.held_checkpoint else {
            self.asserted.push("that this is the whole history, never rewritten: no checkpoint shows it".into());
            return;
        };
        self.signature_verified.push(format!("{} signed the first {}", signers.key.name(), transactions(*size)));
        for cosignature in &signers.cosignatures {
            self.signature_verified.push(format!("{} cosigned that", cosignature.key.name()));
        }
        let uncovered = self.verification.transactions.saturating_sub(*size);
        if uncovered > 0 {
            self.asserted.push(format!("the {} after the checkpoint", transactions(uncovered)));
        }
    }

    fn describe_authorities(&mut self) {
        for used in self.written_by.iter().filter(|used| used.verified) {
            let signed = transactions(used.signed_transactions);
            self.signature_verified
                .push(format!("{:?} signed {signed}, with a key that the root key vouches for", used.name));
        }
        if self.written_by.iter().any(|used| used.signed_transactions > 0 && !used.verified) {
            self.asserted.push("whose the bound keys are: no root key shows it".into());
        }
        self.asserted.push("who wrote each unsigned transaction, all times, and that any program really ran".into());
    }

    fn describe_servers(&mut self, state: &State) {
        for (name, key) in state.authorities() {
            if let Some(key) = key.filter(|key| key.is_a_servers()) {
                let signer = key.name();
                self.asserted
                    .push(format!("that {name:?} sent what {signer} signed for it: that is the server's word"));
            }
        }
    }
}

fn transactions(count: u64) -> String {
    format!("{count} transaction{}", if count == 1 { "" } else { "s" })
}
