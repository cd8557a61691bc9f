#include "stream/compaction.h"

#include "host/system_file.h"
#include "model/checkpoint.h"
#include "protocol/ticks.h"
#include "stream/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    // A checkpoint is due once the records after the last one take this much room, and half as
    // much as that checkpoint.
    FEWEST_RECORD_BYTES = 64 << 10,
    // It then waits until the recorder has used this many times the last checkpoint's CPU time, so
    // that a busy recorder keeps its spool as small as a quiet one does,
    CPU_BUDGET = 5,
    // unless the records take this much room, which `recover` replays in a few seconds.
    MOST_RECORD_BYTES = 32 << 20,
};

static bool is_due(const struct compaction *compaction, uint64_t spool_bytes)
{
    uint64_t added = spool_bytes - compaction->settled_bytes;
    return added >= GREATER(FEWEST_RECORD_BYTES, compaction->checkpoint_bytes / 2) &&
           (clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) >= compaction->due_at_cpu_ns ||
            added >= MOST_RECORD_BYTES);
}

static _Noreturn void write_checkpoint(pid_t recorder, int pending, struct model *model)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != recorder)
        _exit(EXIT_FAILURE);
    struct spool_writer *writer = spool_writer_create(pending, SPOOL_FROM_CHECKPOINT);
    bool written = checkpoint_save(model, spool_write_checkpoint, writer) &&
                   spool_flush(writer) == 0 && fsync(pending) == 0;
    _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void discard_pending(struct compaction *compaction)
{
    if (system_path_names_file(compaction->pending_path, compaction->pending))
        unlink(compaction->pending_path);
    close(compaction->pending);
}

static void start(struct compaction *compaction, struct spool_writer *spool, struct model *model)
{
    compaction->forked_at_bytes = compaction->settled_bytes = spool_size(spool);
    compaction->pending =
        open(compaction->pending_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (compaction->pending < 0)
        return;
    pid_t recorder = getpid(), writer = fork();
    if (writer == 0) {
        // The spool's lock says that its recorder lives, so it must not outlast the recorder.
        close(spool_descriptor(spool));
        write_checkpoint(recorder, compaction->pending, model);
    }
    if (writer < 0)
        discard_pending(compaction);
    else
        compaction->writer = writer;
}

// False if the old spool stays.
static bool replace_spool(struct compaction *compaction, struct spool_writer *spool)
{
    int pending = compaction->pending;
    off_t checkpoint_bytes = lseek(pending, 0, SEEK_END);
    // A network file system may refuse the lock, as it then did for the old spool.
    flock(pending, LOCK_EX | LOCK_NB);
    // A user may have moved either file, and another recorder may have taken its name.
    if (!spool_copy_blocks(spool, compaction->forked_at_bytes, pending) ||
        !system_path_names_file(compaction->pending_path, pending) ||
        !system_path_names_file(compaction->spool_path, spool_descriptor(spool)) ||
        rename(compaction->pending_path, compaction->spool_path) != 0)
        return false;
    spool_move_to(spool, pending);
    compaction->checkpoint_bytes = compaction->settled_bytes = (uint64_t)checkpoint_bytes;
    return true;
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void finish_if_written(struct compaction *compaction, struct spool_writer *spool)
{
    int status = EXIT_FAILURE;
    struct rusage usage = {0};
    if (wait4(compaction->writer, &status, WNOHANG, &usage) == 0)
        return;
    compaction->writer = 0;
    uint64_t cost_ns = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
    compaction->cpu_ns += cost_ns;
    compaction->due_at_cpu_ns = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) + cost_ns * CPU_BUDGET;
    if (status != 0 || !replace_spool(compaction, spool))
        discard_pending(compaction);
}

void compaction_advance(struct compaction *compaction, struct spool_writer *spool,
                        struct model *model)
{
    if (compaction->writer)
        finish_if_written(compaction, spool);
    // Once the model has shed detail, only the records still hold it.
    else if (compaction->spool_path && model_is_whole(model) &&
             is_due(compaction, spool_size(spool)))
        start(compaction, spool, model);
}

void compaction_cancel(struct compaction *compaction)
{
    if (!compaction->writer)
        return;
    kill(compaction->writer, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(compaction->writer, NULL, 0));
    compaction->writer = 0;
    discard_pending(compaction);
}
