/* The tests in which one thread waits for one line at a time. */
#include "arch/identify.h"
#include "arch/probes.h"
#include "base/units.h"
#include "bench/core_latency.h"
#include "bench/modes.h"
#include "bench/nodes.h"
#include "bench/team.h"
#include "linux/clock.h"
#include "linux/memory.h"
#include "model/costs.h"

#include <string.h>

#define DEFAULT_SECONDS 2.0
#define WARMING_S 0.25

enum { LINKS_IN_A_STEP = 2000000 };

double test_seconds(const MemPlan *plan) {
    return plan->request->seconds > 0 ? plan->request->seconds : DEFAULT_SECONDS;
}

ChainShape test_chain_shape(const MemPlan *plan) {
    const MemRequest *request = plan->request;
    return (ChainShape){request->bytes ? (size_t)request->bytes : plan_dram_bytes(plan, 1),
                        request->stride ?: LINE_BYTES, request->window ?: DEFAULT_WINDOW};
}

bool test_check_chain(const MemPlan *plan, GError **error) {
    const ChainShape shape = test_chain_shape(plan);
    return shape.bytes >= 2 * shape.stride || fail(error, "a buffer of %s is too small for a stride of %s",
                                                   format_bytes(shape.bytes).text, format_bytes(shape.stride).text);
}

void test_note_pages(MemoryTest *test, const Buffer *buffer) {
    g_autofree char *pages = buffer_describe_pages(buffer);
    g_auto(GStrv) known = g_strsplit(test->pages ?: "", "; ", -1);
    if (g_strv_contains((const char *const *)known, pages)) return;
    g_autofree char *before = test->pages;
    test->pages = before ? g_strconcat(before, "; ", pages, NULL) : g_steal_pointer(&pages);
}

/* On x86-64 the timer runs at the base frequency. Arm's is far slower than the core, and says nothing of it. */
static double base_hz(const Machine *machine) {
    if (g_strcmp0(machine->architecture, "x86_64") == 0) return identify_timer_hz();
    return machine->nominal_hz > 0 ? machine->nominal_hz : probe_steady_clock_hz();
}

typedef struct {
    const MemPlan *plan;
    MemoryTest *test;
    int node;
    Buffer *buffer;
    int done, total; /* measurements */
    GError **error;
} Chase;

/* The buffer is made on first need, so that with no node it lands beside the first thread that uses it. Each
 * thread writes the chain afresh, which takes its lines out of the caches of the one before. */
static void chase_here(const Member *member, void *context) {
    Chase *chase = context;
    const MemPlan *plan = chase->plan;
    const ChainShape shape = test_chain_shape(plan);
    if (!chase->buffer) {
        chase->buffer = buffer_create(chase->test->buffer_bytes, plan->pages, chase->node, chase->error);
        if (!chase->buffer) return;
        test_note_pages(chase->test, chase->buffer);
    }
    Chain chain = chain_build(chase->buffer->bytes, (ChainShape){chase->buffer->size, shape.stride, shape.window});
    chain_warm(&chain, fmin(WARMING_S, test_seconds(plan)));
    const Number *loads = &plan->request->million_loads;
    const double links = !loads->given ? INFINITY : loads->value ? loads->value * 1e6 : chain.links;
    const double seconds = loads->given ? INFINITY : test_seconds(plan), start_s = now_s();
    g_autoptr(Trials) trials = trials_create();
    double followed = 0, share = 0;
    while (share < 1) {
        plan_report(plan, (chase->done + share) / chase->total, "idle latency");
        followed += chain_time(&chain, trials, start_s + seconds - now_s(), fmin(links - followed, LINKS_IN_A_STEP));
        share = fmax(followed / links, (now_s() - start_s) / seconds);
    }
    MemoryResult *result = schema_append(chase->test->results, &memory_result_schema);
    result->cpu = member->cpu;
    result->node = MAX(memory_node_of_cpu(member->cpu), 0);
    result->memory_node = chase->buffer->node != ANY_NODE ? chase->buffer->node : chase->node;
    result->ns = measured_cost(trials_timing(trials).ns, SOURCE_COUNTED);
    result->clocks = result->ns.value * 1e-9 * base_hz(plan->run->machine);
    chase->done++;
}

static bool chase_from_each(Chase *chase, const Cpus *cpus) {
    bool ok = true;
    for (EACH_CPU(cpu, cpus)) {
        g_autoptr(Team) team = team_create(&cpu, 1, chase->error);
        if (team) team_run(team, chase_here, chase);
        ok = team && chase->buffer;
        if (!ok) break;
    }
    g_clear_pointer(&chase->buffer, buffer_destroy);
    return ok;
}

static bool check_idle(const MemPlan *plan, GError **error) {
    return test_check_chain(plan, error) &&
           buffer_check_room(test_chain_shape(plan).bytes, plan->pages, plan->node, error);
}

static bool run_idle(const MemPlan *plan, MemoryTest *test, GError **error) {
    g_autoptr(Cpus) cpus = plan->request->every_cpu ? cpus_copy(plan->cpus) : cpus_only(plan->cpu);
    test->buffer_bytes = test_chain_shape(plan).bytes;
    return chase_from_each(&(Chase){plan, test, plan->node, .total = cpus_count(cpus), .error = error}, cpus);
}

const TestSteps idle_latency_test = {check_idle, run_idle};

static Cpus *first_of_each_node(const Cpus *cpus) {
    g_autoptr(Nodes) nodes = nodes_of(cpus);
    Cpus *firsts = cpus_new();
    for (EACH_CPU(node, nodes)) {
        g_autoptr(Cpus) local = node_cpus(node, cpus);
        cpus_add(firsts, cpus_first(local));
    }
    return firsts;
}

static bool check_matrix(const MemPlan *plan, GError **error) {
    g_autoptr(Nodes) nodes = nodes_usable();
    for (EACH_CPU(node, nodes))
        if (!buffer_check_room(test_chain_shape(plan).bytes, plan->pages, node, error)) return false;
    return test_check_chain(plan, error);
}

static bool run_matrix(const MemPlan *plan, MemoryTest *test, GError **error) {
    g_autoptr(Nodes) nodes = nodes_usable();
    g_autoptr(Cpus) cpus = plan->request->every_cpu ? cpus_copy(plan->cpus) : first_of_each_node(plan->cpus);
    Chase chase = {plan, test, .total = cpus_count(nodes) * cpus_count(cpus), .error = error};
    test->buffer_bytes = test_chain_shape(plan).bytes;
    for (EACH_CPU(node, nodes)) {
        chase.node = node;
        if (!chase_from_each(&chase, cpus)) return false;
    }
    return true;
}

const TestSteps latency_matrix_test = {check_matrix, run_matrix};

typedef struct {
    const char *name;
    int writer, reader, node;
} Pairing;

static Pairing first_pairing(const MemPlan *plan) {
    const MemRequest *request = plan->request;
    Pairing pairing = {.writer = (int)request->writer_cpu.value, .reader = plan->cpu, .node = plan->node};
    if (!request->writer_cpu.given) pairing.writer = cpu_on_another_core(pairing.reader, plan->usable);
    if (request->writer_cpu.given && !request->cpu.given)
        pairing.reader = cpu_on_another_core(pairing.writer, plan->usable);
    return pairing;
}

static bool check_c2c(const MemPlan *plan, GError **error) {
    const Pairing pairing = first_pairing(plan);
    g_autofree char *usable = cpus_to_list(plan->usable);
    if (pairing.writer < 0 || pairing.reader < 0)
        return fail(error, "--c2c_latency needs two cores, and this process may use only one (CPU %s)", usable);
    if (pairing.writer == pairing.reader) return fail(error, "-c and -w must name different CPUs");
    return buffer_check_room(HANDOVER_BYTES, PAGES_HUGE, plan->node, error);
}

static void add_remote_pairings(GArray *pairings, const MemPlan *plan, bool with_writer) {
    g_autoptr(Nodes) with_memory = nodes_usable();
    g_autoptr(Cpus) firsts = first_of_each_node(plan->usable);
    for (EACH_CPU(writer, firsts))
        for (EACH_CPU(reader, firsts)) {
            const Pairing pairing = {with_writer ? C2C_WRITER_HOMED : C2C_READER_HOMED, writer, reader,
                                     memory_node_of_cpu(with_writer ? writer : reader)};
            if (writer != reader && cpus_has(with_memory, pairing.node)) g_array_append_val(pairings, pairing);
        }
}

static GArray *pairings_of(const MemPlan *plan, bool chosen) {
    GArray *pairings = g_array_new(false, false, sizeof(Pairing));
    Pairing pairing = first_pairing(plan);
    if (pairing.node == ANY_NODE && plan->run->machine->numa_nodes > 1 &&
        node_check(memory_node_of_cpu(pairing.writer), NULL))
        pairing.node = memory_node_of_cpu(pairing.writer);
    pairing.name = C2C_CLEAN;
    if (plan->request->clean || !chosen) g_array_append_val(pairings, pairing);
    if (plan->request->clean) return pairings;
    pairing.name = C2C_MODIFIED;
    g_array_append_val(pairings, pairing);
    if (!chosen) add_remote_pairings(pairings, plan, true);
    if (!chosen) add_remote_pairings(pairings, plan, false);
    return pairings;
}

static bool time_pairing(const MemPlan *plan, const Pairing *pairing, MemoryTest *test, GError **error) {
    const Number *loads = &plan->request->million_loads;
    const CoreLatency handover = {pairing->writer, pairing->reader, g_str_equal(pairing->name, C2C_CLEAN),
                               loads->given ? INFINITY : plan->request->seconds ?: DEFAULT_SECONDS / 4,
                               loads->given ? loads->value * 1e6 : INFINITY};
    g_autoptr(Buffer) buffer = buffer_create(HANDOVER_BYTES, MAX(plan->pages, PAGES_HUGE), pairing->node, error);
    MemoryResult *result = schema_append(test->results, &memory_result_schema);
    if (!buffer || !core_latency_time(&handover, buffer, &result->ns, error)) return false;
    test_note_pages(test, buffer);
    result->name = g_strdup(pairing->name);
    result->cpu = pairing->reader;
    result->writer_cpu = pairing->writer;
    result->node = MAX(memory_node_of_cpu(pairing->reader), 0);
    result->writer_node = MAX(memory_node_of_cpu(pairing->writer), 0);
    result->memory_node = buffer->node;
    result->clocks = result->ns.value * 1e-9 * base_hz(plan->run->machine);
    return true;
}

static bool run_c2c(const MemPlan *plan, MemoryTest *test, GError **error) {
    test->chosen_pair = plan->request->cpu.given || plan->request->writer_cpu.given;
    test->buffer_bytes = HANDOVER_BYTES;
    g_autoptr(GArray) pairings = pairings_of(plan, test->chosen_pair);
    for (guint i = 0; i < pairings->len; i++) {
        plan_report(plan, (double)i / pairings->len, "cache to cache");
        if (!time_pairing(plan, &g_array_index(pairings, Pairing, i), test, error)) return false;
    }
    return true;
}

const TestSteps c2c_latency_test = {check_c2c, run_c2c};
