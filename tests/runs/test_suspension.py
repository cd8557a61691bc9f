"""Time for which the program is stopped is in no figure, and the summary says how long it was."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import OMPSCOPE, TIMEOUT_S, Recording, build, environment, scratch_folder

STOP_S = 1
MARGIN_S = 0.15


def await_sleep(pid):
    """SIGSTOP gives a recorder no notice, and one that it finds awake can only warn."""
    while "poll" not in Path(f"/proc/{pid}/wchan").read_text():
        time.sleep(0.001)


def record_with_stop(command, stop):
    """`stop` is given the recorder's pid and the program's, and returns once both run again."""
    path = scratch_folder() / "run.ompscope"
    with subprocess.Popen([OMPSCOPE, "record", "-q", "-o", path, "--", *command], text=True,
                          env=environment(2, {"OMP_WAIT_POLICY": "passive"}),
                          stdout=subprocess.PIPE, preexec_fn=os.setpgrp) as process:
        stop(process.pid, int(process.stdout.readline()))
        stdout, _ = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0
    return Recording(path, stdout)


def suspend(pid, number):
    os.kill(pid, number)
    time.sleep(STOP_S)
    os.kill(pid, signal.SIGCONT)


def ctrl_z(recorder, _):
    suspend(-recorder, signal.SIGTSTP)


def stop_job(recorder, _):
    await_sleep(recorder)
    suspend(-recorder, signal.SIGSTOP)


def stop_program(_, program):
    suspend(program, signal.SIGSTOP)


def assert_left_out(recording):
    truth = recording.truth
    assert truth["stopped_s"] > 0.9 * STOP_S
    running_s = pytest.approx(truth["running_s"], abs=MARGIN_S)
    assert recording.region("main")["elapsed_s"] == running_s
    assert recording.rows("query", "SELECT elapsed_s FROM raw_runs")[0]["elapsed_s"] == running_s
    summary = " ".join(recording.view("summary").split())
    number, unit = re.search(r"suspended for ([\d.]+) (m?s)", summary).groups()
    assert float(number) / (1000 if unit == "ms" else 1) == pytest.approx(
        truth["stopped_s"], abs=MARGIN_S)
    assert "did not add up" not in summary
    work, = recording.rows("query", "SELECT total(blocked_s) AS blocked_s FROM raw_off_cpu WHERE "
                           "state = 0 AND thread IN (SELECT id FROM raw_threads WHERE in_team)")
    # Waking for thousands of regions takes a tenth of a second. The stop would add one a thread.
    assert work["blocked_s"] < STOP_S / 2


@pytest.mark.exclusive
@pytest.mark.parametrize("stop, region_s", [
    (ctrl_z, "0.4"), (stop_job, "0.4"), (stop_job, "0.0002"), (stop_program, "0.0002")])
def test_suspended_time_is_left_out(stop, region_s):
    assert_left_out(record_with_stop([build("recorder/suspended.c"), region_s], stop))


@pytest.mark.exclusive
def test_a_program_may_be_stopped_behind_a_script():
    command = ["sh", "-c", '"$0" 0.4; true', build("recorder/suspended.c", "clang")]
    assert_left_out(record_with_stop(command, stop_program))


@pytest.mark.exclusive
def test_a_program_that_is_sampled_from_outside_may_be_stopped():
    command = [build("recorder/suspended.c", "gcc", "-static"), "0.4"]
    assert_left_out(record_with_stop(command, stop_program))


@pytest.mark.exclusive
def test_nothing_is_left_out_if_the_recorder_alone_is_stopped():
    recording = record_with_stop([build("recorder/suspended.c"), "1.5"],
                                 lambda recorder, _: suspend(recorder, signal.SIGSTOP))
    assert recording.region("main")["elapsed_s"] == pytest.approx(1.5, abs=MARGIN_S)
    assert "suspended for" not in " ".join(recording.view("summary").split())
