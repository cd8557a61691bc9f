#include "own_process.h"

#include "base/macros.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <unwind.h>

extern void *__libc_stack_end;

static struct unwind_module modules[64];
static uint32_t module_count;

static void add_module(struct unwind_module module)
{
    module.number = module_count + 1;
    if (module_count < COUNT_OF(modules))
        modules[module_count++] = module;
}

static int add_loaded(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct unwind_module module = {.start = UINT64_MAX, .bias = loaded->dlpi_addr};
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &loaded->dlpi_phdr[i];
        if (header->p_type == PT_LOAD) {
            module.start = LESSER(module.start, module.bias + header->p_vaddr);
            module.end = GREATER(module.end, module.bias + header->p_vaddr + header->p_memsz);
        }
    }
    unwind_tables_of_loaded(&module.tables, loaded->dlpi_phdr, loaded->dlpi_phnum, module.bias);
    add_module(module);
    return 0;
}

// qemu-user keeps the signal return stub on a page of its own, where a kernel has it in the vDSO.
static void add_signal_return(int number)
{
    (void)number;
    const uint8_t *stub = __builtin_return_address(0);
    uint64_t address = (uint64_t)stub;
    if (!own_module_at(address))
        add_module((struct unwind_module){.start = address - 1,
                                          .end = address + 8,
                                          .bias = address - 8,
                                          .tables.code = {stub, 8, 8}});
}

void own_modules_list(void)
{
    module_count = 0;
    dl_iterate_phdr(add_loaded, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = add_signal_return}, NULL);
    raise(SIGUSR2);
}

const struct unwind_module *own_module_at(uint64_t pc)
{
    for (uint32_t i = 0; i < module_count; i++)
        if (pc >= modules[i].start && pc < modules[i].end)
            return &modules[i];
    return NULL;
}

static bool find_module(void *context, uint64_t pc, struct unwind_module *module)
{
    (void)context;
    const struct unwind_module *found = own_module_at(pc);
    if (found)
        *module = *found;
    return found;
}

static struct unwind_range range_of(const void *low, size_t size)
{
    return (struct unwind_range){(uint64_t)low, (uint64_t)low + size};
}

struct unwind_target own_target(void)
{
    struct unwind_target target = {.find_module = find_module};
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    target.stack = range_of(low, size);
    if (gettid() == getpid())
        target.first_sp = (uint64_t)__libc_stack_end & ~15ULL;

    stack_t alternate;
    sigaltstack(NULL, &alternate);
    if (!(alternate.ss_flags & SS_DISABLE))
        target.signal_stack = range_of(alternate.ss_sp, alternate.ss_size);
    return target;
}

void walk_ours(const struct unwind_target *target, struct unwind_registers *registers,
               struct unwind_cache *cache, uint32_t capacity, struct places *places)
{
    struct unwind_result result = unwind_stack(target, registers, cache, places->at, capacity);
    places->count = result.count;
    places->end = result.end;
    for (uint64_t *at = places->at; at < places->at + places->count; at++)
        if (*at != CODE_REF_GAP && code_ref_module(*at) != CODE_NO_MODULE)
            *at = code_ref_address(*at) + modules[code_ref_module(*at) - 1].bias;
}

struct libgcc_walk {
    uint64_t first_pc;
    bool skipped_own;
    struct places *places;
};

static _Unwind_Reason_Code add_place(struct _Unwind_Context *context, void *argument)
{
    struct libgcc_walk *walk = argument;
    struct places *places = walk->places;
    int exact;
    uint64_t pc = _Unwind_GetIPInfo(context, &exact);
    bool started = places->count > 0 || (walk->first_pc ? pc == walk->first_pc : walk->skipped_own);
    walk->skipped_own = true;
    if (pc == 0)
        places->end = UNWIND_COMPLETE;
    else if (started)
        places->at[places->count++] = pc - !exact;
    return places->count < MOST_PLACES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noinline)) void walk_libgcc(uint64_t pc, struct places *places)
{
    places->count = 0;
    places->end = UNWIND_NO_RULE;
    struct libgcc_walk walk = {.first_pc = pc, .places = places};
    _Unwind_Backtrace(add_place, &walk);
}
