/// The process that opened something. A forked child inherits its memory and its open files, but
/// none of its threads, and has no right to what it holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    /// False in a forked child.
    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }
}
