#include "diagnose/diff/fleet.h"

#include "base/statistics.h"
#include "diagnose/diff/compare.h"
#include "diagnose/diff/facts.h"

/* A group reaches this far from its middle: some deviations, but neither so little that noise splits it nor so much
 * that it swallows a real second group. */
#define LEAST_REACH 0.08
#define MOST_REACH 0.2
#define REACH_IN_DEVIATIONS 4.5

#define MOST_MEMBERS 0.8 /* a difference sets two groups apart when this many of each are on their own side of it */

typedef struct {
    const Run *run;
    const char *name;
    double value;
    GPtrArray *facts;
} Host;

static void host_destroy(void *item) {
    g_ptr_array_unref(((Host *)item)->facts);
    g_free(item);
}

static Host *host_at(const GPtrArray *hosts, guint index) {
    return hosts->pdata[index];
}

static int fastest_first(const void *a, const void *b) {
    return larger_first((*(Host *const *)b)->value, (*(Host *const *)a)->value);
}

static int largest_first(const void *a, const void *b) {
    const GPtrArray *first = *(GPtrArray *const *)a, *second = *(GPtrArray *const *)b;
    return larger_first(first->len, second->len) ?: fastest_first(first->pdata, second->pdata);
}

static bool measure_by(GPtrArray *hosts, size_t offset) {
    FOR_EACH (Host, host, hosts) {
        const Totals totals = totals_of(host->run);
        host->value = G_STRUCT_MEMBER(double, &totals, offset);
        if (isnan(host->value)) return false;
    }
    return true;
}

/* The middle of the narrow range that holds the most of these hosts, which are in order. */
static double densest(const GPtrArray *hosts) {
    guint best = 0, most = 0;
    for (guint first = 0, end = 0; first < hosts->len; first++) {
        while (end < hosts->len && host_at(hosts, end)->value <= host_at(hosts, first)->value * (1 + LEAST_REACH))
            end++;
        if (end - first > most) best = first, most = end - first;
    }
    return host_at(hosts, best + most / 2)->value;
}

static GPtrArray *take_alike_times(GPtrArray *left) {
    const double middle = densest(left);
    g_autofree double *near = g_new(double, left->len);
    size_t count = 0;
    FOR_EACH (const Host, host, left)
        if (fabs(log(host->value / middle)) <= MOST_REACH) near[count++] = log(host->value / middle);
    /* A handful of hosts cannot show a spread. */
    const double spread = count < 8 ? 0 : REACH_IN_DEVIATIONS * robust_deviation(near, count);
    GPtrArray *group = g_ptr_array_new();
    guint kept = 0;
    FOR_EACH (Host, host, left) {
        if (fabs(log(host->value / middle)) <= CLAMP(spread, LEAST_REACH, MOST_REACH))
            g_ptr_array_add(group, host);
        else
            left->pdata[kept++] = host;
    }
    g_ptr_array_set_size(left, (int)kept);
    return group;
}

static void group_by_time(GPtrArray *hosts, GPtrArray *groups) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, hosts, NULL, NULL);
    g_ptr_array_sort(left, fastest_first);
    while (left->len) g_ptr_array_add(groups, take_alike_times(left));
}

static bool group_by_facts(GPtrArray *hosts, GPtrArray *groups, GError **error) {
    g_autoptr(GHashTable) by_facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (Host, host, hosts) {
        if (!host->run->machine)
            return fail(error, "not all of the runs have a time to compare, and %s describes no machine", host->name);
        host->value = NAN;
        GString *key = g_string_new(NULL);
        FOR_EACH (const Fact, fact, host->facts) g_string_append_printf(key, "%s=%s\n", fact->name, fact->value);
        GPtrArray *group = g_hash_table_lookup(by_facts, key->str);
        if (!group) g_ptr_array_add(groups, group = g_ptr_array_new());
        g_hash_table_insert(by_facts, g_string_free(key, false), group);
        g_ptr_array_add(group, host);
    }
    return true;
}

static const Host *typical_of(const GPtrArray *members) {
    return host_at(members, members->len / 2);
}

/* Counts are no facts, and are taken to hold for all. */
static bool is_shared(const GPtrArray *members, const char *name) {
    const Fact *typical = fact_find(typical_of(members)->facts, name);
    const guint stride = 1 + members->len / 100;
    guint agree = 0, asked = 0;
    for (guint i = 0; i < members->len; i += stride, asked++) {
        const Fact *fact = fact_find(host_at(members, i)->facts, name);
        agree += g_strcmp0(fact ? fact->value : NULL, typical ? typical->value : NULL) == 0;
    }
    return agree >= MOST_MEMBERS * asked;
}

static void copy_findings(GPtrArray *to, const GPtrArray *from) {
    FOR_EACH (const Finding, finding, from) g_ptr_array_add(to, schema_copy(&finding_schema, finding));
}

static void explain_group(Group *group, const GPtrArray *members, const GPtrArray *usual) {
    g_autoptr(Run) pair = comparison_create(typical_of(usual)->name, typical_of(members)->name);
    if (!compare_runs(pair, typical_of(usual)->run, typical_of(members)->run, NULL)) return;
    copy_findings(group->findings, pair->findings);
    FOR_EACH (const Difference, difference, pair->comparison->differences)
        if (is_shared(members, difference->name) && is_shared(usual, difference->name))
            g_ptr_array_add(group->differences, schema_copy(&difference_schema, difference));
}

static void add_group(Comparison *comparison, const GPtrArray *members, const GPtrArray *usual) {
    Group *group = schema_append(comparison->groups, &group_schema);
    FOR_EACH (const Host, host, members) texts_add(group->members, "%s", host->name);
    group->typical = g_strdup(typical_of(members)->name);
    group->value = typical_of(members)->value;
    group->least = host_at(members, 0)->value;
    group->most = host_at(members, members->len - 1)->value;
    group->ratio = group->value / typical_of(usual)->value;
    if (members != usual) explain_group(group, members, usual);
}

/* Scripts find the slowest group's causes where they find any other Run's. */
static void lift_findings(Run *result) {
    const Group *slowest = NULL;
    FOR_EACH (const Group, group, result->comparison->groups)
        if (group->findings->len && (!slowest || group->ratio > slowest->ratio)) slowest = group;
    if (slowest) copy_findings(result->findings, slowest->findings);
}

Run *compare_fleet(const GPtrArray *runs, const GPtrArray *names, GError **error) {
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(host_destroy);
    FOR_EACH (const Run, run, runs)
        g_ptr_array_add(hosts, g_memdup2(&(Host){run, names->pdata[run_index], NAN, facts_of(run)}, sizeof(Host)));
    const char *measure = measure_by(hosts, offsetof(Totals, elapsed_s)) ? "elapsed time"
                          : measure_by(hosts, offsetof(Totals, cpu_s))   ? "CPU time"
                          : measure_by(hosts, offsetof(Totals, cycles))  ? "cycles"
                                                                         : NULL;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (measure)
        group_by_time(hosts, groups);
    else if (!group_by_facts(hosts, groups, error))
        return NULL;
    g_ptr_array_sort(groups, largest_first);
    Run *result = comparison_create(NULL, NULL);
    result->comparison->measure = g_strdup(measure);
    FOR_EACH (const GPtrArray, members, groups) add_group(result->comparison, members, groups->pdata[0]);
    lift_findings(result);
    return result;
}
