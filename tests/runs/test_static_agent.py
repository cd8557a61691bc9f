"""A program linked with the static agent gives the same ledger as a preloaded one."""

import re
import shutil

import pytest

from support import OMPSCOPE, assert_between, build, record, record_unharmed, require_linking, run

LIBRARY = OMPSCOPE.parents[1] / "lib"
LINKINGS = {
    "static": ("gcc", "-static"),
    "static-pie": ("gcc", "-static-pie"),
    "static-runtime": ("gcc", "-l:libgomp.a"),
    "shared-libgomp": ("gcc",),
    "shared-libomp": ("clang",),
}


def linked(source, compiler, *flags):
    agent = run(["pkg-config", "--cflags", "--libs", "ompscope-agent"],
                env={"PKG_CONFIG_PATH": LIBRARY / "pkgconfig"}).stdout.split()
    return build(source, compiler, *agent, *flags)


@pytest.mark.exclusive
@pytest.mark.parametrize("linking", LINKINGS)
def test_regions_match_the_programs_own_clock(linking):
    require_linking(*LINKINGS[linking])
    recording = record(linked("linked_agent.c", *LINKINGS[linking]), rate=1000)
    profile, truth = recording.json, recording.truth
    margin = 0.02 * profile["elapsed_s"]
    process, = profile["processes"]
    assert process["method"] == ("ompt" if linking == "shared-libomp" else "interposed")
    assert_between(profile["parallel_s"], *truth["elapsed"], margin)
    # The program's own clock misses the runtime's start and end.
    assert profile["serial_s"] >= truth["serial"] - margin
    region = recording.region("uneven")
    assert (region["instances"], region["team_size"]) == (5, 2)
    assert_between(region["elapsed_s"], *truth["elapsed"], margin)
    assert_between(region["potential_gain_s"], *truth["gain"], margin)
    assert sorted(lock["acquisitions"] for lock in profile["locks"]
                  if lock["kind"] != "mutex") == [10, 10]
    assert [task["count"] for task in profile["tasks"]] == [10]
    assert recording.function("compute")["total_s"] == pytest.approx(truth["cpu"], rel=0.35)
    assert recording.function("main")["total_s"] >= 0.99 * recording.function("compute")["total_s"]
    assert not [row["name"] for row in recording.rows("top") if "wrap" in row["name"]]


@pytest.mark.parametrize("program, scenario", [
    ("signals", "blocks_all"), ("threads", "cancellation"), ("processes", "forks_in_region")])
def test_a_static_program_is_unharmed(program, scenario):
    recording = record_unharmed(linked(f"hazards/{program}.c", "gcc", "-static"), scenario)
    assert recording.function("busy")["total_s"] > 0.025


@pytest.mark.parametrize("compiler", ["mpicc.openmpi", "mpicc.mpich"])
def test_mpi_calls_are_followed(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    recording = record(linked("recorder/ranks.c", compiler, "-l:libgomp.a"),
                       env={"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self",
                            "OMPI_MCA_pml": "ob1", "OMP_WAIT_POLICY": "passive"})
    assert recording.region("solve")["instances"] == recording.truth["0"]["instances"]
    assert "MPI_Barrier" in recording.view("ranks")


def defined(path):
    return {line.split()[-1] for line in run(["nm", "-g", "--defined-only", path]).stdout
            .splitlines() if len(line.split()) == 3}


def test_the_link_takes_every_wrapped_function_from_the_archives():
    flags = (LIBRARY / "ompscope" / "libompscope-agent.flags").read_text()
    available = set().union(*(defined(run(["gcc", f"-print-file-name={name}"]).stdout.strip())
                              for name in ("libgomp.a", "libc.a")))
    wanted = available.intersection(re.findall(r"--wrap=(\w+)", flags))
    assert len(wanted) > 100
    symbols = run(["nm", "--defined-only", linked("linked_agent.c", "gcc", "-static")]).stdout
    assert wanted <= set(symbols.split())


def test_only_wrappers_are_global():
    names = defined(LIBRARY / "ompscope" / "libompscope-agent.a")
    assert {name for name in names if not name.startswith("__wrap_")} == {"ompt_start_tool"}
