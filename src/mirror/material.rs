//! Public material in a mirror. A large file goes in parts, since no conditional write can stream.

use std::io::Read;

use wal_format::Hasher;

use super::head::Head;
use super::pieces::{PIECE_BYTES, Shelf};
use crate::material::Material;
use crate::objects::{Store, damaged, in_order};
use crate::{Digest, Error, Reader, Result, State};

/// The name and size of each part.
fn parts(material: &Material) -> impl Iterator<Item = (String, u64)> + use<> {
    let Material { digest, bytes, .. } = *material;
    let part = PIECE_BYTES as u64;
    (0..bytes.div_ceil(part).max(1)).map(move |number| {
        let suffix = if number == 0 { String::new() } else { format!(".{number}") };
        (format!("material/{digest}{suffix}"), part.min(bytes - number * part))
    })
}

/// Returns whether the ledger could give it. Opening checks the bytes against a digest with no salt,
/// so not even a forged cache can pass private material off as public.
pub(super) fn send(reader: &Reader, material: &Material, shelf: &mut Shelf<'_>) -> Result<bool> {
    let mut contents = match material.open(reader) {
        Err(Error::Unavailable { .. }) => return Ok(false),
        opened => opened?,
    };
    for (name, len) in parts(material) {
        let mut bytes = vec![0; len as usize];
        contents.read_exact(&mut bytes).map_err(|error| Error::io("read", &name, error))?;
        shelf.uploads.run(len, shelf.store.ensure(&name, bytes))?;
    }
    Ok(true)
}

/// The public material that the ledger retains: that which the mirror holds, and that which it never got.
pub(super) fn held_and_unsent(state: &State, head: &Head) -> (Vec<Material>, Vec<Digest>) {
    let public = state.all_material().filter(|material| !material.forgotten && !material.private);
    let (unsent, held): (Vec<_>, Vec<_>) = public.partition(|material| head.unsent.contains(&material.digest));
    (held, unsent.iter().map(|material| material.digest).collect())
}

/// The size of each piece of private material, which no mirror holds.
pub(super) fn private(state: &State) -> impl Iterator<Item = u64> {
    state.all_material().filter(|material| material.private && !material.forgotten).map(|material| material.bytes)
}

/// Fetches all of `held` in order, and shows `take` each part. A file ends with `None`, or with its damage.
pub(super) fn fetch(
    store: &Store,
    held: &[Material],
    mut take: impl FnMut(Digest, Result<Option<&[u8]>>) -> Result<()>,
) -> Result<()> {
    let fetch_from =
        |first| in_order(held.iter().skip(first).flat_map(parts), |(name, len)| (len, store.get_then(&name, Ok)));
    let mut fetched = fetch_from(0);
    for (index, material) in held.iter().enumerate() {
        let mut hasher = Hasher::plain();
        let read = parts(material).zip(&mut fetched).try_for_each(|((name, len), found)| match found? {
            Some(found) if found.bytes.len() as u64 == len => {
                hasher.update(&found.bytes);
                take(material.digest, Ok(Some(&found.bytes)))
            }
            Some(_) => Err(damaged(&name, "the object is cut or has changed")),
            None => Err(damaged(&name, "the object is missing")),
        });
        let verdict = match read {
            Ok(()) if hasher.finish() == material.digest => Ok(None),
            Ok(()) => {
                Err(damaged(&format!("material/{}", material.digest), "the object, or a part of it, has changed"))
            }
            Err(damage @ Error::Damaged(_)) => {
                // The rest of this file's parts are still to come, so the fetching starts again after it.
                fetched = fetch_from(index + 1);
                Err(damage)
            }
            Err(other) => return Err(other),
        };
        take(material.digest, verdict)?;
    }
    Ok(())
}
