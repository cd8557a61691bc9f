// Target constructs with known traffic. With -DFIXED the wasteful ones are mended as advised.
#include "scenarios.h"

#include <omp.h>
#include <sys/mman.h>

enum { N = 1 << 19, BYTES = N * sizeof(double), STEPS = 50 };

static double table[N];

NOINLINE static double *make(double first)
{
    double *array = malloc(BYTES);
    for (int at = 0; at < N; at++)
        array[at] = first + at;
    return array;
}

NOINLINE static void every_construct(void)
{
    double *in = make(0), *out = make(1), *kept = make(2);
#pragma omp target map(to : in [0:N]) map(from : out [0:N]) // plain
    for (int at = 0; at < N; at++)
        out[at] = in[at] + 1;
#pragma omp target data map(to : in [0:N], kept [0:N / 2]) map(from : out [0:N]) // data
    {
        for (int step = 0; step < 3; step++) {
#pragma omp target teams distribute parallel for // present
            for (int at = 0; at < N; at++)
                out[at] = in[at] + kept[at / 2] + step;
        }
#pragma omp target update from(out [0:N / 4]) // update
    }
#pragma omp target enter data map(to : kept [0:N])                // enter
#pragma omp target nowait map(tofrom : in [0:N]) depend(out : in) // deferred
    for (int at = 0; at < N; at++)
        in[at] += kept[at];
#pragma omp target nowait map(to : table) depend(in : in) // second deferred
    table[0] = 1;
#pragma omp taskwait
#pragma omp target exit data map(from : kept [0:N]) // exit
#pragma omp target device(1) map(to : table)        // other device
    table[0] = 2;
    int host = omp_get_initial_device();
    char *own = omp_target_alloc(3L * BYTES, 0);           // routine allocates
    omp_target_memcpy(own, in, BYTES, 0, 0, 0, host);      // routine sends
    omp_target_memcpy(own, own, BYTES, BYTES, 0, 0, 0);    // routine exchanges
    omp_target_memcpy(out, own, BYTES, 0, BYTES, host, 0); // routine fetches
    omp_target_free(own, 0);
    truth("result", in[7] + out[7]);
    free(in);
    free(out);
    free(kept);
}

// Kernels that time themselves.
NOINLINE static void timed(void)
{
    double *data = make(0), spent[2] = {0}, began = wall_s();
#pragma omp target map(tofrom : data [0:N], spent) // sleeps
    spent[0] = data[0] = sleep_s(0.15);
    truth("construct_s", wall_s() - began);
    began = wall_s();
#pragma omp target nowait map(tofrom : spent) // rests deferred
    spent[1] = sleep_s(0.1);
#pragma omp taskwait
    truth("deferred_construct_s", wall_s() - began);
    truth_list("kernel_s", spent, 2);
    free(data);
}

NOINLINE static void wasteful(void)
{
    double *in = make(0), *sum = make(1), began = wall_s();
#ifdef FIXED
#pragma omp target data map(to : in [0:N]) map(tofrom : sum [0:N])
#endif
    for (int step = 0; step < STEPS; step++) {                // the steps
#pragma omp target map(to : in [0:N]) map(tofrom : sum [0:N]) // CAUSE wasteful
        for (int at = 0; at < N; at++) {
            double value = in[at];
            for (int round = 0; round < 4; round++)
                value = value * 0.999 + 1;
            sum[at] += value;
        }
    }
    truth("loop_s", wall_s() - began);
    truth("result", sum[7]);
    free(in);
    free(sum);
}

NOINLINE static void sweep(double *last, double *next)
{
#pragma omp target map(to : last [0:N]) map(from : next [0:N])
    for (int at = 0; at < N; at++)
        next[at] = last[at] + 1;
}

NOINLINE static void copy_back(double *last, double *next)
{
#pragma omp target map(from : last [0:N]) map(to : next [0:N])
    for (int at = 0; at < N; at++)
        last[at] = next[at];
}

// Each array comes back in one function and goes out in another.
NOINLINE static void two_functions(void)
{
    double *last = make(0), *next = make(0);
    for (int step = 0; step < STEPS; step++) {
        sweep(last, next);
        copy_back(last, next);
    }
    free(last);
    free(next);
}

// Each comes back under one name and goes out under the other.
NOINLINE static void swapped(void)
{
    double *arrays[] = {make(0), make(0)};
    for (int step = 0; step < 2 * STEPS; step++)
        sweep(arrays[step % 2], arrays[1 - step % 2]);
    free(arrays[0]);
    free(arrays[1]);
}

// The host changes one element, which a sample of the bytes does not include. The sleep makes the
// run long enough to afford a check.
NOINLINE static void changed_in_part(void)
{
    sleep_s(0.05);
    double *in = make(0), total = 0;
#pragma omp target data map(alloc : in [0:N])
    for (int step = 0; step < 6 * STEPS; step++) {
        in[1000] = step;
#pragma omp target map(always, to : in [0:N]) map(tofrom : total)
        total += in[1000];
    }
    truth("result", total);
    free(in);
}

// Each send undoes what the kernel wrote, so the data cannot stay on the device.
NOINLINE static void scratch(void)
{
    double *work = make(0), total = 0;
#pragma omp target data map(alloc : work [0:N])
    for (int step = 0; step < 6 * STEPS; step++) {
#pragma omp target map(always, to : work [0:N]) map(tofrom : total)
        for (int at = 1; at < 9; at++) {
            work[at] += work[at - 1];
            total += work[at];
        }
    }
    truth("result", total);
    free(work);
}

// The same, where an update resets what a kernel has summed.
NOINLINE static void reset(void)
{
    double *counts = make(0), total = 0;
#pragma omp target data map(alloc : counts [0:N])
    for (int step = 0; step < 6 * STEPS; step++) {
#pragma omp target update to(counts [0:N])
#pragma omp target map(tofrom : total)
        {
            counts[step] += 1;
            total += counts[0];
        }
    }
    truth("result", total);
    free(counts);
}

// The second kernel's result must reach the host before that changes the boundary.
NOINLINE static void with_boundary(void)
{
    double *field = make(0), total = 0;
    for (int step = 0; step < 4 * STEPS; step++) {
#pragma omp target map(to : field [0:N]) map(tofrom : total)
        total += field[1];
#pragma omp target map(tofrom : field [0:N])
        field[1] += 1;
        field[0] = step + 1;
    }
    truth("result", total);
    free(field);
}

// libgomp runs the fetch and the tasks inside the last construct, which waits for them.
NOINLINE static void freed_meanwhile(void)
{
    double *data = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int done = 0;
#pragma omp target enter data map(to : data [0:N])
#pragma omp parallel num_threads(1)
    {
#pragma omp task depend(out : data)
        data[0] = 1;
#pragma omp target exit data map(from : data [0:N]) nowait depend(out : data)
#pragma omp task depend(inout : data)
        mprotect(data, BYTES, PROT_NONE);
#pragma omp target map(from : done) depend(in : data)
        done = 1;
    }
    truth("result", done);
}

NOINLINE static void read_only(void)
{
    double *in = make(0), total = 0;
#pragma omp target data map(alloc : in [0:N])
    for (int step = 0; step < 6 * STEPS; step++) {
        in[0] = step;
#pragma omp target map(always, tofrom : in [0:N]) map(tofrom : total) // CAUSE read_only
        total += in[0];
    }
    truth("result", total);
    free(in);
}

NOINLINE static void reallocated(void)
{
    for (int step = 0; step < 400 * STEPS; step++) {
        void *memory = omp_target_alloc(64 << 20, 0); // CAUSE reallocated
        omp_target_free(memory, 0);
    }
}

NOINLINE static void small_kernels(void)
{
    double *data = make(0), began = wall_s();
#pragma omp target data map(tofrom : data [0:N])
    for (int step = 0; step < N / 4; step++) {
#pragma omp target // CAUSE small_kernels
        data[step] += 1;
    }
    truth("launch_s", (wall_s() - began) * 4 / N);
    truth("result", data[7]);
    free(data);
}

NOINLINE static void computing(void)
{
    double began = cpu_s();
    for (int step = 0; step < 4; step++) {
#pragma omp target // CAUSE computing
        BURN_STEPS(5e7);
    }
    double regions_s = cpu_s() - began;
    BURN_STEPS(1e8);
    truth("share_in_regions", regions_s / cpu_s());
}

NOINLINE static void on_request(void)
{
#pragma omp target if (operands[0])
    BURN_STEPS(1e8);
}

NOINLINE static void host_by_default(void)
{
    omp_set_default_device(omp_get_initial_device());
#pragma omp target
    BURN_STEPS(1e8);
}

SCENARIOS(SCENARIO(host_by_default), SCENARIO(reset), SCENARIO(with_boundary),
          SCENARIO(freed_meanwhile), SCENARIO(on_request), SCENARIO(every_construct),
          SCENARIO(timed), SCENARIO(wasteful), SCENARIO(two_functions), SCENARIO(swapped),
          SCENARIO(changed_in_part), SCENARIO(scratch), SCENARIO(read_only), SCENARIO(reallocated),
          SCENARIO(small_kernels), SCENARIO(computing))
