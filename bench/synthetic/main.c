// Writes large made-up profiles for the benchmarks of views and of merging.
#include "synthetic.h"

#include <sys/stat.h>

enum { REGIONS = 20, MOST = 1 << 22 };

static const char usage[] = "usage: synthetic PROFILE THREADS STACKS\n"
                            "       synthetic FOLDER THREADS STACKS RANKS\n";

static int positive_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 1 || number > MOST ? 0 : (int)number;
}

static struct error *write_one(const char *path, struct synthetic_shape shape)
{
    SCOPED(profile_release) struct profile *profile = synthetic_profile(shape);
    return profile_write(profile, path);
}

static struct error *write_ranks(const char *folder, struct synthetic_shape shape)
{
    mkdir(folder, 0777);
    for (shape.rank = 0; shape.rank < shape.rank_count; shape.rank++) {
        SCOPED(free_pointer) char *path = string_format("%s/rank%04d.ompscope", folder, shape.rank);
        TRY(write_one(path, shape));
    }
    return NULL;
}

int main(int count, char **arguments)
{
    struct synthetic_shape shape = {.regions = REGIONS, .rank = -1};
    if (count == 4 || count == 5) {
        shape.threads = positive_number(arguments[2]);
        shape.stacks = positive_number(arguments[3]);
        shape.rank_count = count == 5 ? positive_number(arguments[4]) : 0;
    }
    if (!shape.threads || !shape.stacks || (count == 5 && !shape.rank_count)) {
        fputs(usage, stderr);
        return 2;
    }
    struct error *error = (shape.rank_count ? write_ranks : write_one)(arguments[1], shape);
    if (error)
        fprintf(stderr, "synthetic: %s\n", error->message);
    error_destroy(error);
    return error != NULL;
}
