// The state that the callbacks share. tool.c fills it in when a runtime starts the tool.
#include "agent/ompt/callbacks.h"

_Atomic bool ompt_is_active;
struct module_extent ompt_modules[MOST_OMPT_MODULES];
