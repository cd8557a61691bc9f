// Divides machine code into basic blocks, and finds its loops.
//
// The graph needs to know only where control can go from each instruction. So it serves both for
// code that is decoded from a binary and for the instructions that a profile stores. Instructions,
// blocks and loops are known by their positions.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum { FLOW_NONE = -1 };

// Where control can go from one instruction.
struct flow_exit {
    int32_t target; // Of a direct jump within the code, or FLOW_NONE.
    bool jumps, falls_through;
    bool is_indirect; // It may lead to any code that nothing else leads to, as a switch does.
    bool pads;
};

typedef VECTOR(int32_t) flow_list;

struct flow_block {
    int32_t first, count; // Of instructions.
    int32_t loop;         // The innermost, or FLOW_NONE.
    int32_t rank;         // Its position in the graph's `order`.
    int32_t dominator;    // The last block that every path to this one passes, or FLOW_NONE.
    flow_list exits;      // The next block comes first, if control can fall into it.
    flow_list entries;
};

struct flow_loop {
    int32_t header;   // The block at which it is entered.
    int32_t outer;    // FLOW_NONE for an outermost one.
    int32_t depth;    // 1 for an outermost one.
    flow_list blocks; // With those of its inner loops, by rank.
    bool is_innermost;
};

struct flow_graph {
    VECTOR(struct flow_block) blocks; // In the order of the code.
    VECTOR(struct flow_loop) loops;   // An outer loop comes before those in it.
    int32_t *block_of;                // For each instruction.
    // A block comes after those that lead to it, but for the jumps that repeat a loop. Code that
    // cannot be reached from the first instruction comes last.
    flow_list order;
};

void flow_graph_init(struct flow_graph *graph, const struct flow_exit *steps, size_t count);
void flow_graph_deinit(struct flow_graph *graph); // Suits SCOPED.

// Whether the block is in the loop or in one of its inner loops. FLOW_NONE holds every block.
bool flow_loop_holds(const struct flow_graph *graph, int32_t loop, int32_t block);
bool flow_dominates(const struct flow_graph *graph, int32_t dominator, int32_t block);
// Whether a path leads from one block to the other without repeating a loop.
bool flow_leads_to(const struct flow_graph *graph, int32_t from, int32_t to);
// Whether the block runs in every iteration of the loop that is followed by another.
bool flow_always_runs(const struct flow_graph *graph, int32_t loop, int32_t block);
// The block that usually runs before this one: its only entry, or the only one in its loop. Else
// FLOW_NONE.
int32_t flow_usual_entry(const struct flow_graph *graph, int32_t block);
// Appends the positions of the loop's instructions, without those of its inner loops, by rank.
void flow_own_instructions(const struct flow_graph *graph, int32_t loop, flow_list *ret);

static inline int32_t flow_loop_at(const struct flow_graph *graph, int32_t instruction)
{
    return graph->blocks.items[graph->block_of[instruction]].loop;
}

static inline int32_t flow_last_of(const struct flow_block *block)
{
    return block->first + block->count - 1;
}
