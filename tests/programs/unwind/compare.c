// Interrupts `workload` and checks the unwinder's stack at each interruption.
//
//     compare step    at every instruction, against the calls that were seen (x86-64 only)
//     compare timer   at random times, against libgcc
#include "own_process.h"
#include "truth.h"
#include "unwind/arch.h"
#include "unwind/rule.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>

void workload(void);

// clang-format off
#define COUNTS(X)                                                          \
    X(checked) X(wrong) X(incomplete) X(unjudged) X(in_loader) X(in_vdso)  \
    X(in_undescribed_stub) X(by_expression) X(by_scratch_register) X(by_base_register)
// clang-format on
#define AS_MEMBER(name) volatile unsigned name;
static struct {
    COUNTS(AS_MEMBER)
} counts;

static struct unwind_target target;
static struct unwind_cache cache;
static struct places ours, expected;

static void count_case(uint64_t pc)
{
    const struct unwind_module *module = own_module_at(pc);
    if (!module)
        return;
    counts.in_loader += module == own_module_at(getauxval(AT_BASE));
    counts.in_vdso += module == own_module_at(getauxval(AT_SYSINFO_EHDR));
    struct rule rule;
    rule_decode(&module->tables, pc - module->bias, &rule);
    struct register_rule cfa = rule.columns[COLUMN_CFA];
    counts.in_undescribed_stub += rule_kind(&rule) == RULE_STUB;
    counts.by_expression += cfa.kind == VALUE_IS_EXPRESSION;
    if (cfa.kind == VALUE_IN_REGISTER && cfa.number == ARCH_BASE)
        counts.by_base_register++;
    else if (cfa.kind == VALUE_IN_REGISTER && cfa.number != UNWIND_SP && cfa.number != UNWIND_FP)
        counts.by_scratch_register++;
}

static void print_places(const char *title, const struct places *places)
{
    fprintf(stderr, "%s (end %d):", title, places->end);
    for (uint32_t i = 0; i < places->count; i++) {
        const struct unwind_module *module = own_module_at(places->at[i]);
        fprintf(stderr, " %u+%lx", module ? module->number : 0,
                places->at[i] - (module ? module->bias : 0));
    }
    fputc('\n', stderr);
}

static void check(struct unwind_registers *registers)
{
    count_case(registers->pc);
    walk_ours(&target, registers, &cache, MOST_PLACES, &ours);
    // libgcc gives up in undescribed stubs; it then judges only the frames that it found.
    bool judged = expected.end == UNWIND_COMPLETE;
    bool wrong = (judged && ours.count != expected.count) ||
                 memcmp(ours.at, expected.at, expected.count * sizeof *ours.at) != 0;
    bool incomplete = ours.end != UNWIND_COMPLETE;
    if ((wrong || incomplete) && counts.wrong + counts.incomplete < 5) {
        print_places("found", &ours);
        print_places("expected", &expected);
    }
    counts.checked++;
    counts.unjudged += !judged;
    counts.wrong += wrong;
    counts.incomplete += incomplete;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(number, &action, NULL);
}

static void arm_timer(void)
{
    struct itimerval once = {.it_value.tv_usec = 50 + counts.checked * 7919 % 101};
    setitimer(ITIMER_REAL, &once, NULL);
}

static void on_timer(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    struct unwind_registers registers;
    unwind_registers_from_context(&registers, context);
    walk_libgcc(registers.pc, &expected);
    check(&registers);
    arm_timer();
}

static void run_with_timer(void)
{
    // These bind the symbols first: glibc's tables for the aarch64 resolver are wrong in its last
    // instruction, and libgcc is unsafe while the loader works.
    signal(SIGALRM, SIG_IGN);
    workload();
    handle(SIGALRM, on_timer);
    arm_timer();
    while (counts.checked < 1500)
        workload();
    signal(SIGALRM, SIG_IGN);
}

#ifdef __x86_64__

// Runs a function with the trap flag set.
void step_through(void (*function)(void));
__asm__(".text\nstep_through:\n.cfi_startproc\n"
        "pushf\n.cfi_adjust_cfa_offset 8\n"
        "pushf\n.cfi_adjust_cfa_offset 8\norl $0x100, (%rsp)\npopf\n.cfi_adjust_cfa_offset -8\n"
        "nop\ncall *%rdi\n"
        "popf\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc");

static struct places outer; // Above `step_through`, as libgcc has them.
static struct {
    uint64_t slot, return_address;
} calls[256];
static uint32_t call_count;
static uint64_t previous_pc, previous_sp;

// A call is an instruction that pushes the address of the next one and goes elsewhere.
static void follow_calls(uint64_t pc, uint64_t sp)
{
    uint64_t top = *(const uint64_t *)sp;
    if (sp == previous_sp - 8 && top > previous_pc && top <= previous_pc + 15 && top != pc) {
        calls[call_count].slot = sp;
        calls[call_count++].return_address = top;
    }
    while (call_count > 0 && calls[call_count - 1].slot < sp)
        call_count--;
    previous_pc = pc;
    previous_sp = sp;
}

static void on_step(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    struct unwind_registers registers;
    unwind_registers_from_context(&registers, context);
    if (outer.count == 0)
        walk_libgcc(registers.pc, &outer);
    follow_calls(registers.pc, registers.value[UNWIND_SP]);

    expected.end = outer.end;
    expected.count = 0;
    expected.at[expected.count++] = registers.pc;
    for (uint32_t i = call_count; i-- > 0;)
        expected.at[expected.count++] = calls[i].return_address - 1;
    for (uint32_t i = 1; i < outer.count; i++)
        expected.at[expected.count++] = outer.at[i];
    check(&registers);
}

static void step_in_handler(int number)
{
    (void)number;
    step_through(workload);
}

// From a handler, so that every stack has a signal frame.
static void run_stepping(void)
{
    handle(SIGTRAP, on_step);
    signal(SIGUSR1, step_in_handler);
    raise(SIGUSR1);
}

#else

static void run_stepping(void)
{
    fputs("a process can single-step itself only on x86-64\n", stderr);
    exit(2);
}

#endif

int main(int argument_count, char **arguments)
{
    own_modules_list();
    target = own_target();
    walk_libgcc(0, &expected);
    if (argument_count > 1 && strcmp(arguments[1], "step") == 0)
        run_stepping();
    else
        run_with_timer();
#define PRINT(name) truth(#name, counts.name);
    COUNTS(PRINT)
    return counts.wrong || counts.incomplete;
}
