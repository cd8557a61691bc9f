#include "host/cgroup.h"

#include "base/memory.h"
#include "host/system_file.h"

#include <math.h>
#include <string.h>

static double quota_in(const char *folder)
{
    char quota[64], period[64], *rest = NULL;
    double cpus = NAN;
    if (system_file_read(quota, sizeof quota, "%s/cpu.max", folder)) {
        cpus = strtod(quota, &rest);
        cpus /= strtod(rest, NULL);
    } else if (system_file_read(quota, sizeof quota, "%s/cpu.cfs_quota_us", folder) &&
               system_file_read(period, sizeof period, "%s/cpu.cfs_period_us", folder)) {
        cpus = strtod(quota, NULL) / strtod(period, NULL);
    }
    return isfinite(cpus) && cpus > 0 ? cpus : NAN;
}

static void consider(struct cgroup *group, const char *folder)
{
    double quota = quota_in(folder);
    if (isnan(quota) || quota >= group->quota_cpus)
        return;
    group->quota_cpus = quota;
    snprintf(group->folder, sizeof group->folder, "%s", folder);
}

// A container shows its own group at the mount point, whatever the path says.
static void consider_ancestors(struct cgroup *group, const char *mount, const char *path)
{
    SCOPED(free_pointer) char *folder = string_format("%s%s", mount, path);
    consider(group, folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        consider(group, folder);
    }
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

void cgroup_find(struct cgroup *ret)
{
    *ret = (struct cgroup){.quota_cpus = NAN};
    const char *named = getenv(CGROUP_VARIABLE);
    if (named) {
        consider(ret, named);
        return;
    }
    char text[8192], *rest = text;
    system_file_read(text, sizeof text, "/proc/self/cgroup");
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && controllers[0] == '\0')
            consider_ancestors(ret, "/sys/fs/cgroup", line);
        else if (line && lists_cpu(controllers))
            consider_ancestors(ret, "/sys/fs/cgroup/cpu", line);
    }
}

double cgroup_throttled_s(const struct cgroup *group)
{
    char text[1024];
    if (isnan(group->quota_cpus))
        return 0;
    system_file_read(text, sizeof text, "%s/cpu.stat", group->folder);
    int64_t microseconds = system_file_field(text, "throttled_usec");
    int64_t nanoseconds = system_file_field(text, "throttled_time");
    return microseconds >= 0 ? (double)microseconds / 1e6 : (double)GREATER(nanoseconds, 0) / 1e9;
}
