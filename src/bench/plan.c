#include "bench/plan.h"

#include "bench/nodes.h"
#include "bench/team.h"
#include "linux/memory.h"
#include "model/costs.h"

#include <string.h>

/* A cache that adapts its replacement keeps its own size of a larger working set, which at this multiple is 6%. */
enum { DRAM_MULTIPLE = 16, LEAST_DRAM_MULTIPLE = 3 };

/* Only the form is checked here, so that a CPU that cannot be used is refused with the reason. */
static Cpus *parse_cpu_list(const char *list, GError **error) {
    g_autoptr(Cpus) any = cpus_new();
    cpus_add_range(any, 0, MAX_CPUS - 1);
    Cpus *cpus = cpus_parse(list, any, NULL);
    if (!cpus) fail(error, "-k: '%s' is not a list of CPUs such as 3-6,9", list);
    return cpus;
}

static Cpus *parse_cpu_mask(const char *mask, GError **error) {
    g_autoptr(Cpus) cpus = cpus_from_mask(g_ascii_strncasecmp(mask, "0x", 2) == 0 ? mask + 2 : mask);
    if (!cpus_is_empty(cpus)) return g_steal_pointer(&cpus);
    fail(error, "-m: '%s' is not a hexadecimal mask of CPUs such as f0", mask);
    return NULL;
}

static bool choose_traffic_cpus(MemPlan *plan, GError **error) {
    const MemRequest *request = plan->request;
    g_autoptr(Cpus) cpus = request->cpu_list   ? parse_cpu_list(request->cpu_list, error)
                           : request->cpu_mask ? parse_cpu_mask(request->cpu_mask, error)
                                               : cpus_copy(plan->usable);
    if (!cpus || !team_check_cpus(cpus, error)) return false;
    plan->cpus = request->one_per_core ? team_one_per_core(cpus) : g_steal_pointer(&cpus);
    return true;
}

static bool choose_latency_cpu(MemPlan *plan, GError **error) {
    const MemRequest *request = plan->request;
    const Number named[] = {request->cpu, request->writer_cpu, request->touching_cpu};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (named[i].given && !team_check_cpu((int)named[i].value, error)) return false;
    g_autoptr(Cpus) candidates = cpus_copy(plan->usable);
    g_autoptr(Cpus) fastest = cpus_of_fastest_kind(plan->run->machine);
    cpus_prefer(candidates, fastest);
    plan->cpu = request->cpu.given ? (int)request->cpu.value : cpus_first(candidates);
    return true;
}

static bool choose_node(MemPlan *plan, GError **error) {
    const MemRequest *request = plan->request;
    plan->node = request->node.given           ? (int)request->node.value
                 : request->touching_cpu.given ? MAX(memory_node_of_cpu((int)request->touching_cpu.value), 0)
                                               : ANY_NODE;
    plan->room = buffer_room(plan->node);
    return plan->node == ANY_NODE || node_check(plan->node, error);
}

static bool choose_vectors(MemPlan *plan, GError **error) {
    plan->vector_bytes = plan->request->avx512 ? 64 : plan->request->avx2 ? 32 : 0;
    if (plan->vector_bytes <= kernel_widest_bytes()) return true;
    return fail(error, "%s needs %s, which this CPU lacks; its widest vectors are %s",
                plan->request->avx512 ? "-Z" : "-Y", kernel_extension(plan->vector_bytes),
                kernel_extension(kernel_widest_bytes()));
}

bool plan_init(MemPlan *plan, const MemRequest *request, Run *run, GError **error) {
    *plan = (MemPlan){request, run, team_usable_cpus(), .to = 1};
    plan->pages = request->gigantic ? PAGES_GIGANTIC : request->huge ? PAGES_HUGE : PAGES_SMALL;
    return choose_traffic_cpus(plan, error) && choose_latency_cpu(plan, error) && choose_node(plan, error) &&
           choose_vectors(plan, error);
}

void plan_deinit(MemPlan *plan) {
    g_free(plan->usable);
    g_free(plan->cpus);
    if (plan->delays) g_array_unref(plan->delays);
}

void plan_report(const MemPlan *plan, double share, const char *note) {
    if (plan->progress) plan->progress(fmin(plan->from + fmin(share, 1) * (plan->to - plan->from), 0.999), note);
}

double plan_last_cache_bytes(const MemPlan *plan) {
    const Geometry geometry = geometry_of(plan->run->machine);
    return fmax(geometry.l3_bytes, geometry.l2_bytes);
}

double plan_all_caches_bytes(const MemPlan *plan) {
    const Cache *l3 = machine_cache(plan->run->machine, "L3");
    const int threads = cpus_count(plan->cpus);
    return plan_last_cache_bytes(plan) * CLAMP(l3 ? l3->instances : 1, 1, threads) +
           geometry_of(plan->run->machine).l2_bytes * threads;
}

static double caches_of(const MemPlan *plan, int threads) {
    return threads > 1 ? plan_all_caches_bytes(plan) : plan_last_cache_bytes(plan);
}

size_t plan_dram_bytes(const MemPlan *plan, int threads) {
    const double caches = caches_of(plan, threads);
    const double total = fmax(CLAMP(DRAM_MULTIPLE * caches, 256.0 * MIB, 2048.0 * MIB), 4 * caches);
    return (size_t)fmax(fmin(total, plan->room / 3) / threads / MIB, 1) * MIB;
}

bool plan_reaches_dram(const MemPlan *plan, double bytes, int threads) {
    return bytes * threads >= LEAST_DRAM_MULTIPLE * caches_of(plan, threads);
}

int cpu_on_another_core(int cpu, const Cpus *among) {
    g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
    g_autoptr(Cpus) socket = cpus_grouped_with(cpu, "core_siblings");
    cpus_add(core, cpu);
    g_autoptr(Cpus) others = cpus_without(among, core);
    cpus_prefer(others, socket);
    return cpus_first(others);
}
