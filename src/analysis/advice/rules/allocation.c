// Memory that is allocated and freed over and over.
#include "analysis/advice/sampled_loss.h"
#include "profile/sample_causes.h"

#include <regex.h>
#include <string.h>

// The share of the allocator's time that must lie between the first release and the last
// allocation.
static const double INTERLEAVED_SHARE = 0.4;

// `service` is NULL for both allocating and releasing.
static bool is_in_allocator(const struct advisor *advisor, const struct weight *weight,
                            const void *service)
{
    const struct profile *profile = advisor->query->profile;
    return weight_is_work(weight) && sample_work_part(profile, weight->sample) == PART_ALLOCATOR &&
           (!service ||
            sample_service(profile, weight->sample) == *(const enum library_service *)service);
}

// A program that builds its data and frees it at the end allocates nothing twice.
static bool is_churn(const struct sampled_loss *loss)
{
    const struct profile *profile = loss->advisor->query->profile;
    const struct weights *weights = query_weights_by(loss->advisor->query, loss->measure);
    double first_release = 1, last_allocation = 0, between_s = 0;
    VECTOR_EACH (weight, &weights->rows) {
        if (!(sampled_loss_part(loss, weight) > 0))
            continue;
        if (sample_service(profile, weight->sample) == SERVICE_RELEASE)
            first_release = fmin(first_release, weight_moment(profile, weight));
        else
            last_allocation = fmax(last_allocation, weight_moment(profile, weight));
    }
    VECTOR_EACH (weight, &weights->rows)
        if (weight->sample && weight_moment(profile, weight) >= first_release &&
            weight_moment(profile, weight) <= last_allocation)
            between_s += sampled_loss_part(loss, weight);
    return last_allocation > first_release && between_s >= INTERLEAVED_SHARE * loss->hot.total_s;
}

// The name of the standard container that a line of C++ declares; else NULL.
static const char *declared_container(struct pool *pool, const char *code)
{
    static const char declaration[] =
        "^[[:space:]]*(const "
        ")?(std::)?(string|(vector|list|deque|valarray|(unordered_)?(map|set))<.*>)"
        "[[:space:]]+([[:alnum:]_]+)[[:space:]]*[;({=]";
    enum { NAME = 7 };
    regex_t pattern;
    regmatch_t groups[NAME + 1];
    if (regcomp(&pattern, declaration, REG_EXTENDED) != 0)
        return NULL;
    bool matches = regexec(&pattern, code, COUNT_OF(groups), groups, 0) == 0;
    regfree(&pattern);
    return matches ? pool_copy(pool, code + groups[NAME].rm_so,
                               (size_t)(groups[NAME].rm_eo - groups[NAME].rm_so))
                   : NULL;
}

// A container that is declared inside a loop starts empty in each iteration. If the line uses one,
// this moves the place to its declaration and gives its name.
static const char *short_lived_container(struct advisor *advisor, struct source_location *place)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct source_loop *loop = outline_loop_around(outline, place->line);
    while (loop && outline_outer_loop(outline, loop))
        loop = outline_outer_loop(outline, loop);
    for (int32_t line = place->line; loop && line > loop->lines.first; line--) {
        const char *name = declared_container(advisor->pool, outline_code(outline, line));
        if (name && code_has_word(outline_code(outline, place->line), name)) {
            *place = source_location_at(advisor->query->profile, advisor->pool, place->function,
                                        place->file_id, line);
            return name;
        }
    }
    return NULL;
}

// The line to change is the one that asks for most memory, unless that line or its caller's does so
// for a short-lived container. Gives the container's name, or "".
static const char *find_cause(struct advisor *advisor, struct source_location *place)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss allocating = {advisor, MEASURE_CPU, is_in_allocator,
                                      .context = &(enum library_service){SERVICE_ALLOCATE}};
    sampled_loss_measure(&allocating);
    int32_t node = allocating.hot.lines.items[0].node;
    for (int frame = 0; frame < 2 && node != NO_ID; frame++) {
        *place = source_location_of_node(advisor->query, node);
        const char *container = short_lived_container(advisor, place);
        if (container)
            return container;
        node = query_tree(advisor->query)->nodes.items[node].caller;
    }
    *place = allocating.place;
    return "";
}

static const char *remedy_for(const struct source_location *place)
{
    if (source_is_fortran(place))
        return "Allocate work arrays once for each thread, outside the loop. Array-valued "
               "functions, "
               "automatic arrays and array expressions allocate too: `-Warray-temporaries` shows "
               "the temporaries, and `-fstack-arrays` puts them on the stack, which must then be "
               "large enough (OMP_STACKSIZE).";
    if (source_is_cpp(place))
        return "Keep one object for each thread outside the loop, and reuse it; `clear` keeps a "
               "vector's or a string's memory. Data of a small, fixed size fits a `std::array`.";
    return "Allocate once for each thread, outside the loop, and reuse the memory. Data of a "
           "small, "
           "fixed size fits on the stack.";
}

void advise_on_allocation(struct advisor *advisor)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, .test = is_in_allocator};
    if (!sampled_loss_measure(&loss) || !is_churn(&loss))
        return;
    const char *variable = find_cause(advisor, &loss.place);
    sampled_loss_report(&loss,
                        (struct finding){.kind = FINDING_ALLOCATION,
                                         .cause = "churn",
                                         .headline = "Memory is allocated and freed over and over.",
                                         .evidence = sampled_loss_describe(&loss, "The allocator"),
                                         .remedy = remedy_for(&loss.place),
                                         .variable = variable});
}
