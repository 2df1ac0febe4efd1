use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::events::Event;
use crate::{Error, Ledger, Result, Ticket};
use clap::Args;
use serde_json::json;

use crate::cli::access::Writing;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::input::Input;
use crate::cli::lines::{self, Lines};
use crate::cli::output::{self, Output};
use crate::cli::progress::Progress;

/// How often an idle `append` looks for a writer that is waiting, and its shortest turn at the lock.
const TURN: Duration = Duration::from_millis(10);
/// The lock is given up after this many idle turns, even if nobody is seen to wait for it.
const IDLE_TURNS: u32 = 20;

/// Commit JSON Lines, one transaction a line
///
/// Each line is answered in order, as soon as it is durable. While the input is idle, other writers
/// can use the ledger.
#[derive(Args)]
#[command(after_help = r#"Examples:
  sealbook append run metrics.jsonl --stream metrics
  sealbook append run transactions.jsonl --json

Without --stream, a line is one record, or several with an optional retry key:
  {"type": "event", "data": {"stream": "runs", "body": {"any": "JSON"}, "expected_version": 0}}
  {"key": "retry-1", "records": [{"type": "event", "data": {"stream": "runs", "body": 1}}]}"#)]
pub struct Append {
    #[command(flatten)]
    writing: Writing,
    /// The lines, or - for stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Take each line as the body of one event in this stream
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Carry on after a line that is refused
    #[arg(long)]
    keep_going: bool,
}

impl Append {
    pub fn run(self, out: &mut Output) -> Outcome {
        let input = Input::open(&self.file)?;
        // A bar would tangle with answers on the same terminal.
        let total = input.len.filter(|_| !io::stdout().is_terminal()).unwrap_or_default();
        let (progress, mut done) = (Progress::new("appending"), 0);
        let mut session = Session { command: &self, out, turn: None, unanswered: VecDeque::new(), exit: Exit::Yes };
        session.ledger()?;
        let source = lines::read(input);
        let mut work = || {
            while let Some(lines) = session.next_lines(&source)? {
                if !session.submit(&lines)? {
                    break;
                }
                done += lines.bytes();
                progress.show(done, total);
            }
            Ok(())
        };
        let worked: Result<()> = work();
        progress.show(total, total);
        // Lines that were submitted are answered, whatever stopped the rest.
        session.release().and(worked).map(|()| session.exit)
    }
}

struct Session<'a> {
    command: &'a Append,
    out: &'a mut Output,
    turn: Option<Turn>,
    unanswered: VecDeque<(u64, Ticket)>,
    exit: Exit,
}

/// A spell of holding the lock.
struct Turn {
    ledger: Ledger,
    began: Instant,
    /// Longer for a ledger that is slow to open, so that opening never takes most of the time.
    length: Duration,
}

impl Session<'_> {
    fn ledger(&mut self) -> Result<&Ledger> {
        let turn = match &mut self.turn {
            Some(turn) => turn,
            released => {
                let asked = Instant::now();
                let ledger = self.command.writing.open()?;
                let length = asked.elapsed().clamp(TURN, 25 * TURN);
                released.insert(Turn { ledger, began: Instant::now(), length })
            }
        };
        Ok(&turn.ledger)
    }

    /// Answers what it can, and steps aside for other writers, until more input comes.
    fn next_lines(&mut self, source: &Receiver<Result<Lines>>) -> Result<Option<Lines>> {
        let dry_since = Instant::now();
        loop {
            while self.unanswered.front().is_some_and(|(_, ticket)| ticket.is_ready()) {
                self.answer_next()?;
            }
            self.flush()?;
            let patience = match &self.turn {
                None => return source.recv().ok().transpose(),
                Some(_) if !self.unanswered.is_empty() => Duration::ZERO,
                Some(turn) if turn.is_over(dry_since) => {
                    self.release()?;
                    continue;
                }
                Some(_) => TURN,
            };
            match source.recv_timeout(patience) {
                Ok(lines) => return lines.map(Some),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.answer_next()?,
            }
        }
    }

    /// Returns whether to go on.
    fn submit(&mut self, lines: &Lines) -> Result<bool> {
        let Append { stream, keep_going, .. } = self.command;
        for (number, line) in lines.iter() {
            let ledger = self.ledger()?;
            let submitted = line.and_then(|line| match stream {
                Some(stream) => ledger.submit(&Event::new(stream, line.parse()?)),
                None => ledger.submit(ledger.parse_json(line)?),
            });
            match submitted {
                Ok(ticket) => self.unanswered.push_back((number, ticket)),
                Err(error) => {
                    self.answer_all()?;
                    self.answer_with_error(number, &error)?;
                    if !keep_going || !matches!(error, Error::Refused(_) | Error::Invalid(_)) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn answer_next(&mut self) -> Result<()> {
        let Some((number, ticket)) = self.unanswered.pop_front() else { return Ok(()) };
        match ticket.wait() {
            Ok(receipt) => self.out.report(&receipt, |text| {
                let note = if receipt.duplicate { " duplicate" } else { "" };
                text.line(format_args!("{} {}{note}", receipt.seq, receipt.digest));
            }),
            Err(error) => self.answer_with_error(number, &error),
        }
    }

    fn answer_all(&mut self) -> Result<()> {
        while !self.unanswered.is_empty() {
            self.answer_next()?;
        }
        Ok(())
    }

    fn answer_with_error(&mut self, number: u64, error: &Error) -> Result<()> {
        self.out.report(&json!({"line": number, "error": error.to_string()}), |_| ())?;
        self.flush()?;
        // One failed sync leaves thousands of lines without a receipt, and is told once.
        if self.exit != Exit::CouldNotAct {
            output::complain(format_args!("line {number}: {error}"));
        }
        self.exit = self.exit.max(error.into());
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.out.flush()?;
        if self.out.closed {
            return Err(Error::io("give receipts to", "standard output", io::ErrorKind::BrokenPipe.into()));
        }
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        self.answer_all()?;
        self.flush()?;
        match self.turn.take() {
            Some(turn) if self.exit != Exit::CouldNotAct => turn.ledger.close(),
            _ => Ok(()),
        }
    }
}

impl Turn {
    fn is_over(&self, dry_since: Instant) -> bool {
        dry_since.elapsed() >= IDLE_TURNS * self.length
            || (self.began.elapsed() >= self.length && self.ledger.is_wanted())
    }
}
