// A library to preload that spoils fsync, as SYNC_FAULT says: it fails on a pending profile
// ("file") or on a folder ("folder"), or kills its caller ("kill").
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int fsync(int descriptor)
{
    static int calls;
    const char *fault = getenv("SYNC_FAULT");
    struct stat status;
    if (!fault || fstat(descriptor, &status) != 0)
        return -1;
    if (strcmp(fault, "kill") == 0)
        raise(SIGKILL);
    errno = EIO;
    if (strcmp(fault, "folder") == 0)
        return S_ISDIR(status.st_mode) ? -1 : 0;
    return calls++ == 0 ? -1 : 0;
}
