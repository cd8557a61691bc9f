#include "query/places.h"

#include "base/installed.h"
#include "base/text.h"
#include "profile/generated_code.h"
#include "protocol/sites.h"

#include <inttypes.h>
#include <string.h>

static const char *address_of(const struct profile *profile, struct pool *pool, row_id id)
{
    if (id == NO_ID || profile->locations.items[id].module == NO_ID)
        return "";
    const struct location_row *location = &profile->locations.items[id];
    if (module_is_generated(&profile->modules.items[location->module]))
        return "";
    return pool_format(pool, "%s+0x%" PRIx64, profile->modules.items[location->module].name,
                       (uint64_t)location->address);
}

struct source_location source_location_unknown(const char *name)
{
    return (struct source_location){.function = "", .where = "", .name = name, .file_id = NO_ID};
}

static const struct module_row *library_of(const struct profile *profile, row_id location)
{
    row_id id = location == NO_ID ? NO_ID : profile->locations.items[location].module;
    const struct module_row *module = id == NO_ID ? NULL : &profile->modules.items[id];
    bool is_closed = module && module->kind == MODULE_USER && strstr(module->name, ".so") &&
                     (!module->has_lines || path_is_installed(module->path));
    return is_closed ? module : NULL;
}

// Fills in the strings that follow from the place's function, file_id and line.
static struct source_location named(const struct profile *profile, struct pool *pool,
                                    struct source_location place, row_id location)
{
    place.library = library_of(profile, location);
    if (place.file_id != NO_ID)
        place.file = profile->files.items[place.file_id].path;
    if (place.file && place.line > 0)
        place.where = pool_format(pool, "%s:%d", path_file_name(place.file), place.line);
    else
        place.where = address_of(profile, pool, location);
    // In stripped code the function's own name is an address already.
    if (!*place.where || (!place.file && strstr(place.function, "+0x")))
        place.name = *place.where ? place.where : *place.function ? place.function : "[unknown]";
    else
        place.name =
            pool_format(pool, "%s%s%s", place.function, *place.function ? " " : "", place.where);
    return place;
}

struct source_location source_location_of_site(const struct profile *profile, struct pool *pool,
                                               row_id site)
{
    const struct site_row *row = &profile->sites.items[site];
    if (row->kind == SITE_SERIAL)
        return source_location_unknown("[serial]");
    struct source_location place = {
        .function = row->function, .line = row->line, .file_id = row->file};
    return named(profile, pool, place, row->location);
}

struct source_location source_location_of_frame(const struct profile *profile, struct pool *pool,
                                                row_id frame, row_id location)
{
    const struct frame_row *row = &profile->frames.items[frame];
    struct source_location place = {.function = profile->functions.items[row->function].name,
                                    .line = row->line,
                                    .file_id = row->file};
    return named(profile, pool, place, location);
}

int32_t place_index_add(struct index *index, const struct source_location *place, int kind,
                        const char *label, bool *added)
{
    SCOPED(free_pointer)
    char *key = string_format("%d %s %s %s", kind, label, place->file ? place->file : "",
                              *place->where ? place->where : place->name);
    return index_add_string(index, key, added);
}
