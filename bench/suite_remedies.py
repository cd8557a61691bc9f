"""Each line that `advise` offers, pasted and timed: its estimated gain beside the measured one"""

import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Any

from measure import (OMPSCOPE, ROOT, WORK, interleave, median_ratio, print_row, ratio_interval,
                     recorded, run, verdict)

COMPILERS = {".c": ("gcc", "clang"), ".cpp": ("g++", "clang++"), ".f90": ("gfortran",)}
WIDTHS = (24, 12)
RECORDINGS = 3
TARGET = 0.1


def build(source: Path, compiler: str, original: Path) -> Path:
    binary = WORK / f"{source.stem}-{compiler}"
    subprocess.run([compiler, "-O2", "-g", "-fopenmp", f"-I{original.parent}", source, "-lm", "-o",
                    binary], check=True, cwd=WORK)
    return binary


def offered_line(binary: Path) -> dict[str, Any] | None:
    """The first finding with a line, in a new recording."""
    run([*recorded(), binary])
    advice = json.loads(run([OMPSCOPE, "advise", "--format", "json", "bench.ompscope"])[1])
    return next((row for row in advice["findings"]["rows"] if row["rewritten"]), None)


def estimated_share(finding: dict[str, Any]) -> float:
    """Gains are compared as shares of the run, since the machine's speed drifts."""
    return float(finding["gain_s"] / (finding["gain_s"] + finding["predicted_s"]))


def measure(source: Path, compiler: str) -> tuple[float, float] | None:
    """Prints one row, and gives the estimated and the measured gain if a line was offered."""
    original = build(source, compiler, source)
    offers = sorted(filter(None, (offered_line(original) for _ in range(RECORDINGS))),
                    key=estimated_share)
    title, offered = f"{source.name} {compiler}", f"{len(offers)}/{RECORDINGS}"
    if not offers:
        print_row(title, offered, widths=WIDTHS)
        return None
    finding = offers[len(offers) // 2]
    lines = source.read_text().split("\n")
    lines[finding["line"] - 1] = finding["rewritten"]
    copy = WORK / f"pasted_{source.name}"
    copy.write_text("\n".join(lines))
    pasted = build(copy, compiler, source)
    runs = interleave({"original": lambda: run([original]), "pasted": lambda: run([pasted])})
    before, after = ([time for time, _ in runs[form]] for form in ("original", "pasted"))
    estimated, measured = estimated_share(finding), 1 - median_ratio(after, before)
    least, most = ratio_interval(after, before)
    is_same = len({output for form in runs.values() for _, output in form}) == 1
    print_row(title, offered, f"{statistics.median(before):.3f} s", f"{estimated:.1%}",
              f"{measured:.1%}", f"{1 - most:.0%} to {1 - least:.0%}",
              f"{estimated / measured - 1:+.1%}", "same" if is_same else "DIFFERS", widths=WIDTHS)
    return estimated, measured


def main() -> None:
    """BENCH_PROGRAMS, a list of paths, takes the place of the programs in bench/remedies."""
    WORK.mkdir(parents=True, exist_ok=True)
    sources = [Path(path).resolve() for path in os.environ.get("BENCH_PROGRAMS", "").split()]
    print_row("", "offered", "run", "estimated", "measured", "interval", "error", "result",
              widths=WIDTHS)
    gains = [gain for source in sources or sorted((ROOT / "bench" / "remedies").iterdir())
             for compiler in COMPILERS[source.suffix] if (gain := measure(source, compiler))]
    slower = sum(measured <= 0 for _, measured in gains)
    missed = sum(abs(estimated - measured) > TARGET * measured for estimated, measured in gains)
    print(f"\n{slower} of {len(gains)} lines are no faster: {verdict(slower, 0)}")
    print(f"{len(gains) - missed} of {len(gains)} estimates are within {TARGET:.0%} of the "
          f"measured gain: {verdict(missed, len(gains) / 10)}")
