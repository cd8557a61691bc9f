"""Builds test programs, records them and reads their profiles.

These environment variables choose what is tested:

    OMPSCOPE            the binary; build/bin/ompscope by default
    TEST_SANITIZED      a sanitized binary, for the commands that run no program
    TEST_GCC, TEST_GXX, TEST_GFORTRAN, TEST_CLANG, TEST_CLANGXX, TEST_FLANG
                        a compiler's command, with any flags that it needs
    TEST_KEEP=1         keep the profiles, in a temporary folder named ompscope-tests-*
"""

import atexit
import csv
import functools
import hashlib
import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
OMPSCOPE = Path(os.environ.get("OMPSCOPE", ROOT / "build" / "bin" / "ompscope")).resolve()
SANITIZED = os.environ.get("TEST_SANITIZED") and Path(os.environ["TEST_SANITIZED"]).resolve()
COMPILERS = ("gcc", "g++", "gfortran", "clang", "clang++")
TIMEOUT_S = 60
STALLS = PROGRAMS / "stalls.c"
# For pasting.py: each binary's compiler command, and the lines that findings have offered for it.
BUILD_COMMANDS = {}
OFFERS = []

_BUILT = ROOT / "build" / "test-programs"
_LLVM_19 = ROOT / "build" / "llvm-19"
_NOBODY = 65534
_RUN_PROGRAMS = ("record", "scale", "tune", "doctor")
_SANITIZER_REPORT = re.compile(r"^SUMMARY: \w+Sanitizer", re.MULTILINE)
_BEARABLE_STALL_S = 0.01
_MOST_RECORDINGS = 3
# For all tests together, since repeating gains nothing on a machine that stays noisy.
_MOST_REPEATING_S = 45
_repeats_s = []
_DEFAULT_COMPILERS = {".c": "gcc", ".cpp": "g++", ".cc": "g++", ".f90": "gfortran"}
_FOREIGN_SETTINGS = ("OMP_", "GOMP_", "KMP_", "OMPSCOPE_", "LD_PRELOAD", "DEBUGINFOD_", "COLUMNS",
                     "NO_COLOR", "OMPI_", "PMI_", "PMIX_", "SLURM_")


@functools.lru_cache(maxsize=None)
def _scratch_root():
    root = tempfile.mkdtemp(prefix="ompscope-tests-")
    os.chmod(root, 0o755)
    if not os.environ.get("TEST_KEEP"):
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def scratch_folder(unprivileged=False):
    """A new empty folder. Unlike pytest's tmp_path, an unprivileged user can reach it."""
    folder = Path(tempfile.mkdtemp(dir=_scratch_root()))
    folder.chmod(0o755)
    if unprivileged and os.geteuid() == 0:
        os.chown(folder, _NOBODY, _NOBODY)
    return folder


def environment(threads=None, env=None):
    """This process's environment without OpenMP settings. None in `env` removes a variable."""
    merged = {name: value for name, value in os.environ.items()
              if not name.startswith(_FOREIGN_SETTINGS)}
    merged.update({"LC_ALL": "C.UTF-8", "OMP_NUM_THREADS": threads, **(env or {})})
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(command, *, threads=None, env=None, status=0, stdin="", timeout=TIMEOUT_S,
        unprivileged=False, text=True, **popen_options):
    """Runs a command and checks its exit status, unless `status` is None.

    After a time-out the command's whole process group is killed.
    """
    command = [str(word) for word in command]
    if unprivileged and os.geteuid() == 0:
        popen_options.update(user=_NOBODY, group=_NOBODY, extra_groups=[])
    if text:
        popen_options.update(encoding="utf-8", errors="backslashreplace")
    with subprocess.Popen(command, env=environment(threads, env), start_new_session=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          **popen_options) as process:
        try:
            stdout, stderr = process.communicate(stdin or None, timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status is None or process.returncode == status, \
        f"{shlex.join(command)} exited with {process.returncode}, not {status}:\n{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def llvm_19_flags():
    """What makes Clang 19 use its own libomp and libomptarget, which are unpacked at first need."""
    if not _LLVM_19.exists():
        run([ROOT / "scripts" / "unpack-llvm-19"], timeout=5 * TIMEOUT_S)
    libraries = _LLVM_19 / "lib"
    return [f"-I{libraries}/clang/19/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]


def compiler_command(name):
    chosen = os.environ.get("TEST_" + name.upper().replace("+", "X"))
    if name == "flang" and not chosen:
        flags = llvm_19_flags()
        return [str(_LLVM_19 / "bin" / "flang-new"), *flags]
    return shlex.split(chosen or name)


def _fingerprint(command, source):
    """Covers the command, the compiler, the files it names and the headers they may include."""
    digest = hashlib.sha256(repr(command).encode())
    compiler = shutil.which(command[0])
    assert compiler, f"{command[0]} is not installed"
    digest.update(str(os.stat(compiler).st_mtime_ns).encode())
    named = [Path(word) for word in command[1:] if os.path.isfile(word)]
    folders = [source.parent] + [Path(word[2:]) for word in command if word.startswith("-I")]
    for path in named + sorted(header for folder in folders for header in folder.glob("*.h")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def build(source, compiler=None, *flags, openmp=True, debug=True, name=None):
    """Compiles a file of tests/programs (or an absolute path) at -O2, and gives the binary's path.

    `flags` come last, so they may override -O2, name more sources and libraries, or be -shared.
    The result is cached and shared between tests: copy it before changing or deleting it.
    """
    source = PROGRAMS / source
    command = compiler_command(compiler or _DEFAULT_COMPILERS[source.suffix.lower()])
    command += ["-O2", "-pthread", f"-I{PROGRAMS}"] + ["-g"] * debug + ["-fopenmp"] * openmp
    # Debian's compilers add a build id by themselves, and conda-forge's do not.
    command += ["-Wl,--build-id", str(source), *map(str, flags), "-lm"]
    binary = _BUILT / _fingerprint(command, source) / (name or source.stem)
    # A source that is newer than its binary counts as edited, even if a checkout only touched it.
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        binary.parent.mkdir(parents=True, exist_ok=True)
        unfinished = binary.with_name(f"{binary.name}.{os.getpid()}")
        run(command + ["-o", unfinished], cwd=binary.parent, timeout=5 * TIMEOUT_S)
        unfinished.rename(binary)
    BUILD_COMMANDS[binary] = command
    return binary


def require_linking(compiler, *flags):
    """Skips the test if this toolchain cannot make even an empty program with these flags."""
    folder = scratch_folder()
    made = run([*compiler_command(compiler), "-x", "c", "-", *flags], cwd=folder, status=None,
               stdin="int main(void) { return 0; }")
    if made.returncode != 0 or run([folder / "a.out"], status=None).returncode != 0:
        pytest.skip(f"this {compiler} cannot link a working program with {' '.join(flags)}")


def line_of(source, mark):
    """The number of the one line of a test program that contains `mark`."""
    lines = (PROGRAMS / source).read_text(errors="replace").split("\n")
    found = [number for number, line in enumerate(lines, 1) if mark in line]
    assert len(found) == 1, f"{source} has {mark!r} on lines {found}"
    return found[0]


@functools.lru_cache(maxsize=None)
def _public_ompscope():
    """A copy of the binary and its agent, since the checkout may be closed to other users."""
    prefix, copy = OMPSCOPE.parents[1], scratch_folder()
    for original in [OMPSCOPE, *prefix.glob("lib*/*ompscope*.so"), *prefix.glob("lib*/ompscope/*")]:
        target = copy / original.relative_to(prefix)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, target)
    return copy / OMPSCOPE.relative_to(prefix)


def ompscope(*arguments, prefix=(), sanitized=None, **options):
    """Runs ompscope with the options of `run`. `prefix` is a launcher, such as taskset.

    A sanitizer's report fails the test, whatever exit status is expected. Unless `sanitized` says
    otherwise, the plain binary does all that is timed or may run under a resource limit.
    """
    if sanitized is None:
        confined = prefix or options.get("unprivileged") or options.get("preexec_fn")
        sanitized = SANITIZED and arguments and arguments[0] not in _RUN_PROGRAMS and not confined
    if not sanitized:
        binary = _public_ompscope() if options.get("unprivileged") else OMPSCOPE
        return run([*prefix, binary, *arguments], **options)
    result = run([*prefix, SANITIZED, *arguments], **options)
    messages = os.fsdecode(result.stderr)
    assert not _SANITIZER_REPORT.search(messages), messages
    return result


def one(rows, **wanted):
    """The only row with these values. A `file` matches by its base name."""
    def value(row, key):
        return os.path.basename(row[key] or "") if key == "file" else row[key]
    found = [row for row in rows if all(value(row, key) == wanted[key] for key in wanted)]
    seen = [[row[key] for key in wanted] for row in rows]
    assert len(found) == 1, f"{len(found)} rows have {wanted}, among {seen}"
    return found[0]


@dataclass
class Recording:
    """A profile, and what its run printed."""

    path: Path
    stdout: str = ""
    stderr: str = ""
    status: int = 0
    # Set if the run can be repeated. The second gives what a binary prints in the program's place.
    program: Path = None
    run_again: object = None

    @functools.cached_property
    def truth(self):
        """What the program measured itself: the JSON objects that it printed, merged."""
        objects = [json.loads(line) for line in self.stdout.splitlines() if line.startswith("{")]
        assert objects, f"the program printed no JSON:\n{self.stdout}\n{self.stderr}"
        return {key: value for printed in objects for key, value in printed.items()
                if key != "stalled_s"}

    @property
    def stalled_s(self):
        """How long a thread waited for a CPU, if the program was built with STALLS."""
        found = re.search(r'^{"stalled_s": (.*)}$', self.stdout, re.MULTILINE)
        return float(found[1]) if found else 0

    @functools.cached_property
    def json(self):
        return self.export()

    def export(self, *options):
        text = self.view("export", "json", *options)
        exported = json.loads(text)
        offered = [row for row in exported.get("findings") or []
                   if row["rewritten"] and ROOT in Path(row["file"]).parents]
        OFFERS.extend((self, binary, offered) for binary in BUILD_COMMANDS
                      if offered and f'"{binary}"' in text)
        return exported

    def view(self, *arguments, **options):
        """The standard output of a command on this profile."""
        return ompscope(*arguments, self.path, **options).stdout

    def rows(self, *arguments):
        """A view's table, through CSV: a dict for each row, with numbers as floats."""
        def cell(text):
            try:
                return float(text)
            except ValueError:
                return text
        reader = csv.DictReader(io.StringIO(self.view(*arguments, "--format", "csv")))
        return [{key: cell(text) for key, text in row.items()} for row in reader]

    def function(self, name):
        return one(self.json["functions"], name=name)

    def region(self, function=None, **wanted):
        return one(self.json["regions"], **({"function": function} if function else {}), **wanted)


def record(program, *arguments, options=(), rate=None, quiet=True, **run_options):
    """Records a program in a new folder. `options` go to `record`, the rest to `ompscope`."""
    unprivileged = run_options.get("unprivileged", False)
    folder = scratch_folder(unprivileged)
    if unprivileged and _BUILT in Path(program).parents:
        program = shutil.copy(program, folder)
    path = folder / "run.ompscope"
    options = ["-q"] * quiet + (["--rate", rate] if rate else []) + list(options)
    result = ompscope("record", "-o", path, *options, "--", program, *arguments,
                      **{"cwd": folder, **run_options})
    recording = Recording(path, result.stdout, result.stderr, result.returncode)
    if result.returncode == 0 and set(run_options) <= {"threads", "env", "timeout"}:
        recording.program = program
        recording.run_again = lambda binary: run([binary, *arguments], cwd=folder,
                                                 **run_options).stdout
    return recording


def _stolen_ticks():
    lines = Path("/proc/stat").read_text().splitlines()
    return [int(line.split()[8]) for line in lines if re.match(r"cpu\d", line)]


def undisturbed(make_recording, *arguments, **options):
    """Calls `make_recording` again if the machine stalled the run, and gives the calmest recording.

    This is for limits that one long stall in the wrong place can break, however the program
    measures itself. It goes by steal time and the program's own report, never by the profile.
    """
    attempts = []
    while not attempts or len(attempts) < _MOST_RECORDINGS and sum(_repeats_s) < _MOST_REPEATING_S:
        before, began = _stolen_ticks(), time.monotonic()
        recording = make_recording(*arguments, **options)
        if attempts:
            _repeats_s.append(time.monotonic() - began)
        stolen = max(now - then for now, then in zip(_stolen_ticks(), before))
        stall_s = max(stolen / os.sysconf("SC_CLK_TCK"), recording.stalled_s)
        if stall_s <= _BEARABLE_STALL_S:
            return recording
        print(f"the machine stalled a recording for {stall_s:.3f} s")
        attempts.append((stall_s, recording))
    return min(attempts, key=lambda attempt: attempt[0])[1]


def nine_in_ten(cached_recorder=None):
    """Decorates the test of a verdict that rests on a few hundred random samples.

    Such a verdict is promised for nine recordings in ten, so one miss proves no fault. The test
    fails if three recordings in a row miss. bench/suite_work.py counts the misses.
    """
    def decorate(test):
        @functools.wraps(test)
        def run_test(*arguments, **options):
            for _ in range(_MOST_RECORDINGS - 1):
                try:
                    return test(*arguments, **options)
                except (AssertionError, LookupError, StopIteration, TypeError, ValueError) as miss:
                    warnings.warn(f"one recording missed: {miss!r}")
                    if cached_recorder:
                        cached_recorder.cache_clear()
            return test(*arguments, **options)
        return run_test
    return decorate


def assert_between(measured, inner, outer, margin):
    """For a stretch that the program timed both from within and from without.

    A stall between one of its clock readings and the agent's moves only that reading.
    """
    assert inner - margin <= measured <= outer + margin


def record_unharmed(program, *arguments, options=(), rate=None, status=0, **run_options):
    """Runs a program plainly and recorded, and checks that its output and status are the same.

    `status` is as a shell gives it: 128 + N after signal N.
    """
    plain_options = {"cwd": scratch_folder(), **run_options, "unprivileged": False}
    plain = run([*plain_options.pop("prefix", ()), program, *arguments], status=None,
                **plain_options)
    assert (plain.returncode if plain.returncode >= 0 else 128 - plain.returncode) == status
    recording = record(program, *arguments, options=options, rate=rate, status=status,
                       **run_options)
    assert recording.stdout == plain.stdout
    return recording
