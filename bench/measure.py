"""What the benchmarks share: building programs, interleaved timing, and printing results."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[1]
OMPSCOPE = ROOT / "build" / "bin" / "ompscope"
WORK = ROOT / "build" / "bench"
RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "9"))
TWO_THREADS = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"}

Word = str | Path | float  # Of a command.
Result = TypeVar("Result")


def compile_program(source: str, compiler: str, *flags: str | Path) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    binary = WORK / f"{Path(source).stem}-{compiler}"
    subprocess.run([compiler, "-O2", "-g", "-fopenmp", ROOT / source, *flags, "-lm", "-o", binary],
                   check=True)
    return binary


def run(command: Sequence[Word], env: Mapping[str, str] | None = None) -> tuple[float, str]:
    """Runs a command with two bound threads, and gives its wall time and standard output."""
    WORK.mkdir(parents=True, exist_ok=True)
    began = time.perf_counter()
    result = subprocess.run([str(word) for word in command], cwd=WORK, text=True,
                            env={**os.environ, **TWO_THREADS, **(env or {})},
                            stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} exited with {result.returncode}: {result.stderr[-500:]}")
    return time.perf_counter() - began, result.stdout


@contextmanager
def on_request(command: Sequence[Word]) -> Iterator[Callable[[], float]]:
    """Starts a command that prints a figure for each byte that it reads, and gives the asker."""
    with subprocess.Popen([str(word) for word in command], cwd=WORK, bufsize=0,
                          env={**os.environ, **TWO_THREADS},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        def ask() -> float:
            assert process.stdin and process.stdout
            process.stdin.write(b"?")
            return float(process.stdout.readline())
        yield ask


def recorded(*options: Word, profile: str = "bench.ompscope") -> list[Word]:
    """The words that go before a program to record it."""
    return [OMPSCOPE, "record", "-q", "--force", "-o", WORK / profile, *options, "--"]


def interleave(timers: Mapping[str, Callable[[], Result]], rounds: int = ROUNDS,
               fewer: Mapping[str, int] | None = None) -> dict[str, list[Result]]:
    """Calls each named timer once a round, in shuffled order, and gives each one's results.

    The timers named in `fewer` stop after the number of rounds that it gives.
    """
    shuffler = random.Random(1)
    results: dict[str, list[Result]] = {name: [] for name in timers}
    for done in range(rounds):
        for name in shuffler.sample(list(timers), len(timers)):
            if done < (fewer or {}).get(name, rounds):
                results[name].append(timers[name]())
    return results


def median_ratio(times: Sequence[float], baseline: Sequence[float]) -> float:
    """Each round is compared with its own baseline, so that a slow spell cancels out."""
    return statistics.median(time / base for time, base in zip(times, baseline))


def ratio_interval(times: Sequence[float], baseline: Sequence[float]) -> tuple[float, float]:
    """The 95% confidence interval of median_ratio, from the ranks of the rounds."""
    ratios = sorted(time / base for time, base in zip(times, baseline))
    outside = max(round(len(ratios) / 2 - 0.98 * len(ratios) ** 0.5) - 1, 0)
    return ratios[outside], ratios[-1 - outside]


def verdict(measured: float, target: float) -> str:
    return "met" if measured <= target else "MISSED"


def print_row(*cells: str, widths: tuple[int, int] = (44, 10)) -> None:
    """The first cell is left-aligned in the first width, the others right-aligned in the second."""
    print(f"{cells[0]:<{widths[0]}}" + "".join(f"{cell:>{widths[1]}}" for cell in cells[1:]),
          flush=True)
