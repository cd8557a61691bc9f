"""Target offload: the cost of recording and of comparing contents, and the predicted gain.

The program is the tests' wasteful one, which spends most of its time copying, so these are the
highest costs that a program with large transfers can have. The devices are the host's memory.
"""

import json
import statistics
from pathlib import Path

from measure import (OMPSCOPE, ROOT, ROUNDS, WORK, Word, compile_program, interleave,
                     median_ratio, print_row, ratio_interval, recorded, run, verdict)

PROGRAMS = ROOT / "tests" / "programs"
LLVM = ROOT / "build" / "llvm-19" / "lib"
MOST_ERROR = 0.1


def compile_forms(compiler: str, *flags: str | Path) -> tuple[Path, Path]:
    source, include = "tests/programs/offload/mappings.c", f"-I{PROGRAMS}"
    # The kernel's speed depends on where its loop lies, which must be the same in both forms.
    flags = (*flags, "-falign-functions=64")
    fixed = compile_program(source, compiler, include, "-DFIXED", *flags)
    fixed = fixed.rename(f"{fixed}-fixed")
    return compile_program(source, compiler, include, *flags), fixed


def figure_of(command: list[Word], key: str) -> float:
    lines = run(command, {"LD_LIBRARY_PATH": str(WORK)})[1].splitlines()
    return next(float(json.loads(line)[key]) for line in lines if key in line)


def profile_of(program: Path, *options: str) -> dict[str, float]:
    """The loop's own time, the agent's share of it for comparing, and the predicted gain."""
    loop_s = figure_of([*recorded(*options), program, "wasteful"], "loop_s")
    profile = json.loads(run([OMPSCOPE, "export", "json", WORK / "bench.ompscope"])[1])
    compare_s = sum(row["compare_s"] for row in profile["offload"])
    return {"loop_s": loop_s, "comparing": compare_s / (loop_s - compare_s),
            "gain_s": sum(row["gain_s"] for row in profile["findings"]
                          if row["id"] == "device_transfers")}


def measure_costs(runtime: str, program: Path) -> None:
    runs = interleave({
        "plain": lambda: {"loop_s": figure_of([program, "wasteful"], "loop_s")},
        "default": lambda: profile_of(program),
        "--compare-transfers": lambda: profile_of(program, "--compare-transfers")})
    plain = [each["loop_s"] for each in runs.pop("plain")]
    for name, results in runs.items():
        times = [each["loop_s"] for each in results]
        print_row(f"{runtime}: {name}", f"{median_ratio(times, plain):.2f}×",
                  "{:.2f}-{:.2f}".format(*ratio_interval(times, plain)),
                  f"{statistics.median(each['comparing'] for each in results):.1%}")
    launches = interleave({
        "plain": lambda: figure_of([program, "small_kernels"], "launch_s"),
        "recorded": lambda: figure_of([*recorded(), program, "small_kernels"], "launch_s")})
    added_s = statistics.median(launches["recorded"]) - statistics.median(launches["plain"])
    print_row(f"{runtime}: added to each launch", f"{1e6 * added_s:.2f} µs")


def measure_gain(runtime: str, program: Path, fixed: Path) -> None:
    """A difference of two runs is noisy, so this takes more rounds."""
    times = interleave({"plain": lambda: figure_of([program, "wasteful"], "loop_s"),
                        "fixed": lambda: figure_of([fixed, "wasteful"], "loop_s"),
                        "predicted": lambda: profile_of(program)["gain_s"]}, 3 * ROUNDS)
    gain_s = statistics.median(a - b for a, b in zip(times["plain"], times["fixed"]))
    predicted_s = statistics.median(times["predicted"])
    error = predicted_s / gain_s - 1
    print_row(f"{runtime}: predicted and measured gain", f"{1e3 * predicted_s:.1f} ms",
              f"{1e3 * gain_s:.1f} ms", f"{error:+.0%}", verdict(abs(error), MOST_ERROR))


def measure(runtime: str, program: Path, fixed: Path) -> None:
    measure_costs(runtime, program)
    measure_gain(runtime, program, fixed)


def main() -> None:
    print_row("", "run time", "95%", "comparing")
    plugin = compile_program("tests/programs/offload/stand_in_plugin.c", "gcc", f"-I{PROGRAMS}",
                             "-shared", "-fPIC")
    plugin.rename(WORK / "libgomp-plugin-nvptx.so.1")
    measure("libgomp", *compile_forms("gcc", PROGRAMS / "offload" / "stand_in_image.c"))
    if not LLVM.exists():
        print("libomp needs `scripts/install-packages newer` and `scripts/unpack-llvm-19`")
        return
    measure("libomp", *compile_forms("clang-19", "-fopenmp-targets=x86_64-pc-linux-gnu",
                                     f"-I{LLVM}/clang/19/include", f"-L{LLVM}",
                                     f"-Wl,-rpath,{LLVM}"))
