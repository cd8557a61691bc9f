"""Getting the agent into programs as they really come, and saying so where that fails."""

import os
import shutil

import pytest

import limits
from support import (OMPSCOPE, PROGRAMS, Recording, build, ompscope, one, record, record_unharmed,
                     run, scratch_folder)

SMALL = "recorder/small.c"
LEAVERS = "recorder/leavers.c"


def warning_codes(recording):
    return [row["code"] for row in recording.rows("query", "SELECT code FROM warnings")]


def runtime_library(name):
    return run(["gcc", f"-print-file-name={name}"]).stdout.strip()


def test_a_wrapper_script_yields_one_profile_led_by_the_real_program(tmp_path):
    small = build(SMALL)
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/bash\nexport HERE=$(dirname $0 | tr a b)\n{small} 4\nexit $?\n")
    script.chmod(0o755)
    recording = record_unharmed(script, status=4)
    tree = recording.rows("query", "SELECT process_id, parent_id, executable FROM processes")
    assert {"bash", "dirname", "tr", "small"} == {os.path.basename(row["executable"])
                                                  for row in tree}
    assert [row["process_id"] for row in tree if row["parent_id"] == ""] == [0]
    assert recording.region("step")["instances"] == 5 and recording.json["complete"]
    assert "libgomp" in recording.view("summary").splitlines()[0]


def test_exec_ends_one_image_and_starts_the_next():
    recording = record("env", "env", build(SMALL))
    images = recording.rows("query", "SELECT * FROM processes ORDER BY began_s")
    assert len(images) == 3 and len({image["pid"] for image in images}) == 1
    for earlier, later in zip(images, images[1:]):
        assert later["parent_id"] == earlier["process_id"]
        assert earlier["complete"] and earlier["ended_s"] <= later["began_s"]


def test_more_processes_than_windows_take_turns():
    three_windows = ["prlimit", f"--fsize={50 << 20}"]
    recording = record(build(LEAVERS, openmp=False), "take_turns", prefix=three_windows)
    assert len(recording.json["processes"]) == 6 and warning_codes(recording) == []


def test_processes_past_the_limit_run_and_are_counted():
    recording = record_unharmed("sh", "-c", "/bin/echo one; /bin/echo two; true",
                                prefix=["prlimit", f"--fsize={8 << 20}"])
    assert warning_codes(recording) == ["processes_missing"]
    assert "2 processes ran unprofiled: at most 1 " in recording.stderr


def in_new_pid_namespace():
    limits.require("pid namespaces")
    return limits.IN_PID_NAMESPACE


def test_ranks_with_equal_pids_keep_their_own_files(tmp_path):
    for rank in range(2):
        ompscope("record", "-o", tmp_path, build(SMALL), prefix=in_new_pid_namespace(),
                 env={"PMI_RANK": rank, "PMI_SIZE": 2, "PMI_JOBID": 5})
    first, second = (Recording(tmp_path).region("step", rank=rank) for rank in range(2))
    assert first["pid"] == second["pid"] and first["instances"] == second["instances"] == 5


def test_a_limit_on_address_space():
    recording = record_unharmed(build(SMALL), prefix=["prlimit", f"--as={512 << 20}"])
    assert recording.region("step")["instances"] == 5


def test_a_process_that_outlives_the_program_runs_on(tmp_path):
    born, go, done = (tmp_path / name for name in ("born", "go", "done"))
    for fifo in (born, go, done):
        os.mkfifo(fifo)
    child = f"echo >{born}; read line <{go}; {build(SMALL)} >{done}"
    script = f"({child}) >/dev/null 2>&1 & read line <{born}"
    recording = record("sh", "-c", script)
    go.write_text("\n")
    assert done.read_text() == '{"total": 10}\n'
    assert warning_codes(recording) == ["still_running"]


def test_a_child_that_detaches_as_the_program_ends_is_reported(tmp_path):
    os.mkfifo(tmp_path / "go")
    recording = record(build(LEAVERS, openmp=False), "detach", tmp_path / "go")
    (tmp_path / "go").write_text("")
    assert warning_codes(recording) == ["still_running"]


def test_a_child_that_skips_its_exit_handlers_ends_when_it_did():
    recording = record(build(LEAVERS, openmp=False), "quit")
    child, = recording.rows("query", "SELECT complete, lifetime_s, cpu_s FROM processes JOIN "
                            "threads USING (process_id) WHERE parent_id IS NOT NULL")
    assert child["lifetime_s"] == pytest.approx(recording.truth["child"], abs=0.15)
    assert child["cpu_s"] < 0.15 and child["complete"]
    assert warning_codes(recording) == []


@pytest.mark.parametrize("trigger", ["perf", "timer"])
def test_threads_killed_before_any_reading_ran_as_their_samples_say(trigger):
    recording = record(build(LEAVERS, openmp=False), "killed_unseen", rate=1000,
                       options=["--trigger", trigger])
    sleeper, worker, _ = recording.rows(
        "query", "SELECT lifetime_s, cpu_s FROM threads WHERE process_id = 1 ORDER BY began_s")
    assert sleeper["cpu_s"] < sleeper["lifetime_s"] / 2
    assert worker["cpu_s"] > 0.03


def test_the_users_preloads_stay_and_a_preloaded_runtime_is_followed():
    libraries = f"{runtime_library('libgomp.so.1')} {runtime_library('libm.so.6')}"
    script = f'echo "$LD_PRELOAD"; exec {build(SMALL)}'
    recording = record("sh", "-c", script, env={"LD_PRELOAD": libraries})
    assert recording.stdout.splitlines()[0].split(":")[1:] == libraries.split()
    assert recording.region("step")["instances"] == 5


@pytest.mark.parametrize("way", ["linked", "wrapped", "preloaded"])
def test_address_sanitizer(way):
    program = build(SMALL, "gcc", *["-fsanitize=address"] * (way != "preloaded"))
    command = ["env", program] if way == "wrapped" else [program]
    preload = runtime_library("libasan.so") if way == "preloaded" else None
    recording = record_unharmed(*command,
                                env={"ASAN_OPTIONS": "detect_leaks=0", "LD_PRELOAD": preload})
    assert recording.region("step")["instances"] == 5


def test_a_recorder_inside_a_recording_gets_its_own_program(tmp_path):
    inner = tmp_path / "inner.ompscope"
    outer = record(OMPSCOPE, "record", "-q", "-o", inner, build(SMALL))
    assert outer.json["regions"] == []
    assert "step" in ompscope("regions", inner).stdout


def assert_runs_without_profile(result, folder, reason):
    assert len(result.stderr.splitlines()) == 1
    assert "no profile" in result.stderr and reason in result.stderr
    assert not list(folder.glob("*.ompscope*"))


@limits.needs("root")
def test_a_setuid_program_runs_as_usual():
    folder = scratch_folder(unprivileged=True)
    program = shutil.copy(build(SMALL), folder)
    os.chown(program, 65533, 65533)
    os.chmod(program, 0o4755)
    result = ompscope("record", program, "5", cwd=folder, unprivileged=True, status=5)
    assert result.stdout == '{"total": 10}\n'
    assert_runs_without_profile(result, folder, "setuid")


@limits.needs("root")
def test_a_scripts_setuid_bit_is_no_obstacle(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text("#!/bin/sh\n")
    os.chown(script, 65533, 65533)
    script.chmod(0o4755)
    assert "setuid" not in ompscope("doctor", "./job.sh", cwd=tmp_path).stdout


@limits.needs("a kernel that runs 32-bit x86 programs")
def test_a_32_bit_program_runs_as_usual(tmp_path):
    source = tmp_path / "exit.s"
    source.write_text(".globl _start\n_start: mov $1, %eax\nmov $6, %ebx\nint $0x80\n")
    run(["gcc", "-m32", "-nostdlib", "-static", source, "-o", tmp_path / "old"])
    assert_runs_without_profile(ompscope("record", "./old", cwd=tmp_path, status=6), tmp_path,
                                "32-bit")


def test_a_tiny_file_size_limit_leaves_the_program_alone(tmp_path):
    result = ompscope("record", build(SMALL), "5", cwd=tmp_path, status=5,
                      prefix=["prlimit", "--fsize=4096"])
    assert result.stdout == '{"total": 10}\n'
    assert_runs_without_profile(result, tmp_path, "ulimit -f")


def test_a_program_started_with_an_empty_environment_is_missed_aloud():
    recording = record("env", "-i", "OMP_NUM_THREADS=1", build("recorder/scheduler.c"), 0.3, 0)
    assert warning_codes(recording) == ["unrecorded_time"]
    replaced, = recording.rows("query", "SELECT p.complete, elapsed_s - ended_s AS early_s "
                               "FROM processes p JOIN runs")
    assert replaced["complete"] and replaced["early_s"] > 0.3


def test_an_unknown_entry_point_is_named():
    library = build("recorder/future.c", "gcc", "-DLIBRARY", "-shared", "-fPIC", name="future.so")
    recording = record(build("recorder/future.c", "gcc", library))
    assert warning_codes(recording) == ["unknown_entry_point"]
    assert "GOMP_construct_of_the_future" in recording.stderr


def test_a_plain_run_draws_no_warning(cc):
    assert warning_codes(record(build(SMALL, cc))) == []


def test_ompt_turned_off():
    recording = record_unharmed(build(SMALL, "clang"), rate=1000, env={"OMP_TOOL": "disabled"})
    assert warning_codes(recording) == ["ompt_disabled"] and "OMP_TOOL" in recording.stderr
    assert recording.function("step")["self_s"] > 0


def test_another_tool_holds_ompt():
    program = build(SMALL, "clang", PROGRAMS / "recorder" / "own_tool.c", "-rdynamic")
    assert warning_codes(record_unharmed(program)) == ["no_ompt"]


def test_a_runtime_linked_into_a_child_is_named():
    program = build(SMALL, "gcc", runtime_library("libgomp.a"), "-Wl,--as-needed")
    recording = record_unharmed("sh", "-c", f"{program}; true")
    assert warning_codes(recording) == ["static_runtime"]
    assert one(recording.json["processes"], command=str(program))["method"] == "none"
