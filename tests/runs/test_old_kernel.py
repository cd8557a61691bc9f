"""A kernel before 5.10, as setarch makes this one look: no tick in the kernel raises a signal."""

import json
import platform

import pytest

from support import build, nine_in_ten, ompscope, one, record

OLD_KERNEL = ["setarch", platform.machine(), "--uname-2.6"]


@pytest.mark.exclusive
@pytest.mark.parametrize("compiler, trigger", [("gcc", "perf"), ("clang", "timer")])
@nine_in_ten()
def test_time_in_the_kernel_is_known_by_region(compiler, trigger):
    recording = record(build("counters/counted.c", compiler), "in_the_kernel", prefix=OLD_KERNEL,
                       options=["--trigger", trigger], env={"OMP_PROC_BIND": "true"})
    kernel_s = {row["function"]: row["kernel_s"] for row in recording.rows(
        "query", "SELECT r.function, total(seconds * (kind = 'kernel' AND state = 'work')) kernel_s"
                 " FROM samples JOIN regions r USING (region_id) GROUP BY r.function")}
    truth = recording.truth
    assert kernel_s["briefly_reading"] == pytest.approx(truth["briefly_reading"], rel=0.2)
    assert kernel_s["briefly_computing"] < 0.15 * truth["briefly_reading"]
    assert kernel_s["faulting"] == \
        pytest.approx(truth["kernel_s"] - truth["briefly_reading"], rel=0.25)
    parts = recording.region("faulting")["work_parts"]
    assert parts["kernel"] > 0.6 * sum(parts.values())
    for thread in recording.json["threads"]:
        assert thread["sampled_s"] == pytest.approx(thread["cpu_s"], rel=0.08)
    # The time stands under the region's opener, and under none of the code that it calls.
    stacks = [line for line in recording.view("export", "folded").splitlines()
              if "faulting" in line and "[kernel" in line]
    assert stacks and all("faulting;[kernel, caller unknown]" in line for line in stacks)
    assert "kernel_time" not in [finding["id"] for finding in recording.json["findings"]]


def test_doctor_says_what_an_old_kernel_lacks():
    checks = json.loads(ompscope("doctor", "--format", "json", prefix=OLD_KERNEL).stdout)
    assert one(checks["checks"]["rows"], check="time in the kernel")["verdict"] == "limited"
