use crate::Refusal;
use crate::ledger::codes;
use crate::ledger::{SigningKey, VerifierKey};

/// Writes what the ledger records about itself. Nobody else may use the name.
pub(in crate::ledger) const ENGINE: &str = "sealbook";
/// Holds the key that a ledger may bind when it is created.
pub(in crate::ledger) const ROOT: &str = "root";

/// The name that a transaction is written under, with its key if the ledger binds it to one.
///
/// A name with no key is merely asserted: anyone who can write to the ledger can use it. The
/// default is `local`.
///
/// ```
/// use sealbook::events::{Body, Event};
/// use sealbook::{Authority, Options, SigningKey};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let key = SigningKey::generate("grader")?;
/// ledger.grant("grader", key.verifier())?;
///
/// let score = Event::new("scores", Body::of(&0.9)?);
/// let grader = Authority::named("grader");
/// assert!(ledger.with_authority(grader.clone()).commit(&score).is_err()); // it must sign now
/// ledger.with_authority(grader.with_key(key)).commit(&score)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Authority {
    name: String,
    key: Option<SigningKey>,
}

impl Authority {
    /// An authority with no key.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), key: None }
    }

    /// The authority that grants, rotates and revokes keys, where the ledger binds a root key.
    pub fn root(key: SigningKey) -> Self {
        Self::named(ROOT).with_key(key)
    }

    /// The authority of what the ledger records about itself.
    pub(in crate::ledger) fn engine() -> Self {
        Self::named(ENGINE)
    }

    /// Signs the authority's transactions with `key`.
    #[must_use]
    pub fn with_key(self, key: SigningKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    #[cfg(feature = "server")]
    pub(crate) fn is_engine(&self) -> bool {
        self.name == ENGINE
    }

    #[cfg(feature = "client")]
    pub(crate) fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// The key to sign with, given the one that the ledger binds to this name.
    pub(in crate::ledger) fn key_for(&self, bound: Option<&VerifierKey>) -> Result<Option<&SigningKey>, Refusal> {
        let name = &self.name;
        match (bound, &self.key) {
            (None, None) => Ok(None),
            (Some(bound), Some(key)) if bound == key.verifier() => Ok(Some(key)),
            (Some(bound), _) => {
                let reason = format!("the authority {name:?} must sign with the key {bound}");
                Err(codes::WRONG_KEY.refusal(reason).about(name))
            }
            (None, Some(_)) => {
                let reason = format!("the ledger binds no key to the authority {name:?}; grant it one first");
                Err(codes::AUTHORITY_NOT_BOUND.refusal(reason).about(name))
            }
        }
    }
}

impl Default for Authority {
    fn default() -> Self {
        Self::named("local")
    }
}
