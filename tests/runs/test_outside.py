"""The sampled method: static programs, running processes and runtime maps."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import limits
from support import (OMPSCOPE, PROGRAMS, Recording, build, environment, line_of, nine_in_ten,
                     ompscope, one, record, record_unharmed, scratch_folder)

SHARES = "outside/shares.c"
TEAMS = "outside/teams.c"
BYSTANDER = "outside/bystander.c"
TINY = "outside/tiny_runtime.c"
TINY_MAP = PROGRAMS / "outside" / "tiny_runtime.map"
REGIONS = ("lopsided", "even", "queued", "tasks")
ASLEEP = {"OMP_WAIT_POLICY": "passive"}


def codes(recording):
    return {problem["code"] for problem in recording.json["audit"]["problems"]}


def assert_shares(recording, threads, within=0.05):
    truth, profile = recording.truth, recording.json
    process = profile["processes"][-1]
    assert process["method"] == "sampled"

    def assert_share(measured_s, true_s):
        assert measured_s / profile["elapsed_s"] == pytest.approx(true_s / truth["elapsed"],
                                                                  abs=within)
    assert_share(profile["serial_s"], truth["elapsed"] - sum(truth[name][0] for name in REGIONS))
    assert len(profile["regions"]) == len(REGIONS)
    for name in REGIONS:
        region = recording.region(name)
        assert (region["line"], region["team_size"]) == (line_of(SHARES, f"// {name}"), threads)
        assert (region["instances"], region["shortest_s"], region["longest_s"]) == (None,) * 3
        assert_share(region["elapsed_s"], truth[name][0])
        assert_share(region["potential_gain_s"], truth[name][1])
    for thread in profile["threads"]:
        assert sum(thread["time"].values()) == pytest.approx(thread["lifetime_s"], abs=1e-4)


@contextlib.contextmanager
def running(program, *arguments, **settings):
    """The process, once it has printed its first line."""
    with subprocess.Popen([program, *map(str, arguments)], env=environment(**settings), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == "running\n"
            yield process
        finally:
            process.kill()


def is_traced(pid):
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def attached(pid, *options):
    """The recorder, and the path of its profile."""
    path = scratch_folder() / "attached.ompscope"
    with subprocess.Popen([OMPSCOPE, "record", "-q", "-o", path, "--pid", str(pid), *options],
                          env=environment(), stderr=subprocess.DEVNULL) as recorder:
        try:
            wait_until(lambda: is_traced(pid))
            yield recorder, path
        finally:
            recorder.kill()


def assert_ends_well(process):
    assert not is_traced(process.pid)
    assert (process.communicate()[0], process.returncode) == ("", 0)


may_attach = limits.needs(limits.ATTACHING)


@pytest.mark.exclusive
@pytest.mark.parametrize("trigger", [[], ["--trigger", "timer"]], ids=["default", "interruption"])
def test_a_static_program_has_its_regions_and_gains(trigger):
    recording = record(build(SHARES, "gcc", "-static"), 1.5, 0.02, "burn", threads=2, rate=500,
                       options=trigger, unprivileged=True)
    assert_shares(recording, 2)
    assert recording.json["processes"][0]["runtime"] == "libgomp"
    samples = sum(thread["samples"] for thread in recording.json["threads"])
    assert recording.json["audit"]["incomplete_stacks"] <= samples / 100
    lock = one(recording.json["locks"], kind="critical")
    assert (lock["line"], lock["acquisitions"]) == (line_of(SHARES, "// turns"), None)
    assert (lock["hold_s"], lock["hold_each_s"]) == (None, None)
    assert "timer_trigger" not in codes(recording)
    assert recording.function("main")["total_s"] >= 0.99 * recording.function("spend")["total_s"]
    assert recording.function("spend")["idle_blame_s"] > 0.2


@pytest.mark.exclusive
def test_a_built_in_runtime_behind_a_wrapper_with_a_wide_team():
    program = build(SHARES, "gcc", "-l:libgomp.a", "-Wl,--as-needed")
    assert_shares(record("env", program, 1.2, 0.03, "sleep", threads=16, env=ASLEEP), 16)


def record_teams(scenario, **options):
    return record(build(TEAMS, "gcc", "-static"), scenario, env=ASLEEP, **options)


def assert_team(recording, name, team_size, share_of_gain):
    region = recording.region(line=line_of(TEAMS, f"// {name}"))
    assert region["team_size"] == team_size
    assert region["elapsed_s"] == pytest.approx(recording.truth[name], rel=0.15)
    assert region["potential_gain_s"] / region["elapsed_s"] == pytest.approx(share_of_gain, abs=0.2)


@pytest.mark.exclusive
def test_teams_of_different_sizes():
    recording = record_teams("sizes")
    for name, team_size, share_of_gain in [("four", 4, 0), ("alone", 1, 0), ("first", 2, 0.5)]:
        assert_team(recording, name, team_size, share_of_gain)


@pytest.mark.exclusive
def test_each_opener_has_its_own_pool_and_may_outlive_the_first_thread():
    recording = record_teams("openers")
    assert_team(recording, "four", 4, 0)
    assert_team(recording, "pair", 2, 0.4)


@pytest.mark.exclusive
def test_a_nested_region_is_work_to_the_one_around_it():
    recording = record_teams("nested")
    assert_team(recording, "outer", 2, 0)
    assert len(recording.json["regions"]) == 1 and "nested_regions_sampled" in codes(recording)


def test_an_exec_starts_another_image_and_a_kill_ends_the_profile():
    recording = record_teams("exec", status=128 + signal.SIGKILL)
    assert [process["method"] for process in recording.json["processes"]] == ["sampled"] * 2
    assert not recording.json["complete"] and len(recording.json["regions"]) == 2
    assert codes(recording) & {"program_killed", "incomplete"} == {"program_killed"}


def test_a_static_program_under_a_script_is_found():
    program = build(SHARES, "gcc", "-static")
    recording = record("sh", "-c", f"{program} 0.6 0.02 sleep; true", threads=2, env=ASLEEP)
    assert one(recording.json["processes"], method="sampled")["command"].startswith(str(program))
    assert recording.region("lopsided")["elapsed_s"] > 0.05


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["symbols", "stripped"])
def test_a_static_program_that_ends_at_once_keeps_its_status(flags):
    recording = record_unharmed(build(SHARES, "gcc", "-static", *flags), status=2)
    assert recording.json["complete"]


def test_a_stripped_static_program_is_explained():
    recording = record(build(SHARES, "gcc", "-static", "-s"), 0.1, 0.005, "sleep", threads=2)
    assert "stripped_static_program" in codes(recording)
    assert recording.json["regions"] == []


@may_attach
@pytest.mark.exclusive
@pytest.mark.parametrize("threads, manner", [(2, "burn"), (6, "sleep")])
def test_attaching_gives_the_same_shares(cc, threads, manner):
    with running(build(SHARES, cc), 1.8, 0.015, manner, threads=threads, env=ASLEEP) as process:
        with attached(process.pid, "--rate", "500") as (recorder, path):
            output = process.communicate()[0]
            assert (process.returncode, recorder.wait()) == (0, 0)
    assert_shares(Recording(path, output), threads)


@may_attach
@pytest.mark.parametrize("manner, options", [
    ("plain", []), ("plain", ["--trigger", "timer"]), ("masked", [])])
def test_attaching_disturbs_nothing_and_finds_later_threads(manner, options):
    with running(build(BYSTANDER, openmp=False), manner) as process:
        with attached(process.pid, "--rate", "2000", *options) as (recorder, path):
            # An ignored signal, for the waiting thread itself. Another thread could take one that
            # is for the process, and the wait that it ended would then be beyond the tracer.
            assert ctypes.CDLL(None).tgkill(process.pid, process.pid, signal.SIGCHLD) == 0
            print("t", end="", file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
            time.sleep(0.2)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0
        assert_ends_well(process)
    recording = Recording(path)
    assert recording.json["complete"] and len(recording.json["threads"]) == 3
    assert recording.function("latecomer")["total_s"] == pytest.approx(0.1, abs=0.03)
    assert recording.function("main")["blocked_s"] > 0.25


@may_attach
def test_duration_ends_an_attachment():
    with running(build(BYSTANDER, openmp=False)) as process:
        time.sleep(0.3)
        path = scratch_folder() / "brief.ompscope"
        ompscope("record", "-o", path, "--pid", process.pid, "--duration", 0.2)
        assert_ends_well(process)
    profile = Recording(path).json
    assert 0.1 < profile["elapsed_s"] < 2
    assert all(thread["cpu_s"] < thread["lifetime_s"] / 2 for thread in profile["threads"])


@may_attach
def test_a_killed_recorder_lets_go_and_its_spool_is_recovered():
    with running(build(BYSTANDER, openmp=False)) as process:
        with attached(process.pid) as (recorder, path):
            wait_until(lambda: "wait_briefly" in
                       ompscope("top", f"{path}.spool", status=None).stdout)
        wait_until(lambda: not is_traced(process.pid))
        assert_ends_well(process)
    ompscope("recover", f"{path}.spool")
    assert Recording(path).function("wait_briefly")["total_s"] > 0


@may_attach
def test_job_control_still_works():
    def runs():
        before = Path(f"/proc/{process.pid}/schedstat").read_text()
        time.sleep(0.1)
        return Path(f"/proc/{process.pid}/schedstat").read_text() != before
    with running(build(SHARES), 30, 0.001, "burn", threads=1) as process, attached(process.pid):
        process.stdin.close()
        wait_until(runs)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: not runs())
        process.send_signal(signal.SIGCONT)
        wait_until(runs)


def test_refusals_name_their_cause():
    def refusal(*options, status=125, **settings):
        folder = scratch_folder(unprivileged=True)
        stderr = ompscope("record", *options, status=status, cwd=folder, **settings).stderr
        assert not list(folder.iterdir())
        return " ".join(stderr.split())
    assert "there is no process" in refusal("--pid", 2 ** 31 - 1)
    assert "not both" in refusal("--pid", 1, "true", status=2)
    assert "--span needs the agent" in refusal("--pid", 1, "--span", status=2)
    with running(build(BYSTANDER, openmp=False)) as process:
        thread = max(map(int, set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}))
        assert f"--pid {process.pid}" in refusal("--pid", thread)
        if os.geteuid() == 0 or limits.lacks(limits.ATTACHING):
            assert "no permission" in refusal("--pid", process.pid, unprivileged=True)
        if not limits.lacks(limits.ATTACHING):
            with attached(process.pid):
                assert "already being traced" in refusal("--pid", process.pid)


def record_with_map(tmp_path, text, **options):
    path = tmp_path / "runtime.map"
    path.write_bytes(text)
    return record(build(TINY, openmp=False), options=["--runtime-map", path], **options)


def assert_tiny_states(recording):
    truth, threads = recording.truth, recording.json["threads"]
    near = {"abs": 0.05 * recording.json["elapsed_s"]}
    assert len(threads) == 3
    for number, thread in enumerate(threads):
        serial, worked, queued = truth["serial"], truth["worked"][number], truth["queued"][number]
        assert thread["time"]["work"] == pytest.approx(worked + serial * (number == 0), **near)
        assert thread["time"]["idle"] == pytest.approx(serial * (number > 0), **near)
        assert thread["time"]["lock"] == pytest.approx(queued, **near)
        assert thread["time"]["imbalance"] == pytest.approx(truth["parallel"] - worked - queued,
                                                            **near)


@pytest.mark.exclusive
@nine_in_ten()
def test_a_runtime_map_gives_states_and_regions(tmp_path):
    recording = record_with_map(tmp_path, TINY_MAP.read_bytes())
    assert_tiny_states(recording)
    region = recording.region("uneven_job")
    assert region["team_size"] == 3
    assert region["elapsed_s"] == pytest.approx(recording.truth["parallel"], rel=0.07)


@pytest.mark.exclusive
@nine_in_ten()
def test_a_map_from_windows_with_states_alone(tmp_path):
    text = b"\xef\xbb\xbfIdle\ttiny_await_job\r\n\r\n IMBALANCE tiny_bar* # join\r\nlock tiny_lock"
    assert_tiny_states(record_with_map(tmp_path, text))


@nine_in_ten()
def test_libraries_that_share_addresses_are_told_apart():
    plugins = [build("names_plugins.c", "gcc", "-shared", "-fPIC", f"-DPLUGIN={name}", openmp=False,
                     name=f"lib{name}.so") for name in ("one", "two")]
    recording = record(build("names_plugins.c", "gcc", "-ldl", openmp=False), *plugins,
                       options=["--runtime-map", TINY_MAP], rate=500)
    assert recording.truth["same_address"]
    for name in "one", "two":
        assert recording.function(name)["total_s"] == pytest.approx(0.1, abs=0.04)


def test_a_map_that_matches_nothing_is_reported(tmp_path):
    (tmp_path / "map").write_text("idle no_such_function\n")
    recording = record(build(SHARES), options=["--runtime-map", tmp_path / "map"], status=2)
    assert "runtime_map_unused" in codes(recording)


@pytest.mark.parametrize("text, complaint", [
    (b"idle a\n\nwaiting b\n", 'line 3: "waiting" is no state'),
    (b"idle\n", "line 1: \"idle\" needs a function's name"),
    (b"# two\nlock a b\n", 'line 2: "b" is one word too many'),
    (b'lock "a"\n', "line 1: the pattern"),
    (b"idle a\rlock b\r", "line 1 has a carriage return"),
    ("idle a\n".encode("utf-16"), "save the file as UTF-8"),
    (b"\n# nothing\n", "no line of the form"),
])
def test_a_bad_map_is_refused_before_the_run(tmp_path, text, complaint):
    recording = record_with_map(tmp_path, text, status=2)
    assert complaint in " ".join(recording.stderr.split())
    assert recording.stdout == "" and not recording.path.exists()
