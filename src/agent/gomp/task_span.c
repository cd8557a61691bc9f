// Gives each of libgomp's tasks its record for the span, in a header before its argument block.
// The header repeats the words at the head of the block that the runtime reads or writes.
#include "agent/gomp/task_call.h"

#include <alloca.h>
#include <string.h>

// Larger blocks are not copied onto the program's stack; the copy function moves them instead.
enum { LARGEST_STACK_COPY = 1024, HEAD_WORDS = 3 };

struct header {
    word head[HEAD_WORDS]; // A taskloop's bounds and reductions, or a detached task's event.
    const struct task_construct *construct;
    struct span_task *span; // For a taskloop, the pattern of its tasks.
    size_t offset, size;    // Of the program's block.
    uint8_t written_words;  // How much of `head` the runtime fills in for the body.
    bool is_loop;
    copy_function *copy;
    void *source;
};

static void run_with_header(struct header *header)
{
    char *block = (char *)header + header->offset;
    memcpy(block, header->head, header->written_words * sizeof(word));
    struct agent_thread *self = thread_self();
    struct span_task *span =
        self && header->is_loop ? span_task_copy(self, header->span) : header->span;
    task_body_run(header->construct, block, self ? span : NULL);
}

static void copy_with_header(struct header *made, struct header *source)
{
    *made = *source;
    char *block = (char *)made + source->offset;
    if (!source->copy) {
        memcpy(block, source->source, source->size);
        return;
    }
    // The program's copy function expects a detached task's event in its own source.
    if (!source->is_loop)
        memcpy(source->source, source->head, source->written_words * sizeof(word));
    made->written_words = source->is_loop ? source->written_words : 0;
    source->copy(block, source->source);
}

enum { DEPEND_IN = 1, DEPEND_OUT = 2, DEPEND_INOUTSET = 5 };

// GCC passes `omp_all_memory` as a null address.
static enum span_dependence decode_dependence(word code, const void *address)
{
    if (code == DEPEND_IN)
        return SPAN_DEPEND_IN;
    if (code == DEPEND_INOUTSET)
        return SPAN_DEPEND_INOUTSET;
    return address ? SPAN_DEPEND_OUT : SPAN_DEPEND_ALL_MEMORY;
}

// Reads either of libgomp's two layouts of a dependence list. Without `task`, the running one
// waits.
static void each_dependence(struct agent_thread *self, struct span_task *task, void **depend)
{
    const word *counts = (const word *)depend;
    bool extended = counts[0] == 0;
    size_t total = counts[extended],
           writers = extended && total ? counts[2] + counts[3] : counts[1];
    size_t plain = extended && total ? writers + counts[4] : total;
    void **items = depend + (extended ? 5 : 2);
    for (size_t at = 0; at < total; at++) {
        void **object = items[at];
        const void *address = at < plain ? items[at] : object[0];
        word code = at < writers ? DEPEND_OUT : at < plain ? DEPEND_IN : (word)object[1];
        enum span_dependence kind = decode_dependence(code, address);
        if (task)
            span_task_depend(self, task, address, kind);
        else
            span_wait_for(self, address, kind);
    }
}

void task_dependences_awaited(struct agent_thread *self, void **depend)
{
    each_dependence(self, NULL, depend);
}

static void call_with_header(any_function *real, struct task_call *call, struct header *header)
{
    size_t alignment = GREATER(call->alignment, _Alignof(struct header));
    header->offset = (sizeof *header + alignment - 1) / alignment * alignment;
    header->size = call->size;
    header->copy = call->copy;
    header->source = call->data;
    call->body = (task_function *)run_with_header;
    call->alignment = alignment;
    call->size += header->offset;
    if (call->copy || call->size + alignment > LARGEST_STACK_COPY) {
        call->copy = (copy_function *)copy_with_header;
        call->data = header;
    } else {
        char *room = alloca(call->size + alignment);
        call->data = room + (-(word)room & (alignment - 1));
        copy_with_header(call->data, header);
    }
    task_call_make(real, call);
}

void task_call_following_span(struct agent_thread *self, any_function *real, struct task_call *call,
                              const struct task_construct *construct, code_ref code, bool is_loop)
{
    unsigned flags = (unsigned)call->rest[is_loop ? 0 : 1];
    bool grouped = is_loop && !(flags & GOMP_TASK_NO_GROUP);
    if (grouped)
        span_group_begin(self);
    struct header header = {
        .construct = construct,
        .span = span_task_create(self, code),
        .is_loop = is_loop,
        .written_words = is_loop ? 2 : (flags & GOMP_TASK_DETACHED) != 0,
    };
    if (is_loop && flags & GOMP_TASK_REDUCES)
        memcpy(header.head, call->data, sizeof header.head);
    if (header.span && !is_loop && flags & GOMP_TASK_DEPENDS)
        each_dependence(self, header.span, (void **)call->rest[2]);

    if (header.span)
        call_with_header(real, call, &header);
    else
        task_call_make(real, call);

    if (header.span && grouped)
        span_task_discard(header.span);
    else if (header.span && is_loop)
        span_task_keep_to_region_end(header.span);
    if (grouped)
        span_group_end(self);
}
