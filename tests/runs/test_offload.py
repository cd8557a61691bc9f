"""Target constructs: on Clang 19's host devices, and on libgomp with a stand-in plug-in."""

import functools
import json
import re

import pytest
from pytest import approx

from limits import require
from support import (PROGRAMS, assert_between, build, line_of, llvm_19_flags, one, record, run)

SOURCE = "offload/mappings.c"
BYTES = 8 << 19
STEPS = 50
WHOLE = ("--compare-transfers",)
COUNTS = ("launches", "transfers_to_device", "bytes_to_device", "transfers_from_device",
          "bytes_from_device", "bytes_between_devices", "allocations")


def stand_in(*flags):
    plugin = build("offload/stand_in_plugin.c", "gcc", "-shared", "-fPIC", *flags, openmp=False,
                   name="libgomp-plugin-nvptx.so.1")
    return {"LD_LIBRARY_PATH": plugin.parent}


def program_for(runtime, *flags):
    """The program and its environment. A runtime after "gomp" is a flag for the plug-in."""
    if runtime == "llvm":
        require("a system that offers Clang 19")
        require("x86-64")
        return build(SOURCE, "clang-19", "-fopenmp-targets=x86_64-pc-linux-gnu", *llvm_19_flags(),
                     *flags), {}
    return (build(SOURCE, "gcc", PROGRAMS / "offload/stand_in_image.c", *flags),
            stand_in(*runtime.split()[1:]))


@functools.lru_cache(maxsize=None)
def recorded(runtime, scenario, options=(), flags=()):
    program, env = program_for(runtime, *flags)
    return record(program, scenario, options=options, env=env, threads=2)


def construct(recording, mark):
    return one(recording.json["offload"], line=line_of(SOURCE, f"// {mark}"))


def totals(recording):
    return {key: sum(row[key] for row in recording.json["offload"]) for key in COUNTS}


def advice(recording, kind="device_transfers"):
    return [row for row in recording.json["findings"] if row["id"] == kind]


def remedy_of(finding):
    """Without the blanks that the formatter puts before an array section."""
    return finding["remedy"].replace(" [", "[")


@pytest.fixture(scope="module", params=["llvm", "gomp"])
def runtime(request):
    return request.param


@pytest.mark.parametrize("plugin", ["gomp", "gomp -DDEFERS"])
def test_counts_and_bytes_are_those_that_the_plugin_saw(plugin):
    recording = recorded(plugin, "every_construct")
    assert totals(recording) == recording.truth["plugin"]
    assert [row["peak_bytes"] for row in recording.json["devices"]] == recording.truth["peak"]


def test_counts_and_bytes_are_those_that_llvm_logs():
    program, _ = program_for("llvm")
    recording = record(program, "every_construct", threads=2, env={"LIBOMPTARGET_INFO": 32})
    seen = totals(recording)
    for way, words in ("to", "host to device"), ("from", "device to host"):
        sizes = re.findall(f"Copying data from {words},.*? Size=(\\d+)", recording.stderr)
        assert (seen[f"transfers_{way}_device"], seen[f"bytes_{way}_device"]) == \
            (len(sizes), sum(map(int, sizes)))
    assert (seen["launches"], seen["allocations"]) == (7, 10)
    assert [row["peak_bytes"] for row in recording.json["devices"]] == [3 * BYTES, BYTES]


@pytest.mark.parametrize("flags, warnings", [([], []), (["-DOLD"], ["ompt_incomplete"])])
def test_the_users_ompt_tool_keeps_its_target_events(flags, warnings):
    program, _ = program_for("llvm")
    tool = build("compilers/target_tool.c", "clang-19", *llvm_19_flags(), "-shared", "-fPIC",
                 *flags, name="tool.so", openmp=False)
    recording = record(program, "every_construct", threads=2, env={"OMP_TOOL_LIBRARIES": tool})
    assert recording.truth["tools_launches"] == 7
    assert [row["code"] for row in recording.rows("query", "SELECT code FROM warnings")] == warnings
    assert warnings or totals(recording) == totals(recorded("llvm", "every_construct"))


@pytest.mark.parametrize("runtime", ["llvm", "gomp", "gomp -DDEFERS"])
@pytest.mark.parametrize("mark, directive, launches, device, variables", [
    ("plain", "target", 1, 0, {"in": (1, 0), "out": (0, 1)}),
    ("data", "target data", 0, 0, {"in": (1, 0), "kept": (0.5, 0), "out": (0, 1)}),
    ("present", "target", 3, 0, {}),
    ("update", "target update", 0, 0, {"out": (0, 0.25)}),
    ("enter", "target enter data", 0, 0, {"kept": (1, 0)}),
    ("deferred", "target", 1, 0, {"in": (1, 1)}),
    ("second deferred", "target", 1, 0, {"table": (1, 0)}),
    ("exit", "target exit data", 0, 0, {"kept": (0, 1)}),
    ("other device", "target", 1, 1, {"table": (1, 0)}),
    ("routine sends", "omp_target_memcpy", 0, 0, {None: (1, 0)}),
    ("routine fetches", "omp_target_memcpy", 0, 0, {None: (0, 1)}),
])
def test_each_construct_has_its_line_and_its_variables(runtime, mark, directive, launches, device,
                                                       variables):
    row = construct(recorded(runtime, "every_construct"), mark)
    assert (row["function"], row["construct"], row["launches"], row["device"], row["nowait"]) == \
        ("every_construct", directive, launches, device, "deferred" in mark)
    # libgomp also sends a few bytes of arguments with each launch.
    assert {each["variable"]: (each["bytes_to_device"] / BYTES, each["bytes_from_device"] / BYTES)
            for each in row["variables"]
            if each["bytes_to_device"] + each["bytes_from_device"] > 1000} == variables


def test_the_views_agree(runtime):
    recording = recorded(runtime, "every_construct")
    keys = ("line", "device", "launches", "bytes_to_device", "bytes_from_device", "allocations")

    def figures(rows):
        return sorted([row[key] for key in keys] for row in rows)
    assert figures(recording.rows("offload")) == figures(recording.json["offload"]) == \
        figures(recording.rows("query", "SELECT * FROM offload"))
    text = recording.view("offload")
    assert "host's view" in text and "peak memory" in text and "target nowait" in text
    assert "7 kernels" in recording.view("summary")


@pytest.mark.parametrize("runtime", ["llvm", "gomp -DDEFERS", "gomp -DENQUEUES"])
def test_waiting_for_a_kernel_is_timed_and_is_a_state(runtime):
    recording = recorded(runtime, "timed")
    truth, row = recording.truth, construct(recording, "sleeps")
    # Where a fetch hides the wait, it keeps twice the time that it should need.
    assert_between(row["kernel_s"], truth["kernel_s"][0] - row["transfer_s"], truth["construct_s"],
                   0.002)
    assert row["transfer_s"] < truth["construct_s"] - 0.1
    assert_between(construct(recording, "rests deferred")["kernel_s"], truth["kernel_s"][1],
                   truth["deferred_construct_s"], 0.002)
    first = recording.json["threads"][0]
    assert first["time"]["device"] >= truth["kernel_s"][0]
    assert recording.json["device_s"] == approx(first["time"]["device"])
    pop = recording.json["pop"]
    assert pop["device_offload_efficiency"] == approx(1 - recording.json["device_loss"], abs=1e-5)
    assert pop["parallel_efficiency"] == \
        approx(pop["device_offload_efficiency"] * pop["omp_parallel_efficiency"], abs=1e-5)
    assert sum(first["time"].values()) == approx(first["lifetime_s"], abs=1e-6)
    assert not advice(recording, "serial") and not advice(recording)


def test_a_device_is_a_track(runtime):
    recording = recorded(runtime, "timed")
    kernel_s = sum(row["kernel_s"] for row in recording.json["offload"])
    rows = recording.rows("query", "SELECT * FROM device_timeline WHERE operation = 'launch'")
    assert sum(row["to_s"] - row["from_s"] for row in rows) == approx(kernel_s, abs=0.01)
    assert one(recording.rows("query", "SELECT * FROM tracks"), kind="device")["name"] == "device 0"
    events = json.loads(recording.view("export", "perfetto"))["traceEvents"]
    track = one([event for event in events if event.get("args") == {"name": "device 0"}])
    assert sum(event["dur"] for event in events if event["tid"] == track["tid"]
               and event["name"] == "launch") == approx(1e6 * kernel_s, abs=1e4)
    half = rows[0]["from_s"] + 0.075
    narrowed = one(recording.export("--to", half)["offload"], line=line_of(SOURCE, "// sleeps"))
    assert 0.03 < narrowed["kernel_s"] < construct(recording, "sleeps")["kernel_s"] - 0.03


def test_waste_is_found_with_the_clause_that_mends_it(runtime):
    recording = recorded(runtime, "wasteful", WHOLE)
    row = construct(recording, "CAUSE wasteful")
    assert {each["variable"]: each["unchanged_bytes"] for each in row["variables"]
            if each["variable"]} == {"in": (STEPS - 1) * BYTES, "sum": (STEPS - 1) * BYTES}
    finding, = advice(recording)
    assert (finding["line"], finding["basis"]) == (row["line"], "estimate")
    assert not finding["rewritten"]
    assert remedy_of(finding).startswith(
        "Put `#pragma omp target data map(to: in[0:N]) map(tofrom: sum[0:N])` around the loop at "
        f"line {line_of(SOURCE, '// the steps')}.")
    assert "--compare-transfers" not in finding["remedy"]
    # Time without a CPU is no gain, and two of the 150 copies are needed.
    least_s = row["transfer_s"] - recording.json["threads"][0]["preempted_s"]
    assert 0.6 * least_s < finding["gain_s"] < row["transfer_s"] + row["allocation_s"]
    fixed = recorded(runtime, "wasteful", flags=("-DFIXED",))
    assert fixed.truth["result"] == recording.truth["result"] and not advice(fixed)


@pytest.mark.parametrize("scenario", ["two_functions", "swapped"])
def test_results_come_back_wherever_they_were_fetched(runtime, scenario):
    finding, = advice(recorded(runtime, scenario))
    assert finding["cause"] == "round_trip" and "host changes" not in finding["remedy"]
    clauses = re.search(r"target data (.*?)`", remedy_of(finding))[1]
    assert clauses in ("map(tofrom: last[0:N], next[0:N])", "map(tofrom: next[0:N], last[0:N])")


def test_even_the_summary_says_to_fetch_what_the_host_changes(runtime):
    summary = " ".join(recorded(runtime, "with_boundary", WHOLE).view("summary").split())
    assert "target update to(field" in summary and "target update from(field" in summary


def test_fetched_memory_may_be_freed_before_the_call_ends():
    assert recorded("gomp -DDEFERS", "freed_meanwhile").truth["result"] == 1


def test_by_default_the_finding_names_the_option(runtime):
    recording = recorded(runtime, "wasteful")
    finding, = advice(recording)
    assert finding["basis"] == "bound" and "--compare-transfers" in finding["remedy"]
    assert not advice(recording, "serial") and not advice(recording, "kernel_time")
    assert not [row for row in recording.json["functions"] if "libomptarget" in row["name"]]


@pytest.mark.parametrize("scenario, options", [("changed_in_part", ()), ("changed_in_part", WHOLE),
                                               ("scratch", ()), ("reset", ())])
def test_needed_transfers_draw_no_finding(runtime, scenario, options):
    recording = recorded(runtime, scenario, options)
    assert totals(recording)["bytes_to_device"] >= 6 * STEPS * BYTES
    assert not [row for row in advice(recording) if row["cause"] != "small_kernels"]


@pytest.mark.parametrize("scenario, cause, words", [
    ("read_only", "fetched_unchanged", "`map(to: in[0:N])`"),
    ("reallocated", "repeated_allocation", "once"),
    ("small_kernels", "small_kernels", "more to do"),
])
def test_other_causes(runtime, scenario, cause, words):
    finding = one(advice(recorded(runtime, scenario)), cause=cause)
    assert finding["line"] == line_of(SOURCE, f"CAUSE {scenario}") and words in remedy_of(finding)


def test_fortran_arrays_are_named():
    source = "offload/mappings.f90"
    recording = record(build(source, None, PROGRAMS / "offload/stand_in_image.c"), env=stand_in())
    row, = recording.json["offload"]
    assert row["line"] == line_of(source, "! the construct")
    assert {each["variable"]: each["bytes_to_device"] // (40 * 8 * 300000) for each in
            row["variables"] if each["variable"]} == {"weights": 1, "source": 2, "total": 3}
    assert re.search(r"`!\$omp target data map\(to: \w+, \w+\) map\(tofrom: total\)` around the "
                     f"loop at line {line_of(source, '! the steps')}",
                     advice(recording)[0]["remedy"])


def default_llvm_libraries():
    return {"LD_LIBRARY_PATH": run(["clang", "-print-resource-dir"]).stdout.strip() + "/../.."}


def fallback_program(name):
    if name == "no plug-in":
        return build(SOURCE, "gcc"), {}
    if name == "no image":
        return build(SOURCE, "gcc"), stand_in()
    if name == "no targets":
        return build(SOURCE, "clang", "-lomptarget"), default_llvm_libraries()
    return program_for("llvm")[0], {"OMP_TARGET_OFFLOAD": "disabled"}


@pytest.mark.parametrize("name, cause, runs", [
    ("no plug-in", "no_device", 4), ("no image", "no_device_code", 4),
    ("no targets", "no_device_code", 0), ("disabled", "disabled", 4)])
def test_a_silent_fallback_is_found(name, cause, runs):
    program, env = fallback_program(name)
    recording = record(program, "computing", env=env, rate=1000)
    finding, = advice(recording, "host_fallback")
    assert (finding["cause"], finding["line"]) == (cause, line_of(SOURCE, "CAUSE computing"))
    work_s = recording.json["threads"][0]["time"]["work"]
    assert finding["gain_s"] == approx(recording.truth["share_in_regions"] * work_s, rel=0.25)
    assert sum(row["host_runs"] for row in recording.json["offload"]) == runs
    assert recording.json["device_s"] < 0.01


def test_the_host_that_was_asked_for_and_a_device_are_no_fallback(runtime):
    assert not advice(recorded(runtime, "on_request"), "host_fallback")
    assert not advice(recorded(runtime, "host_by_default"), "host_fallback")
    assert not advice(recorded(runtime, "computing"), "host_fallback")


def test_a_runtime_that_tells_of_no_transfers_still_has_its_launches():
    require("x86-64")
    is_old = int(run(["clang", "-dumpversion"]).stdout.split(".")[0]) < 17
    program = build(SOURCE, "clang", "-fopenmp-targets=x86_64-pc-linux-gnu")
    row, = record(program, "wasteful", env=default_llvm_libraries()).json["offload"]
    assert row["launches"] == STEPS
    assert row["bytes_to_device"] == (None if is_old else 2 * STEPS * BYTES)


def test_a_program_without_offload_has_no_rows():
    recording = record(build("recorder/small.c"))
    assert recording.json["offload"] == recording.json["devices"] == []
    assert "No target construct" in recording.view("offload")
