//! The limits on all of a program's processes together. The kernel has none that an ordinary user can set.

use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::{Pid, getpgid};

pub const MEMORY_KIB: u64 = 4 << 20;
/// Processes and threads.
pub const TASKS: u64 = 256;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Watches a process group, which the sandbox lets no process leave.
pub struct Usage {
    group: Pid,
    last_look: Instant,
}

impl Usage {
    pub fn of(group: Pid) -> Self {
        Self { group, last_look: Instant::now() }
    }

    /// The limit that the group is past, in words. Most calls do not look.
    pub fn limit_passed(&mut self) -> io::Result<Option<String>> {
        if self.last_look.elapsed() < BETWEEN_LOOKS {
            return Ok(None);
        }
        let mut tasks = 0;
        let mut memory_kib = 0;
        for entry in fs::read_dir("/proc")? {
            let entry = entry?;
            let pid = entry.file_name().to_str().and_then(|name| name.parse().ok()).and_then(Pid::from_raw);
            if pid.is_some_and(|pid| getpgid(Some(pid)) == Ok(self.group)) {
                // A process that has just ended has no status, and uses nothing.
                let status = fs::read(entry.path().join("status")).unwrap_or_default();
                let status = String::from_utf8_lossy(&status);
                tasks += number_after("Threads:", &status);
                memory_kib += number_after("VmRSS:", &status) + number_after("VmSwap:", &status);
            }
        }
        self.last_look = Instant::now();
        if tasks > TASKS {
            return Ok(Some(format!("{TASKS} processes and threads")));
        }
        Ok((memory_kib > MEMORY_KIB).then(|| format!("{} GiB of memory", MEMORY_KIB >> 20)))
    }
}

fn number_after(label: &str, status: &str) -> u64 {
    let value = status.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next());
    value.and_then(|value| value.parse().ok()).unwrap_or(0)
}
