//! Starting a program with no network, none of the user's files, and limits.
//!
//! Landlock and seccomp hold for the thread that asks for them, and for all that it starts. So a new thread confines
//! itself, starts the program and ends. That needs no other program, no namespace and no `unsafe`.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod absent;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod usage;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) use self::absent::spawn;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) use self::linux::spawn;
pub(super) use self::usage::Usage;
use super::Failure;
use crate::Error;
use crate::error::code::SANDBOX_UNAVAILABLE;

pub(super) fn unavailable(failure: Failure) -> Error {
    let cause = match failure {
        Failure::NotStarted(cause) => cause.trim_start_matches("/bin/sh: ").to_owned(),
        other => other.to_string(),
    };
    let reason =
        format!("the sandbox cannot be set up, so nothing was run; it needs Linux 6.12 with Landlock: {cause}");
    SANDBOX_UNAVAILABLE.refusal(reason).into()
}
