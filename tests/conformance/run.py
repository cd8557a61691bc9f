"""Runs libgomp's own C, C++ and Fortran run tests plainly and under `ompscope record`.

The tests come from Debian's gcc-12-source, and are unpacked and built in build/conformance.
Every test that passes plainly must pass when recorded, with a ledger that sums.

Usage: run.py [--span] [WORD]   to follow the span too, or to keep tests whose path holds WORD.
"""

import collections
import concurrent.futures
import glob
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OMPSCOPE = ROOT / "build" / "bin" / "ompscope"
SCRATCH = ROOT / "build" / "conformance"
SUITES = {"libgomp.c": ["gcc"], "libgomp.c++": ["g++"], "libgomp.c-c++-common": ["gcc", "g++"],
          "libgomp.fortran": ["gfortran"]}
SUFFIXES = {".c", ".C", ".f", ".f90", ".F90", ".f03", ".f08", ".f95", ".F"}
TIMEOUT_S = 40


def unpack():
    if not list(SCRATCH.glob("gcc-*/libgomp/testsuite")):
        archives = glob.glob("/usr/src/gcc-12/gcc-12*.tar.*")
        if not archives:
            sys.exit("GCC's sources are missing; install the package gcc-12-source")
        SCRATCH.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "xf", archives[0], "-C", SCRATCH, "--wildcards",
                        "*/libgomp/testsuite/*"], check=True)
    return next(SCRATCH.glob("gcc-*/libgomp/testsuite"))


def directives(text, name):
    """The words of each directive that holds for this target. Conditions are only guessed at."""
    for match in re.finditer(r"\{\s*dg-%s\s+(.*)\}" % name, text):
        words, _, condition = match[1].partition("{ target")
        if not condition or re.search(r"sse2_runtime|c\+\+|tls|\bc\b|linux|x86_64", condition):
            yield " ".join(shlex.split(words.replace("{", "").replace("}", ""))).split()


def succeeds(command, folder, env=None):
    with subprocess.Popen(command, cwd=folder, env=env, start_new_session=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            return process.wait(TIMEOUT_S) == 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return False


def folder_of(source, compiler):
    return SCRATCH / "tests" / compiler / source.relative_to(SCRATCH)


def is_run_test(source):
    return not re.search(r"dg-do\s+(compile|link|preprocess|assemble)|dg-shouldfail",
                         source.read_text(errors="replace"))


def build(source, compiler):
    folder, text = folder_of(source, compiler), source.read_text(errors="replace")
    if (folder / "built").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    flags = [word for name in ("options", "additional-options")
             for words in directives(text, name) for word in words]
    more = [source.parent / word for words in directives(text, "additional-sources")
            for word in words]
    succeeds([compiler, "-O1", "-g", "-w", "-fopenmp", *flags, f"-I{source.parents[1]}", source,
              *more, "-lm", "-o", "test"], folder)
    (folder / "built").touch()


def ledger_fault(profile):
    exported = subprocess.run([OMPSCOPE, "export", "json", profile], capture_output=True)
    if exported.returncode != 0:
        return "no readable profile"
    figures = json.loads(exported.stdout)
    # The recorder makes each thread's states sum, and keeps the correction that this took.
    corrections = subprocess.run([OMPSCOPE, "query", "--format", "csv",
                                  "SELECT max(abs(unbooked_s)) FROM threads", profile],
                                 capture_output=True, text=True, check=True)
    if float(corrections.stdout.split()[-1]) > 1e-5:
        return "a thread's states do not sum to its lifetime"
    for region in figures["regions"]:
        booked = sum(region["time"].values())
        if not region["elapsed_s"] - 1e-6 <= booked <= \
                region["team_size"] * region["elapsed_s"] * 1.001 + 1e-5:
            return f"the states of {region['name']} do not sum to its team's time"
    if not 0 <= (figures["parallel_s"] or 0) <= figures["elapsed_s"]:
        return "parallel time lies outside the run"
    return None


def check(source, compiler, options):
    folder, text = folder_of(source, compiler), source.read_text(errors="replace")
    if not os.access(folder / "test", os.X_OK):
        return "does not build here"
    settings = {words[0]: " ".join(words[1:]) for words in directives(text, "set-target-env-var")}
    env = {**os.environ, **settings}
    if not succeeds(["./test"], folder, env):
        return "fails plainly"
    (folder / "test.ompscope.spool").unlink(missing_ok=True)  # Left by a run that timed out.
    if not succeeds([OMPSCOPE, "record", "-q", "--force", "--rate", "1000", *options, "-o",
                     "test.ompscope", "--", "./test"], folder, env):
        return "FAILED: passes only without record"
    fault = ledger_fault(folder / "test.ompscope")
    return f"FAILED: {fault}" if fault else "passes both ways, and the ledger sums"


def main(arguments):
    options = [word for word in arguments if word.startswith("--")]
    words = [word for word in arguments if word not in options]
    testsuite = unpack()
    tests = [(source, compiler) for suite, compilers in SUITES.items() for compiler in compilers
             for source in sorted((testsuite / suite).rglob("*"))
             if source.suffix in SUFFIXES and all(word in str(source) for word in words)
             and is_run_test(source)]
    print(f"building {len(tests)} tests", flush=True)
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda test: build(*test), tests))
    # One at a time: some tests spin, and crawl when their threads share a CPU.
    counts = collections.Counter()
    for source, compiler in tests:
        outcome = check(source, compiler, options)
        counts[compiler, outcome] += 1
        if outcome.startswith("FAILED"):
            print(f"{source.relative_to(testsuite)} ({compiler}): {outcome}", flush=True)
    for (compiler, outcome), count in sorted(counts.items()):
        print(f"{count:5}  {compiler:9} {outcome}")
    return any(outcome.startswith("FAILED") for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
