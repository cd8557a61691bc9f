#include "agent/ledger/span_dependences.h"

#include "agent/ledger/span_records.h"
#include "base/hash.h"

// A digital search tree over the hashed address, which needs no balancing.
struct span_address {
    const void *address;
    struct span_address *children[2];
    struct span_join written, read;
};

enum { ACCESSES_PER_RECORD = 20 };

struct span_access {
    struct span_access *next;
    int count;
    struct {
        struct span_address *address;
        bool writes;
    } items[ACCESSES_PER_RECORD];
};

_Static_assert(sizeof(struct span_address) <= SPAN_RECORD_BYTES, "too large for a record");
_Static_assert(sizeof(struct span_access) <= SPAN_RECORD_BYTES, "too large for a record");

static struct span_address **link_for(struct span_address **link, const void *address)
{
    for (uint64_t bits = hash_mix((uintptr_t)address); *link && (*link)->address != address;
         bits >>= 1)
        link = &(*link)->children[bits & 1];
    return link;
}

void span_access_add(struct agent_thread *self, struct span_address **tree,
                     struct span_access **accesses, const void *address, bool writes)
{
    struct span_address **link = link_for(tree, address);
    if (!*link) {
        *link = span_record_allocate(self);
        if (!*link)
            return;
        (*link)->address = address;
    }
    struct span_access *list = *accesses;
    if (!list || list->count == ACCESSES_PER_RECORD) {
        list = span_record_allocate(self);
        if (!list)
            return;
        list->next = *accesses;
        *accesses = list;
    }
    list->items[list->count].address = *link;
    list->items[list->count++].writes = writes;
}

static void follow(struct span_address *address, bool writes, struct span_path *path)
{
    span_join_follow(&address->written, path);
    if (writes)
        span_join_follow(&address->read, path);
}

void span_accesses_follow(const struct span_access *accesses, struct span_path *path)
{
    for (; accesses; accesses = accesses->next)
        for (int at = 0; at < accesses->count; at++)
            follow(accesses->items[at].address, accesses->items[at].writes, path);
}

void span_accesses_finish(struct span_access **accesses, const struct span_path *path)
{
    while (*accesses) {
        struct span_access *list = *accesses;
        for (int at = 0; at < list->count; at++) {
            struct span_address *address = list->items[at].address;
            span_join_offer(list->items[at].writes ? &address->written : &address->read, path);
        }
        *accesses = list->next;
        span_record_free(list);
    }
}

void span_address_follow(struct span_address **tree, const void *address, bool writes,
                         struct span_path *path)
{
    struct span_address *found = *link_for(tree, address);
    if (found)
        follow(found, writes, path);
}

void span_addresses_free(struct span_address **tree)
{
    // Rotates left children up, so that no recursion is needed.
    while (*tree) {
        struct span_address *root = *tree, *left = root->children[0];
        if (left) {
            root->children[0] = left->children[1];
            left->children[1] = root;
            *tree = left;
        } else {
            *tree = root->children[1];
            span_record_free(root);
        }
    }
}
