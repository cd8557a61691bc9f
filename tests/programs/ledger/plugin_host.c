// Takes pairs of arguments, as Python would import modules: how to open a library, and its path.
// "local" and "global" keep it; "closed" unloads it after the first call. Then calls each again.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef int counter(void);

static counter *find_counter(void *library)
{
    counter *found = (counter *)dlsym(library, "count_iterations");
    return found ? found : (counter *)dlsym(library, "count_others");
}

int main(int argc, char **argv)
{
    counter *kept[8];
    int kept_count = 0;
    for (int at = 1; at + 1 < argc && kept_count < 8; at += 2) {
        int scope = strcmp(argv[at], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
        void *library = dlopen(argv[at + 1], RTLD_NOW | scope);
        if (!library)
            return puts(dlerror()), 1;
        if (strcmp(argv[at], "unused") != 0)
            printf("%d\n", find_counter(library)());
        if (strcmp(argv[at], "closed") == 0)
            dlclose(library);
        else
            kept[kept_count++] = find_counter(library);
    }
    for (int at = 0; at < kept_count; at++)
        printf("%d\n", kept[at]());
    return 0;
}
