#include "analysis/ledger/threads.h"

#include "protocol/arena.h"

#include <math.h>

// Of the mean lifetime. The brief threads from before the first lane would otherwise fill the view.
static const double MINOR_SHARE = 0.1;

static bool is_unnamed(const struct profile *profile, row_id stack)
{
    row_id frame = profile->locations.items[profile->stacks.items[stack].location].frame;
    const struct function_row *function =
        &profile->functions.items[profile->frames.items[frame].function];
    return !function->in_runtime &&
           (function->kind == FUNCTION_UNNAMED || function->kind == FUNCTION_MARKER);
}

static void tally_sample(struct sample_tally *tally, const struct profile *profile,
                         const struct weight *weight)
{
    const struct sample_row *sample = weight->sample;
    double count = weight->amount.samples, weight_s = weight->amount.value;
    tally->samples += count;
    tally->sampled_s += weight_s;
    tally->kernel_s += sample->kind == SAMPLE_KERNEL ? weight_s : 0;
    tally->incomplete += sample->complete ? 0 : count;
    tally->unnamed_s += is_unnamed(profile, sample->stack) ? weight_s : 0;
}

static void add_kernel_figures(struct thread_times *thread, struct query *query)
{
    const struct thread_row *row = thread->row;
    double lifetime_s = thread_lifetime_s(row);
    double share = filter_time_share(query->filter, row->began_s, row->ended_s);
    if ((query->filter->parts & ~FILTER_THREADS) && thread->measured) {
        struct account_totals totals = account_totals_of(&thread->account);
        thread->lifetime_s = totals.time_s;
        thread->cpu_s = totals.on_cpu_s;
        thread->preempted_s = totals.preempted_s;
    } else {
        thread->lifetime_s = lifetime_s * share;
        thread->cpu_s = row->cpu_s * share;
        thread->preempted_s = row->preempted_s * share;
    }
    double blocked_s = thread->lifetime_s - thread->cpu_s - thread->preempted_s;
    thread->blocked_s = blocked_s < 0 ? 0 : blocked_s;
    if (thread->from_outside) {
        thread->agent_cost_s = NAN;
    } else if (row->cpu_s > 0) {
        thread->setup_s = row->setup_s * thread->cpu_s / row->cpu_s;
        thread->sampler_s = row->sampler_s * thread->cpu_s / row->cpu_s;
        thread->agent_cost_s += thread->setup_s + thread->sampler_s;
    }
}

static void add_to_total(struct thread_times *total, const struct thread_times *thread)
{
    total->measured |= thread->measured;
    total->lifetime_s += thread->lifetime_s;
    total->cpu_s += thread->cpu_s;
    total->preempted_s += thread->preempted_s;
    total->blocked_s += thread->blocked_s;
    total->from_outside |= thread->from_outside;
    total->agent_cost_s += thread->from_outside ? 0 : thread->agent_cost_s;
    total->setup_s += thread->setup_s;
    total->sampler_s += thread->sampler_s;
    total->tally.samples += thread->tally.samples;
    total->tally.sampled_s += thread->tally.sampled_s;
    total->tally.kernel_s += thread->tally.kernel_s;
    total->tally.incomplete += thread->tally.incomplete;
    total->tally.unnamed_s += thread->tally.unnamed_s;
    account_add(&total->account, &thread->account, 1);
}

static int display_order(const void *left, const void *right)
{
    const struct thread_times *a = left, *b = right;
    int order = ORDER(a->rank, b->rank);
    order = order ? order : ORDER(a->row->process, b->row->process);
    return order ? order : ORDER(a->number, b->number);
}

static void add_rows(struct threads *threads, struct query *query)
{
    const struct profile *profile = query->profile;
    VECTOR_EACH (row, &profile->threads) {
        row_id id = (row_id)(row - profile->threads.items);
        VECTOR_PUSH(
            &threads->rows,
            (struct thread_times){.row = row,
                                  .id = id,
                                  .number = query->filter->thread_numbers[id],
                                  .pid = profile->processes.items[row->process].pid,
                                  .rank = query_rank_of(query, row->process),
                                  .measured = query_role(query, row->process)->is_measured,
                                  .from_outside = profile->processes.items[row->process].method ==
                                                  PROCESS_SAMPLED});
    }
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_THREAD, NULL});
    VECTOR_EACH (group, &groups) {
        threads->rows.items[group->keys[0]].account = group->account;
        threads->rows.items[group->keys[0]].agent_cost_s = group->account.agent_cost_s;
    }
    const struct weights *weights = query_cpu_samples(query);
    VECTOR_EACH (weight, &weights->rows)
        if (weight->sample)
            tally_sample(&threads->rows.items[weight->thread].tally, profile, weight);
}

void threads_init(struct threads *threads, struct query *query)
{
    *threads = (struct threads){.estimated = query->estimated};
    add_rows(threads, query);
    size_t kept = 0;
    VECTOR_EACH (thread, &threads->rows) {
        add_kernel_figures(thread, query);
        bool cut_away = (query->filter->parts & ~FILTER_THREADS) && !(thread->lifetime_s > 0);
        if (!query->filter->threads[thread->id] || cut_away)
            continue;
        add_to_total(&threads->total, thread);
        if (query->counted[thread->id])
            account_add(&threads->in_teams, &thread->account, 1);
        else
            threads->outsiders++;
        threads->has_lanes |= thread->row->earlier_threads > 0;
        threads->estimated |= thread->from_outside;
        threads->rows.items[kept++] = *thread;
        threads->many_processes |= thread->row->process != threads->rows.items->row->process;
        threads->many_ranks |= thread->rank != threads->rows.items->rank;
    }
    threads->rows.count = kept;
    VECTOR_EACH (thread, &threads->rows)
        thread->is_minor =
            threads->has_lanes &&
            thread->lifetime_s < MINOR_SHARE * threads->total.lifetime_s / (double)kept;
    VECTOR_SORT(&threads->rows, display_order);
}

void threads_deinit(struct threads *threads)
{
    vector_deinit(&threads->rows);
}

double thread_coverage(const struct thread_times *thread)
{
    return thread->tally.sampled_s / thread->cpu_s;
}

double thread_kernel_share(const struct thread_times *thread)
{
    return thread->row->kernel_s / thread->row->cpu_s;
}

double thread_unnamed_share(const struct thread_times *thread)
{
    return thread->tally.unnamed_s / thread->tally.sampled_s;
}

const char *thread_label(const struct threads *threads, struct pool *pool,
                         const struct thread_times *thread)
{
    if (threads->many_ranks)
        return pool_format(pool, "%d of rank %d", thread->number, thread->rank);
    if (threads->many_processes)
        return pool_format(pool, "%d of process %d", thread->number, thread->pid);
    return pool_format(pool, "%d", thread->number);
}
