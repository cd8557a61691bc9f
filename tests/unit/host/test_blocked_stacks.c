// Stacks of a child process, read from outside while it is blocked.
#include "base/macros.h"
#include "host/remote/process.h"
#include "support/unit.h"

#include <alloca.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static struct shared {
    uint64_t return_addresses[4]; // Outermost first.
    volatile int depth;
    _Atomic bool ready;
} * shared;
#define NOTE_CALLER() \
    (shared->return_addresses[shared->depth++] = (uint64_t)__builtin_return_address(0))

static pid_t child;
static int wake[2];
static struct remote_process *process;
static struct remote_stack stack;
static struct arena_module modules[16];
static uint32_t module_count;

static uint32_t number_module(void *context, const struct arena_module *module, const char *path)
{
    (void)context, (void)path;
    assert_true(module_count + 1 < COUNT_OF(modules));
    modules[++module_count] = *module;
    return module_count;
}

static void start(void (*body)(void))
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(pipe(wake), 0);
    child = fork();
    if (child == 0) {
        close(wake[1]);
        body();
        _exit(0);
    }
    close(wake[0]);
    module_count = 0;
    process = remote_process_create(child, number_module, NULL);
    while (!shared->ready)
        usleep(1000);
}

// The child's status says whether its wait ended as it should.
static int finish(void **state)
{
    (void)state;
    shared->ready = false;
    close(wake[1]);
    int status;
    waitpid(child, &status, 0);
    bool is_gone = remote_blocked_stack(process, child, &stack) == REMOTE_NOT_BLOCKED;
    remote_process_destroy(process);
    munmap(shared, sizeof *shared);
    return status != 0 || !is_gone;
}

static void take_stack(void)
{
    for (int tries = 0; remote_blocked_stack(process, child, &stack) != REMOTE_TAKEN; tries++) {
        assert_true(tries < 10000);
        usleep(1000);
    }
}

static bool stack_has(uint64_t return_address)
{
    for (uint32_t i = 0; i < stack.count; i++) {
        code_ref code = stack.frames[i];
        if (modules[code_ref_module(code)].bias + code_ref_address(code) == return_address - 1)
            return true;
    }
    return false;
}

static void assert_whole_stack(void)
{
    take_stack();
    assert_true(stack.complete);
    for (int i = 0; i < shared->depth; i++)
        assert_true(stack_has(shared->return_addresses[i]));
}

// poll is never restarted, so any interruption shows.
static NOINLINE void block(void)
{
    NOTE_CALLER();
    shared->ready = true;
    if (poll(&(struct pollfd){.fd = wake[0], .events = POLLIN}, 1, -1) != 1)
        _exit(1);
}

static NOINLINE void block_under_huge_frame(void)
{
    char array[1 << 20];
    NOTE_CALLER();
    KEEP(array);
    block();
    KEEP(array);
}

UNIT_TEST(a_blocked_thread_has_its_whole_stack_and_sleeps_on)
{
    start(block_under_huge_frame);
    for (int i = 0; i < 100; i++)
        assert_whole_stack();
    assert_true(modules[1].build_id_bytes > 0);
    assert_in_range(module_count, 2, 5);
}

static NOINLINE void block_under_frame_pointer(void)
{
    char array[300];
    NOTE_CALLER();
    KEEP(__builtin_frame_address(0));
    KEEP(array);
    block();
    KEEP(array);
}

UNIT_TEST(an_unknown_frame_pointer_is_worked_out)
{
    start(block_under_frame_pointer);
    assert_whole_stack();
}

static volatile size_t growth;

static NOINLINE void block_under_variable_frame(void)
{
    NOTE_CALLER();
    KEEP(alloca(growth));
    block();
    KEEP(0);
}

static void call_variable_frame(void)
{
    block_under_variable_frame();
    KEEP(0);
}

UNIT_TEST(a_frame_that_has_grown_a_little_is_found_by_its_call)
{
    growth = 100;
    start(call_variable_frame);
    assert_whole_stack();
}

// Whether a callee happens to have saved the frame pointer depends on the C library.
UNIT_TEST(a_frame_of_unknown_size_is_not_guessed)
{
    growth = 5000;
    start(call_variable_frame);
    take_stack();
    assert_true(stack_has(shared->return_addresses[1]));
    assert_int_equal(stack.complete, stack_has(shared->return_addresses[0]));
}

static void block_in_handler(int number)
{
    (void)number;
    block();
}

static NOINLINE void block_on_signal_stack(void)
{
    static char memory[1 << 16];
    NOTE_CALLER();
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = block_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    KEEP(0);
}

UNIT_TEST(a_handler_leads_to_the_interrupted_code)
{
    start(block_on_signal_stack);
    take_stack();
    assert_true(stack.complete);
    assert_true(stack_has(shared->return_addresses[0]));
}

static void spin(void)
{
    for (shared->ready = true; shared->ready;)
        continue;
}

UNIT_TEST(a_running_thread_gives_no_stack)
{
    start(spin);
    assert_int_equal(remote_blocked_stack(process, child, &stack), REMOTE_NOT_BLOCKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_blocked_thread_has_its_whole_stack_and_sleeps_on, finish),
        cmocka_unit_test_teardown(an_unknown_frame_pointer_is_worked_out, finish),
        cmocka_unit_test_teardown(a_frame_that_has_grown_a_little_is_found_by_its_call, finish),
        cmocka_unit_test_teardown(a_frame_of_unknown_size_is_not_guessed, finish),
        cmocka_unit_test_teardown(a_handler_leads_to_the_interrupted_code, finish),
        cmocka_unit_test_teardown(a_running_thread_gives_no_stack, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
