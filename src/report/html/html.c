#include "report/html/html.h"

#include "base/text.h"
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

static const char starter[] = "page/start.js";

static bool has_suffix(const struct page_asset *asset, const char *suffix)
{
    return strcmp(strrchr(asset->name, '.'), suffix) == 0;
}

void page_begin(struct page *page, FILE *file, size_t run_count)
{
    *page = (struct page){.file = file, .run_count = run_count};
    fputs(head, file);
    for (const struct page_asset *asset = page_assets; asset->name; asset++)
        if (has_suffix(asset, ".css"))
            fprintf(file, "<style>\n%s</style>\n", asset->text);
    fputs(body, file);
}

// The modules travel compressed, as the data do. One plain script unpacks and starts them.
static struct error *write_scripts(FILE *file)
{
    const char *start = "";
    json_t *modules = json_object();
    for (const struct page_asset *asset = page_assets; asset->name; asset++) {
        if (strcmp(asset->name, starter) == 0)
            start = asset->text;
        else if (has_suffix(asset, ".js"))
            json_object_set_new(modules, asset->name, json_from_text(asset->text));
    }
    SCOPED(payload_deinit) struct payload payload = {0};
    TRY(payload_write(&payload, modules, "modules", file));
    fprintf(file, "<script>\n%s</script>\n", start);
    return NULL;
}

static void keep_for_comparison(struct page *page, const char *path, struct query *query)
{
    struct page_run *run = VECTOR_ADD(&page->runs);
    run->path = path;
    diff_run_init(&run->figures, query, query_weights_by(query, MEASURE_CPU));
}

struct error *page_add_run(struct page *page, const char *name, const char *path,
                           const struct filter *filter)
{
    json_t *tuning;
    TRY(page_read_tuning(path, &tuning));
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
    json_object_set_new(run, "offload", page_offload(&summary));
    json_object_set_new(run, "regions", page_regions(&summary));
    json_object_set_new(run, "calls", page_calls(&summary));
    json_object_set_new(run, "timeline", page_timeline(&payload, &summary));
    json_object_set_new(run, "facts", page_facts(&payload, &summary));
    json_object_set_new(run, "tuning", tuning ? tuning : json_null());
    json_object_set_new(run, "code", page_code(&payload, &summary));
    if (page->run_count > 1) {
        keep_for_comparison(page, path, &summary.query);
        // A run without regions has no place on a scaling curve, but it has its own views.
        error_destroy(scaling_runs_add(&page->scaling, filter->profile));
    }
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
    size_t folder_length = path_file_name(a->path) - a->path;
    return path_file_name(b->path) == b->path + folder_length &&
           strncmp(a->path, b->path, folder_length) == 0 &&
           diff_run_repeats(&a->figures, &b->figures);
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
    TRY(write_scripts(page->file));
    fputs("</html>\n", page->file);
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
