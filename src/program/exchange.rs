//! Feeding a running program and reading what it prints, within its limits.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Program;
use super::exit_status::has_exited;

/// How long to wait on the pipes before looking at the program again.
const LOOK_AGAIN: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Why a run gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// It never ran.
    #[error("the program could not be started: {0}")]
    NotStarted(String),
    /// It ran past its time.
    #[error("the program ran past its time-out")]
    TimedOut,
    /// It printed more than its limit.
    #[error("the program printed more than its limit")]
    Flooded,
    /// It crashed, or exited with another code than 0, or its exit status was lost.
    #[error("the program ended with {0}")]
    Crashed(String),
}

pub(super) struct Printed {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

/// Feeds and drains the child until it has exited. Its own children may keep the pipes open longer.
pub(super) fn exchange(program: &Program, child: &mut Child, input: &[u8]) -> io::Result<Result<Printed, Failure>> {
    let started = Instant::now();
    let mut stdin = Feed { pipe: non_blocking(child.stdin.take())?, unsent: input };
    let mut stdout = Drain { pipe: non_blocking(child.stdout.take())?, bytes: Vec::new() };
    let mut stderr = Drain { pipe: non_blocking(child.stderr.take())?, bytes: Vec::new() };
    let mut pause = FIRST_PAUSE;
    loop {
        // Asked before the pipes are read, so that its last words are not missed.
        let has_exited = has_exited(child)?;
        stdin.write_some();
        for drain in [&mut stdout, &mut stderr] {
            drain.read_up_to(program.output_bytes + 1)?;
            if drain.bytes.len() as u64 > program.output_bytes {
                return Ok(Err(Failure::Flooded));
            }
        }
        if has_exited {
            return Ok(Ok(Printed { output: stdout.bytes, errors: stderr.bytes }));
        }
        if started.elapsed() >= Duration::from_millis(program.timeout_ms) {
            return Ok(Err(Failure::TimedOut));
        }
        let mut open_pipes = Vec::new();
        for (pipe, event) in
            [(&stdout.pipe, PollFlags::IN), (&stderr.pipe, PollFlags::IN), (&stdin.pipe, PollFlags::OUT)]
        {
            if let Some(pipe) = pipe {
                open_pipes.push(PollFd::new(pipe, event));
            }
        }
        if open_pipes.is_empty() {
            thread::sleep(pause);
            pause = (pause + pause / 4).min(LONGEST_PAUSE);
        } else {
            rustix::io::retry_on_intr(|| poll(&mut open_pipes, Some(&LOOK_AGAIN)))?;
        }
    }
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe else { return Ok(None) };
    let pipe = File::from(pipe.into());
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(pipe))
}

/// A pipe to the program. It is closed once all is sent.
struct Feed<'a> {
    pipe: Option<File>,
    unsent: &'a [u8],
}

impl Feed<'_> {
    fn write_some(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.write(self.unsent) {
            Ok(written) if written < self.unsent.len() => self.unsent = self.unsent.split_at(written).1,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // A program need not read its input, so an error is no failure.
            _ => self.pipe = None,
        }
    }
}

/// A pipe from the program. It is closed at its end.
struct Drain {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Drain {
    /// Reads what is there now, until it holds `total` bytes.
    fn read_up_to(&mut self, total: u64) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        match pipe.take(total - self.bytes.len() as u64).read_to_end(&mut self.bytes) {
            Ok(_) => self.pipe = None,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
