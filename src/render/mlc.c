/* Scripts pick these lines out by their words and their tabs, so neither may change. */
#include "render/mem.h"

#include <string.h>

/* terminal_print turns a tab into a space, like any control character. */
G_GNUC_PRINTF(2, 3) static void print_with_tabs(const Terminal *terminal, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) fields = g_strsplit(text, "\t", -1);
    for (char **field = fields; *field; field++) {
        terminal_print(terminal, STYLE_PLAIN, "%s", *field);
        if (field[1] && terminal->stream) fputc('\t', terminal->stream);
        if (field[1] && !terminal->stream) terminal_print(terminal, STYLE_PLAIN, "  ");
    }
}

#define say(...) print_with_tabs(terminal, __VA_ARGS__)

static double megabytes_per_s(const MemoryResult *result) {
    return result->bytes_per_s.value / 1e6;
}

static void render_pages(const Terminal *terminal, const MemoryTest *test) {
    if (test->pages && (test->huge_pages || terminal->verbose)) say("Using %s\n", test->pages);
}

static void render_chain_buffer(const Terminal *terminal, const MemoryTest *test) {
    say("Using buffer size of %.3fMiB\n", (double)test->buffer_bytes / MIB);
    render_pages(terminal, test);
}

static void render_traffic_buffers(const Terminal *terminal, const MemoryTest *test) {
    const double mib = (double)test->buffer_bytes / MIB;
    say("Using buffer size of %.3fMiB/thread for reads and an additional %.3fMiB/thread for writes\n", mib, mib);
    render_pages(terminal, test);
}

static void render_threads(const Terminal *terminal, const MemoryTest *test) {
    say("Using %s from each core if Hyper-threading is enabled\n",
        test->one_per_core ? "only one thread" : "all the threads");
}

static void render_traffic(const Terminal *terminal, const MemoryTest *test) {
    say("Using %s traffic type\n",
        !test->traffic || g_str_equal(test->traffic, "ALL Reads") ? "Read-only" : test->traffic);
}

static void render_units(const Terminal *terminal) {
    say("Bandwidths are in MB/sec (1 MB/sec = 1,000,000 Bytes/sec)\n");
}

static void render_idle(const Terminal *terminal, const MemoryTest *test) {
    render_chain_buffer(terminal, test);
    FOR_EACH (const MemoryResult, result, test->results) {
        if (test->every_cpu) say("CPU %d\n", (int)result->cpu);
        say("Each iteration took %.1f base frequency clocks (\t%.1f\tns)\n", result->clocks, result->ns.value);
    }
}

/* Which of a test's results make a matrix, and how. */
typedef struct {
    const char *name;    /* of its results, or NULL */
    size_t row, column;  /* offsets of members of a result */
    const char *heading; /* up to the first column's label */
    int label_width;
} Matrix;

static void *label_of(const MemoryResult *result, size_t offset) {
    return GINT_TO_POINTER(CLAMP(G_STRUCT_MEMBER(int64_t, result, offset), 0, G_MAXINT));
}

static int compare_labels(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

#define EACH_NODE(node, tree)                  \
    GTreeNode *node = g_tree_node_first(tree); \
    (node);                                    \
    (node) = g_tree_node_next(node)

static void render_row(const Terminal *terminal, MemoryMode mode, GTree *cells, GTree *columns) {
    for (EACH_NODE(column, columns)) {
        const MemoryResult *result = g_tree_lookup(cells, g_tree_node_key(column));
        if (result)
            say("%6.1f\t", mode == TEST_BANDWIDTH_MATRIX ? megabytes_per_s(result) : result->ns.value);
        else
            say("%6s\t", "-");
    }
    say("\n");
}

static void render_matrix(const Terminal *terminal, const MemoryTest *test, const Matrix *matrix) {
    g_autoptr(GTree) rows = g_tree_new_full(compare_labels, NULL, NULL, (GDestroyNotify)g_tree_unref);
    g_autoptr(GTree) columns = g_tree_new_with_data(compare_labels, NULL);
    FOR_EACH (MemoryResult, result, test->results) {
        if (g_strcmp0(result->name, matrix->name) != 0) continue;
        void *row = label_of(result, matrix->row), *column = label_of(result, matrix->column);
        if (!g_tree_lookup(rows, row)) g_tree_insert(rows, row, g_tree_new_with_data(compare_labels, NULL));
        g_tree_insert(g_tree_lookup(rows, row), column, result);
        g_tree_insert(columns, column, NULL);
    }
    if (g_tree_nnodes(rows) == 0) return;
    say("%s", matrix->heading);
    for (EACH_NODE(column, columns)) say("%6d\t", GPOINTER_TO_INT(g_tree_node_key(column)));
    say("\n");
    for (EACH_NODE(row, rows)) {
        say("%*d\t", matrix->label_width, GPOINTER_TO_INT(g_tree_node_key(row)));
        render_row(terminal, test->mode, g_tree_node_value(row), columns);
    }
}

static void render_node_matrix(const Terminal *terminal, const MemoryTest *test, bool by_cpu) {
    render_matrix(terminal, test,
                  &(Matrix){NULL, by_cpu ? offsetof(MemoryResult, cpu) : offsetof(MemoryResult, node),
                            offsetof(MemoryResult, memory_node),
                            by_cpu ? "\t\tNuma node\n      CPU\t" : "\t\tNuma node\nNuma node\t", 8});
}

static void render_latency_matrix(const Terminal *terminal, const MemoryTest *test) {
    render_chain_buffer(terminal, test);
    say("Measuring idle latencies for random access (in ns)...\n");
    render_node_matrix(terminal, test, test->every_cpu);
}

static void render_bandwidth_matrix(const Terminal *terminal, const MemoryTest *test) {
    render_traffic_buffers(terminal, test);
    say("Measuring Memory Bandwidths between nodes within system\n");
    render_units(terminal);
    render_threads(terminal, test);
    render_traffic(terminal, test);
    render_node_matrix(terminal, test, false);
}

static void render_mixes(const Terminal *terminal, const MemoryTest *test) {
    const bool most = test->mode == TEST_MAX_BANDWIDTH;
    render_traffic_buffers(terminal, test);
    say("\nMeasuring %s Memory Bandwidths for the system\n", most ? "Maximum" : "Peak Injection");
    if (most) say("Multiple injection rates are tried to get the best bandwidth\n");
    render_units(terminal);
    render_threads(terminal, test);
    say("Using traffic with the following read-write ratios\n");
    FOR_EACH (const MemoryResult, result, test->results)
        say("%-17s:\t%.*f\n", result->name ?: "", most ? 2 : 1, megabytes_per_s(result));
}

/* With no thread to measure latency MLC prints 0.00, and scripts count on a number there. */
static void render_loaded(const Terminal *terminal, const MemoryTest *test) {
    render_traffic_buffers(terminal, test);
    say("\nMeasuring Loaded Latencies for the system\n");
    render_threads(terminal, test);
    render_traffic(terminal, test);
    say("Inject\tLatency\tBandwidth\nDelay\t(ns)\tMB/sec\n==========================\n");
    FOR_EACH (const MemoryResult, result, test->results)
        say(" %05d\t%6.2f\t%9.1f\n", (int)result->delay, fmax(result->ns.value, 0), megabytes_per_s(result));
}

static void render_remote(const Terminal *terminal, const MemoryTest *test, const char *name, const char *home) {
    g_autofree char *heading = g_strdup_printf("Remote Socket L2->L2 HITM latency (data address homed in %s socket)\n"
                                               "\t\t\tReader Numa Node\nWriter Numa Node",
                                               home);
    render_matrix(terminal, test,
                  &(Matrix){name, offsetof(MemoryResult, writer_node), offsetof(MemoryResult, node), heading, 13});
}

static void render_c2c(const Terminal *terminal, const MemoryTest *test) {
    say("Measuring cache-to-cache transfer latency (in ns)...\n");
    render_pages(terminal, test);
    FOR_EACH (const MemoryResult, result, test->results) {
        if (g_strcmp0(result->name, C2C_CLEAN) != 0 && g_strcmp0(result->name, C2C_MODIFIED) != 0) continue;
        say("%s Socket L2->L2 %-4s latency\t%.1f\n", result->node == result->writer_node ? "Local" : "Remote",
            result->name, result->ns.value);
        if (test->chosen_pair)
            say("Latency = %.1f base frequency clocks (%.1f ns)\n", result->clocks, result->ns.value);
    }
    render_remote(terminal, test, C2C_WRITER_HOMED, "writer");
    render_remote(terminal, test, C2C_READER_HOMED, "reader");
}

void render_mlc_test(const Terminal *terminal, const MemoryTest *test) {
    switch (test->mode) {
    case TEST_IDLE_LATENCY: render_idle(terminal, test); break;
    case TEST_LATENCY_MATRIX: render_latency_matrix(terminal, test); break;
    case TEST_BANDWIDTH_MATRIX: render_bandwidth_matrix(terminal, test); break;
    case TEST_LOADED_LATENCY: render_loaded(terminal, test); break;
    case TEST_C2C_LATENCY: render_c2c(terminal, test); break;
    default: render_mixes(terminal, test);
    }
}
