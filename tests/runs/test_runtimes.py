"""Runtimes as they really come: loaded late, twice, side by side, or replaced."""

import os
import re
from pathlib import Path

import pytest

from support import build, compiler_command, record_unharmed, run, scratch_folder

PLUGIN = "ledger/plugin.c"


def plugin(compiler="gcc", *flags, name="plugin.so", **options):
    return build(PLUGIN, compiler, "-shared", "-fPIC", *flags, name=name, **options)


def runtime_of(binary, pattern):
    return Path(re.search(rf"{pattern}\S* => (\S+)", run(["ldd", binary]).stdout)[1])


def plugin_on(library, *flags):
    """GCC's code, linked with this runtime in place of libgomp."""
    folder = scratch_folder()
    code = build(PLUGIN, "gcc", "-c", "-fPIC", *flags, name="plugin.o")
    run([*compiler_command("gcc"), "-shared", code, library, f"-Wl,-rpath,{library.parent}",
         "-o", folder / "other.so"])
    return folder / "other.so"


@pytest.fixture(scope="module")
def second_libgomp():
    """A copy under another soname, as Python wheels carry."""
    original = runtime_of(plugin(), "libgomp").read_bytes()
    copy = scratch_folder() / "libgump.so.1"
    copy.write_bytes(original.replace(b"libgomp.so.1\0", b"libgump.so.1\0"))
    return copy


def host(*arguments, flags=()):
    program = build("ledger/plugin_host.c", "gcc", "-ldl", *flags, openmp=False)
    recording = record_unharmed(program, *arguments, threads=2)
    assert set(recording.stdout.split()) == {"100"}
    return recording


def instances(recording):
    return {region["function"]: region["instances"] for region in recording.json["regions"]}


def acquisitions(recording):
    return sum(lock["acquisitions"] for lock in recording.json["locks"]
               if lock["kind"] == "critical")


def test_a_runtime_that_comes_with_a_local_plugin(cc):
    recording = host("local", plugin(cc))
    assert instances(recording) == {"count_iterations": 2}
    assert acquisitions(recording) == 200


def test_a_region_in_a_plugins_constructor():
    assert instances(host("local", plugin("gcc", "-DIN_CONSTRUCTOR"))) == {"count_iterations": 3}


@pytest.mark.parametrize("first, second", [("local", "local"), ("global", "local"),
                                           ("unused", "global")])
def test_two_copies_of_libgomp(second_libgomp, first, second):
    recording = host(first, plugin(), second, plugin_on(second_libgomp, "-DNAME=count_others"))
    calls = 1 if first == "unused" else 2
    assert instances(recording) == {"count_iterations": calls, "count_others": 2}
    assert acquisitions(recording) == 100 * (calls + 2)


def test_libgomp_and_libomp_together():
    recording = host("local", plugin(), "local", plugin("clang", "-DNAME=count_others"))
    assert instances(recording) == {"count_iterations": 2, "count_others": 2}
    assert acquisitions(recording) == 400


def test_gccs_code_on_libomp_is_counted_once():
    recording = host("local", plugin_on(runtime_of(plugin("clang"), "libomp")))
    assert instances(recording) == {"count_iterations": 2}
    assert acquisitions(recording) == 200
    assert recording.json["processes"][0]["method"] == "ompt"


def test_a_plugin_at_the_address_of_an_unloaded_one():
    # The host keeps the runtime loaded, since libgomp's threads cannot outlive it.
    libgomp = runtime_of(plugin(), "libgomp")
    keep = ("-Wl,--no-as-needed", libgomp, f"-Wl,-rpath,{os.path.dirname(libgomp)}")
    recording = host("closed", plugin(), "closed", plugin("gcc", "-DNAME=count_others"),
                     "closed", plugin(), flags=keep)
    assert instances(recording) == {"count_iterations": 2, "count_others": 1}
