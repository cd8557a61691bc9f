#include "host/task_files.h"

#include "base/memory.h"
#include "host/system_file.h"

#include <fcntl.h>
#include <string.h>

void task_files_init(struct task_files *files, pid_t pid, pid_t tid)
{
    *files = (struct task_files){pid, tid, -1, -1};
}

void task_files_deinit(struct task_files *files)
{
    close_descriptor(&files->stat);
    close_descriptor(&files->schedstat);
    files->stat = files->schedstat = -1;
}

static size_t read_kept(const struct task_files *files, int *descriptor, const char *name,
                        char *text, size_t capacity)
{
    // Leaves descriptors for everything else under a low `ulimit -n`.
    enum { SPARE = 64 };
    if (*descriptor >= 0)
        return system_file_reread(*descriptor, text, capacity);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", files->pid, files->tid, name);
    int opened = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = system_file_reread(opened, text, capacity);
    if (opened < getdtablesize() - SPARE)
        *descriptor = opened;
    else
        close_descriptor(&opened);
    return length;
}

static bool parse_stat(const char *text, struct task_times *times)
{
    enum { FIELDS_FROM_STATE_TO_TIMES = 10 };
    const char *name = strchr(text, '(');
    char *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || strlen(rest) < 4 || strchr("ZX", rest[2]))
        return false;
    snprintf(times->name, sizeof times->name, "%.*s", (int)(rest - name - 1), name + 1);
    times->blocked = rest[2] != 'R';
    rest += 3;
    for (int field = 0; field < FIELDS_FROM_STATE_TO_TIMES; field++)
        strtoll(rest, &rest, 10);
    uint64_t unit_ns = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t user_ns = strtoull(rest, &rest, 10) * unit_ns;
    times->kernel_ns = strtoull(rest, &rest, 10) * unit_ns;
    times->cpu_ns = user_ns + times->kernel_ns;
    return true;
}

bool task_read_times(struct task_files *files, struct task_times *ret)
{
    char text[512], *rest = text;
    struct task_times times = {0};
    if (!read_kept(files, &files->stat, "stat", text, sizeof text) || !parse_stat(text, &times))
        return false;
    if (task_has_schedstat()) {
        if (!read_kept(files, &files->schedstat, "schedstat", text, sizeof text))
            return false;
        times.cpu_ns = strtoull(rest, &rest, 10);
        times.queued_ns = strtoull(rest, &rest, 10);
        times.slices = strtoull(rest, &rest, 10);
    }
    *ret = times;
    return true;
}

bool task_read_details(const struct task_files *files, struct task_details *ret)
{
    static const char affinity_key[] = "\nCpus_allowed_list:\t";
    char text[8192];
    if (!system_file_read(text, sizeof text, "/proc/%d/task/%d/status", files->pid, files->tid))
        return false;
    ret->voluntary_switches = system_file_field(text, "voluntary_ctxt_switches");
    ret->forced_switches = system_file_field(text, "nonvoluntary_ctxt_switches");
    const char *list = strstr(text, affinity_key);
    list = list ? list + strlen(affinity_key) : "";
    size_t length = strcspn(list, "\n");
    snprintf(ret->affinity, sizeof ret->affinity, "%.*s",
             length < sizeof ret->affinity ? (int)length : 0, list);
    if (system_file_read(text, sizeof text, "/proc/%d/task/%d/sched", files->pid, files->tid))
        ret->migrations = system_file_field(text, "se.nr_migrations");
    return true;
}

char task_state(pid_t pid)
{
    char text[512];
    system_file_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, pid);
    const char *rest = strrchr(text, ')');
    if (!rest || strlen(rest) < 3 || strchr("ZX", rest[2]))
        return 0;
    return rest[2];
}

bool task_has_schedstat(void)
{
    static enum { UNKNOWN, ABSENT, PRESENT } known;
    if (known == UNKNOWN) {
        char text[128];
        bool present = system_file_read(text, sizeof text, "/proc/self/schedstat") &&
                       strcmp(text, "0 0 0\n") != 0;
        known = present ? PRESENT : ABSENT;
    }
    return known == PRESENT;
}
