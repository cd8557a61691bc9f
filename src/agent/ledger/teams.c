#include "agent/ledger/teams.h"

#include "agent/ledger/region_stats.h"
#include "agent/ledger/segments.h"
#include "agent/ledger/transition.h"
#include "agent/sampling/sampler.h"
#include "protocol/observe.h"
#include "protocol/ring.h"

struct member_page {
    struct agent_thread *_Atomic members[MEMBERS_PER_PAGE];
};

// Several members may find a page missing at once; all but one waste theirs.
static void *shared_page(void *_Atomic *slot, size_t size)
{
    void *page = atomic_load_explicit(slot, memory_order_acquire);
    if (page)
        return page;
    void *made = agent_allocate(size);
    return atomic_compare_exchange_strong(slot, &page, made) ? made : page;
}

static struct agent_thread *_Atomic *member_slot(struct team *team, unsigned position)
{
    if (LIKELY(position < FIRST_MEMBERS))
        return &team->first_members[position];
    void *_Atomic *pages =
        shared_page((void *_Atomic *)&team->member_pages, MEMBER_PAGES * sizeof(void *));
    if (!pages || position / MEMBERS_PER_PAGE >= MEMBER_PAGES)
        return NULL;
    struct member_page *page = shared_page(&pages[position / MEMBERS_PER_PAGE], sizeof *page);
    return page ? &page->members[position % MEMBERS_PER_PAGE] : NULL;
}

static void book_events(struct agent_thread *self)
{
    if (UNLIKELY(agent.session->event_count > 0))
        sampler_book_events(self, &self->ledger.member.region->shared);
}

static void count_as_team_thread(struct agent_thread *self)
{
    if (LIKELY(self->ledger.is_team_thread))
        return;
    self->shared.in_team = self->ledger.is_team_thread = true;
    uint32_t alive = ++agent.process->team_threads, most = agent.process->most_team_threads;
    while (most < alive &&
           !atomic_compare_exchange_weak(&agent.process->most_team_threads, &most, alive))
        continue;
}

static struct team *next_team(struct agent_thread *self)
{
    struct team *outer = self->ledger.opened;
    struct team **link = outer ? &outer->inner : &self->ledger.memory.teams;
    if (UNLIKELY(!*link)) {
        struct team *team = agent_allocate(sizeof *team);
        if (!team)
            return NULL;
        team->ref = agent_ref(&team->shared);
        team->shared.opener = agent_ref(&self->shared);
        team->outer = outer;
        team->size = 1;
        *link = team;
    }
    return *link;
}

// Workers keep the order's cache line while a region repeats, as long as nobody writes to it.
static void post_order(struct fork_order *posted, const struct fork_order *order, uint32_t level)
{
    if (posted->site.address == order->site.address && posted->site.route == order->site.route &&
        posted->data == order->data && posted->binding == order->binding &&
        posted->site.label == order->site.label && posted->level == level)
        return;
    *posted = *order;
    posted->level = level;
}

struct posting *team_fork(struct agent_thread *self, const struct fork_order *order)
{
    uint64_t now = agent_now();
    struct team *team = next_team(self);
    if (!team)
        return NULL;
    struct thread_ledger *ledger = &self->ledger;
    struct arena_position *position = &self->shared.position;
    uint32_t level = ledger->member.region->shared.level + 1U;
    now = GREATER(now, position->since);
    if (level == 1)
        team->shared_clock = shared_clock_read(now, 1);
    book_events(self);

    team->set_aside.place = ledger_target(self);
    // The size is a guess until the opener joins; nothing is booked to the cell before then.
    team->cell = cell_of_region(self, &order->site, (struct team_role){level, 0, team->size});
    ledger_move_at(self, (struct charge_target){team->cell, STATE_CREATION}, now);
    team->set_aside.member = ledger->member;
    team->set_aside.instance = position->instance;
    team->set_aside.own_work = ledger->own_work;
    team->set_aside.parked = position->parked;

    struct posting *posting = &team->postings[team->turn ^= 1];
    posting->team = team;
    posting->previous_begin = team->begin;
    posting->previous_end = team->end;
    posting->begin = team->begin = now;
    post_order(&team->order, order, level);
    if (atomic_load_explicit(&team->shared.outer, memory_order_relaxed) != position->instance.team)
        atomic_store_explicit(&team->shared.outer, position->instance.team, memory_order_relaxed);
    team->stats = NULL;
    if (UNLIKELY(agent.session->follow_span))
        span_team_begin(&team->span);
    ledger->opened = team;
    position->parked = false;
    position->instance = (struct instance_key){.begin = now, .team = team->ref};
    count_as_team_thread(self);
    return posting;
}

static void report_opener(struct agent_thread *self, const struct team *team, enum sample_kind kind)
{
    uint64_t now = agent_now();
    sampler_report_opener(self, &(struct arena_sample){.kind = kind,
                                                       .time = now,
                                                       .weight = now - team->begin,
                                                       .instance = self->shared.position.instance,
                                                       .outer = team->set_aside.instance,
                                                       .cell = team->cell->ref});
}

static struct site_counters *join_as_opener(struct agent_thread *self, struct team *team,
                                            unsigned size)
{
    if (size != team->size) {
        team->size = size;
        team->cell =
            cell_of_region(self, &team->order.site, (struct team_role){team->order.level, 0, size});
        ledger_relabel(self, (struct charge_target){team->cell, STATE_CREATION});
    }
    team->stats = region_stats_find(self, team->cell, team->set_aside.place.cell);
    if (team->stats) {
        team->stats->shared.open_since = team->begin;
        team->stats->shared.count++;
        // Thousands of new regions in a burst must not crowd the samples out of the ring.
        if (UNLIKELY(!team->stats->has_opener_stack) && !ring_is_half_full(&self->shared.samples)) {
            team->stats->has_opener_stack = true;
            report_opener(self, team, SAMPLE_OPENER);
        }
    }
    team->postings[team->turn ^ 1].begin = 0; // Claims the line.
    ledger_move(self, (struct charge_target){team->cell, STATE_WORK});
    return team->cell;
}

// Fills in the two intervals that lead a worker from its last region up to `until`.
static void describe_rest(struct agent_thread *self, struct late_interval intervals[static 2],
                          uint64_t until, const struct posting *posting)
{
    const struct arena_position *position = &self->shared.position;
    uint64_t idle_since = position->since;
    // The posting spares a worker of the previous instance the fetching of `released`.
    if (position->parked && posting && posting->previous_begin == position->instance.begin)
        idle_since = posting->previous_end;
    else if (position->parked)
        idle_since = observe_idle_since(position);
    // Without word from the opener, the runtime has let the worker go just ahead of it.
    idle_since = idle_since ? LESSER(idle_since, until) : until;
    arena_ref team = position->instance.team;
    intervals[0] = (struct late_interval){ledger_target(self), idle_since, team};
    intervals[1] = (struct late_interval){{self->ledger.serial, STATE_IDLE}, until, team};
}

static void catch_up(struct agent_thread *self, struct late_interval *intervals, int count)
{
    if (UNLIKELY(ledger_is_noteworthy(self, intervals[count - 1].until))) {
        ledger_book_late(self, intervals, count);
        return;
    }
    for (int at = 0; at < count; at++) {
        ledger_relabel(self, intervals[at].place);
        ledger_book(self, GREATER(intervals[at].until, self->shared.position.since));
    }
}

static struct site_counters *join_as_worker(struct agent_thread *self,
                                            const struct posting *posting, struct team_role role)
{
    struct team *team = posting->team;
    uint64_t begin = posting->begin;
    struct late_interval intervals[3];
    describe_rest(self, intervals, begin, posting);
    self->ledger.likely_posting = &team->postings[posting == team->postings];
    self->ledger.member.region = self->ledger.serial;
    book_events(self);

    struct agent_thread *_Atomic *slot = member_slot(team, role.position);
    if (slot && atomic_load_explicit(slot, memory_order_relaxed) != self)
        atomic_store_explicit(slot, self, memory_order_relaxed);
    struct site_counters *cell = cell_of_region(self, &team->order.site, role);
    if (UNLIKELY(self->shared.began > begin))
        cell->shared.absent += self->shared.began - begin;

    intervals[2] = (struct late_interval){{cell, STATE_CREATION}, agent_now(), team->ref};
    catch_up(self, intervals, COUNT_OF(intervals));
    self->shared.transitions++;
    struct arena_position *position = &self->shared.position;
    position->instance = (struct instance_key){.begin = begin, .team = team->ref};
    position->parked = false;
    ledger_relabel(self, (struct charge_target){cell, STATE_WORK});
    count_as_team_thread(self);
    return cell;
}

void team_join(struct agent_thread *self, const struct posting *posting, unsigned position,
               unsigned size)
{
    struct team *team = posting->team;
    struct site_counters *cell =
        self->ledger.opened == team
            ? join_as_opener(self, team, size)
            : join_as_worker(self, posting, (struct team_role){team->order.level, position, size});
    cell->shared.count++;
    membership_begin(&self->ledger.member, team, cell);
    segment_begin(self);
    self->ledger.repeated_lock.from = NULL;
    self->ledger.member.binding = team->order.binding;
    self->ledger.own_work = 0;
    if (UNLIKELY(agent.session->follow_span))
        span_implicit_begin(self, &team->span);
}

void team_expect_join(const struct agent_thread *self)
{
    __builtin_prefetch(self->ledger.likely_posting);
}

void team_arrive(struct agent_thread *self)
{
    struct membership *member = &self->ledger.member;
    ledger_move(self, (struct charge_target){member->region, STATE_IMBALANCE});
    segment_end(self, member->region);
    member->workshare = NULL;
    if (UNLIKELY(member->span_task))
        span_implicit_end(self);
    if (self->ledger.opened == member->team)
        return;
    book_events(self);
    self->shared.position.parked = true;
}

static void release_workers(struct team *team, uint64_t now)
{
    for (unsigned position = 1; position < team->size; position++) {
        struct agent_thread *_Atomic *slot = member_slot(team, position);
        struct agent_thread *worker =
            slot ? atomic_load_explicit(slot, memory_order_relaxed) : NULL;
        if (worker)
            atomic_store_explicit(&worker->shared.position.released, now, memory_order_relaxed);
    }
}

static void report_if_sampled(struct agent_thread *self, struct team *team)
{
    if (LIKELY(!atomic_load_explicit(&team->shared.sampled, memory_order_relaxed)))
        return;
    report_opener(self, team, SAMPLE_INSTANCE);
    atomic_store_explicit(&team->shared.sampled, 0, memory_order_relaxed);
    if (team->set_aside.member.team)
        atomic_store(&team->set_aside.member.team->shared.sampled, 1);
}

void team_close(struct agent_thread *self, struct team *team)
{
    // In a fork child, the region belongs to the parent's ledger.
    if (self != agent_thread || self->ledger.opened != team)
        return;
    // A runtime may give a team of one no closing barrier.
    if (self->ledger.member.team == team && self->ledger.member.span_task)
        team_arrive(self);
    book_events(self);
    report_if_sampled(self, team);

    struct arena_position *position = &self->shared.position;
    ledger_move(self, team->set_aside.place);
    uint64_t now = team->end = position->since;
    position->instance = team->set_aside.instance;
    position->parked = team->set_aside.parked;
    self->ledger.member = team->set_aside.member;
    segment_resume(self, team->set_aside.place.cell, now - team->begin);
    self->ledger.repeated_lock.from = NULL;
    self->ledger.own_work = team->set_aside.own_work + (now - team->begin);
    self->ledger.opened = team->outer;

    uint64_t share = team->order.level == 1 ? shared_clock_read(now, -1) - team->shared_clock : 0;
    release_workers(team, now);
    if (!team->stats)
        return;
    team->stats->shared.share += share;
    region_stats_add_instance(self, team->stats, team->begin, now);
    if (UNLIKELY(agent.session->follow_span))
        span_team_end(self, &team->span, team->stats);
}

// The opener may yet close the instance, and must not release the record's next thread.
void team_leave_for_good(struct agent_thread *self)
{
    const struct membership *member = &self->ledger.member;
    if (self->ledger.is_team_thread)
        agent.process->team_threads--;
    struct agent_thread *_Atomic *slot =
        member->team ? member_slot(member->team, member->region->shared.position) : NULL;
    if (slot)
        atomic_compare_exchange_strong(slot, &self, NULL);
}

void team_settle(struct agent_thread *self, uint64_t now)
{
    struct late_interval intervals[2];
    describe_rest(self, intervals, now, NULL);
    ledger_book_late(self, intervals, COUNT_OF(intervals));
    self->shared.position.parked = false;
    membership_begin(&self->ledger.member, NULL, self->ledger.serial);
    self->ledger.repeated_lock.from = NULL;
}
