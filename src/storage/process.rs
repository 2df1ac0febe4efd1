use crate::Error;

/// The process that opened something. A forked child inherits its memory and its open files, but
/// none of its threads, and has no right to what it holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    /// Why a forked child gets nothing from its parent's handle.
    pub fn inherited() -> Box<Error> {
        Box::new(Error::invalid(
            "the handle was inherited through a fork, and works only in the process that opened it",
        ))
    }

    /// False in a forked child.
    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }
}
