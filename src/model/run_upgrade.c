#include "model/run_upgrade.h"

#include "model/costs.h"

static const char *starting_with(const GPtrArray *texts, const char *start) {
    FOR_EACH (const char, text, texts)
        if (g_str_has_prefix(text, start)) return text;
    return NULL;
}

static void upgrade_tries(Run *run) {
    run->try_problem = g_strdup(starting_with(run->warnings, "--try "));
    FOR_EACH (Finding, finding, run->findings) finding->tried |= starting_with(finding->evidence, "Tried ") != NULL;
}

Run *run_upgrade(Run *run, json_t *document) {
    if (!json_object_get(document, "try_problem")) upgrade_tries(run);
    Counting *counting = run->counting;
    if (counting && counting->target && !json_object_get(json_object_get(document, "counting"), "whole_cpus"))
        counting->whole_cpus =
            g_regex_match_simple("^(all CPUs|CPU|system wide)", counting->target, G_REGEX_CASELESS, 0);
    Costs *costs = run->profile ? run->profile->costs : NULL;
    if (costs) costs->generic |= g_str_equal(costs->name, "a generic core");
    return run;
}
