"""Threads that come and go: run time, and what grows with their number.

BENCH_ONLY=WORD keeps the rows whose name holds the word.
"""

import os
import statistics
import subprocess
import time
from pathlib import Path

from measure import (ROUNDS, WORK, Word, compile_program, interleave, median_ratio, print_row,
                     ratio_interval, recorded, run, verdict)

TIME_TARGET, GROWTH_TARGET = 1.3, 1.5
# Name, kind and count.
CASES = [("20,000 short threads", "short", 20_000), ("3,000 nested teams", "nested", 3_000)]
UNBOUND = {"OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}
WIDTHS = (44, 13)


def compare_time(name: str, command: list[Word]) -> None:
    times = interleave({"plain": lambda: float(run(command, UNBOUND)[1]),
                        "recorded": lambda: float(run([*recorded(), *command], UNBOUND)[1])},
                       ROUNDS)
    ratio = median_ratio(times["recorded"], times["plain"])
    print_row(name, f"{statistics.median(times['plain']):.3f} s", f"{TIME_TARGET}×",
              verdict(ratio, TIME_TARGET), f"{ratio:.2f}×",
              "{:.2f}-{:.2f}".format(*ratio_interval(times["recorded"], times["plain"])),
              widths=WIDTHS)


def sizes_of(command: list[Word]) -> dict[str, int]:
    """In bytes: the largest spool, the recorder's peak memory, and the profile."""
    words = [str(word) for word in [*recorded(profile="threads.ompscope"), *command]]
    recorder = subprocess.Popen(words, env={**os.environ, **UNBOUND}, stdout=subprocess.DEVNULL)
    spool = 0
    while not (ended := os.wait4(recorder.pid, os.WNOHANG))[0]:
        spool = max(spool, *map(size_of, WORK.glob("threads.ompscope*spool*")), 0)
        time.sleep(0.01)
    return {"spool": spool, "recorder": ended[2].ru_maxrss * 1024,
            "profile": size_of(WORK / "threads.ompscope")}


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def compare_growth(name: str, command: list[Word], count: int) -> None:
    short, long = sizes_of([*command, count]), sizes_of([*command, 10 * count])
    for what, size in short.items():
        ratio = long[what] / size
        print_row(f"{name}, ten times: {what}", f"{size / 1e6:.2f} MB", f"{GROWTH_TARGET}×",
                  verdict(ratio, GROWTH_TARGET), f"{ratio:.2f}×", widths=WIDTHS)


def main() -> None:
    program = compile_program("bench/threads.c", "gcc")
    wanted = os.environ.get("BENCH_ONLY", "")
    print_row("work", "base", "target", "", "ratio", "95% interval", widths=WIDTHS)
    for name, kind, count in CASES:
        if wanted in f"{name}, run time":
            compare_time(f"{name}, run time", [program, kind, count])
        if wanted in f"{name}, ten times":
            compare_growth(name, [program, kind], count)
