#include "protocol/sites.h"

#define AS_NAME(id, name) name,
const char *const site_kind_names[SITE_KIND_COUNT] = {SITE_KINDS(AS_NAME)};
const char *const schedule_names[SCHEDULE_COUNT] = {SCHEDULES(AS_NAME)};
