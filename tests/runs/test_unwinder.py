"""The unwinder against the true call chain and against libgcc, on each compiler's code."""

import functools
import json

import pytest
import limits
from support import ROOT, build, require_linking, run

UNIT_TESTS = ROOT / "tests" / "unit" / "unwind"
INCLUDES = [f"-I{ROOT / 'src'}", f"-I{UNIT_TESTS}", "-D_GNU_SOURCE"]
LIBRARY = ROOT / "build" / "src" / "unwind" / "libunwind.a"
LEVELS = ["-O0", "-O1", "-O2", "-O3"]
COMPILERS = ["gcc", "clang", "gfortran"]

# A process can single-step itself only there.
x86_only = limits.needs("x86-64")


@functools.lru_cache(maxsize=None)
def harness():
    objects = [build(source, "gcc", "-c", *INCLUDES, LIBRARY, openmp=False, name="part.o")
               for source in ["unwind/compare.c", UNIT_TESTS / "own_process.c"]]
    return [*objects, LIBRARY]


def compare(mode, compiler, *flags):
    source = "unwind/workload.f90" if compiler == "gfortran" else "unwind/workload.c"
    program = build(source, compiler, *flags, "-Wl,-z,lazy", *harness(), openmp=False, debug=False)
    lines = run([program, mode]).stdout.splitlines()
    counts = {key: value for line in lines for key, value in json.loads(line).items()}
    assert counts["checked"] >= 1500
    assert counts["wrong"] == counts["incomplete"] == 0
    return counts


@x86_only
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_instruction_has_its_true_callers(compiler, level):
    counts = compare("step", compiler, level)
    assert counts["unjudged"] == 0
    assert counts["in_loader"] and counts["by_base_register"], "lazy binding was not stepped"
    assert counts["by_expression"], "the PLT was not stepped"
    if compiler != "gfortran":
        assert counts["in_vdso"]
    if compiler == "gcc":
        assert counts["by_scratch_register"], "no realigned frame was stepped"


@x86_only
@pytest.mark.parametrize("flags", [
    "-fuse-ld=lld",
    "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt",
    "-Wl,--no-ld-generated-unwind-info",
    "-Wl,--no-ld-generated-unwind-info,-z,ibtplt",
])
def test_stubs_without_unwind_data(flags):
    assert compare("step", "gcc", *flags.split())["in_undescribed_stub"]


@x86_only
@pytest.mark.parametrize("flags", [
    "-fno-omit-frame-pointer", "-no-pie -fno-pie", "-fstack-clash-protection", "-Os",
    "-fcf-protection -Wl,-z,ibtplt", "-static-pie", "-fuse-ld=gold",
])
def test_other_ways_to_build(flags):
    require_linking("gcc", *flags.split())
    assert compare("step", "gcc", *flags.split())["unjudged"] == 0


@pytest.mark.parametrize("compiler", COMPILERS)
def test_random_interruptions_agree_with_libgcc(compiler):
    # libgcc follows the stale rule in the epilogue of such a frame, and can crash there.
    flags = [] if compiler == "gfortran" else ["-DWITHOUT_DYNAMIC_REALIGNMENT"]
    counts = compare("timer", compiler, *flags)
    assert counts["unjudged"] < counts["checked"] / 4
