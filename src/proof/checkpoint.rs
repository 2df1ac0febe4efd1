//! C2SP's signed-note, tlog-checkpoint and tlog-cosignature.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::codes;
use super::text::{self, Parsed};
use crate::merkle::empty_root;
use crate::{Digest, Error, Refusal, Result, SigningKey, VerifierKey};

const MOST_SIGNATURES: usize = 100;

/// A signed statement of a ledger's origin, size and Merkle root. `parse` reads one and `Display`
/// writes it. Nothing in it counts until [`check`](Self::check) has passed.
///
/// ```
/// use sealbook::proof::{self, Checkpoint};
/// use sealbook::{Options, SigningKey};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::new().origin("example.com/evals").create(directory.path())?;
/// let key = SigningKey::generate("example.com/evals")?;
/// let text = proof::checkpoint(ledger.reader(), &key, None)?.to_string();
///
/// // Whoever holds the text and the public key can check it.
/// let checkpoint: Checkpoint = text.parse()?;
/// checkpoint.check(&[key.verifier().clone()])?;
/// assert_eq!((checkpoint.origin(), checkpoint.size()), ("example.com/evals", 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    /// The signed lines.
    body: String,
    size: u64,
    root: Digest,
    signatures: Vec<Signature>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Signature {
    name: String,
    /// The key's id, and then the signature.
    bytes: Vec<u8>,
}

/// Those of the supplied keys that have signed a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Signers {
    /// The ledger's key.
    pub key: VerifierKey,
    /// The cosigners.
    pub cosignatures: Vec<Cosignature>,
}

/// A cosigner's word that a checkpoint extends all that it had seen of the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cosignature {
    /// The cosigner.
    pub key: VerifierKey,
    /// When, by its clock, in seconds since 1970.
    pub time: u64,
}

impl Checkpoint {
    pub(crate) fn sign(origin: &str, size: u64, root: Digest, key: &SigningKey) -> Result<Self> {
        if key.verifier().is_cosigner() {
            return Err(Error::invalid("that is a cosigner's key, which signs only with `sealbook cosign`"));
        }
        let body = format!("{origin}\n{size}\n{}\n", text::base64(root.as_bytes()));
        let signature = Signature::new(key.verifier(), &key.sign(body.as_bytes()));
        Ok(Self { body, size, root, signatures: vec![signature] })
    }

    pub(super) fn cosigned(&self, key: &SigningKey, time: u64) -> Result<Self> {
        let signature = key.sign(self.cosigned_message(time).as_bytes());
        let mut cosigned = self.clone();
        cosigned.signatures.retain(|earlier| earlier.by(key.verifier()).is_none());
        if cosigned.signatures.len() == MOST_SIGNATURES {
            return Err(Error::invalid(format_args!(
                "the checkpoint has {MOST_SIGNATURES} signatures, and no room for another"
            )));
        }
        cosigned.signatures.push(Signature::new(key.verifier(), &[&time.to_be_bytes()[..], &signature].concat()));
        Ok(cosigned)
    }

    #[cfg(feature = "client")]
    pub(super) fn is_signed_by(&self, key: &VerifierKey) -> Result<bool> {
        Ok(self.earliest_signature_by(key)?.is_some())
    }

    /// Adds those of some signature lines that are by `key`. There must be one, and all of them must be right.
    #[cfg(feature = "client")]
    pub(super) fn with_signatures_of(mut self, key: &VerifierKey, lines: &str) -> Result<Self> {
        let offered = lines.lines().filter_map(|line| Signature::read(line).ok());
        self.signatures.extend(offered.filter(|signature| signature.by(key).is_some()).take(1));
        if !self.is_signed_by(key)? {
            return Err(codes::NOT_COSIGNED
                .refusal(format!("the cosigner gave no signature by {key}"))
                .about(key)
                .into());
        }
        Ok(self)
    }

    /// The lines of the signatures by `key`.
    #[cfg(feature = "server")]
    pub(crate) fn lines_signed_by(&self, key: &VerifierKey) -> String {
        self.signatures.iter().filter(|signature| signature.by(key).is_some()).map(ToString::to_string).collect()
    }

    /// The name of the ledger's history.
    pub fn origin(&self) -> &str {
        self.body.lines().next().unwrap_or_default()
    }

    /// How many transactions it covers.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The root of their Merkle tree.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// Checks that one of the ledger's keys among `keys` has signed, and every cosigner's among them.
    /// Signatures of other keys are ignored. A key may sign for many ledgers, so also call
    /// [`check_origin`](Self::check_origin).
    ///
    /// # Errors
    /// [`Error::Refused`] if a signature is missing or wrong, or the size is 0 and the root is not the empty tree's.
    pub fn check(&self, keys: &[VerifierKey]) -> Result<Signers> {
        let mut signer = None;
        let mut cosignatures = Vec::new();
        for key in keys {
            match self.earliest_signature_by(key)? {
                Some(time) if key.is_cosigner() => cosignatures.push(Cosignature { key: key.clone(), time }),
                None if key.is_cosigner() => {
                    let reason = format!("the checkpoint is not cosigned by {key}");
                    return Err(codes::NOT_COSIGNED.refusal(reason).about(key).into());
                }
                Some(_) if signer.is_none() => signer = Some(key.clone()),
                Some(_) | None => {}
            }
        }
        let Some(key) = signer else {
            let reason = "the checkpoint is not signed by any key that was supplied";
            return Err(codes::NOT_SIGNED.refusal(reason).about(self.origin()).into());
        };
        self.check_root_if_empty()?;
        Ok(Signers { key, cosignatures })
    }

    /// Checks that the checkpoint is of one of `origins`. An empty list pins nothing, and any origin passes.
    ///
    /// Names must match exactly. A later history has an origin of its own and may lack transactions of
    /// the earlier one, so it passes only if it is listed too.
    ///
    /// # Errors
    /// [`Error::Refused`] if it is of another origin.
    pub fn check_origin(&self, origins: &[String]) -> Result<()> {
        if origins.is_empty() || origins.iter().any(|origin| origin == self.origin()) {
            return Ok(());
        }
        let wanted = Vec::from_iter(origins.iter().map(|origin| format!("{origin:?}"))).join(" or ");
        let reason = format!(
            "the checkpoint's origin is {:?}, and not {wanted}: it is of another ledger, \
             or of another history, which a repair, a restore or a write to a backup starts",
            self.origin()
        );
        Err(codes::WRONG_ORIGIN.refusal(reason).about(self.origin()).into())
    }

    /// No proof starts or ends at size 0, so nothing else would ever test such a root.
    pub(super) fn check_root_if_empty(&self) -> Result<()> {
        if self.size == 0 && self.root != empty_root() {
            let reason = "a checkpoint of size 0 must have the root of the empty tree, and has another";
            return Err(codes::INVALID_CHECKPOINT.refusal(reason).about(self.origin()).into());
        }
        Ok(())
    }

    #[cfg(feature = "mirror")]
    pub(crate) fn has_wrong_signature(&self, keys: &[VerifierKey]) -> bool {
        keys.iter().any(|key| self.earliest_signature_by(key).is_err())
    }

    /// Why a ledger of `size` transactions, with this root at the checkpoint's size, does not extend it.
    pub(crate) fn mismatch(&self, size: u64, root: Option<Digest>) -> Option<Refusal> {
        let covered = self.size;
        let refusal = match root {
            None => codes::ROLLED_BACK.refusal(format!(
                "the checkpoint covers {covered} transactions and the ledger has {size}: \
                 it was rolled back, or is another ledger"
            )),
            Some(root) if root != self.root => codes::FORKED.refusal(format!(
                "the first {covered} transactions are not those of the checkpoint: \
                 the history was rewritten or forked, or is another ledger's"
            )),
            Some(_) => return None,
        };
        Some(refusal.about(self.origin()))
    }

    /// The time of the earliest signature by `key`, if it has signed. Fails if any signature in its name is wrong.
    fn earliest_signature_by(&self, key: &VerifierKey) -> Result<Option<u64>> {
        let wrong = || {
            codes::INVALID_CHECKPOINT
                .refusal(format!("the checkpoint's signature by {key} is wrong, so it was edited"))
                .about(key)
        };
        let mut times = Vec::new();
        for signature in self.signatures.iter().filter_map(|signature| signature.by(key)) {
            times.push(self.time_if_valid(key, signature).ok_or_else(wrong)?);
        }
        Ok(times.into_iter().min())
    }

    /// A plain signature has no time, and gives 0.
    fn time_if_valid(&self, key: &VerifierKey, signature: &[u8]) -> Option<u64> {
        if !key.is_cosigner() {
            return key.verifies(self.body.as_bytes(), signature).then_some(0);
        }
        let (time, signature) = signature.split_first_chunk()?;
        let time = u64::try_from(i64::from_be_bytes(*time)).ok()?;
        key.verifies(self.cosigned_message(time).as_bytes(), signature).then_some(time)
    }

    fn cosigned_message(&self, time: u64) -> String {
        format!("cosignature/v1\ntime {time}\n{}", self.body)
    }

    pub(super) fn read(note: &str) -> Parsed<Self> {
        if note.contains(|letter: char| letter < ' ' && letter != '\n') {
            return Err("the checkpoint holds a control character".into());
        }
        let (body, signatures) = note.rsplit_once("\n\n").ok_or("no empty line and signature follow the checkpoint")?;
        if body.split('\n').any(str::is_empty) {
            return Err("the checkpoint has an empty line before its end".into());
        }
        let mut lines = body.lines().skip(1);
        let size = text::number("the size on line 2 of the checkpoint", lines.next())?;
        let root = text::hash("the root on line 3 of the checkpoint", lines.next().unwrap_or_default())?;
        let signatures =
            signatures.lines().take(MOST_SIGNATURES + 1).map(Signature::read).collect::<Parsed<Vec<_>>>()?;
        if !(1..=MOST_SIGNATURES).contains(&signatures.len()) {
            return Err(format!("a checkpoint has 1 to {MOST_SIGNATURES} signatures"));
        }
        Ok(Self { body: format!("{body}\n"), size, root, signatures })
    }
}

impl Signature {
    fn new(key: &VerifierKey, signature: &[u8]) -> Self {
        Self { name: key.name().into(), bytes: [&key.id(), signature].concat() }
    }

    fn by(&self, key: &VerifierKey) -> Option<&[u8]> {
        self.bytes.strip_prefix(&key.id()).filter(|_| self.name == key.name())
    }

    fn read(line: &str) -> Parsed<Self> {
        let parts = line.strip_prefix("— ").and_then(|rest| rest.split_once(' '));
        let is_name =
            |name: &str| !name.is_empty() && !name.contains(|letter: char| letter.is_whitespace() || letter == '+');
        let (name, encoded) = parts.filter(|(name, _)| is_name(name)).ok_or("a signature is not `— name base64`")?;
        let bytes = Some(text::bytes("a signature", encoded)?).filter(|bytes| bytes.len() > 4);
        Ok(Self { name: name.into(), bytes: bytes.ok_or("a signature is cut short")? })
    }
}

impl FromStr for Checkpoint {
    type Err = Error;

    fn from_str(note: &str) -> Result<Self> {
        Self::read(&text::tidy(note)).map_err(|cause| Error::invalid(format_args!("not a whole checkpoint: {cause}")))
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.body)?;
        self.signatures.iter().try_for_each(|signature| signature.fmt(f))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "— {} {}", self.name, text::base64(&self.bytes))
    }
}

crate::macros::serde_as_text!(Checkpoint);
