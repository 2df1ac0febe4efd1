//! Giving up the rights of root, and any capability that an ordinary user has.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{geteuid, getuid};
use rustix::thread::{
    CapabilitiesSecureBits, CapabilitySet, CapabilitySets, configure_capability_in_ambient_set, set_capabilities,
    set_capabilities_secure_bits, set_no_new_privs,
};

const NOBODY: u32 = 65534;

/// It changes this thread alone, and what `command` then starts.
pub fn give_up(command: &mut Command) -> io::Result<()> {
    set_no_new_privs(true)?;
    if !getuid().is_root() && !geteuid().is_root() {
        let none = CapabilitySet::empty();
        return Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?);
    }
    // The kernel does not limit root's processes, so the program runs as nobody. Its interpreter may be in root's home
    // all the same, so it keeps the one right to pass over the modes of files. Landlock decides which files it gets.
    let kept = CapabilitySet::DAC_OVERRIDE;
    let until_exec = kept | CapabilitySet::SETUID | CapabilitySet::SETGID;
    set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)?;
    set_capabilities(None, CapabilitySets { effective: until_exec, permitted: until_exec, inheritable: kept })?;
    configure_capability_in_ambient_set(kept, true)?;
    command.uid(NOBODY).gid(NOBODY);
    Ok(())
}
