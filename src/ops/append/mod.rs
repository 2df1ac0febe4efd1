//! Committing many lines, each answered as soon as it is durable, while the next are on their way.

mod lines;
mod turn;

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::lines::Lines;
use self::turn::Turns;
use crate::events::Event;
use crate::ledger::Turn;
use crate::operation::{Caller, File, Listener, Needs, Outcome, Stream};
use crate::{Conclusion, Error, Ledger, Receipt, Result, Ticket, Transaction};

/// Commit JSON Lines, one transaction a line. Each line is answered in order, as soon as it is durable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Append {
    /// Each line is one record, with `type` and `data`, or has `records`. It may have a retry `key` and a `condition`.
    pub lines: File,
    /// Take each line as the body of one event in this stream.
    pub stream: Option<String>,
    /// Carry on after a line that is refused.
    #[serde(default)]
    pub keep_going: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Appended {
    Durable(Receipt),
    Failed {
        /// The line's number, from 1.
        line: u64,
        /// Why, for people.
        error: String,
        /// Why, for programs.
        code: &'static str,
    },
}

impl Stream for Append {
    const NAME: &str = "append";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Appended;

    fn run(self, caller: &Caller, listener: &mut dyn Listener<Appended>) -> Outcome<Conclusion> {
        let mut pipeline = Pipeline {
            stream: self.stream,
            keep_going: self.keep_going,
            caller,
            listener,
            turns: Turns::of(caller)?,
            unanswered: VecDeque::new(),
            conclusion: Conclusion::Yes,
        };
        // A ledger that cannot be opened is told of before any input is waited for.
        pipeline.turns.ledger()?;
        let submitted = pipeline.submit_all(self.lines);
        // Lines that were submitted are answered, whatever stopped the rest.
        pipeline.end_turn().and(submitted)?;
        Ok(pipeline.conclusion)
    }
}

struct Pipeline<'a> {
    stream: Option<String>,
    keep_going: bool,
    caller: &'a Caller,
    listener: &'a mut dyn Listener<Appended>,
    turns: Turns<'a>,
    /// By line number.
    unanswered: VecDeque<(u64, Ticket)>,
    conclusion: Conclusion,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Next {
    GoOn,
    Stop,
}

impl Pipeline<'_> {
    fn submit_all(&mut self, input: File) -> Result<()> {
        let total = input.len.unwrap_or_default();
        let source = lines::read(input);
        let mut done = 0;
        while let Some(lines) = self.next_lines(&source)? {
            if let Next::Stop = self.submit(&lines)? {
                break;
            }
            if self.turns.must_step_aside() {
                self.end_turn()?;
            }
            done += lines.bytes();
            self.caller.progress("appending", done, total);
        }
        self.caller.progress("appending", total, total);
        Ok(())
    }

    /// Answers what it can, and steps aside for other writers, until more input comes.
    fn next_lines(&mut self, source: &Receiver<Result<Lines>>) -> Result<Option<Lines>> {
        // The time that goes to answering is not idle.
        let mut idle_since = None;
        loop {
            while self.unanswered.front().is_some_and(|(_, ticket)| ticket.is_ready()) {
                self.answer_next()?;
            }
            self.flush()?;
            let patience = if !self.unanswered.is_empty() {
                Duration::ZERO
            } else if !self.turns.holds_lock() {
                return source.recv().ok().transpose();
            } else if self.turns.is_over(*idle_since.get_or_insert_with(Instant::now)) {
                self.end_turn()?;
                continue;
            } else {
                Turn::SHORTEST
            };
            match source.recv_timeout(patience) {
                Ok(lines) => return lines.map(Some),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.answer_next()?,
            }
        }
    }

    fn submit(&mut self, lines: &Lines) -> Result<Next> {
        if self.turns.ledger()?.reader().is_remote() {
            return self.send(lines);
        }
        for (number, line) in lines.iter() {
            let ledger = self.turns.ledger()?;
            match line.and_then(|line| ledger.submit(transaction_of(ledger, self.stream.as_deref(), line)?)) {
                Ok(ticket) => self.unanswered.push_back((number, ticket)),
                Err(error) => {
                    self.answer_all()?;
                    if let Next::Stop = self.refuse(number, &error)? {
                        return Ok(Next::Stop);
                    }
                }
            }
        }
        Ok(Next::GoOn)
    }

    /// At a URL, all the lines up to one that cannot be read go in one request.
    fn send(&mut self, lines: &Lines) -> Result<Next> {
        let ledger = self.turns.ledger()?.clone();
        let stream = self.stream.clone();
        let read = |line: Result<&str>| transaction_of(&ledger, stream.as_deref(), line?);
        let mut lines = lines.iter().map(|(number, line)| (number, read(line))).peekable();
        while lines.peek().is_some() {
            let readable = std::iter::from_fn(|| lines.next_if(|(_, line)| line.is_ok()));
            let (numbers, transactions): (Vec<_>, Vec<_>) =
                readable.filter_map(|(number, line)| Some((number, line.ok()?))).unzip();
            let outcomes =
                if numbers.is_empty() { Vec::new() } else { ledger.commit_each(transactions, self.keep_going) };
            let mut next = Next::GoOn;
            for (number, outcome) in numbers.into_iter().zip(outcomes) {
                match outcome {
                    Ok(receipt) => drop(self.listener.take(&Appended::Durable(receipt))?),
                    Err(error) => next = next.max(self.refuse(number, &error)?),
                }
            }
            if next == Next::GoOn
                && let Some((number, Err(error))) = lines.next()
            {
                next = self.refuse(number, &error)?;
            }
            if next == Next::Stop {
                return Ok(next);
            }
        }
        Ok(Next::GoOn)
    }

    fn refuse(&mut self, line: u64, error: &Error) -> Result<Next> {
        self.answer_with_error(line, error)?;
        let goes_on = self.keep_going && matches!(error, Error::Refused(_) | Error::Invalid(_));
        Ok(if goes_on { Next::GoOn } else { Next::Stop })
    }

    fn answer_next(&mut self) -> Result<()> {
        let Some((number, ticket)) = self.unanswered.pop_front() else { return Ok(()) };
        match ticket.wait() {
            // The next flush notices a listener that has gone.
            Ok(receipt) => self.listener.take(&Appended::Durable(receipt)).map(drop),
            Err(error) => self.answer_with_error(number, &error),
        }
    }

    fn answer_all(&mut self) -> Result<()> {
        while !self.unanswered.is_empty() {
            self.answer_next()?;
        }
        Ok(())
    }

    fn answer_with_error(&mut self, line: u64, error: &Error) -> Result<()> {
        let code = error.code();
        let _ = self.listener.take(&Appended::Failed { line, error: error.to_string(), code: code.name() })?;
        self.flush()?;
        // One failed sync leaves thousands of lines without a receipt, and is told once.
        if self.conclusion != Conclusion::CouldNotAct {
            self.caller.note(format_args!("line {line}: {error}"));
        }
        self.conclusion = self.conclusion.max(code.conclusion());
        Ok(())
    }

    /// Nothing more is committed once its receipt can reach nobody.
    fn flush(&mut self) -> Result<()> {
        if self.listener.flush()?.is_break() {
            return Err(Error::io("give receipts to", self.listener.name(), ErrorKind::BrokenPipe.into()));
        }
        Ok(())
    }

    fn end_turn(&mut self) -> Result<()> {
        self.answer_all()?;
        self.flush()?;
        let closed = self.turns.release();
        // After a failed sync, closing fails for the same reason, which has been told.
        if self.conclusion == Conclusion::CouldNotAct { Ok(()) } else { closed }
    }
}

fn transaction_of(ledger: &Ledger, stream: Option<&str>, line: &str) -> Result<Transaction> {
    match stream {
        Some(stream) => {
            let transaction = Transaction::from(&Event::new(stream, line.parse()?));
            transaction.check().map(|()| transaction)
        }
        None => ledger.parse_json(line),
    }
}
