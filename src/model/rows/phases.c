// Pairs the marks that begin and end phases and pauses.
#include "model/rows/build.h"

#include <string.h>

static int compare_marks(const void *left, const void *right)
{
    const struct model_mark *a = left, *b = right;
    if (a->process != b->process)
        return ORDER(a->process, b->process);
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->kind, b->kind);
}

typedef VECTOR(row_id) open_phases;

// The position of the latest open phase that the mark is about; -1 if there is none.
static ptrdiff_t find_open(const struct profile *profile, const open_phases *open,
                           const struct model_mark *mark)
{
    bool pausing = mark->kind >= MARK_PAUSE;
    ptrdiff_t at = (ptrdiff_t)open->count - 1;
    for (; at >= 0; at--) {
        const struct phase_row *phase = &profile->phases.items[open->items[at]];
        if (phase->paused == pausing &&
            (pausing || !mark->name[0] || strcmp(phase->name, mark->name) == 0))
            break;
    }
    return at;
}

static void apply_mark(struct build *build, open_phases *open, const struct model_mark *mark)
{
    struct profile *profile = build->profile;
    row_id process = mark->process == NO_ID ? profile->runs.items[0].lead_process : mark->process;
    if (process == NO_ID || mark->kind > MARK_RESUME)
        return;
    double time_s = build_instant(build, mark->time);
    ptrdiff_t at = mark->kind == MARK_PHASE_BEGIN ? -1 : find_open(profile, open, mark);
    if (mark->kind == MARK_PHASE_BEGIN || (mark->kind == MARK_PAUSE && at < 0)) {
        double last_s = mark->process == NO_ID ? build_instant(build, build->end)
                                               : profile->processes.items[process].ended_s;
        VECTOR_PUSH(open, (row_id)profile->phases.count);
        *VECTOR_ADD(&profile->phases) = (struct phase_row){
            .process = process,
            .name = pool_string(&profile->pool, mark->name),
            .paused = mark->kind == MARK_PAUSE,
            .from_s = time_s,
            .to_s = GREATER(last_s, time_s),
        };
    } else if (mark->kind != MARK_PAUSE && at >= 0) {
        profile->phases.items[open->items[at]].to_s = time_s;
        memmove(&open->items[at], &open->items[at + 1],
                (--open->count - (size_t)at) * sizeof(row_id));
    }
}

void build_phases(struct build *build)
{
    SCOPED(vector_deinit) open_phases open = {0};
    VECTOR_SORT(&build->model->marks, compare_marks);
    VECTOR_EACH (mark, &build->model->marks) {
        if (mark != build->model->marks.items && mark[-1].process != mark->process)
            open.count = 0;
        apply_mark(build, &open, mark);
    }
}
