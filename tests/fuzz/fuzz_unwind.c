// Walks a stack with the input as unwind tables, code and stack contents.
// Seed: 1010 0000 4000 00 18  14000000 00000000 01 7a5200 01 78 10 01 1b 0c0708 9001 0000
//     + 2e000000 1c000000 e0ffffff 00800000 00 41 0e10 8602 0a 43 0d06 0b 41
//     + 0f0b 7708 8000 3f1a 3b2a 3324 22 10 06 02 7600 00000000
// Seed: 1010 0000 4000 00 18  14000000 00000000 01 7a525300 01 78 10 01 1b 0c0708 9001 00
//     + 14000000 1c000000 e0ffffff 00800000 00 0f03 7708 06 0000
#include "unwind/entry.h"
#include "unwind/unwind.h"

#include <stdlib.h>

enum { TABLES = 0x1000, STACK = 0x100000, STACK_BYTES = 0x2000, CAPACITY = 8 };

// The input starts with this.
struct layout {
    uint16_t pc, sp, fp;
    uint8_t index_size; // With 0, the index is made here, so that the input's entries are reached.
    uint8_t entry_offset;
};

static bool find_module(void *context, uint64_t pc, struct unwind_module *module)
{
    *module = *(const struct unwind_module *)context;
    return pc < module->end;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    if (address % 8 != 0 || address < STACK || address > STACK + STACK_BYTES - 8)
        abort();
    const struct unwind_bytes *input = &((const struct unwind_module *)context)->tables.frames;
    struct cursor cursor = cursor_at(input, TABLES + address / 4 % input->size);
    uint64_t value = cursor_unsigned(&cursor, 2);
    *word = value % 2 ? value : STACK + value;
    return !cursor.failed;
}

static void read_all_entries(const struct unwind_bytes *frames)
{
    struct unwind_entry entry;
    for (struct cursor records = cursor_at(frames, TABLES); cursor_has_more(&records);)
        unwind_entry_read(&records, &entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct layout layout;
    if (size <= sizeof layout)
        return 0;
    memcpy(&layout, data, sizeof layout);
    struct unwind_bytes input = {data + sizeof layout, TABLES, size - sizeof layout};
    read_all_entries(&input);

    const int32_t made_index[] = {INDEX_VERSION | POINTER_U32 << 8 | POINTER_U32 << 16 |
                                      INDEX_ROW_ENCODING << 24,
                                  TABLES, 1, -TABLES, layout.entry_offset};
    struct unwind_bytes index = {(const uint8_t *)made_index, TABLES, sizeof made_index};
    if (layout.index_size) {
        // From the input's end, where ASan sees a read too far.
        index.size = LESSER(layout.index_size, size);
        index.bytes = data + size - index.size;
    }
    // Each input is another module, so the cache needs no clearing.
    static struct unwind_cache cache;
    static uint32_t number;
    if (number++ == CODE_MOST_MODULES) {
        cache = (struct unwind_cache){0};
        number = 1;
    }
    struct unwind_module module = {
        .number = number, .end = 0x10000, .tables = {index, input, input}};
    struct unwind_target target = {.stack = {STACK, STACK + STACK_BYTES},
                                   .signal_stack = {STACK, STACK + STACK_BYTES / 4},
                                   .find_module = find_module,
                                   .read_word = read_word,
                                   .context = &module};
    struct unwind_registers registers = {.pc = layout.pc, .known = UINT32_MAX};
    registers.value[UNWIND_SP] = STACK + layout.sp;
    registers.value[UNWIND_FP] = STACK + layout.fp;
    code_ref frames[CAPACITY];
    struct unwind_result result = unwind_stack(&target, &registers, &cache, frames, CAPACITY);
    if (result.count < 1 || result.count > CAPACITY)
        abort();
    return 0;
}
