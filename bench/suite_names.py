"""Finishing the profile of a C++ program with 100 MB of debug information."""

import statistics
import subprocess
import time
from pathlib import Path

from large_debug import debug_bytes, generate
from measure import WORK, print_row, recorded, verdict

TARGET_S = 3
ROUNDS = 3


def finishing_time(program: Path) -> float:
    """From the moment at which the program has ended until `record` has."""
    command = [*recorded("--rate", "1000", profile="large.ompscope"),
               "sh", "-c", '"$0" && date +%s.%N', program]
    ended = subprocess.check_output([str(word) for word in command], cwd=WORK)
    return time.time() - float(ended)


def main() -> None:
    print_row("compiler", "debug", "profile", "finish", "target", "")
    for compiler in "g++", "clang++":
        program = generate(compiler)
        finish_s = statistics.median(finishing_time(program) for _ in range(ROUNDS))
        print_row(compiler, f"{debug_bytes(program) / 1e6:.0f} MB",
                  f"{(WORK / 'large.ompscope').stat().st_size / 1e6:.1f} MB", f"{finish_s:.2f} s",
                  f"{TARGET_S} s", verdict(finish_s, TARGET_S))
