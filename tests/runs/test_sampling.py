"""Samples against what the program itself measured."""

import pytest

from support import assert_between, build, nine_in_ten, record, undisturbed

pytestmark = pytest.mark.exclusive

TRIGGERS = ["perf", "timer"]


def sample(scenario, *arguments, compiler="gcc", trigger="perf", options=(), rate=1000, **others):
    return record(build("sampling.c", compiler), scenario, *arguments, rate=rate,
                  options=["--trigger", trigger, *options], **others)


def assert_shares(recording, points):
    truth = recording.truth
    measured = {name: recording.function(name)["total_s"] for name in truth}
    for name, allowed in points.items():
        assert measured[name] / sum(measured.values()) == \
            pytest.approx(truth[name] / sum(truth.values()), abs=allowed / 100), name


def assert_threads_add_up(recording):
    for thread in recording.json["threads"]:
        assert thread["sampled_s"] == pytest.approx(thread["cpu_s"], rel=0.05)


@nine_in_ten()
def test_shares_of_computing_system_calls_and_page_faults(cc):
    recording = sample("shares", compiler=cc, unprivileged=True)
    # At this rate, delivering the signals adds about a point to the kernel's share.
    assert_shares(recording, {"heavy": 2, "light": 2, "reads": 5, "faults": 5})
    assert_threads_add_up(recording)
    assert recording.json["audit"]["trigger"] == "perf"


@nine_in_ten()
def test_shares_at_the_default_rate(cc):
    recording = sample("shares", compiler=cc, rate=None, unprivileged=True)
    # A sample is 0.4 points, and each of a function's four stretches may gain or lose one.
    assert_shares(recording, {"heavy": 3, "light": 3, "reads": 5, "faults": 5})
    assert_threads_add_up(recording)


@nine_in_ten()
def test_shares_with_the_timer_alone():
    recording = sample("shares", trigger="timer")
    assert_shares(recording, {"heavy": 5, "light": 5, "reads": 5, "faults": 5})
    assert_threads_add_up(recording)
    assert recording.json["audit"]["trigger"] == "timer"


def test_stacks_are_complete_under_a_huge_frame_deep_calls_and_a_callback(cc):
    recording = sample("hard_stacks", compiler=cc)
    samples = sum(thread["samples"] for thread in recording.json["threads"])
    assert recording.json["audit"]["incomplete_stacks"] <= samples / 100
    total = {row["name"]: row["total_s"] for row in recording.json["functions"]}
    assert total["huge_frame"] + total["descend"] >= 0.99 * total["heavy"] > 0.35
    assert total["sorts"] >= 0.99 * total["compare"] > 0.05
    assert total["main"] >= 0.99 * (total["heavy"] + total["compare"])


def test_a_stack_past_the_depth_limit_keeps_both_ends():
    recording = sample("too_deep")
    inner = recording.function("heavy")["total_s"]
    assert inner == pytest.approx(recording.truth["heavy"], rel=0.3)
    assert recording.function("too_deep")["total_s"] >= 0.99 * inner
    assert recording.function("descend")["total_s"] >= 0.99 * inner


def test_a_stack_that_takes_longer_than_a_period_to_walk_lets_the_program_run():
    recording = sample("very_deep", rate=4000, timeout=20)
    truth = recording.truth
    assert truth["deep"] < 2 * truth["shallow"]
    # The program's clock also runs during the samples, which at this rate is a good part of it.
    own_s = truth["deep"] + truth["shallow"]
    assert_between(recording.function("works_at_depth")["self_s"],
                   own_s - recording.json["audit"]["cost_s"], own_s, 0.15 * own_s)


@nine_in_ten()
def test_a_function_locked_to_the_clock_gets_its_share():
    recording = sample("locked_to_clock")
    inside, outside = (recording.function(name)["total_s"] for name in ("in_step", "out_of_step"))
    assert inside / (inside + outside) == pytest.approx(recording.truth["share"], abs=0.03)


@nine_in_ten()
def test_threads_shorter_than_a_period_keep_their_time():
    recording = undisturbed(sample, "short_threads", rate=None)
    assert sum(track["threads"] for track in recording.json["threads"]) == 1501
    assert recording.function("brief")["total_s"] == \
        pytest.approx(recording.truth["brief"], rel=0.25)


def test_posix_and_c11_threads_are_sampled():
    recording = sample("plain_threads")
    for name in ("c11_thread", "posix_thread"):
        assert 0.035 < recording.function(name)["total_s"] < recording.truth[name] + 0.02


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_time_with_signals_blocked_goes_to_no_other_function(trigger):
    recording = sample("hidden_half", trigger=trigger)
    assert recording.function("heavy")["total_s"] == \
        pytest.approx(recording.truth["heavy"], rel=0.3)
    thread, = recording.json["threads"]
    assert thread["sampled_s"] < 0.65 * thread["cpu_s"]
    assert "unsampled" in [problem["code"] for problem in recording.json["audit"]["problems"]]


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_an_event_is_sampled_where_it_happens(trigger):
    recording = sample("page_faults", trigger=trigger, options=["--event", "page-faults:50"],
                       unprivileged=True)
    faults = {row["name"]: row["total_events"]
              for row in recording.rows("top", "--clock", "page-faults")}
    assert faults["many_faults"] == pytest.approx(12000, abs=300)
    assert faults["few_faults"] == pytest.approx(3000, abs=300)
    assert recording.function("heavy")["total_s"] == \
        pytest.approx(recording.truth["heavy"], rel=0.3)


def test_an_event_is_counted_by_region_and_thread(cc):
    recording = sample("page_faults", compiler=cc, options=["--count", "page-faults"],
                       unprivileged=True)
    counts = recording.rows("query", "SELECT function, count FROM event_counts JOIN regions"
                                     " USING (region_id)")
    for function, faults in (("many_faults", 6000), ("few_faults", 1500)):
        assert [row["count"] for row in counts if row["function"] == function] == \
            [pytest.approx(faults, abs=150)] * 2


def test_the_default_rate_thins_and_late_code_keeps_its_share():
    recording = sample("early_and_late", rate=None, unprivileged=True)
    for name, seconds in recording.truth.items():
        assert recording.function(name)["total_s"] == pytest.approx(seconds, abs=0.06)
    assert_threads_add_up(recording)
    samples = {row["name"]: row["samples"] for row in recording.rows("top")}
    assert samples["heavy"] == pytest.approx(200 * recording.truth["heavy"], rel=0.15)
    assert samples["light"] == pytest.approx(100 * recording.truth["light"], rel=0.15)


@pytest.mark.parametrize("scenario", ["closes_descriptors", "limits_descriptors"])
def test_a_thread_without_its_descriptor_is_still_sampled(scenario):
    recording = sample(scenario, rate=None)
    assert recording.function("heavy")["total_s"] == \
        pytest.approx(recording.truth["heavy"], rel=0.1)
    assert recording.truth["kept"] == 0


def test_a_fork_child_holds_no_descriptor_of_its_parents_threads():
    assert sample("forks_from_team", rate=None).truth == {"parent": 2, "child": 1}
