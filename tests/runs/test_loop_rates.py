"""What the profile says of a loop's code and speed agrees with what the program measured itself."""

import contextlib
import platform
import sqlite3

import pytest

from support import build, line_of, nine_in_ten, record, undisturbed

LEVELS = ["-O0", "-O2", "-O3 -march=native"]
TOLERANCE = 0.15
# Where a loop has no counts, its time is from pairs of samples, which run with cold caches.
MOST_PAIR_SLOWDOWN = 0.25

# The strides of a loop's streams, with None for an irregular one; the bytes of an iteration, where
# all compilers agree on them; and what it takes from the iteration before.
C_LOOPS = {
    "triad": ([8, 8, 8], 24, {"none_seen"}),
    "stencil": ([4, 4], 8, {"none_seen"}),
    "columns": ([1502 * 8], 8, {"reduction"}),
    "sparse": ([4, 8, None], 20, {"reduction"}),
    "members": ([32], None, {"none_seen"}),
    "brief": ([8, 8], 16, {"none_seen"}),
    "recurrence": ([8], None, {"register", "memory"}),
}
FORTRAN_LOOPS = {
    "smooth": ([8, 8], 16, {"none_seen"}),
    "across": ([125 * 8, 125 * 8], 16, {"reduction"}),
}


def select(recording, query, *parameters):
    with contextlib.closing(sqlite3.connect(f"file:{recording.path}?mode=ro", uri=True)) as file:
        file.row_factory = sqlite3.Row
        return [dict(row) for row in file.execute(query, parameters)]


def word(kind):
    return f"(SELECT name FROM raw_names WHERE list = '{kind}' AND number = {kind.split('_')[-1]})"


def loop_at(recording, line):
    found = select(recording, f"SELECT rowid AS id, *, {word('dependence')} AS carries "
                              "FROM raw_loops WHERE line = ? ORDER BY total_s DESC", line)
    assert found, f"no loop is at line {line}"
    return found[0]


def check_loops(recording, source, shapes):
    measured = [line.split() for line in recording.stdout.splitlines()]
    assert sorted(name for name, *_ in measured) == sorted(shapes)
    for name, trips, iteration_s in measured:
        strides, size, carries = shapes[name]
        loop = loop_at(recording, line_of(source, f"LOOP {name}"))
        streams = select(recording, "SELECT stride_bytes FROM raw_loop_accesses "
                                    f"WHERE loop = ? AND {word('access_pattern')} != 'invariant' "
                                    "ORDER BY stride_bytes NULLS LAST", loop["id"])
        assert [stream["stride_bytes"] for stream in streams] == strides, name
        assert loop["carries"] in carries, name
        assert loop["trips"] == pytest.approx(float(trips), rel=TOLERANCE), name
        # The program's clock also runs in the loop around this one, whose own time may or may not
        # be iterations that were peeled off.
        around = select(recording, "SELECT total_s FROM raw_loops WHERE rowid = ?", loop["outer"])
        share = loop["total_s"] / around[0]["total_s"] if around else 1
        least_s, most_s = share * float(iteration_s), float(iteration_s)
        above = MOST_PAIR_SLOWDOWN if loop["pairs"] else TOLERANCE
        assert least_s * (1 - TOLERANCE) <= loop["iteration_s"] <= most_s * (1 + above), name
        if size:
            assert loop["bytes"] == size, name
            assert loop["bytes_per_s"] == pytest.approx(size / loop["iteration_s"]), name


@pytest.mark.exclusive
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@nine_in_ten()
def test_c_loops_are_measured(compiler, level):
    program = build("loop_shapes.c", compiler, *level.split())
    recording = undisturbed(record, program, 0.7, threads=1)
    check_loops(recording, "loop_shapes.c", C_LOOPS)
    triad = loop_at(recording, line_of("loop_shapes.c", "LOOP triad"))
    assert triad["flops"] == 2
    assert loop_at(recording, line_of("loop_shapes.c", "LOOP columns"))["pairs"] == 0
    if level == "-O0":
        assert (triad["vector_bits"], triad["counter_in_stack"]) == (0, 1)
    elif level != "-O2":
        assert triad["vector_bits"] >= (128 if platform.machine() == "aarch64" else 256)


@pytest.mark.exclusive
@pytest.mark.parametrize("level", LEVELS + ["-O3 -march=native -funroll-loops"])
@nine_in_ten()
def test_fortran_loops_are_measured_and_keep_their_lines(level):
    source = "loop_shapes.f90"
    recording = undisturbed(record, build(source, "gfortran", *level.split()), threads=1)
    check_loops(recording, source, FORTRAN_LOOPS)
    # Two arrays of 64 columns, of which the outer loop's trips alone would make hundreds of MB.
    footprint = loop_at(recording, line_of(source, "LOOP smooth"))["footprint_bytes"]
    assert footprint is None or footprint == pytest.approx(2 * 64 * 125 * 8, rel=TOLERANCE)
    for name, outer_lines in ("smooth", 5), ("across", 6):
        inner = loop_at(recording, line_of(source, f"LOOP {name}"))
        outer = loop_at(recording, line_of(source, f"AROUND {name}"))
        assert inner["outer"] == outer["id"]
        assert (inner["last_line"], outer["last_line"]) == (inner["line"] + 2,
                                                            outer["line"] + outer_lines)


def test_only_so_much_code_is_read_and_small_hot_functions_come_first(tmp_path):
    """Each large function has 100 KB of code that never runs, so three of them fit the budget."""
    sizes = {"small": 4, **{f"large_{at}": 100000 for at in range(5)}}
    source = tmp_path / "bulky.c"
    source.write_text('#include "truth.h"\nvolatile int never;\n' + "".join(
        f'NOINLINE void {name}(void) {{ if (never) __asm__(".nops {size}"); BURN_CPU(0.05); }}\n'
        for name, size in sizes.items()) +
        "int main(void) {" + "".join(f"{name}();" for name in sizes) + "}\n")
    recording = record(build(source, "gcc", "-fno-reorder-blocks-and-partition"), rate=1000)
    read = {row["function"] for row in recording.rows("query", "SELECT function FROM loops")}
    assert "small" in read and len(read & set(sizes)) == 1 + 3
    assert all(recording.function(name)["total_s"] > 0.02 for name in sizes)
