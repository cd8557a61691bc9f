// Cache lines that threads fight over: `false_sharing`, and `contended_data` for true sharing.
#include "analysis/advice/sampled_loss.h"

#include <string.h>

// Slots that lie side by side, one for each thread, fill no more cache lines than there are
// threads.
enum { LINES_BEYOND_SLOTS = 4 };

static bool waits_for(const struct advisor *advisor, const struct weight *weight, const void *data)
{
    return sharing_id_of(&advisor->sharing, weight) == ((const struct shared_data *)data)->id;
}

static const char *quoted(struct pool *pool, const char *variable, const char *otherwise)
{
    return *variable ? pool_format(pool, "`%s`", variable) : otherwise;
}

// The heaviest access of another thread, to the same bytes if the sharing is true.
static const struct shared_access *opponent_of(const struct shared_data *data,
                                               const struct shared_access *write)
{
    const struct shared_access *found = NULL;
    VECTOR_EACH (access, &data->accesses)
        if (access->thread != write->thread && access->rank == write->rank &&
            (access->offset == write->offset) == data->is_true &&
            (!found || access->time_s > found->time_s))
            found = access;
    return found;
}

static const char *describe_access(struct pool *pool, const struct shared_access *access)
{
    return pool_format(pool, "%d %s %s at offset %d (%s)", access->thread,
                       access->writes ? "writes" : "reads",
                       quoted(pool, access->variable, "memory"), access->offset,
                       *access->place.where ? access->place.where : access->place.name);
}

static const char *describe(struct pool *pool, const struct shared_data *data,
                            const struct shared_access *write)
{
    const char *evidence = pool_format(
        pool, "Accesses to %d cache line%s take %s of thread time, which is %s of the work.",
        data->lines, PLURAL(data->lines), SECONDS_TEXT(data->time_s), SHARE_TEXT(data->share));
    const struct shared_access *opponent = opponent_of(data, write);
    if (!opponent || data->lines > 1)
        return pool_format(pool, "%s %d threads use them, of which %d write.", evidence,
                           data->threads, data->writers);
    return pool_format(pool, "%s Thread %s while thread %s.", evidence,
                       describe_access(pool, write), describe_access(pool, opponent));
}

static void prescribe_for_false_sharing(struct pool *pool, const struct shared_data *data,
                                        const struct source_location *place,
                                        struct finding *finding)
{
    const char *name = quoted(pool, data->variable, "these data");
    const char *how = source_is_fortran(place) ? "by padding it to 128 bytes"
                      : source_is_cpp(place)   ? "with `alignas(128)`"
                                               : "with `_Alignas(128)`";
    finding->kind = FINDING_FALSE_SHARING;
    if (data->writers > 1) {
        finding->cause = "writers";
        finding->headline =
            pool_format(pool, "Threads write different bytes of one cache line of %s.", name);
        finding->remedy = pool_format(
            pool,
            "Let each thread work on a local variable or a `reduction`, and store the result "
            "once. Or give each thread's part its own cache line, %s.",
            how);
    } else {
        finding->cause = "readers";
        finding->headline = pool_format(
            pool, "One thread writes %s, in a cache line from which others read other data.", name);
        finding->remedy = pool_format(pool,
                                      "Move what is written to a cache line of its own, %s. Or let "
                                      "the readers copy their data before their loop.",
                                      how);
    }
}

// The same fight is spread over a whole array if its elements go to the threads in turn.
static void mind_schedule(struct advisor *advisor, const struct shared_data *data,
                          const struct source_location *place, struct finding *finding)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct directive *directive = outline_construct_around(outline, place->line);
    if (data->writers < 2 || data->lines < data->threads + LINES_BEYOND_SLOTS)
        return;
    const char *schedule =
        directive ? directive_argument(directive, "schedule", advisor->pool) : "";
    finding->headline = pool_format(
        advisor->pool, "Threads write neighbouring elements of %s, which share cache lines.",
        quoted(advisor->pool, data->variable, "an array"));
    finding->remedy =
        strchr(schedule, ',')
            ? pool_format(advisor->pool,
                          "`schedule(%s)` on line %d deals out less than a cache line at a time. "
                          "Leave the chunk size out if the iterations are alike, or else make a "
                          "chunk cover some hundreds of bytes.",
                          schedule, directive->lines.first)
            : "Give each thread a contiguous part of the array, of some hundreds of bytes or more, "
              "in place of single elements in turn.";
}

static bool names_a_count_of_references(const char *name)
{
    static const char *const signs[] = {"_Sp_counted", "shared_ptr", "shared_count", "use_count",
                                        "refcount",    "ref_count",  "refcnt",       "references"};
    for (size_t at = 0; at < COUNT_OF(signs); at++)
        if (strcasestr(name, signs[at]))
            return true;
    return code_has_word(name, "refs");
}

static bool counts_references(const struct profile *profile, const struct shared_access *write)
{
    row_id id = profile->locations.items[write->location].frame;
    for (; id != NO_ID; id = profile->frames.items[id].inlined_into)
        if (names_a_count_of_references(
                profile->functions.items[profile->frames.items[id].function].name))
            return true;
    return names_a_count_of_references(write->variable);
}

static void prescribe_for_true_sharing(struct advisor *advisor, const struct shared_data *data,
                                       const struct shared_access *write, struct finding *finding)
{
    struct pool *pool = advisor->pool;
    const char *name = quoted(pool, data->variable, "the same data");
    finding->kind = FINDING_CONTENDED_DATA;
    if (counts_references(advisor->query->profile, write)) {
        finding->cause = "reference_count";
        finding->headline = "Threads keep changing the count of references to one object.";
        finding->remedy = "Pass the object by reference or as a plain pointer inside the loop, "
                          "while one owner outside it keeps the object alive.";
    } else if (write->is_atomic) {
        finding->cause = "atomic";
        finding->headline = pool_format(pool, "Threads take turns at atomic updates of %s.", name);
        finding->remedy = "If only the total matters, use a `reduction`, which also takes an "
                          "array, or sum in a local variable and add that once. If each value is "
                          "used, as a ticket is, take many with one update.";
    } else {
        finding->cause = "flag";
        finding->headline =
            pool_format(pool, "Threads keep %s %s.",
                        data->writers > 1 ? "writing" : "reading what another writes to", name);
        finding->remedy = "Write it only when its value changes, and read it less often; or keep a "
                          "copy for each thread, as a `reduction` does. Unless these accesses are "
                          "`atomic`, they are also a data race.";
    }
}

static void advise_on_data(struct advisor *advisor, const struct shared_data *data)
{
    const struct shared_access *write = shared_data_main_write(data);
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, waits_for, .context = data,
                                .is_one_of_many = true};
    if (!write || !sampled_loss_measure(&loss))
        return;
    // The samples land after the access, and so often on the next line.
    if (write->is_in_own_code)
        loss.place = write->place;
    struct finding finding = {.evidence = describe(advisor->pool, data, write),
                              .variable = data->variable};
    if (data->is_true) {
        prescribe_for_true_sharing(advisor, data, write, &finding);
    } else {
        prescribe_for_false_sharing(advisor->pool, data, &loss.place, &finding);
        mind_schedule(advisor, data, &loss.place, &finding);
    }
    sampled_loss_report(&loss, finding);
}

void advise_on_false_sharing(struct advisor *advisor)
{
    VECTOR_EACH (data, &advisor->sharing.rows)
        if (!data->is_true)
            advise_on_data(advisor, data);
}

void advise_on_contended_data(struct advisor *advisor)
{
    VECTOR_EACH (data, &advisor->sharing.rows)
        if (data->is_true)
            advise_on_data(advisor, data);
}
