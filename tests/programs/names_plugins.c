// Runs two plug-ins one after the other, so that the second takes the addresses of the first.
#include "truth.h"

#ifdef PLUGIN
NOINLINE static void PLUGIN(void)
{
    BURN_CPU(0.1);
}

NOINLINE void run(void)
{
    PLUGIN();
}
#else
#include <dlfcn.h>

int main(int count, char **arguments)
{
    double addresses[2] = {0};
    for (int at = 0; at < 2 && at + 1 < count; at++) {
        void *plugin = dlopen(arguments[at + 1], RTLD_NOW);
        void (*run)(void) = (void (*)(void))dlsym(plugin, "run");
        addresses[at] = (double)(size_t)run;
        run();
        dlclose(plugin);
    }
    truth("same_address", addresses[0] == addresses[1]);
    return 0;
}
#endif
