"""Time in MPI is `mpi`, at the line of the call, whether or not the agent hooks that call."""

import math
import re
import shutil

import pytest

from mpi_launchers import launch, mpirun, tool
from support import OMPSCOPE, assert_between, build, line_of, nine_in_ten, one, run

AGENT = OMPSCOPE.parents[1] / "lib" / "ompscope" / "libompscope-agent.so"
WORDS_THAT_HOOKS_PASS_ON = 14
# The calls that return without any other process, and start no transfer.
LOCAL = re.compile(r"""MPI_(
    (T|Type|Group|Info|Errhandler|Error|Attr|Keyval|Op|Status|Grequest|Aint|Add|Remove|Abi)_\w+
    | \w+_(c2f|f2c|toint|fromint|errhandler|keyval|attr) | (Comm|Win)_[gs]et_name
    | Get_(?!accumulate)(?!c$)\w+ | (Comm|Win|Session)_get_\w+ | Session_set_info
    | File_get_(amode|atomicity|byte_offset|group|info|position|type_extent|view) | File_seek
    | Comm_(compare|group|rank|size|remote_\w+|test_inter)
    | (Cart|Cartdim|Graph|Graphdims|Dist_graph)_(get|map|rank|shift|coords|neighbors\w*)
    | Topo_test | Dims_create | (Open|Close)_port | Win_(attach|detach|shared_query)
    | (Send|Bsend|Ssend|Rsend|Recv|Psend|Precv)_init | Request_free | Cancel | Test_cancelled
    | Buffer_(attach|iflush) | (Comm|Session)_(attach|iflush)_buffer
    | (Pack|Unpack)\w* | Reduce_local | (Alloc|Free)_mem | Address | Register_datarep
    | Initialized | Finalized | Is_thread_main | Query_thread | Pcontrol | Abort | Wtime | Wtick
)(_c)?""", re.VERBOSE)


def exports(library):
    return {line.split()[-1].partition("@")[0]
            for line in run(["nm", "-D", "--defined-only", library]).stdout.splitlines()}


def declared_calls(mpi):
    """The parameters of each function in mpi.h. Names in capitals are predefined callbacks."""
    text = run([tool(mpi, "mpicc"), "-E", "-P", "-x", "c", "-"], stdin="#include <mpi.h>\n").stdout
    found = re.findall(r"\b(?:int|double)\s+(MPI_[A-Z][a-z_]\w*)\s*\(([^()]*)\)", text)
    return {name: parameters.split(",") for name, parameters in found}


def test_every_call_in_the_header_is_hooked_or_cannot_wait(mpi):
    calls, hooks = declared_calls(mpi), exports(AGENT)
    assert len(calls) > 350
    assert {name for name in calls if (name in hooks) == bool(LOCAL.fullmatch(name))} == set()
    for name in hooks.intersection(calls):
        # Fortran adds the status, and the length of each string.
        words = len(calls[name]) + 1 + sum("char" in parameter for parameter in calls[name])
        assert words <= WORDS_THAT_HOOKS_PASS_ON, name


def test_every_fortran_name_of_a_hooked_call_is_hooked(mpi):
    program, hooks = build("mpi/modern.f90", tool(mpi, "mpif90")), exports(AGENT)
    libraries = re.findall(r"=> (\S*/libmpi\S+)", run(["ldd", program]).stdout)
    names = {name for library in libraries for name in exports(library)}
    calls = {name.lower() for name in hooks if name.startswith("MPI_")}
    wanted = {name for name in names if re.fullmatch("mpi_.*[^_]_", name)
              and re.sub(r"(_cptr)?(_f08\w*|_)$", "", name) in calls}
    assert len(wanted) > 300 and wanted - hooks == set()


def test_waits_in_calls_of_every_family_are_exact(mpi, tmp_path):
    job = launch(mpi, 2, tmp_path / "job", build("mpi/waits.c", tool(mpi, "mpicc")))
    calls = job.export("--rank", 1)["mpi_calls"]
    assert sum(job.truth.values()) > 0.1
    for name, waited_s in job.truth.items():
        call = one(calls, call=name, count=1, line=line_of("mpi/waits.c", f"WAIT_IN({name},"))
        assert call["time_s"] <= waited_s + 0.001
    # The program's own clock also counts a preemption just before or after a call.
    assert_between(sum(call["time_s"] for call in calls if call["call"] in job.truth),
                   0.8 * sum(job.truth.values()), sum(job.truth.values()), margin=0.001)


def test_calls_through_mpi_f08_have_their_lines(mpi, tmp_path):
    job = launch(mpi, 2, tmp_path / "job", build("mpi/modern.f90", tool(mpi, "mpif90")))
    for name in "MPI_Allreduce", "MPI_Bcast", "MPI_Barrier":
        call = one(job.json["mpi_calls"], call=name, file="modern.f90", count=2)
        assert call["line"] == line_of("mpi/modern.f90", name)


@pytest.mark.parametrize("openmp", [False, True])
@nine_in_ten()
def test_samples_find_the_time_in_a_call_that_is_not_hooked(mpi, openmp, tmp_path):
    job = launch(mpi, 2, tmp_path / "job", build("mpi/waits.c", tool(mpi, "mpicc"), openmp=openmp),
                 "unhooked")
    profile = job.export("--rank", 1)
    call = one(profile["mpi_calls"], call="MPI_Barrier", count=None)
    assert call["line"] == line_of("mpi/waits.c", "The unhooked call") and call["estimated"]
    assert call["time_s"] == pytest.approx(job.truth["waited_s"], abs=0.1)
    assert profile["team_threads"] == 1
    assert profile["time"]["work"] == \
        pytest.approx(job.truth["loading_s"] + job.truth["computed_s"], abs=0.1)
    thread = one(profile["threads"], thread=0)
    assert sum(thread["time"].values()) == pytest.approx(thread["lifetime_s"], rel=1e-3)
    assert not [row for row in profile["mpi_calls"] if row["call"] == "MPI_Wtime"]
    # The snapshots moved too.
    in_mpi = job.rows("query", "SELECT sum(to_s - from_s) AS s FROM timeline "
                               "WHERE rank = 1 AND state = 'mpi'")[0]["s"]
    assert in_mpi == pytest.approx(profile["mpi_s"], abs=0.05)


def test_a_library_does_not_take_a_hook_for_a_call_that_its_mpi_lacks(mpi, tmp_path):
    library = build("mpi/newer_calls.c", tool(mpi, "mpicc"), "-DLIBRARY", "-shared", "-fPIC")
    command = [build("mpi/newer_calls.c", tool(mpi, "mpicc"), library),
               shutil.copy(library, tmp_path / "late.so")]
    plain = run([*mpirun(mpi), "-n", 1, *command])
    assert launch(mpi, 1, tmp_path / "job", *command).stdout == plain.stdout != ""


def test_an_exception_ends_the_call_that_it_leaves(mpi, tmp_path):
    program = build("mpi/throwing.cpp", tool(mpi, "mpicxx"), openmp=False)
    job = launch(mpi, 1, tmp_path / "job", program)
    assert one(job.json["mpi_calls"], call="MPI_Barrier")["count"] == 1
    assert one(job.json["threads"], thread=0)["time"]["work"] > 0.99 * job.truth["computed_s"]


def test_pop_efficiencies_match_the_ranks_own_clocks(mpi, tmp_path):
    job = launch(mpi, 2, tmp_path / "job", build("mpi/factors.c", tool(mpi, "mpicc")))
    pop, ranks = job.json["pop"], job.truth.values()
    longest_s = max(rank["elapsed_s"] for rank in job.json["ranks"])
    outside_s = [rank["serial_s"] + rank["region_s"] for rank in ranks]
    serial_s = sum(rank["serial_s"] for rank in ranks)
    work_s = serial_s + sum(rank["work_s"] for rank in ranks)
    for key, true in {"parallel_efficiency": work_s / (4 * longest_s),
                      "mpi_communication_efficiency": max(outside_s) / longest_s,
                      "mpi_load_balance": sum(outside_s) / 2 / max(outside_s),
                      "mpi_load_balance_out": 1,
                      "omp_serialization_efficiency": work_s / (work_s + serial_s),
                      "omp_load_balance": (work_s + serial_s) / (2 * sum(outside_s)),
                      "omp_scheduling_efficiency": 1}.items():
        assert pop[key] == pytest.approx(true, abs=0.05), key
    for product, factors in {
            "parallel_efficiency": ["mpi_parallel_efficiency", "omp_parallel_efficiency"],
            "mpi_parallel_efficiency": ["mpi_communication_efficiency", "mpi_load_balance"],
            "mpi_load_balance": ["mpi_load_balance_in", "mpi_load_balance_out"],
            "omp_parallel_efficiency": ["omp_load_balance", "omp_scheduling_efficiency",
                                        "omp_serialization_efficiency"]}.items():
        assert pop[product] == pytest.approx(math.prod(pop[key] for key in factors), abs=1e-5)
    assert {row["key"]: row["value"] for row in job.rows("ranks", "--table", "pop")} == \
        pytest.approx({**pop, "device_offload_efficiency": ""}, abs=1e-5)


def test_sleeping_threads_of_mpi_are_in_wall_time_only_on_request(tmp_path):
    job = launch("openmpi", 1, tmp_path / "job", build("mpi/factors.c", tool("openmpi", "mpicc")))
    threads = job.json["threads"]
    team_s = sum(thread["lifetime_s"] for thread in threads if thread["in_team"])
    sleeper = max((thread for thread in threads if not thread["in_team"]),
                  key=lambda thread: thread["lifetime_s"])

    def wall_s(*options):
        return sum(row["self_s"] for row in job.rows("top", "--clock", "wall", *options))
    assert wall_s() == pytest.approx(team_s, abs=0.1) and sleeper["lifetime_s"] > 0.5
    assert wall_s("--thread", sleeper["tid"]) == pytest.approx(sleeper["lifetime_s"], abs=0.01)
    assert "sleeping thread" in job.view("top", "--clock", "wall")
