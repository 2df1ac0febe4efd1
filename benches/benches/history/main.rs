//! What commands cost as a ledger ages: `cargo bench -p sealbook-benches --bench history`.
//!
//! Name sections to run only those: `nightlies`, `keys`, `commits`, `tenfold`, `shards`, `million` and `tags`.

mod command;
mod commits;
mod keys;
mod million;
mod nightlies;
mod shards;
mod tags;
mod tenfold;

use std::process::ExitCode;

use anyhow::Result;

type Section = fn() -> Result<()>;

const SECTIONS: [(&str, Section); 7] = [
    ("nightlies", nightlies::run),
    ("keys", keys::run),
    ("commits", commits::run),
    ("tenfold", tenfold::run),
    ("shards", shards::run),
    ("million", million::run),
    ("tags", tags::run),
];

fn main() -> Result<ExitCode> {
    if let Some(code) = command::run_if_child()? {
        return Ok(code);
    }
    let named = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    for (name, run) in SECTIONS {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            run()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
