"""Each example's first finding, and its predicted time beside the fixed form's measured time"""

import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Any

from measure import OMPSCOPE, ROOT, ROUNDS, WORK, Word, interleave, print_row, run, verdict

EXAMPLES = {
    "options.c": "serial", "mandelbrot.c": "imbalance", "covariance.F90": "imbalance",
    "blur.c": "few_iterations", "checksums.cpp": "lock_contention", "relax.c": "fine_regions",
    "collatz.c": "fine_chunks", "quadrature.cpp": "fine_tasks", "frames.c": "task_starvation",
    "diffusion.cpp": "kernel_time", "ensemble.c": "oversubscription",
    "histogram.c": "false_sharing", "primes_mpi.c": "mpi_imbalance", "waves.F90": None,
}
COMPILERS = {"c": ("gcc", "clang"), "cpp": ("g++", "clang++"), "F90": ("gfortran",)}
MPI_SETTINGS = {"OMP_NUM_THREADS": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
WIDTHS = (24, 11)
TARGET = 0.1


def build(source: Path, compiler: str, fixed: bool) -> Path:
    binary = WORK / f"{source.stem}-{compiler}{'-fixed' * fixed}"
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        WORK.mkdir(parents=True, exist_ok=True)
        subprocess.run(["mpicc" if "mpi" in source.stem else compiler, "-O2", "-g", "-fopenmp",
                        *["-DFIXED"] * fixed, source, "-lm", "-o", binary], check=True,
                       env={**os.environ, "OMPI_CC": compiler, "MPICH_CC": compiler})
    return binary


def observe(binary: Path, finding: str | None) -> tuple[float, list[dict[str, Any]]]:
    """Records one run, and gives its time and its findings."""
    folder = WORK / "advice"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    record: list[Word] = [OMPSCOPE, "record", "-q", "-o", folder, "--", binary]
    if finding == "mpi_imbalance":
        run(["mpirun", "-n", 2, *record], MPI_SETTINGS)
        profile = folder
    else:
        run(record)
        profile = folder
    elapsed = json.loads(run([OMPSCOPE, "export", "json", profile])[1])["elapsed_s"]
    advice = json.loads(run([OMPSCOPE, "advise", "--format", "json", folder])[1])
    # What other processes take is no finding about the example.
    return elapsed, [row for row in advice["findings"]["rows"] if row["cause"] != "other_processes"]


def measure(source: Path, compiler: str, finding: str | None) -> None:
    """Prints one row. `first` and `gone` count the rounds in which the findings were right."""
    flawed, fixed = (build(source, compiler, fixed) for fixed in (False, True))
    results = interleave({"flawed": lambda: observe(flawed, finding),
                          "fixed": lambda: observe(fixed, finding)}, min(ROUNDS, 3))
    lines = source.read_text().split("\n")
    rounds = len(results["fixed"])
    clean = sum(not found for _, found in results["fixed"])
    if not finding:
        print_row(f"{source.name} {compiler}", *["-"] * 5, f"{clean}/{rounds}", widths=WIDTHS)
        return
    gone = sum(all(row["id"] != finding for row in found) for _, found in results["fixed"])
    hits = [found[0] for _, found in results["flawed"] if found and found[0]["id"] == finding
            and "FLAW" in lines[(found[0]["line"] or 1) - 1]]
    before, after = (statistics.median(time for time, _ in results[form])
                     for form in ("flawed", "fixed"))
    predicted = statistics.median([hit["predicted_s"] for hit in hits] or [float("nan")])
    error = (predicted - after) / before
    print_row(f"{source.name} {compiler}", f"{before:.3f} s", f"{predicted:.3f} s",
              f"{after:.3f} s", f"{error:+.1%}", f"{len(hits)}/{rounds}", f"{gone}/{rounds}",
              verdict(abs(error), TARGET), widths=WIDTHS)


def main() -> None:
    """BENCH_EXAMPLES, a list of file names, picks some of them."""
    print_row("", "flawed", "predicted", "fixed", "error", "first", "gone", "within 10%",
              widths=WIDTHS)
    for name in os.environ.get("BENCH_EXAMPLES", " ".join(EXAMPLES)).split():
        source = ROOT / "examples" / name
        for compiler in COMPILERS[source.suffix[1:]]:
            measure(source, compiler, EXAMPLES[name])
