// Transfers and allocations that a device did not need, and kernels too small for their launch.
//
// One `target data` around a loop mends all the constructs in it, so those make one finding. So do
// constructs that lie in no loop of their own function and move the same variable.
#include "analysis/advice/device_remedies.h"
#include "symbols/map_clauses.h"
#include "symbols/source_references.h"

#include <string.h>
#include <strings.h>

enum { FEWEST_SMALL_KERNELS = 100 };

// A transfer or an allocation of less costs its latency, whatever its size.
static const double SMALL_BYTES = 4096;
// No launch takes longer than this without work of the kernel's in it.
static const double LONGEST_EMPTY_LAUNCH_S = 10e-6;
// Variables with less of the group's waste are not worth a clause.
static const double NOTABLE_SHARE = 0.01;

// The outline does not know where a plain block ends, so there the range errs on the long side.
static struct line_range kernel_lines(const struct outline *outline,
                                      const struct directive *directive)
{
    if (directive->block.first)
        return directive->block;
    const struct source_loop *loop = outline_loop_after(outline, directive->lines.last);
    if (loop)
        return loop->lines;
    loop = outline_loop_around(outline, directive->lines.first);
    return (struct line_range){directive->lines.first,
                               loop ? loop->lines.last : (int32_t)outline->code.count};
}

// Whether a kernel's own text assigns to the variable. What it calls is not seen.
static bool kernel_writes(struct advisor *advisor, const struct offload_construct *construct,
                          const char *name)
{
    const struct outline *outline = source_outline(&advisor->source, construct->place.file_id);
    const struct directive *directive = advisor_directive(advisor, &construct->place);
    if (construct->kind != SITE_TARGET || !directive)
        return false;
    struct line_range block = kernel_lines(outline, directive);
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) source_references references = {0};
    for (int32_t line = block.first; line > 0 && line <= block.last; line++) {
        outline_references(outline, line, &pool, &references);
        VECTOR_EACH (reference, &references)
            if (reference->is_written && strcasecmp(reference->path, name) == 0)
                return true;
    }
    return false;
}

static const struct source_loop *outermost_loop(struct advisor *advisor,
                                                const struct source_location *place)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct source_loop *loop = outline_loop_around(outline, place->line);
    while (loop && outline_outer_loop(outline, loop))
        loop = outline_outer_loop(outline, loop);
    return loop;
}

// The kernel need not be the construct that sends the data: an `update` may reset what it sums up.
static bool some_kernel_writes(struct advisor *advisor, const struct construct_group *group,
                               const char *name)
{
    VECTOR_EACH (construct, &advisor->offload.constructs) {
        // One that is in no loop of its own function may be called from the group's.
        const struct source_loop *loop = outermost_loop(advisor, &construct->place);
        bool runs_once = !(construct->account.operations[DEVICE_LAUNCH].count > 1);
        if (!runs_once && (!loop || !group->loop || loop == group->loop) &&
            kernel_writes(advisor, construct, name))
            return true;
    }
    return false;
}

static bool is_mapped_always(struct advisor *advisor, const struct offload_construct *construct,
                             const char *name)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) clause_items items = {0};
    directive_list_mapped(advisor_directive(advisor, &construct->place), &pool, &items);
    VECTOR_EACH (item, &items)
        if (item->is_always && strcasecmp(item->variable, name) == 0)
            return true;
    return false;
}

static void add_variable(struct advisor *advisor, struct construct_group *group,
                         const struct offload_construct *construct,
                         const struct offload_variable *variable)
{
    struct wasted_variable *joined = NULL;
    VECTOR_EACH (known, &group->variables)
        if (*variable->name && strcmp(known->name, variable->name) == 0)
            joined = known;
    if (!joined) {
        joined = VECTOR_ADD(&group->variables);
        *joined = (struct wasted_variable){.name = variable->name, .section = variable->section};
    }
    device_account_add(&joined->account, &variable->account);
    joined->has_other_sections |= strcmp(joined->section, variable->section) != 0;
    if (*variable->name && device_repeats_of(&variable->account).count > 0)
        joined->is_always |= is_mapped_always(advisor, construct, variable->name);
}

// Takes back the repeats that are no waste: those that a sample showed where it is known to miss
// changes, and sends that undo what a kernel has written.
static void discount(struct wasted_variable *variable)
{
    struct device_account *account = &variable->account;
    bool misses = account->remarks[REMARK_PARTLY_CHANGED].count > 0;
    for (int remark = REMARK_SENT_AGAIN; remark <= REMARK_FETCHED_UNCHANGED; remark++)
        if (misses && device_repeats_of(account).unproved > 0)
            account->remarks[remark].wall_s = 0;
    if (variable->is_written && !(account->operations[DEVICE_FETCH].count > 0))
        account->remarks[REMARK_SENT_AGAIN].wall_s = 0;
    for (int remark = REMARK_SENT_AGAIN; remark <= REMARK_FETCHED_UNCHANGED; remark++)
        if (!(account->remarks[remark].wall_s > 0))
            account->remarks[remark] = (struct device_amount){0};
    if (!(account->remarks[REMARK_ROUND_TRIP].count > 0))
        account->unread_wall_s = 0;
    variable->gain_s = device_repeats_of(account).wall_s + account->unread_wall_s +
                       account->remarks[REMARK_ALLOCATED_AGAIN].wall_s;
}

static int more_gain_first(const void *left, const void *right)
{
    const struct wasted_variable *a = left, *b = right;
    return a->gain_s != b->gain_s ? ORDER(b->gain_s, a->gain_s) : strcmp(a->name, b->name);
}

// Gives the remark that marks the cause.
static enum device_remark name_cause(struct finding *finding, const struct device_account *all)
{
    static const struct {
        enum device_remark remark;
        const char *cause, *headline;
    } causes[] = {
        {REMARK_SENT_AGAIN, "sent_again", "Data go to the device again and again, unchanged."},
        {REMARK_ROUND_TRIP, "round_trip",
         "Data come back from the device only to be sent to it again."},
        {REMARK_FETCHED_UNCHANGED, "fetched_unchanged",
         "Data come back from the device unchanged."},
        {REMARK_ALLOCATED_AGAIN, "repeated_allocation",
         "The device's memory is allocated and freed over and over."},
    };
    size_t largest = 0;
    double largest_s = 0;
    for (size_t at = 0; at < COUNT_OF(causes); at++) {
        enum device_remark remark = causes[at].remark;
        double gain_s =
            all->remarks[remark].wall_s + (remark == REMARK_ROUND_TRIP ? all->unread_wall_s : 0);
        finding->gain_s += gain_s;
        largest = gain_s > largest_s ? at : largest;
        largest_s = fmax(largest_s, gain_s);
    }
    finding->cause = causes[largest].cause;
    finding->headline = causes[largest].headline;
    return causes[largest].remark;
}

// The named variable that loses most, by choice one that the headline is true of.
static const char *chief_variable(const struct construct_group *group, enum device_remark cause)
{
    const char *other = NULL;
    VECTOR_EACH (variable, &group->variables) {
        if (*variable->name && variable->account.remarks[cause].count > 0)
            return variable->name;
        if (*variable->name && !other)
            other = variable->name;
    }
    return other;
}

// A round trip may come back under one name and go out under another, as swapped pointers do.
static void find_results(struct advisor *advisor, struct construct_group *group)
{
    bool has_other_source = false;
    VECTOR_EACH (variable, &group->variables)
        has_other_source |= variable->account.remarks[REMARK_ROUND_TRIP].count > 0 &&
                            !(variable->account.operations[DEVICE_FETCH].count > 0);
    VECTOR_EACH (variable, &group->variables) {
        const struct device_account *account = &variable->account;
        variable->makes_round_trips =
            account->remarks[REMARK_ROUND_TRIP].count > 0 ||
            (has_other_source && account->operations[DEVICE_FETCH].count > 0 &&
             !(account->operations[DEVICE_SEND].count > 0));
        variable->is_result = variable->makes_round_trips;
        VECTOR_EACH (construct, &advisor->offload.constructs)
            VECTOR_EACH (other, &construct->variables)
                variable->is_result |= other->account.operations[DEVICE_FETCH].count > 0 &&
                                       strcmp(other->name, variable->name) == 0;
    }
}

static void advise_on_group(struct advisor *advisor, struct construct_group *group)
{
    VECTOR_EACH (variable, &group->variables) {
        variable->is_written = *variable->name && device_repeats_of(&variable->account).count > 0 &&
                               some_kernel_writes(advisor, group, variable->name);
        discount(variable);
        device_account_add(&group->account, &variable->account);
    }
    struct finding finding = {.kind = FINDING_DEVICE_TRANSFERS, .has_conditions = true};
    enum device_remark cause = name_cause(&finding, &group->account);
    if (!advisor_could_show(advisor, NULL, finding.gain_s))
        return;
    VECTOR_SORT(&group->variables, more_gain_first);
    find_results(advisor, group);
    finding.variable = chief_variable(group, cause);
    group->least_s = NOTABLE_SHARE * finding.gain_s;
    finding.evidence = device_waste_evidence(advisor, group);
    finding.remedy = device_waste_remedy(advisor, group);
    // The host may have had other work to do beside a deferred construct.
    finding.basis =
        construct_group_is_proved(group) && !group->is_nowait ? BASIS_ESTIMATE : BASIS_BOUND;
    advisor_report(advisor, group->heaviest->place, NULL, finding);
}

static bool moves_large_data(const struct device_account *account)
{
    struct device_amount transfers = device_transfers_of(account);
    return transfers.bytes > SMALL_BYTES * transfers.count;
}

static bool shares_data(const struct construct_group *group,
                        const struct offload_construct *construct)
{
    VECTOR_EACH (own, &construct->variables)
        VECTOR_EACH (known, &group->variables)
            if (*own->name && moves_large_data(&own->account) &&
                strcmp(own->name, known->name) == 0)
                return true;
    return false;
}

typedef VECTOR(struct construct_group) construct_groups;

static struct construct_group *group_for(struct advisor *advisor, construct_groups *groups,
                                         const struct offload_construct *construct)
{
    const struct source_loop *loop =
        construct->kind == SITE_DEVICE_MEMORY ? NULL : outermost_loop(advisor, &construct->place);
    VECTOR_EACH (group, groups) {
        bool is_same_line = query_places(advisor->query)[group->heaviest->site] ==
                            query_places(advisor->query)[construct->site];
        if (group->loop == loop && (loop || is_same_line || shares_data(group, construct)))
            return group;
    }
    VECTOR_PUSH(groups, (struct construct_group){
                            .heaviest = construct, .loop = loop, .only_updates = true});
    return &groups->items[groups->count - 1];
}

static void add_construct(struct advisor *advisor, struct construct_group *group,
                          const struct offload_construct *construct)
{
    VECTOR_EACH (variable, &construct->variables)
        add_variable(advisor, group, construct, variable);
    double waste_s = device_repeats_of(&construct->account).wall_s +
                     construct->account.remarks[REMARK_ALLOCATED_AGAIN].wall_s;
    if (!(waste_s > 0))
        return;
    group->has_several_lines |=
        group->heaviest_s > 0 && group->heaviest->place.line != construct->place.line;
    group->only_updates &= construct->kind == SITE_TARGET_UPDATE;
    group->is_nowait |= construct->is_nowait;
    group->names_device |= directive_has(advisor_directive(advisor, &construct->place), "device");
    if (waste_s > group->heaviest_s) {
        group->heaviest = construct;
        group->heaviest_s = waste_s;
    }
}

static void advise_on_waste(struct advisor *advisor)
{
    SCOPED(vector_deinit) construct_groups groups = {0};
    VECTOR_EACH (construct, &advisor->offload.constructs)
        add_construct(advisor, group_for(advisor, &groups, construct), construct);
    VECTOR_EACH (group, &groups) {
        advise_on_group(advisor, group);
        vector_deinit(&group->variables);
    }
}

// The wall time of the small operations that each launch brings with it, unless they are waste.
static double small_operations_s(const struct offload_construct *construct)
{
    double sum_s = 0;
    VECTOR_EACH (variable, &construct->variables) {
        const struct device_account *account = &variable->account;
        struct device_amount all = device_transfers_of(account);
        device_amount_add(&all, account->operations[DEVICE_ALLOCATE]);
        device_amount_add(&all, account->operations[DEVICE_FREE]);
        if (all.bytes < SMALL_BYTES * all.count)
            sum_s += all.wall_s - device_repeats_of(account).wall_s -
                     account->remarks[REMARK_ALLOCATED_AGAIN].wall_s;
    }
    return sum_s;
}

static void advise_on_small_kernel(struct advisor *advisor,
                                   const struct offload_construct *construct)
{
    struct device_amount launches = construct->account.operations[DEVICE_LAUNCH];
    // The host does not wait for a deferred kernel, and so may not know how long that is.
    if (construct->is_nowait ||
        launches.count < FEWEST_SMALL_KERNELS * advisor->query->rank_count ||
        !(launches.time_s > 0))
        return;
    double kernel_s = launches.time_s / launches.count;
    double empty_s = fmin(advisor->offload.account.shortest_launch_s, LONGEST_EMPTY_LAUNCH_S);
    double launching_s = launches.wall_s * fmin(empty_s / kernel_s, 1);
    double gain_s = launching_s + construct->account.operations[DEVICE_RUNTIME].wall_s +
                    small_operations_s(construct);
    if (gain_s < launches.wall_s - launching_s)
        return;
    double cost_s = gain_s / launches.wall_s * kernel_s;
    advisor_report(
        advisor, construct->place, NULL,
        (struct finding){
            .kind = FINDING_DEVICE_TRANSFERS,
            .cause = "small_kernels",
            .headline = "The kernel is too small for what launching it costs.",
            .evidence = pool_format(
                advisor->pool,
                "The host waited %s for each of its %s launches. Launching, with "
                "the arguments, took about %s each time.",
                SECONDS_TEXT(kernel_s), COUNT_TEXT(launches.count), SECONDS_TEXT(cost_s)),
            .remedy = "Give each launch more to do: move the loop around it into the `target` "
                      "region, with `collapse` if its iterations are independent, or join it with "
                      "the kernels next to it.",
            .gain_s = gain_s});
}

void advise_on_device_transfers(struct advisor *advisor)
{
    advise_on_waste(advisor);
    VECTOR_EACH (construct, &advisor->offload.constructs)
        advise_on_small_kernel(advisor, construct);
}
