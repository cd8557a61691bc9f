#include "record/watch/refusals.h"

#include "base/memory.h"

void refusals_warn(struct stream *stream, const struct shared_memory *memory, uint32_t unmapped)
{
    SCOPED(free_pointer)
    char *no_slot = string_format("at most %u are followed at once", memory->slot_count);
    const char *const reasons[REFUSAL_COUNT] = {
        [REFUSED_OTHER_USER] = "after a change of user, group or privileges, the recorder's memory "
                               "may not be opened. Run ompscope as the user that does the work",
        [REFUSED_NO_FILE] = "the recorder's memory could not be opened, for want of a free "
                            "descriptor or of the recorder's /proc",
        [REFUSED_PID_NAMESPACE] = "the recorder cannot follow into another pid namespace. Run "
                                  "ompscope inside it",
        [REFUSED_NO_SLOT] = no_slot,
        [REFUSED_NO_ADDRESSES] = "`ulimit -v` left no room for the agent's memory",
    };
    for (int cause = 0; cause < REFUSAL_COUNT; cause++) {
        uint32_t count = memory->session->refused_processes[cause];
        count += cause == REFUSED_NO_ADDRESSES ? unmapped : 0;
        if (count > 0)
            stream_warn(stream, 0, WARNING_PROCESSES_MISSING, "%u %s ran unprofiled: %s", count,
                        count == 1 ? "process" : "processes", reasons[cause]);
    }
}
