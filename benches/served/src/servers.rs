//! Starting each server, with every commit durable. All must be on the PATH.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

const NOBODY: u32 = 65534;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    Sealbook,
    UmaDb,
    UmaDbPipelined,
    Postgres,
    Valkey,
}

pub struct Server {
    pub system: System,
    pub port: u16,
    child: Child,
    _directory: TempDir,
}

impl Server {
    pub fn start(system: System) -> Result<Self> {
        Self::start_with(system, "run")
    }

    /// `ledger` is for Sealbook.
    pub fn start_with(system: System, ledger: &str) -> Result<Self> {
        // The system's temporary directory may be in memory.
        let directory = tempfile::tempdir_in(std::env::var_os("SEALBOOK_BENCH_DIR").unwrap_or(".".into()))?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        // PostgreSQL will not run as root.
        let changes_user = system == System::Postgres && fs::metadata(&directory)?.uid() == 0;
        if changes_user {
            chown(&directory, Some(NOBODY), None)?;
        }
        let command = |line: &str| {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap_or_default());
            command.args(words).current_dir(&directory).stdout(Stdio::null()).stderr(Stdio::null());
            if changes_user {
                command.uid(NOBODY);
            }
            command
        };
        let (prepare, serve) = command_lines(system, port, ledger);
        if let Some(line) = prepare {
            ensure!(command(&line).status().context(line.clone())?.success(), "{line} failed");
        }
        let mut child = command(&serve).spawn().context(serve.clone())?;
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            ensure!(child.try_wait()?.is_none(), "{serve} has ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(Self { system, port, child, _directory: directory })
    }
}

fn command_lines(system: System, port: u16, ledger: &str) -> (Option<String>, String) {
    let umadb = format!("umadb --listen 127.0.0.1:{port} --page-cache-max-mb 256");
    let postgres =
        "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=512MB -c max_wal_size=16GB";
    let valkey = "--bind 127.0.0.1 --appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0 --save";
    match system {
        System::Sealbook => {
            (Some(format!("sealbook init {ledger}")), format!("sealbook serve {ledger} --listen 127.0.0.1:{port}"))
        }
        System::UmaDb => (None, umadb),
        System::UmaDbPipelined => (None, format!("{umadb} --pipelined-writer true")),
        System::Postgres => (
            Some("initdb -D data -U bench --auth trust --no-sync".into()),
            format!("postgres -D data -p {port} {postgres}"),
        ),
        System::Valkey => (None, format!("valkey-server --port {port} {valkey}")),
    }
}

impl Drop for Server {
    /// PostgreSQL ends its own children on SIGINT.
    fn drop(&mut self) {
        let signal = if self.system == System::Postgres { "-INT" } else { "-KILL" };
        let _ = Command::new("sh").arg("-c").arg(format!("kill {signal} {}", self.child.id())).status();
        let _ = self.child.wait();
    }
}
