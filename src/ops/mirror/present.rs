//! A build with the feature `mirror`.

use std::time::Duration;

use super::requests::{NEEDS, Push, Restore};
pub use crate::mirror::MirrorAudit;
use crate::mirror::{Mirror, Pushed, Restored};
use crate::operation::{Caller, Failure, Listener, Needs, Operation, Outcome, Stream, lacks};
use crate::proof::Expected;
use crate::{Conclusion, Error};

fn open(caller: &Caller, history: Option<String>) -> Outcome<Mirror> {
    let mirror = Mirror::at(caller.mirror_url().ok_or_else(|| lacks("a mirror's URL"))?)?;
    mirror.warnings().iter().for_each(|warning| caller.note(warning));
    Ok(history.into_iter().fold(mirror, Mirror::history))
}

impl Stream for Push {
    const NAME: &str = "mirror.push";
    const NEEDS: Needs = NEEDS;
    type Answer = Pushed;

    fn run(self, caller: &Caller, listener: &mut dyn Listener<Pushed>) -> Outcome<Conclusion> {
        let interval = self.follow_every.map(Duration::try_from_secs_f64).transpose();
        let interval = interval.map_err(|_| Failure::usage("`follow_every` is a number of seconds, from 0"))?;
        let mirror = open(caller, None)?;
        let reader = caller.reader()?;
        let push = || mirror.push(&reader, caller.key().ok());
        let mut pushed = push()?;
        loop {
            // The mirror is kept current even if nobody listens any more.
            let _ = listener.take(&pushed)?;
            let _ = listener.flush()?;
            let Some(interval) = interval else { return Ok(Conclusion::Yes) };
            // A history that changes under it is a reason to push too.
            let _ = reader.follow_after(pushed.transactions - 1, pushed.digest).next();
            pushed = loop {
                std::thread::sleep(interval);
                match push() {
                    Err(error @ Error::Io { .. }) => caller.note(format_args!("{error}; trying again")),
                    pushed => break pushed?,
                }
            };
        }
    }
}

impl Operation for Restore {
    const NAME: &str = "mirror.restore";
    const NEEDS: Needs = NEEDS;
    type Answer = Restored;

    fn run(self, caller: &Caller) -> Outcome<Restored> {
        Ok(open(caller, self.history)?.restore(caller.options(), caller.path()?)?)
    }

    fn conclusion(restored: &Restored) -> Conclusion {
        if restored.unavailable.is_empty() { Conclusion::Yes } else { Conclusion::Inconclusive }
    }
}

pub fn audit(caller: &Caller, history: Option<String>, expected: &Expected) -> Outcome<MirrorAudit> {
    Ok(open(caller, history)?.audit(caller.options(), expected)?)
}
