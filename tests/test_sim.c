/* The simulated cache, predictor and core, on traces whose answers follow from how the hardware works. */
#include "profile/sampled_access.h"
#include "sim/trace.h"

enum { MOST_INSTRUCTIONS = 8, LAPS = 4096, DATA = 0x10000000, DATA_BYTES = 1 << 28 };

typedef struct {
    GHashTable *table;
    InstructionStats *code[MOST_INSTRUCTIONS];
    GArray *steps;
    Costs *costs;
} Fixture;

static void set_up(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    *fixture = (Fixture){.table = instruction_table_create(),
                         .steps = g_array_new(false, true, sizeof(TraceStep)),
                         .costs = costs_for(NULL)};
    for (int i = 0; i < MOST_INSTRUCTIONS; i++)
        fixture->code[i] = instruction_add(fixture->table, (CodeAddress){(Module *)fixture, 4 * (uint64_t)i}, false);
}

static void tear_down(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_hash_table_unref(fixture->table);
    g_array_unref(fixture->steps);
    schema_destroy(&costs_schema, fixture->costs);
}

static Instruction load(int bytes, int base, int result) {
    return (Instruction){.operation = OP_MOVE,
                         .address_reads = SLOT(base),
                         .writes = SLOT(result),
                         .access_count = 1,
                         .accesses = {{.bytes = bytes, .base = base, .index = NO_REGISTER, .loads = true}}};
}

static Instruction store(int bytes, int value) {
    return (Instruction){.operation = OP_MOVE,
                         .reads = SLOT(value),
                         .access_count = 1,
                         .accesses = {{.bytes = bytes, .index = NO_REGISTER, .stores = true}}};
}

static Instruction compute(Operation operation, int operand, int result) {
    return (Instruction){.operation = operation, .reads = SLOT(operand), .writes = SLOT(result)};
}

static void add_step(Fixture *fixture, int number, Instruction instruction, uint64_t offset, unsigned flags) {
    fixture->code[number]->instruction = instruction;
    const TraceStep step = {.stats = fixture->code[number], .addresses = {DATA + offset}, .flags = flags};
    g_array_append_val(fixture->steps, step);
}

static AddressRange mapping_at(void *space G_GNUC_UNUSED, uint64_t address) {
    return address - DATA < DATA_BYTES ? (AddressRange){DATA, DATA + DATA_BYTES} : (AddressRange){0};
}

/* On the generic core, with 32 KiB of L1d in 8 ways. */
static void simulate(Fixture *fixture) {
    const Geometry geometry = geometry_of(NULL);
    const Trace trace = {.steps = &g_array_index(fixture->steps, TraceStep, 0),
                         .count = fixture->steps->len,
                         .warm = fixture->steps->len / 2,
                         .number = 1,
                         .mapping_at = mapping_at};
    g_autofree Predictor *predictor = predictor_create();
    CacheModel *caches = cache_model_create(&geometry, fixture->costs);
    follow_flow(&trace, &geometry);
    predict_branches(&trace, predictor);
    simulate_caches(&trace, caches);
    simulate_pipeline(&trace, fixture->costs);
    cache_model_destroy(caches);
}

static const AccessTally *sweep(Fixture *fixture, uint64_t stride, uint64_t count) {
    for (uint64_t i = 0; i < LAPS; i++) add_step(fixture, 0, load(8, 1, 2), i % count * stride, 0);
    simulate(fixture);
    return fixture->code[0]->access;
}

static void test_stream(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    const AccessTally *tally = sweep(fixture, 8, LAPS);
    g_assert_cmpuint(tally->first_touches, ==, LAPS / 2 / 8);
    g_assert_cmpuint(tally->foreseeable, ==, tally->first_touches);
    g_assert_cmpuint(tally->used_bytes, ==, (uint64_t)LINE_BYTES * tally->lines_fetched);
    g_assert_cmpint(tally->stride, ==, 8);
    g_assert_cmpuint(tally->mapping.end - tally->mapping.start, ==, DATA_BYTES);
}

static void test_sizes_fit_the_mapping(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    const AccessTally *tally = sweep(fixture, 8, LAPS);
    Access access = {.data = g_strdup("the heap"), .footprint_bytes = DATA_BYTES, .reach_bytes = 49e12};
    access_fit_to_mapping(tally, &access);
    g_assert_cmpfloat(access.reach_bytes, ==, DATA_BYTES);
    g_assert_nonnull(access.data);
    access.footprint_bytes *= 2;
    access_fit_to_mapping(tally, &access);
    g_assert_null(access.data);
}

static void test_full_set(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    const AccessTally *tally = sweep(fixture, 4096, 8);
    g_assert_cmpuint(tally->first_touches + tally->repeats, ==, 0);
}

static void test_one_line_too_many(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    const AccessTally *tally = sweep(fixture, 4096, 9);
    g_assert_cmpuint(tally->repeats, ==, LAPS / 2);
    g_assert_cmpfloat_with_epsilon(exp2f(tally->log_crowded / tally->repeats), 9, 0.01);
    g_assert_cmpuint(tally->used_bytes, ==, UINT64_C(8) * tally->lines_fetched);
}

static void test_padding(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_assert_cmpuint(sweep(fixture, 4096 + LINE_BYTES, 128)->repeats, ==, 0);
}

static void test_splits(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    for (int i = 0; i < LAPS; i++) add_step(fixture, 0, load(8, 1, 2), i % 2 ? 60 : 4092, 0);
    simulate(fixture);
    g_assert_cmpuint(fixture->code[0]->access->line_splits, ==, LAPS / 4);
    g_assert_cmpuint(fixture->code[0]->access->page_splits, ==, LAPS / 4);
}

static void test_split_stream_uses_whole_lines(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    for (uint64_t i = 0; i < LAPS; i++) add_step(fixture, 0, load(LINE_BYTES, 1, 2), i * LINE_BYTES + 50, 0);
    simulate(fixture);
    const AccessTally *tally = fixture->code[0]->access;
    g_assert_cmpuint(tally->first_touches, ==, LAPS / 2);
    g_assert_cmpfloat_with_epsilon((double)tally->used_bytes / tally->lines_fetched, LINE_BYTES, 0.1);
}

/* Each stream goes over its own few lines again and again. */
static void test_open_lines(Fixture *fixture, const void *count) {
    enum { APART = 1 << 20, LENGTH = 1024 };
    const uint64_t streams = GPOINTER_TO_INT(count);
    Instruction around = store(16, 1);
    around.accesses[0].non_temporal = true;
    for (uint64_t i = 0; i < LAPS; i++)
        add_step(fixture, 0, around, i % streams * APART + i / streams * 16 % LENGTH, 0);
    simulate(fixture);
    const AccessTally *tally = fixture->code[0]->access;
    g_assert_cmpfloat(tally->open_lines / tally->refills, ==, streams);
}

static void test_chained_misses(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2 * LAPS; i++)
        add_step(fixture, i % 2, i % 2 ? load(8, 2, 3) : load(8, 1, 1),
                 (uint64_t)LINE_BYTES * g_rand_int_range(random, 0, DATA_BYTES / LINE_BYTES), 0);
    simulate(fixture);
    g_assert_cmpuint(fixture->code[0]->access->chained, >, 0.99 * LAPS / 2);
    g_assert_cmpuint(fixture->code[1]->access->chained, ==, 0);
    g_assert_cmpuint(fixture->code[1]->access->foreseeable, <, 0.01 * LAPS / 2);
}

static void test_link_on_the_second_line_of_its_node(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < LAPS; i++) {
        const uint64_t node = (uint64_t)LINE_BYTES * g_rand_int_range(random, 0, DATA_BYTES / LINE_BYTES - 1);
        add_step(fixture, 0, load(8, 1, 2), node, 0);
        add_step(fixture, 1, load(8, 1, 1), node + LINE_BYTES, 0);
    }
    simulate(fixture);
    g_assert_cmpuint(fixture->code[0]->access->chained, >, 0.99 * LAPS / 2);
    g_assert_cmpuint(fixture->code[1]->access->chained + fixture->code[1]->access->foreseeable, <, 0.01 * LAPS / 2);
}

static void test_even_links_pages_apart(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    for (int i = 0; i < 2 * LAPS; i++)
        add_step(fixture, i % 2, i % 2 ? load(8, 2, 3) : load(8, 1, 1), (uint64_t)i * (SMALL_PAGE_BYTES + LINE_BYTES),
                 0);
    simulate(fixture);
    g_assert_cmpuint(fixture->code[0]->access->chained, >, 0.99 * LAPS / 2);
    g_assert_cmpuint(fixture->code[1]->access->foreseeable, >, 0.99 * LAPS / 2);
}

static void test_stray_steps(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < LAPS; i++)
        add_step(fixture, 0, load(8, 2, 3), i < LAPS / 3 ? 88 * i : g_rand_int_range(random, 0, DATA_BYTES), 0);
    simulate(fixture);
    g_assert_cmpint(fixture->code[0]->access->stride, ==, 88);
}

static double mispredicted_share(Fixture *fixture, int period, unsigned flags) {
    g_autoptr(GRand) random = g_rand_new();
    for (int i = 0; i < LAPS; i++) {
        if (i % period == 0) g_rand_set_seed(random, 1);
        const bool taken = g_rand_boolean(random);
        add_step(fixture, 0, (Instruction){.operation = OP_BRANCH}, 0, flags | (taken ? STEP_TAKEN : 0));
        add_step(fixture, 1 + taken, (Instruction){.operation = OP_JUMP}, 0, STEP_TAKEN);
    }
    simulate(fixture);
    return (double)fixture->code[0]->branch->mispredicted / fixture->code[0]->executions;
}

/* Of one execution of the first instruction and all that follows it. */
static double cycles(const Fixture *fixture, Limit limit) {
    double sum = 0;
    for (int i = 0; i < MOST_INSTRUCTIONS; i++) sum += fixture->code[i]->cycles[limit];
    return sum / fixture->code[0]->executions;
}

static void test_random_branch(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_assert_cmpfloat_with_epsilon(mispredicted_share(fixture, LAPS, 0), 0.5, 0.06);
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_MISPREDICTS) - cycles(fixture, LIMIT_HAZARDS),
                                   fixture->costs->mispredict / 2, 2);
}

static void test_short_pattern(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_assert_cmpfloat(mispredicted_share(fixture, 48, 0), <, 0.03);
}

static void test_guessed_branch(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    g_assert_cmpfloat(mispredicted_share(fixture, LAPS, STEP_GUESSED), ==, 0);
    g_assert_cmpuint(fixture->code[0]->branch->guessed, ==, LAPS / 2);
}

static void repeat(Fixture *fixture, Instruction instruction) {
    for (int i = 0; i < LAPS; i++) add_step(fixture, 0, instruction, 0, 0);
    simulate(fixture);
}

static void test_independent_work(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    repeat(fixture, compute(OP_SIMPLE, 1, 2));
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        g_assert_cmpfloat_with_epsilon(cycles(fixture, limit), 1 / fixture->costs->width, 0.01);
}

static void test_chain(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    repeat(fixture, compute(OP_MULTIPLY, 1, 1));
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_ISSUE), 1, 0.01);
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_CHAIN), fixture->costs->multiply, 0.01);
}

static void test_divider(Fixture *fixture, const void *unused G_GNUC_UNUSED) {
    repeat(fixture, compute(OP_DIVIDE, 1, 2));
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_CHAIN), 1, 0.01);
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_DIVIDER), fixture->costs->divide_interval, 0.01);
}

static void test_forwarding(Fixture *fixture, const void *stored_bytes) {
    for (int i = 0; i < 2 * LAPS; i++)
        add_step(fixture, i % 2, i % 2 ? load(8, 1, 2) : store(GPOINTER_TO_INT(stored_bytes), 2), 0, 0);
    simulate(fixture);
    const bool fails = GPOINTER_TO_INT(stored_bytes) < 8;
    g_assert_cmpuint(fixture->code[1]->access->failed_forwards, ==, fails ? LAPS / 2 : 0);
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_HAZARDS),
                                   fails ? fixture->costs->failed_forward : fixture->costs->forward, 0.01);
}

/* Through an index. A filler that comes and goes changes the distance from the store to the load. */
static void test_steady_forwarding(Fixture *fixture, const void *steady) {
    Instruction reload = load(8, 1, 2);
    reload.accesses[0].index = 3;
    fixture->costs->steady_forward = 1;
    for (int i = 0; i < LAPS; i++) {
        add_step(fixture, 0, store(8, 2), 0, 0);
        if (steady || i % 8 == 0) add_step(fixture, 2, compute(OP_MOVE, 4, 5), 0, 0);
        add_step(fixture, 1, reload, 0, 0);
    }
    simulate(fixture);
    g_assert_cmpfloat_with_epsilon(cycles(fixture, LIMIT_CHAIN), steady ? 1 : fixture->costs->forward, 0.05);
}

static void add(const char *name, void (*test)(Fixture *, const void *), int argument) {
    g_test_add(name, Fixture, GINT_TO_POINTER(argument), set_up, test, tear_down);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add("/cache/stream", test_stream, 0);
    add("/cache/sizes-fit-the-mapping", test_sizes_fit_the_mapping, 0);
    add("/cache/full-set", test_full_set, 0);
    add("/cache/one-line-too-many", test_one_line_too_many, 0);
    add("/cache/padding", test_padding, 0);
    add("/cache/splits", test_splits, 0);
    add("/cache/split-stream", test_split_stream_uses_whole_lines, 0);
    add("/cache/open-lines", test_open_lines, 12);
    add("/cache/one-open-line", test_open_lines, 1);
    add("/cache/chained-misses", test_chained_misses, 0);
    add("/cache/link-on-second-line", test_link_on_the_second_line_of_its_node, 0);
    add("/cache/even-links", test_even_links_pages_apart, 0);
    add("/cache/stray-steps", test_stray_steps, 0);
    add("/branch/random", test_random_branch, 0);
    add("/branch/short-pattern", test_short_pattern, 0);
    add("/branch/guessed", test_guessed_branch, 0);
    add("/core/independent-work", test_independent_work, 0);
    add("/core/chain", test_chain, 0);
    add("/core/divider", test_divider, 0);
    add("/core/forwarding", test_forwarding, 8);
    add("/core/failed-forwarding", test_forwarding, 1);
    add("/core/steady-forwarding", test_steady_forwarding, true);
    add("/core/unsteady-forwarding", test_steady_forwarding, false);
    return g_test_run();
}
