"""What becomes of real runs' records: sites, whole stacks and sums. Read through `query`."""

import pytest

from support import build, line_of, record

STATES = ("work idle imbalance lock task_wait mpi creation scheduling reduction atomic tasking "
          "other").split()


def assert_sums_hold(recording):
    threads = recording.rows("query", """
        SELECT *, coalesce(off_preempted_s, 0) AS p, coalesce(off_blocked_s, 0) AS b FROM threads
        LEFT JOIN (SELECT thread_id, total(preempted_s) AS off_preempted_s,
                   total(blocked_s) AS off_blocked_s FROM off_cpu GROUP BY 1) USING (thread_id)""")
    for thread in threads:
        assert sum(thread[f"{state}_s"] for state in STATES) == \
            pytest.approx(thread["lifetime_s"], abs=1e-6)
        assert thread["unbooked_s"] == pytest.approx(0, abs=1e-4)
        assert thread["p"] == pytest.approx(thread["preempted_s"], abs=1e-6)
        assert thread["b"] == pytest.approx(thread["blocked_s"], abs=1e-6)
    return threads


def test_copies_of_a_construct_are_one_site_and_neighbours_are_two(cxx):
    recording = record(build("copies.cpp", cxx), threads=2)

    def column(view, name, mark):
        line = line_of("copies.cpp", mark)
        rows = recording.rows("query", f"SELECT {name} AS n FROM {view} WHERE line = {line}")
        return sorted(row["n"] for row in rows)

    assert column("regions", "instances", "// templated") == [3]
    assert column("regions", "instances", "// shared line") == [1, 2]
    assert column("locks", "acquisitions", "// inlined") == [2, 4, 6]


@pytest.mark.parametrize("levels", [1, 3])
def test_a_workers_time_goes_to_the_caller_of_its_own_instance(cc, levels):
    recording = record(build("openers.c", cc), "teams", levels, rate=1000)

    def seconds_under(*functions):
        within = " AND ".join(f"stack_id IN (SELECT stack_id FROM frames WHERE function = '{name}')"
                              for name in ("leaf", *functions))
        query = f"SELECT total(seconds) AS s FROM samples WHERE kind != 'blocked' AND {within}"
        return recording.rows("query", query)[0]["s"]

    everything = seconds_under()
    assert everything == pytest.approx(recording.truth["seldom"] + recording.truth["often"], rel=.2)
    assert seconds_under("main") == pytest.approx(everything, rel=0.01)
    assert seconds_under("main", "seldom") / everything == pytest.approx(0.25, abs=0.06)
    assert seconds_under("main", "often") / everything == pytest.approx(0.75, abs=0.06)
    booked = " + ".join(f"{part}_s" for part in (*STATES, "nested", "unborn"))
    for region in recording.rows("query", f"""SELECT *, (SELECT total({booked}) FROM ledger
            WHERE region_id = regions.site_id) AS booked_s FROM regions"""):
        assert region["booked_s"] == pytest.approx(2 * region["elapsed_s"], rel=1e-4)
    assert_sums_hold(recording)


def test_thousands_of_short_threads_all_have_a_ledger_in_a_small_file():
    recording = record(build("openers.c"), "threads", 2000)
    assert sum(track["threads"] for track in assert_sums_hold(recording)) == 2001
    assert recording.path.stat().st_size < 1_000_000


def test_the_timeline_covers_the_life_of_threads_that_exit(cc):
    recording = record(build("openers.c", cc), "teams", 2)
    [row] = recording.rows("query", """SELECT (SELECT total(to_s - from_s) FROM timeline) AS seen_s,
                                       total(lifetime_s) AS lifetime_s FROM threads""")
    assert row["seen_s"] == pytest.approx(row["lifetime_s"], rel=0.02)
