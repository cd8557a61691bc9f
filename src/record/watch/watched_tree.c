#include "record/watch/watched_tree.h"

#include "base/memory.h"
#include "record/watch/refusals.h"
#include "record/watch/watched_process.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

// The number is the same on all architectures. Before Linux 5.3 the call fails, and ends are
// polled.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

// A fork child may still be reading its parent's arena just after the parent has gone.
enum { GRACE_NS = 1000000000, SHORT_GRACE_NS = 20000000 };

static uint64_t now_in(const struct watched_tree *tree)
{
    return run_clock_now(tree->context->clock);
}

static const struct arena_process *header_of(const struct slot_owner *owner)
{
    return (const struct arena_process *)owner->arena.base;
}

static struct last_process *last_process_of(struct watched_tree *tree, int32_t pid)
{
    return KEYED_AT(&tree->last_processes, (uint32_t)pid);
}

static void finish(struct watched_tree *tree, struct slot_owner *owner, enum process_fate fate,
                   uint64_t time)
{
    struct last_process *last = last_process_of(tree, owner->process->record.pid);
    last->exited = watched_process_finish(owner->process, fate, time);
    close_descriptor(&owner->pidfd);
    owner->process = NULL;
    owner->pidfd = -1;
    owner->ended = time;
}

static bool process_has_ended(const struct slot_owner *owner)
{
    if (owner->pidfd >= 0)
        return poll(&(struct pollfd){owner->pidfd, POLLIN, 0}, 1, 0) > 0;
    pid_t pid = owner->process->record.pid;
    return pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH);
}

static uint32_t parent_of(struct watched_tree *tree, const struct arena_process *header)
{
    struct last_process before = *last_process_of(tree, header->pid);
    bool by_exec = before.number && !before.exited && !untrusted_flag(&header->forked);
    return by_exec ? before.number : last_process_of(tree, header->parent_pid)->number;
}

static void admit(struct watched_tree *tree, struct slot_owner owner)
{
    const struct arena_process *header = header_of(&owner);
    VECTOR_EACH (other, &tree->owners)
        if (other->process && other->process->record.pid == header->pid)
            finish(tree, other, PROCESS_GONE, header->began);
    owner.process = watched_process_create(tree->context, owner.arena, parent_of(tree, header));
    pid_t pid = owner.process->record.pid;
    *last_process_of(tree, pid) = (struct last_process){owner.process->number, false};
    owner.pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    // The recorder's own child wakes it by ending, so that end is never missed.
    if (pid != tree->first_pid && process_has_ended(&owner))
        finish(tree, &owner, PROCESS_MISSED, now_in(tree));
    VECTOR_PUSH(&tree->owners, owner);
}

static int by_beginning(const void *a, const void *b)
{
    return ORDER(header_of(a)->began, header_of(b)->began);
}

static void admit_new_processes(struct watched_tree *tree)
{
    SCOPED(vector_deinit) VECTOR(struct slot_owner) arrivals = {0};
    for (uint32_t slot = 0; slot < tree->memory->slot_count; slot++) {
        if (tree->known[slot] || tree->memory->session->slots[slot] != SLOT_LIVE)
            continue;
        tree->known[slot] = true;
        struct arena arena = shared_memory_map(tree->memory, slot);
        if (arena.base)
            VECTOR_PUSH(&arrivals, (struct slot_owner){.slot = slot, .arena = arena});
        else
            tree->unmapped++;
    }
    VECTOR_SORT(&arrivals, by_beginning);
    VECTOR_EACH (arrival, &arrivals)
        admit(tree, *arrival);
}

static void free_slots(struct watched_tree *tree)
{
    bool scarce = tree->owners.count * 16 > tree->memory->slot_count;
    uint64_t now = now_in(tree);
    size_t kept = 0;
    VECTOR_EACH (owner, &tree->owners) {
        uint64_t waited = run_clock_ns(tree->context->clock, owner->ended, now);
        if (owner->process || waited < (scarce ? SHORT_GRACE_NS : GRACE_NS)) {
            tree->owners.items[kept++] = *owner;
            continue;
        }
        shared_memory_unmap(&owner->arena);
        shared_memory_free(tree->memory, owner->slot);
        tree->known[owner->slot] = false;
    }
    tree->owners.count = kept;
}

void watched_tree_list_descriptors(const struct watched_tree *tree, poll_list *list)
{
    VECTOR_EACH (owner, &tree->owners)
        if (owner->pidfd >= 0)
            VECTOR_PUSH(list, (struct pollfd){owner->pidfd, POLLIN, 0});
}

void watched_tree_update(struct watched_tree *tree)
{
    admit_new_processes(tree);
    VECTOR_EACH (owner, &tree->owners) {
        if (!owner->process)
            continue;
        if (process_has_ended(owner) || watched_process_was_replaced(owner->process))
            finish(tree, owner, PROCESS_GONE, now_in(tree));
        else
            watched_process_drain(owner->process);
    }
    free_slots(tree);
}

void watched_tree_each(struct watched_tree *tree, void (*visit)(struct watched_process *))
{
    VECTOR_EACH (owner, &tree->owners)
        if (owner->process)
            visit(owner->process);
}

void watched_tree_finish(struct watched_tree *tree, uint64_t end)
{
    admit_new_processes(tree);
    bool some_outlive = false;
    VECTOR_EACH (owner, &tree->owners) {
        if (owner->process) {
            bool outlives = !process_has_ended(owner);
            finish(tree, owner, outlives ? PROCESS_OUTLIVES : PROCESS_GONE, end);
            some_outlive |= outlives;
        }
        shared_memory_unmap(&owner->arena);
    }
    if (!some_outlive && shared_memory_has_users(tree->memory))
        stream_warn(tree->context->stream, 0, WARNING_STILL_RUNNING,
                    "a child process was still running when the program ended, and is not in the "
                    "profile; " KEEP_IN_FOREGROUND);
    refusals_warn(tree->context->stream, tree->memory, tree->unmapped);
    vector_deinit(&tree->owners);
    KEYED_DEINIT(&tree->last_processes);
}
