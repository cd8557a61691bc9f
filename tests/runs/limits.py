"""What a machine may lack through no fault of the project's, and how to tell.

With --strict-skips, as in CI, a test may be skipped only for one of these, and only if the machine
does lack it. A package that scripts/install-packages installs is therefore not listed.
"""

import functools
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

from support import run, scratch_folder

ATTACHING = "leave to attach (kernel.yama.ptrace_scope)"
IN_PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
IN_MOUNT_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
IN_HOST_NAMESPACES = ["unshare", "--net", "--uts", "--ipc", "--mount", "--pid", "--fork",
                      "--kill-child", "--mount-proc"]


def _is_root():
    return os.geteuid() == 0


def _is_x86_64():
    return platform.machine() == "x86_64"


def _kernel_version():
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def _succeeds(*command):
    return run(command, status=None).returncode == 0


def _may_attach():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return _is_root() or not scope.exists() or scope.read_text().strip() == "0"


def _runs_32_bit_programs():
    if not _is_x86_64():
        return False
    program = scratch_folder() / "exit"
    run(["gcc", "-m32", "-nostdlib", "-static", "-x", "assembler", "-", "-o", program],
        stdin=".globl _start\n_start: mov $1, %eax\nmov $0, %ebx\nint $0x80\n")
    return _succeeds("sh", "-c", program)


def _offers_clang_19():
    return bool(shutil.which("clang-19")) or \
        bool(shutil.which("apt-cache")) and _succeeds("apt-cache", "show", "clang-19")


_PROBES = {
    "two CPUs": lambda: len(os.sched_getaffinity(0)) >= 2,
    "CPUs 0 and 1": lambda: {0, 1} <= os.sched_getaffinity(0),
    "x86-64": _is_x86_64,
    "a kernel that runs 32-bit x86 programs": _runs_32_bit_programs,
    "root": _is_root,
    "a second group": lambda: _is_root() or bool(set(os.getgroups()) - {os.getegid()}),
    ATTACHING: _may_attach,
    "pid namespaces": lambda: _succeeds(*IN_PID_NAMESPACE, "true"),
    "mount namespaces": lambda: _succeeds(*IN_MOUNT_NAMESPACE, "true"),
    "root's network and host name namespaces": lambda: _succeeds(*IN_HOST_NAMESPACES, "true"),
    "no seccomp filter": lambda: "Seccomp:\t0" in Path("/proc/self/status").read_text(),
    "seccomp's notifications": lambda: _kernel_version() >= (5, 9),
    "no hybrid processor": lambda: len(list(Path("/sys/devices").glob("*/cpus"))) < 2,
    "a system that offers Clang 19": _offers_clang_19,
    "micromamba, to install Python 3.12 and newer": lambda: bool(shutil.which("micromamba")),
}


@functools.lru_cache(maxsize=None)
def lacks(feature):
    return not _PROBES[feature]()


def needs(feature):
    """A mark that skips a test on a machine without the feature."""
    return pytest.mark.skipif(lacks(feature), reason=f"needs {feature}")


def require(feature):
    """The same, from within a test or a fixture."""
    if lacks(feature):
        pytest.skip(f"needs {feature}")


def explains(reason):
    """Whether a skip's reason names a feature that this machine lacks."""
    return any(reason == f"needs {feature}" and lacks(feature) for feature in _PROBES)
