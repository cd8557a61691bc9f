#include "agent/marks.h"

#include "agent/process/libc.h"
#include "agent/process/lifetime.h"
#include "agent/process/list.h"

#include <string.h>
#include <unistd.h>

enum {
    // ompscope.h and ompscope.f90 ask confstr for this name plus the kind of mark.
    FIRST_REQUEST = 0x6f6d7000,
    NAME_MOST_BYTES = 200,
    MOST_MARKS = 100000,
};

static _Atomic uint64_t marks_seen;

static void add(enum mark_kind kind, const char *name, size_t length)
{
    if (!agent_start() || !agent_runs_here())
        return;
    if (kind == MARK_PAUSE || kind == MARK_RESUME)
        agent.session->paused = kind == MARK_PAUSE;
    if (++marks_seen > MOST_MARKS) {
        agent_count_trouble(TROUBLE_TOO_MANY_MARKS);
        return;
    }
    length = name ? LESSER(length, NAME_MOST_BYTES) : 0;
    struct arena_mark *mark = agent_allocate(sizeof *mark + length + 1);
    if (!mark)
        return;
    if (length > 0)
        mark->name = agent_ref(memcpy(mark + 1, name, length));
    mark->kind = kind;
    mark->time = agent_now();
    list_push(&agent.process->marks, mark, &mark->next);
}

void marks_add(enum mark_kind kind, const char *name)
{
    add(kind, name, name ? strlen(name) : 0);
}

// Every libc has this function and refuses unknown names at once, so the program links nothing.
EXPORTED size_t WRAPPER(confstr)(int request, char *text, size_t length)
{
    if (request < FIRST_REQUEST || request > FIRST_REQUEST + MARK_RESUME)
        return REAL(confstr)(request, text, length);
    add(request - FIRST_REQUEST, text, length);
    return 0;
}
