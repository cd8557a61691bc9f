"""The size of profiles, and the speed of reading and merging large ones"""

import os
import shutil
import subprocess
import time

from measure import OMPSCOPE, ROOT, WORK, Word, compile_program, print_row, recorded, run, verdict

SYNTHETIC = ROOT / "build" / "bench" / "synthetic" / "synthetic"
VIEWS = (["summary"], ["regions"], ["threads"], ["locks"], ["tasks"], ["audit"], ["top"],
         ["callers", "kernel1"], ["stacks"])


def show(name: str, measured: float, target: float, unit: str) -> None:
    print_row(name, f"{measured:.2f} {unit}", f"{target:g} {unit}", verdict(measured, target))


def fastest(*arguments: Word) -> float:
    return min(run([OMPSCOPE, *arguments])[0] for _ in range(3))


def views_of_a_wide_profile() -> None:
    profile = WORK / "wide.ompscope"
    profile.unlink(missing_ok=True)
    run([SYNTHETIC, profile, 256, 100_000])
    for view in VIEWS:
        show(f"{view[0]}: 256 threads, 100,000 stacks", fastest(*view, profile), 0.5, "s")


def merge_ranks(ranks: int) -> tuple[float, float]:
    """Gives the seconds and gigabytes that it takes."""
    folder = WORK / "ranks"
    shutil.rmtree(folder, ignore_errors=True)
    run([SYNTHETIC, folder, 2, 500, ranks])
    began = time.perf_counter()
    merge = subprocess.Popen([OMPSCOPE, "merge", "-f", "-o", WORK / "merged.ompscope", folder],
                             stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(merge.pid, 0)
    seconds = time.perf_counter() - began
    shutil.rmtree(folder)
    if status != 0:
        raise RuntimeError(f"merging {ranks} ranks failed")
    return seconds, usage.ru_maxrss / 1e6


def merging() -> None:
    quarter_s, _ = merge_ranks(256)
    seconds, gigabytes = merge_ranks(1024)
    show("merge 1,024 ranks: time", seconds, 30, "s")
    show("merge 1,024 ranks: memory", gigabytes, 1, "GB")
    show("time for each rank, against 256 ranks", seconds / quarter_s / 4, 1.25, "x")
    show("summary of the result", fastest("summary", "merged.ompscope"), 1, "s")


def size_of_a_run(seconds: int) -> float:
    program = compile_program("bench/synthetic/long_run.c", "gcc")
    run([*recorded(profile="long.ompscope"), program, seconds])
    return (WORK / "long.ompscope").stat().st_size / 1e6


def main() -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "synthetic"], check=True,
                   stdout=subprocess.DEVNULL)
    WORK.mkdir(parents=True, exist_ok=True)
    print_row("", "measured", "target", "")
    views_of_a_wide_profile()
    merging()
    show("profile of a minute, ten million regions", size_of_a_run(60), 5, "MB")
    if os.environ.get("BENCH_LONG"):
        show("profile of ten minutes", size_of_a_run(600), 10, "MB")
