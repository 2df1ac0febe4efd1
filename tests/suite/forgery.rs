//! Forging the files in `cache/` as well as can be done without touching the log: every checksum and digest is right.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wal_format::{Digest, Domain, LedgerId, Place, Tip, payload};

use sealbook::Options;
use sealbook::sim::Disk;

/// A digest, an offset and a length.
type Address = (Digest, u64, u64);
type Cursor = (Place, Tip);
/// An offset, and a sequence number.
type Mark = (u64, u64);
/// Those of batches, those within large batches, and the last batch.
type Marks = (Vec<Mark>, Vec<(u64, u64, u64)>, Option<(Cursor, Cursor)>);
/// The tip, the top page, where its batch starts, whether it has a voucher, and the file's tidy length.
type Header = (Tip, Address, Cursor, bool, u64);

fn encoded(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    payload::encode(value, &mut bytes).unwrap();
    bytes
}

/// The name and the bytes of the first file in the cache of `run` with this extension, and the ledger's id.
fn cached(disk: &Disk, extension: &str) -> (String, Vec<u8>, LedgerId) {
    let found = disk.files("run/cache").into_iter().find(|(name, _)| name.extension() == Some(extension.as_ref()));
    let (name, bytes) = found.unwrap();
    let ledger = Options::new().disk(disk).read("run").unwrap().replay_to(0).unwrap().ledger_id();
    (format!("cache/{}", name.display()), bytes, ledger)
}

fn pack(ledger: LedgerId, name: &str, value: &impl Serialize) -> Vec<u8> {
    let bytes = encoded(value);
    let checksum = Domain::new("sealbook cache 2").hash_parts(&[ledger.as_bytes(), name.as_bytes(), &bytes]);
    [&bytes[..], checksum.as_bytes()].concat()
}

fn unpack<T: DeserializeOwned>(packed: &[u8]) -> T {
    payload::decode(&packed[..packed.len() - 32]).unwrap()
}

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for at in 0..(bytes.len() + 1).saturating_sub(old.len()) {
        if bytes[at..].starts_with(old) {
            bytes[at..at + old.len()].copy_from_slice(new);
        }
    }
}

/// Adds a changed copy of a page to the file, and of all below it.
fn forge_page(file: &mut Vec<u8>, (_, offset, len): Address, old: &[u8], new: &[u8]) -> Address {
    let (stored, content_len) = file[offset as usize..][..len as usize].split_last_chunk().unwrap();
    let (content, links) = stored.split_at(u64::from_le_bytes(*content_len) as usize);
    let mut content = content.to_vec();
    let mut links: Vec<Address> = payload::decode(links).unwrap();
    replace(&mut content, old, new);
    for link in &mut links {
        let forged = forge_page(file, *link, old, new);
        replace(&mut content, link.0.as_bytes(), forged.0.as_bytes());
        *link = forged;
    }
    links.sort();
    let linked = Vec::from_iter(links.iter().flat_map(|link| *link.0.as_bytes()));
    let digest = Domain::new("sealbook page").hash_parts(&[&(links.len() as u64).to_le_bytes(), &linked, &content]);
    let start = file.len() as u64;
    file.extend([&content[..], &encoded(&links), &(content.len() as u64).to_le_bytes()].concat());
    (digest, start, file.len() as u64 - start)
}

/// Puts `new` for `old` throughout the snapshot. Its header then says whether it has a voucher as it is told to.
pub fn forge_snapshot(disk: &Disk, old: &[u8], new: &[u8], has_voucher: bool) {
    let (name, mut file, ledger) = cached(disk, "snapshot");
    let (tip, top, _, _, tidy_len): Header = unpack(&file[2..][..u16::from_le_bytes([file[0], file[1]]).into()]);
    let top = forge_page(&mut file, top, old, new);
    let header = pack(ledger, &name, &(tip, top, Cursor::default(), has_voucher, tidy_len));
    let front = [&(header.len() as u16).to_le_bytes()[..], &header].concat();
    file[..front.len()].copy_from_slice(&front);
    disk.put(format!("run/{name}"), &file).unwrap();
}

/// Changes each mark of one segment.
pub fn forge_marks(disk: &Disk, change: impl Fn(&mut Mark)) {
    let (name, file, ledger) = cached(disk, "marks");
    let (mut marks, inner, last): Marks = unpack(&file);
    marks.iter_mut().for_each(change);
    disk.put(format!("run/{name}"), &pack(ledger, &name, &(marks, inner, last))).unwrap();
}
