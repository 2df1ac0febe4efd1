//! The limits on all of a program's processes together. The kernel has none that an ordinary user can set.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::Pid;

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
            if group_of(&entry.path()) == Some(self.group.as_raw_nonzero().get()) {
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

/// `None` for what is no process. The group is the third field after the name, which may hold any bytes.
fn group_of(process: &Path) -> Option<i32> {
    let stat = fs::read(process.join("stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(2)?.parse().ok()
}

fn number_after(label: &str, status: &str) -> u64 {
    let value = status.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next());
    value.and_then(|value| value.parse().ok()).unwrap_or(0)
}
