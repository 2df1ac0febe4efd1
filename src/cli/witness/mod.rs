mod look;
mod record;

use crate::witness::Witnesses;
use crate::{Digest, Error, Result};

super::set::commands! {
    /// Reproduce, shrink and keep counterexamples, and gate releases on them
    ///
    /// An INSTANCE or a SEMANTIC_ID may be cut to its first six digits or more. An INSTANCE may also be
    /// a property's name, for its newest. Programs run with your rights: this is not a sandbox.
    #[command(after_help = "Example:
  sealbook witness property run spec.toml
  sealbook witness submit run INSTANCE case.json --allow-exec
  sealbook witness reapply run SEMANTIC_ID FIXED_INSTANCE --allow-exec
  sealbook witness gate run FIXED_INSTANCE")]
    Witness {
        Property(record::Property),
        Submit(record::Submit),
        Reapply(record::Reapply),
        Waive(record::Waive),
        Gate(look::Gate),
        List(look::List),
        Show(look::Show),
        Replay(look::Replay),
    }
}

fn instance(all: &Witnesses, text: &str) -> Result<Digest> {
    let instances = all.instances();
    let newest = instances.iter().rfind(|(_, instance)| instance.name == text).map(|(id, _)| Ok(*id));
    newest.unwrap_or_else(|| by_prefix("property instance", text, instances.iter().map(|(id, _)| *id)))
}

fn semantic_id(all: &Witnesses, text: &str) -> Result<Digest> {
    by_prefix("witness", text, all.witnesses().keys().copied())
}

fn by_prefix(what: &str, text: &str, ids: impl Iterator<Item = Digest>) -> Result<Digest> {
    let mut matches = ids.filter(|id| text.len() >= 6 && id.to_string().starts_with(text));
    match (matches.next(), matches.next()) {
        (Some(id), None) => Ok(id),
        (None, _) => {
            Err(Error::Invalid(format!("there is no {what} {text:?}; `sealbook witness list` shows them all")))
        }
        _ => Err(Error::Invalid(format!("more than one {what} starts with {text:?}"))),
    }
}
