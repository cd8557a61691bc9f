#include "symbols/perf_map.h"

#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_BYTES = 256 << 20 };

static bool is_trusted(const struct stat *status, double since)
{
    // A file's time comes from a coarser clock, and some file systems keep whole seconds.
    return S_ISREG(status->st_mode) && status->st_size <= LARGEST_BYTES &&
           (status->st_uid == geteuid() || geteuid() == 0) && (double)status->st_mtime + 2 >= since;
}

static void read_line(struct perf_map *map, char *line)
{
    uint64_t start, size;
    int name_at = 0;
    line[strcspn(line, "\r\n")] = '\0';
    if (sscanf(line, "%" SCNx64 " %" SCNx64 "%*[ \t]%n", &start, &size, &name_at) != 2 ||
        name_at == 0 || !line[name_at] || start + size < start)
        return;
    ranges_add(&map->ranges, start, start + size, map->names.count);
    VECTOR_PUSH(&map->names, pool_string(&map->pool, line + name_at));
}

void perf_map_init(struct perf_map *map, int pid, double since)
{
    *map = (struct perf_map){0};
    SCOPED(free_pointer) char *path = string_format("/tmp/perf-%d.map", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    bool is_usable =
        descriptor >= 0 && fstat(descriptor, &status) == 0 && is_trusted(&status, since);
    SCOPED(close_file) FILE *file = is_usable ? fdopen(descriptor, "r") : NULL;
    if (!file) {
        close_descriptor(&descriptor);
        return;
    }
    SCOPED(free_pointer) char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        read_line(map, line);
    ranges_sort(&map->ranges);
}

void perf_map_deinit(struct perf_map *map)
{
    ranges_deinit(&map->ranges);
    vector_deinit(&map->names);
    pool_deinit(&map->pool);
}

const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
    const struct address_range *nearest = ranges_find(&map->ranges, address);
    if (!nearest)
        return NULL;
    const struct address_range *all = map->ranges.all.items;
    size_t end = (size_t)(nearest - all) + 1, latest = nearest->value;
    while (end < map->ranges.all.count && all[end].start <= address)
        end++;
    for (; end > 0 && all[end - 1].reach > address; end--)
        if (all[end - 1].end > address)
            latest = GREATER(latest, all[end - 1].value);
    return map->names.items[latest];
}
