"""What the benchmarks share: building programs, interleaved timing, and printing results."""

import os
import random
import statistics
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OMPSCOPE = ROOT / "build" / "bin" / "ompscope"
WORK = ROOT / "build" / "bench"
RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "9"))
TWO_THREADS = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"}


def compile_program(source, compiler, *flags):
    WORK.mkdir(parents=True, exist_ok=True)
    binary = WORK / f"{Path(source).stem}-{compiler}"
    subprocess.run([compiler, "-O2", "-g", "-fopenmp", ROOT / source, *flags, "-lm", "-o", binary],
                   check=True)
    return binary


def run(command, env=None):
    """Runs a command with two bound threads, and gives its wall time and standard output."""
    WORK.mkdir(parents=True, exist_ok=True)
    began = time.perf_counter()
    result = subprocess.run([str(word) for word in command], cwd=WORK, text=True,
                            env={**os.environ, **TWO_THREADS, **(env or {})},
                            stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} exited with {result.returncode}: {result.stderr[-500:]}")
    return time.perf_counter() - began, result.stdout


def recorded(*options, profile="bench.ompscope"):
    """The words that go before a program to record it."""
    return [OMPSCOPE, "record", "-q", "--force", "-o", WORK / profile, *options, "--"]


def interleave(timers, rounds=ROUNDS, fewer=None):
    """Calls each named timer once a round, in shuffled order, and gives each one's results.

    The timers named in `fewer` stop after the number of rounds that it gives.
    """
    shuffler = random.Random(1)
    results = {name: [] for name in timers}
    for done in range(rounds):
        for name in shuffler.sample(list(timers), len(timers)):
            if done < (fewer or {}).get(name, rounds):
                results[name].append(timers[name]())
    return results


def median_ratio(times, baseline):
    """Each round is compared with its own baseline, so that a slow spell cancels out."""
    return statistics.median(time / base for time, base in zip(times, baseline))


def ratio_interval(times, baseline):
    """The 95% confidence interval of median_ratio, from the ranks of the rounds."""
    ratios = sorted(time / base for time, base in zip(times, baseline))
    outside = max(round(len(ratios) / 2 - 0.98 * len(ratios) ** 0.5) - 1, 0)
    return ratios[outside], ratios[-1 - outside]


def verdict(measured, target):
    return "met" if measured <= target else "MISSED"


def print_row(*cells, widths=(44, 10)):
    """The first cell is left-aligned in the first width, the others right-aligned in the second."""
    print(f"{cells[0]:<{widths[0]}}" + "".join(f"{cell:>{widths[1]}}" for cell in cells[1:]),
          flush=True)
