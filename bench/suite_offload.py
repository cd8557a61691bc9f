"""Target offload: the cost of recording and of comparing contents, and the predicted gain.

The program is the tests' wasteful one, which spends most of its time copying, so these are the
highest costs that a program with large transfers can have. The devices are the host's memory.
"""

import json
import statistics
from pathlib import Path

from measure import (OMPSCOPE, ROOT, WORK, Word, compile_program, interleave, median_ratio,
                     print_row, ratio_interval, recorded, run, verdict)

PROGRAMS = ROOT / "tests" / "programs"
LLVM = ROOT / "build" / "llvm-19" / "lib"
TOOLS: dict[str, list[Word]] = {"default": recorded(profile="default.ompscope"),
                                "whole": recorded("--compare-transfers")}
MOST_ERROR = 0.1


def compile_forms(compiler: str, *flags: str | Path) -> tuple[Path, Path]:
    source, include = "tests/programs/offload/mappings.c", f"-I{PROGRAMS}"
    fixed = compile_program(source, compiler, include, "-DFIXED", *flags)
    fixed = fixed.rename(f"{fixed}-fixed")
    return compile_program(source, compiler, include, *flags), fixed


def figure_of(command: list[Word], key: str) -> float:
    lines = run(command, {"LD_LIBRARY_PATH": str(WORK)})[1].splitlines()
    return next(float(json.loads(line)[key]) for line in lines if key in line)


def predicted_gain_s(program: Path) -> float:
    figure_of([*TOOLS["default"], program, "wasteful"], "loop_s")
    profile = json.loads(run([OMPSCOPE, "export", "json", WORK / "default.ompscope"])[1])
    return sum(float(row["gain_s"]) for row in profile["findings"]
               if row["id"] == "device_transfers")


def print_cost(name: str, times: list[float], plain: list[float]) -> None:
    print_row(name, f"{median_ratio(times, plain):.2f}×",
              "{:.2f}-{:.2f}".format(*ratio_interval(times, plain)))


def measure(runtime: str, program: Path, fixed: Path) -> None:
    times = interleave({
        "plain": lambda: figure_of([program, "wasteful"], "loop_s"),
        "fixed": lambda: figure_of([fixed, "wasteful"], "loop_s"),
        "default": lambda: figure_of([*TOOLS["default"], program, "wasteful"], "loop_s"),
        "whole": lambda: figure_of([*TOOLS["whole"], program, "wasteful"], "loop_s"),
        "predicted": lambda: predicted_gain_s(program),
        "tiny": lambda: figure_of([program, "small_kernels"], "launch_s"),
        "tiny, recorded": lambda: figure_of([*TOOLS["default"], program, "small_kernels"],
                                            "launch_s")})
    print_cost(f"{runtime}: recorded", times["default"], times["plain"])
    print_cost(f"{runtime}: with --compare-transfers", times["whole"], times["plain"])
    added_s = statistics.median(times["tiny, recorded"]) - statistics.median(times["tiny"])
    print_row(f"{runtime}: added to each launch", f"{1e6 * added_s:.2f} µs")
    gains = [plain - mended for plain, mended in zip(times["plain"], times["fixed"])]
    error = statistics.median(times["predicted"]) / statistics.median(gains) - 1
    print_row(f"{runtime}: predicted gain, measured gain",
              *(f"{1e3 * statistics.median(each):.0f} ms" for each in (times["predicted"], gains)),
              f"{error:+.0%}", verdict(abs(error), MOST_ERROR))


def main() -> None:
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
