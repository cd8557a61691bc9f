// Reading a folder of ranks as one profile, and coarsening timelines.
#include "scratch.h"
#include "synthetic.h"

#include "profile/check.h"
#include "profile/job.h"
#include "profile/labels.h"
#include "profile/thin.h"

#include <fcntl.h>
#include <string.h>

static struct profile *make_rank(int rank, int rank_count)
{
    return synthetic_profile(
        (struct synthetic_shape){2, 40 + 30 * (rank & 1), 3, rank, rank_count});
}

static void write_rank(const char *job, double started_at, int rank, int rank_count)
{
    SCOPED(profile_release) struct profile *profile = make_rank(rank, rank_count);
    profile->runs.items[0].job = job;
    profile->runs.items[0].started_at = started_at;
    profile->files.items[0].text = rank == 1 ? "int main;" : NULL;
    SCOPED(free_pointer) char *path = string_format("%d.%s.%.0f.ompscope", rank, job, started_at);
    expect_success(profile_write(profile, path));
}

static struct profile *read_folder(void)
{
    struct profile *profile = NULL;
    expect_success(profile_read(".", PROFILE_ALL, &profile));
    expect_success(profile_check(profile));
    return profile;
}

static bool warns(const struct profile *profile, const char *words)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (strstr(warning->message, words))
            return true;
    return false;
}

// Depends on every sample's thread, site, weight and whole stack, but on no row's id.
static double signature(const struct profile *profile, row_id run)
{
    double sum = 0;
    VECTOR_EACH (sample, &profile->samples) {
        const struct thread_row *thread = &profile->threads.items[sample->thread];
        const struct site_row *site = &profile->sites.items[sample->site];
        assert_int_equal(site->process, thread->process);
        uint64_t hash = hash_mix((uint64_t)thread->tid << 32 | (uint64_t)site->line);
        for (row_id at = sample->stack; at != NO_ID; at = profile->stacks.items[at].caller)
            hash = hash_mix(
                hash +
                (uint64_t)profile->locations.items[profile->stacks.items[at].location].address);
        if (profile->processes.items[thread->process].run == run)
            sum += sample->weight * (double)(hash % 1000);
    }
    return sum;
}

UNIT_TEST(ranks_keep_their_figures_and_share_their_code)
{
    for (int rank = 0; rank < 12; rank++)
        write_rank("job", 100 - rank, rank, 12);
    SCOPED(profile_release) struct profile *whole = read_folder();
    assert_int_equal(whole->runs.count, 12);
    assert_int_equal(whole->warnings.count, 0);
    for (int rank = 0; rank < 12; rank++) {
        SCOPED(profile_release) struct profile *part = make_rank(rank, 12);
        assert_int_equal(whole->runs.items[rank].rank, rank);
        assert_float_equal(signature(whole, rank) / signature(part, 0), 1, 1e-6);
        assert_in_range(whole->stacks.count, part->stacks.count, 40 + 70);
    }
    assert_int_equal(whole->modules.count, 1);
    assert_string_equal(whole->files.items[0].text, "int main;");
}

UNIT_TEST(missing_killed_and_damaged_ranks_are_reported)
{
    write_rank("job", 100, 1, 7);
    write_rank("job", 100, 5, 7);
    close(creat("2.ompscope", 0600));
    close(creat("3.ompscope.spool", 0600));
    SCOPED(profile_release) struct profile *whole = read_folder();
    assert_int_equal(whole->runs.count, 2);
    assert_true(warns(whole, "ranks 0, 2-4, 6 are missing; the figures are those of the other 2"));
    assert_true(warns(whole, "2.ompscope is empty"));
    assert_true(warns(whole, "ompscope recover"));
}

UNIT_TEST(an_earlier_job_fills_no_gap)
{
    for (int rank = 0; rank < 3; rank++) {
        write_rank("other", 1990, rank, 3);
        write_rank("same", 1000 + 100 * (rank == 1), rank, 3);
    }
    write_rank("same", 2000, 0, 3);
    write_rank("same", 2001, 2, 3);
    SCOPED(profile_release) struct profile *whole = read_folder();
    assert_int_equal(whole->runs.count, 2);
    VECTOR_EACH (run, &whole->runs)
        assert_true(run->started_at >= 2000);
    assert_true(warns(whole, "rank 1 is missing"));
    assert_true(warns(whole, "6 profiles"));
}

UNIT_TEST(a_merged_file_in_the_folder_is_not_counted_again)
{
    write_rank("job", 100, 0, 2);
    write_rank("job", 100, 1, 2);
    SCOPED(profile_release) struct profile *first = read_folder();
    expect_success(profile_write(first, "merged.ompscope"));
    SCOPED(profile_release) struct profile *second = read_folder();
    second->warnings.count = 0;
    expect_same_profile(first, second);
}

UNIT_TEST(runs_without_ranks_are_no_job)
{
    write_rank("", 100, -1, 0);
    write_rank("", 200, -1, 0);
    struct profile *profile = NULL;
    expect_failure(profile_read(".", PROFILE_ALL, &profile), "holds 2 separate runs");
}

UNIT_TEST(files_are_sorted_into_jobs_by_what_they_hold)
{
    const char *paths[] = {"1.a.100.ompscope", "0.a.200.ompscope", "-1..150.ompscope",
                           "0.a.100.ompscope", "1.a.200.ompscope", "./1.a.100.ompscope",
                           "0.b.100.ompscope"};
    for (int rank = 0; rank < 2; rank++) {
        write_rank("a", 100, rank, 2);
        write_rank("a", 200, rank, 2);
    }
    write_rank("b", 100, 0, 2);
    write_rank("", 150, -1, 0);
    SCOPED(job_list_deinit) struct job_list list = {0};
    for (size_t at = 0; at < COUNT_OF(paths); at++)
        expect_success(job_list_add(&list, paths[at]));
    job_list_group(&list);
    const size_t sizes[] = {2, 2, 1, 1}, first_paths[] = {3, 1, 2, 6};
    assert_int_equal(list.jobs.count, 4);
    for (size_t at = 0; at < 4; at++) {
        assert_int_equal(list.jobs.items[at].members.count, sizes[at]);
        assert_string_equal(list.jobs.items[at].members.items[0].path, paths[first_paths[at]]);
    }
    assert_int_equal(list.warnings.count, 1);
}

UNIT_TEST(a_folder_without_profiles_says_so)
{
    struct profile *profile = NULL;
    expect_failure(profile_read(".", PROFILE_ALL, &profile), "has no profile");
}

static double snapshot_work_s(const struct profile *profile)
{
    double sum = 0;
    VECTOR_EACH (row, &profile->snapshots)
        sum += row->state == STATE_WORK ? row->count * profile->runs.items[0].snapshot_s : 0;
    return sum;
}

UNIT_TEST(coarser_timelines_keep_the_totals)
{
    SCOPED(profile_release) struct profile *profile = make_rank(0, 1);
    size_t distinct = profile->samples.count;
    for (size_t at = 0; at < 500 * distinct; at++) {
        struct sample_row row = profile->samples.items[at % distinct];
        row.bucket = (int32_t)(at / distinct);
        VECTOR_PUSH(&profile->samples, row);
    }
    double samples = signature(profile, 0), work_s = snapshot_work_s(profile);
    double bucket_s = profile->runs.items[0].bucket_s;
    struct row_budget budget = {70 * distinct, profile->snapshots.count * 2 / 3};
    profile_thin(profile, budget);
    expect_success(profile_check(profile));
    assert_in_range(profile->samples.count, budget.samples / 2, budget.samples);
    assert_in_range(profile->snapshots.count, budget.snapshots / 2, budget.snapshots);
    assert_float_equal(profile->runs.items[0].bucket_s, 8 * bucket_s, 1e-6);
    assert_float_equal(signature(profile, 0) / samples, 1, 1e-6);
    assert_float_equal(snapshot_work_s(profile) / work_s, 1, 0.05);
}

// Each rank labels its samples in another order, so the ranks' ids for a set differ.
static void write_labelled_rank(int rank)
{
    SCOPED(profile_release) struct profile *profile = make_rank(rank, 2);
    SCOPED(index_deinit) struct index index = {0};
    const char *keys[] = {"cause", "part"}, *values[][2] = {{"futex", "kernel"}, {"io", "kernel"}};
    struct sample_row row = profile->samples.items[0];
    profile->samples.count = 0;
    for (int at = 0; at < 4000; at++) {
        int cause = (at + rank) % 2, key = at / 2 % 2;
        row.labels = labels_with(profile, &index, NO_ID, keys[key], "replaced");
        row.labels = labels_with(profile, &index, row.labels, keys[!key], values[cause][!key]);
        row.labels = labels_with(profile, &index, row.labels, keys[key], values[cause][key]);
        row.bucket = at / 4;
        row.weight = 1 + cause;
        VECTOR_PUSH(&profile->samples, row);
    }
    profile_thin(profile, (struct row_budget){0, SIZE_MAX});
    assert_int_equal(profile->samples.count, 2 * 8);
    expect_success(profile_write(profile, rank ? "1.ompscope" : "0.ompscope"));
}

UNIT_TEST(labels_stay_with_their_samples_through_thinning_and_merging)
{
    write_labelled_rank(0);
    write_labelled_rank(1);
    SCOPED(profile_release) struct profile *whole = read_folder();
    double weights[2] = {0};
    row_id sets[2] = {NO_ID, NO_ID};
    VECTOR_EACH (sample, &whole->samples) {
        assert_string_equal(labels_find(whole, sample->labels, "part"), "kernel");
        assert_null(labels_find(whole, sample->labels, "other"));
        int cause = strcmp(labels_find(whole, sample->labels, "cause"), "io") == 0;
        weights[cause] += sample->weight;
        assert_true(sets[cause] == NO_ID || sets[cause] == sample->labels);
        sets[cause] = sample->labels;
    }
    assert_true(weights[0] == 4000 && weights[1] == 8000);
}

UNIT_TEST(the_values_of_a_label_are_bounded)
{
    SCOPED(profile_release) struct profile *profile = profile_create();
    SCOPED(index_deinit) struct index index = {0};
    row_id set = NO_ID;
    for (int at = 0; at < 2 * PROFILE_MOST_LABELS; at++)
        set = labels_with(profile, &index, NO_ID, "call", pool_format(&profile->pool, "%d", at));
    assert_string_equal(labels_find(profile, set, "call"), LABEL_OTHER);
    assert_int_equal(profile->labels.count, PROFILE_MOST_LABELS + 1);
    assert_int_equal(labels_with(profile, &index, NO_ID, "call", "7"), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(ranks_keep_their_figures_and_share_their_code),
        SCRATCH_TEST(missing_killed_and_damaged_ranks_are_reported),
        SCRATCH_TEST(an_earlier_job_fills_no_gap),
        SCRATCH_TEST(a_merged_file_in_the_folder_is_not_counted_again),
        SCRATCH_TEST(runs_without_ranks_are_no_job),
        SCRATCH_TEST(files_are_sorted_into_jobs_by_what_they_hold),
        SCRATCH_TEST(a_folder_without_profiles_says_so),
        SCRATCH_TEST(labels_stay_with_their_samples_through_thinning_and_merging),
        cmocka_unit_test(the_values_of_a_label_are_bounded),
        cmocka_unit_test(coarser_timelines_keep_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
