"""Cache lines that threads fight over, and loops that every thread repeats."""

import functools

import pytest
from pytest import approx

from support import build, line_of, nine_in_ten, ompscope, record, undisturbed

pytestmark = pytest.mark.exclusive
OURS = {"false_sharing", "contended_data", "repeated_work"}


@functools.lru_cache(maxsize=None)
def recorded(source, name, compiler=None, *flags):
    return undisturbed(record, build(f"work/{source}", compiler, *flags), name, threads=2,
                       env={"OMP_PROC_BIND": "true"})


def findings_of(recording):
    """A busy machine is no finding about the program."""
    return [row for row in recording.json["findings"] if row["id"] != "oversubscription"]


@pytest.mark.parametrize("source, compiler, name, finding, variable", [
    ("sharing.c", "gcc", "global_tallies", "false_sharing/writers", "tally[].sum"),
    ("sharing.c", "clang", "heap_bins", "false_sharing/writers", "bins"),
    ("sharing.c", "gcc", "cyclic", "false_sharing/writers", "field"),
    ("sharing.c", "gcc", "stack_neighbours", "false_sharing/readers", "job.progress"),
    ("sharing.c", "clang", "atomic_sum", "contended_data/atomic", "total"),
    ("sharing.c", "gcc", "atomic_bins", "contended_data/atomic", "histogram"),
    ("sharing.c", "gcc", "changed_flag", "contended_data/flag", "changes"),
    ("sharing.c", "gcc", "whole_table", "repeated_work/missing_for", "ends"),
    ("sharing.c", "clang", "whole_sum", "repeated_work/missing_for", "sum"),
    ("sharing.c", "gcc", "called_loop", "repeated_work/missing_for", "table"),
    ("sharing.F90", None, "called_routine", "repeated_work/missing_for", "starts"),
    ("sharing.cpp", None, "own_counters", "false_sharing/writers", "counters[].events"),
    ("sharing.F90", None, "module_walkers", "false_sharing/writers", "walkers(:)%steps"),
    ("sharing.F90", None, "whole_array", "repeated_work/missing_for", "ends"),
])
@nine_in_ten(recorded)
def test_the_cause_is_the_first_finding_and_is_gone_when_fixed(source, compiler, name, finding,
                                                               variable):
    first = findings_of(recorded(source, name, compiler))[0]
    assert (f"{first['id']}/{first['cause']}", first["variable"]) == (finding, variable)
    assert first["line"] == line_of(f"work/{source}", f"CAUSE {name}")
    assert first["basis"] == "bound"
    fixed = recorded(source, name, compiler, "-DFIXED")
    assert not OURS & {row["id"] for row in findings_of(fixed)}


@nine_in_ten(recorded)
def test_a_shared_pointer_is_placed_in_the_users_code():
    first = findings_of(recorded("sharing.cpp", "shared_owner"))[0]
    assert (first["id"], first["cause"]) == ("contended_data", "reference_count")
    assert first["line"] == line_of("work/sharing.cpp", "CAUSE shared_owner")


@pytest.mark.parametrize("name", ["own_pieces", "own_trials", "read_only", "in_turn", "boundaries",
                                  "called_pieces", "own_tables", "chequerboard"])
def test_harmless_forms_draw_nothing(name):
    recording = recorded("sharing.c", name, "gcc")
    assert recording.json["sharing"] == [] and recording.json["work_parts"]["contended"] == 0
    assert not OURS & {row["id"] for row in findings_of(recording)}


@nine_in_ten(recorded)
def test_each_offset_has_its_thread_and_line():
    recording = recorded("sharing.c", "global_tallies", "gcc")
    data, = recording.json["sharing"]
    line = line_of("work/sharing.c", "CAUSE global_tallies")
    assert (data["variable"], data["kind"], data["lines"]) == ("tally[].sum", "false", 1)
    assert [(row["offset"], row["thread"], row["writes"], row["line"])
            for row in data["accesses"]] == [(0, 0, True, line), (16, 1, True, line)]
    assert data["time_s"] == approx(recording.json["work_parts"]["contended"], rel=0.05)
    assert data["time_s"] == approx(sum(row["time_s"] for row in data["accesses"]))


@nine_in_ten(recorded)
def test_the_command_and_sql_show_the_same_line():
    recording = recorded("sharing.c", "stack_neighbours", "gcc")
    text = ompscope("sharing", recording.path).stdout
    assert "job.progress: false sharing" in text and "job.factor" in text
    rows = ompscope("query", "--format", "csv",
                    "SELECT DISTINCT kind, a.variable, offset FROM sharing"
                    " JOIN sharing_accesses a USING (sharing_id) ORDER BY offset",
                    recording.path).stdout
    assert rows.split()[1:] == ["false,job.progress,0", "false,job.factor,8"]
    serial = ompscope("sharing", recording.path, "--region", "serial").stdout
    assert "No threads were seen" in serial
