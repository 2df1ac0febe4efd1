//! Compressed files, within limits on what they unpack to.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::Parsed;

/// The same as for a file that is not compressed.
pub(super) const LARGEST_UNPACKED: u64 = 2 << 30;

pub(super) fn too_large() -> String {
    format!("it unpacks to more than the limit of {} GiB", LARGEST_UNPACKED >> 30)
}

/// The contents of a gzip file, and any other file as it is.
pub(super) fn gunzip(bytes: &[u8]) -> Parsed<Cow<'_, [u8]>> {
    if !bytes.starts_with(b"\x1f\x8b") {
        return Ok(bytes.into());
    }
    let size = unpacked_size(MultiGzDecoder::new(bytes), LARGEST_UNPACKED)?;
    crate::memory::check_room(size as usize)?;
    let mut contents = Vec::with_capacity(size as usize);
    MultiGzDecoder::new(bytes).read_to_end(&mut contents).map_err(not_whole)?;
    Ok(contents.into())
}

/// What the members of a ZIP file really unpack to, whatever its directory says.
pub(super) fn size_of_zip(bytes: &[u8]) -> Parsed<u64> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(not_whole)?;
    let mut total = 0;
    for index in 0..archive.len() {
        total += unpacked_size(archive.by_index(index).map_err(not_whole)?, LARGEST_UNPACKED - total)?;
    }
    Ok(total)
}

/// Unpacks and keeps nothing, so that a small file cannot fill the memory.
fn unpacked_size(contents: impl Read, limit: u64) -> Parsed<u64> {
    let size = io::copy(&mut contents.take(limit + 1), &mut io::sink()).map_err(not_whole)?;
    if size > limit { Err(too_large()) } else { Ok(size) }
}

fn not_whole(cause: impl std::fmt::Display) -> String {
    format!("it cannot be unpacked, so it may be cut short: {cause}")
}
