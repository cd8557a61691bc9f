"""Threads that come and go share lanes, and every figure still holds."""

import pytest

from support import build, nine_in_ten, one, record, undisturbed

PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def run(scenario, *operands, compiler=None, **options):
    return record(build("lanes.c", compiler), scenario, *operands, **options)


def assert_states_sum_to_lifetimes(recording):
    for track in recording.json["threads"]:
        assert sum(track["time"].values()) == pytest.approx(track["lifetime_s"], abs=1e-6)
    [worst] = recording.rows("query", "SELECT max(abs(unbooked_s)) AS seconds FROM threads")
    assert worst["seconds"] < 1e-4


def test_each_role_has_one_lane_with_its_threads_sums():
    recording = undisturbed(run, "two_roles")
    truth, tracks = recording.truth, recording.json["threads"]
    assert_states_sum_to_lifetimes(recording)
    assert sum(track["threads"] for track in tracks) == 1 + 70 + 1100
    computing, sleeping = one(tracks, threads=1000), one(tracks, threads=100)
    assert computing["cpu_s"] == pytest.approx(truth["computing_cpu_s"], rel=0.1)
    assert computing["lifetime_s"] == pytest.approx(truth["computing_s"], rel=0.2)
    assert computing["blocked_s"] < 0.1 * computing["lifetime_s"]
    assert sleeping["lifetime_s"] == pytest.approx(truth["sleeping_s"], rel=0.1)
    assert sleeping["blocked_s"] == pytest.approx(0.2, rel=0.2)
    assert recording.json["audit"]["setup_s"] > 1100 * 1e-6
    assert recording.json["audit"]["cost_s"] > recording.json["audit"]["setup_s"]


def test_the_audit_owns_the_cost_of_many_brief_processes():
    recording = record("sh", "-c", "for step in $(seq 800); do /bin/true; done")
    problem = one(recording.json["audit"]["problems"], code="measuring_cost")
    assert "setting up processes" in problem["message"]


def test_a_range_has_none_of_a_lanes_time_while_it_is_vacant():
    recording = run("bursts")
    truth = recording.truth
    lane = max(recording.json["threads"], key=lambda track: track["threads"])
    paused_s = lane["began_s"] + truth["paused_s"]

    def lifetime_in(*options):
        return sum(track["lifetime_s"] for track in recording.export(*options)["threads"]
                   if track["tid"] == lane["tid"])

    assert lifetime_in("--from", paused_s + 0.1, "--to", paused_s + 0.3) == 0
    assert lifetime_in("--to", paused_s + 0.1) == pytest.approx(truth["first_burst_s"], rel=0.25)


def test_nested_teams_have_exact_counts_and_a_size_that_levels_off(cc):
    short, long = (run("nested", steps, compiler=cc, env=PASSIVE) for steps in (150, 1500))
    assert_states_sum_to_lifetimes(long)
    assert {row["level"]: row["instances"] for row in long.json["regions"]} == {1: 1500, 2: 3000}
    [inner] = long.rows("query", """SELECT total(count) AS entered FROM ledger
        WHERE site_id IN (SELECT site_id FROM regions WHERE level = 2)""")
    assert inner["entered"] == long.truth["entered"]
    assert len(long.json["threads"]) < 2 * len(short.json["threads"])


def test_setting_up_threads_is_not_taken_for_an_unrecorded_process():
    recording = run("nested", 6000, compiler="gcc", env=PASSIVE)
    codes = [problem["code"] for problem in recording.json["audit"]["problems"]]
    assert "unrecorded_time" not in codes


def test_lanes_that_take_turns_do_not_add_up_to_a_larger_team():
    recording = run("teams_in_turn")
    assert recording.json["team_threads"] == 1
    assert [row["instances"] for row in recording.json["regions"]] == [200, 200]


def test_a_thread_that_stays_in_a_lane_is_sampled_and_survives_a_kill():
    recording = run("stays_and_is_killed", status=128 + 9)
    assert_states_sum_to_lifetimes(recording)
    lane = one(recording.json["threads"], threads=140 - 64 + 2)
    assert lane["blocked_s"] >= 0.45
    assert 0.03 < recording.function("busy")["total_s"] < recording.truth["busy_s"] + 0.025
    asleep = recording.rows("query", f"""SELECT total(seconds) AS seconds FROM samples
        WHERE kind = 'blocked' AND tid = {lane["tid"]}""")
    assert asleep[0]["seconds"] == pytest.approx(lane["blocked_s"], rel=0.3)


@nine_in_ten()
def test_a_thread_is_sampled_as_usual_once_it_stops_starting_others():
    recording = undisturbed(run, "churns_then_computes")
    assert recording.function("afterwards")["total_s"] == \
        pytest.approx(recording.truth["afterwards_s"], rel=0.15)
    # The ticks alone would give more samples than the rate asks for.
    [taken] = recording.rows("query", """SELECT total(seconds) / total(count) AS period_s
        FROM samples
        WHERE stack_id IN (SELECT stack_id FROM frames WHERE function = 'afterwards')""")
    assert taken["period_s"] == pytest.approx(1 / recording.json["audit"]["rate_hz"], rel=0.12)


def test_a_fork_child_has_lanes_of_its_own():
    recording = run("forks")
    assert_states_sum_to_lifetimes(recording)
    counts = recording.rows("query", "SELECT sum(threads) AS n FROM threads GROUP BY process_id")
    assert [row["n"] for row in counts] == [1 + 3 * 70, 1 + 2 * 70]
