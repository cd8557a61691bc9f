// The page's data about a run as a whole: headline figures, findings, sharing and the audit.
#include "report/advice.h"
#include "report/audit.h"
#include "report/html/parts.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"
#include "report/sharing.h"

static json_t *histograms_json(const struct histograms *both)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const struct histogram *usage = &both->cpu_usage, *concurrency = &both->concurrency;
    return json_pack(
        "{so so so sf sf so}", "cpu_usage", page_numbers(usage->time_s.items, usage->time_s.count),
        "concurrency", page_numbers(concurrency->time_s.items, concurrency->time_s.count), "target",
        json_from_number(both->bands.target), "poor", both->bands.poor_to, "ok", both->bands.ok_to,
        "explanation", json_from_text(histograms_explanation(&pool, both)));
}

static json_t *lead_json(const struct summary *summary)
{
    if (!summary->timing.ranks.count)
        return json_null();
    const struct profile *profile = summary->query.profile;
    const struct run_row *run = &profile->runs.items[summary->timing.ranks.items->run];
    const struct process_row *lead = &profile->processes.items[run->lead_process];
    return json_pack(
        "{so so so sb so so so si sI}", "command", json_from_text(run->command), "host",
        json_from_text(run->host), "runtime", json_from_text(lead->runtime), "sampled",
        lead->method == PROCESS_SAMPLED, "started", json_from_number(run->started_at), "threads",
        json_from_number(summary->timing.most.threads), "cpus", json_from_number(usable_cpus(run)),
        "status", run->exit_status, "ranks", (json_int_t)summary->timing.ranks.count);
}

json_t *page_overview(struct summary *summary)
{
    SCOPED(document_deinit) struct document document = {0};
    ledger_headline(&document, &summary->query);
    report_timing(&document, &summary->timing)->key = "timing";
    report_ranks(&document, &summary->query, &summary->timing)->key = "ranks";
    report_rank_spread(&document, &summary->timing)->key = "spread";
    report_pop(&document, summary->query.profile, &summary->timing);
    const struct rank_timing *slowest = summary->timing.slowest;
    return json_pack("{so so so so sb sb}", "lead", lead_json(summary), "slowestRank",
                     slowest ? json_integer(slowest->rank) : json_null(), "document",
                     page_document(&document), "histograms", histograms_json(&summary->histograms),
                     "complete", summary->timing.complete, "estimated", summary->query.estimated);
}

static json_t *caller_json(const struct caller *caller)
{
    if (!caller)
        return json_null();
    struct source_location place = caller->place;
    place.name = caller->name;
    return page_place(&place);
}

json_t *page_findings(const struct findings *findings)
{
    json_t *rows = json_array();
    VECTOR_EACH (finding, &findings->rows)
        json_array_append_new(
            rows,
            json_pack(
                "{ss so so so so so so so so so so so so ss ss}", "id", finding_ids[finding->kind],
                "place", page_place(&finding->place), "caller", caller_json(finding->caller),
                "headline", json_from_text(finding->headline), "evidence",
                json_from_text(finding->evidence), "remedy", json_from_text(finding->remedy),
                "source", json_from_text(finding->source), "rewritten",
                json_from_text(finding->rewritten), "gain_s", json_from_number(finding->gain_s),
                "gain_share", json_from_number(finding->gain_share), "predicted_s",
                json_from_number(finding->predicted_s), "variable",
                json_from_text(finding->variable), "setting", json_from_text(finding->setting),
                "basis", finding_basis_names[finding->basis], "verb", finding_gain_verb(finding)));
    return json_pack("{so so sf}", "rows", rows, "caveat", json_from_text(findings->caveat),
                     "leastShare", FINDING_LEAST_SHARE);
}

json_t *page_sharing(struct summary *summary)
{
    SCOPED(sharing_deinit) struct sharing sharing;
    sharing_init(&sharing, &summary->query);
    SCOPED(document_deinit) struct document document = {0};
    json_t *accesses = json_array();
    VECTOR_EACH (data, &sharing.rows)
        json_array_append_new(accesses, page_table(report_shared_accesses(&document, data)));
    return json_pack("{so so}", "table", page_table(report_sharing(&document, &sharing)),
                     "accesses", accesses);
}

static json_t *problems_json(const struct problem *problems, size_t count)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    json_t *texts = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(texts, json_from_text(problem_text(&pool, &problems[i])));
    return texts;
}

json_t *page_audit(struct summary *summary)
{
    const struct audit *audit = &summary->audit;
    SCOPED(comparison_deinit) struct comparison comparison;
    comparison_init(&comparison, &summary->query, &summary->threads, NULL);
    SCOPED(document_deinit) struct document document = {0};
    return json_pack("{so so so so so so so so}", "verdict", json_from_text(audit->verdict),
                     "warnings", problems_json(audit->warnings.items, audit->warnings.count),
                     "notices", problems_json(audit->notices.items, audit->notices.count),
                     "sampling", page_table(report_sampling(&document, summary)), "scheduling",
                     page_table(report_scheduling(&document, &summary->threads)), "placement",
                     page_table(report_placement(&document, summary)), "machine",
                     page_table(report_machine(&document, summary)), "comparison",
                     page_table(report_verdict(&document, audit, &comparison)));
}
