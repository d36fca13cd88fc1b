/* From perf's syntax to encodings, and the built-in knowledge of each CPU family. */
#include "support/fake_pmu.h"

#include "base/data.h"
#include "base/ini.h"
#include "count/plan.h"

#include <string.h>

/* "name: encoding" for each event, or the error. */
static void assert_parse(const char *list, const char *expected) {
    g_autoptr(Pmus) pmus = pmus_create();
    g_autoptr(GPtrArray) events = events_create();
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!events_parse(pmus, list, events, &error)) g_ptr_array_set_size(events, 0);
    FOR_EACH (const Event, event, events) {
        g_autofree char *encoding = event_encoding(event);
        g_string_append_printf(text, "%s%s %s", event_index ? "; " : "", event->name, event->reason ?: encoding);
    }
    g_assert_cmpstr(error ? error->message : text->str, ==, expected);
}

static void test_names(void) {
    fake_pmu_start("AuthenticAMD-25-11-1", false);
    assert_parse(" Cycles , cs,", "Cycles type=0 config=0x0; cs type=1 config=0x3");
    assert_parse("dTLB-store-misses,l1d-loads", "dTLB-store-misses type=3 config=0x10103; l1d-loads type=3 config=0x0");
    assert_parse("r1a8:k", "r1a8:k type=4 config=0x1a8 exclude_user=1 exclude_hv=1");
    assert_parse("{cs:u,r1:pp}:D", "cs:uD type=1 config=0x3 exclude_kernel=1 exclude_hv=1 pinned=1; r1:ppD type=4 "
                                   "config=0x1 precise_ip=2 pinned=1");
    assert_parse("EX_RET_UCODE_OPS", "EX_RET_UCODE_OPS type=4 config=0x1000000c2");
    assert_parse("cpu/event=0x1a0,umask=1,inv/h,cpu/ex_ret_ops,cmask=2,name=two/",
                 "cpu/event=0x1a0,umask=1,inv/h type=4 config=0x1008001a0 exclude_user=1 exclude_kernel=1; two type=4 "
                 "config=0x20000c1");
    assert_parse("cpu/r1a8/,cpu/instructions/", "cpu/r1a8/ type=4 config=0x1a8; cpu/instructions/ type=0 config=0x1");
    assert_parse("mem:0x1000/8:w,cs",
                 "mem:0x1000/8:w type=5 config=0x0 config1=0x1000 config2=8; cs type=1 config=0x3");
    fake_pmu_stop();
}

static void test_mistakes(void) {
    fake_pmu_start("GenuineIntel-6-55-7", false);
    assert_parse("instrucions", "instrucions: no such event here; nearest: instructions");
    assert_parse("uops_isued.any", "uops_isued.any: no such event here; nearest: uops_issued.any");
    assert_parse("cpu/umask=0x100/", "cpu/umask=0x100/: 0x100 is too large for cpu's 'umask'");
    assert_parse("cpu/event=c0/", "cpu/event=c0/: event needs a number, not 'c0'");
    assert_parse("cpu/event=1", "cpu/event=1: its closing '/' is missing");
    assert_parse(
        "cpu/mask=1/",
        "cpu/mask=1/: cpu has no event or term 'mask' (its terms: any, cmask, edge, event, inv, offcore_rsp, umask)");
    assert_parse("{cs,{cs}}", "{cs,{cs}}: groups cannot be nested");
    fake_pmu_stop();
}

static void test_hybrid(void) {
    fake_pmu_start("GenuineIntel-6-97-2", true);
    assert_parse("instructions",
                 "cpu_atom/instructions/ type=0 config=0xa00000001; cpu_core/instructions/ type=0 config=0x400000001");
    assert_parse("r3c", "cpu_atom/r3c/ type=10 config=0x3c; cpu_core/r3c/ type=4 config=0x3c");
    assert_parse("l1d.replacement:p", "cpu_core/l1d.replacement/p type=4 config=0x151 precise_ip=1");
    fake_pmu_stop();
}

static void test_tracepoints_and_probes(void) {
    fake_pmu_start("GenuineIntel-6-55-7", false);
    assert_parse("sched:sched_switch", "sched:sched_switch tracefs is not mounted on /sys/kernel/tracing");
    fake_pmu_write("/sys/kernel/tracing/events/sched/sched_switch/id", "7");
    fake_pmu_write("/sys/kernel/tracing/events/sched/sched_wakeup/id", "8");
    assert_parse("sched:sched_*", "sched:sched_switch type=2 config=0x7; sched:sched_wakeup type=2 config=0x8");
    assert_parse("sched:sched_swich", "sched:sched_swich: no such event here; nearest: sched:sched_switch");
    assert_parse("kprobe:vfs_read", "kprobe:vfs_read this kernel was built without such probes");
    fake_pmu_write("kprobe/type", "6");
    fake_pmu_write("kprobe/format/retprobe", "config:0");
    assert_parse("kprobe:vfs_read,kretprobe:vfs_read",
                 "kprobe:vfs_read type=6 config=0x0; kretprobe:vfs_read type=6 config=0x1");
    fake_pmu_stop();
}

static int topdown_nodes(const char *cpu, const char *family) {
    g_autoptr(Pmus) pmus = pmus_create();
    const Catalog *catalog = pmus->catalogs->pdata[0];
    g_test_message("%s", cpu);
    g_assert_cmpstr(catalog->family, ==, family);
    g_autoptr(Plan) plan = plan_create(pmus, false);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    catalog_select(catalog, "TopdownL2", names);
    FOR_EACH (const char, name, names) plan_add_metric(plan, name, &(const char *){NULL});
    return (int)plan->metrics->len;
}

static void test_x86_families(void) {
    const struct {
        const char *cpu, *family;
        bool slots;
        int nodes;
    } cases[] = {{"GenuineIntel-6-4F-1", "Intel Broadwell", false, 12},
                 {"GenuineIntel-6-9E-9", "Intel Skylake", false, 12},
                 {"GenuineIntel-6-55-4", "Intel Skylake server", false, 12},
                 {"GenuineIntel-6-6A-6", "Intel Ice Lake", true, 12},
                 {"GenuineIntel-6-CF-2", "Intel Sapphire Rapids", true, 12},
                 {"GenuineIntel-19-1-0", NULL, true, 12},
                 {"AuthenticAMD-23-1-1", NULL, false, 0},
                 {"AuthenticAMD-23-71-0", "AMD Zen 2", false, 3},
                 {"AuthenticAMD-25-21-0", "AMD Zen 3", false, 3},
                 {"AuthenticAMD-25-61-2", "AMD Zen 4", false, 13},
                 {"AuthenticAMD-26-44-0", "AMD Zen 5", false, 13}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fake_pmu_start(cases[i].cpu, false);
        if (cases[i].slots) fake_pmu_add_slots("cpu");
        g_assert_cmpint(topdown_nodes(cases[i].cpu, cases[i].family), ==, cases[i].nodes);
        fake_pmu_stop();
    }
}

static void test_arm_families(void) {
    const char *cases[][2] = {{"0x00000000411fd401", "Arm Neoverse V1"},
                              {"0x00000000410fd4f1", "Arm Neoverse V2"},
                              {"0x00000000410fd490", "Arm Neoverse N2"},
                              {"0x00000000410fd493", "Arm Neoverse N2"}};
    const char *events[] = {"stall_slot", "stall_slot_frontend", "stall_slot_backend", "br_mis_pred",
                            "op_spec",    "op_retired"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fake_pmu_start("Arm-0-0-0", false);
        fake_pmu_write("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", cases[i][0]);
        for (size_t e = 0; e < G_N_ELEMENTS(events); e++) {
            g_autofree char *path = g_strconcat("cpu/events/", events[e], NULL);
            fake_pmu_write(path, "event=1");
        }
        g_assert_cmpint(topdown_nodes(cases[i][0], cases[i][1]), ==, 4);
        fake_pmu_stop();
    }
}

/* A misspelt name in a formula would only make its metric quietly unavailable. */
static void test_every_built_in_event_is_used(void) {
    g_autoptr(GString) formulas = g_string_new(NULL);
    for (const DataFile *data = data_files; data->name; data++) {
        const char *start = g_str_has_prefix(data->name, "events/") || g_str_has_prefix(data->name, "metrics/")
                                ? strstr(data->text, "[formulas]")
                                : NULL;
        g_string_append(formulas, start ?: "");
    }
    for (const DataFile *data = data_files; data->name; data++) {
        if (!g_str_has_prefix(data->name, "events/")) continue;
        for (const DataEntry *entry = entries_of_data(data->name); entry->key; entry++)
            if (g_str_equal(entry->section, "events"))
                g_assert_cmpstr(strstr(formulas->str, entry->key) ? entry->key : "", ==, entry->key);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/events/names", test_names);
    g_test_add_func("/events/mistakes", test_mistakes);
    g_test_add_func("/events/hybrid", test_hybrid);
    g_test_add_func("/events/traces", test_tracepoints_and_probes);
    g_test_add_func("/families/x86", test_x86_families);
    g_test_add_func("/families/arm", test_arm_families);
    g_test_add_func("/families/used", test_every_built_in_event_is_used);
    return g_test_run();
}
