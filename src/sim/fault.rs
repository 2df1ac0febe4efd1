/// Something that goes wrong on a [`Disk`](super::Disk).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The program stops in the middle of a change: nothing that it does from then on has any effect.
    Crash,
    /// One change fails. If it is a sync, the cache keeps as clean what never reached the disk.
    Error,
    /// Whatever needs more space fails, until the next restart.
    DiskFull,
    /// One read fails.
    ReadError,
}
