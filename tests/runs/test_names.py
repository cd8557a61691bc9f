"""Functions, lines and constructs have their true names in a recorded profile."""

import json
import os
import re
import shlex
import shutil

import pytest

import limits
from support import (PROGRAMS, build, line_of, llvm_19_flags, nine_in_ten, one, record, run,
                     scratch_folder)

NAMES = "names.c"


def query(recording, sql):
    return recording.rows("query", sql)


def functions(recording, *options):
    return {row["name"]: row for row in recording.rows("top", *options)}


def lines(recording):
    """The function and line of each place in names.c that is on a good part of the stacks."""
    return {(row["name"], row["line"]) for row in recording.rows("top", "--by", "line")
            if row["file"].endswith(NAMES) and row["total_s"] > 0.02}


def copy_of(program):
    return shutil.copy(program, scratch_folder())


def assert_names_and_lines(recording):
    assert lines(recording) >= {
        ("innermost", line_of(NAMES, "// innermost")),
        ("a", line_of(NAMES, "// calls innermost")),
        ("main", line_of(NAMES, "// calls a")),
        # Its return address is past the end of main.
        ("main", line_of(NAMES, "// the last call")),
    }
    assert functions(recording, "--by", "construct").keys() >= {
        f"share [parallel names.c:{line_of(NAMES, '// the region')}]",
        f"spawn [task names.c:{line_of(NAMES, '// the task')}]",
    }
    # A stray sample may fall in a stub such as __kmpc_omp_task@plt.
    assert not [name for name in functions(recording) if "omp_" in name and "@plt" not in name]


@pytest.mark.parametrize("flags", ["-gdwarf-4 -no-pie", "-gdwarf-5 -gz -fuse-ld=lld", "-O0"])
def test_inlined_and_outlined_code_reads_as_the_source(cc, flags):
    assert_names_and_lines(record(build(NAMES, cc, *flags.split()), threads=1, rate=500))


@limits.needs("x86-64")
@pytest.mark.parametrize("model", ["medium", "large"])
def test_code_for_large_arrays_reads_as_the_source(cc, model):
    assert_names_and_lines(record(build(NAMES, cc, f"-mcmodel={model}"), threads=1, rate=500))


def test_clang_19_code_reads_as_the_source():
    limits.require("a system that offers Clang 19")
    if not shutil.which("clang-19"):
        pytest.skip("clang-19 is not installed")
    program = build(NAMES, "clang-19", *llvm_19_flags())
    assert_names_and_lines(record(program, threads=1, rate=500))


def test_without_debug_information_bodies_still_have_their_function(cc):
    recording = record(build(NAMES, cc, debug=False), threads=1, rate=500)
    found = functions(recording, "--by", "construct")
    assert found["a"]["self_s"] > 0.02
    for body in "share [parallel", "spawn [task":
        assert sum(row["self_s"] for name, row in found.items() if name.startswith(body)) > 0.02
    assert "-g" in recording.view("top")


def test_a_stripped_program_is_named_by_the_starts_of_its_functions():
    program = build(NAMES, "gcc")
    starts = {name: int(address, 16) for address, _, name in
              (line.split() for line in run(["nm", "--defined-only", program]).stdout.splitlines())}
    stripped = copy_of(program)
    run(["strip", stripped])
    found = functions(record(stripped, threads=1, rate=500))
    for function in "a", "stop", "share._omp_fn.0":
        assert found[f"names+{starts[function]:#x}"]["self_s"] > 0.02


def test_a_separate_debug_file_is_found_by_build_id():
    program = copy_of(build(NAMES, "gcc"))
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", program]).stdout)[1]
    root = scratch_folder()
    debug_file = root / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    debug_file.parent.mkdir(parents=True)
    run(["objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file])
    run(["strip", program])
    assert_names_and_lines(record(program, threads=1, rate=500, env={"OMPSCOPE_DEBUG_PATH": root}))


def test_no_time_goes_to_an_unrelated_export_of_libgomp():
    recording = record(build("names_waits.c", "gcc"), rate=1000, env={"OMP_WAIT_POLICY": "active"})
    library = one(query(recording, "SELECT name, path FROM raw_modules"), name="libgomp.so.1")
    exports = [line.split() for line in
               run(["nm", "-DS", "--defined-only", library["path"]]).stdout.splitlines()]
    extents = [(name.split("@")[0], int(start, 16), int(size, 16))
               for start, size, _, name in filter(lambda words: len(words) == 4, exports)]
    frame_table = run(["readelf", "--debug-dump=frames", library["path"]], status=None).stdout
    bounds = {int(start, 16): int(end, 16)
              for start, end in re.findall(r"pc=(\w+)\.\.(\w+)", frame_table)}
    places = query(recording, """
        SELECT l.address, f.name FROM raw_locations l JOIN raw_modules m ON m.id = l.module
        JOIN raw_frames r ON r.id = l.frame JOIN raw_functions f ON f.id = r.function
        WHERE m.name = 'libgomp.so.1'""")
    assert places
    for place in places:
        holders = [name for name, start, size in extents if 0 <= place["address"] - start < size]
        if place["name"].startswith("libgomp.so.1+"):
            start = int(place["name"].split("+")[1], 16)
            # A stray sample may fall in the library's _init, which has no bounds.
            around = [low for low, high in bounds.items() if low <= place["address"] < high]
            assert not holders and (around == [start] or not around and start not in bounds)
        elif any(name == place["name"] for name, _, _ in extents):
            assert place["name"] in holders


@nine_in_ten()
def test_libraries_that_share_addresses_keep_their_own_names():
    plugins = [build("names_plugins.c", "gcc", "-shared", "-fPIC", f"-DPLUGIN={name}", openmp=False,
                     name=f"lib{name}.so") for name in ("one", "two")]
    recording = record(build("names_plugins.c", "gcc", "-ldl", openmp=False), *plugins, rate=500)
    assert recording.truth["same_address"]
    found = functions(recording)
    for name in "one", "two":
        assert found[name]["module"] == f"lib{name}.so"
        assert found[name]["self_s"] == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("change", ["rm {program}", "rm {program} && cp {other} {program}"])
def test_a_program_that_is_deleted_or_rebuilt_while_it_runs_keeps_its_names(change):
    program = copy_of(build(NAMES, "gcc"))
    change = change.format(program=shlex.quote(program), other=build("names_waits.c", "gcc"))
    assert_names_and_lines(record(program, f"sleep 0.4; {change}", threads=1, rate=500))


def test_a_library_that_is_overwritten_gets_a_warning_and_no_wrong_names():
    old, new = (build("names_plugins.c", "gcc", "-shared", "-fPIC", f"-DPLUGIN={name}",
                      openmp=False, name=f"lib{name}.so") for name in ("one", "two"))
    plugin = copy_of(old)
    host = build("names_plugins.c", "gcc", "-ldl", openmp=False)
    recording = record("sh", "-c", shlex.join([str(host), plugin]) + f"; cat {new} > {plugin}",
                       rate=500)
    found = functions(recording)
    assert "two" not in found and any(name.startswith("libone.so+0x") for name in found)
    assert any("rebuilt" in row["message"] for row in query(recording, "SELECT * FROM warnings"))


@pytest.mark.parametrize("source, compiler", [
    ("directives.c", "gcc"), ("directives.c", "clang"), ("directives.f90", "gfortran"),
    *(pytest.param(source, "flang", marks=limits.needs("a system that offers Clang 19"))
      for source in ("directives.f90", "compilers/places.f90"))])
def test_each_construct_has_its_directives_line(source, compiler):
    # GCC's lines are corrected from the source only if that is older than the program.
    program = copy_of(build(source, compiler))
    sites = query(record(program, threads=2), "SELECT kind, function, line FROM sites WHERE line")
    found = {(site["kind"], site["function"], int(site["line"])) for site in sites}
    marks = {number: match for number, line in
             enumerate((PROGRAMS / source).read_text().splitlines(), 1)
             if (match := re.search(r"site: (\S+) (\S+)", line))}
    if compiler == "flang":
        # Version 19 leaves the main program's name out of the debug information.
        found = {(kind, name.replace("MAIN__", "weather"), line) for kind, name, line in found}
    missing = [(number, mark[0]) for number, mark in marks.items()
               if not any((kind, mark[2], number) in found for kind in mark[1].split("-or-"))]
    assert not missing, sorted(found)
    assert {line for _, _, line in found} <= marks.keys()


def test_cxx_constructs_and_locks_are_named_by_the_programs_own_code(cxx):
    source = "names_cxx.cpp"
    sites = query(record(build(source, cxx), threads=2), "SELECT * FROM sites WHERE line")
    for kind, function in ("region", "grid::Mesh<double>::refine"), ("mutex", "grid::count"):
        site = one(sites, kind=kind)
        assert (site["function"], site["line"]) == (function, line_of(source, f"// the {kind}"))


def test_source_text_is_stored_unless_it_is_unwanted():
    def stored(*options):
        recording = record(build(NAMES, "gcc"), threads=1, options=options)
        listing = json.loads(recording.view("annotate", "a", "--format", "json"))
        return [row["source"] for row in listing["lines"]["rows"] if row["source"]]
    assert any("// calls innermost" in line for line in stored())
    assert not stored("--no-source")


def test_no_server_is_asked_for_debug_information_unless_that_is_wanted():
    if not os.path.exists(run(["gcc", "-print-file-name=libdebuginfod.so.1"]).stdout.strip()):
        pytest.skip("libdebuginfod is not installed")
    program = copy_of(build(NAMES, "gcc"))
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", program]).stdout)[1]
    server = scratch_folder()
    (server / "buildid" / build_id).mkdir(parents=True)
    shutil.copy(program, server / "buildid" / build_id / "debuginfo")
    run(["strip", program])
    cache = scratch_folder()
    env = {"DEBUGINFOD_URLS": f"file://{server}", "DEBUGINFOD_CACHE_PATH": cache}
    assert "a" not in functions(record(program, threads=1, env=env))
    assert not list(cache.iterdir())
    assert_names_and_lines(record(program, threads=1, rate=500, env=env, options=["--debuginfod"]))
