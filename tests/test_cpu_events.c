/* The built-in events and formulas, over the whole table of CPUs. */
#include "support/fake_pmu.h"

#include "base/data.h"
#include "count/plan.h"
#include "diagnose/counts/next_count.h"
#include "model/finding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const causes[] = {
    "branch-mispredict", "memory-latency",   "sparse-access", "cache-conflict", "memory-bandwidth", "remote-memory",
    "false-sharing",     "true-sharing",     "tlb-miss",      "frontend",       "store-forwarding", "split-access",
    "4k-aliasing",       "store-throughput", "divider",       "denormals",      "dependency-chain"};

static bool has_node_events;

/* Of the generic events that are ever suggested, only Intel's large cores have the node's. */
static double rate(const struct perf_event_attr *attr) {
    const bool of_node = attr->type == PERF_TYPE_HW_CACHE && (attr->config & 0xff) == PERF_COUNT_HW_CACHE_NODE;
    return of_node && !has_node_events ? NAN : 1;
}

static void list_events(const char *pmu, const char *names) {
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++) {
        g_autofree char *path = g_strdup_printf("%s/events/%s", pmu, *name);
        g_autofree char *terms = g_strdup_printf("event=%d", (int)(name - each) + 1);
        fake_pmu_write(path, terms);
    }
}

/* What the kernel's drivers put in sysfs. */
static void start_cpu(const Machine *machine, const char *costs) {
    const bool arm = g_str_equal(machine->architecture, "aarch64"), hybrid = strchr(costs, '/');
    g_autofree char *cpu = g_strdup_printf("%s-%d-%X-%X", machine->vendor, (int)machine->family,
                                           (unsigned)machine->model, (unsigned)machine->stepping);
    fake_pmu_start(cpu, hybrid);
    fake_pmu.rate = rate;
    fake_pmu.counters = 8;
    has_node_events = strstr(costs, "cove") || g_str_equal(costs, "skylake") || g_str_equal(costs, "haswell");
    if (strstr(costs, "cove")) fake_pmu_add_slots(hybrid ? "cpu_core" : "cpu");
    if (strstr(costs, "mont"))
        list_events(hybrid ? "cpu_atom" : "cpu", "topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound");
    if (!arm) return;
    g_autofree char *midr =
        g_strdup_printf("0x00000000%02x0f%03x0", (unsigned)machine->family, (unsigned)machine->model);
    fake_pmu_write("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", midr);
    fake_pmu_write("cpu/format/event", "config:0-15");
    list_events("cpu", "stall_frontend stall_backend stall_slot stall_slot_frontend stall_slot_backend op_retired "
                       "op_spec br_mis_pred");
}

static bool can_count(Plan *plan, const char *word) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Catalog, catalog, plan->pmus->catalogs) catalog_select(catalog, word, names);
    bool any = false;
    FOR_EACH (const char, name, names) any |= plan_add_metric(plan, name, &(const char *){NULL});
    return any;
}

static bool all_work(Plan *plan, const char *option, const char *list) {
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    if (g_str_equal(option, "-e") && !events_parse(plan->pmus, list, plan->events, NULL)) return false;
    bool all = true;
    for (char **word = words; *word && g_str_equal(option, "-M"); word++) all &= can_count(plan, *word);
    plan_arrange(plan, true);
    FOR_EACH (const Event, event, plan->events) all &= !event->status;
    return all;
}

static bool options_work(const char *options) {
    g_autoptr(Pmus) pmus = pmus_create();
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    bool all = true;
    for (char **word = words; *word; word++) {
        g_autoptr(Plan) plan = plan_create(pmus, false);
        const char *option = *word;
        all &= g_str_equal(option, "--topdown") ? all_work(plan, "-M", "frontend_bound,backend_bound")
                                                : all_work(plan, option, *++word);
    }
    return all;
}

static void check_cpu(const char *vendor, unsigned family, const char *model, const char *costs) {
    Machine *machine = schema_create(&machine_schema);
    machine->architecture = g_strdup(strstr(vendor, "Genuine") || strstr(vendor, "AMD") ? "x86_64" : "aarch64");
    machine->vendor = g_strdup(vendor);
    machine->family = family;
    machine->model = g_ascii_strtoll(model, NULL, 16);
    machine->stepping = 0;
    for (int kind = 0; kind < 2 && strchr(costs, '/'); kind++) schema_append(machine->core_kinds, &core_kind_schema);
    start_cpu(machine, costs);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        const char *options = next_count(machine, causes[i]);
        if (options && g_hash_table_add(tried, (void *)options) && !options_work(options))
            g_test_message("%s %x %s: %s", vendor, family, model, options), g_test_fail();
    }
    const bool has_own_events = g_regex_match_simple("^(skylake|sunny|golden|zen[2-5])", costs, 0, 0);
    if (has_own_events) g_assert_cmpstr(next_count(machine, "store-forwarding"), ==, "-M store_forward_pki");
    fake_pmu_stop();
    schema_destroy(&machine_schema, machine);
}

/* Each model that a row lists, and both ends of each range. */
static void test_suggested_events_exist(void) {
    g_auto(GStrv) lines = g_strsplit(data_text("processors.txt"), "\n", -1);
    int cpus = 0;
    for (char **line = lines; *line; line++) {
        char vendor[32], family[8], models[64], costs[64];
        if (**line == '#' || sscanf(*line, "%31s %7s %63s %*s %*s %63s", vendor, family, models, costs) != 4) continue;
        g_auto(GStrv) each = g_strsplit_set(models, ",-", -1);
        for (char **model = each; *model; model++, cpus++)
            check_cpu(vendor, g_ascii_strtoull(family, NULL, 16), *model, costs);
    }
    g_assert_cmpint(cpus, >, 150);
}

/* They are printed for counts from any CPU, so a vendor's name for an event would be wrong on some. */
static void test_stock_advice_names_no_vendors_event(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        g_assert_false(g_regex_match_simple("-e \\S*\\w\\.\\w|node-load", cause_text(causes[i], "settle"), 0, 0));
}

static void test_families(void) {
    const char *const families[][2] = {{"AuthenticAMD-25-80-0", "AMD Zen 4"},
                                       {"AuthenticAMD-25-9F-0", "AMD Zen 4"},
                                       {"AuthenticAMD-25-50-0", "AMD Zen 3"},
                                       {"AuthenticAMD-26-D7-0", "AMD Zen 5"},
                                       {"AuthenticAMD-26-50-0", NULL},
                                       {"0x000000006d0fd490", "Arm Neoverse N2"},
                                       {"0x00000000410fd841", "Arm Neoverse V3"},
                                       {"0x00000000410fd8e0", "Arm Neoverse N3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autoptr(Catalog) catalog = catalog_create(families[i][0], "");
        g_assert_cmpstr(catalog->family, ==, families[i][1]);
    }
}

static void test_granite_rapids_has_two_subchannels(void) {
    fake_pmu_start("GenuineIntel-6-AD-1", false);
    fake_pmu_write("uncore_imc_0/type", "20");
    fake_pmu_write("uncore_imc_0/cpumask", "0");
    fake_pmu_write("uncore_imc_0/format/event", "config:0-7");
    g_assert_false(options_work("-M dram_bandwidth"));
    list_events("uncore_imc_0", "cas_count_read_sch0 cas_count_read_sch1 cas_count_write_sch0 cas_count_write_sch1");
    g_assert_true(options_work("-M dram_bandwidth"));
    fake_pmu_stop();
}

static void test_debians_paranoia_needs_more_than_perfmon(void) {
    fake_pmu_start("GenuineIntel-6-55-7", false);
    fake_pmu_write("/proc/self/status", "Seccomp:\t2\n");
    for (int level = 2; level <= 3; level++) {
        fake_pmu_write("/proc/sys/kernel/perf_event_paranoid", level == 2 ? "2" : "3");
        g_autofree char *advice = perf_refusal(EPERM);
        g_assert_cmpint(strstr(advice, "SYS_ADMIN") != NULL, ==, level == 3);
        g_assert_cmpstr(perf_capability(), ==, level == 3 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
    }
    fake_pmu_stop();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cpu-events/suggested", test_suggested_events_exist);
    g_test_add_func("/cpu-events/stock-advice", test_stock_advice_names_no_vendors_event);
    g_test_add_func("/cpu-events/families", test_families);
    g_test_add_func("/cpu-events/subchannels", test_granite_rapids_has_two_subchannels);
    g_test_add_func("/cpu-events/paranoid", test_debians_paranoia_needs_more_than_perfmon);
    return g_test_run();
}
