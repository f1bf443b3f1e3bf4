"""Gives up, for good, every right that serving the tools does not need."""

import errno
import fcntl
import os
import sys
import sysconfig
from pathlib import Path

NONE = "none"
_CLONE_THREAD = 0x10000
_ALLOWED_CALLS = """
    read readv pread64 write writev close lseek fstat newfstatat stat lstat statx fstat64 fstatat64
    getdents64 readlink readlinkat getcwd dup dup2 dup3
    mmap mmap2 munmap mremap mprotect madvise brk futex futex_time64 membarrier
    set_robust_list rseq sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack getpid gettid getrandom uname
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday
    epoll_ctl epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect6
    recvfrom sendto recvmsg sendmsg getsockname getpeername getsockopt shutdown
"""


def confine() -> str:
    """Give up the rights to files, sockets and processes, and return the name of the mechanism in force.

    If that cannot be done it returns NONE, and the server decides whether to go on. Call it before any thread starts:
    Landlock binds only this one.
    """
    if sys.platform != "linux":
        return NONE
    try:
        # Import both before applying either: each takes away rights that loading the other needs.
        import py_landlock
        import pyseccomp

        folders = {sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")}
        # Python imports some modules late, so its own installation stays readable.
        readable = [folder for folder in folders if Path(folder).is_dir()]
        py_landlock.Landlock(strict=False).allow_read(*readable).apply()
        if py_landlock.get_abi_version() < 1:
            return NONE
        calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
        calls.set_attr(pyseccomp.Attr.CTL_TSYNC, 1)  # the filter binds every thread
        for name in _ALLOWED_CALLS.split():
            calls.add_rule(pyseccomp.ALLOW, name)
        # Older Landlock lets a file be truncated as it is opened, so no flag that writes may be set.
        writing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
        calls.add_rule(pyseccomp.ALLOW, "open", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, writing, 0))
        calls.add_rule(pyseccomp.ALLOW, "openat", pyseccomp.Arg(2, pyseccomp.MASKED_EQ, writing, 0))
        # Duplicating descriptors and setting their flags, but not choosing a process to signal.
        calls.add_rule(pyseccomp.ALLOW, "fcntl", pyseccomp.Arg(1, pyseccomp.LE, fcntl.F_SETFL))
        threads_only = pyseccomp.Arg(0, pyseccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)
        calls.add_rule(pyseccomp.ALLOW, "clone", threads_only)
        # The flags of clone3 cannot be inspected. Told that there is no such call, glibc uses clone instead.
        calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")
        calls.load()
    except Exception as error:
        print(f"The tool process cannot be confined: {error}", file=sys.stderr)
        return NONE
    return "landlock+seccomp"
