// Regions, their threads and their worksharing constructs, as OMPT reports them.
#include "agent/ledger/teams.h"
#include "agent/ledger/workshare.h"
#include "agent/ompt/callbacks.h"
#include "agent/ompt/notes.h"

static void make_pool_thread(struct agent_thread *self)
{
    if (!self->shared.in_team && self->ledger.cell == self->ledger.serial)
        ledger_relabel(self, (struct charge_target){self->ledger.serial, STATE_IDLE});
}

void on_thread_begin(int type, ompt_data *thread IGNORED)
{
    struct agent_thread *self = thread_self();
    if (self && type == OMPT_THREAD_WORKER)
        make_pool_thread(self);
}

void on_parallel_begin(ompt_data *task IGNORED, const void *frame IGNORED, ompt_data *parallel,
                       unsigned requested IGNORED, int flags, const void *code)
{
    parallel->pointer = NULL;
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    // A league of one team runs without an event for its start.
    const struct team *opened = self->ledger.opened;
    if (opened && opened != self->ledger.member.team)
        team_join(self, &opened->postings[opened->turn], 0, 1);
    struct ompt_notes *notes = &self->ledger.ompt;
    // The runtime's own regions: its hidden helper threads, and one in each team of a league.
    const void *origin = !notes->forking ? code : notes->outlined ? notes->outlined : notes->from;
    if (!ompt_is_program_code(origin) && !(flags & OMPT_PARALLEL_LEAGUE)) {
        notes->forking = false;
        self->ledger.member.ignored_regions++;
        if (self->shared.serial > 1 && code)
            make_pool_thread(self);
        return;
    }
    struct fork_order order = {.site.address = code};
    if (notes->forking && notes->outlined)
        order.site = (struct site){.address = notes->outlined,
                                   .label = notes->label,
                                   .caller = notes->from,
                                   .outlined = true};
    else if (notes->forking)
        order.site = ompt_site(self, NULL);
    order.site.route = notes->forking ? notes->context : NULL;
    notes->forking = false;
    const struct posting *posting = parallel->pointer = team_fork(self, &order);
    self->ledger.member.ignored_regions += !posting;
    if (posting && posting->team->announced_at != code)
        posting->team->announced_at = code;
}

// The region's data is not to be read here: libomp may have given its team to another thread.
void on_parallel_end(ompt_data *parallel IGNORED, ompt_data *task IGNORED, int flags IGNORED,
                     const void *code IGNORED)
{
    struct agent_thread *self = thread_self();
    if (self && self->ledger.member.ignored_regions > 0)
        self->ledger.member.ignored_regions--;
    else if (self && self->ledger.opened)
        team_close(self, self->ledger.opened);
}

// A worker's end comes only with the next fork, and so tells nothing.
void on_implicit_task(int endpoint, ompt_data *parallel, ompt_data *task IGNORED, unsigned size,
                      unsigned position, int flags IGNORED)
{
    if (endpoint != OMPT_BEGIN || !parallel || !parallel->pointer)
        return;
    struct agent_thread *self = thread_self();
    const struct posting *posting = parallel->pointer;
    const struct team *team = posting->team;
    if (!self || (self->ledger.member.team == team && !self->shared.position.parked))
        return;
    team_join(self, posting, position, size);
    // Until a hook says more, events without a place of their own belong to the directive.
    const struct site *site = &team->order.site;
    ompt_note_place(self, (const char *)site->address + site->outlined, site->label);
}

static bool is_loop(int type)
{
    return type == OMPT_WORK_LOOP ||
           (type >= OMPT_WORK_LOOP_STATIC && type <= OMPT_WORK_LOOP_OTHER);
}

static void begin_loop_or_sections(struct agent_thread *self, enum site_kind kind, uint64_t count,
                                   const void *code)
{
    struct ompt_notes *notes = &self->ledger.ompt;
    if (!notes->dispatching) {
        struct site_counters *cell = cell_of_site(self, kind, ompt_site(self, code));
        // A hook around the call has begun the time that it takes to set the loop up.
        if (self->shared.position.state == STATE_SCHEDULING)
            workshare_adopt(self, cell);
        else
            workshare_begin(self, cell, STATE_WORK);
        if (kind == SITE_LOOP)
            workshare_describe(cell, notes->schedule);
        notes->schedule = (struct loop_schedule){0};
    }
    if (self->ledger.member.workshare)
        workshare_add_iterations(self->ledger.member.workshare, count);
}

void on_work(int type, int endpoint, ompt_data *parallel IGNORED, ompt_data *task IGNORED,
             uint64_t count, const void *code)
{
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    bool has_pieces = is_loop(type) || type == OMPT_WORK_SECTIONS;
    bool is_single = type == OMPT_WORK_SINGLE_EXECUTOR || type == OMPT_WORK_SINGLE_OTHER;
    if (endpoint == OMPT_BEGIN && has_pieces) {
        begin_loop_or_sections(self, is_loop(type) ? SITE_LOOP : SITE_SECTIONS, count, code);
    } else if (endpoint == OMPT_BEGIN && is_single) {
        struct site_counters *cell = cell_of_site(self, SITE_SINGLE, ompt_site(self, code));
        self->ledger.member.last_workshare = cell;
        cell->shared.count++;
    } else if (endpoint == OMPT_END && has_pieces && !self->ledger.ompt.dispatching) {
        ledger_move(self, workshare_leave(self));
    }
}
