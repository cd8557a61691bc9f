// Children that end, or go on, while the recorder is not looking.
#include "truth.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The child is seen alive, and then ends by _exit while the recorder is stopped.
static void quit(void)
{
    pid_t recorder = getppid(), child = fork();
    if (child == 0) {
        double slept = sleep_s(0.3);
        kill(recorder, SIGSTOP);
        truth("child", slept);
        fflush(stdout);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    sleep_s(0.3);
    kill(recorder, SIGCONT);
}

// Without fork handlers, the child stays as a daemon is just after its birth: unannounced.
static void detach(const char *fifo)
{
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0)
        return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    alarm(30);
    _exit(open(fifo, O_RDONLY) < 0);
}

int main(int count, char **words)
{
    if (count > 2 && strcmp(words[1], "detach") == 0)
        detach(words[2]);
    else
        quit();
    return 0;
}
