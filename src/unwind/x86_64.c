#include "unwind/arch.h"

#if defined(__x86_64__)

#include "unwind/cursor.h"

#include <ucontext.h>

enum { ALL_KNOWN = (1 << UNWIND_REGISTER_COUNT) - 1 };

static const uint8_t context_slots[UNWIND_REGISTER_COUNT + 1] = {
    REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
    REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

size_t arch_signal_frame_offset(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.gregs) + context_slots[number] * sizeof(greg_t);
}

void unwind_registers_from_context(struct unwind_registers *registers, const void *context)
{
    const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;
    registers->pc = saved[REG_RIP];
    registers->known = ALL_KNOWN;
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
        registers->value[number] = saved[context_slots[number]];
}

void unwind_registers_from_ptrace(struct unwind_registers *registers,
                                  const struct user_regs_struct *traced)
{
    *registers = (struct unwind_registers){traced->rip,
                                           ALL_KNOWN,
                                           {traced->rax, traced->rdx, traced->rcx, traced->rbx,
                                            traced->rsi, traced->rdi, traced->rbp, traced->rsp,
                                            traced->r8, traced->r9, traced->r10, traced->r11,
                                            traced->r12, traced->r13, traced->r14, traced->r15}};
}

_Static_assert(offsetof(struct unwind_registers, value) == 16, "the assembly knows the layout");
__asm__(".pushsection .text\n"
        ".globl unwind_registers_here\n"
        ".hidden unwind_registers_here\n"
        ".type unwind_registers_here, @function\n"
        "unwind_registers_here:\n"
        ".cfi_startproc\n"
        "mov (%rsp), %rax\n"
        "dec %rax\n" // Inside the call, which has the caller's line and rule.
        "mov %rax, (%rdi)\n"
        "movq $(1 << 3 | 1 << 6 | 1 << 7), 8(%rdi)\n"
        "mov %rbx, 16 + 3 * 8(%rdi)\n"
        "mov %rbp, 16 + 6 * 8(%rdi)\n"
        "lea 8(%rsp), %rax\n"
        "mov %rax, 16 + 7 * 8(%rdi)\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size unwind_registers_here, . - unwind_registers_here\n"
        ".popsection");

// In a pattern, '?' matches any byte.
static bool code_matches(const struct unwind_bytes *code, uint64_t address, const char *pattern,
                         size_t size)
{
    struct cursor cursor = cursor_at(code, address);
    for (size_t i = 0; i < size; i++)
        if (cursor_byte(&cursor) != (uint8_t)pattern[i] && pattern[i] != '?')
            return false;
    return !cursor.failed;
}

bool arch_is_signal_return(const struct unwind_bytes *code, uint64_t address)
{
    static const char stub[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; // mov $15, %rax; syscall
    static const int8_t positions[] = {-1, 0, 7};
    for (size_t i = 0; i < COUNT_OF(positions); i++)
        if (code_matches(code, address - positions[i], stub, sizeof stub - 1))
            return true;
    return false;
}

bool arch_follows_call(const struct unwind_bytes *code, uint64_t return_address)
{
    // A call through a register or memory is 0xff, a byte whose middle field is 2, and an address.
    static const uint8_t indirect_sizes[] = {2, 3, 4, 6, 7};
    for (size_t i = 0; i < COUNT_OF(indirect_sizes); i++) {
        struct cursor cursor = cursor_at(code, return_address - indirect_sizes[i]);
        if (cursor_byte(&cursor) == 0xff && (cursor_byte(&cursor) >> 3 & 7) == 2)
            return true;
    }
    return code_matches(code, return_address - 5, "\xe8????", 5);
}

#define JUMP_INDIRECT "\xff\x25????"
#define PUSH_INDIRECT "\xff\x35????"
#define PUSH_NUMBER "\x68????"
#define JUMP "\xe9????"
#define ENDBR "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define STUB(pattern, ...)                        \
    {                                             \
        pattern, sizeof(pattern) - 1, __VA_ARGS__ \
    }

static const struct {
    char pattern[17];
    uint8_t size;
    uint8_t frame_size;
    uint8_t after_push; // From this offset on, the frame is a word larger.
} stubs[] = {
    STUB(JUMP_INDIRECT PUSH_NUMBER JUMP, 8, 11),  STUB(PUSH_INDIRECT JUMP_INDIRECT, 16, 6),
    STUB(PUSH_INDIRECT BND JUMP_INDIRECT, 16, 6), STUB(ENDBR PUSH_NUMBER JUMP, 8, 9),
    STUB(ENDBR PUSH_NUMBER BND JUMP, 8, 9),       STUB(ENDBR JUMP_INDIRECT, 8, 16),
    STUB(ENDBR BND JUMP_INDIRECT, 8, 16),         STUB(JUMP_INDIRECT "\x66\x90", 8, 16),
};

bool arch_is_linkage_stub(const struct unwind_bytes *code, uint64_t address, uint64_t *frame_size)
{
    // Stubs start at multiples of 8, and are at most 16 bytes long.
    for (uint64_t offset = address % 8; offset < 16; offset += 8) {
        for (size_t i = 0; i < COUNT_OF(stubs); i++) {
            if (offset < stubs[i].size &&
                code_matches(code, address - offset, stubs[i].pattern, stubs[i].size)) {
                *frame_size = stubs[i].frame_size + (offset >= stubs[i].after_push ? 8 : 0);
                return true;
            }
        }
    }
    return false;
}

#endif
