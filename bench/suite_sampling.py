"""What sampling costs a team of two, measured inside each run by bench/interruptions.c

BENCH_ONLY=WORD keeps the rows whose name holds the word.
"""

import os
import statistics
from pathlib import Path
from typing import NamedTuple

from measure import (ROOT, ROUNDS, WORK, Word, compile_program, print_row, ratio_interval, recorded,
                     run, verdict)
from suite_cost import SETTLED, other_tools

REGIONS_US = {"regions of 1 ms": 1000, "regions of 50 µs": 50}
OVERLAP_TARGET = 1.25
WIDTHS = (44, 15)


class Tool(NamedTuple):
    words: list[Word]
    stretch_ms: int  # At least two of its periods.
    target: float | None = None
    control: tuple[Path, ...] = ()


class Cost(NamedTuple):
    """The first three are shares of the time, for each pair of stretches."""

    team: tuple[float, ...]
    either: tuple[float, ...]
    each: tuple[float, ...]
    fork_s: float
    parent_cpu: float


def tools() -> dict[str, Tool]:
    # The sampler knows a run's age only by its rate, so SETTLED stands for a run after a minute.
    found = {"no tool": Tool([], 20), "first ten seconds": Tool(recorded(), 20, 1.02),
             "after a minute": Tool(SETTLED, 80, 1.005)}
    others = other_tools()
    if "perf -g" in others:
        fifo = WORK / "perf.control"
        if not fifo.exists():
            os.mkfifo(fifo)
        words = [*others["perf -g"][:-1], "--control", f"fifo:{fifo}", "--"]
        found["perf -g"] = Tool(words, 20, control=(fifo,))
    if "gperftools" in others:
        found["gperftools"] = Tool(others["gperftools"], 20)
    return found


def measure(tool: Tool, program: Path, region_us: int) -> Cost:
    seconds = ROUNDS * tool.stretch_ms ** 0.5 / 10
    _, output = run([*tool.words, program, region_us, seconds, tool.stretch_ms, *tool.control])
    *stretches, last = ([float(word) for word in line.split()] for line in output.splitlines())
    team, either, each = zip(*stretches)
    return Cost(team, either, each, last[0], last[1])


def compare(name: str, program: Path, region_us: int) -> None:
    costs: dict[str, Cost] = {}
    for title, tool in tools().items():
        cost = costs[title] = measure(tool, program, region_us)
        # Hooks cannot be switched off, but a fork and join without a gap is steady between runs.
        hooks = (cost.fork_s - costs["no tool"].fork_s) / (region_us * 1e-6)
        ratios = [1 + share + hooks for share in cost.team]
        ratio = statistics.median(ratios)
        print_row(f"{name}, {title}", f"{ratio:.4f}×",
                  "{:.4f}-{:.4f}".format(*ratio_interval(ratios, [1] * len(ratios))),
                  f"{tool.target}× {verdict(ratio, tool.target)}" if tool.target else "",
                  f"{statistics.median(cost.each):.2%}", f"{hooks:.2%}", f"{cost.parent_cpu:.2%}",
                  widths=WIDTHS)
    cost = costs["first ten seconds"]
    overlap = statistics.median(cost.either) / statistics.median(cost.each)
    print_row(f"{name}, either thread over one", f"{overlap:.2f}", "",
              f"{OVERLAP_TARGET} {verdict(overlap, OVERLAP_TARGET)}", widths=WIDTHS)


def main() -> None:
    program = compile_program("bench/interruptions.c", "gcc", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}")
    print_row("", "team's time", "95% interval", "target", "each thread", "hooks", "parent's CPU",
              widths=WIDTHS)
    for name, region_us in REGIONS_US.items():
        if os.environ.get("BENCH_ONLY", "") in name:
            compare(name, program, region_us)
