"""The unwinder's speed, and the cost and accuracy of sampling from outside"""

import json

from measure import (OMPSCOPE, ROOT, ROUNDS, compile_program, interleave, median_ratio, print_row,
                     recorded, run, verdict)
from suite_agent import added

SHARES = "tests/programs/outside/shares.c"


def time_unwinder() -> None:
    helpers = ROOT / "tests" / "unit" / "unwind"
    program = compile_program("bench/unwinder.c", "gcc", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}",
                              f"-I{helpers}", helpers / "own_process.c",
                              ROOT / "build" / "src" / "unwind" / "libunwind.a")
    titles = ("a frame, cached rule", "a frame, from the tables", "a frame, libgcc")
    for title, nanoseconds in zip(titles, run([program])[1].split()):
        print_row(title, f"{nanoseconds} ns")


def worst_error(output: str) -> float:
    """Of serial time and each region's potential gain, as a share of the run."""
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    truth = {key: value for line in lines for key, value in line.items()}
    elapsed = truth.pop("elapsed")
    profile = json.loads(run([OMPSCOPE, "export", "json", "bench.ompscope"])[1])
    gains = {region["function"]: region["potential_gain_s"] for region in profile["regions"]}
    errors = [gains.get(name, 0) - gain for name, (_, gain) in truth.items()]
    errors.append(profile["serial_s"] - elapsed + sum(time for time, _ in truth.values()))
    return float(max(abs(error) for error in errors) / elapsed)


def main() -> None:
    print_row("", "measured", "target")
    time_unwinder()
    static = ("-static", "-Wl,--no-warnings")
    shares = compile_program(SHARES, "gcc", f"-I{ROOT / 'tests' / 'programs'}", *static)
    for title, unit_s in (("tens of ms", 0.01), ("about 1 ms", 0.0003)):
        error = worst_error(run([*recorded(), shares, 4, unit_s, "burn"])[1])
        print_row(f"-static, regions of {title}: worst error", f"{error:.1%}", "5%",
                  verdict(error, 0.05))
    share = added(compile_program("bench/agent.c", "gcc", *static), "interrupted")
    print_row("-static, time taken from a running thread", f"{share:.1%}")
    program = compile_program("examples/galaxy.c", "gcc", *static)
    times = interleave({"plain": lambda: run([program])[0],
                        "recorded": lambda: run([*recorded(), program])[0]}, min(ROUNDS, 5))
    print_row("-static, a short run with start and finish",
              f"{median_ratio(times['recorded'], times['plain']):.3f}×")
