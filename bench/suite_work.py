"""How often one default recording names the cause of slow work first, and at its line

BENCH_CASES, a list of names, picks some of the cases. BENCH_FLAGS replaces the sets of compiler
flags, which commas separate. BENCH_ROUNDS is the number of recordings of each flawed program.

Results are kept until ompscope or the program is rebuilt. Each call adds those that are missing,
one round of all programs after another. BENCH_SECONDS ends that early; 0 only builds and prints.
"""

import functools
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from measure import OMPSCOPE, ROOT, WORK, Word, print_row, recorded, run


@dataclass(frozen=True)
class Case:
    """The program gets `name` as its argument, and has "CAUSE name" on each line that is right.

    Built with -DFIXED, it must not draw the finding. A `python_*` source is a Python library.
    """

    source: str  # In tests/programs/work.
    name: str
    finding: str  # "id/cause"
    variable: str | None = None
    flags: tuple[str, ...] = ()
    compilers: tuple[str, ...] = ()  # If not all those of its language.
    remedy: tuple[str, ...] = ()  # Flags that fix it, in place of a change to the source.


WAITS = ("-std=c++20",)
CASES = [
    Case("sharing.c", "global_tallies", "false_sharing/writers", variable="tally[].sum"),
    Case("sharing.c", "heap_bins", "false_sharing/writers", variable="bins"),
    Case("sharing.c", "stack_neighbours", "false_sharing/readers", variable="job.progress"),
    Case("sharing.cpp", "own_counters", "false_sharing/writers", variable="counters[].events"),
    Case("sharing.F90", "module_walkers", "false_sharing/writers", variable="walkers(:)%steps"),
    Case("sharing.c", "cyclic", "false_sharing/writers", variable="field"),
    Case("sharing.c", "dealt_by_hand", "false_sharing/writers", variable="counts"),
    Case("sharing.c", "global_neighbours", "false_sharing/readers", variable="search.steps"),
    Case("sharing.c", "last_writer", "contended_data/flag", variable="last_seen"),
    Case("sharing.c", "counted_mesh", "contended_data/reference_count", variable="mesh.refcount"),
    Case("sharing.c", "atomic_sum", "contended_data/atomic", variable="total"),
    Case("sharing.c", "atomic_bins", "contended_data/atomic", variable="histogram"),
    Case("sharing.F90", "atomic_count", "contended_data/atomic", variable="hits"),
    Case("sharing.c", "changed_flag", "contended_data/flag", variable="changes"),
    Case("sharing.cpp", "shared_owner", "contended_data/reference_count"),
    Case("sharing.c", "whole_table", "repeated_work/missing_for", variable="ends"),
    Case("sharing.c", "whole_sum", "repeated_work/missing_for", variable="sum"),
    Case("sharing.F90", "whole_array", "repeated_work/missing_for", variable="ends"),
    Case("sharing.c", "called_loop", "repeated_work/missing_for", variable="table"),
    Case("sharing.F90", "called_routine", "repeated_work/missing_for", variable="starts"),
    Case("kernel.c", "cpu_clock", "kernel_time/clock"),
    Case("kernel.c", "usage", "kernel_time/clock"),
    Case("kernel.c", "small_writes", "kernel_time/io"),
    Case("kernel.c", "reopening", "kernel_time/io"),
    Case("kernel.c", "polite", "kernel_time/yield"),
    Case("kernel.c", "untied_tasks", "kernel_time/yield", compilers=("clang",)),
    Case("kernel.c", "posting", "kernel_time/futex"),
    Case("kernel.c", "signalling", "kernel_time/futex"),
    Case("kernel.c", "asking_parent", "kernel_time/system_calls"),
    Case("kernel.c", "kernel_random", "kernel_time/system_calls"),
    Case("kernel.c", "first_touch", "kernel_time/first_touch"),
    Case("kernel.c", "sparse_table", "kernel_time/first_touch"),
    Case("kernel.c", "fresh_arrays", "kernel_time/page_faults"),
    Case("kernel.c", "scratch_maps", "kernel_time/page_faults"),
    Case("libraries.cpp", "random_walk", "lock_contention/library"),
    Case("libraries.cpp", "shared_stream", "lock_contention/library"),
    Case("libraries.cpp", "calendar", "lock_contention/library"),
    Case("libraries.cpp", "one_arena", "lock_contention/library"),
    Case("libraries.cpp", "foreign_blocks", "lock_contention/library"),
    Case("libraries.F90", "legacy_random", "lock_contention/library"),
    Case("python_lock.c", "python_lock", "lock_contention/library"),
    Case("libraries.cpp", "fresh_vectors", "allocation/churn", variable="fresh"),
    Case("libraries.cpp", "scratch_blocks", "allocation/churn"),
    Case("libraries.F90", "work_arrays", "allocation/churn"),
    Case("libraries.cpp", "printed", "formatted_io/output"),
    Case("libraries.cpp", "streamed", "formatted_io/output"),
    Case("libraries.F90", "written", "formatted_io/output"),
    Case("libraries.cpp", "parsed", "formatted_io/input"),
    Case("libraries.cpp", "scanned", "formatted_io/input"),
    Case("waits.cpp", "posix_barrier", "imbalance/thread_barrier", flags=WAITS),
    Case("waits.cpp", "meeting", "imbalance/thread_barrier", flags=WAITS),
    Case("waits.cpp", "countdown", "imbalance/thread_barrier", flags=WAITS),
    Case("waits.cpp", "posix_condition", "imbalance/awaited_thread", flags=WAITS),
    Case("waits.cpp", "cpp_condition", "imbalance/awaited_thread", flags=WAITS),
    Case("waits.cpp", "cpp_future", "imbalance/awaited_thread", flags=WAITS),
    Case("waits.cpp", "atomic_wait", "imbalance/awaited_thread", flags=WAITS),
    Case("waits.cpp", "posix_rwlock", "lock_contention/long_hold", flags=WAITS),
    Case("waits.cpp", "shared_mutex", "lock_contention/long_hold", flags=WAITS),
    Case("waits.cpp", "posix_spin_lock", "lock_contention/long_hold", flags=WAITS),
    Case("waits.cpp", "posix_semaphore", "lock_contention/semaphore", flags=WAITS),
    Case("waits.cpp", "permits", "lock_contention/semaphore", flags=WAITS),
    Case("waits.cpp", "atomic_flag", "spin_wait/lock", variable="busy", flags=WAITS),
    Case("waits.cpp", "yielding", "spin_wait/flag", variable="made", flags=WAITS),
    Case("spinning.c", "volatile_flag", "spin_wait/flag", variable="ready"),
    Case("spinning.c", "backoff", "spin_wait/flag", variable="ready"),
    Case("spinning.c", "flushed", "spin_wait/flag", variable="row_done"),
    Case("spinning.c", "atomic_read", "spin_wait/flag", variable="row_done"),
    Case("spinning.c", "compare_and_swap", "spin_wait/lock", variable="owner"),
    Case("spinning.c", "test_then_set", "spin_wait/lock", variable="owner"),
    Case("spinning.c", "test_lock", "spin_wait/lock"),
    Case("pipeline.F90", "flushed_planes", "spin_wait/flag", variable="done"),
    Case("pipeline.F90", "atomic_planes", "spin_wait/flag", variable="done"),
    Case("loops.c", "columns", "memory_access/strided", variable="large"),
    Case("loops.c", "particles", "memory_access/strided"),
    Case("loops.F90", "along_rows", "memory_access/strided", variable="grid"),
    Case("loops.c", "gather", "memory_access/irregular", variable="large"),
    Case("loops.c", "scatter", "memory_access/irregular", variable="large"),
    Case("loops.c", "sweeps", "memory_access/bandwidth"),
    Case("loops.c", "damping", "memory_access/bandwidth", variable="x"),
    Case("loops.c", "heat", "memory_access/bandwidth"),
    Case("loops.F90", "relaxation", "memory_access/bandwidth", variable="column"),
    Case("loops.c", "dot", "scalar_loop/reduction"),
    Case("loops.c", "blend", "scalar_loop/aliasing"),
    Case("loops.F90", "norms", "scalar_loop/reduction"),
    Case("loops.c", "echo", "slow_arithmetic/subnormal"),
    Case("loops.F90", "decay", "slow_arithmetic/subnormal"),
    Case("loops.c", "normalise", "slow_arithmetic/division", variable="norm"),
    Case("loops.c", "hashes", "slow_arithmetic/division"),
    Case("loops.F90", "spacing", "slow_arithmetic/division", variable="dx"),
    Case("loops.c", "squares", "slow_arithmetic/library_math"),
    Case("loops.c", "waves", "slow_arithmetic/library_math"),
    Case("loops.F90", "powers", "slow_arithmetic/library_math"),
    *[Case("loops.c", name, f"build_flags/{cause}", flags=(flaw,), remedy=(remedy,))
      for name in ("polynomial", "mixing")
      for cause, flaw, remedy in [("unoptimised", "-O0", "-O2"),
                                  ("narrow_vectors", "-march=x86-64", "-march=native"),
                                  ("no_openmp", "-fno-openmp", "-fopenmp")]],
]

PROGRAMS = ROOT / "tests" / "programs" / "work"
COMPILERS = {".c": ("gcc", "clang"), ".cpp": ("g++", "clang++"), ".f90": ("gfortran",)}
FLAG_SETS = os.environ.get("BENCH_FLAGS", "-O2,-O3 -march=native").split(",")
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "10"))
SECONDS = float(os.environ.get("BENCH_SECONDS", "inf"))
RESULTS = WORK / "work-results.json"
TARGET = 0.9
WIDTHS = (60, 8)


@functools.lru_cache(maxsize=None)
def build(source: Path, compiler: str, flags: tuple[str, ...]) -> Path:
    binary = WORK / "".join([source.name, "-", compiler, *flags]).replace("/", "_")
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        WORK.mkdir(parents=True, exist_ok=True)
        shared = ["-shared", "-fPIC"] * source.name.startswith("python_")
        subprocess.run([compiler, "-g", "-fopenmp", *shared, source, *flags, "-lm", "-o", binary],
                       check=True, cwd=WORK)
    return binary


def kind_of(finding: dict[str, Any]) -> str:
    return f"{finding['id']}/{finding['cause']}"


@dataclass(frozen=True)
class Trial:
    """A case as one compiler builds it, with its flaw or without."""

    case: Case
    compiler: str
    flags: str
    fixed: bool = False

    @property
    def title(self) -> str:
        return " ".join([self.case.name, self.compiler, self.flags, *self.case.flags])

    def binary(self) -> Path:
        remedy = (self.case.remedy or ("-DFIXED",)) if self.fixed else ()
        return build(PROGRAMS / self.case.source, self.compiler,
                     (*self.flags.split(), *self.case.flags, *remedy))

    def key(self) -> str:
        built = max(path.stat().st_mtime for path in (self.binary(), OMPSCOPE))
        return f"{self.title} {'fixed' if self.fixed else 'flawed'} {built}"

    def command(self) -> list[Word]:
        if self.case.source.startswith("python_"):
            return [sys.executable, "-c",
                    f"import ctypes; ctypes.CDLL('{self.binary()}').{self.case.name}()"]
        return [self.binary(), self.case.name]

    def is_right(self, finding: dict[str, Any]) -> bool:
        case = self.case
        lines = (PROGRAMS / case.source).read_text().split("\n")
        return (kind_of(finding) == case.finding and Path(finding["file"] or "").name == case.source
                and lines[(finding["line"] or 1) - 1].endswith(f"CAUSE {case.name}")
                and case.variable in (None, finding["variable"]))

    def record(self) -> str:
        """Gives what is wrong with one recording's findings; nothing if they are right."""
        run([*recorded(), *self.command()])
        advice = json.loads(run([OMPSCOPE, "advise", "--format", "json", "bench.ompscope"])[1])
        # What other processes take is no finding about the program.
        rows = [row for row in advice["findings"]["rows"] if row["cause"] != "other_processes"]
        if self.fixed:
            return "still there" if self.case.finding in map(kind_of, rows) else ""
        if not rows:
            return "nothing"
        return "" if self.is_right(rows[0]) else \
            f"{kind_of(rows[0])} at line {rows[0]['line']}, {rows[0]['variable']}"


def add_recordings(trials: list[Trial], results: dict[str, list[str]]) -> None:
    began = time.monotonic()
    for done in range(ROUNDS):
        for trial in trials:
            if time.monotonic() - began >= SECONDS:
                return
            if len(results[trial.key()]) <= done and not (trial.fixed and done):
                results[trial.key()].append(trial.record())
                RESULTS.write_text(json.dumps(results))


def print_results(flawed: list[Trial], results: dict[str, list[str]]) -> None:
    """Prints a row for each, and under it what came first instead."""
    print_row("", "first", "gone", "9 of 10", widths=WIDTHS)
    for trial in flawed:
        faults, after = results[trial.key()], results[replace(trial, fixed=True).key()]
        hits, misses = faults.count(""), [fault for fault in faults if fault]
        missed = any(after) or len(misses) > round((1 - TARGET) * max(ROUNDS, len(faults)))
        print_row(trial.title, f"{hits}/{len(faults)}",
                  "-" if not after else "no" if any(after) else "yes",
                  "MISSED" if missed else "met" if len(faults) >= 10 and after else "too few",
                  widths=WIDTHS)
        for other in sorted(set(misses)):
            print(f"    instead: {other}")


def measure(flawed: list[Trial]) -> None:
    trials = flawed + [replace(trial, fixed=True) for trial in flawed]
    results = {trial.key(): list[str]() for trial in trials}
    results.update(json.loads(RESULTS.read_text()) if RESULTS.exists() else {})
    add_recordings(trials, results)
    print_results(flawed, results)


def main() -> None:
    chosen = os.environ.get("BENCH_CASES", "").split()
    measure([Trial(case, compiler, flags)
             for case in CASES if not chosen or case.name in chosen
             for compiler in case.compilers or COMPILERS[Path(case.source).suffix.lower()]
             for flags in FLAG_SETS])
