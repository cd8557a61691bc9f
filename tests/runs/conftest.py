"""Options, markers and fixtures that all whole-run tests share; support.py has the helpers."""

import fcntl
import os
import signal
import tempfile
import threading

import pytest

pytest.register_assert_rewrite("support", "pasting")

import limits  # noqa: E402
import mpi_launchers  # noqa: E402
import pasting  # noqa: E402
import support  # noqa: E402


def pytest_configure():
    # A shell starts background jobs with SIGINT ignored, which the tested programs would inherit.
    # xdist now and then runs a worker off its main thread, but has then passed the default on.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true",
                     help="rewrite the files in tests/golden instead of comparing with them")
    parser.addoption("--strict-skips", action="store_true",
                     help="fail on a skip that no limit of this machine explains; see limits.py")


def fail_if_skipped_unexpectedly(config, report):
    if not config.getoption("--strict-skips", False) or not report.skipped:
        return
    # An expected failure is reported as a skip, but without the usual (file, line, reason).
    text = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
    reason = text.removeprefix("Skipped: ")
    if not limits.explains(reason):
        report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    fail_if_skipped_unexpectedly(item.config, (yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    fail_if_skipped_unexpectedly(collector.config, (yield).get_result())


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


@pytest.fixture(autouse=True)
def offered_lines_are_safe(cpus_to_itself):
    yield
    pasting.check_offered_lines()


@pytest.fixture(scope="module", params=["gcc", "clang"])
def cc(request):
    """Each C compiler in turn, and with it each OpenMP runtime."""
    return request.param


@pytest.fixture(scope="module", params=["g++", "clang++"])
def cxx(request):
    """Each C++ compiler in turn."""
    return request.param


@pytest.fixture(params=mpi_launchers.LIBRARIES)
def mpi(request):
    """Each MPI library in turn."""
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
