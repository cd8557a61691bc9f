#include "script.h"

#include "model/checkpoint.h"
#include "profile/check.h"

#include <dlfcn.h>
#include <link.h>
#include <math.h>

#define ROUNDING_S 1e-7

void script_assert_near(double actual, double expected, const char *file, int line)
{
    if (!(fabs(actual - expected) <= ROUNDING_S * fmax(1, fabs(expected))))
        fail_msg("%s:%d: %.9g is not %.9g", file, line, actual, expected);
}

void script_play(struct model *model, struct record *record)
{
    for (int at = 0; at < RECORD_MOST_STRINGS; at++)
        record->strings[at] = record->strings[at] ? record->strings[at] : "";
    model_apply(model, record);
}

void script_clock(struct model *model, uint64_t ms)
{
    PLAY(model, CLOCK, 0, .clock = {.ticks = AT_MS(ms), .nanoseconds = ms * 1000000});
}

static const char *runtime_path(void)
{
    static struct link_map *map;
    if (!map) {
        void *library = dlopen("libgomp.so.1", RTLD_LAZY);
        assert_non_null(library);
        assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
    }
    return map->l_name;
}

struct model *script_begin(void)
{
    struct model *model = model_create();
    // The rough rate is a percent off, as it may be.
    PLAY(model, RUN, 0,
         .run = {.snapshots = {SCRIPT_ORIGIN, MS(1)}, .ticks_per_second = 1010000, .rank = -1});
    script_clock(model, 0);
    PLAY(model, PROCESS, 0, .process_info = {.began = AT_MS(0), .methods = METHOD_INTERPOSED});
    PLAY(model, MODULE, 0, .module.number = 1, .strings = {"/nonexistent/program"});
    PLAY(model, MODULE, 0, .module.number = 2, .strings = {runtime_path()});
    return model;
}

static double ledger_entry(const struct profile *profile, const struct off_cpu_row *part)
{
    double seconds = 0;
    VECTOR_EACH (row, &profile->ledger)
        if (row->thread == part->thread && row->site == part->site)
            seconds += row->time_s[part->state];
    return seconds;
}

static void check_sums(const struct profile *profile, row_id id)
{
    const struct thread_row *thread = &profile->threads.items[id];
    double states_s = 0, preempted_s = 0, blocked_s = 0, snapshots = 0;
    VECTOR_EACH (row, &profile->ledger)
        for (int state = 0; state < STATE_COUNT && row->thread == id; state++)
            states_s += row->time_s[state];
    VECTOR_EACH (row, &profile->off_cpu) {
        if (row->thread != id)
            continue;
        assert_true(row->preempted_s >= 0 && row->blocked_s >= 0);
        assert_true(row->preempted_s + row->blocked_s <= ledger_entry(profile, row) + ROUNDING_S);
        preempted_s += row->preempted_s;
        blocked_s += row->blocked_s;
    }
    VECTOR_EACH (row, &profile->snapshots)
        snapshots += row->thread == id ? row->count : 0;
    double lifetime_s = thread_lifetime_s(thread);
    assert_seconds(states_s, lifetime_s);
    assert_seconds(preempted_s, thread->preempted_s);
    assert_seconds(blocked_s, lifetime_s - thread->cpu_s - thread->preempted_s);
    double span_s = thread->ended_s - thread->began_s;
    assert_true(snapshots <= span_s / profile->runs.items[0].snapshot_s + 2);
}

static bool write_bytes(void *file, void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

static bool read_bytes(void *file, void *bytes, size_t size)
{
    return fread(bytes, 1, size, file) == size;
}

char *script_save(struct model *model, size_t *ret_size)
{
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, ret_size);
    assert_true(checkpoint_save(model, write_bytes, file));
    fclose(file);
    model_destroy(model);
    return bytes;
}

struct model *script_restore(char *bytes, size_t size)
{
    SCOPED(close_file) FILE *file = fmemopen(bytes, size, "r");
    struct model *model = model_create();
    if (checkpoint_restore(model, read_bytes, file))
        return model;
    model_destroy(model);
    return NULL;
}

struct profile *script_end(struct model *model, uint64_t ms)
{
    size_t size;
    SCOPED(free_pointer) char *checkpoint = script_save(model, &size);
    model = script_restore(checkpoint, size);
    assert_non_null(model);
    script_clock(model, ms);
    PLAY(model, END, 0, .end = {.time = AT_MS(ms), .complete = true});
    struct profile *profile = NULL;
    assert_null(model_finish(model, &profile));
    model_destroy(model);
    struct error *error = profile_check(profile);
    if (error)
        fail_msg("%s", error->message);
    for (row_id thread = 0; thread < (row_id)profile->threads.count; thread++)
        check_sums(profile, thread);
    return profile;
}
