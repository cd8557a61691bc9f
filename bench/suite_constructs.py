"""The cost of the ledger: empty constructs, as a ratio to the plain run with two threads.

The machine's speed changes from one second to the next, so whole runs cannot show a few percent.
Here a plain and a recorded process stay alive, and take turns at stretches of about 5 ms. Where a
process's memory happens to lie matters as much, so each row has many such pairs. A pair gives the
median ratio of its turns, and the row the median of its pairs, with the 95% interval.

BENCH_ONLY=WORD keeps the rows whose name holds the word.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from measure import (ROOT, ROUNDS, RUNTIMES, Word, compile_program, interleave, median_ratio,
                     on_request, print_row, ratio_interval, recorded, verdict)

# Name, kind, and for libgomp and libomp the target and the repetitions in a stretch.
ROWS = [
    ("empty region", "empty_regions", (1.15, 1.3), (4000, 5000)),
    ("empty barrier", "barriers", (1.15, 1.3), (10_000, 15_000)),
    ("empty dynamic,1 chunk", "chunks", (1.5, 1.5), (200_000, 20_000)),
    ("empty deferred task", "tasks", (1.5, 1.5), (10_000, 10_000)),
    ("flood of empty tasks", "task_flood", (1.5, 1.5), (50_000, 30_000)),
    ("uncontended lock", "locks", (1.5, 1.5), (700_000, 100_000)),
]
PAIRS, TURNS = 2 * ROUNDS + 1, 9
WIDTHS = (32, 13)


def ratios_of_turns(tools: Mapping[str, list[Word]], command: Sequence[Word]) -> dict[str, float]:
    """Starts the command under each tool's words, and gives each one's ratio to "plain"."""
    with ExitStack() as stack:
        timers = {tool: stack.enter_context(on_request([*words, *command]))
                  for tool, words in tools.items()}
        interleave(timers, 1)  # The first stretch also waits for the others to start.
        times = interleave(timers, TURNS)
    return {tool: median_ratio(times[tool], times["plain"]) for tool in tools}


def main() -> None:
    empty_tool = compile_program("bench/empty_tool.c", "gcc", "-shared", "-fPIC", "-fno-openmp",
                                 f"-I{ROOT / 'src'}")
    print_row("work", "target", "", "ompscope", "95% interval", "empty OMPT", widths=WIDTHS)
    for column, (runtime, compiler) in enumerate(RUNTIMES.items()):
        program = compile_program("bench/events.c", compiler)
        tools: dict[str, list[Word]] = {"plain": [], "ompscope": recorded()}
        if runtime == "libomp":
            tools["empty"] = ["env", f"LD_PRELOAD={empty_tool}"]
        for name, kind, targets, counts in ROWS:
            if os.environ.get("BENCH_ONLY", "") not in f"{name}, {runtime}":
                continue
            pairs = [ratios_of_turns(tools, [program, kind, counts[column], "on-request"])
                     for _ in range(PAIRS)]
            plain, own, *empty = ([pair[tool] for pair in pairs] for tool in tools)
            ratio = median_ratio(own, plain)
            print_row(f"{name}, {runtime}", f"{targets[column]:.2f}×",
                      verdict(ratio, targets[column]), f"{ratio:.2f}×",
                      "{:.2f}-{:.2f}".format(*ratio_interval(own, plain)),
                      *(f"{median_ratio(ratios, plain):.2f}×" for ratios in empty), widths=WIDTHS)
