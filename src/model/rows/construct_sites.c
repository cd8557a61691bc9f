#include "model/rows/construct_sites.h"

static struct construct_site *entry_for(struct construct_sites *constructs, row_id region,
                                        struct construct_name name)
{
    return KEYED_AT(&constructs->known, region, name.kind, name.at.file, name.at.line);
}

// The construct's first site in any calling context of the region, which is `site` if it has none.
static row_id first_site_of(struct construct_sites *constructs, row_id region,
                            struct construct_name name, row_id site)
{
    row_id first_region = constructs->build->profile->sites.items[region].same_as;
    size_t known = constructs->firsts.count;
    row_id *first = KEYED_AT(&constructs->firsts, first_region == NO_ID ? region : first_region,
                             name.kind, name.at.file, name.at.line);
    if (constructs->firsts.count > known)
        *first = site;
    return *first;
}

void construct_sites_init(struct construct_sites *constructs, struct build *build)
{
    *constructs = (struct construct_sites){.build = build};
    VECTOR_EACH (cell, &build->model->cells) {
        row_id id = build->cell_sites[POSITION_IN(&build->model->cells, cell)];
        const struct site_row *site = &build->profile->sites.items[id];
        if (!site_shares_work(site->kind))
            continue;
        struct construct_name name = naming_construct_of(build->naming, site);
        first_site_of(constructs, site->region, name, site->same_as == NO_ID ? id : site->same_as);
        struct construct_site *entry = entry_for(constructs, site->region, name);
        entry->site = id;
        entry->is_timed |= cell->account.kind == SITE_LOOP || cell->account.kind == SITE_SECTIONS;
        // GCC's `single` is counted where it begins, and must not be again at its barrier.
        if (site->kind == SITE_SINGLE && cell->account.kind == SITE_BARRIER)
            cell->account.count = 0;
    }
}

void construct_sites_deinit(struct construct_sites *constructs)
{
    KEYED_DEINIT(&constructs->known);
    KEYED_DEINIT(&constructs->firsts);
}

const struct construct_site *construct_sites_find(const struct construct_sites *constructs,
                                                  row_id region, struct construct_name name)
{
    int32_t at = KEYED_FIND(&constructs->known, region, name.kind, name.at.file, name.at.line);
    return at == INDEX_ABSENT ? NULL : &constructs->known.items[at];
}

row_id construct_sites_add(struct construct_sites *constructs, row_id region,
                           struct construct_name name, bool is_uncounted)
{
    struct profile *profile = constructs->build->profile;
    row_id site = (row_id)profile->sites.count;
    row_id first = first_site_of(constructs, region, name, site);
    struct site_row row = {.process = profile->sites.items[region].process,
                           .kind = name.kind,
                           .region = region,
                           .level = profile->sites.items[region].level,
                           .function = name.at.function,
                           .file = name.at.file,
                           .line = name.at.line,
                           .location = name.at.location,
                           .label = "",
                           .schedule = name.kind == SITE_LOOP ? SCHEDULE_STATIC : SCHEDULE_UNKNOWN,
                           .context = NO_ID,
                           .same_as = first == site ? NO_ID : first};
    VECTOR_PUSH(&profile->sites, row);
    *entry_for(constructs, region, name) =
        (struct construct_site){.site = site, .is_uncounted = is_uncounted};
    return site;
}

void construct_sites_mark_uncounted(const struct construct_sites *constructs)
{
    const struct build *build = constructs->build;
    SCOPED(free_pointer)
    bool *is_uncounted = memory_zeroed(build->profile->sites.count, sizeof *is_uncounted);
    VECTOR_EACH (entry, &constructs->known)
        is_uncounted[entry->site] = entry->is_uncounted;
    VECTOR_EACH (cell, &build->model->cells)
        cell->is_uncounted = is_uncounted[build->cell_sites[cell - build->model->cells.items]];
}
