//! A build without the feature `mirror`.

use std::io::{self, ErrorKind};

use crate::proof::Expected;
use crate::{Error, Options, Result, Verification};

use super::{Push, Restore};
use crate::cli::exit::Outcome;
use crate::cli::output::Output;

fn say_how<T>() -> Result<T> {
    let how = "this build has none; install one that has with `cargo install --locked --path . --features mirror`";
    Err(Error::io("use", "a mirror", io::Error::new(ErrorKind::Unsupported, how)))
}

impl Push {
    pub fn run(self, _: &mut Output) -> Outcome {
        say_how()
    }
}

impl Restore {
    pub fn run(self, _: &mut Output) -> Outcome {
        say_how()
    }
}

pub fn verify(_: &str, _: Option<String>, _: &Options, _: &Expected, _: &mut Output) -> Result<Verification> {
    say_how()
}
