//! Asking a cosigner for its signature, by C2SP's tlog-witness protocol.

use std::time::Duration;

use super::codes::{FORKED, NOT_COSIGNED, ROLLED_BACK};
use super::{Checkpoint, Tree};
use crate::domain::require;
use crate::http::Endpoint;
use crate::text::quoted;
use crate::{Error, Reader, Result, VerifierKey};

const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const LARGEST_ANSWER: u64 = 64 << 10;
/// Each try tells the size to start from, which only another client's request can change.
const TRIES: usize = 5;

/// Adds the signature that `key` gives at `url`, unless the checkpoint has it.
pub(crate) fn ask_cosigner(
    reader: &Reader,
    checkpoint: Checkpoint,
    url: &str,
    key: &VerifierKey,
) -> Result<Checkpoint> {
    if !key.is_cosigner() {
        return Err(Error::invalid(format_args!("{} is no cosigner's key", key.name())));
    }
    if checkpoint.is_signed_by(key)? {
        return Ok(checkpoint);
    }
    let cosigner = Endpoint::at(url)?;
    let size = checkpoint.size();
    let mut seen: u64 = 0;
    for _ in 0..TRIES {
        let tree = Tree::for_proving(reader, seen.checked_sub(1).as_slice(), &[&checkpoint])?;
        let request = tree.prove_consistency_from(seen, &checkpoint)?.to_string();
        let (status, answer) = add_checkpoint(&cosigner, &request).map_err(|error| cosigner.unreachable(error))?;
        match (status, answer.trim_end().parse()) {
            (200, _) => return checkpoint.with_signatures_of(key, &answer),
            (409, Ok(latest)) if latest != seen => {
                require!(latest <= size, ROLLED_BACK, about url, "{url} has cosigned {latest} transactions, and the checkpoint covers {size}");
                seen = latest;
            }
            (409 | 422, _) => {
                let reason =
                    format!("the checkpoint does not extend the one of {seen} transactions that {url} has cosigned");
                return Err(FORKED.refusal(reason).about(url).into());
            }
            (400..500, _) => {
                let reason = format!("{url} would not cosign, with status {status}: {}", quoted(&message_in(&answer)));
                return Err(NOT_COSIGNED.refusal(reason).about(key).into());
            }
            _ => return Err(cosigner.unreachable(format!("it answered with status {status}"))),
        }
    }
    Err(cosigner.unreachable("other checkpoints keep coming first"))
}

/// Sealbook's own cosigner gives its reasons in JSON, and others in plain text.
fn message_in(answer: &str) -> String {
    let json: serde_json::Value = serde_json::from_str(answer).unwrap_or_default();
    json.pointer("/error/message").and_then(|message| message.as_str()).unwrap_or(answer.trim()).replace('"', "'")
}

fn add_checkpoint(cosigner: &Endpoint, request: &str) -> Result<(u16, String), ureq::Error> {
    let post = cosigner.agent.post(format!("{}/add-checkpoint", cosigner.url));
    let mut response = post.config().timeout_global(Some(ANSWER_WITHIN)).build().send(request)?;
    let answer = response.body_mut().with_config().limit(LARGEST_ANSWER).lossy_utf8(true).read_to_string()?;
    Ok((response.status().as_u16(), answer))
}
