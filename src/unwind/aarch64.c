#include "unwind/arch.h"

#if defined(__aarch64__)

#include "unwind/cursor.h"

#include <signal.h>
#include <ucontext.h>

// The kernel keeps x0 to x30, sp and pc in this order wherever it saves them.
static void load_registers(struct unwind_registers *registers, const void *saved)
{
    registers->known = UINT32_MAX;
    memcpy(registers->value, saved, sizeof registers->value);
    memcpy(&registers->pc, (const char *)saved + sizeof registers->value, sizeof registers->pc);
}

size_t arch_signal_frame_offset(unsigned number)
{
    return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

void unwind_registers_from_context(struct unwind_registers *registers, const void *context)
{
    load_registers(registers, (const char *)context + offsetof(ucontext_t, uc_mcontext.regs));
}

void unwind_registers_from_ptrace(struct unwind_registers *registers,
                                  const struct user_regs_struct *traced)
{
    load_registers(registers, traced);
}

_Static_assert(offsetof(struct unwind_registers, value) == 16, "the assembly knows the layout");
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl unwind_registers_here\n"
        ".hidden unwind_registers_here\n"
        ".type unwind_registers_here, %function\n"
        "unwind_registers_here:\n"
        ".cfi_startproc\n"
        "sub x1, x30, 1\n"          // Inside the call, which has the caller's line and rule.
        "movz w2, 0xa008, lsl 16\n" // x19, x29 and sp are known.
        "stp x1, x2, [x0]\n"
        "mov x1, sp\n"
        "str x19, [x0, 16 + 19 * 8]\n"
        "str x29, [x0, 16 + 29 * 8]\n"
        "str x1, [x0, 16 + 31 * 8]\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size unwind_registers_here, . - unwind_registers_here\n"
        ".popsection");

static const uint32_t MOV_X8_SIGRETURN = 0xd2801168, SVC_0 = 0xd4000001, BR_X17 = 0xd61f0220,
                      PUSH_X16_X30 = 0xa9bf7bf0, BTI_C = 0xd503245f, AUTIA1716 = 0xd503219f;
enum { LONGEST_STUB = 6 };

// 0, which is no instruction, outside the code.
static uint32_t instruction_at(const struct unwind_bytes *code, uint64_t address)
{
    struct cursor cursor = cursor_at(code, address);
    return (uint32_t)cursor_unsigned(&cursor, 4);
}

bool arch_is_signal_return(const struct unwind_bytes *code, uint64_t address)
{
    uint64_t next = (address + 3) & ~3ULL;
    if (next == address && instruction_at(code, next) == SVC_0)
        next -= 4;
    return instruction_at(code, next) == MOV_X8_SIGRETURN &&
           instruction_at(code, next + 4) == SVC_0;
}

bool arch_follows_call(const struct unwind_bytes *code, uint64_t return_address)
{
    uint32_t call = instruction_at(code, return_address - 4);
    return (call & 0xfc000000) == 0x94000000 || // bl
           (call & 0xfefff000) == 0xd63f0000;   // blr, with or without authentication
}

static bool prepares_stub_jump(uint32_t instruction)
{
    return (instruction & 0x9f00001f) == 0x90000010 || // adrp x16, page
           (instruction & 0xffc003ff) == 0xf9400211 || // ldr x17, [x16, offset]
           (instruction & 0xffc003ff) == 0x91000210 || // add x16, x16, offset
           instruction == PUSH_X16_X30 || instruction == BTI_C || instruction == AUTIA1716;
}

bool arch_is_linkage_stub(const struct unwind_bytes *code, uint64_t address, uint64_t *frame_size)
{
    uint64_t jump = address;
    for (int i = 0; i < LONGEST_STUB && prepares_stub_jump(instruction_at(code, jump)); i++)
        jump += 4;
    if (instruction_at(code, jump) != BR_X17)
        return false;
    *frame_size = 0;
    for (int i = 1; i <= LONGEST_STUB; i++) {
        uint32_t earlier = instruction_at(code, address - 4 * i);
        if (!prepares_stub_jump(earlier))
            break;
        if (earlier == PUSH_X16_X30)
            *frame_size = 16;
    }
    return true;
}

#endif
