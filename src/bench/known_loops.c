#include "bench/known_loops.h"

#include "arch/lab_loops.h"
#include "linux/clock.h"

#define PROFILED_S 0.5
#define NEAR_BYTES (64 * MIB) /* 16,384 small pages, which is four times what the largest TLB holds */
#define MOST_FAR_BYTES (2048 * MIB)

enum { ROUNDS = 2000000, FLAGS = 1 << 20, FLAG_PASSES = 3, LINKS = 300000, LINE_BYTES = 64 };

static double run_chain(LoopData *data G_GNUC_UNUSED) {
    loop_multiply(3, 5, 1, ROUNDS);
    return ROUNDS;
}

static double run_additions(LoopData *data G_GNUC_UNUSED) {
    loop_independent((uint64_t)2 * ROUNDS);
    return 2 * ROUNDS;
}

/* Predictors learn a pattern of some tens of thousands of branches, but not of a million. */
static bool prepare_flags(LoopData *data, const Machine *machine G_GNUC_UNUSED, GError **error) {
    if (!(data->buffer = buffer_create(HUGE_PAGE_BYTES, PAGES_SMALL, ANY_NODE, error))) return false;
    GRand *random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < FLAGS; i++) data->buffer->bytes[i] = (char)g_rand_boolean(random);
    g_rand_free(random);
    return true;
}

static double run_flags(LoopData *data) {
    loop_branch((const uint8_t *)data->buffer->bytes, FLAGS, FLAG_PASSES);
    return FLAGS * FLAG_PASSES;
}

static bool prepare_chase(LoopData *data, size_t bytes, Pages pages, size_t window, GError **error) {
    if (!(data->buffer = buffer_create(bytes, pages, ANY_NODE, error))) return false;
    data->chain = chain_build(data->buffer->bytes, (ChainShape){bytes, LINE_BYTES, window});
    return true;
}

static bool prepare_near(LoopData *data, const Machine *machine G_GNUC_UNUSED, GError **error) {
    return prepare_chase(data, NEAR_BYTES, PAGES_SMALL, NEAR_BYTES / LINE_BYTES, error);
}

static bool prepare_far(LoopData *data, const Machine *machine, GError **error) {
    const Cache *last = machine ? machine_cache(machine, "L3") : NULL;
    const int64_t bytes =
        CLAMP(last ? 4 * last->bytes : 0, 4 * NEAR_BYTES, MOST_FAR_BYTES) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    return prepare_chase(data, bytes, PAGES_HUGE, NEAR_BYTES / LINE_BYTES, error);
}

static double run_chase(LoopData *data) {
    return chain_follow(&data->chain, LINKS);
}

/* Counts of instructions and branches are exact but for the kernel's interrupts. The other ranges are wide enough for a
 * busy sibling thread, and for each vendor's way of counting: a page walk's own loads may count as misses, say. */
const KnownLoop known_loops[] = {
    /* A step is 8 multiplications and 8 ORs, each waiting for the last, and 2 instructions to loop. */
    {"chain",
     NULL,
     run_chain,
     true,
     {{"instructions", 17.9, 18.4},
      {"cycles", 15, 100},
      {"branches", 0.99, 1.05},
      {"branch-misses", 0, 0.01},
      {"L1d misses", 0, 0.01},
      {"backend_bound", 0.25, 1},
      {"retiring", 0.02, 0.45},
      {"bad_speculation", 0, 0.1},
      {"frontend_bound", 0, 0.35}}},
    /* A step is 8 additions that need not wait, and the same 2. */
    {"additions", NULL, run_additions, true, {{"instructions", 9.95, 10.2}, {"cycles", 0.9, 14}, {"retiring", 0.2, 1}}},
    /* A step has one branch on a random bit, and one to loop. */
    {"branches", prepare_flags, run_flags, true, {{"branch-misses", 0.4, 0.6}, {"bad_speculation", 0.15, 0.95}}},
    /* A step is one load, from a random line. */
    {"pages",
     prepare_near,
     run_chase,
     true,
     {{"L1d misses", 0.8, 8}, {"dTLB misses", 0.3, 3}, {"backend_bound", 0.4, 1}}},
    {"memory", prepare_far, run_chase, false, {{"last-level misses", 0.4, 4}}},
    {0},
};

void loop_data_clear(LoopData *data) {
    g_clear_pointer(&data->buffer, buffer_destroy);
}

bool known_loop_repeat(const char *name, GError **error) {
    const KnownLoop *loop = known_loops;
    while (loop->name && !g_str_equal(loop->name, name)) loop++;
    if (!loop->name) return fail(error, "there is no loop named '%s'", name);
    g_auto(LoopData) data = {0};
    const double start_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    if (loop->prepare && !loop->prepare(&data, NULL, error)) return false;
    const double ready_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double end_s = ready_s + fmax(PROFILED_S, 3 * (ready_s - start_s)); /* so that it is the hottest loop */
    while (clock_seconds(CLOCK_THREAD_CPUTIME_ID) < end_s) loop->run(&data);
    return true;
}
