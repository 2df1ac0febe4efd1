//! Files that are named on the command line, where `-` is stdin.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::{Error, Result};
use encoding_rs::Encoding;
use serde::de::DeserializeOwned;
use walkdir::{DirEntry, WalkDir};

pub struct Input {
    pub name: String,
    pub bytes: Box<dyn Read + Send>,
    /// Known only for a regular file.
    pub len: Option<u64>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self { name: "stdin".into(), bytes: Box::new(io::stdin()), len: None });
        }
        let name = path.display().to_string();
        let (metadata, file) = File::open(path)
            .and_then(|file| Ok((file.metadata()?, file)))
            .map_err(|error| Error::Invalid(format!("could not open {name}: {error}")))?;
        if metadata.is_dir() {
            return Err(Error::Invalid(format!("{name} is a directory, and a file is expected")));
        }
        Ok(Self { name, bytes: Box::new(file), len: metadata.is_file().then_some(metadata.len()) })
    }

    /// All the bytes, if there are no more than `mebibytes`.
    pub fn read(&mut self, mebibytes: u64) -> Result<Vec<u8>> {
        let (limit, mut bytes) = (mebibytes << 20, Vec::new());
        if self.len.is_none_or(|len| len <= limit) {
            let mut limited = self.bytes.by_ref().take(limit + 1);
            let reserved = bytes.try_reserve_exact(self.len.unwrap_or_default() as usize).map_err(io::Error::from);
            reserved.and_then(|()| limited.read_to_end(&mut bytes)).map_err(|error| match error.kind() {
                ErrorKind::OutOfMemory => {
                    Error::Invalid(format!("{} is too large for the memory that this process can get", self.name))
                }
                _ => Error::io("read", &self.name, error),
            })?;
            if bytes.len() as u64 <= limit {
                return Ok(bytes);
            }
        }
        Err(Error::Invalid(format!("{} is larger than the limit of {mebibytes} MiB", self.name)))
    }
}

/// Every file in a folder and the folders below it, in the order of their names. Hidden ones are left out.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Error::Invalid(format!("could not list {}: {error}", folder.display())))?;
        files.extend(entry.file_type().is_file().then(|| entry.into_path()));
    }
    Ok(files)
}

/// The largest proof holds the largest transaction, in base64.
const LARGEST_TEXT_MIB: u64 = 96;

/// Reads a text file with `read`, and puts the file's name before any complaint.
pub fn read_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    read_text_up_to(LARGEST_TEXT_MIB, path, read)
}

pub fn read_text_up_to<T>(mebibytes: u64, path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let mut input = Input::open(path)?;
    let bytes = input.read(mebibytes)?;
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((encoding_rs::UTF_8, 0));
    match encoding.decode_without_bom_handling_and_without_replacement(bytes.split_at(mark).1) {
        Some(text) => read(&text),
        None => Err(Error::Invalid("not valid UTF-8; save the file as UTF-8".into())),
    }
    .map_err(|error| match error {
        Error::Invalid(cause) => Error::Invalid(format!("{}: {cause}", input.name)),
        other => other,
    })
}

pub fn parse<T: FromStr<Err = Error>>(path: &Path) -> Result<T> {
    read_text(path, |text| text.trim().parse())
}

/// Parses an option's value that is one of some names, in any letter case.
pub fn name<T: FromStr<Err = Error>>(text: &str) -> Result<T> {
    text.to_ascii_lowercase().parse()
}

/// Reads a JSON file. A complaint names the field.
pub fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_text(path, |text| {
        let mut json = serde_json::Deserializer::from_str(text);
        let value = serde_path_to_error::deserialize(&mut json).map_err(|error| Error::Invalid(error.to_string()))?;
        json.end().map(|()| value).map_err(|error| Error::Invalid(error.to_string()))
    })
}
