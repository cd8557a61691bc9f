"""The agent's cost for each sample, thread and fork, and its memory"""

import statistics
from pathlib import Path

from measure import ROUNDS, Word, compile_program, interleave, print_row, recorded, run, verdict

MEMORY_THREADS = (2, 10)
# A short run with few samples leaves each thread's two rings nearly untouched.
RING_BYTES = (256 + 128) << 10


def added(program: Path, figure: str, *options: Word, env: dict[str, str] | None = None,
          rounds: int = min(ROUNDS, 5)) -> float:
    """How much `record` raises the figure that the program prints."""
    results = interleave({
        "plain": lambda: float(run([program, figure], env)[1]),
        "recorded": lambda: float(run([*recorded(*options), program, figure], env)[1]),
    }, rounds)
    return statistics.median(a - b for a, b in zip(results["recorded"], results["plain"]))


def main() -> None:
    program = compile_program("bench/agent.c", "gcc")
    print_row("", "added", "target")
    for trigger, rate in (("perf", 100), ("perf", 200), ("perf", 1000), ("timer", 200)):
        share = added(program, "interrupted", "--trigger", trigger, "--rate", rate)
        print_row(f"CPU time, {trigger} trigger at {rate} Hz, 20 calls deep", f"{share:.2%}")
    for figure, title in (("thread", "start and end of a thread"), ("fork", "fork and exit")):
        print_row(title, f"{added(program, figure) * 1e6:.0f} µs")
    few, many = (added(program, "memory", "--rate", 1, rounds=1,
                       env={"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"})
                 for threads in MEMORY_THREADS)
    each = ((many - few) / (MEMORY_THREADS[1] - MEMORY_THREADS[0]) + RING_BYTES) / 1e6
    print_row("memory a thread, 1,000 regions, full rings", f"{each:.2f} MB", "1 MB",
              verdict(each, 1))
