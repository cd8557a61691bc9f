"""Faults of ompscope's own: those that a sanitizer finds, and those that must do no harm."""

import os
import subprocess

import pytest

from support import OMPSCOPE, SANITIZED, Recording, build, environment, record

SMALL = "recorder/small.c"


def test_time_in_libomp_before_a_body_is_the_runtimes():
    recording = record(build("many_shared.c", "clang"), rate=2000, quiet=False)
    assert "summary failed" not in recording.stderr
    leaves = [line.rsplit(" ", 1)[0].split(";")[-1]
              for line in recording.view("export", "folded", "--frames", "all").splitlines()]
    assert "__kmp_invoke_microtask" in leaves
    names = [row["name"] for row in recording.rows("top")]
    assert "[OpenMP runtime]" in names and "[system]" not in names


@pytest.mark.skipif(not SANITIZED, reason="TEST_SANITIZED names no sanitized build")
@pytest.mark.parametrize("options", [[], ["--span", "--count", "page-faults", "--rate", 1000]])
@pytest.mark.parametrize("source", [SMALL, "directives.c"])
def test_the_sanitized_recorder_finds_no_fault(cc, source, options):
    recording = record(build(source, cc), options=options, threads=2, quiet=False, sanitized=True)
    assert "summary failed" not in recording.stderr
    assert recording.json["regions"]


@pytest.mark.parametrize("status", [0, 3])
@pytest.mark.parametrize("fault, cause", [("crash", "Segmentation fault"), ("kill", "Killed"),
                                          ("memory", "out of memory")])
def test_a_failed_summary_leaves_the_exit_status(fault, cause, status):
    library = build("recorder/summary_fault.c", "gcc", "-shared", "-fPIC", openmp=False)
    recording = record(build(SMALL), status, status=status, quiet=False,
                       env={"LD_PRELOAD": library, "FAULT": fault})
    assert cause in recording.stderr and "summary failed" in recording.stderr
    assert recording.region("step")


@pytest.mark.parametrize("status", [0, 3])
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "", "2>>large"],
                         ids=["closed", "full", "no reader", "size limit"])
def test_a_broken_standard_error_leaves_the_exit_status(redirection, status, tmp_path):
    most_bytes = 1 << 40
    with open(tmp_path / "large", "w") as large:
        large.truncate(most_bytes)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        ["prlimit", f"--fsize={most_bytes}", "sh", "-c", f'exec "$@" {redirection}', "-", OMPSCOPE,
         "record", build(SMALL), str(status)], stderr=writer, cwd=tmp_path, env=environment())
    os.close(writer)
    assert result.returncode == status
    assert Recording(tmp_path / "small.ompscope").region("step")
