// The page's data about target constructs: the three tables of `offload`, and each device's track.
#include "report/offload.h"
#include "report/html/parts.h"

enum { ROWS_MOST = 200, TRACKS_MOST = 32 };

static json_t *cut_table(struct table *table)
{
    table_cut(table, ROWS_MOST);
    return page_table(table);
}

// `places` lists the names that the intervals refer to, and `known` numbers them.
static json_t *track_json(struct query *query, const struct offload_device *device, json_t *places,
                          struct index *known)
{
#define AS_NAME(id, name) #name,
    static const char *const operations[] = {DEVICE_OPERATIONS(AS_NAME)};
    const struct profile *profile = query->profile;
    json_t *intervals = json_array();
    VECTOR_EACH (row, &profile->device_activity) {
        if (profile->sites.items[row->site].process != device->process ||
            row->device != device->number || !query->filter->sites[row->site])
            continue;
        bool added;
        int32_t place = index_add(known, &query_places(query)[row->site], sizeof(int32_t), &added);
        if (added)
            json_array_append_new(
                places,
                json_from_text(source_location_of_site(profile, &query->pool, row->site).name));
        json_array_append_new(intervals, json_pack("[o o s i]", json_from_number(row->from_s),
                                                   json_from_number(row->to_s),
                                                   operations[row->operation], place));
    }
    return json_pack("{si si si so}", "device", device->number, "rank", device->rank, "run",
                     profile->processes.items[device->process].run, "intervals", intervals);
}

json_t *page_offload(struct summary *summary)
{
    struct query *query = &summary->query;
    SCOPED(offload_deinit) struct offload offload;
    offload_init(&offload, query);
    SCOPED(index_deinit) struct index known = {0};
    json_t *tracks = json_array(), *places = json_array();
    for (size_t at = 0; at < LESSER(offload.devices.count, TRACKS_MOST); at++)
        json_array_append_new(tracks,
                              track_json(query, &offload.devices.items[at], places, &known));
    SCOPED(document_deinit) struct document document = {0};
    return json_pack(
        "{so so so so so so}", "total", page_table(report_offload_total(&document, &offload)),
        "table", cut_table(report_offload(&document, &offload)), "variables",
        cut_table(report_offload_variables(&document, &offload)), "devices",
        cut_table(report_devices(&document, query, &offload)), "tracks", tracks, "places", places);
}
