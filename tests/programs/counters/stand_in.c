// A stand-in for hardware counters. It runs a command, and answers each of its requests for a
// hardware or raw event with a software event, which the kernel then counts and samples for real.
//
// A cache miss is a page fault, and any other event is a nanosecond of the task clock. An event can
// be confined to one CPU, as a hybrid processor's is to one kind of core: to STAND_IN_CPU if that
// is set, or to CPU N if it names the PMU of type FIRST_PMU + N. Like Arm's counters, this takes
// any precise_ip and ignores it. Each request is printed on standard error.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_PMU = 20 };

static _Atomic int listener = -1;

static int open_substitute(struct perf_event_attr event, pid_t thread)
{
    fprintf(stderr, "stand-in: precise_ip=%d user=%d kernel=%d\n", (int)event.precise_ip,
            !event.exclude_user, !event.exclude_kernel);
    const char *only_cpu = getenv("STAND_IN_CPU");
    int pmu = (int)(event.config >> 32);
    int cpu = pmu ? pmu - FIRST_PMU : only_cpu ? (int)strtol(only_cpu, NULL, 10) : -1;
    bool misses =
        event.type == PERF_TYPE_HARDWARE && (__u32)event.config == PERF_COUNT_HW_CACHE_MISSES;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = misses ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_TASK_CLOCK;
    event.precise_ip = 0;
    return (int)syscall(SYS_perf_event_open, &event, thread, cpu, -1, 0);
}

static struct seccomp_notif_resp answer(const struct seccomp_notif *call)
{
    struct perf_event_attr event = {0};
    process_vm_readv((pid_t)call->pid, &(struct iovec){&event, sizeof event}, 1,
                     &(struct iovec){(void *)call->data.args[0], sizeof event}, 1, 0);
    if (event.type == PERF_TYPE_SOFTWARE)
        return (struct seccomp_notif_resp){.id = call->id,
                                           .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    int file = open_substitute(event, (pid_t)call->pid);
    if (file < 0)
        return (struct seccomp_notif_resp){.id = call->id, .error = -errno};
    struct seccomp_notif_addfd copy = {.id = call->id, .srcfd = file, .newfd_flags = O_CLOEXEC};
    int number = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &copy);
    close(file);
    return (struct seccomp_notif_resp){.id = call->id, .val = number};
}

static void *serve(void *unused)
{
    while (listener < 0)
        usleep(100);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        struct seccomp_notif_resp response = answer(&call);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
    return unused;
}

int main(int count, char **arguments)
{
    // The server starts first, so that the filter is not its own.
    pthread_t server;
    pthread_create(&server, NULL, serve, NULL);
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){sizeof code / sizeof *code, code});
    if (count < 2 || listener < 0)
        return 126;
    if (fork() == 0) {
        execvp(arguments[1], arguments + 1);
        _exit(127);
    }
    int status;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
