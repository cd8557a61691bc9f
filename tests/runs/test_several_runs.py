"""Which files are one run: the ranks of a job, series from `scale`, repeats and copies."""

import json
import re
import shutil

import pytest
from support import build, ompscope, scratch_folder

VIEWS = ["summary", "regions", "threads", "ranks", "audit", "advise", "top", "stacks",
         "callers changing", "export json"]


def record_job(folder, job, *flags):
    """Gives the files of the job's two ranks."""
    before = set(folder.glob("*"))
    for rank in range(2):
        ompscope("record", "-q", "-o", folder, "--", build("two_versions.c", "gcc", *flags),
                 threads=1, env={"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2,
                                 "PMIX_NAMESPACE": job})
    return sorted(set(folder.glob("*")) - before)


@pytest.fixture(scope="module")
def jobs():
    """A folder with a job of another build and then two repeats, and each job's files."""
    folder = scratch_folder() / "jobs"
    return folder, [record_job(folder, "a", "-DEDITED"), record_job(folder, "b"),
                    record_job(folder, "c")]


@pytest.fixture(scope="module")
def series():
    """A folder from `scale`, with names that give nothing away."""
    folder = scratch_folder() / "series"
    ompscope("scale", "-t", "1,2", "-r", 1, "-o", folder, "--", build("two_versions.c"))
    for number, path in enumerate(sorted(folder.glob("*.ompscope"))):
        path.rename(folder / f"rank{number}.ompscope")
    return folder


def runs_on_page(*operands):
    return len(re.findall(r'id="run-\d+"', ompscope("html", "-o", "-", *operands).stdout))


def headlines(*operands):
    return " ".join(json.loads(ompscope("diff", "--format", "json", *operands).stdout)["headlines"])


@pytest.mark.parametrize("view", VIEWS)
def test_the_files_of_a_job_read_as_its_folder_does(jobs, view, tmp_path):
    files = jobs[1][0]
    for path in files:
        shutil.copy(path, tmp_path)
    named = ompscope(*view.split(), files[1], files[0], files[1])
    assert named.stdout == ompscope(*view.split(), tmp_path).stdout


def test_commands_of_several_runs_count_jobs_and_not_files(jobs, tmp_path):
    folder, (a, b, c) = jobs
    assert [runs_on_page(*a), runs_on_page(*a, *b, *c), runs_on_page(folder)] == [1, 3, 1]
    points = json.loads(ompscope("scale", "--format", "json", *a).stdout)["program"]["rows"]
    assert [point["threads"] for point in points] == [2]
    merged = tmp_path / "merged.ompscope"
    assert "merged 2 profiles" in ompscope("merge", "-o", merged, *a).stderr
    assert runs_on_page(merged, a[0]) == runs_on_page(merged, *a) == 1
    assert "separate runs" in ompscope("summary", *a, *b, status=2).stderr


def test_diff_takes_jobs_and_their_repeats(jobs):
    folder, (a, b, c) = jobs
    assert "With 1 old run and 1 new" in headlines(*a, *b)
    assert "ranks of one job" in ompscope("diff", *a, status=2).stderr
    assert "With 1 old run and 1 new" in headlines(a[0], "vs", a[1])
    assert "put 'vs' between" in ompscope("diff", *a, *b, *c, status=2).stderr
    said = headlines(*b, *c, "vs", folder)
    assert "2 old runs and 2 new" in said and "are left out" in said
    assert "2 runs are on both sides" in said


@pytest.mark.parametrize("view", [view for view in VIEWS if view != "advise"] + ["merge -o m"])
def test_a_view_of_one_run_asks_which_of_a_series(series, view):
    said = ompscope(*view.split(), series, status=2, cwd=series.parent).stderr
    assert "holds 2 separate runs" in said and str(series / "rank1.ompscope") in said


def test_a_series_is_known_by_its_runs(series):
    assert runs_on_page(series) == 2
    assert "what_if" not in json.loads(ompscope("advise", "--format", "json", series).stdout)
    assert "different thread counts" in ompscope("diff", series, series, status=2).stderr


def test_a_copy_is_no_repeat(series, tmp_path):
    one, two = sorted(series.glob("*.ompscope"))
    copy = shutil.copy(one, tmp_path / "copy.ompscope")
    assert "With 1 old run and 1 new" in headlines(one, copy, "vs", two, two)
    assert "counts once" in ompscope("summary", one, copy).stderr


def test_repeats_stop_at_a_failure_and_keep_its_status(tmp_path):
    script = "test -e second && exit 7; test -e first && touch second; touch first"
    result = ompscope("record", "-q", "-r", 5, "-o", "runs", "--", "sh", "-c", script,
                      cwd=tmp_path, status=7)
    assert "stopped after run 3 of 5" in result.stderr
    assert len(list(tmp_path.glob("runs/*.ompscope"))) == 3
    assert "with -o" in ompscope("record", "-r", 2, "--", "true", status=2).stderr
