"""The ledger against programs that measure themselves: regions, constructs and teams."""

import pytest
from pytest import approx

from support import STALLS, build, line_of, one, record, undisturbed

pytestmark = pytest.mark.exclusive

# A thread that sleeps between its clock reading and the agent's would count against the agent.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def assert_sums(recording):
    for thread in recording.json["threads"]:
        assert sum(thread["time"].values()) == approx(thread["lifetime_s"], abs=1e-6)
        assert min(thread["time"].values()) >= 0
    # What the recorder had to add or take away to make them sum.
    worst, = recording.rows("query", "SELECT max(abs(unbooked_s)) AS seconds FROM threads")
    assert worst["seconds"] < 1e-6


@pytest.mark.parametrize("threads", [2, 16])
@pytest.mark.parametrize("compiler", ["gcc", "g++", "gfortran", "clang"])
def test_times_and_gains_match_the_programs_own(compiler, threads):
    source = "ledger/regions.f90" if compiler == "gfortran" else "ledger/regions.c"
    # A wide team keeps its own threads from the CPUs, which says nothing about the machine.
    program = build(source, compiler, *[STALLS] * (threads == 2))
    run = undisturbed(record, program, threads=threads, env=PASSIVE)
    tolerance = 0.01 * run.json["elapsed_s"]
    truth = dict(run.truth)
    assert run.json["serial_s"] == approx(truth.pop("serial"), abs=tolerance)
    assert len(run.json["regions"]) == len(truth)
    for name, (instances, elapsed, gain) in truth.items():
        mark = f"! {name}" if compiler == "gfortran" else f"// {name}"
        region = run.region(line=line_of(source, mark))
        assert region["function"].split("::")[-1] == name
        assert (region["instances"], region["team_size"]) == (instances, threads)
        assert region["elapsed_s"] == approx(elapsed, abs=tolerance)
        assert region["potential_gain_s"] == approx(gain, abs=tolerance)
        assert sum(region["time"].values()) == approx(threads * region["elapsed_s"], rel=1e-6)
        assert region["time"]["other"] < tolerance
    assert run.json["potential_gain_s"] == approx(sum(t[2] for t in truth.values()), abs=tolerance)
    assert_sums(run)


@pytest.fixture(scope="module", params=["gcc", "clang"])
def constructs(request):
    return record(build("ledger/constructs.c", request.param), threads=2,
                  env={"OMP_CANCELLATION": "true", "OMP_SCHEDULE": "dynamic", **PASSIVE})


@pytest.mark.parametrize("function, wait", [
    ("dynamic_loop", "imbalance"), ("combined_loop", "imbalance"), ("wide_loop", "imbalance"),
    ("collapsed_loop", "imbalance"), ("ordered_loop", "lock"), ("doacross_loop", "lock"),
    ("sections", "imbalance"), ("copied_single", "imbalance"), ("reductions", "imbalance"),
    ("cancelled_loop", "imbalance"), ("cancelled_region", "imbalance"),
    ("tasks_in_barrier", "imbalance"), ("awaited_task", "task_wait"),
    ("grouped_tasks", None), ("serialized", None),
])
def test_each_construct_has_its_work_and_its_kind_of_wait(constructs, function, wait):
    region = constructs.region(function)
    assert region["instances"] == 1
    # Each wait lasts 0.12 s or more, so one that is taken for work is far beyond this.
    assert region["time"]["work"] == approx(constructs.truth[function], abs=0.025)
    if wait:
        assert region["time"][wait] > 0.08


def test_nested_overlapping_and_resized_teams_are_counted_once(cc):
    run = record(build("ledger/nesting.c", cc), env=PASSIVE)
    for function, level, instances in [("outermost", 1, 5), ("middle", 2, 20), ("innermost", 3, 60),
                                       ("resized", 1, 20), ("overlapping", 1, 2)]:
        assert run.region(function, level=level)["instances"] == instances
    assert [run.region("recursive", level=level)["instances"] for level in range(1, 41)] == [1] * 40
    # Counted twice, the overlap would add 0.1 s.
    assert run.json["parallel_s"] == approx(run.truth["parallel"], abs=0.04)
    # To the region around it, a nested region is work.
    assert run.region("middle")["time"]["work"] >= 0.99 * run.region("innermost")["elapsed_s"]
    assert run.region("resized")["time"]["work"] > 0.002 * (10 * 2 + 10 * 5)
    assert_sums(run)


def test_nested_teams_that_change_hands_have_exact_counts(cc):
    run = record(build("ledger/nesting.c", cc), "churn", env=PASSIVE)
    assert sorted((row["level"], row["instances"]) for row in run.json["regions"]) == \
        [(1, 200), (2, 800), (3, 2400)]


def test_five_thousand_regions_have_exact_counts(cc, tmp_path):
    count = 5000
    source = tmp_path / "many.c"
    source.write_text("".join(
        f"void f{at}(void) {{\n#pragma omp parallel\n__asm__ volatile(\"\"); }}\n"
        for at in range(count)) + "void (*all[])(void) = {" + ",".join(
        f"f{at}" for at in range(count)) + "};\nint main(void) {\n"
        f"for (int at = 0; at < {count}; at++) for (int n = 0; n <= at % 3; n++) all[at](); }}\n")
    run = record(build(source, cc, "-O0"), threads=2)
    assert {region["function"]: (region["line"], region["instances"])
            for region in run.json["regions"]} == \
        {f"f{at}": (3 * at + 2, at % 3 + 1) for at in range(count)}
    assert run.json["audit"]["lost_samples"] == 0


def test_host_teams_and_target_fallback_are_work(cc):
    run = record(build("ledger/offload.c", cc), env=PASSIVE)
    in_teams = one(run.json["regions"], line=line_of("ledger/offload.c", "// in teams"))
    assert in_teams["instances"] == 2
    assert all(region["function"] == "main" for region in run.json["regions"])
    for region in run.json["regions"]:
        assert sum(region["time"].values()) <= region["team_size"] * region["elapsed_s"] + 1e-3
    work = sum(thread["time"]["work"] for thread in run.json["threads"])
    # Starting and ending are work too. The wait for the last target region would add 0.15 s.
    assert run.truth["work"] <= work < run.truth["work"] + 0.1
    assert_sums(run)


def test_a_deep_doacross_nest_gets_all_its_arguments(tmp_path):
    inner = [f"i{at}" for at in range(40)]
    source = tmp_path / "deep.c"
    source.write_text(
        "#include <stdio.h>\nvolatile int one = 1; int sum;\nint main(void) {\nint n = one;\n"
        f"#pragma omp parallel for ordered({len(inner) + 1}) schedule(static, 1)\n"
        "for (int at = 0; at < 6; at++)\n"
        + "".join(f"for (int {name} = 0; {name} < n; {name}++)\n" for name in inner) +
        f"{{\n#pragma omp ordered depend(sink: at - 1, {', '.join(inner)})\n"
        "sum = 2 * sum + at;\n#pragma omp ordered depend(source)\n}\n"
        'printf("%d\\n", sum); }\n')
    assert record(build(source, "gcc", "-O0"), threads=2, timeout=20).stdout == "57\n"
