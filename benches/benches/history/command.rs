//! Running a command in a process of its own, and comparing what it costs at several sizes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use sealbook_benches::{median, scratch};
use tempfile::{NamedTempFile, TempDir};

/// Makes this program the `sealbook` command, and names the file for its peak memory.
const PEAK_FILE: &str = "SEALBOOK_BENCH_PEAK";

pub fn run_if_child() -> Result<Option<ExitCode>> {
    let Some(peak_file) = std::env::var_os(PEAK_FILE) else { return Ok(None) };
    let code = sealbook::cli::main();
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak of memory")?;
    fs::write(peak_file, peak.trim().trim_end_matches(" kB"))?;
    Ok(Some(code))
}

/// A working directory, whose ledger is `run`.
pub struct Folder(TempDir);

pub struct Cost {
    pub milliseconds: f64,
    pub mebibytes: f64,
    pub printed: Vec<u8>,
}

impl Folder {
    pub fn new() -> Result<Self> {
        Ok(Self(scratch(env!("CARGO_TARGET_TMPDIR"))?))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), bytes)?)
    }

    /// Runs a command, which must succeed. Its arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Result<Cost> {
        let peak = NamedTempFile::new()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments.split(' ')).current_dir(self.0.path()).env(PEAK_FILE, peak.path());
        let started = Instant::now();
        let output = command.output()?;
        let milliseconds = started.elapsed().as_secs_f64() * 1e3;
        ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        let mebibytes = fs::read_to_string(peak.path())?.parse::<f64>()? / 1024.0;
        Ok(Cost { milliseconds, mebibytes, printed: output.stdout })
    }

    /// Signs the ledger as it is, into the file `note`.
    pub fn sign(&self) -> Result<()> {
        self.run("keygen key --name bench")?;
        self.write("note", self.run("checkpoint run --signing-key key")?.printed)
    }
}

/// A row's name, and the command's arguments.
pub type Row = (&'static str, String);

/// Runs the commands that `prepare` gives on each folder in turn, for some rounds, and prints the medians. The ratio is
/// that of the last folder to the first.
pub fn compare(folders: &[Folder], rounds: u64, prepare: impl Fn(usize, u64) -> Result<Vec<Row>>) -> Result<()> {
    let mut costs: Vec<(&str, Vec<Vec<Cost>>)> = Vec::new();
    for round in 0..rounds {
        for (size, folder) in folders.iter().enumerate() {
            for (row, (name, arguments)) in prepare(size, round)?.into_iter().enumerate() {
                if row == costs.len() {
                    costs.push((name, folders.iter().map(|_| Vec::new()).collect()));
                }
                costs[row].1[size].push(folder.run(&arguments)?);
            }
        }
    }
    for (name, by_size) in costs {
        let medians = |of: fn(&Cost) -> f64| {
            let all = Vec::from_iter(by_size.iter().map(|costs| median(&Vec::from_iter(costs.iter().map(of)))));
            let cells = String::from_iter(all.iter().map(|value| format!("{value:>8.1}")));
            format!("{cells} {:>6.2}×", all[all.len() - 1] / all[0])
        };
        println!("  {name:<24} ms {}   MiB {}", medians(|cost| cost.milliseconds), medians(|cost| cost.mebibytes));
    }
    Ok(())
}
