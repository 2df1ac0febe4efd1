//! A mirror. The input edits one object of a real one, and the digests that cover it are then made valid.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sealbook::mirror::Mirror;
use sealbook::sim::Disk;
use sealbook::{Error, Options, proof::Expected};
use serde_json::{Value, json};

const FIRST_HEAD: &str = "heads/00000000000000000000";

static SAMPLE: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let golden = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/format-1/mirror"));
    let (mut unvisited, mut objects) = (vec![golden.to_owned()], Vec::new());
    while let Some(path) = unvisited.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => unvisited.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => objects.push((path.strip_prefix(golden).unwrap().into(), fs::read(&path).unwrap())),
        }
    }
    objects.sort();
    objects
});

static PLACE: LazyLock<(tempfile::TempDir, Mirror)> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in SAMPLE.iter() {
        fs::create_dir_all(directory.path().join(name).parent().unwrap()).unwrap();
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    let mirror = Mirror::at(&format!("file://{}", directory.path().display())).unwrap();
    (directory, mirror)
});

fn digest(bytes: &[u8]) -> String {
    let mut hasher = wal_format::Hasher::plain();
    hasher.update(bytes);
    hasher.finish().to_string()
}

/// A head or the marker: a line of JSON, and a line with its digest.
fn sealed(json: &[u8]) -> Vec<u8> {
    [json, b"\n", digest(json).as_bytes(), b"\n"].concat()
}

fn first_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == b'\n').next().unwrap()
}

fn edited(bytes: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for &[action, high, low, byte] in edits.as_chunks().0.iter().take(40) {
        let at = usize::from(u16::from_be_bytes([high, low])) % bytes.len().max(1);
        match action % 8 {
            _ if bytes.is_empty() => {}
            0 | 1 => bytes.insert(at, byte),
            2 => drop(bytes.remove(at)),
            3 => bytes.truncate(at),
            _ => bytes[at] = byte,
        }
    }
    bytes
}

/// The first head, leading to `piece` alone, and that piece under its name.
fn leading_to(piece: Vec<u8>, is_index: bool) -> Vec<(PathBuf, Vec<u8>)> {
    let (_, head) = SAMPLE.iter().find(|(name, _)| name == FIRST_HEAD).unwrap();
    let mut head: Value = serde_json::from_slice(first_line(head)).unwrap();
    head["pieces"] = json!([{"digest": digest(&piece), "bytes": piece.len(), "rank": 1, "index": is_index}]);
    vec![
        (FIRST_HEAD.into(), sealed(head.to_string().as_bytes())),
        (format!("objects/{}", digest(&piece)).into(), piece),
    ]
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [which, as_index, edits @ ..] = data else { return };
    let (name, bytes) = &SAMPLE[usize::from(*which) % SAMPLE.len()];
    let changed = if name.starts_with("objects") && as_index % 2 == 1 {
        let listed = json!({"digest": digest(bytes), "bytes": bytes.len(), "rank": 0, "index": false});
        leading_to(edited(json!(vec![listed; 16]).to_string().as_bytes(), edits), true)
    } else if name.starts_with("objects") {
        leading_to(edited(bytes, edits), false)
    } else if name == "mirror" || name.parent().is_some_and(|parent| parent.ends_with("heads")) {
        vec![(name.clone(), sealed(&edited(first_line(bytes), edits)))]
    } else {
        vec![(name.clone(), edited(bytes, edits))]
    };

    let (directory, mirror) = &*PLACE;
    changed.iter().for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
    let options = Options::built_in().disk(&Disk::new(1));
    for outcome in [mirror.audit(&options, &Expected::new()).map(drop), mirror.restore(&options, "run").map(drop)] {
        assert!(!matches!(outcome, Err(Error::Panicked(_) | Error::Io { .. })), "{outcome:?}");
    }
    for (name, _) in changed {
        match SAMPLE.iter().find(|(original, _)| *original == name) {
            Some((_, bytes)) => fs::write(directory.path().join(name), bytes).unwrap(),
            None => fs::remove_file(directory.path().join(name)).unwrap(),
        }
    }
});
