"""Run time under each tool, as a ratio to the plain run with two threads.

BENCH_ONLY=WORD keeps the rows whose name holds the word; BENCH_ALONE=1 leaves the other tools out.
"""

import glob
import os
import random
import shutil
import statistics
from collections.abc import Callable, Sequence
from functools import partial

from measure import (ROOT, ROUNDS, RUNTIMES, WORK, Word, compile_program, interleave, median_ratio,
                     print_row, ratio_interval, recorded, run, verdict)

# Name, kind, target, and repetitions for libgomp and libomp.
# These compare the tools. suite_constructs.py holds them to their targets, by a finer method.
EMPTY_CONSTRUCTS = [
    ("empty region", "empty_regions", None, (50_000, 80_000)),
    ("empty barrier", "barriers", None, (100_000, 200_000)),
    ("empty dynamic,1 chunk", "chunks", None, (3_000_000, 300_000)),
    ("empty deferred task", "tasks", None, (100_000, 100_000)),
    ("flood of empty tasks", "task_flood", None, (400_000, 400_000)),
    ("uncontended lock", "locks", None, (10_000_000, 1_200_000)),
]
# uftrace logs every call, so it gets fewer of them, and its time is scaled up.
UFTRACE_MOST = 100_000
# The time that a cache line takes between two CPUs can double from one run to the next, so the
# empty constructs get many brief rounds.
LONG_ROUNDS, BRIEF_ROUNDS = 2 * ROUNDS + 1, 5 * ROUNDS
# What the default rate thins to, and so what a long run costs.
SETTLED = recorded("--rate", 25)
WIDTHS = (32, 13)


def other_tools() -> dict[str, list[Word]]:
    """Each tool's words before the program, for those that are installed."""
    found: dict[str, list[Word]] = {}
    if os.environ.get("BENCH_ALONE"):
        return found
    if shutil.which("perf"):
        perf: list[Word] = ["perf", "record", "-q", "-N", "-B", "-o", WORK / "perf.data"]
        found["perf -g"] = [*perf, "-g", "--"]
        found["perf dwarf"] = [*perf, "--call-graph", "dwarf", "--"]
    for profiler in glob.glob("/usr/lib/*/libprofiler.so.0")[:1]:
        found["gperftools"] = ["env", f"LD_PRELOAD={profiler}", f"CPUPROFILE={WORK}/gperf.out"]
    if shutil.which("uftrace"):
        found["uftrace"] = ["uftrace", "record", "--force", "--no-event", "-d", WORK / "uftrace"]
    return found


def compare(name: str, target: float | None, time_under: Callable[[str, list[Word]], float],
            rounds: int, beside: list[Word] | None) -> None:
    """`beside` is the words of one more run, or None. The other tools run in fewer rounds."""
    if os.environ.get("BENCH_ONLY", "") not in name:
        return
    others = other_tools()
    tools = {"plain": [], "ompscope": recorded(), **others}
    if beside:
        tools["beside"] = beside
    times = interleave({tool: partial(time_under, tool, words)
                        for tool, words in tools.items()}, rounds,
                       fewer=dict.fromkeys(others, max(rounds // 6, 3)))
    plain = times.pop("plain")
    own, *rest = (median_ratio(times[tool], plain) for tool in times)
    judged = (f"{target:.2f}×", verdict(own, target)) if target else ("", "")
    print_row(name, f"{statistics.median(plain):.3f} s", *judged, f"{own:.3f}×",
              "{:.3f}-{:.3f}".format(*ratio_interval(times["ompscope"], plain)),
              *(f"{ratio:.3f}×" for ratio in rest), widths=WIDTHS)


def compare_events(rows: Sequence[tuple[str, str, float | None, tuple[int, int]]], rounds: int,
                   beside: dict[str, list[Word]]) -> None:
    for column, (runtime, compiler) in enumerate(RUNTIMES.items()):
        program = compile_program("bench/events.c", compiler)
        for name, kind, target, counts in rows:
            def time_under(tool: str, words: list[Word]) -> float:
                count = min(counts[column], UFTRACE_MOST) if tool == "uftrace" else counts[column]
                return float(run([*words, program, kind, count])[1]) * counts[column] / count
            compare(f"{name}, {runtime}", target, time_under, rounds, beside.get(runtime))


def time_command(tool: str, words: list[Word], command: list[str]) -> float:
    """From exec to exit, so without the tool's own start and finish."""
    if tool == "uftrace":
        # It traces only the program that it starts itself.
        return run([*words, *command])[0]
    timer = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@" >/dev/null 2>&1; } 2>&1', "bash"]
    return float(run([*words, *timer, *command])[1])


def compare_real_programs() -> None:
    data = WORK / "par2-input"
    data.write_bytes(random.Random(1).randbytes(24 << 20))

    def par2(tool: str, words: list[Word]) -> float:
        for old in WORK.glob("par2-input*.par2"):
            old.unlink()
        return time_command(tool, words, ["par2", "create", "-q", "-r20", "-t2", data.name])

    def blur(tool: str, words: list[Word]) -> float:
        return time_command(tool, words, ["gm", "convert", "-size", "3000x2000", "gradient:",
                                          "-swirl", "200", "-gaussian", "0x2", "null:"])

    compare("par2 create, libgomp", 1.01, par2, LONG_ROUNDS, SETTLED)
    compare("GraphicsMagick blur, libgomp", 1.01, blur, LONG_ROUNDS, SETTLED)
    data.unlink()


def compare_start_and_finish() -> None:
    for runtime, compiler in RUNTIMES.items():
        command: list[Word] = [compile_program("bench/events.c", compiler), "empty_regions", 1]
        loud = [word for word in recorded() if word != "-q"]
        times = interleave({"plain": lambda: run(command)[0],
                            "recorded": lambda: run([*loud, *command])[0]}, 3 * ROUNDS)
        added = 1e3 * statistics.median(map(float.__sub__, times["recorded"], times["plain"]))
        print_row(f"start and finish, {runtime}", f"{statistics.median(times['plain']):.3f} s",
                  "+60 ms", verdict(added, 60), f"+{added:.0f} ms", widths=WIDTHS)


def print_header(beside: str) -> None:
    print_row("work", "plain", "target", "", "ompscope", "95% interval", *other_tools(), beside,
              widths=WIDTHS)


def main() -> None:
    print_header("--rate 25")
    compare_real_programs()
    print_header("empty OMPT")
    empty_tool = compile_program("bench/empty_tool.c", "gcc", "-shared", "-fPIC", "-fno-openmp",
                                 f"-I{ROOT / 'src'}")
    compare_events(EMPTY_CONSTRUCTS, BRIEF_ROUNDS, {"libomp": ["env", f"LD_PRELOAD={empty_tool}"]})
    compare_start_and_finish()
    for folder in WORK.glob("uftrace*"):
        shutil.rmtree(folder)
