// Linked into a test program of any language. At its end, prints the longest that one of its
// threads has waited for a CPU, for `undisturbed` in tests/runs/support.py.
#include "truth.h"

#include <dirent.h>

static double queued_s_of(const char *task)
{
    char text[300], *rest = text;
    snprintf(text, sizeof text, "/proc/self/task/%s/schedstat", task);
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    if (!fgets(text, sizeof text, file))
        text[0] = 0;
    fclose(file);
    strtod(rest, &rest);
    return strtod(rest, NULL) / 1e9;
}

__attribute__((destructor)) static void report_stalls(void)
{
    double longest = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        abort();
    for (struct dirent *task; (task = readdir(tasks));) {
        double queued = task->d_name[0] == '.' ? 0 : queued_s_of(task->d_name);
        longest = queued > longest ? queued : longest;
    }
    closedir(tasks);
    truth("stalled_s", longest);
}
