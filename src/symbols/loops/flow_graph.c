// A jump backwards does not prove a loop, since compilers move rare paths to the end. So a loop is
// a strongly connected set of blocks, and its inner loops are those that remain when its header is
// taken out.
#include "symbols/loops/flow_graph.h"

#include "base/memory.h"

enum { DEEPEST_LOOP = 32, MOST_INDIRECT_EDGES = 1 << 16 };

static void add_edge(struct flow_graph *graph, int32_t from, int32_t to)
{
    VECTOR_PUSH(&graph->blocks.items[from].exits, to);
    VECTOR_PUSH(&graph->blocks.items[to].entries, from);
}

// Appends to `orphans` the blocks that no instruction names or falls into.
static void split_blocks(struct flow_graph *graph, const struct flow_exit *steps, size_t count,
                         flow_list *orphans)
{
    SCOPED(free_pointer) bool *is_target = memory_zeroed(count, sizeof *is_target);
    for (size_t at = 0; at < count; at++)
        if (steps[at].target != FLOW_NONE)
            is_target[steps[at].target] = true;
    bool is_reached = true;
    for (size_t at = 0; at < count; at++) {
        bool is_orphan = !is_reached && !is_target[at] && !steps[at].pads;
        if (at == 0 || is_target[at] || is_orphan || steps[at - 1].jumps ||
            !steps[at - 1].falls_through)
            VECTOR_PUSH(&graph->blocks,
                        (struct flow_block){.first = (int32_t)at, .loop = FLOW_NONE});
        int32_t block = (int32_t)graph->blocks.count - 1;
        graph->block_of[at] = block;
        graph->blocks.items[block].count++;
        if (is_orphan)
            VECTOR_PUSH(orphans, block);
        is_reached = (is_reached || is_target[at] || is_orphan) && steps[at].falls_through;
    }
}

static void connect_blocks(struct flow_graph *graph, const struct flow_exit *steps,
                           const flow_list *orphans)
{
    size_t indirect_edges = 0;
    for (int32_t block = 0; (size_t)block < graph->blocks.count; block++) {
        const struct flow_exit *last = &steps[flow_last_of(&graph->blocks.items[block])];
        if (last->falls_through && (size_t)block + 1 < graph->blocks.count)
            add_edge(graph, block, block + 1);
        if (last->target != FLOW_NONE)
            add_edge(graph, block, graph->block_of[last->target]);
        if (last->is_indirect && (indirect_edges += orphans->count) <= MOST_INDIRECT_EDGES)
            VECTOR_EACH (orphan, orphans)
                add_edge(graph, block, *orphan);
    }
}

struct block_visit {
    int32_t number, lowest; // Tarjan's numbers; 0 until the block is reached.
    size_t next_exit;
    int32_t parent;
    bool is_waiting; // For its component to be complete.
};

struct loop_search {
    struct flow_graph *graph;
    struct block_visit *visits;
    flow_list waiting, finished;
    int32_t visited;
    int32_t loop; // The one whose blocks are being searched, or FLOW_NONE.
};

static bool is_searched(const struct loop_search *search, int32_t block)
{
    const struct flow_graph *graph = search->graph;
    return graph->blocks.items[block].loop == search->loop &&
           (search->loop == FLOW_NONE || graph->loops.items[search->loop].header != block);
}

// The search entered the component at `root`, which makes that the header.
static void close_component(struct loop_search *search, int32_t root)
{
    struct flow_graph *graph = search->graph;
    size_t first = search->waiting.count;
    do
        search->visits[search->waiting.items[--first]].is_waiting = false;
    while (search->waiting.items[first] != root);
    bool repeats = search->waiting.count - first > 1;
    VECTOR_EACH (exit, &graph->blocks.items[root].exits)
        repeats |= *exit == root;
    if (repeats) {
        struct flow_loop loop = {
            .header = root, .outer = search->loop, .depth = 1, .is_innermost = true};
        if (search->loop != FLOW_NONE) {
            loop.depth += graph->loops.items[search->loop].depth;
            graph->loops.items[search->loop].is_innermost = false;
        }
        for (size_t at = first; at < search->waiting.count; at++)
            graph->blocks.items[search->waiting.items[at]].loop = (int32_t)graph->loops.count;
        VECTOR_PUSH(&graph->loops, loop);
    }
    search->waiting.count = first;
}

static int32_t enter(struct loop_search *search, int32_t block, int32_t parent)
{
    search->visited++;
    search->visits[block] = (struct block_visit){search->visited, search->visited, 0, parent, true};
    VECTOR_PUSH(&search->waiting, block);
    return block;
}

// Leaves in `finished` the blocks that it reached, each after those that it leads to.
static void search_from(struct loop_search *search, int32_t start)
{
    search->finished.count = 0;
    if (!is_searched(search, start) || search->visits[start].number)
        return;
    for (int32_t block = enter(search, start, FLOW_NONE); block != FLOW_NONE;) {
        struct block_visit *visit = &search->visits[block];
        const flow_list *exits = &search->graph->blocks.items[block].exits;
        if (visit->next_exit < exits->count) {
            int32_t to = exits->items[visit->next_exit++];
            if (is_searched(search, to) && !search->visits[to].number)
                block = enter(search, to, block);
            else if (is_searched(search, to) && search->visits[to].is_waiting)
                visit->lowest = LESSER(visit->lowest, search->visits[to].number);
            continue;
        }
        VECTOR_PUSH(&search->finished, block);
        if (visit->lowest == visit->number)
            close_component(search, block);
        block = visit->parent;
        if (block != FLOW_NONE)
            search->visits[block].lowest = LESSER(search->visits[block].lowest, visit->lowest);
    }
}

static void find_loops(struct flow_graph *graph)
{
    SCOPED(free_pointer)
    struct block_visit *visits = memory_zeroed(graph->blocks.count, sizeof *visits);
    struct loop_search search = {.graph = graph, .visits = visits, .loop = FLOW_NONE};
    for (int32_t root = 0; (size_t)root < graph->blocks.count; root++) {
        search_from(&search, root);
        for (size_t at = search.finished.count; at-- > 0;) {
            graph->blocks.items[search.finished.items[at]].rank = (int32_t)graph->order.count;
            VECTOR_PUSH(&graph->order, search.finished.items[at]);
        }
    }
    for (search.loop = 0; (size_t)search.loop < graph->loops.count; search.loop++) {
        struct flow_loop *loop = &graph->loops.items[search.loop];
        VECTOR_EACH (block, &graph->order)
            if (graph->blocks.items[*block].loop == search.loop) {
                VECTOR_PUSH(&loop->blocks, *block);
                visits[*block].number = 0;
            }
        const flow_list *starts = &graph->blocks.items[loop->header].exits;
        if (loop->depth < DEEPEST_LOOP)
            VECTOR_EACH (start, starts)
                search_from(&search, *start);
    }
    vector_deinit(&search.waiting);
    vector_deinit(&search.finished);
}

static int32_t common_dominator(const struct flow_block *blocks, int32_t a, int32_t b)
{
    while (a != b && a != FLOW_NONE && b != FLOW_NONE)
        if (blocks[a].rank > blocks[b].rank)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    return a == b ? a : FLOW_NONE;
}

// One pass is enough where every loop is entered at its header, as compilers have it.
static void find_dominators(struct flow_graph *graph)
{
    struct flow_block *blocks = graph->blocks.items;
    VECTOR_EACH (id, &graph->order) {
        struct flow_block *block = &blocks[*id];
        bool is_first = true;
        block->dominator = FLOW_NONE;
        VECTOR_EACH (entry, &block->entries) {
            if (blocks[*entry].rank >= block->rank)
                continue;
            block->dominator =
                is_first ? *entry : common_dominator(blocks, block->dominator, *entry);
            is_first = false;
        }
    }
}

void flow_graph_init(struct flow_graph *graph, const struct flow_exit *steps, size_t count)
{
    *graph = (struct flow_graph){.block_of = memory_zeroed(count, sizeof *graph->block_of)};
    SCOPED(vector_deinit) flow_list orphans = {0};
    split_blocks(graph, steps, count, &orphans);
    connect_blocks(graph, steps, &orphans);
    find_loops(graph);
    find_dominators(graph);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    VECTOR_EACH (block, &graph->blocks) {
        vector_deinit(&block->exits);
        vector_deinit(&block->entries);
    }
    VECTOR_EACH (loop, &graph->loops)
        vector_deinit(&loop->blocks);
    vector_deinit(&graph->blocks);
    vector_deinit(&graph->loops);
    vector_deinit(&graph->order);
    free(graph->block_of);
}

bool flow_loop_holds(const struct flow_graph *graph, int32_t loop, int32_t block)
{
    int32_t around = graph->blocks.items[block].loop;
    while (around > loop)
        around = graph->loops.items[around].outer;
    return around == loop;
}

bool flow_dominates(const struct flow_graph *graph, int32_t dominator, int32_t block)
{
    return common_dominator(graph->blocks.items, dominator, block) == dominator;
}

bool flow_leads_to(const struct flow_graph *graph, int32_t from, int32_t to)
{
    const struct flow_block *blocks = graph->blocks.items;
    SCOPED(free_pointer) bool *is_reached = memory_zeroed(graph->blocks.count, sizeof *is_reached);
    is_reached[from] = true;
    for (int32_t rank = blocks[from].rank; rank < blocks[to].rank; rank++) {
        int32_t block = graph->order.items[rank];
        VECTOR_EACH (exit, &blocks[block].exits)
            is_reached[*exit] |= is_reached[block] && blocks[*exit].rank > rank;
    }
    return is_reached[to];
}

bool flow_always_runs(const struct flow_graph *graph, int32_t loop, int32_t block)
{
    VECTOR_EACH (entry, &graph->blocks.items[graph->loops.items[loop].header].entries)
        if (flow_loop_holds(graph, loop, *entry) && !flow_dominates(graph, block, *entry))
            return false;
    return true;
}

int32_t flow_usual_entry(const struct flow_graph *graph, int32_t id)
{
    const struct flow_block *block = &graph->blocks.items[id];
    int32_t found = FLOW_NONE, count = 0;
    VECTOR_EACH (entry, &block->entries)
        if (block->entries.count == 1 || flow_loop_holds(graph, block->loop, *entry)) {
            found = *entry;
            count++;
        }
    return count == 1 ? found : FLOW_NONE;
}

void flow_own_instructions(const struct flow_graph *graph, int32_t loop, flow_list *ret)
{
    VECTOR_EACH (id, &graph->loops.items[loop].blocks) {
        const struct flow_block *block = &graph->blocks.items[*id];
        for (int32_t at = block->first; block->loop == loop && at <= flow_last_of(block); at++)
            VECTOR_PUSH(ret, at);
    }
}
