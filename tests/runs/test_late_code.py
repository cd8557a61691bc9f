"""Plug-ins that are bound deeply, or have no file, are measured and named like any other code."""

import shutil

import pytest

from support import build, line_of, one, record, scratch_folder

SOURCE = "late_code.c"
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def host(*flags):
    return build(SOURCE, "gcc", "-ldl", *flags, openmp=False)


def plugin(compiler="gcc", *flags, name="alpha"):
    return build(SOURCE, compiler, "-shared", "-fPIC", f"-DPLUGIN={name}", *flags,
                 name=f"{name}.so")


def warnings(recording):
    return {row["code"] for row in recording.json["audit"]["problems"]}


def assert_whole(recording, names=("alpha",)):
    for name, work_s in zip(names, recording.truth["work_s"]):
        assert recording.function(name)["self_s"] == pytest.approx(work_s, rel=0.3)
        assert recording.function(name)["file"].endswith(SOURCE)
    regions = recording.json["regions"]
    assert sum(region["instances"] for region in regions) == 5 * len(names)
    assert {region["line"] for region in regions} == {line_of(SOURCE, "// the region")}
    assert not warnings(recording) & {"unrecorded_time", "unseen_threads", "deep_binding",
                                      "module_changed", "no_debug_information", "no_ompt"}


@pytest.mark.parametrize("mode", ["deep", "deep,lazy"])
def test_a_deeply_bound_plugin_has_its_threads_regions_and_locks(cc, mode):
    recording = record(host(), mode, plugin(cc), rate=1000, env=PASSIVE)
    assert_whole(recording)
    assert one(recording.json["locks"], kind="lock")["acquisitions"] == 10


def test_a_deeply_bound_plugin_keeps_its_own_runtime_beside_another():
    recording = record(host(), "deep", plugin("clang"), plugin("gcc", name="beta"), rate=1000,
                       env=PASSIVE)
    assert recording.function("beta")["self_s"] == \
        pytest.approx(recording.truth["work_s"][1], rel=0.3)
    assert "deep_binding" in warnings(recording) and "unrecorded_time" not in warnings(recording)


def test_threads_that_start_unseen_are_not_blamed_on_another_process():
    recording = record(host(), "deep", plugin("gcc", "-DEARLY_THREAD"), env=PASSIVE)
    assert "unseen_threads" in warnings(recording) and "unrecorded_time" not in warnings(recording)


@pytest.mark.parametrize("mode", ["unlink", "memfd", "unlink,fork", "memfd,deep"])
def test_a_library_without_a_file_has_its_names(mode):
    library = shutil.copy(plugin(), scratch_folder())
    assert_whole(record(host(), mode, library, rate=1000, env=PASSIVE, unprivileged=True))


def test_memfds_of_one_name_and_no_build_id_stay_apart():
    libraries = [plugin("gcc", "-Wl,--build-id=none", name=name) for name in ("alpha", "beta")]
    assert_whole(record(host(), "memfd", *libraries, rate=1000, env=PASSIVE), ("alpha", "beta"))


def test_dlopen_still_searches_the_path_of_its_caller():
    library = plugin()
    program = host(f"-Wl,--enable-new-dtags,-rpath,{library.parent}")
    assert_whole(record(program, "plain", library.name, rate=1000, env=PASSIVE))
