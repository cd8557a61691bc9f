"""A program prints the same and ends the same when it is recorded, and is still sampled."""

import os
import platform
import shutil

import pytest

from support import PROGRAMS, build, one, record, record_unharmed, scratch_folder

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
}


@pytest.fixture(params=["perf", "timer"])
def unharmed(request):
    def run(program, *arguments, options=(), **others):
        return record_unharmed(program, *arguments, rate=2000,
                               options=["--trigger", request.param, *options], **others)
    return run


def hazard(name, *flags, compiler="gcc"):
    """Binds at start-up, since the lazy resolver needs more stack than some scenarios leave."""
    return build(f"hazards/{name}.c", compiler, "-Wl,-z,now", "-Wno-deprecated-declarations",
                 *flags, "-ldl", openmp=name == "processes")


def library(source, name, *flags):
    return build(f"hazards/{source}.c", "gcc", "-shared", "-fPIC", *flags, openmp=False, name=name)


def plugins():
    return [library("plugin", f"{work}.so", f"-DWORK={work}") for work in ("first", "other")]


def assert_sampled(recording, function="busy", times=1):
    """Each of these functions computes for 50 ms a call."""
    assert recording.function(function)["total_s"] > times * 0.025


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
    assert "busy" not in [function["name"] for function in recording.json["functions"]]
    assert "sampling signal" in str(recording.json["audit"]["warnings"])


def test_an_old_kernel_gets_no_signal_in_system_calls(unharmed):
    recording = unharmed(hazard("signals"), "sleeps",
                         prefix=["setarch", platform.machine(), "--uname-2.6"])
    assert_sampled(recording)
    assert "kernel cannot sample" in str(recording.json["audit"]["warnings"])


@pytest.mark.parametrize("scenario", ["forks", "forks_without_handlers", "execs_recorded"])
def test_each_image_has_its_own_samples(unharmed, scenario):
    recording = unharmed(hazard("processes"), scenario)
    assert len(recording.json["processes"]) == 2
    assert recording.function("in_child")["total_s"] == pytest.approx(0.05, abs=0.025)
    assert_sampled(recording)


def test_a_child_forked_inside_a_region_goes_on(unharmed):
    assert_sampled(unharmed(hazard("processes"), "forks_in_region"), times=4)


def test_a_child_of_a_program_with_a_team_has_regions_of_its_own(unharmed):
    recording = unharmed(hazard("processes", compiler="clang"), "forks_between_regions")
    assert_sampled(recording, "in_child", times=2)
    regions = recording.json["regions"]
    assert [(region["instances"], region["team_size"]) for region in regions] == [(1, 2)] * 2
    assert regions[0]["pid"] != regions[1]["pid"]


def test_a_runtime_that_is_paused_and_restarts(unharmed, cc):
    region, = unharmed(hazard("processes", compiler=cc), "restarts_runtime").json["regions"]
    assert (region["instances"], region["team_size"]) == (3, 2)


def test_a_cloned_child_stays_out_of_its_parents_ledger():
    recording = record_unharmed(hazard("processes"), "clones")
    assert [lock["acquisitions"] for lock in recording.json["locks"]] == [7]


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
    assert_sampled(recording, "first", times=2)


def test_a_plugin_is_found_through_the_callers_runpath(unharmed):
    plugin = plugins()[0]
    program = hazard("libc_state", f"-Wl,--enable-new-dtags,-rpath,{plugin.parent}")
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
