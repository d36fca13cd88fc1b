#include "diagnose/counts/candidates.h"

#include "base/secrets.h"

#include <string.h>

/* A pasted command is put into advice only if a shell would take it as plain words. */
static char *command_of(const Run *run) {
    GString *text = g_string_new(NULL);
    FOR_EACH (const char, word, run->command) g_string_append_printf(text, "%s%s", word_index ? " " : "", word);
    const bool split = run->command->len == 1 || g_strstr_len(text->str, -1, " -c ") == NULL;
    g_autofree char *masked = secrets_masked(text->str);
    if (!split || !g_regex_match_simple("^[\\w./][\\w./=:,+@% -]{0,59}\\z", masked, G_REGEX_RAW, 0))
        g_string_assign(text, "CMD");
    return g_string_free(text, false);
}

static char *stock_text(const char *cause, const char *key, const Run *run) {
    g_autofree char *command = command_of(run);
    g_autofree char *ending = g_strconcat(command, "`", NULL);
    GString *text = g_string_new(cause_text(cause, key));
    g_string_replace(text, "CMD`", ending, 0);
    return g_string_free(text, false);
}

Finding *candidate_add(GPtrArray *findings, const Run *run, const char *cause, double share, Confidence confidence) {
    Finding *finding = finding_add(findings, cause, CLAMP(share, -1, 1), confidence);
    finding->advice = stock_text(cause, "advice", run);
    if (confidence != CONFIDENCE_SHOWN) finding->settle = stock_text(cause, "settle", run);
    return finding;
}

void candidates_add(GPtrArray *findings, const Run *run, const char *const *causes, double share,
                    const char *observation) {
    for (; *causes; causes++) {
        if (finding_find(findings, *causes)) continue;
        Finding *finding = candidate_add(findings, run, *causes, -share, CONFIDENCE_POSSIBLE);
        if (observation) texts_add(finding->evidence, "%s", g_steal_pointer(&observation));
        g_ptr_array_add(finding->evidence, stock_text(*causes, "text", run));
    }
}

void candidates_for_stall(const Totals *totals, const char **causes, size_t room) {
    const double *events = totals->events;
    /* toplev leaves out the nodes that are small. */
    double memory = totals_metric(totals, "memory_bound"), core = totals_metric(totals, "core_bound");
    if (isnan(memory)) memory = totals_metric(totals, "backend_bound") - core;
    if (isnan(core)) core = totals_metric(totals, "backend_bound") - memory;
    const bool in_core = core > 2 * memory, in_memory = memory > 2 * core;
    /* A line that moves between cores misses L1 and no other level, and an L3 hit is no last-level miss. */
    const bool may_miss = isnan(events[PENALTY_L1D]) && !in_core;
    const bool may_share = totals_parallel(totals) && !in_core && !(events[PENALTY_L1D] < 1e-3 * totals->cycles);
    const struct {
        const char *cause;
        bool fits;
    } candidates[] = {
        {"false-sharing", may_share},
        {"cache-miss", may_miss},
        {"branch-mispredict", isnan(events[PENALTY_BRANCH]) && isnan(totals_backend_share(totals))},
        {"true-sharing", may_share},
        {"store-forwarding", !in_core && !may_miss},
        {"4k-aliasing", !in_core && !may_miss},
        {"store-throughput", !in_core && !may_miss},
        {"dependency-chain", !in_memory},
        {"tlb-miss", may_miss && isnan(events[PENALTY_DTLB])},
        {"divider", !in_memory},
        {"split-access", !in_core && !may_miss},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(candidates) && room > 1; i++)
        if (candidates[i].fits) *causes++ = candidates[i].cause, room--;
    *causes = NULL;
}

static int costliest_first(const void *a, const void *b) {
    return larger_first(fmax(fabs((*(Finding *const *)a)->share), 0), fmax(fabs((*(Finding *const *)b)->share), 0));
}

void candidates_rank(GPtrArray *findings) {
    g_ptr_array_sort(findings, costliest_first);
    FOR_EACH (Finding, finding, findings)
        if (finding->share < 0) finding->share = NAN;
}
