//! The files that a program may use, as a Landlock ruleset. It also keeps the program's signals to its own processes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

/// The first that confines signals, from Linux 6.12.
const NEEDED: ABI = ABI::V6;

/// Not all of `/usr`, where containers keep their projects, and not all of `/etc`, which has secrets.
const SYSTEM_PREFIXES: [&str; 3] = ["/", "/usr", "/usr/local"];
const IN_SYSTEM_PREFIX: [&str; 8] = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share"];
#[rustfmt::skip]
const SYSTEM_FILES: [&str; 16] = [
    "/dev/random", "/dev/urandom", "/dev/zero", "/etc/group", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types",
    "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/nix/store",
    "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu",
];
/// What an installation has beside its programs: a virtual environment, a conda environment, pyenv or the like.
const BESIDE_PROGRAMS: [&str; 8] =
    ["lib", "lib64", "libexec", "pyvenv.cfg", "plugins", "pyenv.d", "version", "versions"];

pub fn ruleset(executable: &Path, writable: &[&Path]) -> io::Result<RulesetCreated> {
    let readable = readable(executable);
    let target = executable.canonicalize()?;
    let mut allowed = readable.iter().map(PathBuf::as_path).chain(writable.iter().copied());
    if !allowed.any(|place| place.canonicalize().is_ok_and(|place| target.starts_with(place))) {
        let target = target.display();
        return Err(io::Error::other(format!(
            "the sandbox has no {target}; list it in `files`, or install it in `PATH`"
        )));
    }
    build(&readable, writable).map_err(io::Error::other)
}

fn build(readable: &[PathBuf], writable: &[&Path]) -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(NEEDED))?
        .handle_access(AccessNet::from_all(NEEDED))?
        .scope(Scope::from_all(NEEDED))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(NEEDED)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(NEEDED)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::from_all(NEEDED)))
}

pub fn confine_to(ruleset: RulesetCreated) -> io::Result<()> {
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::FullyEnforced => Ok(()),
        _ => Err(io::Error::other("Landlock does not enforce all of its rules")),
    }
}

/// The system, and what is installed in the caller's own `PATH`. A program's spec can add nothing.
fn readable(executable: &Path) -> Vec<PathBuf> {
    let mut readable = Vec::from(SYSTEM_FILES.map(PathBuf::from));
    for prefix in SYSTEM_PREFIXES {
        readable.extend(IN_SYSTEM_PREFIX.map(|part| Path::new(prefix).join(part)));
    }
    let mut installations = Vec::new();
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| holds_programs(folder)) {
        installations.extend(base_of_virtual_environment(&folder));
        if executable.parent() == Some(&folder) {
            // It may be a link to where it is really installed.
            installations.extend(executable.canonicalize().ok().and_then(|target| target.parent().map(Path::to_owned)));
        }
        installations.push(folder);
    }
    for folder in installations.into_iter().filter(|folder| holds_programs(folder)) {
        readable.extend(BESIDE_PROGRAMS.map(|part| folder.with_file_name(part)));
        readable.push(folder);
    }
    readable.sort();
    readable.dedup();
    readable
}

/// `~/bin` holds the user's own scripts, and is no installation.
fn holds_programs(folder: &Path) -> bool {
    let is_named_so = folder.file_name().is_some_and(|name| name == "bin" || name == "shims");
    folder.is_absolute() && is_named_so && folder.parent() != env::home_dir().as_deref()
}

/// The folder of the Python that a virtual environment was made from.
fn base_of_virtual_environment(programs: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(programs.with_file_name("pyvenv.cfg")).ok()?;
    settings.lines().find_map(|line| line.strip_prefix("home = ")).map(PathBuf::from)
}
