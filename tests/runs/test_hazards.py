"""A program prints the same and ends the same when it is recorded, and is still sampled."""

import os
import platform
import shutil

import pytest

import limits
from mpi_launchers import LIBRARIES, launch, tool
from support import PROGRAMS, build, one, record, record_unharmed, run, scratch_folder

SAMPLED = {
    "signals": ["sleeps", "own_profiling_timer", "resets_all", "catches_all", "own_handler",
                "own_signal_waits", "blocks_all", "blocks_unseen", "masks_in_handler",
                "opens_unseen", "replaces_unseen", "handles_faults"],
    "threads": ["small_stack", "tiny_signal_stack", "coroutine", "main_exits_first",
                "cancellation", "work_in_destructor", "many_at_once", "creation_fails",
                "must_be_alone"],
    "processes": ["vforks", "spawns", "execs", "closes_all", "replaces_descriptors",
                  "forks_slowly", "takes_every_descriptor"],
    "large_tls": ["smallest_stack"],
    "libc_state": ["keeps_errors", "leaves_heap_alone", "traps_floating_point",
                   "leaves_runtime_alone", "locks_memory", "wrong_unwind_data"],
    "openmp_state": ["hooks_keep_errors", "hooks_raise_no_exception"],
    "allocator": ["allocates_early"],
}
WITH_OPENMP = {"processes", "clones", "openmp_state", "allocator"}


@pytest.fixture(params=["perf", "timer"])
def unharmed(request):
    def compare(program, *arguments, options=(), **others):
        return record_unharmed(program, *arguments, rate=2000,
                               options=["--trigger", request.param, *options], **others)
    return compare


def hazard(name, *flags, compiler="gcc"):
    """Binds at start-up, since the lazy resolver needs more stack than some scenarios leave."""
    return build(f"hazards/{name}.c", compiler, "-Wl,-z,now", "-Wno-deprecated-declarations",
                 *flags, "-ldl", openmp=name in WITH_OPENMP)


def library(source, name, *flags):
    return build(f"hazards/{source}.c", "gcc", "-shared", "-fPIC", *flags, openmp=False, name=name)


def plugins():
    return [library("plugin", f"{work}.so", f"-DWORK={work}") for work in ("first", "other")]


def assert_sampled(recording, function="busy"):
    """Each of these functions computes for 25 ms a call at the very least."""
    assert recording.function(function)["total_s"] > 0.015


def sampled_in(recording, function):
    """The threads that have CPU samples in the function, each with its process."""
    return recording.rows(
        "query", "SELECT DISTINCT thread_id, process_id FROM samples JOIN threads USING "
        f"(thread_id) WHERE function = '{function}' AND kind != 'blocked'")


def processes_sampled_in(recording, function):
    return sorted(thread["process_id"] for thread in sampled_in(recording, function))


def warning_codes(recording):
    return [row["code"] for row in recording.rows("query", "SELECT code FROM warnings")]


@pytest.mark.parametrize("program, scenario", [(program, scenario) for program in SAMPLED
                                               for scenario in SAMPLED[program]])
def test_scenario_under_both_triggers(program, scenario):
    by_perf = record_unharmed(hazard(program), scenario, rate=2000)
    by_timer = record(hazard(program), scenario, rate=2000, options=["--trigger", "timer"])
    assert by_timer.stdout == by_perf.stdout
    assert_sampled(by_perf)
    assert_sampled(by_timer)


def test_a_handler_replaced_behind_the_agents_back_is_reported(unharmed):
    warnings = unharmed(hazard("signals"), "replaces_unseen").json["audit"]["warnings"]
    assert "sampling signal" in str(warnings)


def test_the_signal_is_left_to_gos_runtime(unharmed):
    recording = unharmed(hazard("signals", PROGRAMS / "hazards" / "go_note.c"), "catches_all")
    assert not sampled_in(recording, "busy")
    assert "sampling signal" in str(recording.json["audit"]["warnings"])


def test_an_old_kernel_gets_no_signal_in_system_calls(unharmed):
    recording = unharmed(hazard("signals"), "sleeps",
                         prefix=["setarch", platform.machine(), "--uname-2.6"])
    assert_sampled(recording)
    assert "kernel cannot sample" in recording.view("audit")


def test_a_program_built_for_gprof_still_writes_its_own_profile(unharmed):
    program, folder = hazard("threads", "-pg"), scratch_folder()
    recording = unharmed(program, "must_be_alone", cwd=folder, env={"GMON_OUT_PREFIX": "gmon"})
    assert_sampled(recording)
    written = folder / f"gmon.{recording.json['processes'][0]['pid']}"
    flat = run(["gprof", "-b", "-p", program, written]).stdout
    busy, = (line.split() for line in flat.splitlines() if line.endswith(" busy"))
    assert float(busy[2]) > 0


def test_a_thread_that_can_get_no_timer_is_reported():
    recording = record_unharmed(hazard("threads"), "must_be_alone", options=["--trigger", "timer"],
                                prefix=["prlimit", "--sigpending=0"])
    assert warning_codes(recording) == ["no_trigger"]


@pytest.mark.parametrize("scenario, in_child, busy", [
    ("forks", [1], [0, 0]), ("forks_without_handlers", [1], [0, 0]), ("execs_recorded", [0], [1])])
def test_each_image_has_its_own_samples(unharmed, scenario, in_child, busy):
    recording = unharmed(hazard("processes"), scenario)
    assert len(recording.json["processes"]) == 2
    assert processes_sampled_in(recording, "in_child") == in_child
    assert processes_sampled_in(recording, "busy") == busy


def test_a_child_forked_inside_a_region_goes_on(unharmed):
    recording = unharmed(hazard("processes"), "forks_in_region")
    assert processes_sampled_in(recording, "busy") == [0, 0, 1, 1]


def test_a_child_of_a_program_with_a_team_has_regions_of_its_own(unharmed):
    recording = unharmed(hazard("processes", compiler="clang"), "forks_between_regions")
    assert processes_sampled_in(recording, "in_child") == [1, 1]
    regions = recording.json["regions"]
    assert [(region["instances"], region["team_size"]) for region in regions] == [(1, 2)] * 2
    assert regions[0]["pid"] != regions[1]["pid"]


def test_a_runtime_that_is_paused_and_restarts(unharmed, cc):
    region, = unharmed(hazard("processes", compiler=cc), "restarts_runtime").json["regions"]
    assert (region["instances"], region["team_size"]) == (3, 2)


def acquisitions_by_process(recording):
    rows = recording.rows("query", "SELECT sum(acquisitions) AS n FROM locks JOIN processes "
                          "USING (pid) GROUP BY process_id ORDER BY process_id")
    return [row["n"] for row in rows]


@pytest.mark.parametrize("way", ["by_fork_call", "by_clone_call", "by_clone3_call"])
def test_a_child_made_with_syscall_has_a_ledger_of_its_own(unharmed, way):
    recording = unharmed(hazard("clones"), way)
    assert acquisitions_by_process(recording) == [7, 100]
    assert processes_sampled_in(recording, "busy") == [1]
    assert warning_codes(recording) == []


@pytest.mark.parametrize("way", ["by_clone_function", "sharing_files"])
def test_a_child_that_cannot_be_followed_stays_out_of_its_parents_ledger(unharmed, way):
    recording = unharmed(hazard("clones"), way)
    assert acquisitions_by_process(recording) == [7]
    assert recording.region("takes_mutex")["instances"] == 1
    assert warning_codes(recording) == ["cloned_child"]


def test_a_child_that_no_wrapper_sees_is_reported(unharmed):
    recording = unharmed(hazard("clones"), "by_instruction")
    assert len(recording.json["threads"]) == 1
    assert warning_codes(recording) == ["unseen_child"]


@limits.needs("root")
def test_a_child_of_another_user_is_missed_for_that_reason(unharmed):
    recording = unharmed(hazard("processes"), "forks_as_another_user")
    warning, = recording.rows("query", "SELECT message FROM warnings")
    assert "1 process ran unprofiled: after a change of user" in warning["message"]


@pytest.mark.parametrize("flags", [(), ("-Wl,-z,lazy,-z,norelro",), ("-fPIC", "-no-pie")])
def test_a_weak_reference_finds_no_library_that_is_not_there(flags):
    recording = record_unharmed(hazard("probes", *flags), "by_weak_reference")
    assert recording.stdout.count("= 0") == 5


def test_a_weak_reference_to_a_library_that_is_there_stays():
    program = hazard("probes", "-Wl,--no-as-needed", "-lgomp")
    assert "GOMP_parallel != NULL = 1" in record_unharmed(program, "by_weak_reference").stdout


@pytest.mark.parametrize("runtime, printed", [((), "-1 -1"), (("-lgomp",), "-1 1")])
def test_a_library_constructor_finds_only_what_is_there(runtime, printed, tmp_path):
    probing = library("probing_library", "libprobing.so", "-DLIBRARY")
    program = hazard("probing_library", probing, "-Wl,--no-as-needed", *runtime)
    recording = record_unharmed(program, shutil.copy(probing, tmp_path / "late.so"))
    assert recording.stdout.splitlines() == [printed, printed]


def test_dlsym_finds_a_hook_only_once_its_library_is_there(unharmed):
    recording = unharmed(hazard("probes"), "by_dlsym")
    assert recording.stdout.count("found") == 3
    region, = recording.json["regions"]
    assert (region["instances"], region["team_size"]) == (1, 2)


def test_the_runtime_binds_threads_as_it_would_have(unharmed, cc):
    unharmed(hazard("openmp_state", compiler=cc), "binds_threads",
             env={"OMP_PLACES": "threads", "OMP_PROC_BIND": "spread"})


@pytest.mark.parametrize("mpi, trigger", zip(LIBRARIES, ["perf", "timer"]))
def test_ranks_are_the_launchers_whatever_the_communicator(mpi, trigger, tmp_path):
    job = launch(mpi, 3, tmp_path, build("hazards/subcommunicators.c", tool(mpi, "mpicc")),
                 options=["-q", "--trigger", trigger])
    assert job.truth == {"0": [1, 8], "1": [0, 4], "2": [0, 8]}
    assert [job.region("solve", rank=rank)["instances"] for rank in range(3)] == [1, 2, 3]
    calls = job.rows("query", "SELECT rank, sum(count) AS n FROM ledger JOIN sites USING "
                     "(site_id, rank) WHERE label = 'MPI_Allreduce' GROUP BY rank ORDER BY rank")
    assert calls == [{"rank": rank, "n": 1} for rank in range(3)]


def test_counted_events_never_touch_the_programs_descriptors(unharmed):
    recording = unharmed(hazard("processes"), "takes_every_descriptor",
                         options=["--count", "page-faults"])
    assert "requested event" in str(recording.json["audit"]["warnings"])


def test_samples_land_in_malloc_dlopen_and_fork(unharmed):
    assert_sampled(unharmed(hazard("libc_state"), "hammers_libc", *plugins()))


def test_samples_land_in_exception_handling(unharmed, cxx):
    assert_sampled(unharmed(build("hazards/exceptions.cpp", cxx)), "thrower")


@pytest.mark.parametrize("loader", ["current", "old"])
def test_libraries_that_share_addresses_keep_their_names(unharmed, loader):
    env = {"LD_PRELOAD": library("old_loader", "old_loader.so") if loader == "old" else None}
    folder = scratch_folder()
    first, other = (shutil.copy(plugin, folder) for plugin in plugins())
    recording = unharmed(hazard("libc_state"), "reloads", "./first.so", other, first, env=env,
                         cwd=folder)
    assert one(recording.json["functions"], name="other")["module"].endswith("other.so")
    assert_sampled(recording, "other")
    assert len(sampled_in(recording, "first")) == 2


@pytest.mark.parametrize("runpath", ["{folder}", "$ORIGIN/../{folder.name}"])
def test_a_plugin_is_found_through_the_callers_runpath(unharmed, runpath):
    plugin = plugins()[0]
    program = hazard("libc_state",
                     "-Wl,--enable-new-dtags,-rpath," + runpath.format(folder=plugin.parent))
    assert_sampled(unharmed(program, "reloads", plugin.name), "first")


def test_wrappers_work_before_the_agent_is_ready(unharmed):
    early = library("early_library", "libearly.so")
    recording = unharmed(hazard("libc_state", "-Wl,--no-as-needed", early), "keeps_errors")
    assert_sampled(recording, "before_main")


def test_a_limited_address_space_stays_the_programs(unharmed):
    recording = unharmed(hazard("libc_state"), "fills_address_space",
                         prefix=["prlimit", f"--as={512 << 20}"])
    assert_sampled(recording)


def test_threads_past_the_locked_memory_limit_fall_back_on_the_timer():
    recording = record_unharmed(hazard("threads"), "many_at_once", unprivileged=True,
                                prefix=["prlimit", "--memlock=0"])
    assert len(recording.json["threads"]) == 602
    assert_sampled(recording)


def test_threads_past_the_limit_leave_the_program_its_mappings():
    recording = record(hazard("threads"), "thousands_at_once")
    assert recording.truth["mappings_per_thread"] < 2.5
    assert len(recording.json["threads"]) == 4201
    warnings = str(recording.json["audit"]["warnings"])
    assert "At most 4,096 threads" in warnings and "no timer" not in warnings


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitized_program(unharmed, sanitizer):
    # ThreadSanitizer cannot start where addresses are randomised widely.
    assert_sampled(unharmed(hazard("threads", f"-fsanitize={sanitizer}"), "work_in_destructor",
                            prefix=["setarch", platform.machine(), "-R"]))


def test_a_bash_script_leads_to_the_program(unharmed):
    script = f"x=$(echo one | tr o O); (echo $x); {os.fspath(hazard('processes'))} closes_all; true"
    assert_sampled(unharmed("bash", "-c", script))


def test_a_program_that_enters_a_sandbox():
    # Under a container's seccomp filter, a second one cannot be noticed.
    limits.require("no seccomp filter")
    assert_sampled(record(hazard("sandbox"), "computes_in_sandbox"))


def test_a_preloaded_wrapper_of_dlvsym():
    wrapper = library("wraps_dlvsym", "wraps_dlvsym.so", "-ldl")
    assert_sampled(record_unharmed(hazard("libc_state"), "keeps_errors", rate=2000,
                                   env={"LD_PRELOAD": wrapper}))
