#include "jobs/try.h"

#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/compare.h"

#include <inttypes.h>
#include <string.h>

#define CONFIRMING_PART 0.25 /* of a finding's time, that a remedy must win back to be curing that cause */
#define NOTABLE_SPINNING 0.1 /* of the CPU time */
#define MORE_MEMORY 1.25

typedef struct {
    const char *name;
    const char *causes[5];
    const char *variable;  /* NULL to pin the command instead */
    const char *value;     /* NULL for the number of CPUs */
    const char *separator; /* where the value is added to the user's own; else NULL */
    const char *limit;     /* why no gain does not clear the cause */
    const char *language;  /* of the finding's line; NULL for any */
    const char *conflict;  /* a pattern for the user's own settings that would override it or clash; or NULL */
    bool (*fits)(const Run *run, const Finding *finding); /* may be NULL */
} Remedy;

static bool file_has(const char *path, const char *text) {
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    const size_t length = file ? g_mapped_file_get_length(file) : 0;
    return length && memmem(g_mapped_file_get_contents(file), length, text, strlen(text));
}

/* No other loop reads OMP_SCHEDULE. GCC compiles such a one into calls to GOMP_loop_runtime_next and its like. */
static bool has_runtime_schedule(const Run *run, const Finding *finding) {
    const Place *place = finding->where;
    return run->profile && run->profile->uses_openmp && place &&
           (file_has(place->module, "_runtime_next") || file_has(place->file, "schedule(runtime)"));
}

static bool spins_at_barriers(const Run *run, const Finding *finding G_GNUC_UNUSED) {
    const Profile *profile = run->profile;
    return profile && profile->uses_openmp &&
           profile->barrier_s > NOTABLE_SPINNING * (profile->own_s + profile->kernel_s);
}

/* A quota does not change how many CPUs OpenMP sees. */
static int64_t usable_cpus(const Run *run) {
    const double quota = run->machine ? run->machine->cpu_quota : NAN;
    return quota > 0 ? (int64_t)fmin(ceil(quota), run->profile->cpus) : run->profile->cpus;
}

static bool has_too_many_threads(const Run *run, const Finding *finding G_GNUC_UNUSED) {
    const Profile *profile = run->profile;
    return profile && profile->uses_openmp && profile->cpus > 0 && profile->thread_count > usable_cpus(run);
}

#define ONLY_MALLOC "This reaches only memory from glibc's malloc"
#define SURVIVORS "A larger heap helps little where most objects stay alive."

static const Remedy remedies[] = {
    {.name = "huge pages",
     .causes = {"tlb-miss", "page-faults"},
     .variable = "GLIBC_TUNABLES",
     .value = "glibc.malloc.hugetlb=1",
     .separator = ":",
     .limit = ONLY_MALLOC ", from version 2.35, where transparent huge pages are set to madvise."},
    {.name = "malloc keeping its memory",
     .causes = {"page-faults", "allocator"},
     .variable = "GLIBC_TUNABLES",
     .value = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000",
     .separator = ":",
     .limit = ONLY_MALLOC "."},
    {.name = "one thread to a core",
     .causes = {"smt-contention"},
     .limit = "This parts only the program's own threads."},
    {.name = "collecting less often",
     .causes = {"garbage-collection"},
     .variable = "GOGC",
     .value = "400",
     .limit = "GOMEMLIMIT, or a call to debug.SetGCPercent, would override it.",
     .language = "Go",
     .conflict = "^(off|[4-9]\\d\\d|\\d{4,})\\n"},
    {.name = "a larger young heap",
     .causes = {"garbage-collection"},
     .variable = "NODE_OPTIONS",
     .value = "--max-semi-space-size=128",
     .separator = " ",
     .limit = SURVIVORS,
     .language = "JavaScript",
     .conflict = "--max[-_]semi[-_]space[-_]size"},
    {.name = "a larger young heap",
     .causes = {"garbage-collection"},
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-Xmn512m",
     .separator = " ",
     .limit = SURVIVORS,
     .language = "Java",
     .conflict = "-Xm[nx]|-XX:\\w*(NewSize|MaxHeapSize|MaxRAM)"},
    {.name = "the parallel collector",
     .causes = {"garbage-collection"},
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+UseParallelGC",
     .separator = " ",
     .limit = "The program has to allocate less.",
     .language = "Java",
     .conflict = "-XX:\\+Use\\w+GC\\b"},
    {.name = "a dynamic schedule",
     .causes = {"load-imbalance"},
     .variable = "OMP_SCHEDULE",
     .value = "dynamic",
     .limit = "This reaches only loops with schedule(runtime).",
     .conflict = "^dynamic\\n",
     .fits = has_runtime_schedule},
    {.name = "sleeping at barriers",
     .causes = {"load-imbalance", "serial-phase", "lock-contention", "cpu-starved"},
     .variable = "OMP_WAIT_POLICY",
     .value = "passive",
     .limit = "Spinning delays a run only where another thread needs the CPU.",
     .conflict = "(?i)^passive\\n",
     .fits = spins_at_barriers},
    {.name = "one thread to a CPU",
     .causes = {"load-imbalance", "lock-contention", "cpu-starved"},
     .variable = "OMP_NUM_THREADS",
     .limit = "A num_threads clause, or a call to omp_set_num_threads, would override it.",
     .fits = has_too_many_threads},
};

static bool is_addressed(const Run *run, const Remedy *remedy, const Finding *finding) {
    return g_strv_contains(remedy->causes, finding->cause) && !(finding->share < WORTH_NAMING) &&
           (!remedy->language || g_strcmp0(place_language(finding->where), remedy->language) == 0) &&
           (!remedy->fits || remedy->fits(run, finding));
}

/* The pattern sees the variable's present value on the first line, and then the command. */
static bool conflicts(const Remedy *remedy, char *const *words) {
    if (!remedy->conflict) return false;
    g_autofree char *command = g_strjoinv(" ", (char **)words),
                    *settings = g_strjoin("\n", g_getenv(remedy->variable) ?: "", command, NULL);
    return g_regex_match_simple(remedy->conflict, settings, G_REGEX_RAW, 0);
}

static char *value_of(const Run *run, const Remedy *remedy) {
    if (!remedy->value) return g_strdup_printf("%" PRId64, usable_cpus(run));
    const char *own = remedy->separator ? g_getenv(remedy->variable) : NULL;
    return own && *own ? g_strconcat(own, remedy->separator, remedy->value, NULL) : g_strdup(remedy->value);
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
    if (variant->cpus) {
        g_autofree char *list = cpus_to_list(variant->cpus);
        return g_strconcat("taskset -c ", list, NULL);
    }
    const bool plain = g_regex_match_simple("\\A[\\w.,:=+-]*\\z", variant->value, G_REGEX_RAW, 0);
    g_autofree char *value = plain ? g_strdup(variant->value) : g_shell_quote(variant->value);
    return g_strconcat(variant->variable, "=", value, NULL);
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
    if (faster && gain->a.peak_bytes > MORE_MEMORY * gain->b.peak_bytes)
        texts_add(finding->evidence, "With it, peak memory is %s instead of %s.", format_bytes(gain->a.peak_bytes).text,
                  format_bytes(gain->b.peak_bytes).text);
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
        if (is_addressed(run, remedy, finding)) note_outcome(finding, remedy, prefix, outcome, confirmed);
}

/* Says whether there was anything to run. */
static bool try_remedy(Run *run, const Remedy *remedy, char *const *words, const TimingRules *rules,
                       GHashTable *confirmed, GError **error) {
    bool wanted = false;
    FOR_EACH (const Finding, finding, run->findings) wanted |= is_addressed(run, remedy, finding);
    if (!wanted || conflicts(remedy, words)) return false;
    g_autoptr(Cpus) cpus = remedy->variable ? NULL : separate_cores();
    if (!remedy->variable && !cpus) return false;
    g_autofree char *value = remedy->variable ? value_of(run, remedy) : NULL;
    run_experiment(run, remedy, &(Variant){words, remedy->variable, value, cpus}, rules, confirmed, error);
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
                            "allocator, threads that share a core, OpenMP, and the collectors of Go, Node and Java "
                            "where you have not tuned them.");
}

void try_remedies(Run *run, char *const *words, const TimingRules *rules) {
    run->try_problem = try_all(run, words, rules);
    if (run->try_problem) texts_add(run->warnings, "%s", run->try_problem);
}
