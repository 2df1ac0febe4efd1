use crate::mirror::{Mirror, Pushed};
use crate::proof::Expected;
use crate::{Error, Options, Result, Verification};

use super::{Push, Restore};
use crate::cli::audit::{describe_audit, unconfirmed_note};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{Output, Text, complain, count};

fn open(url: &str, history: Option<String>) -> Result<Mirror> {
    let mirror = Mirror::at(url)?;
    mirror.warnings().iter().for_each(complain);
    Ok(history.into_iter().fold(mirror, Mirror::history))
}

impl Push {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (mirror, reader) = (open(&self.url, None)?, self.reading.reader()?);
        let key = self.signing_key.as_deref().map(crate::cli::keys::signer).transpose()?;
        let mut pushed = mirror.push(&reader, key.as_ref())?;
        loop {
            out.report(&pushed, |text| describe(&pushed, text))?;
            out.flush()?;
            if !self.follow {
                return Ok(Exit::Yes);
            }
            // A history that changes under it is a reason to push too.
            let _ = reader.follow_after(pushed.transactions - 1, pushed.digest).next();
            pushed = loop {
                std::thread::sleep(self.interval);
                match mirror.push(&reader, key.as_ref()) {
                    Err(error @ Error::Io { .. }) => complain(format_args!("{error}; trying again")),
                    pushed => break pushed?,
                }
            };
        }
    }
}

fn describe(pushed: &Pushed, text: &mut Text) {
    let (held, new) = (count(pushed.transactions, "transaction"), pushed.added);
    text.line(format_args!("The mirror holds {held} of {}, {new} of them new.", pushed.origin));
    text.field("sent", format_args!("{} in {}", count(pushed.bytes_sent, "byte"), count(pushed.requests, "request")));
    pushed
        .checkpoint_size
        .iter()
        .for_each(|size| text.field("signed", format_args!("{}checkpoint, of {size}", pushed.prefix)));
    let (pieces, bytes) = (count(pushed.private_left, "piece"), count(pushed.private_bytes_left, "byte"));
    text.field("left behind", format_args!("{pieces} of private material, {bytes}"));
    pushed.unavailable.iter().for_each(|it| text.field("unavailable", format_args!("the material {it}")));
    if pushed.unconfirmed > 0 {
        text.line(unconfirmed_note(pushed.unconfirmed));
    }
}

impl Restore {
    pub fn run(self, out: &mut Output) -> Outcome {
        let restored = open(&self.url, self.history)?.restore(&self.reading.options(), &self.reading.path)?;
        out.report(&restored, |text| {
            let transactions = count(restored.transactions, "transaction");
            text.line(format_args!("Verified and restored {transactions} of {}.", restored.previous_origin));
            text.field("new history", &restored.origin);
            text.field("not mirrored", format_args!("{} of private material", count(restored.private_left, "piece")));
            restored.unavailable.iter().for_each(|it| text.field("unavailable", format_args!("the material {it}")));
        })?;
        Ok(if restored.unavailable.is_empty() { Exit::Yes } else { Exit::Inconclusive })
    }
}

pub fn verify(
    url: &str,
    history: Option<String>,
    options: &Options,
    expected: &Expected,
    out: &mut Output,
) -> Result<Verification> {
    let found = open(url, history)?.audit(options, expected)?;
    out.report(&found, |text| {
        describe_audit(&found.audit, text);
        found
            .audit
            .verification
            .unavailable
            .iter()
            .for_each(|it| text.field("unavailable", format_args!("the material {it}")));
        for it in &found.histories {
            let which = if found.origin.as_ref() == Some(&it.origin) { ", described above" } else { "" };
            let transactions = count(it.transactions, "transaction");
            text.field("history", format_args!("{}: {}, {transactions}{which}", it.origin, it.status));
        }
    })?;
    Ok(found.audit.verification)
}
