"""Run time under each tool, as a ratio to the plain run with two threads.

BENCH_ONLY=WORD keeps the rows whose name holds the word; BENCH_ALONE=1 leaves the other tools out.
"""

import glob
import os
import random
import shutil
import statistics

from measure import (ROUNDS, RUNTIMES, WORK, compile_program, interleave, median_ratio, print_row,
                     recorded, run, verdict)

# Name, kind, target, and repetitions for libgomp and libomp. A target of 1% needs a longer run.
EVENTS = [
    ("regions of 1 ms", "millisecond_regions", 1.01, (2000, 2000)),
    ("regions of 100 µs", "short_regions", 1.01, (20_000, 20_000)),
    ("empty region", "empty_regions", 1.15, (300_000, 400_000)),
    ("empty barrier", "barriers", 1.15, (800_000, 1_000_000)),
    ("empty dynamic,1 chunk", "chunks", 1.5, (8_000_000, 1_500_000)),
    ("empty deferred task", "tasks", 1.5, (1_000_000, 1_500_000)),
    ("uncontended lock", "locks", 1.5, (15_000_000, 6_000_000)),
]
# uftrace logs every call, so it gets fewer of them, and its time is scaled up.
UFTRACE_MOST = 200_000


def tools():
    """Each tool's words before the program, for those that are installed."""
    found = {"plain": [], "ompscope": recorded()}
    if os.environ.get("BENCH_ALONE"):
        return found
    if shutil.which("perf"):
        perf = ["perf", "record", "-q", "-N", "-B", "-o", WORK / "perf.data"]
        found["perf -g"] = [*perf, "-g", "--"]
        found["perf dwarf"] = [*perf, "--call-graph", "dwarf", "--"]
    for profiler in glob.glob("/usr/lib/*/libprofiler.so.0")[:1]:
        found["gperftools"] = ["env", f"LD_PRELOAD={profiler}", f"CPUPROFILE={WORK}/gperf.out"]
    if shutil.which("uftrace"):
        found["uftrace"] = ["uftrace", "record", "--force", "--no-event", "-d", WORK / "uftrace"]
    return found


def compare(name, target, time_under):
    if os.environ.get("BENCH_ONLY", "") not in name:
        return
    times = interleave({tool: lambda tool=tool, words=words: time_under(tool, words)
                        for tool, words in tools().items()})
    plain = times.pop("plain")
    ratios = [median_ratio(times[tool], plain) for tool in times]
    print_row(name, f"{statistics.median(plain):.3f} s", f"{target:.2f}×",
              verdict(ratios[0], target), *(f"{ratio:.3f}×" for ratio in ratios), widths=(34, 11))


def compare_events():
    for column, (runtime, compiler) in enumerate(RUNTIMES.items()):
        program = compile_program("bench/events.c", compiler)
        for name, kind, target, counts in EVENTS:
            def time_under(tool, words):
                count = min(counts[column], UFTRACE_MOST) if tool == "uftrace" else counts[column]
                return float(run([*words, program, kind, count])[1]) * counts[column] / count
            compare(f"{name}, {runtime}", target, time_under)


def compare_real_programs():
    """Whole commands, the tool's start and finish included."""
    data = WORK / "par2-input"
    data.write_bytes(random.Random(1).randbytes(24 << 20))

    def par2(_, words):
        for old in WORK.glob("par2-input*.par2"):
            old.unlink()
        return run([*words, "par2", "create", "-q", "-r20", "-t2", data.name])[0]

    def convert(_, words):
        return run([*words, "convert", "logo:", "-resize", "200%", "-gaussian-blur", "0x3",
                    "null:"])[0]

    compare("par2 create, libgomp", 1.01, par2)
    compare("ImageMagick blur, libgomp", 1.01, convert)
    data.unlink()


def compare_start_and_finish():
    for runtime, compiler in RUNTIMES.items():
        command = [compile_program("bench/events.c", compiler), "empty_regions", 1]
        loud = [word for word in recorded() if word != "-q"]
        times = interleave({"plain": lambda: run(command)[0],
                            "recorded": lambda: run([*loud, *command])[0]}, 3 * ROUNDS)
        added = 1e3 * statistics.median(map(float.__sub__, times["recorded"], times["plain"]))
        print_row(f"start and finish, {runtime}", f"{statistics.median(times['plain']):.3f} s",
                  "+60 ms", verdict(added, 60), f"+{added:.0f} ms", widths=(34, 11))


def main():
    print_row("work", "plain", "target", "", *list(tools())[1:], widths=(34, 11))
    compare_events()
    compare_real_programs()
    compare_start_and_finish()
    for folder in WORK.glob("uftrace*"):
        shutil.rmtree(folder)
