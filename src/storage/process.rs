use crate::Error;

/// The process that opened something. A forked child inherits its memory and its open files, but
/// none of its threads, and has no right to what it holds.
#[derive(Debug, Clone)]
pub(crate) struct Process {
    /// Every commit asks, so this counts forks and makes no system call. `None` if there was no memory to set it up.
    guard: Option<forkguard::Guard>,
}

impl Process {
    pub fn current() -> Self {
        Self { guard: forkguard::Guard::try_new().ok() }
    }

    /// Why a forked child gets nothing from its parent's handle.
    pub fn inherited() -> Box<Error> {
        Box::new(Error::invalid(
            "the handle was inherited through a fork, and works only in the process that opened it",
        ))
    }

    /// False in a forked child.
    pub fn is_current(&self) -> bool {
        self.guard.clone().is_some_and(|mut guard| !guard.detected_fork())
    }
}
