#include "record/launch/witness.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { PATIENCE_MS = 100 };

struct witness {
    pid_t pid;
    int reports;
    unsigned unclaimed[NSIG]; // Seen by the witness and not yet asked about.
};

// `pkill ompscope` would otherwise signal the recorder and the witness, but not the program.
static void take_another_name(void)
{
    prctl(PR_SET_NAME, "signal-witness");
    char *end = program_invocation_name;
    if (environ && environ[0] > end && environ[0] - end < (1 << 21))
        end = environ[0];
    memset(program_invocation_name, 0, (size_t)(end - program_invocation_name));
}

static _Noreturn void testify(pid_t recorder, int reports)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_another_name();
    for (int descriptor = 0; descriptor < reports; descriptor++)
        close(descriptor);
    sigset_t all;
    sigfillset(&all);
    while (getppid() == recorder) {
        int number = sigwaitinfo(&all, NULL);
        if (number > 0 && write(reports, &number, sizeof number) < 0)
            break;
    }
    _exit(0);
}

struct witness *witness_create(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t recorder = getpid(), pid = fork();
    if (pid == 0)
        testify(recorder, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct witness *witness = memory_zeroed(1, sizeof *witness);
    witness->pid = pid;
    witness->reports = ends[0];
    return witness;
}

void witness_destroy(struct witness *witness)
{
    if (!witness)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->reports);
    free(witness);
}

static bool hear_report(struct witness *witness, int wait_ms)
{
    int number = 0;
    if (poll(&(struct pollfd){witness->reports, POLLIN, 0}, 1, wait_ms) <= 0 ||
        read(witness->reports, &number, sizeof number) != sizeof number)
        return false;
    witness->unclaimed[number]++;
    return true;
}

bool witness_saw(struct witness *witness, int signal_number)
{
    if (!witness)
        return false;
    while (hear_report(witness, witness->unclaimed[signal_number] ? 0 : PATIENCE_MS))
        continue;
    unsigned *unclaimed = &witness->unclaimed[signal_number];
    bool seen = *unclaimed > 0;
    // Only real-time signals queue; the recorder gets several of any other kind as one.
    *unclaimed = seen && signal_number >= SIGRTMIN ? *unclaimed - 1 : 0;
    return seen;
}
