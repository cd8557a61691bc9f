#include "record/node_ranks.h"

#include "base/memory.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

// Another recorder needs a fraction of a second to write its profile, unless it is stopped.
enum { LOCK_TRIES = 200, RETRY_US = 10000 };

static bool wait_for_others(int list)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(list, LOCK_EX | LOCK_NB) == 0)
            return true;
        usleep(RETRY_US);
    }
    return false;
}

static void read_cpus(struct node_ranks *ranks)
{
    cpu_set_t all, one;
    CPU_ZERO(&all);
    for (off_t at = 0; pread(ranks->list, &one, sizeof one, at) == sizeof one; at += sizeof one)
        CPU_OR(&all, &all, &one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &all))
            VECTOR_PUSH(&ranks->cpus, cpu);
}

bool node_ranks_sign_out(struct node_ranks *ranks, struct cpu_list own)
{
    struct utsname node;
    int count = ranks->launcher->node_rank_count;
    if (count < 1 || !ranks->folder || uname(&node) != 0)
        return false;
    cpu_set_t set;
    CPU_ZERO(&set);
    for (size_t at = 0; at < own.count; at++)
        CPU_SET(own.numbers[at], &set);
    SCOPED(free_pointer)
    char *path =
        string_format("%s/.ended-%s-%s", ranks->folder, ranks->launcher->job, node.nodename);
    ranks->list = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (ranks->list < 0 || flock(ranks->list, LOCK_SH | LOCK_NB) != 0 ||
        write(ranks->list, &set, sizeof set) != sizeof set ||
        lseek(ranks->list, 0, SEEK_CUR) != (off_t)(count * sizeof set))
        return false;
    bool is_idle = wait_for_others(ranks->list);
    unlink(path);
    read_cpus(ranks);
    return is_idle;
}

void node_ranks_deinit(struct node_ranks *ranks)
{
    close_descriptor(&ranks->list);
    vector_deinit(&ranks->cpus);
}
