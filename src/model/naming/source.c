// Reads source files, and stores those that the profile's code is in.
#include "model/naming/rows.h"

#include "base/file_time.h"
#include "base/installed.h"
#include "base/source_file.h"

#include <string.h>

// A few lines of the C++ library can bring megabytes of its headers, so those get little room.
enum { MOST_OWN_BYTES = 16 << 20, MOST_SYSTEM_BYTES = 512 << 10 };

const struct source_file *source_read(struct naming *naming, row_id file)
{
    struct source_file *source = &naming->files.items[file];
    if (source->read)
        return source;
    source->read = true;
    struct timespec modified = {0};
    source->text =
        source_file_read(&naming->pool, naming->profile->files.items[file].path, &modified);
    source->changed = file_time_is_later(modified, source->built);
    return source;
}

const struct outline *naming_outline(struct naming *naming, row_id file)
{
    static const struct outline empty;
    if (file == NO_ID || source_read(naming, file)->changed)
        return &empty;
    struct source_file *source = &naming->files.items[file];
    if (!source->outline) {
        source->outline = pool_zeroed(&naming->pool, 1, sizeof *source->outline);
        outline_init(source->outline, naming->profile->files.items[file].path, source->text);
    }
    return source->outline;
}

int directive_first_line(struct naming *naming, row_id file, int line)
{
    const struct directive *directive = outline_directive_at(naming_outline(naming, file), line);
    return directive ? directive->lines.first : line;
}

struct wanted_file {
    row_id file;
    size_t locations;
};

static int compare_wanted(const void *left, const void *right)
{
    const struct wanted_file *a = left, *b = right;
    return a->locations != b->locations ? ORDER(b->locations, a->locations)
                                        : ORDER(a->file, b->file);
}

// Files that only unsampled instructions come from are left out.
static void count_locations(struct profile *profile, struct wanted_file *wanted)
{
    VECTOR_EACH (location, &profile->locations) {
        for (row_id at = location->frame; at != NO_ID;
             at = profile->frames.items[at].inlined_into) {
            const struct frame_row *frame = &profile->frames.items[at];
            row_id home = profile->functions.items[frame->function].file;
            if (frame->file != NO_ID || home != NO_ID)
                wanted[frame->file != NO_ID ? frame->file : home].locations++;
        }
    }
    VECTOR_EACH (site, &profile->sites)
        if (site->file != NO_ID)
            wanted[site->file].locations++;
}

void source_store(struct naming *naming)
{
    struct profile *profile = naming->profile;
    size_t count = profile->files.count, own_room = MOST_OWN_BYTES, system_room = MOST_SYSTEM_BYTES;
    if (naming->options.no_source || count == 0)
        return;
    SCOPED(free_pointer) struct wanted_file *wanted = memory_zeroed(count, sizeof *wanted);
    for (size_t file = 0; file < count; file++)
        wanted[file].file = (row_id)file;
    count_locations(profile, wanted);
    qsort(wanted, count, sizeof *wanted, compare_wanted);
    for (size_t at = 0; at < count && wanted[at].locations; at++) {
        const struct source_file *source = source_read(naming, wanted[at].file);
        struct file_row *row = &profile->files.items[wanted[at].file];
        row->changed = source->changed;
        bool is_own = !source_file_is_system(row->path) && !path_is_installed(row->path);
        size_t *room = is_own ? &own_room : &system_room;
        if (!source->text || strlen(source->text) > *room)
            continue;
        *room -= strlen(source->text);
        row->text = pool_string(&profile->pool, source->text);
        profile->readers = readers_in_both(profile->readers, readers_of_file(row->path));
    }
}
