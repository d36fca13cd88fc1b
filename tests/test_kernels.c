/* The kernels touch exactly the bytes that they claim, and chains visit every line once. */
#include "arch/instruction.h"
#include "arch/thread.h"
#include "bench/chain.h"
#include "bench/mixes.h"
#include "bench/stream.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE = 64, ARRAY_BYTES = 4096, ARRAYS = MOST_LOADS + MOST_STORES, ROWS = 2, LINES = 8, START = 256 };

static _Alignas(ARRAY_BYTES) union {
    char bytes[ARRAYS][ARRAY_BYTES];
    double values[ARRAYS][ARRAY_BYTES / sizeof(double)];
} arena;

static const int64_t offsets[LINES] = {640, 0, 128, 896, 64, 1024, 320, 512};

static Sweep sweep_for(KernelShape shape) {
    Sweep sweep = {.rows = ROWS, .row_step = 1280, .lines = LINES, .offsets = offsets, .delay = shape.prefetch ? 3 : 0};
    for (int i = 0; i < shape.mix.loads; i++) sweep.from[i] = arena.bytes[i] + START;
    for (int i = 0; i < shape.mix.stores; i++) sweep.to[i] = arena.bytes[MOST_LOADS + i] + START;
    return sweep;
}

static int64_t offset_of(const Sweep *sweep, bool listed, int64_t step) {
    const int64_t line = step % sweep->lines;
    return step / sweep->lines * sweep->row_step + (listed ? sweep->offsets[line] : line * LINE);
}

typedef struct {
    uint8_t loads[ARRAYS][ARRAY_BYTES], stores[ARRAYS][ARRAY_BYTES];
} Touches;

static void claim(KernelShape shape, Touches *touches) {
    const Sweep sweep = sweep_for(shape);
    for (int step = 0; step < ROWS * LINES; step++) {
        const int64_t at = START + offset_of(&sweep, shape.listed, step);
        for (int i = 0; i < shape.mix.loads; i++) memset(touches->loads[i] + at, 1, LINE);
        for (int i = 0; i < shape.mix.stores; i++) memset(touches->stores[MOST_LOADS + i] + at, 1, LINE);
    }
}

static void step(pid_t child, Registers *registers) {
    int status;
    g_assert_cmpint(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), ==, 0);
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
    g_assert_true(thread_read(child, registers, NULL));
}

static void note_access(const Instruction *instruction, const Registers *registers, Touches *touches) {
    const MemoryAccess *access = &instruction->accesses[0];
    const uint64_t at = access_address(access, registers->general, registers->pc, 0) - (uintptr_t)&arena;
    g_assert_cmpuint(at, <=, sizeof arena - access->bytes);
    for (uint64_t byte = at; byte < at + access->bytes; byte++) {
        touches->loads[byte / ARRAY_BYTES][byte % ARRAY_BYTES] += access->loads;
        touches->stores[byte / ARRAY_BYTES][byte % ARRAY_BYTES] += access->stores;
    }
}

/* Vector instructions are decoded and skipped, so this follows the kernels that this CPU cannot run as well. */
static void follow(pid_t child, const KernelEntry *entry, Touches *touches) {
    Registers registers = {0};
    while (registers.pc != (uintptr_t)entry->run) step(child, &registers);
    for (Instruction instruction = {0}; instruction.operation != OP_RETURN;) {
        g_assert_true(instruction_decode((const uint8_t *)registers.pc, MAX_INSTRUCTION_BYTES, &instruction));
        if (!((instruction.reads | instruction.writes) & VECTOR_SLOTS)) {
            g_assert_true(thread_write(child, &registers, NULL));
            step(child, &registers);
            continue;
        }
        if (instruction.access_count) {
            g_assert_cmpint(instruction.accesses[0].bytes % entry->shape.vector_bytes, ==, 0);
            note_access(&instruction, &registers, touches);
        }
        registers.pc += instruction.length;
    }
}

static pid_t start_calling_each_kernel(void) {
    const pid_t child = fork();
    if (child > 0) return child;
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    raise(SIGSTOP);
    for (const KernelEntry *entry = kernel_entries; entry->run; entry++) {
        const Sweep sweep = sweep_for(entry->shape);
        entry->run(&sweep);
    }
    _exit(0);
}

static void test_touches(void) {
    const pid_t child = start_calling_each_kernel();
    g_assert_cmpint(waitpid(child, NULL, 0), ==, child);
    g_assert_nonnull(kernel_entries[0].run);
    for (const KernelEntry *entry = kernel_entries; entry->run; entry++) {
        g_autofree Touches *claimed = g_new0(Touches, 1), *seen = g_new0(Touches, 1);
        claim(entry->shape, claimed);
        follow(child, entry, seen);
        g_assert_cmpmem(seen, sizeof *seen, claimed, sizeof *claimed);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static double value_at(int array, size_t index) {
    return 1000.0 * (array + 1) + index;
}

static double result_at(int loads, size_t index) {
    const double a = value_at(0, index), b = value_at(1, index), c = value_at(2, index);
    return loads == 0 ? 3 : loads == 1 ? a : loads == 2 ? a + 3 * b : a + b * c;
}

static void test_results(void) {
    for (const KernelEntry *entry = kernel_entries; entry->run; entry++) {
        if (entry->shape.vector_bytes > kernel_widest_bytes()) continue;
        g_autofree Touches *claimed = g_new0(Touches, 1);
        claim(entry->shape, claimed);
        for (int array = 0; array < ARRAYS; array++)
            for (size_t i = 0; i < G_N_ELEMENTS(arena.values[0]); i++) arena.values[array][i] = value_at(array, i);
        const Sweep sweep = sweep_for(entry->shape);
        entry->run(&sweep);
        for (int array = 0; array < ARRAYS; array++)
            for (size_t i = 0; i < G_N_ELEMENTS(arena.values[0]); i++) {
                const bool stored = claimed->stores[array][i * sizeof(double)];
                g_assert_cmpfloat(arena.values[array][i], ==,
                                  stored ? result_at(entry->shape.mix.loads, i) : value_at(array, i));
            }
    }
}

static void count_lines(const Stream *stream, const Sweep *sweep, const char *array, uint8_t *counts) {
    for (int64_t step = 0; step < (sweep->row_step ? sweep->rows : 1) * sweep->lines; step++) {
        const size_t at = array - stream->memory + offset_of(sweep, sweep->offsets, step);
        g_assert_cmpuint(at % LINE, ==, 0);
        g_assert_cmpuint(at, <, traffic_extent(&stream->traffic));
        g_assert_cmpint(counts[at / LINE]++, ==, 0);
    }
}

/* In one pass no line comes twice, or the caches would help; and few are left out. */
static void check_pass(const Traffic *traffic) {
    const size_t lines = traffic_extent(traffic) / LINE;
    g_autofree char *memory = g_malloc(lines * LINE);
    g_autofree uint8_t *counts = g_malloc0(lines);
    Stream stream;
    stream_init(&stream, traffic, memory, 0);
    g_assert_nonnull(stream.kernel);
    while (stream.passes == 0) {
        const Sweep sweep = stream_next(&stream);
        for (int i = 0; i < traffic->mix.loads; i++) count_lines(&stream, &sweep, sweep.from[i], counts);
        for (int i = 0; i < traffic->mix.stores; i++) count_lines(&stream, &sweep, sweep.to[i], counts);
    }
    stream_deinit(&stream);
    double touched = 0;
    for (size_t i = 0; i < lines; i++) touched += counts[i];
    const double wanted = (double)traffic->array_bytes / traffic->stride * (traffic->mix.loads + traffic->mix.stores);
    g_assert_cmpfloat(touched, <=, wanted);
    g_assert_cmpfloat(touched, >=, 0.9 * wanted);
}

static void test_streams(void) {
    for (const NamedMix *named = mlc_mixes; named->name; named++) {
        Traffic traffic = traffic_within(named->mix, 16, 24 * KIB);
        check_pass(&traffic);
        traffic = traffic_between(named->mix, 16, 3 * MIB + 1000);
        for (traffic.streams = 8; traffic.streams > 1; traffic.streams /= 2) check_pass(&traffic);
        check_pass(&traffic);
        traffic.random = true;
        traffic.stride = 192;
        traffic.delay = 500;
        check_pass(&traffic);
    }
}

static void check_ring(ChainShape shape) {
    g_autofree char *memory = g_malloc(shape.bytes);
    g_autofree bool *visited = g_new0(bool, shape.bytes / shape.stride);
    const Chain chain = chain_build(memory, shape);
    g_assert_cmpuint(chain.links, ==, shape.bytes / shape.stride);
    char *link = chain.cursors[0];
    for (size_t i = 0; i < chain.links; i++, link = *(char **)link) {
        const size_t at = link - memory;
        g_assert_true(at % shape.stride == 0 && at / shape.stride < chain.links);
        g_assert_false(visited[at / shape.stride]);
        visited[at / shape.stride] = true;
    }
    g_assert_true(link == chain.cursors[0]);
    for (int i = 0; i < CHAIN_CURSORS; i++) g_assert_true(visited[((char *)chain.cursors[i] - memory) / shape.stride]);
}

static void test_rings(void) {
    const size_t sizes[] = {8320, 48 * KIB, MIB + 200}, strides[] = {8, 24, 64, 128, 4160},
                 windows[] = {16, 4096, SIZE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(strides); j++)
            for (size_t k = 0; k < G_N_ELEMENTS(windows); k++)
                check_ring((ChainShape){sizes[i], strides[j], windows[k]});
}

/* Neither a stride nor a line's neighbour tells a prefetcher what comes soon. */
static void test_unforeseeable(void) {
    enum { LINKS = 65536 };
    g_autofree char *memory = g_malloc(LINKS * LINE);
    g_autofree int *turns = g_new(int, LINKS);
    Chain chain = chain_build(memory, (ChainShape){LINKS * LINE, LINE, DEFAULT_WINDOW});
    int repeated_strides = 0, prompt_neighbours = 0;
    char *link = chain.cursors[0];
    for (int turn = 0; turn < LINKS; turn++, link = *(char **)link) {
        char *next = *(char **)link;
        turns[(link - memory) / LINE] = turn;
        repeated_strides += next - link == *(char **)next - next;
    }
    for (int line = 1; line < LINKS; line++) prompt_neighbours += abs(turns[line] - turns[line - 1]) < LINKS / 8;
    g_assert_cmpint(repeated_strides, <, LINKS / 1000);
    g_assert_cmpint(prompt_neighbours, ==, 0);
    g_assert_cmpfloat(chain_follow(&chain, LINKS), ==, LINKS);
    g_assert_true(chain.cursors[0] == link);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kernels/touch-exactly-what-they-claim", test_touches);
    g_test_add_func("/kernels/store-the-right-values", test_results);
    g_test_add_func("/streams/pass-each-line-once", test_streams);
    g_test_add_func("/chains/visit-every-link-once", test_rings);
    g_test_add_func("/chains/cannot-be-foreseen", test_unforeseeable);
    return g_test_run();
}
