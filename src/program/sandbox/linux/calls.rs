//! The system calls that a program may make. Any other fails as if the kernel did not have it.
//!
//! Left out on purpose: sockets; changing a file's mode, owner or attributes, which Landlock does not govern; namespaces;
//! leaving the process group; and memory or messages that would outlive the program.

use std::collections::BTreeMap;

use libc::*;
use rustix::process::Pid;
use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompCondition, SeccompFilter, SeccompRule};

#[rustfmt::skip]
const ALWAYS: &[c_long] = &[
    // Files, which Landlock governs.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_preadv2,
    SYS_pwritev2, SYS_openat, SYS_openat2, SYS_close, SYS_close_range, SYS_lseek, SYS_fstat, SYS_newfstatat, SYS_statx,
    SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getdents64, SYS_getcwd, SYS_chdir,
    SYS_fchdir, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_truncate,
    SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_fcntl, SYS_flock, SYS_umask, SYS_copy_file_range, SYS_dup, SYS_dup3,
    // Pipes, pairs of sockets, and waiting.
    SYS_pipe2, SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername,
    SYS_getsockopt, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_eventfd2, SYS_signalfd4, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_membarrier,
    // Processes and threads. With no capability, the calls that set ids serve only the start of the program.
    SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_tid_address,
    SYS_set_robust_list, SYS_rseq, SYS_prctl, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_getpriority, SYS_getcpu,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getresuid, SYS_getgid,
    SYS_getegid, SYS_getresgid, SYS_getgroups, SYS_setuid, SYS_setgid, SYS_setgroups, SYS_capget, SYS_getrusage,
    // Signals, which Landlock keeps inside the sandbox.
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending,
    SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_restart_syscall,
    // Time, and facts about the machine.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_times, SYS_getitimer,
    SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_delete, SYS_uname, SYS_sysinfo,
    SYS_getrandom,
];

/// Older forms of the same.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ON_THIS_PROCESSOR: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir, SYS_mknod, SYS_rmdir,
    SYS_unlink, SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select,
    SYS_epoll_create, SYS_epoll_wait, SYS_fork, SYS_vfork, SYS_getpgrp, SYS_getrlimit, SYS_arch_prctl, SYS_alarm,
    SYS_pause, SYS_time, SYS_sendfile, SYS_fadvise64,
];
/// `renameat`, `sendfile` and `fadvise64`, which not every C library names.
#[cfg(target_arch = "aarch64")]
const ON_THIS_PROCESSOR: &[c_long] = &[38, 71, 223];

const LEAVES_THE_FAMILY: c_int = CLONE_PARENT
    | CLONE_NEWCGROUP
    | CLONE_NEWIPC
    | CLONE_NEWNET
    | CLONE_NEWNS
    | CLONE_NEWPID
    | CLONE_NEWUSER
    | CLONE_NEWUTS;
/// A socket's type, without the flags that may come with it.
const SOCKET_TYPE: u64 = 0xf;

/// The filter for a program in the process group `group`.
pub fn filter(group: Pid) -> Result<BpfProgram, BackendError> {
    let is = |argument, value: u64| SeccompCondition::new(argument, Dword, Eq, value);
    // A pair of datagram sockets could still send to any named socket.
    let connected_pair = |kind: c_int| {
        rule([is(0, AF_UNIX as u64), SeccompCondition::new(1, Dword, MaskedEq(SOCKET_TYPE), kind as u64)])
    };
    let harmless_requests = [FIOCLEX, FIONCLEX, FIONBIO, FIONREAD, TCGETS, TIOCGWINSZ].map(|request| request as u32);

    let mut rules = BTreeMap::from_iter(ALWAYS.iter().chain(ON_THIS_PROCESSOR).map(|&call| (call, Vec::new())));
    let stays = SeccompCondition::new(0, Dword, MaskedEq(LEAVES_THE_FAMILY as u64), 0);
    rules.insert(SYS_clone, vec![rule([stays])?]);
    rules.insert(SYS_setpgid, vec![rule([is(0, 0), is(1, group.as_raw_nonzero().get() as u64)])?]);
    rules.insert(SYS_socketpair, vec![connected_pair(SOCK_STREAM)?, connected_pair(SOCK_SEQPACKET)?]);
    rules.insert(SYS_prlimit64, vec![rule([is(0, 0)])?]);
    rules.insert(SYS_sched_setaffinity, vec![rule([is(0, 0)])?]);
    // With no path, it sets the times of a file that is open.
    rules.insert(SYS_utimensat, vec![rule([SeccompCondition::new(1, Qword, Eq, 0)])?]);
    let requests = harmless_requests.iter().map(|&request| rule([is(1, request.into())]));
    rules.insert(SYS_ioctl, requests.collect::<Result<_, _>>()?);

    let processor = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Errno(ENOSYS as u32), SeccompAction::Allow, processor)?.try_into()
}

/// It allows a call whose arguments meet all the conditions.
fn rule<const N: usize>(conditions: [Result<SeccompCondition, BackendError>; N]) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(conditions.into_iter().collect::<Result<_, _>>()?)
}
