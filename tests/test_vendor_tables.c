/* Each vendor's dialect, in small tables written for the test. */
#include "support/fake_pmu.h"

#include "formats/vendor/tables.h"
#include "linux/sysroot.h"
#include "metrics/metrics.h"

#include <string.h>

typedef struct {
    Catalog *catalog;
    Run *run;
} Fixture;

static void set_up(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    fake_pmu_start("None-0-0-0", false); /* for its directory */
    *fixture = (Fixture){catalog_create(NULL, ""), run_create("stat")};
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    catalog_destroy(fixture->catalog);
    run_destroy(fixture->run);
    fake_pmu_stop();
}

/* Single quotes stand for double ones. */
static void write_table(const char *name, const char *text) {
    g_autofree char *path = g_strconcat("/tables/", name, NULL), *json = g_strdelimit(g_strdup(text), "'", '"');
    fake_pmu_write(path, json);
}

static int load(const Fixture *fixture, const char *cpu, GError **error) {
    g_autofree char *path = sysroot_path("/tables");
    return vendor_tables_load(path, cpu, fixture->catalog, fixture->run->warnings, error);
}

static void add_count(const Fixture *fixture, const char *name, double value) {
    Count *count = schema_append(fixture->run->counts, &count_schema);
    count->name = g_strdup(name);
    count->value = value;
}

static const Metric *evaluate(const Fixture *fixture, const char *word, const char *name) {
    g_autoptr(GPtrArray) catalogs = g_ptr_array_new(), wanted = g_ptr_array_new();
    g_ptr_array_add(catalogs, fixture->catalog);
    g_assert_true(catalog_select(fixture->catalog, word, wanted));
    MetricContext context = {catalogs, wanted, CONSTANTS_UNKNOWN, NAN, NAN};
    context.constants.duration_time = 2;
    metrics_compute(&context, fixture->run->counts, fixture->run->metrics);
    return metric_find(fixture->run->metrics, name);
}

static void test_intel(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    write_table(
        "mapfile.csv",
        "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\r\n"
        "GenuineIntel-6-AB-[01],V1,/OLD/core.json,core,,,\r\nGenuineIntel-6-AB,V1,/X/"
        "small.json,hybridcore,0x20,0x1,Atom\r\n"
        "GenuineIntel-6-AB,V1,/X/big.json,hybridcore,0x40,0x1,Core\r\nGenuineIntel-6-AB,V1,/X/absent.json,uncore,,,\r\n"
        "GenuineIntel-6-AB,V1,/X/metrics.json,metrics,,,\r\n");
    write_table("OLD/core.json", "broken");
    write_table("X/small.json", "broken");
    write_table("X/big.json", "\xef\xbb\xbf{'Events': [{'EventName': 'FAR.HIT', 'EventCode': '0x2A,0x2B', 'UMask': "
                              "'0x01', 'CounterMask': '12',"
                              "'MSRIndex': '0x1a6,0x1a7', 'MSRValue': '0x10001'}, {'EventName': 'INST_RETIRED.ANY', "
                              "'EventCode': '0x00', 'UMask': '0x01'}]}");
    write_table("X/metrics.json",
                "{'Metrics': [{'MetricName': 'Far_Bound', 'ParentCategory': 'Memory_Bound', 'UnitOfMeasure': 'percent',"
                "'Events': [{'Name': 'FAR.HIT:c1', 'Alias': 'a'}, {'Name': 'CPU_CLK_UNHALTED.THREAD', 'Alias': 'b'}], "
                "'Formula': '100 * a / b'},"
                "{'MetricName': 'Kernel_Rate', 'Events': [{'Name': 'CPU_CLK_UNHALTED.THREAD_P:SUP', 'Alias': 'a'}],"
                "'Constants': [{'Name': 'DURATIONTIMEINMILLISECONDS', 'Alias': 'ms'}], 'Formula': 'a / ms * 1e3'}]}");
    g_assert_cmpint(load(fixture, "GenuineIntel-6-AB-2", NULL), ==, 2);
    g_assert_cmpstr(catalog_event(fixture->catalog, "far.hit")->terms, ==,
                    "event=0x2a,umask=0x1,cmask=0xc,offcore_rsp=0x10001");
    g_assert_cmpstr(catalog_event(fixture->catalog, "inst_retired.any")->terms, ==, "event=0xc0");
    add_count(fixture, "cycles", 200);
    add_count(fixture, "cycles:k", 20);
    add_count(fixture, "cpu/far.hit,cmask=1/", 50);
    const Metric *far = evaluate(fixture, "TopdownL3", "far_bound");
    g_assert_cmpfloat(far->value, ==, 0.25);
    g_assert_cmpint(far->level, ==, 3);
    g_assert_cmpfloat(evaluate(fixture, "kernel_rate", "kernel_rate")->value, ==, 10);
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(load(fixture, "GenuineIntel-6-AB-1", &error), ==, -1);
    g_assert_nonnull(
        strstr(error->message, "core.json: damaged document: '[' or '{' expected near 'broken' at line 1"));
}

static void test_linux(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    write_table("arch/x86/mapfile.csv",
                "AuthenticAMD-26-[[:xdigit:]],v1,first,core\nAuthenticAMD-26-[[:xdigit:]]+,v1,second,core\n");
    write_table("arch/x86/common.json", "[{'EventName': 'STANDARD', 'EventCode': '0x77'}]");
    write_table("arch/x86/second/all.json", "broken");
    write_table(
        "arch/x86/first/all.json",
        "[{'ArchStdEvent': 'standard'}, {'EventName': 'l3_miss', 'EventCode': '4', 'Unit': 'L3PMC'},"
        "{'MetricName': 'bytes', 'MetricExpr': '64 * standard', 'ScaleUnit': '1e-3kB', 'MetricGroup': 'One;Two'},"
        "{'MetricName': 'rate', 'MetricExpr': 'bytes / duration_time'}, {'MetricName': 'bad', 'MetricExpr': '1 +'},"
        "{'MetricName': 'loop', 'MetricExpr': 'loop + loop'}, {'MetricName': 'ring', 'MetricExpr': 'ring', "
        "'ScaleUnit': '100%',"
        "'MetricGroup': 'ring_group'}, {'MetricName': 'ipc', 'MetricExpr': '7'}]");
    g_assert_cmpint(load(fixture, "AuthenticAMD-26-2-1", NULL), ==, 1);
    g_assert_cmpstr(catalog_event(fixture->catalog, "standard")->terms, ==, "event=0x77");
    g_assert_cmpstr(catalog_event(fixture->catalog, "l3_miss")->pmu, ==, "amd_l3");
    g_assert_cmpstr(catalog_metric(fixture->catalog, "ipc")->text, ==, "instructions / cycles");
    g_assert_cmpuint(fixture->run->warnings->len, ==, 1);
    add_count(fixture, "standard", 1000);
    g_assert_cmpfloat_with_epsilon(evaluate(fixture, "two", "bytes")->value, 64, 1e-9);
    g_assert_cmpfloat(evaluate(fixture, "rate", "rate")->value, ==, 32000);
    g_assert_true(isnan(evaluate(fixture, "loop", "loop")->value));
    g_assert_true(isnan(evaluate(fixture, "ring", "ring")->value));
}

static void test_arm(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    const char *tables[][3] = {{"early.json", "0xd49", "2"}, {"late.json", "0xd49", "5"}, {"other.json", "0xd40", "3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *text = g_strdup_printf(
            "{'product_configuration': {'implementer': '0x41', 'part_num': '%s', 'major_revision': '0', "
            "'minor_revision': '%s'},"
            "'events': {'OP_RETIRED': {'code': '0x003A'}}, 'groups': {'metrics': {'Mix': {'metrics': ['retiring']}}},"
            "'metrics': {'retiring': {'formula': '100 * OP_RETIRED / (%s * CPU_CYCLES)', 'units': 'percent of "
            "slots'}}}",
            tables[i][1], tables[i][2], tables[i][2]);
        write_table(tables[i][0], text);
    }
    write_table("events.json", "{'cpuid': '0x41d49', 'events': [{'code': 112, 'name': 'LD_SPEC'}]}");
    g_assert_cmpint(load(fixture, "GenuineIntel-6-55-7", NULL), ==, 0);
    g_assert_cmpint(load(fixture, "0x00000000410fd493", NULL), ==, 2);
    g_assert_cmpstr(catalog_event(fixture->catalog, "ld_spec")->terms, ==, "event=0x70");
    add_count(fixture, "cycles", 100);
    add_count(fixture, "op_retired", 250);
    g_assert_cmpfloat(evaluate(fixture, "TopdownL1", "retiring")->value, ==, 0.5);
    g_assert_cmpuint(fixture->run->warnings->len, ==, 0);
}

static void test_table_with_no_map(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    write_table("core.json", "[{'EventName': 'one', 'EventCode': '1'}, 3, null, {'MetricName': 4}]");
    g_assert_cmpint(load(fixture, NULL, NULL), ==, 1);
    g_assert_nonnull(strstr(fixture->run->warnings->pdata[0], "No map file"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/tables/intel", Fixture, NULL, set_up, test_intel, tear_down);
    g_test_add("/tables/linux", Fixture, NULL, set_up, test_linux, tear_down);
    g_test_add("/tables/arm", Fixture, NULL, set_up, test_arm, tear_down);
    g_test_add("/tables/unmapped", Fixture, NULL, set_up, test_table_with_no_map, tear_down);
    return g_test_run();
}
