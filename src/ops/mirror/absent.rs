//! A build without the feature `mirror`.

use std::io::{self, ErrorKind};

use schemars::JsonSchema;
use serde::Serialize;

use super::requests::{Move, NEEDS, Push, Restore};
use crate::operation::{Caller, Listener, Needs, Operation, Outcome, Stream};
use crate::proof::{Audit, Expected};
use crate::{Conclusion, Error};

#[derive(Serialize, JsonSchema)]
pub struct MirrorAudit {
    #[serde(flatten)]
    pub audit: Audit,
}

fn say_how<T>() -> Outcome<T> {
    let how = "this build has none; install one that has with `cargo install --locked --path . --features mirror`";
    Err(Error::io("use", "an object store", io::Error::new(ErrorKind::Unsupported, how)).into())
}

impl Stream for Push {
    const NAME: &str = "mirror.push";
    const NEEDS: Needs = NEEDS;
    type Answer = ();

    fn run(self, _: &Caller, _: &mut dyn Listener<()>) -> Outcome<Conclusion> {
        say_how()
    }
}

impl Operation for Restore {
    const NAME: &str = "mirror.restore";
    const NEEDS: Needs = NEEDS;
    type Answer = ();

    fn run(self, _: &Caller) -> Outcome<()> {
        say_how()
    }
}

pub fn audit(_: &Caller, _: Option<String>, _: &Expected) -> Outcome<MirrorAudit> {
    say_how()
}

impl Operation for Move {
    const NAME: &str = "move";
    const NEEDS: Needs = NEEDS;
    type Answer = ();

    fn run(self, _: &Caller) -> Outcome<()> {
        say_how()
    }
}

pub fn named_by(caller: &Caller) -> Outcome<Option<Caller>> {
    Ok(caller.mirror_url().map(|_| caller.clone()))
}

pub fn check_no_gap(_: &Caller) -> Outcome<()> {
    Ok(())
}
