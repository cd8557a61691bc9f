"""What only some compilers make or some runtimes do: flang, newer GCCs, OpenMP 5.1, other tools."""

import re

import pytest
from pytest import approx

import limits
from support import (build, compiler_command, line_of, llvm_19_flags, one, record, record_unharmed,
                     run, undisturbed)

needs_llvm_19 = limits.needs("a system that offers Clang 19")
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def major_version(compiler):
    return int(run([*compiler_command(compiler), "-dumpversion"]).stdout.split(".")[0])


def sites(recording, kind):
    return recording.rows("query", f"SELECT * FROM sites WHERE kind = '{kind}' ORDER BY line")


def warning_codes(recording):
    return [row["code"] for row in recording.rows("query", "SELECT code FROM warnings")]


@needs_llvm_19
@pytest.mark.parametrize("debug", [True, False])
def test_flangs_regions_with_if_are_all_counted_and_libomp_stays_silent(debug):
    source = "compilers/conditions.f90"
    recording = record_unharmed(build(source, "flang", debug=debug), threads=2,
                                env={"OMP_SCHEDULE": "guided,3", **PASSIVE})
    assert "OMP:" not in recording.stderr and warning_codes(recording) == []
    region = recording.region("steps::advance")
    assert region["instances"] == 5
    static, guided = sorted(sites(recording, "loop"), key=lambda site: site["runtime_schedule"])
    assert (static["schedule"], guided["schedule"]) == ("static", "guided")
    entries = [row["entries"] for row in region["constructs"] if row["kind"] == "loop"]
    assert entries == [5 + recording.truth["teams"]] * 2 == [8, 8]
    if debug:
        for site, mark in (region, "! region"), (static, "! static"), (guided, "! runtime"):
            assert site["file"].endswith("conditions.f90") and site["line"] == line_of(source, mark)
    assert "FIRModule" not in recording.view("regions", "--details")


@needs_llvm_19
def test_flangs_formatted_output_is_found_in_the_program_itself():
    source = "compilers/places.f90"
    recording = record(build(source, "flang"), "write", threads=1, rate=1000)
    finding = one(recording.json["findings"], id="formatted_io")
    assert finding["line"] == line_of(source, "! formatted")


def test_the_barriers_and_reductions_of_gcc_17_are_timed():
    source = "compilers/gcc_17.c"
    library = build(source, "gcc", "-DLIBRARY", "-shared", "-fPIC", name="gcc_17.so")
    recording = record(build(source, "gcc", *[library] * (major_version("gcc") < 17)), env=PASSIVE)
    assert warning_codes(recording) == []
    region = recording.region("main")
    assert [one(region["constructs"], kind=kind)["entries"] for kind in ("barrier", "reduction")] \
        == [8, 8]
    # The wait is as long as the work, and the merging a quarter of it.
    assert region["time"]["work"] == approx(recording.truth["work"], rel=0.2)
    assert region["time"]["imbalance"] > 0.5 * recording.truth["work"]
    assert region["time"]["reduction"] > 0.9 * recording.truth["merging"]


@pytest.mark.exclusive
def test_time_in_an_unknown_entry_point_is_not_work(cc):
    source = "compilers/unknown_calls.c"
    library = build(source, "gcc", "-DLIBRARY", "-shared", "-fPIC", "-s", name="future.so",
                    openmp=False)
    recording = undisturbed(record, build(source, cc, library), threads=1)
    states = {"barrier": "imbalance", "nap": "other", "spin": "other", "runner": "work"}
    for name, seconds in recording.truth.items():
        assert recording.region(name)["time"][states[name]] == approx(seconds, rel=0.1), name


def test_every_entry_point_of_this_libgomp_is_known(tmp_path):
    libraries = run(["ldd", build("compilers/schedules.c", "gcc")]).stdout
    exports = run(["nm", "-D", "--defined-only", re.search(r"libgomp\S* => (\S+)", libraries)[1]])
    names = sorted(set(re.findall(r" T (GOMP_[a-z]\w*)", exports.stdout)))
    assert len(names) > 100
    source = tmp_path / "imports.c"
    source.write_text("".join(f'void f{at}(void) __asm__("{name}");\n'
                              for at, name in enumerate(names)) +
                      "int main(int argc, char **argv) {\nif (argc > 1) {" +
                      "".join(f"f{at}();" for at in range(len(names))) +
                      '}\n#pragma omp parallel\n__asm__ volatile("");\n}\n')
    recording = record(build(source, "gcc", "-O0"), threads=1)
    assert warning_codes(recording) == [], recording.stderr


@pytest.mark.parametrize("setting, arguments, schedule, chunk_size", [
    ("monotonic:dynamic,7", [], "dynamic", 7), ("static", [], "static", ""),
    ("auto", [], "auto", ""), ("static,2", ["set"], "guided", 5)])
def test_a_runtime_schedule_is_shown_as_what_it_came_to(cc, setting, arguments, schedule,
                                                        chunk_size):
    source = "compilers/schedules.c"
    recording = record(build(source, cc), *arguments, threads=2,
                       env={"OMP_SCHEDULE": setting, **PASSIVE})
    assert [(site["schedule"], site["chunk_size"], site["runtime_schedule"])
            for site in sites(recording, "loop")] == \
        [(schedule, chunk_size, 1)] * 3 + [("dynamic", 2, 0)]
    assert f"runtime: {schedule}" in recording.view("regions", "--details", env={"COLUMNS": 200})


@pytest.mark.exclusive
@pytest.mark.parametrize("compiler", [pytest.param("clang", marks=needs_llvm_19),
                                      *["gcc"] * (major_version("gcc") >= 13)])
def test_the_span_follows_inoutset_and_all_memory(compiler):
    flags = ["-fopenmp-version=51"] * (compiler == "clang")
    if compiler == "clang" and major_version("clang") < 19:
        compiler, flags = "clang-19", llvm_19_flags()
    recording = undisturbed(record, build("compilers/dependences.c", compiler, *flags), threads=2,
                            options=["--span"], env=PASSIVE)
    for name, span in recording.truth.items():
        # One edge too many or too few changes either span by a fifth or more.
        assert recording.region(name)["span_s"] == approx(span, rel=0.1)


def counting_tool(*flags):
    return build("compilers/counting_tool.c", "clang", "-D_GNU_SOURCE", "-shared", "-fPIC", *flags,
                 name="tool.so", openmp=False)


@pytest.mark.parametrize("way", ["listed", "linked", "declines"])
def test_the_users_ompt_tool_runs_beside_the_agent(way):
    tool = counting_tool(*["-DDECLINES"] * (way == "declines"))
    linked = ["-Wl,--no-as-needed", tool] * (way == "linked")
    listed = {"OMP_TOOL_LIBRARIES": None if linked else f"missing.so::libm.so.6:{tool}"}
    recording = record_unharmed(build("compilers/watched.c", "clang", *linked), options=["--span"],
                                env={**listed, **PASSIVE})
    counts = {"regions": 31, "members": 52, "tasks": 20, "ended_tasks": 20, "faults": 0,
              "ended_threads": 3}
    if way == "declines":
        assert not any(recording.truth.values())
    else:
        assert recording.truth == counts
    assert warning_codes(recording) == []
    assert [recording.region("nested", level=level)["instances"] for level in (1, 2)] == [10, 20]
    assert recording.region("nested", level=1)["team_size"] == 2
    task, = recording.json["tasks"]
    assert task["count"] == 20 and task["work_s"] >= 0.04
    assert recording.region("chain")["span_s"] >= 0.99 * task["work_s"]
