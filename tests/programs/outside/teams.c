// Teams of several shapes. The argument chooses a scenario; each region prints its elapsed time.
#include "truth.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define UNIT_S 0.1

NOINLINE static void four(void)
{
#pragma omp parallel num_threads(4) // four
    sleep_s(UNIT_S);
}

NOINLINE static void alone(void)
{
#pragma omp parallel num_threads(1) // alone
    sleep_s(UNIT_S);
}

NOINLINE static void first(void)
{
#pragma omp parallel num_threads(2) // first
    if (omp_get_thread_num() == 0)
        sleep_s(UNIT_S);
}

NOINLINE static void pair(void)
{
#pragma omp parallel num_threads(2) // pair
    sleep_s(omp_get_thread_num() ? UNIT_S / 5 : UNIT_S);
}

NOINLINE static void outer(void)
{
#pragma omp parallel num_threads(2) // outer
    first();
}

static struct account {
    const char *name;
    void (*region)(void);
    double elapsed;
} accounts[] = {{"four", four, 0},
                {"alone", alone, 0},
                {"first", first, 0},
                {"outer", outer, 0},
                {"pair", pair, 0}};

static void measure(struct account *account)
{
    double began = wall_s();
    account->region();
    account->elapsed += wall_s() - began;
    truth(account->name, account->elapsed);
}

static void *repeat(void *account)
{
    for (int step = 0; step < 3; step++)
        measure(account);
    return NULL;
}

int main(int count, char **arguments)
{
    const char *scenario = count > 1 ? arguments[1] : "";
    pthread_t thread;
    omp_set_max_active_levels(2);
    if (strcmp(scenario, "sizes") == 0) {
        for (int step = 0; step < 6; step++)
            measure(&accounts[step % 3]);
    } else if (strcmp(scenario, "openers") == 0) {
        pthread_create(&thread, NULL, repeat, &accounts[0]);
        pthread_create(&thread, NULL, repeat, &accounts[4]);
        sleep_s(UNIT_S);
        pthread_exit(NULL);
    } else if (strcmp(scenario, "nested") == 0) {
        repeat(&accounts[3]);
    } else if (strcmp(scenario, "exec") == 0) {
        four();
        execl(arguments[0], arguments[0], NULL);
    } else {
        first();
        raise(SIGKILL);
    }
}
