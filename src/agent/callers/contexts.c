#include "agent/callers/contexts.h"

#include "agent/callers/python.h"
#include "agent/modules/finder.h"
#include "agent/modules/modules.h"
#include "agent/modules/registry.h"

#include <string.h>

// Each context costs every thread of its teams a set of counters. These limits count the contexts
// beyond each region's first.
enum { MOST_BRANCHES_IN_REGION = 255, MOST_BRANCHES_IN_PROCESS = 2048 };
enum { BUCKETS = 1024 };

// What a walk reads comes first, and fits a cache line.
struct context_node {
    struct arena_context shared;
    uint64_t address; // A return address, or a line of Python; in a root, the region's address.
    struct context_node *_Atomic first_caller;
    _Atomic uint32_t generation; // Of the modules, when `address` was last known to mean this code.
    bool ends_walk;              // The same call is also further in, or it is the interpreter's.
    struct quick_step step;

    struct context_node *inner; // NULL in a root.
    struct context_node *next_in_bucket;
    _Atomic uint32_t branches; // Of a root.
};

// All nodes, by their inner node and address.
static struct context_node *_Atomic buckets[BUCKETS];
static _Atomic uint32_t branches;

static struct context_node *_Atomic *bucket_of(const struct context_node *inner, uint64_t address)
{
    return &buckets[((address + (uintptr_t)inner * 31) * 0x9e3779b97f4a7c15 >> 32) % BUCKETS];
}

static ALWAYS_INLINE bool is_current(const struct context_node *node)
{
    return atomic_load_explicit(&node->generation, memory_order_relaxed) ==
           atomic_load_explicit(&modules_generation, memory_order_relaxed);
}

static bool is_in_interpreter(uint64_t address)
{
    return address >= python_interpreter.low && address < python_interpreter.high;
}

static code_ref code_of(const struct context_node *inner, uint64_t address)
{
    if (code_ref_module(address) == CODE_PYTHON)
        return address;
    return modules_code_ref((const char *)address - (inner != NULL));
}

// After a dlclose the address may belong to another library, and then to another call.
static bool revalidate(struct context_node *node)
{
    uint32_t generation = modules_generation;
    if (node->shared.code != code_of(node->inner, node->address))
        return false;
    node->generation = generation;
    return true;
}

static struct context_node *search(struct context_node *node, const struct context_node *inner,
                                   uint64_t address)
{
    for (; node; node = node->next_in_bucket)
        if (node->address == address && node->inner == inner &&
            (is_current(node) || revalidate(node)))
            break;
    return node;
}

// A second caller of a node begins a new context, which has to fit within the limits.
static bool claim_context(struct context_node *inner)
{
    if (!inner || !inner->first_caller)
        return true;
    struct context_node *root = inner;
    while (root->inner)
        root = root->inner;
    if (root->branches >= MOST_BRANCHES_IN_REGION || branches >= MOST_BRANCHES_IN_PROCESS)
        return false;
    root->branches++;
    branches++;
    return true;
}

static struct context_node *create(struct context_node *inner, uint64_t address)
{
    struct context_node *node = claim_context(inner) ? agent_allocate(sizeof *node) : NULL;
    if (!node)
        return NULL;
    finder_refresh();
    node->generation = modules_generation;
    node->shared.code = code_of(inner, address);
    node->shared.next = inner && inner->inner ? agent_ref(inner) : 0;
    node->address = address;
    node->inner = inner;
    for (const struct context_node *further_in = inner; further_in && further_in->inner;
         further_in = further_in->inner)
        node->ends_walk |= further_in->address == address;
    node->ends_walk |= is_in_interpreter(address);
    if (inner && code_ref_module(address) != CODE_PYTHON)
        quick_step_init(&node->step, registry_find(address - 1), address);
    return node;
}

// The loser of a race leaves a node to which nothing refers.
static struct context_node *find_or_add(struct context_node *inner, uint64_t address)
{
    struct context_node *_Atomic *bucket = bucket_of(inner, address);
    struct context_node *first = *bucket, *added = NULL;
    do {
        struct context_node *found = search(first, inner, address);
        if (LIKELY(found))
            return found;
        if (!added && !(added = create(inner, address)))
            return NULL;
        added->next_in_bucket = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, added));
    if (inner && !inner->first_caller)
        inner->first_caller = added;
    return added;
}

static ALWAYS_INLINE struct context_node *caller_of(struct context_node *node, uint64_t address)
{
    struct context_node *first = atomic_load_explicit(&node->first_caller, memory_order_acquire);
    if (LIKELY(first && first->address == address && is_current(first)))
        return first;
    return find_or_add(node, address);
}

__attribute__((noinline)) static struct context_node *
add_python_callers(struct agent_thread *self, struct context_node *node, uint64_t last_call)
{
    code_ref calls[CONTEXT_MOST_OF_A_KIND];
    uint32_t count = python_callers(self, is_in_interpreter(last_call), calls, COUNT_OF(calls));
    for (uint32_t at = 0; at < count; at++) {
        struct context_node *caller = caller_of(node, calls[at]);
        if (!caller || caller->ends_walk)
            break;
        node = caller;
    }
    return node;
}

const struct arena_context *context_find(struct agent_thread *self, const void *region,
                                         struct call_frame frame)
{
    struct context_node *node = find_or_add(NULL, (uintptr_t)region);
    if (UNLIKELY(!node))
        return NULL;
    struct unwind_range stack = {self->shared.stack_low, self->shared.stack_high};
    // The bounds of a coroutine's stack are not known, so nothing on it can be read safely.
    int calls_left = frame.sp >= stack.low && frame.sp < stack.high ? CONTEXT_MOST_OF_A_KIND : 1;
    do {
        struct context_node *caller = caller_of(node, frame.return_address);
        if (UNLIKELY(!caller || caller->ends_walk))
            break;
        node = caller;
    } while (--calls_left > 0 && quick_step_take(&node->step, stack, &frame));
    if (UNLIKELY(python_is_read()))
        node = add_python_callers(self, node, frame.return_address);
    return node->inner ? &node->shared : NULL;
}

void contexts_reset_after_fork(void)
{
    memset(buckets, 0, sizeof buckets);
    branches = 0;
}
