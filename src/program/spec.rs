//! The TOML files that describe a user's program.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::program::Loaded;
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::cli::input::read_text;
use crate::cli::output::complain;

const PROGRAM_KEYS: [&str; 6] = ["command", "files", "env", "pass_env", "timeout_seconds", "output_bytes"];

#[derive(Deserialize)]
struct ProgramKeys {
    command: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    pass_env: BTreeSet<String>,
    timeout_seconds: Option<f64>,
    output_bytes: Option<u64>,
}

/// The program, with the files beside the spec, and the spec's other keys.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<(Loaded, T)> {
    read_text(path, |text| {
        let mut table: toml::Table = toml::from_str(text).map_err(|error| {
            let line =
                1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
            Error::Invalid(format!("line {line}: {}", error.message()))
        })?;
        let keys: ProgramKeys = typed(PROGRAM_KEYS.iter().filter_map(|&key| table.remove_entry(key)).collect())?;
        for outside in keys.command.iter().skip(1).map(Path::new).filter(|it| it.is_absolute() && it.is_file()) {
            complain(format_args!(
                "warning: {} is not retained, so a change to it cannot be seen; list it in `files`",
                outside.display()
            ));
        }
        let mut loaded = Loaded::from_directory(keys.command, path.parent().unwrap_or(path), &keys.files)?;
        let program = &mut loaded.program;
        (program.env, program.pass_env) = (keys.env, keys.pass_env);
        program.timeout_ms =
            keys.timeout_seconds.map_or(program.timeout_ms, |seconds| (1000.0 * seconds).ceil() as u64);
        program.output_bytes = keys.output_bytes.unwrap_or(program.output_bytes);
        Ok((loaded, typed(table)?))
    })
}

fn typed<T: DeserializeOwned>(table: toml::Table) -> Result<T> {
    serde_path_to_error::deserialize(table).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().message());
        Error::Invalid(if field == "." { cause.into() } else { format!("{field}: {cause}") })
    })
}
