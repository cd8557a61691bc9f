#include "report/html/html.h"

#include "report/diff.h"
#include "report/html/assets.h"
#include "report/html/parts.h"

#include <string.h>

enum { COMPARED_ROWS_MOST = 100 };

// The policy makes the browser itself refuse any request.
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>ompscope</title>\n";

static const char body[] = "<body>\n<p class=\"loading\">This ompscope report needs JavaScript, "
                           "and a browser from 2023 or later.</p>\n";

static bool is_module(const struct page_asset *asset)
{
    return strcmp(strrchr(asset->name, '.'), ".js") == 0;
}

// The map lets modules import each other by name, with no bundler.
static void write_import_map(FILE *file)
{
    const char *separator = "";
    fputs("<script type=\"importmap\">{\"imports\": {", file);
    for (const struct page_asset *asset = page_assets; asset->name; asset++) {
        if (!is_module(asset))
            continue;
        SCOPED(free_pointer)
        char *named = string_format("%s//# sourceURL=%s\n", asset->text, asset->name);
        fprintf(file, "%s\n\"%s\": \"data:text/javascript;base64,", separator, asset->name);
        base64_write(named, strlen(named), file);
        fputc('"', file);
        separator = ",";
    }
    fputs("}}</script>\n", file);
}

void page_begin(struct page *page, FILE *file)
{
    *page = (struct page){.file = file};
    fputs(head, file);
    for (const struct page_asset *asset = page_assets; asset->name; asset++)
        if (!is_module(asset))
            fprintf(file, "<style>\n%s</style>\n", asset->text);
    write_import_map(file);
    fputs(body, file);
}

static void keep_for_comparison(struct page *page, const char *folder, struct query *query)
{
    struct page_run *run = VECTOR_ADD(&page->runs);
    run->folder = folder;
    diff_run_init(&run->figures, query, query_weights_by(query, MEASURE_CPU));
}

struct error *page_add_run(struct page *page, const char *name, const char *folder,
                           const struct filter *filter)
{
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});
    SCOPED(findings_deinit) struct findings findings;
    findings_init(&findings, &summary);
    summary_detailed_regions(&summary);

    SCOPED(payload_deinit) struct payload payload = {0};
    json_t *run = json_object();
    json_object_set_new(run, "overview", page_overview(&summary));
    json_object_set_new(run, "findings", page_findings(&findings));
    json_object_set_new(run, "loops", page_loops(&summary));
    json_object_set_new(run, "sharing", page_sharing(&summary));
    json_object_set_new(run, "audit", page_audit(&summary));
    json_object_set_new(run, "regions", page_regions(&summary));
    json_object_set_new(run, "calls", page_calls(&summary));
    json_object_set_new(run, "timeline", page_timeline(&payload, &summary));
    json_object_set_new(run, "facts", page_facts(&payload, &summary));
    json_object_set_new(run, "code", page_code(&payload, &summary));
    keep_for_comparison(page, folder, &summary.query);

    // A run without regions has no place on a scaling curve, but it has its own views.
    if (!filter->parts)
        error_destroy(scaling_runs_add(&page->scaling, filter->profile));
    SCOPED(free_pointer) char *id = string_format("run-%zu", page->names.count);
    VECTOR_PUSH(&page->names, name);
    return payload_write(&payload, run, id, page->file);
}

static json_t *scaling_json(struct scaling_runs *runs)
{
    if (runs->rows.count < 2)
        return json_null();
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, runs);
    return scaling.program.points.count > 1 ? page_scaling(&scaling) : json_null();
}

static bool are_repeats(const struct page_run *a, const struct page_run *b)
{
    return strcmp(a->folder, b->folder) == 0 && diff_run_repeats(&a->figures, &b->figures);
}

// A repeat of the first run is compared with that run alone.
static json_t *comparison_json(const struct page *page, const struct page_run *chosen)
{
    const struct page_run *first = &page->runs.items[0];
    bool alone = are_repeats(first, chosen);
    SCOPED(vector_deinit) struct diff_runs old = {0}, new = {0};
    VECTOR_EACH (run, &page->runs) {
        if (alone ? run == first : are_repeats(run, first))
            VECTOR_PUSH(&old, &run->figures);
        else if (alone ? run == chosen : are_repeats(run, chosen))
            VECTOR_PUSH(&new, &run->figures);
    }
    SCOPED(diff_deinit) struct diff diff;
    diff_init(&diff, old, new);
    SCOPED(document_deinit) struct document document = {0};
    report_diff(&document, &diff, COMPARED_ROWS_MOST, 0.001);
    return page_document(&document);
}

static json_t *comparisons_json(const struct page *page)
{
    json_t *list = json_array();
    VECTOR_EACH (run, &page->runs)
        json_array_append_new(list,
                              run == page->runs.items ? json_null() : comparison_json(page, run));
    return list;
}

struct error *page_finish(struct page *page)
{
    SCOPED(payload_deinit) struct payload payload = {0};
    json_t *index =
        json_pack("{so so so so}", "runs", page_texts(page->names.items, page->names.count),
                  "vocabulary", page_vocabulary(), "scaling", scaling_json(&page->scaling),
                  "comparisons", comparisons_json(page));
    TRY(payload_write(&payload, index, "index", page->file));
    fputs("<script type=\"module\">import \"page/main.js\";</script>\n</html>\n", page->file);
    return NULL;
}

void page_deinit(struct page *page)
{
    vector_deinit(&page->names);
    VECTOR_EACH (run, &page->runs)
        diff_run_deinit(&run->figures);
    vector_deinit(&page->runs);
    scaling_runs_deinit(&page->scaling);
}
