//! One run of a program.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use super::exchange::exchange;
use super::exit_status::StatusSource;
use super::files::recorded_path;
use super::{Failure, Loaded};
use crate::Error;

/// How much of the end of standard error a failure quotes.
const QUOTED: usize = 400;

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
        let exchanged = exchange(&self.program, &mut child, input.as_bytes());
        let status = source.finish(child).map_err(not_started)?;
        let printed = exchanged.map_err(not_started)??;
        let Some(status) = status else {
            return Err(Failure::Crashed("an unknown status, which the host's handling of SIGCHLD lost".into()));
        };
        if !status.success() {
            return Err(crashed(status, &printed.errors, directory.path()));
        }
        Ok(printed.output)
    }

    /// Checks that the command's first word names something that could run.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is not in `PATH`, at its absolute path, or an executable among the files.
    pub fn check_startable(&self) -> crate::Result<()> {
        let name = self.program.command.first().map_or("", String::as_str);
        let is_found = if name.contains('/') && !name.starts_with('/') {
            self.program.files.get(recorded_path(name)).is_some_and(|file| file.executable)
        } else {
            self.look_up(name).is_some()
        };
        if !is_found {
            return Err(Error::invalid(format_args!(
                "the command {name:?} is no executable in `PATH` or among `files`"
            )));
        }
        Ok(())
    }

    fn start(&self, name: &str, directory: &Path, source: &StatusSource) -> io::Result<Child> {
        self.lay_out_files(directory)?;
        let executable = if name.contains('/') { Some(directory.join(name)) } else { self.look_up(name) };
        let mut command = source.command(&executable.ok_or(ErrorKind::NotFound)?)?;
        command.env_clear().env("HOME", directory);
        for variable in self.program.pass_env.iter().map(String::as_str).chain(["PATH"]) {
            if let Some(value) = env::var_os(variable) {
                command.env(variable, value);
            }
        }
        command.envs(&self.program.env);
        command.args(self.program.command.iter().skip(1)).current_dir(directory).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        spawn_patiently(&mut command)
    }

    fn lay_out_files(&self, directory: &Path) -> io::Result<()> {
        for (name, file) in &self.program.files {
            let path = directory.join(name);
            let bytes = self.contents.get(&file.digest).ok_or(ErrorKind::NotFound)?;
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            let mode = if file.executable { 0o700 } else { 0o600 };
            fs::OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(bytes)?;
        }
        Ok(())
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
}

/// Another thread's child may briefly hold a file that was just written.
fn spawn_patiently(command: &mut Command) -> io::Result<Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => thread::sleep(Duration::from_millis(5)),
            spawned => return spawned,
        }
    }
    command.spawn()
}

/// Quotes the last line of standard error, without the directory's name, which differs from run to run.
fn crashed(status: ExitStatus, errors: &[u8], directory: &Path) -> Failure {
    let (_, end) = errors.split_at(errors.len().saturating_sub(QUOTED));
    let end = String::from_utf8_lossy(end).replace(&*directory.to_string_lossy(), ".");
    match end.trim_end().lines().last() {
        Some(line) => Failure::Crashed(format!("{status}: {line}")),
        None => Failure::Crashed(status.to_string()),
    }
}
