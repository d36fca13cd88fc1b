/* Finding levels in a curve, refusing what a machine cannot give, and using a calibration. */
#include "bench/buffer.h"
#include "bench/levels.h"
#include "bench/team.h"
#include "jobs/calibration_cache.h"
#include "linux/files.h"
#include "linux/sysroot.h"
#include "model/costs.h"

#include <string.h>

static Machine *machine_with(const int64_t *cache_bytes) {
    static const char *const names[] = {"L1d", "L2", "L3"};
    Machine *machine = schema_create(&machine_schema);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Cache *cache = schema_append(machine->caches, &cache_schema);
        cache->name = g_strdup(names[i]);
        cache->bytes = cache_bytes[i];
    }
    return machine;
}

/* L1 and L2 evict in order, so a larger ring always misses them. L3 keeps its own size of it. The TLB adds a step. */
static double modelled_ns(double bytes, const int64_t *holds) {
    if (bytes <= holds[0]) return 1.5;
    if (holds[1] == UNKNOWN && bytes < 2 * MIB) return 3 * sqrt(bytes / holds[0]); /* a slope */
    if (bytes <= holds[1]) return bytes <= 256 * KIB ? 4.5 : 6;
    const double hits = fmin(holds[2] / bytes, 1);
    return 25 * hits + 110 * (1 - hits);
}

static char *describe_levels(const int64_t *holds, const int64_t *advertised, int64_t largest, char **discrepancies) {
    CurvePoint points[128];
    int count = 0;
    for (int64_t bytes = 4 * KIB; bytes <= largest; bytes += (INT64_C(1) << (g_bit_storage(bytes) - 1)) / 4) {
        const double ns = modelled_ns(bytes, holds) * (count % 9 == 2 ? 2 : 1); /* with bursts of disturbance */
        points[count++] = (CurvePoint){bytes, {.ns = {ns, ns, ns, ns, ns}}};
    }
    Machine *machine = machine_with(advertised);
    g_autoptr(GPtrArray) levels = g_ptr_array_new_with_free_func(memory_level_schema.destroy);
    levels_find(points, count, largest > 3 * advertised[2], machine, levels);
    *discrepancies = levels_discrepancies(levels, machine);
    schema_destroy(&machine_schema, machine);
    GString *text = g_string_new(NULL);
    FOR_EACH (const MemoryLevel, level, levels)
        g_string_append_printf(text, "%s:%d ", level->name, level->bytes == UNKNOWN ? -1 : (int)(level->bytes / KIB));
    return g_string_free(text, false);
}

static void test_levels(void) {
    const int64_t advertised[] = {48 * KIB, 1280 * KIB, 32 * MIB};
    const struct {
        int64_t l2, l3, largest;
        const char *levels, *discrepancy;
    } cases[] = {
        {1280 * KIB, 32 * MIB, 512 * MIB, "L1:48 L2:1280 L3:40960 DRAM:-1 ", NULL},
        {1280 * KIB, 8 * MIB, 512 * MIB, "L1:48 L2:1280 L3:10240 DRAM:-1 ",
         "L3 holds about 10 MiB here, and not the 32 MiB"},
        {1280 * KIB, 0, 512 * MIB, "L1:48 L2:1280 DRAM:-1 ", "The 32 MiB of L3 that is advertised shows no plateau."},
        {1280 * KIB, 32 * MIB, 16 * MIB, "L1:48 L2:1280 L3:-1 ", NULL},
        {UNKNOWN, 32 * MIB, 512 * MIB, "L1:48 L3:40960 DRAM:-1 ",
         "The 1.25 MiB of L2 that is advertised shows no plateau."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *said = NULL;
        const int64_t holds[] = {advertised[0], cases[i].l2, cases[i].l3};
        g_autofree char *levels = describe_levels(holds, advertised, cases[i].largest, &said);
        g_assert_cmpstr(levels, ==, cases[i].levels);
        g_assert_true(cases[i].discrepancy ? g_str_has_prefix(said, cases[i].discrepancy) : !said);
    }
}

static void use_empty_sysroot(void) {
    g_autofree char *root = g_build_filename(g_get_user_cache_dir(), "root-XXXXXX", NULL);
    sysroot_set(g_mkdtemp(root));
}

static void put(const char *path, const char *text) {
    g_autofree char *file = sysroot_path("%s", path), *directory = g_path_get_dirname(file);
    g_mkdir_with_parents(directory, 0700);
    g_assert_true(g_file_set_contents(file, text, -1, NULL));
}

#define assert_refused(call, words)                   \
    do {                                              \
        g_autoptr(GError) error = NULL;               \
        g_assert_false(call);                         \
        g_assert_cmpstr(error->message, ==, (words)); \
    } while (0)

static void test_cpus(void) {
    use_empty_sysroot();
    put("/sys/devices/system/cpu/present", "0-7");
    put("/sys/devices/system/cpu/online", "0-5");
    put("/proc/self/status", "Cpus_allowed_list:\t2-3\n");
    g_assert_true(team_check_cpu(3, NULL));
    assert_refused(team_check_cpu(1, &error), "CPU 1 is outside the affinity mask; this process may use 2-3");
    assert_refused(team_check_cpu(6, &error), "CPU 6 is offline; this process may use 2-3");
    assert_refused(team_check_cpu(8, &error), "CPU 8 does not exist; this process may use 2-3");
    sysroot_set(NULL);
}

static void test_nodes(void) {
    use_empty_sysroot();
    put("/sys/devices/system/node/possible", "0-3");
    put("/sys/devices/system/node/online", "0-2");
    put("/sys/devices/system/node/has_memory", "0-1");
    put("/sys/devices/system/node/node0/meminfo",
        "Node 0 MemFree: 2048 kB\nNode 0 Active(file): 0 kB\nNode 0 Inactive(file): 1024 kB");
    put("/proc/self/status", "Mems_allowed_list:\t0\n");
    g_assert_true(buffer_check_room(2.5 * MIB, PAGES_SMALL, 0, NULL));
    assert_refused(buffer_check_room(4 * MIB, PAGES_SMALL, 0, &error),
                   "4 MiB of memory is needed on node 0, and only 2.91 MiB is free");
    assert_refused(buffer_check_room(1, PAGES_SMALL, 1, &error),
                   "NUMA node 1 is outside this process's cpuset; this process may use 0");
    assert_refused(buffer_check_room(1, PAGES_SMALL, 2, &error), "NUMA node 2 has no memory; this process may use 0");
    assert_refused(buffer_check_room(1, PAGES_SMALL, 3, &error), "NUMA node 3 is offline; this process may use 0");
    sysroot_set(NULL);
}

static void test_room(void) {
    use_empty_sysroot();
    put("/proc/meminfo", "MemAvailable: 1024000 kB\n");
    assert_refused(buffer_create(2048 * MIB, PAGES_HUGE, ANY_NODE, &error),
                   "2 GiB of memory is needed, and only 970 MiB is free");
    put("/proc/self/cgroup", "0::/job/step\n");
    put("/sys/fs/cgroup/job/step/memory.max", "max");
    put("/sys/fs/cgroup/job/memory.max", "209715200");
    put("/sys/fs/cgroup/job/memory.current", "157286400");
    put("/sys/fs/cgroup/job/memory.stat", "inactive_file 52428800\nactive_file 0\n");
    g_assert_true(buffer_check_room(90 * MIB, PAGES_SMALL, ANY_NODE, NULL));
    assert_refused(buffer_check_room(120 * MIB, PAGES_HUGE, ANY_NODE, &error),
                   "120 MiB of memory is needed, and the cgroup's limit leaves 97 MiB");
    put("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages", "60");
    g_assert_true(buffer_check_room(120 * MIB, PAGES_HUGE, ANY_NODE, NULL));
    g_assert_false(buffer_check_room(120 * MIB, PAGES_SMALL, ANY_NODE, NULL));
    sysroot_set(NULL);
}

static Run *saved_calibration(void) {
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "formats", "calibration-1.json", NULL);
    Run *run = file_read_run(path, NULL);
    g_assert_true(run && run->calibration);
    return run;
}

static void test_cache(void) {
    g_autoptr(Run) run = saved_calibration();
    Machine *machine = run->machine = machine_with((const int64_t[]){32 * KIB, 512 * KIB, 32 * MIB});
    g_assert_null(calibration_load(machine));
    g_free(run->calibration->machine_id), g_free(run->calibration->date);
    calibration_stamp(run->calibration, machine);
    g_assert_true(calibration_store(run->calibration, NULL));
    Calibration *loaded = calibration_load(machine);
    g_assert_cmpfloat(loaded->parallelism.value, ==, run->calibration->parallelism.value);
    schema_destroy(&calibration_schema, loaded);
    machine->kernel = g_strdup("6.12");
    loaded = calibration_load(machine);
    g_assert_nonnull(loaded);
    schema_destroy(&calibration_schema, loaded);
    machine->model++;
    g_assert_null(calibration_load(machine));
}

static void test_costs(void) {
    g_autoptr(Run) run = saved_calibration();
    Calibration *calibration = run->calibration;
    Costs *usual = costs_for(NULL), *costs = costs_for(NULL);
    calibration->transfer_ns.value = usual->transfer_ns / 2;
    calibration->parallelism.value = 1e9;
    costs_calibrate(costs, calibration, true);
    g_assert_cmpfloat(costs->dram_ns, ==, calibration_level(calibration, "DRAM")->ns.value);
    g_assert_cmpfloat(costs->l3, ==, calibration_level(calibration, "L3")->cycles.value);
    g_assert_cmpfloat(costs->dram_bytes_per_ns, ==,
                      calibration_bandwidth(calibration, "load", "DRAM", false)->bytes_per_s.value / 1e9);
    g_assert_true(cost_is_calibrated(costs, "page_walk"));
    g_assert_cmpfloat(costs->miss_buffers, ==, usual->miss_buffers);
    g_assert_cmpfloat(costs->transfer_ns, ==, usual->transfer_ns);
    costs_calibrate(usual, calibration, false);
    g_assert_cmpfloat(usual->transfer_ns, ==, calibration->transfer_ns.value);
    schema_destroy(&costs_schema, usual);
    schema_destroy(&costs_schema, costs);
}

int main(int argc, char **argv) {
    /* G_TEST_OPTION_ISOLATE_DIRS would do, but it leaks. */
    g_autofree char *scratch = g_dir_make_tmp(NULL, NULL);
    g_setenv("XDG_CACHE_HOME", scratch, true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/levels/plateaus", test_levels);
    g_test_add_func("/refusals/cpus", test_cpus);
    g_test_add_func("/refusals/nodes", test_nodes);
    g_test_add_func("/refusals/memory", test_room);
    g_test_add_func("/calibration/cache", test_cache);
    g_test_add_func("/calibration/costs", test_costs);
    const int status = g_test_run();
    g_spawn_sync(NULL, (char *[]){"rm", "-r", scratch, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    return status;
}
