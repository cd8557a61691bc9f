// A little of everything that the page shows, under names that mean something in HTML.
// </script><script>alert("source")</script> <!-- & 'quotes'
#include <ompscope.h>

#include <atomic>
#include <ctime>
#include <omp.h>
#include <thread>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

template <typename Real, int Steps> struct Kernel {
    static NOINLINE void spin(double seconds)
    {
        for (double end = cpu_time() + seconds; cpu_time() < end;)
            for (volatile Real sum = 0; sum < Steps;)
                sum = sum + 1;
    }

    static double cpu_time()
    {
        timespec now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        return now.tv_sec + 1e-9 * now.tv_nsec;
    }
};

using Work = Kernel<double, 9000>;

// The test renames this function.
extern "C" NOINLINE void renamed();

static NOINLINE void lean(int step)
{
#pragma omp parallel
    Work::spin((omp_get_thread_num() ? 0.001 : 0.006) * (step % 4 ? 1 : 3));
}

static NOINLINE void queue()
{
#pragma omp parallel for schedule(dynamic)
    for (int turn = 0; turn < 20; turn++) {
#pragma omp critical
        Work::spin(0.003);
    }
}

static NOINLINE void spawn()
{
#pragma omp parallel
#pragma omp single
    for (int task = 1; task <= 10; task++) {
#pragma omp task
        Work::spin(0.0005 * task);
    }
}

int main()
{
    // It joins no team, like the helper thread of an MPI library.
    static std::atomic<bool> started;
    std::thread([] {
        started = true;
        pause();
    }).detach();
    while (!started)
        std::this_thread::yield();
    renamed();
    ompscope_phase_begin("<b>steps</b>");
    for (int step = 0; step < 12; step++)
        lean(step);
    ompscope_phase_end();
    queue();
    spawn();
}
