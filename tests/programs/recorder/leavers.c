// Children that end, or go on, while the recorder is not looking.
#include "bare_fork.h"
#include "scenarios.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t recorder;

static FILE *open_recorders(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", recorder, name);
    FILE *file = fopen(path, "r");
    CHECK(file);
    return file;
}

static void stop_recorder(void)
{
    kill(recorder, SIGSTOP);
    for (char state = 0; state != 'T'; sleep_s(0.001)) {
        FILE *stat = open_recorders("stat");
        CHECK(fscanf(stat, "%*d %*s %c", &state) == 1);
        fclose(stat);
    }
}

// The child is seen alive, and then ends by _exit while the recorder is stopped.
static void quit(void)
{
    recorder = getppid();
    pid_t child = fork();
    if (child == 0) {
        double began = wall_s();
        sleep_s(0.3);
        stop_recorder();
        truth("child", wall_s() - began);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    sleep_s(0.3);
    kill(recorder, SIGCONT);
}

// Without fork handlers, the child stays as a daemon is just after its birth: unannounced.
static void detach(void)
{
    if (fork_by_instruction() != 0)
        return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    alarm(30);
    _exit(open(operands[0], O_RDONLY) < 0);
}

static void *kills_process(void *unused)
{
    raise(SIGKILL);
    return unused;
}

static void *computes_and_kills(void *unused)
{
    busy();
    busy();
    return join_thread(start_thread(kills_process, unused));
}

// The child's first thread sleeps and its second computes, and the recorder sees neither alive.
static void killed_unseen(void)
{
    recorder = getppid();
    stop_recorder();
    pid_t child = fork();
    if (child == 0)
        join_thread(start_thread(computes_and_kills, NULL));
    waitpid(child, NULL, 0);
    kill(recorder, SIGCONT);
}

// Under a small `ulimit -f` the recorder maps 16 MB for each process that it follows.
static int processes_followed(void)
{
    unsigned long bytes = 0;
    FILE *maps = open_recorders("maps");
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        unsigned long start = strtoul(line, &rest, 16);
        if (strstr(line, "memfd:ompscope"))
            bytes += strtoul(rest + 1, NULL, 16) - start;
    }
    fclose(maps);
    return (int)(bytes >> 24);
}

static void await_followed(int count)
{
    while (processes_followed() != count)
        sleep_s(0.002);
}

static void take_turns(void)
{
    recorder = getppid();
    for (int turn = 0; turn < 5; turn++) {
        await_followed(1);
        if (fork() == 0) {
            await_followed(2);
            exit(0);
        }
        wait(NULL);
    }
}

SCENARIOS(SCENARIO(quit), SCENARIO(detach), SCENARIO(killed_unseen), SCENARIO(take_turns))
