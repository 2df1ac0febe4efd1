//! The ledger's files, for clients that check them. A file's name is always made here, from a number or a digest.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use wal_format::Head;

use super::call::Call;
use super::reply::{self, BYTES, Reply};
use crate::client::wire::{FILE_LENGTH, LARGEST_READ};
use crate::ledger::material::name_of;
use crate::operation::{Failure, Role};
use crate::text::quoted;
use crate::wal::{self, segment_path};
use crate::{Digest, Error, Finding, Reader, Result};

/// By the sequence number that the segment starts with.
pub(super) type Lengths = BTreeMap<u64, u64>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Extent {
    /// Where to start.
    #[serde(default)]
    offset: u64,
    /// How many bytes to give, up to 4 MiB.
    length: Option<u64>,
}

/// A slot that is being written cannot be read, and the other may be far behind, so it looks twice.
pub(super) fn durable_head(reader: &Reader) -> Result<Head> {
    let looks = if reader.is_remote() { 1 } else { 2 };
    let seen = (0..looks).map(|_| wal::head::read(&reader.files.dir)).collect::<Result<Vec<_>>>()?;
    let newest = seen.into_iter().flatten().max_by_key(|head| head.place);
    newest.ok_or_else(|| Error::Damaged(Finding::new(wal::head::FILE, 0, "it cannot be read; run `sealbook recover`")))
}

pub(super) async fn head(call: Call) -> Reply {
    call.work(|call| Ok(reply::of_type(BYTES, wal::head::file_saying(durable_head(&call.server.reader)?)))).await
}

pub(super) async fn segments(call: Call) -> Reply {
    call.work(|call| {
        let files = &call.server.reader.files;
        let with_length = |segment| Ok((segment, files.segment_len(segment)?));
        reply::json(&files.segments()?.into_iter().map(with_length).collect::<Result<Lengths>>()?)
    })
    .await
}

pub(super) async fn segment(call: Call) -> Reply {
    call.work(|call| part_of(call, wal_format::segment_of_file_name(call.name()).map(segment_path))).await
}

pub(super) async fn cache(call: Call) -> Reply {
    call.work(|call| part_of(call, crate::ledger::shared_cache_file(call.name()))).await
}

pub(super) async fn material(call: Call) -> Reply {
    call.work(|call| {
        let Ok(digest) = call.name().parse::<Digest>() else { return part_of(call, None) };
        let retained =
            call.server.reader.look(|state| Ok::<_, Error>(state.material(digest)))?.filter(|known| !known.forgotten);
        if retained.as_ref().is_some_and(|material| material.private) {
            call.client.role().check(Role::Admin, "private material")?;
        }
        part_of(call, retained.map(|material| name_of(material.digest)))
    })
    .await
}

fn part_of(call: &Call, path: Option<String>) -> Reply {
    let Extent { offset, length } = call.query()?;
    let file = path.map(|path| call.server.reader.files.dir.open_if_present(&path)).transpose()?.flatten();
    let name = call.name();
    let file = file.ok_or_else(|| Failure::not_found(name, format_args!("the ledger has no file {}", quoted(name))))?;
    let bytes = file.read(offset, length.unwrap_or(u64::MAX).min(LARGEST_READ as u64) as usize)?;
    let mut response = reply::of_type(BYTES, bytes);
    response.headers_mut().insert(FILE_LENGTH, file.len()?.into());
    Ok(response)
}
