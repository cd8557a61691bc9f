// Serial phases and three regions that measure their own elapsed time and work. Valid C and C++.
// Threads sleep instead of computing, so that a wide team needs no wide machine.
#include "truth.h"

#include <omp.h>

enum { ROUNDS = 8 };

struct account {
    double elapsed, work;
};

static double share(void)
{
    return (omp_get_thread_num() + 1.0) / omp_get_num_threads();
}

static void rest(struct account *account, double seconds)
{
    double slept = sleep_s(seconds);
#pragma omp atomic
    account->work += slept;
}

NOINLINE static void sloped(struct account *account)
{
#pragma omp parallel // sloped
    rest(account, 0.04 * share());
}

// The threads' totals are equal, yet both halves are unbalanced.
NOINLINE static void opposed(struct account *account)
{
#pragma omp parallel // opposed
    {
        rest(account, 0.02 * share());
#pragma omp barrier
        rest(account, 0.02 * (1.05 - share()));
    }
}

NOINLINE static void queued(struct account *account)
{
#pragma omp parallel // queued
    {
#pragma omp critical
        rest(account, 0.03 / omp_get_num_threads());
    }
}

static void measure(const char *name, void (*region)(struct account *), double *parallel)
{
    struct account account = {0, 0};
    for (int round = 0; round < ROUNDS; round++) {
        sleep_s(0.02);
        double began = wall_s();
        region(&account);
        account.elapsed += wall_s() - began;
    }
    double figures[] = {ROUNDS, account.elapsed,
                        account.elapsed - account.work / omp_get_max_threads()};
    truth_list(name, figures, 3);
    *parallel += account.elapsed;
}

int main(void)
{
    double began = wall_s(), parallel = 0;
    omp_get_max_threads(); // Starts LLVM's runtime outside the first region.
    measure("sloped", sloped, &parallel);
    measure("opposed", opposed, &parallel);
    measure("queued", queued, &parallel);
    omp_pause_resource_all(omp_pause_hard); // At exit, ending the team would pass unmeasured.
    truth("serial", wall_s() - began - parallel);
    return 0;
}
