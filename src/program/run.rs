//! One run of a program.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Loaded;
use super::exit_status::{StatusSource, has_exited};
use crate::Error;

/// How much of the end of standard error a failure quotes.
const QUOTED: usize = 400;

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

impl Loaded {
    /// Lays the files out in a new directory, runs the command there with `input`, and returns what it printed.
    ///
    /// # Errors
    ///
    /// If it does not start, or does not exit with 0 within its limits.
    pub fn run(&self, input: &str) -> Result<Vec<u8>, Failure> {
        let name = self.program.command.first().map_or("", String::as_str);
        let not_started = |error: io::Error| Failure::NotStarted(format!("{name}: {error}"));
        self.program.check().map_err(|refusal| Failure::NotStarted(refusal.to_string()))?;
        let owner_only = fs::Permissions::from_mode(0o700);
        let directory =
            tempfile::Builder::new().prefix("sealbook-").permissions(owner_only).tempdir().map_err(not_started)?;
        let source = StatusSource::for_this_host().map_err(not_started)?;
        let mut child = self.start(name, directory.path(), &source).map_err(not_started)?;
        let exchanged = self.exchange(&mut child, input.as_bytes());
        let status = source.finish(child).map_err(not_started)?;
        let [output, errors] = exchanged.map_err(not_started)??;
        let Some(status) = status else {
            return Err(Failure::Crashed("an unknown status, which the host's handling of SIGCHLD lost".into()));
        };
        if status.success() {
            return Ok(output);
        }
        let last = String::from_utf8_lossy(errors.split_at(errors.len().saturating_sub(QUOTED)).1);
        let last = last.replace(&*directory.path().to_string_lossy(), ".");
        Err(Failure::Crashed(
            last.trim_end().lines().last().map_or(status.to_string(), |line| format!("{status}: {line}")),
        ))
    }

    /// Checks that the command's first word names something that could run.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is not in `PATH`, at its absolute path, or an executable among the files.
    pub fn check_startable(&self) -> crate::Result<()> {
        let name = self.program.command.first().map_or("", String::as_str);
        let is_found = if name.contains('/') && !name.starts_with('/') {
            self.program.files.get(name.trim_start_matches("./")).is_some_and(|file| file.executable)
        } else {
            self.look_up(name).is_some()
        };
        let absent =
            || Error::invalid(format_args!("the command {name:?} is no executable in `PATH` or among `files`"));
        is_found.then_some(()).ok_or_else(absent)
    }

    fn start(&self, name: &str, directory: &Path, source: &StatusSource) -> io::Result<Child> {
        for (path, file) in &self.program.files {
            let (path, bytes) = (directory.join(path), self.contents.get(&file.digest).ok_or(ErrorKind::NotFound)?);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            let mode = if file.executable { 0o700 } else { 0o600 };
            fs::OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(bytes)?;
        }
        let executable = if name.contains('/') { Some(directory.join(name)) } else { self.look_up(name) };
        let mut command = source.command(&executable.ok_or(ErrorKind::NotFound)?)?;
        let inherited = self
            .program
            .pass_env
            .iter()
            .map(String::as_str)
            .chain(["PATH"])
            .filter_map(|variable| Some((variable, env::var_os(variable)?)));
        command.env_clear().env("HOME", directory).envs(inherited).envs(&self.program.env);
        command.args(self.program.command.iter().skip(1)).current_dir(directory).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for _ in 0..100 {
            match command.spawn() {
                // Another thread's child may briefly hold a file that was just written.
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => thread::sleep(Duration::from_millis(5)),
                spawned => return spawned,
            }
        }
        command.spawn()
    }

    /// Given a bare name and a changed environment, `Command` forks, which is slow in a large host.
    /// Relative entries of `PATH` are skipped: the program starts in another directory than its caller's.
    fn look_up(&self, name: &str) -> Option<PathBuf> {
        let path = self.program.env.get("PATH").map(Into::into).or_else(|| env::var_os("PATH")).unwrap_or_default();
        let can_run = |file: &PathBuf| {
            file.is_absolute() && file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
        };
        env::split_paths(&path).map(|directory| directory.join(name)).find(can_run)
    }

    /// Feeds and drains the child until it has exited. Its own children may keep the pipes open longer.
    fn exchange(&self, child: &mut Child, mut input: &[u8]) -> io::Result<Result<[Vec<u8>; 2], Failure>> {
        let (started, mut printed, mut pause) = (Instant::now(), [Vec::new(), Vec::new()], Duration::from_micros(20));
        let as_file =
            |pipe: std::os::fd::OwnedFd| rustix::io::ioctl_fionbio(&pipe, true).map(|()| fs::File::from(pipe));
        let mut stdin = child.stdin.take().map(|pipe| as_file(pipe.into())).transpose()?;
        let stdout = child.stdout.take().map(|pipe| as_file(pipe.into())).transpose()?;
        let mut pipes = [stdout, child.stderr.take().map(|pipe| as_file(pipe.into())).transpose()?];
        loop {
            let has_exited = has_exited(child)?;
            match stdin.as_mut().map(|pipe| pipe.write(input)) {
                Some(Ok(written)) if written < input.len() => input = input.split_at(written).1,
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
                // A program need not read its input.
                _ => stdin = None,
            }
            for (pipe, bytes) in pipes.iter_mut().zip(&mut printed) {
                let room = self.program.output_bytes + 1 - bytes.len() as u64;
                match pipe.as_mut().map(|pipe| pipe.take(room).read_to_end(bytes)) {
                    _ if bytes.len() as u64 > self.program.output_bytes => return Ok(Err(Failure::Flooded)),
                    Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
                    ended => *pipe = ended.transpose().map(|_| None)?,
                }
            }
            if has_exited {
                return Ok(Ok(printed));
            } else if started.elapsed() >= Duration::from_millis(self.program.timeout_ms) {
                return Ok(Err(Failure::TimedOut));
            }
            let readable = pipes.iter().flatten().map(|pipe| PollFd::from_borrowed_fd(pipe.as_fd(), PollFlags::IN));
            let mut waiting =
                Vec::from_iter(readable.chain(stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))));
            if waiting.is_empty() {
                thread::sleep(pause);
                pause = (pause + pause / 4).min(Duration::from_millis(10));
            } else {
                rustix::io::retry_on_intr(|| poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 })))?;
            }
        }
    }
}
