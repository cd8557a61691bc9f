"""That the spool, the recorder's memory and the profile level off, and what a wide team costs"""

import contextlib
import os
import sqlite3
import subprocess
import time
from pathlib import Path

from measure import (OMPSCOPE, ROOT, TWO_THREADS, WORK, Word, compile_program, print_row, recorded,
                     run, verdict)

REPLAY = ROOT / "build" / "bench" / "synthetic" / "replay"
PROFILE = WORK / "bounds.ompscope"
SPOOL = WORK / "bounds.ompscope.spool"
DAY_S = 24 * 3600
LATE_RATE_HZ = 25  # The default rate of a long run.
SHORT_RUN_S = 6
HIGH_RATE_HZ = 5000  # So that a short run has the samples of twenty minutes.


def show(name: str, measured: float, target: float, unit: str) -> None:
    print_row(name, f"{measured:.2f} {unit}", f"{target:g} {unit}", verdict(measured, target))


def peak_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) / 1e3 for line in lines if line.startswith("VmHWM:"))


def sizes_of_a_run(program: Path, *arguments: Word) -> dict[str, float]:
    """The most megabytes that each took."""
    command = [*recorded("--rate", HIGH_RATE_HZ, profile=PROFILE.name), program, *arguments]
    recorder = subprocess.Popen([str(word) for word in command], env={**os.environ, **TWO_THREADS})
    spool = memory = 0.0
    while recorder.poll() is None:
        memory = max(memory, peak_megabytes(recorder.pid))
        with contextlib.suppress(FileNotFoundError):
            spool = max(spool, SPOOL.stat().st_size / 1e6)
        time.sleep(0.05)
    if recorder.returncode != 0:
        raise RuntimeError(f"recording {program} failed")
    return {"spool": spool, "recorder": memory, "profile": PROFILE.stat().st_size / 1e6}


def levelling_off(name: str, source: str) -> None:
    program = compile_program(source, "gcc")
    short, long = (sizes_of_a_run(program, SHORT_RUN_S * times) for times in (1, 10))
    for part, size in short.items():
        show(f"{name}: {part}, {size:.1f} to {long[part]:.1f} MB", long[part] / size, 1.5, "x")


def a_day_of_a_wide_team() -> None:
    speed = 1 if os.environ.get("BENCH_LONG") else 100
    SPOOL.unlink(missing_ok=True)
    command = (REPLAY, SPOOL, 128, DAY_S, LATE_RATE_HZ, speed)
    replay = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(replay.pid, 0)
    if status != 0 or not replay.stdout:
        raise RuntimeError("the replay failed")
    show("128 threads for 24 hours: spool", int(replay.stdout.read()) / 1e6, 200, "MB")
    show("128 threads for 24 hours: recorder", usage.ru_maxrss / 1e3, 500, "MB")
    show("128 threads for 24 hours: recover", run([OMPSCOPE, "recover", "-f", SPOOL])[0], 10, "s")


def a_sleeping_team(name: str, nap_s: float) -> None:
    program = compile_program("bench/synthetic/sleepers.c", "gcc")
    run([*recorded(profile=PROFILE.name), program, 30, nap_s],
        env={"OMP_NUM_THREADS": "128", "OMP_PROC_BIND": "false"})
    with contextlib.closing(sqlite3.connect(PROFILE)) as database:
        share, = database.execute("SELECT recorder_cpu_s / elapsed_s FROM raw_runs").fetchone()
    show(f"recorder's CPU, 128 threads {name}", 100 * share, 1, "%")


def main() -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "replay"], check=True,
                   stdout=subprocess.DEVNULL)
    print_row("", "measured", "target", "")
    a_sleeping_team("asleep", 30)
    a_sleeping_team("in 10 ms naps", 0.01)
    a_day_of_a_wide_team()
    levelling_off("steady work", "bench/synthetic/long_run.c")
    levelling_off("recursion", "bench/synthetic/recursion.c")
    levelling_off("thread churn", "bench/synthetic/churn.c")
