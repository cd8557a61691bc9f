"""Options, markers and fixtures that all whole-run tests share; support.py has the helpers."""

import fcntl
import os
import tempfile

import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true",
                     help="rewrite the files in tests/golden instead of comparing with them")


def pytest_report_header():
    compilers = ", ".join(" ".join(support.compiler_command(name)) for name in support.COMPILERS)
    return [f"ompscope: {support.OMPSCOPE}", f"sanitized: {support.SANITIZED}",
            f"compilers: {compilers}"]


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("exclusive") is not None)


@pytest.fixture(autouse=True)
def cpus_to_itself(request):
    """Keeps exclusive tests apart, also those of several pytest processes."""
    if not request.node.get_closest_marker("exclusive"):
        yield
        return
    path = os.path.join(tempfile.gettempdir(), f"ompscope-tests-{os.getuid()}.lock")
    with open(path, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture(scope="module", params=["gcc", "clang"])
def cc(request):
    """Each C compiler in turn, and with it each OpenMP runtime."""
    return request.param


@pytest.fixture(scope="module", params=["g++", "clang++"])
def cxx(request):
    """Each C++ compiler in turn."""
    return request.param


@pytest.fixture
def golden(request):
    """golden(NAME, TEXT) compares TEXT with tests/golden/NAME."""
    def compare(name, text):
        path = support.ROOT / "tests" / "golden" / name
        if request.config.getoption("--update-golden", False):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8"), "if intended, pass --update-golden"
    return compare
