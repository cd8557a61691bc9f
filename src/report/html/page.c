#include "report/html/page.h"

#include "report/code/diff.h"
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

static json_t *comparison_json(const struct filter *before, struct ledger *now)
{
    const struct measure cpu = {.kind = MEASURE_CPU};
    SCOPED(call_tree_release)
    struct call_tree *tree = call_tree_create(before->profile, before->frames);
    SCOPED(weights_deinit) struct weights old, new;
    weights_init(&old, tree, before, cpu);
    weights_init(&new, ledger_tree(now), now->filter, cpu);
    SCOPED(diff_deinit) struct diff diff;
    diff_init(&diff, (const struct filter *[]){before, now->filter},
              (const struct weights *[]){&old, &new});
    SCOPED(document_deinit) struct document document = {0};
    report_diff(&document, &diff, COMPARED_ROWS_MOST, 0.001);
    return page_document(&document);
}

struct error *page_add_run(struct page *page, const char *name, const struct filter *filter,
                           const struct filter *before)
{
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});
    SCOPED(findings_deinit) struct findings findings;
    findings_init(&findings, &summary);
    summary_detailed_regions(&summary);
    SCOPED(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, &summary);

    SCOPED(payload_deinit) struct payload payload = {0};
    json_t *run = json_object();
    json_object_set_new(run, "overview", page_overview(&summary));
    json_object_set_new(run, "findings", page_findings(&findings));
    json_object_set_new(run, "audit", page_audit(&summary));
    json_object_set_new(run, "regions", page_regions(&summary, &timeline));
    json_object_set_new(run, "calls", page_calls(&summary, &timeline));
    json_object_set_new(run, "timeline", page_timeline(&payload, &summary, &timeline));
    json_object_set_new(run, "code", page_code(&payload, &summary, &timeline));
    json_object_set_new(run, "comparison",
                        before ? comparison_json(before, &summary.ledger) : json_null());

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

struct error *page_finish(struct page *page)
{
    SCOPED(payload_deinit) struct payload payload = {0};
    json_t *index =
        json_pack("{so so so}", "runs", page_texts(page->names.items, page->names.count),
                  "vocabulary", page_vocabulary(), "scaling", scaling_json(&page->scaling));
    TRY(payload_write(&payload, index, "index", page->file));
    fputs("<script type=\"module\">import \"page/main.js\";</script>\n</html>\n", page->file);
    return NULL;
}

void page_deinit(struct page *page)
{
    vector_deinit(&page->names);
    scaling_runs_deinit(&page->scaling);
}
