// Tasks whose argument blocks the runtime copies, aligns and writes to. Prints what they compute.
#include <cstdint>
#include <cstdio>
#include <omp.h>

static int copies, alive, faults;

struct self_pointing {
    self_pointing *self = this;
    int value = 7;
    self_pointing()
    {
        __atomic_add_fetch(&alive, 1, __ATOMIC_RELAXED);
    }
    self_pointing(const self_pointing &other) : value(other.value)
    {
        __atomic_add_fetch(&alive, 1, __ATOMIC_RELAXED);
        __atomic_add_fetch(&copies, 1, __ATOMIC_RELAXED);
    }
    ~self_pointing()
    {
        __atomic_sub_fetch(&alive, 1, __ATOMIC_RELAXED);
    }
};

static void check(bool holds)
{
    __atomic_add_fetch(&faults, !holds, __ATOMIC_RELAXED);
}

int main()
{
    long sum = 0, last = 0;
    volatile int none = 0;
#pragma omp parallel
#pragma omp single
    {
        self_pointing object;
        int large[1000];
        for (int at = 0; at < 1000; at++)
            large[at] = at;
        for (int round = 0; round < 400; round++) {
#pragma omp task firstprivate(object) if (round % 3)
            check(object.self == &object && object.value == 7);
#pragma omp task firstprivate(large) final(round % 2)
            check(large[round] == round);
        }
#ifndef __clang__ // libomp 14 does not align a task's data this far.
        alignas(256) char aligned[8] = {1};
#pragma omp task firstprivate(aligned)
        check(reinterpret_cast<std::uintptr_t>(aligned) % 256 == 0 && aligned[0] == 1);
#endif
#pragma omp taskloop reduction(+ : sum) firstprivate(object) num_tasks(9)
        for (int at = 0; at < 100; at++)
            sum += at * object.value;
#pragma omp taskloop reduction(+ : sum)
        for (int at = 0; at < none; at++)
            sum++;
#pragma omp taskloop lastprivate(last) nogroup
        for (unsigned long long at = 50; at > 3; at -= 2)
            last = static_cast<long>(at);
        omp_event_handle_t event;
#pragma omp task detach(event) firstprivate(object)
        omp_fulfill_event(event);
#pragma omp taskwait
    }
    std::printf("sum %ld, last %ld, copies %d, alive %d, faults %d\n", sum, last, copies, alive,
                faults);
    return faults;
}
