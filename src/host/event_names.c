#include "host/event_names.h"

#include "base/memory.h"

#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

enum { MOST_PRECISE = 3 };

struct event_modifiers {
    bool user, kernel;
    unsigned precision;
};

// Takes perf's modifiers, as in "cycles:upp", out of a name. What else follows a colon is
// libpfm4's.
static struct error *take_modifiers(char *name, struct event_modifiers *ret)
{
    for (char *colon = strchr(name, ':'); colon; colon = strchr(colon, ':')) {
        size_t length = strcspn(++colon, ":");
        if (length == 0 || strspn(colon, "ukpPhGH") != length)
            continue;
        for (const char *letter = colon; letter < colon + length; letter++) {
            if (strchr("hGH", *letter))
                return error_format("the modifier %c is not supported; u, k and p are", *letter);
            ret->user |= *letter == 'u';
            ret->kernel |= *letter == 'k';
            ret->precision += *letter == 'P' ? MOST_PRECISE : *letter == 'p';
        }
        memmove(colon - 1, colon + length, strlen(colon + length) + 1);
        colon--;
    }
    return NULL;
}

struct error *event_from_name(const char *name, struct named_event *ret)
{
    SCOPED(free_pointer) char *plain = string_copy(name);
    struct event_modifiers modifiers = {0};
    TRY(take_modifiers(plain, &modifiers));
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    int outcome = pfm_initialize();
    if (outcome == PFM_SUCCESS)
        outcome =
            pfm_get_os_event_encoding(plain, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (outcome != PFM_SUCCESS || strchr(name, ','))
        return error_format("there is no such event here; try one of perf's names, such as cycles, "
                            "cache-misses or page-faults, or libpfm4's name for it");
    if (attributes.type == PERF_TYPE_TRACEPOINT ||
        (attributes.type == PERF_TYPE_SOFTWARE &&
         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS)))
        return error_format("it happens inside the kernel, and only the program's own events are "
                            "measured; `ompscope threads` shows switches and migrations");
    // libpfm4 has read its own spelling of the modes, such as ":k=1".
    bool user = modifiers.user || (attributes.exclude_kernel && !attributes.exclude_user);
    bool kernel = modifiers.kernel || (attributes.exclude_user && !attributes.exclude_kernel);
    *ret = (struct named_event){.event = {.type = attributes.type,
                                          .precise = LESSER(modifiers.precision, MOST_PRECISE),
                                          .exclude_user = kernel && !user,
                                          .exclude_kernel = !kernel,
                                          .core_kinds = 1,
                                          .configs = {attributes.config},
                                          .config1 = attributes.config1,
                                          .config2 = attributes.config2},
                                .has_modes = user || kernel};
    return NULL;
}
