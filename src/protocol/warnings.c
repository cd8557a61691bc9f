#include "protocol/warnings.h"

#include <string.h>

const struct warning_info warning_list[WARNING_COUNT] = {
#define WARNING(id, code, severity, culprit, meaning, remedy) \
    {code, SEVERITY_##severity, CULPRIT_##culprit, meaning, remedy},
#include "protocol/warning_list.h"
#undef WARNING
};

bool warning_has_code(enum warning warning, const char *code)
{
    return strcmp(warning_list[warning].code, code) == 0;
}
