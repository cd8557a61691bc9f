"""How often one default recording names the cause of slow work first, and at its line

BENCH_CASES, a list of names, picks some of the cases. BENCH_FLAGS replaces the sets of compiler
flags, which commas separate. BENCH_ROUNDS is the number of recordings of each flawed program.
"""

import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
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
    behind: str | None = None  # A finding that may come first, as its remedy saves this time too.
    remedy: tuple[str, ...] = ()  # Flags that fix it, in place of a change to the source.


WAITS = ("-std=c++20",)
CASES = [
    Case("sharing.c", "global_tallies", "false_sharing/writers", variable="tally[].sum"),
    Case("sharing.c", "heap_bins", "false_sharing/writers", variable="bins"),
    Case("sharing.c", "stack_neighbours", "false_sharing/readers", variable="job.progress"),
    Case("sharing.cpp", "own_counters", "false_sharing/writers", variable="counters[].events"),
    Case("sharing.F90", "module_walkers", "false_sharing/writers", variable="walkers(:)%steps"),
    Case("sharing.c", "atomic_sum", "contended_data/atomic", variable="total"),
    Case("sharing.c", "atomic_bins", "contended_data/atomic", variable="histogram"),
    Case("sharing.F90", "atomic_count", "contended_data/atomic", variable="hits"),
    Case("sharing.c", "changed_flag", "contended_data/flag", variable="changes"),
    Case("sharing.cpp", "shared_owner", "contended_data/reference_count"),
    Case("sharing.c", "whole_table", "repeated_work/missing_for", variable="ends"),
    Case("sharing.c", "whole_sum", "repeated_work/missing_for", variable="sum"),
    Case("sharing.F90", "whole_array", "repeated_work/missing_for", variable="ends"),
    Case("kernel.c", "cpu_clock", "kernel_time/clock"),
    Case("kernel.c", "usage", "kernel_time/clock"),
    Case("kernel.c", "small_writes", "kernel_time/io"),
    Case("kernel.c", "reopening", "kernel_time/io"),
    Case("kernel.c", "polite", "kernel_time/yield"),
    Case("kernel.c", "untied_tasks", "kernel_time/yield", compilers=("clang",),
         behind="fine_tasks/small_tasks"),
    Case("kernel.c", "first_touch", "kernel_time/first_touch"),
    Case("kernel.c", "sparse_table", "kernel_time/first_touch"),
    Case("kernel.c", "fresh_arrays", "kernel_time/page_faults"),
    Case("kernel.c", "scratch_maps", "kernel_time/page_faults"),
    Case("libraries.cpp", "random_walk", "lock_contention/library"),
    Case("libraries.cpp", "shared_stream", "lock_contention/library"),
    Case("libraries.cpp", "calendar", "lock_contention/library"),
    Case("libraries.F90", "legacy_random", "lock_contention/library"),
    Case("python_lock.c", "python_lock", "lock_contention/library"),
    Case("libraries.cpp", "fresh_vectors", "allocation/churn", variable="fresh"),
    Case("libraries.cpp", "scratch_blocks", "allocation/churn"),
    Case("libraries.F90", "work_arrays", "allocation/churn"),
    Case("libraries.cpp", "printed", "formatted_io/output"),
    Case("libraries.cpp", "streamed", "formatted_io/output"),
    Case("libraries.F90", "written", "formatted_io/output"),
    Case("libraries.cpp", "parsed", "formatted_io/input"),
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
TARGET = 0.9
WIDTHS = (46, 8)


@functools.lru_cache(maxsize=None)
def build(source: Path, compiler: str, flags: tuple[str, ...]) -> Path:
    binary = WORK / "".join([source.name, "-", compiler, *flags]).replace("/", "_")
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        WORK.mkdir(parents=True, exist_ok=True)
        shared = ["-shared", "-fPIC"] * source.name.startswith("python_")
        subprocess.run([compiler, "-g", "-fopenmp", *shared, source, *flags, "-lm", "-o", binary],
                       check=True, cwd=WORK)
    return binary


def findings_of(case: Case, compiler: str, *flags: str,
                fixed: bool = False) -> list[dict[str, Any]]:
    remedy = (case.remedy or ("-DFIXED",)) if fixed else ()
    binary = build(PROGRAMS / case.source, compiler, (*flags, *case.flags, *remedy))
    command: list[Word] = [binary, case.name]
    if case.source.startswith("python_"):
        command = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{binary}').{case.name}()"]
    run([*recorded(), *command])
    advice = json.loads(run([OMPSCOPE, "advise", "--format", "json", "bench.ompscope"])[1])
    # What other processes take is no finding about the program.
    return [row for row in advice["findings"]["rows"] if row["cause"] != "other_processes"]


def kind_of(finding: dict[str, Any]) -> str:
    return f"{finding['id']}/{finding['cause']}"


def is_right(case: Case, finding: dict[str, Any]) -> bool:
    lines = (PROGRAMS / case.source).read_text().split("\n")
    return (kind_of(finding) == case.finding and Path(finding["file"] or "").name == case.source
            and lines[(finding["line"] or 1) - 1].endswith(f"CAUSE {case.name}")
            and case.variable in (None, finding["variable"]))


def measure(case: Case, compiler: str, flags: list[str]) -> None:
    """Prints one row, and under it what came first instead."""
    firsts = [[row for row in findings_of(case, compiler, *flags)
               if kind_of(row) != case.behind][:1] for _ in range(ROUNDS)]
    misses = [first for first in firsts if not (first and is_right(case, first[0]))]
    gone = case.finding not in map(kind_of, findings_of(case, compiler, *flags, fixed=True))
    hits = ROUNDS - len(misses)
    print_row(" ".join([case.name, compiler, *flags]), f"{hits}/{ROUNDS}", "yes" if gone else "no",
              "met" if gone and hits >= TARGET * ROUNDS else "MISSED", widths=WIDTHS)
    for other in sorted({f"{kind_of(miss[0])} at line {miss[0]['line']}" if miss else "nothing"
                         for miss in misses}):
        print(f"    instead: {other}")


def main() -> None:
    print_row("", "first", "gone", "9 of 10", widths=WIDTHS)
    chosen = os.environ.get("BENCH_CASES", "").split()
    for case in CASES:
        if chosen and case.name not in chosen:
            continue
        for compiler in case.compilers or COMPILERS[Path(case.source).suffix.lower()]:
            for flags in FLAG_SETS:
                measure(case, compiler, flags.split())
