#include "jobs/try.h"

#include "diagnose/counts/candidates.h"
#include "diagnose/diff/compare.h"

#define TUNABLES "GLIBC_TUNABLES"
#define CONFIRMING_PART 0.25 /* of a finding's time, that a remedy must win back to be curing that cause */

typedef struct {
    const char *name;
    const char *causes[3];
    const char *tunables; /* for glibc; NULL to pin the command instead */
    const char *limit;    /* why no gain does not clear the cause */
} Remedy;

#define ONLY_MALLOC "This reaches only memory from glibc's malloc"

static const Remedy remedies[] = {
    {"huge pages",
     {"tlb-miss", "page-faults"},
     "glibc.malloc.hugetlb=1",
     ONLY_MALLOC ", from version 2.35, where transparent huge pages are set to madvise."},
    {"malloc keeping its memory",
     {"page-faults", "allocator"},
     "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000",
     ONLY_MALLOC "."},
    {"one thread to a core", {"smt-contention"}, NULL, "This parts only the program's own threads."},
};

static bool is_addressed(const Remedy *remedy, const Finding *finding) {
    return g_strv_contains(remedy->causes, finding->cause) && !(finding->share < WORTH_NAMING);
}

/* One thread of each core that this process may use; NULL when that is all of them already. */
static Cpus *separate_cores(void) {
    g_autoptr(Cpus) online = cpus_online(), allowed = cpus_allowed(0, online), chosen = cpus_new();
    for (EACH_CPU(cpu, allowed)) {
        g_autoptr(Cpus) siblings = cpus_grouped_with(cpu, "thread_siblings");
        if (!cpus_overlap(siblings, chosen)) cpus_add(chosen, cpu);
    }
    return cpus_equal(chosen, allowed) ? NULL : g_steal_pointer(&chosen);
}

/* What to put before the command to run it as the contender does. */
static char *prefix_of(const Variant *variant) {
    if (variant->variable) return g_strconcat(variant->variable, "=", variant->value, NULL);
    g_autofree char *list = cpus_to_list(variant->cpus);
    return g_strconcat("taskset -c ", list, NULL);
}

/* In the outcome, a is the command with the remedy. */
static void note_outcome(Finding *finding, const Remedy *remedy, const char *prefix, const Run *outcome,
                         GHashTable *confirmed) {
    const Comparison *gain = outcome->comparison;
    const bool faster = g_strcmp0(outcome->slower, "b") == 0;
    const bool confirms = faster && !(1 - 1 / gain->ratio < CONFIRMING_PART * finding->share);
    finding->tried = true;
    texts_add(finding->evidence, "Tried %s (%s): %.2fx as fast, 95%% interval %.2fx to %.2fx. %s", remedy->name, prefix,
              gain->ratio, gain->low, gain->high,
              confirms ? "That confirms it."
              : faster ? "That is little for this cause."
                       : remedy->limit);
    /* The better of two remedies stands. */
    if (!confirms || (g_hash_table_contains(confirmed, finding) && finding->gain_low > gain->low)) return;
    g_hash_table_add(confirmed, finding);
    finding->confidence = CONFIDENCE_SHOWN;
    g_clear_pointer(&finding->settle, g_free);
    finding->gain_low = gain->low;
    finding->gain_high = gain->high;
    g_free(finding->advice);
    finding->advice = g_strconcat("run the command with ", prefix, " before it.", NULL);
}

static void run_experiment(Run *run, const Remedy *remedy, const Variant *treated, const TimingRules *rules,
                           GHashTable *confirmed, GError **error) {
    g_autofree char *prefix = prefix_of(treated), *name = g_strjoin(" ", prefix, treated->words[0], NULL);
    g_autoptr(Run) outcome = comparison_create(name, treated->words[0]);
    if (!time_in_pairs((const Variant[]){*treated, {treated->words}}, rules, outcome, error)) return;
    FOR_EACH (Finding, finding, run->findings)
        if (is_addressed(remedy, finding)) note_outcome(finding, remedy, prefix, outcome, confirmed);
}

/* Says whether there was anything to run. */
static bool try_remedy(Run *run, const Remedy *remedy, char *const *words, const TimingRules *rules,
                       GHashTable *confirmed, GError **error) {
    bool wanted = false;
    FOR_EACH (const Finding, finding, run->findings) wanted |= is_addressed(remedy, finding);
    g_autoptr(Cpus) cpus = wanted && !remedy->tunables ? separate_cores() : NULL;
    if (!wanted || (!remedy->tunables && !cpus)) return false;
    const char *own = g_getenv(TUNABLES) ?: "";
    g_autofree char *tunables = g_strconcat(own, *own ? ":" : "", remedy->tunables, NULL);
    run_experiment(run, remedy, &(Variant){words, cpus ? NULL : TUNABLES, tunables, cpus}, rules, confirmed, error);
    return true;
}

/* Gives the problem, or NULL. */
static char *try_all(Run *run, char *const *words, const TimingRules *rules) {
    if (!*words || run->exit_code != 0)
        return g_strdup("--try did nothing: it needs a command that cpuwhy started, and that succeeded.");
    g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    bool tried = false;
    for (size_t i = 0; i < G_N_ELEMENTS(remedies) && !error; i++)
        tried |= try_remedy(run, &remedies[i], words, rules, confirmed, &error);
    if (error) return g_strconcat("--try stopped: ", error->message, NULL);
    return tried ? NULL
                 : g_strdup("--try had nothing to test: it has experiments for TLB misses, page faults, the "
                            "allocator, and threads that share a core.");
}

void try_remedies(Run *run, char *const *words, const TimingRules *rules) {
    run->try_problem = try_all(run, words, rules);
    if (run->try_problem) texts_add(run->warnings, "%s", run->try_problem);
}
