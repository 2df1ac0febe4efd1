//! The two ways to store a log. A `.json` holds the header and the samples in one object. A `.eval`
//! is a ZIP with a member for each.

use std::io::{Cursor, Read};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use zip::ZipArchive;

use super::super::Parsed;
use super::super::text::Text;
use super::header::Header;
use super::sample::Sample;
use crate::domain::quoted;
use crate::json::standard_json;
use crate::memory;

const LARGEST_MEMBER: u64 = 1 << 30;
const LARGEST_UNPACKED: u64 = 16 << 30;
/// A member is held as bytes, as text, and as what is parsed from that.
const COPIES_OF_MEMBER: usize = 4;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// The samples of a log, which are parsed one at a time.
pub(super) struct Log<'a> {
    samples: Samples<'a>,
    /// Whether anything that was read so far had bytes that are not UTF-8.
    pub has_stray_bytes: bool,
}

enum Samples<'a> {
    Inline(Vec<Box<RawValue>>),
    Members(Archive<'a>, Vec<String>),
}

#[derive(Deserialize)]
struct InlineSamples {
    samples: Option<Vec<Box<RawValue>>>,
}

impl<'a> Log<'a> {
    pub fn open(bytes: &'a [u8]) -> Parsed<(Header, Self)> {
        if bytes.starts_with(b"PK") { Self::open_zip(bytes) } else { Self::open_json(bytes) }
    }

    fn open_json(bytes: &[u8]) -> Parsed<(Header, Self)> {
        let text = Text::of(bytes)?;
        let json = standard_json(text.as_str());
        let header = parse(&json)?;
        let inline: InlineSamples = parse(&json)?;
        let has_stray_bytes = json.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(bytes).is_err();
        Ok((header, Self { samples: Samples::Inline(inline.samples.unwrap_or_default()), has_stray_bytes }))
    }

    fn open_zip(bytes: &'a [u8]) -> Parsed<(Header, Self)> {
        let mut archive =
            ZipArchive::new(Cursor::new(bytes)).map_err(|error| format!("expected a whole .eval log: {error}"))?;
        let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
        if sizes.fold(0, u64::saturating_add) > LARGEST_UNPACKED {
            return Err(format!("the log unpacks to more than the limit of {} GiB", LARGEST_UNPACKED >> 30));
        }
        // A run that is unfinished has only its journal.
        let name = if archive.index_for_name("header.json").is_some() { "header.json" } else { "_journal/start.json" };
        let mut has_stray_bytes = false;
        let header = read_member(&mut archive, name, &mut has_stray_bytes)?;
        // Inspect replaces a sample by adding a member of the same name. The archive, too, keeps the last.
        let names = archive.file_names().flatten().filter(|name| is_sample(name)).map(String::from).collect();
        Ok((header, Self { samples: Samples::Members(archive, names), has_stray_bytes }))
    }

    /// The sample at `index`, or `None` after the last.
    pub fn sample(&mut self, index: usize) -> Parsed<Option<Sample>> {
        match &mut self.samples {
            Samples::Inline(samples) => {
                let sample = samples.get(index).map(|sample| parse(sample.get())).transpose();
                sample.map_err(|cause| format!("in sample {}: {cause}", index + 1))
            }
            Samples::Members(archive, names) => {
                names.get(index).map(|name| read_member(archive, name, &mut self.has_stray_bytes)).transpose()
            }
        }
    }

    /// The first sample that has any scores, if `scorer` gave one of them.
    pub fn first_scored_by(&mut self, scorer: &str) -> Parsed<Option<Sample>> {
        let mut index = 0;
        while let Some(sample) = self.sample(index)? {
            if sample.scorers().next().is_some() {
                return Ok(Some(sample).filter(|sample| sample.scorers().any(|name| name == scorer)));
            }
            index += 1;
        }
        Ok(None)
    }

    /// Stray bytes in an id are an error, since two ids could then be taken for one.
    pub fn check_ids<'i>(&self, mut ids: impl Iterator<Item = &'i str>) -> Parsed<()> {
        match ids.find(|id| self.has_stray_bytes && id.contains(char::REPLACEMENT_CHARACTER)) {
            Some(id) => Err(format!("the id {} is not valid UTF-8", quoted(id))),
            None => Ok(()),
        }
    }
}

/// A sample is `samples/ID_epoch_N.json`. A chunked one is the folder `samples/ID_epoch_N/`, in which
/// `sample.json` has all that is read here. An id may itself have slashes.
fn is_sample(member: &str) -> bool {
    let Some(stem) = member.strip_prefix("samples/").and_then(|name| name.strip_suffix(".json")) else { return false };
    let name = stem.strip_suffix("/sample").unwrap_or(stem);
    let ends_with_epoch = name.rsplit_once("_epoch_").is_some_and(|(_, epoch)| epoch.parse::<u64>().is_ok());
    ends_with_epoch || !stem.contains('/')
}

fn read_member<T: DeserializeOwned>(archive: &mut Archive<'_>, name: &str, has_stray_bytes: &mut bool) -> Parsed<T> {
    let in_member = |cause| format!("in {name}: {cause}");
    let bytes = unpack(archive, name).map_err(in_member)?;
    *has_stray_bytes |= str::from_utf8(&bytes).is_err();
    Text::of(&bytes).and_then(|text| parse(&standard_json(text.as_str()))).map_err(in_member)
}

fn unpack(archive: &mut Archive<'_>, name: &str) -> Parsed<Vec<u8>> {
    let member = archive.by_name(name).map_err(|error| error.to_string())?;
    let size = member.size();
    if size > LARGEST_MEMBER {
        return Err(format!("it unpacks to more than the limit of {} GiB", LARGEST_MEMBER >> 30));
    }
    memory::check_room((size as usize).saturating_mul(COPIES_OF_MEMBER))?;
    // One byte more shows whether the archive understates the size.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    member.take(size + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err("it is not of the size that the archive says".into()) }
}

fn parse<T: DeserializeOwned>(json: &str) -> Parsed<T> {
    memory::check_room_for_json(json)?;
    serde_json::from_str(json).map_err(|error| format!("expected an Inspect log: {error}"))
}
