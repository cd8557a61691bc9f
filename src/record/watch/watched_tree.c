#include "record/watch/watched_tree.h"

#include "base/memory.h"
#include "record/watch/image.h"
#include "record/watch/refusals.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

// A fork child may still be reading its parent's arena just after the parent has gone.
enum { GRACE_NS = 1000000000, SHORT_GRACE_NS = 20000000 };

static uint64_t now_in(const struct watched_tree *tree)
{
    return run_clock_now(tree->context->clock);
}

static const struct arena_image *header_of(const struct tenant *tenant)
{
    return (const struct arena_image *)tenant->arena.base;
}

static struct last_image *last_image_of(struct watched_tree *tree, int32_t pid)
{
    bool added = false;
    int32_t number = index_add(&tree->pids, &pid, sizeof pid, &added);
    return added ? VECTOR_ADD(&tree->last_images) : &tree->last_images.items[number];
}

static void finish(struct watched_tree *tree, struct tenant *tenant, enum image_fate fate,
                   uint64_t time)
{
    struct last_image *last = last_image_of(tree, tenant->image->record.pid);
    last->exited = image_finish(tenant->image, fate, time);
    close_descriptor(&tenant->process);
    tenant->image = NULL;
    tenant->process = -1;
    tenant->ended = time;
}

static bool process_has_ended(const struct tenant *tenant)
{
    if (tenant->process >= 0)
        return poll(&(struct pollfd){tenant->process, POLLIN, 0}, 1, 0) > 0;
    pid_t pid = tenant->image->record.pid;
    return pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH);
}

static uint32_t parent_of(struct watched_tree *tree, const struct arena_image *header)
{
    struct last_image before = *last_image_of(tree, header->pid);
    bool by_exec = before.number && !before.exited && !untrusted_flag(&header->forked);
    return by_exec ? before.number : last_image_of(tree, header->parent_pid)->number;
}

static void admit(struct watched_tree *tree, struct tenant tenant)
{
    const struct arena_image *header = header_of(&tenant);
    VECTOR_EACH (other, &tree->tenants)
        if (other->image && other->image->record.pid == header->pid)
            finish(tree, other, IMAGE_GONE, header->began);
    tenant.image = image_create(tree->context, tenant.arena, parent_of(tree, header));
    pid_t pid = tenant.image->record.pid;
    *last_image_of(tree, pid) = (struct last_image){tenant.image->number, false};
    tenant.process = (int)syscall(SYS_pidfd_open, pid, 0);
    // The recorder's own child wakes it by ending, so that end is never missed.
    if (pid != tree->first_pid && process_has_ended(&tenant))
        finish(tree, &tenant, IMAGE_MISSED, now_in(tree));
    VECTOR_PUSH(&tree->tenants, tenant);
}

static int by_beginning(const void *a, const void *b)
{
    return ORDER(header_of(a)->began, header_of(b)->began);
}

static void admit_new_images(struct watched_tree *tree)
{
    SCOPED(vector_deinit) VECTOR(struct tenant) arrivals = {0};
    for (uint32_t window = 0; window < tree->memory->window_count; window++) {
        if (tree->known[window] || tree->memory->session->windows[window] != WINDOW_LIVE)
            continue;
        tree->known[window] = true;
        struct arena arena = shared_memory_map(tree->memory, window);
        if (arena.base)
            VECTOR_PUSH(&arrivals, (struct tenant){.window = window, .arena = arena});
        else
            tree->unmapped++;
    }
    VECTOR_SORT(&arrivals, by_beginning);
    VECTOR_EACH (arrival, &arrivals)
        admit(tree, *arrival);
}

static void free_windows(struct watched_tree *tree)
{
    bool scarce = tree->tenants.count * 16 > tree->memory->window_count;
    uint64_t now = now_in(tree);
    size_t kept = 0;
    VECTOR_EACH (tenant, &tree->tenants) {
        uint64_t waited = run_clock_ns(tree->context->clock, tenant->ended, now);
        if (tenant->image || waited < (scarce ? SHORT_GRACE_NS : GRACE_NS)) {
            tree->tenants.items[kept++] = *tenant;
            continue;
        }
        shared_memory_unmap(&tenant->arena);
        shared_memory_free(tree->memory, tenant->window);
        tree->known[tenant->window] = false;
    }
    tree->tenants.count = kept;
}

void watched_tree_list_descriptors(const struct watched_tree *tree, poll_list *list)
{
    VECTOR_EACH (tenant, &tree->tenants)
        if (tenant->process >= 0)
            VECTOR_PUSH(list, (struct pollfd){tenant->process, POLLIN, 0});
}

void watched_tree_update(struct watched_tree *tree)
{
    admit_new_images(tree);
    VECTOR_EACH (tenant, &tree->tenants) {
        if (!tenant->image)
            continue;
        if (process_has_ended(tenant) || image_was_replaced(tenant->image))
            finish(tree, tenant, IMAGE_GONE, now_in(tree));
        else
            image_drain(tenant->image);
    }
    free_windows(tree);
}

void watched_tree_each(struct watched_tree *tree, void (*visit)(struct watched_image *))
{
    VECTOR_EACH (tenant, &tree->tenants)
        if (tenant->image)
            visit(tenant->image);
}

void watched_tree_finish(struct watched_tree *tree, uint64_t end)
{
    admit_new_images(tree);
    bool some_outlive = false;
    VECTOR_EACH (tenant, &tree->tenants) {
        if (tenant->image) {
            bool outlives = !process_has_ended(tenant);
            finish(tree, tenant, outlives ? IMAGE_OUTLIVES : IMAGE_GONE, end);
            some_outlive |= outlives;
        }
        shared_memory_unmap(&tenant->arena);
    }
    if (!some_outlive && shared_memory_has_users(tree->memory))
        stream_warn(tree->context->stream, 0, "still_running",
                    "a child process was still running when the program ended, and is not in the "
                    "profile; " KEEP_IN_FOREGROUND);
    refusals_warn(tree->context->stream, tree->memory, tree->unmapped);
    vector_deinit(&tree->tenants);
    vector_deinit(&tree->last_images);
    index_deinit(&tree->pids);
}
