#include "outside/reading/meaning.h"

#include "base/memory.h"
#include "outside/reading/runtime_map.h"
#include "protocol/runtime_symbols.h"
#include "symbols/spelling.h"

static struct meaning meaning_of_known(struct runtime_symbol known)
{
    if (known.site == SITE_REGION)
        return (struct meaning){FUNCTION_FORKS, known.state, known.site};
    // Only counts would make a row of a task's creation or of a lock's test, and stacks give none.
    bool has_row = known.site != SITE_TASK && known.state != STATE_WORK;
    return (struct meaning){FUNCTION_WITH_STATE, known.state, has_row ? known.site : SITE_SERIAL};
}

struct meaning meaning_of(const struct runtime_map *map, const char *symbol)
{
    struct meaning meaning = {FUNCTION_ORDINARY, 0, 0};
    if (!symbol)
        return meaning;
    SCOPED(free_pointer) char *name = symbol_of_whole_function(symbol);
    // Outlined code has its parent's name in its own, but is the program's.
    if (symbol_origin(name) != ORIGIN_SOURCE || (map && runtime_map_find(map, name, &meaning)))
        return meaning;
    struct runtime_symbol known = runtime_symbol_of(name);
    if (known.has_state)
        return meaning_of_known(known);
    // libomp is C++, and the mangled names of its templates start with a length.
    SCOPED(free_pointer) char *readable = symbol_readable(name);
    if (symbol_is_of_runtime(readable))
        meaning.role = FUNCTION_OF_RUNTIME;
    return meaning;
}
