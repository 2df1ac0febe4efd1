//! Disclosing private fields.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::parts::PART_BYTES;
use crate::claims::Claims;
use crate::claims::codes::NO_PRIVATE_FIELD;
use crate::claims::evidence::private::Pack;
use crate::claims::plan::private_ids::PrivateIds;
use crate::claims::read::stored::read_results;
use crate::claims::records::Opened;
use crate::domain::require;
use crate::{Digest, Error, Ledger, Result};

/// A private field that [`open`] disclosed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Disclosed {
    /// The assignment.
    pub id: String,
    /// The field's group.
    pub group: String,
    /// Its text.
    pub text: String,
}

/// Discloses the private fields that `choose` picks by assignment and group. Bundles then hold them.
/// It works after the close too. A private plan's assignments are picked by their real ids, which an opened text may give away.
///
/// # Errors
///
/// [`Error::Refused`] if no field is picked, [`Error::Unavailable`] if the bytes of one are gone,
/// and those of [`Ledger::commit`].
pub fn open(ledger: &Ledger, experiment: &str, choose: impl Fn(&str, &str) -> bool) -> Result<Vec<Disclosed>> {
    let (imports, terms) = ledger.read(|claims: &Claims| {
        claims.experiment(experiment).map(|found| (found.imports.clone(), found.terms_or_none().clone()))
    })??;
    let real_ids = PrivateIds::of(&terms, ledger.reader())?.map(|ids| ids.by_mask()).unwrap_or_default();
    let mut disclosed = Vec::new();
    let mut digests = Vec::new();
    for (results, _) in read_results(ledger.reader(), &imports)? {
        let fields = results.attempts.iter().flat_map(|attempt| {
            let id = real_ids.get(&attempt.id).unwrap_or(&attempt.id);
            attempt.fields.iter().map(move |field| (id, field))
        });
        let chosen = Vec::from_iter(fields.filter(|(id, field)| choose(id, &field.group)));
        let Some(material) = results.source.private.filter(|_| !chosen.is_empty()) else { continue };
        let wanted = BTreeSet::from_iter(chosen.iter().map(|(_, field)| field.digest));
        let texts = private_texts(ledger, material, &wanted)?;
        for (id, field) in chosen {
            let gone = Error::Unavailable { digest: material, cause: "the private fields in it are gone" };
            let text = texts.get(&field.digest).ok_or(gone)?;
            disclosed.push(Disclosed { id: id.clone(), group: field.group.clone(), text: text.clone() });
        }
        digests.extend(wanted);
    }
    require!(!disclosed.is_empty(), NO_PRIVATE_FIELD, about experiment, "the experiment {experiment:?} has no such private field");
    ledger.read(|claims: &Claims| {
        claims.experiment(experiment).map(|found| digests.retain(|digest| !found.opened.contains(digest)))
    })??;
    for fields in digests.chunks(PART_BYTES / size_of::<Digest>()) {
        ledger.commit(&Opened { experiment: experiment.into(), fields: fields.into() })?;
    }
    Ok(disclosed)
}

/// The texts of the wanted fields, as far as `material` still has them.
fn private_texts(ledger: &Ledger, material: Digest, wanted: &BTreeSet<Digest>) -> Result<BTreeMap<Digest, String>> {
    let mut texts = BTreeMap::new();
    if let Some(pack) = Pack::open(ledger.reader(), ledger.inspect(|state| state.material(material))?)? {
        pack.find(wanted, |digest, opening| drop(texts.insert(digest, opening.text)))?;
    }
    Ok(texts)
}
