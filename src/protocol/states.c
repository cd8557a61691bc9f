#include "protocol/states.h"

#include <strings.h>

#define AS_ROW(id, name, group, frame, meaning) \
    [STATE_##id] = {#name, GROUP_##group, frame, meaning},
const struct state_info thread_states[STATE_COUNT] = {THREAD_STATES(AS_ROW)};

bool state_from_name(const char *name, enum thread_state *ret)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        if (strcasecmp(name, thread_states[state].name) == 0) {
            *ret = (enum thread_state)state;
            return true;
        }
    }
    return false;
}
