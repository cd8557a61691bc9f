#include "symbols/references.h"

#include "protocol/runtime_symbols.h"
#include "symbols/isa/machine.h"
#include "symbols/spelling.h"

#include <string.h>

enum { LONGEST_LAUNCH_INSTRUCTIONS = 400 };

struct reference_scan {
    struct binary *binary;
    uint64_t code_start, code_end, offset_table;
};

static bool is_clang_body(struct binary *binary, uint64_t address)
{
    const char *symbol = extents_symbol_at(binary_extents(binary), address);
    return symbol && strstr(symbol, ".omp_outlined");
}

static void note_reference(void *context, uint64_t from, uint64_t to, bool calls)
{
    const struct reference_scan *scan = context;
    // The large code model counts back from the global offset table, which lies after the code.
    if (!calls && (int64_t)to < 0)
        to += scan->offset_table;
    if (to >= scan->code_start && to < scan->code_end &&
        (!calls || is_clang_body(scan->binary, to)))
        VECTOR_PUSH(&scan->binary->references, (struct reference){to, from});
}

static int compare_references(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    // The distance back wraps around for those after the function, which puts them last.
    return a->to != b->to ? ORDER(a->to, b->to) : ORDER(a->to - a->from, b->to - b->from);
}

static void scan_binary(struct binary *binary)
{
    binary->references_scanned = true;
    const struct machine *machine = machine_for(binary->file.header.e_machine);
    GElf_Shdr table;
    if (!elf_file_section(&binary->file, ".got.plt", &table) &&
        !elf_file_section(&binary->file, ".got", &table))
        table.sh_addr = 0;
    GElf_Phdr segment;
    for (size_t at = 0; machine && elf_file_next_segment(&binary->file, PT_LOAD, &at, &segment);) {
        struct byte_span code = elf_file_code(&binary->file, segment.p_vaddr);
        struct reference_scan scan = {binary, segment.p_vaddr, segment.p_vaddr + code.size,
                                      table.sh_addr};
        machine->scan_references(code, segment.p_vaddr, binary->file.header.e_type == ET_DYN,
                                 note_reference, &scan);
    }
    VECTOR_SORT(&binary->references, compare_references);
}

// The position of the first reference to `address` or beyond.
static size_t first_reference_from(const struct binary *binary, uint64_t address)
{
    size_t low = 0, high = binary->references.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->references.items[middle].to < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct reference_list references_to(struct binary *binary, uint64_t function)
{
    if (!binary->references_scanned)
        scan_binary(binary);
    size_t first = first_reference_from(binary, function);
    size_t end = first_reference_from(binary, function + 1);
    if (end <= first)
        return (struct reference_list){0};
    return (struct reference_list){&binary->references.items[first], end - first};
}

struct part_search {
    struct extents *extents;
    uint64_t target;
};

static void note_call_to_part(void *context, uint64_t from, uint64_t to, bool calls)
{
    (void)from;
    struct part_search *search = context;
    const char *symbol = calls ? extents_symbol_at(search->extents, to) : NULL;
    if (symbol && strstr(symbol, ".part."))
        search->target = to;
}

// This is asked for many addresses, so it matches bytes and does not decode the whole function.
uint64_t references_part_called_at(struct binary *binary, uint64_t address)
{
    const struct machine *machine = machine_for(binary->file.header.e_machine);
    if (!machine)
        return 0;
    uint64_t last = address - address % machine->alignment;
    uint64_t first = last + machine->alignment - machine->direct_call_size;
    struct byte_span code = elf_file_code(&binary->file, first);
    code.size = LESSER(code.size, last - first + machine->direct_call_size);
    struct part_search search = {binary_extents(binary), 0};
    machine->scan_references(code, first, true, note_call_to_part, &search);
    return search.target;
}

const char *references_next_launch(struct binary *binary, uint64_t address, struct instruction *ret)
{
    // Instructions can be told apart only from the start of their function.
    struct extent extent = binary_extent(binary, address);
    int left = LONGEST_LAUNCH_INSTRUCTIONS;
    for (uint64_t at = extent.start; at < extent.end && left && binary_decode(binary, at, ret);
         at += ret->size) {
        if (at + ret->size <= address)
            continue;
        left--;
        const char *entry = binary_callee(binary, ret);
        if (runtime_symbol_has(entry, TRAIT_TAKES_BODY))
            return entry;
    }
    return NULL;
}
