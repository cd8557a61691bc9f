"""Signals reach the program once, and no ending of program or recorder loses the run."""

import json
import os
import pty
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

import limits
from support import (OMPSCOPE, Recording, TIMEOUT_S, build, environment, ompscope,
                     record, run, scratch_folder)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S / 4
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


class Job:
    """A recorder in a process group of its own, as a shell makes one, around until_told.c."""

    def __init__(self, folder, prefix=(), **options):
        self.path = folder / "run.ompscope"
        self.spool = folder / "run.ompscope.spool"
        self.process = subprocess.Popen(
            [*prefix, OMPSCOPE, "record", "-q", "-o", self.path, build("recorder/until_told.c")],
            env=environment(env={"OMP_WAIT_POLICY": "passive"}), bufsize=0,
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "preexec_fn": os.setpgrp,
               **options})
        self.pid = self.ask()["pid"]

    def ask(self):
        self.process.stdin.write(b"?")
        return json.loads(self.process.stdout.readline())

    def copy_spool(self, path):
        """The job is stopped meanwhile, so that no block is half written."""
        os.killpg(self.process.pid, signal.SIGSTOP)
        wait_until(lambda: is_stopped(self.process.pid))
        path.write_bytes(self.spool.read_bytes())
        os.killpg(self.process.pid, signal.SIGCONT)
        return path

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(TIMEOUT_S) == 0
        return Recording(self.path)


@pytest.fixture
def start(tmp_path):
    jobs = []

    def start_job(**options):
        jobs.append(Job(tmp_path, **options))
        return jobs[-1]
    yield start_job
    for job in jobs:
        if job.process.poll() is None:
            os.killpg(job.process.pid, signal.SIGKILL)
        job.process.stdin.close()
        job.process.stdout.close()
        job.process.wait()


def assert_arrives_once(job, name):
    wait_until(lambda: job.ask()[name] > 0)
    time.sleep(0.2)
    assert job.ask()[name] == 1


def test_a_signal_reaches_the_program_once_however_it_is_sent(start):
    job = start()
    recorder = job.process.pid
    os.kill(recorder, signal.SIGTERM)
    assert_arrives_once(job, "SIGTERM")
    os.killpg(recorder, signal.SIGINT)
    assert_arrives_once(job, "SIGINT")
    children = Path(f"/proc/{recorder}/task/{recorder}/children").read_text().split()
    for pid in [recorder, *map(int, children)]:
        os.kill(pid, signal.SIGUSR1)
    assert_arrives_once(job, "SIGUSR1")
    assert job.finish().json["complete"]


def test_ctrl_c_at_a_terminal(start):
    keyboard, terminal = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))
    job = start(preexec_fn=take_terminal, pass_fds=[terminal])
    os.write(keyboard, b"\x03")
    assert_arrives_once(job, "SIGINT")
    assert job.finish().json["complete"]
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_job_control_stops_and_continues_both(start, send):
    job = start()
    send(job.process.pid, signal.SIGTSTP)
    wait_until(lambda: is_stopped(job.pid) and is_stopped(job.process.pid))
    send(job.process.pid, signal.SIGCONT)
    job.ask()
    assert job.finish().json["complete"]


def test_a_debugger_may_stop_the_program_alone(start):
    job = start()
    os.kill(job.pid, signal.SIGSTOP)
    wait_until(lambda: is_stopped(job.pid))
    os.kill(job.pid, signal.SIGCONT)
    assert job.finish().json["complete"]


def test_a_time_limit_leaves_a_partial_profile():
    # As `timeout` does: first its own child, which is the recorder, and then the whole group.
    recording = record("sh", "-c", "kill $PPID 0; sleep 30",
                       status=128 + signal.SIGTERM)
    assert not recording.json["complete"] and "Terminated" in recording.stderr


@pytest.mark.parametrize("way, status", [("exit", 3), ("_exit", 3), ("kill", 137), ("crash", 139)])
def test_an_ending_inside_a_region_keeps_everything(cc, way, status):
    recording = record(build("recorder/endings.c", cc), way, status=status)
    at_most_s = time.monotonic() - recording.truth["began_s"]
    assert recording.json["complete"] == (way == "exit")
    region = recording.region("work")
    assert region["instances"] == 11
    assert 0.99 * recording.truth["inside_s"] < region["elapsed_s"] < at_most_s
    for thread in recording.json["threads"]:
        assert sum(thread["time"].values()) == pytest.approx(thread["lifetime_s"], rel=1e-6)


@pytest.mark.parametrize("way", ["_exit", "_Exit", "quick_exit"])
def test_skipping_the_exit_handlers_after_the_last_region_is_an_ordinary_end(way):
    recording = record(build("recorder/endings.c"), "outside", way, status=3)
    assert recording.json["complete"] and recording.region("work")["instances"] == 10
    assert "cut short" not in recording.view("audit")


def instances_in(spool):
    """None are in a spool that is too young to be read."""
    result = ompscope("export", "json", spool, status=None)
    regions = json.loads(result.stdout)["regions"] if result.returncode == 0 else []
    return sum(region["instances"] for region in regions)


def test_a_killed_recorder_loses_under_a_second(start, tmp_path):
    shared_before = set(os.listdir("/dev/shm"))
    job = start()
    assert stat.S_IMODE(job.spool.stat().st_mode) == 0o600
    wait_until(lambda: instances_in(job.copy_spool(scratch_folder() / "copy.spool")) > 0)
    assert "still writing" in ompscope("recover", job.spool, status=1).stderr
    a_second_earlier = job.ask()["instances"]
    time.sleep(1)
    job.process.kill()
    job.process.wait()
    at_the_end = job.ask()["instances"]
    wait_until(lambda: job.ask()["instances"] > at_the_end + 20)
    assert not [name for name in set(os.listdir("/dev/shm")) - shared_before if "ompscope" in name]

    in_memory = Recording(job.spool).json
    ompscope("recover", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["run.ompscope"]
    recovered = Recording(job.path)
    assert recovered.json["regions"] == in_memory["regions"] and not recovered.json["complete"]
    assert a_second_earlier <= recovered.region("step")["instances"] <= at_the_end + 1


def test_a_compacted_spool_stays_locked_and_holds_the_whole_run(tmp_path):
    spool = tmp_path / "run.spool"
    script = f"{build('recorder/wanderer.c')}; read line"
    with subprocess.Popen([OMPSCOPE, "record", "-q", "--rate", "5000", "-o", tmp_path / "run",
                           "sh", "-c", script], env=environment(), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as recorder:
        wait_until(spool.exists)
        with spool.open() as first:
            truth = json.loads(recorder.stdout.readline())
            wait_until(lambda: os.fstat(first.fileno()).st_nlink == 0)
        assert stat.S_IMODE(spool.stat().st_mode) == 0o600
        assert "still writing" in ompscope("recover", spool, status=1).stderr
        # The last samples may reach the spool after the last counts, but before the process's end.
        ended = "SELECT count(*) FROM processes WHERE complete"
        wait_until(lambda: ompscope("query", "--format", "csv", ended, spool,
                                    status=None).stdout.split()[1:] == ["1"])
        assert instances_in(spool) == truth["instances"]
        ompscope("recover", spool, "-o", tmp_path / "so_far")
        recorder.stdin.close()
    assert sorted(os.listdir(tmp_path)) == ["run", "so_far"]
    recovered, whole = (Recording(tmp_path / name).function("work") for name in ("so_far", "run"))
    assert recovered["self_s"] == pytest.approx(whole["self_s"]) and whole["self_s"] > 0.2


def spoil_sync(fault):
    library = build("recorder/sync_faults.c", "gcc", "-shared", "-fPIC", openmp=False)
    return {"LD_PRELOAD": library, "SYNC_FAULT": fault}


def record_small(folder, *options, **run_options):
    return ompscope("record", "-q", *options, build("recorder/small.c"), 3, cwd=folder,
                    **{"status": 3, **run_options})


def kill_while_writing(folder, *options, env=None):
    record_small(folder, *options, env={**spoil_sync("kill"), **(env or {})},
                 status=-signal.SIGKILL)
    assert list(folder.rglob("*.part"))


def assert_profiles(folder, *names):
    assert sorted(os.listdir(folder)) == sorted(names)
    for name in names:
        assert Recording(folder / name).region("step")["instances"] == 5


@pytest.mark.parametrize("fault", ["file", "folder"])
def test_the_spool_stays_until_the_profile_is_synced(tmp_path, fault):
    result = record_small(tmp_path, env=spoil_sync(fault))
    assert "Input/output error; `ompscope recover small.ompscope.spool" in result.stderr
    ompscope("recover", "-f", cwd=tmp_path, env=spoil_sync(fault), status=1)
    ompscope("recover", "-f", cwd=tmp_path)
    assert_profiles(tmp_path, "small.ompscope")


@pytest.mark.parametrize("options, name", [([], "small.ompscope"), (["-o", "other"], "other")])
def test_recover_removes_a_half_written_profile(tmp_path, options, name):
    kill_while_writing(tmp_path)
    ompscope("recover", *options, cwd=tmp_path)
    assert_profiles(tmp_path, name)


def test_a_checkpoint_that_fails_costs_nothing(tmp_path):
    result = ompscope("record", "-q", "--rate", "5000", "-o", "run", build("recorder/wanderer.c"),
                      cwd=tmp_path, env=spoil_sync("file"), status=3)
    assert os.listdir(tmp_path) == ["run.spool"]
    truth = json.loads(result.stdout.splitlines()[0])
    assert instances_in(tmp_path / "run.spool") == truth["instances"]


@pytest.mark.parametrize("force", [[], ["-f"]])
def test_a_requeued_job_runs_and_keeps_the_killed_runs(tmp_path, force):
    options = [*force, "-o", "run.ompscope"]
    for _ in range(2):
        kill_while_writing(tmp_path, *options)
    assert "recover run.kept.2.ompscope.spool" in record_small(tmp_path, *options).stderr
    ompscope("recover", cwd=tmp_path)
    assert_profiles(tmp_path, "run.ompscope", "run.kept.ompscope", "run.kept.2.ompscope")


def test_an_empty_spool_is_not_kept(tmp_path):
    (tmp_path / "run.spool").touch()
    assert "recover" not in record_small(tmp_path, "-o", "run").stderr
    assert_profiles(tmp_path, "run")


def test_a_requeued_rank_runs_and_keeps_the_killed_run(tmp_path):
    rank = {"PMI_RANK": 0, "PMI_SIZE": 1, "SLURM_JOB_ID": 7}
    job = tmp_path / "job"
    kill_while_writing(tmp_path, "-f", "-o", job, env=rank)
    record_small(tmp_path, "-f", "-o", job, env=rank)
    newer, = job.glob("*.ompscope")
    ompscope("recover", job)
    older, = set(job.iterdir()) - {newer}
    assert_profiles(job, newer.name, older.name)
    assert Recording(job).json["processes"] == Recording(newer).json["processes"]


def test_force_leaves_a_live_recording_alone(start, tmp_path):
    job = start()
    result = ompscope("record", "-f", "-o", job.path, "touch", tmp_path / "ran", status=125)
    assert "still writing" in result.stderr and os.listdir(tmp_path) == [job.spool.name]
    assert job.finish().json["complete"]


def limited(which, kilobytes):
    return {"preexec_fn": lambda: resource.setrlimit(which, (kilobytes << 10, kilobytes << 10))}


def test_a_small_stack_limit_is_the_programs_alone(tmp_path):
    small_stack = limited(resource.RLIMIT_STACK, 64)
    script = f"ulimit -Ss; ulimit -Hs; {build('recorder/small.c')} 3"
    recording = record("sh", "-c", script, quiet=False, status=3, **small_stack)
    assert recording.stdout.split()[:2] == ["64", "64"]
    assert recording.region("step")["instances"] == 5
    kill_while_writing(tmp_path)
    ompscope("recover", cwd=tmp_path, **small_stack)
    for view in [["summary"], ["top"], ["annotate", "step"], ["export", "json"]]:
        assert "step" in ompscope(*view, cwd=tmp_path, **small_stack).stdout


def test_short_memory_sheds_detail_and_keeps_the_spool(tmp_path):
    little_memory = limited(resource.RLIMIT_DATA, 50000)
    # A checkpoint cannot be restored in less memory than it took. A folder in the place of its file
    # keeps any from being written, so that every sample is in the spool as a record.
    script = 'mkdir "$1"; "$0"; status=$?; rmdir "$1"; exit $status'
    recording = record("sh", "-c", script, build("recorder/wanderer.c"), "run.ompscope.tmp.part",
                       rate=5000, status=3, **little_memory)
    spool = recording.path.with_name("run.kept.ompscope.spool")
    assert f"recover {spool}" in recording.stderr
    ompscope("recover", spool, "-o", tmp_path / "short", **little_memory)
    # More memory must never fail where less succeeds, as it would if a mapped file just fitted.
    # Reading the symbols takes up to 13 MB, depending on the libraries that samples fell into.
    for kilobytes in range(20000, 13999, -400):
        ompscope("recover", spool, "-f", "-o", tmp_path / "least",
                 **limited(resource.RLIMIT_DATA, kilobytes))
    least = Recording(tmp_path / "least")
    assert "were dropped" in least.view("audit")
    assert least.region("main")["instances"] == recording.truth["instances"]
    ompscope("recover", spool, "-o", tmp_path / "whole")
    assert not spool.exists()
    whole = Recording(tmp_path / "whole")
    assert "memory_short" not in [problem["code"] for problem in whole.json["audit"]["problems"]]
    for shed in recording, Recording(tmp_path / "short"):
        assert shed.json["complete"] and "lack their callers" in shed.view("audit")
        assert shed.region("main")["instances"] == recording.truth["instances"]
        assert shed.function("work")["self_s"] == pytest.approx(whole.function("work")["self_s"])
        assert shed.function("work")["self_s"] > recording.truth["cpu_s"] / 4


def test_a_recorder_with_no_memory_left_waits_for_the_program(tmp_path):
    script = (f"{build('recorder/small.c')}; sleep 0.7; prlimit --pid $PPID --data=4096;"
              "for i in $(seq 300); do /bin/true; done; sleep 0.5; echo end >&2; exit 7")
    result = ompscope("record", "sh", "-c", script, cwd=tmp_path, status=7)
    assert result.stderr.startswith("end\nompscope: out of memory")
    assert "recover sh.ompscope.spool" in result.stderr
    ompscope("recover", cwd=tmp_path)
    assert_profiles(tmp_path, "sh.ompscope")


def test_a_stream_of_signals_does_not_hold_the_recording_up(start):
    job = start()

    def signal_and_measure():
        os.kill(job.process.pid, signal.SIGUSR1)
        return job.spool.stat().st_size
    for _ in range(2):
        size = signal_and_measure()
        wait_until(lambda: signal_and_measure() > size)
    assert job.ask()["SIGUSR1"] > 0


def test_a_torn_or_damaged_spool_gives_what_precedes_the_damage(start, tmp_path):
    job = start()
    earlier, later = tmp_path / "earlier", tmp_path / "later"
    wait_until(lambda: instances_in(job.copy_spool(earlier)) > 0)
    before_damage = instances_in(earlier)
    wait_until(lambda: instances_in(job.copy_spool(later)) > before_damage)
    job.finish()
    whole, at = later.read_bytes(), earlier.stat().st_size + 20
    instances = {}
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]
    for name, content in {"whole": whole, "torn": whole[:at], "flipped": flipped}.items():
        (tmp_path / f"{name}.spool").write_bytes(content)
        ompscope("recover", tmp_path / f"{name}.spool")
        instances[name] = Recording(tmp_path / name).region("step")["instances"]
        assert (tmp_path / f"{name}.spool").exists() == (name == "flipped")
    assert before_damage == instances["torn"] == instances["flipped"] < instances["whole"]


def test_recover_refuses_what_is_no_spool(tmp_path):
    assert "no spool" in ompscope("recover", cwd=tmp_path, status=1).stderr
    (tmp_path / "notes.spool").write_text("mine")
    assert "not a spool" in ompscope("recover", tmp_path / "notes.spool", status=1).stderr
    assert (tmp_path / "notes.spool").read_text() == "mine"


@pytest.mark.parametrize("seed", range(4))
def test_the_recorder_survives_an_overwritten_arena(seed):
    recording = record(build("recorder/scribbler.c"), seed, status=7,
                       env={"OMP_WAIT_POLICY": "passive"})
    assert recording.truth["ranges"] > 0
    if recording.path.exists():
        assert recording.rows("query", "SELECT exit_status FROM runs") == [{"exit_status": 7}]
    else:
        assert "no profile" in recording.stderr


@pytest.fixture
def on_small_disk(tmp_path):
    """Runs a script in a private file system of some size, and copies what it leaves."""
    def run_script(size, script):
        limits.require("mount namespaces")
        (tmp_path / "disk").mkdir()
        return run([*limits.IN_MOUNT_NAMESPACE, "sh", "-c",
                    f"mount -t tmpfs -o size={size} none disk && cd disk &&"
                    f" {script}; status=$?; rm -f filler; cp -r . ../left; exit $status"],
                   cwd=tmp_path, status=3)
    return run_script


def test_a_disk_that_fills_during_the_run(on_small_disk, tmp_path):
    small = build("recorder/small.c")
    program = f"cat /dev/zero >filler 2>/dev/null; for i in 1 2 3 4 5 6 7 8; do {small}; done"
    result = on_small_disk("2m", f"echo old >old.ompscope; TMPDIR={tmp_path} {OMPSCOPE} record"
                                 f" -f -o old.ompscope sh -c '{program}; exit 3'")
    assert (tmp_path / "left" / "old.ompscope").read_text() == "old\n"
    rescued, = tmp_path.glob("rescued-*")
    message, = result.stderr.splitlines()
    assert "full" in message and str(rescued) in message
    assert sum(region["instances"] for region in Recording(rescued).json["regions"]) == 40


def test_the_spool_leaves_the_disk_to_the_program(on_small_disk, tmp_path):
    program = f"{build('recorder/wanderer.c')}; head -c 1800000 /dev/zero >filler && rm filler"
    result = on_small_disk("2m", f"TMPDIR={tmp_path} {OMPSCOPE} record -q --rate 5000"
                                 f" sh -c '{program} && exit 3'")
    profile, = [*tmp_path.glob("rescued-*"), *tmp_path.glob("left/*.ompscope")]
    recording = Recording(profile, result.stdout)
    assert "a tenth of the disk" in recording.view("audit")
    assert recording.region("main")["instances"] == recording.truth["instances"]


def test_a_disk_with_no_room_for_any_profile_keeps_the_spool(on_small_disk, tmp_path):
    result = on_small_disk("32k", f"{OMPSCOPE} record -q {build('recorder/small.c')} 3")
    assert result.stdout == '{"total": 10}\n' and "ompscope recover" in result.stderr
    assert "cannot write small.ompscope: " in result.stderr
    ompscope("recover", tmp_path / "left")
    recovered = Recording(tmp_path / "left" / "small.ompscope")
    assert recovered.json["complete"] and recovered.region("step")["instances"] == 5


def test_a_run_whose_folder_is_removed_is_rescued(tmp_path):
    (tmp_path / "out").mkdir()
    result = ompscope("record", "-o", "out", "sh", "-c", f"rm -r out; {build('recorder/small.c')}",
                      cwd=tmp_path, env={"TMPDIR": tmp_path})
    rescued, = tmp_path.iterdir()
    assert str(rescued) in result.stderr and stat.S_IMODE(rescued.stat().st_mode) == 0o600
    assert Recording(rescued).region("step")["instances"] == 5
