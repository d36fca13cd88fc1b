#include "render/mem.h"

#include "base/units.h"
#include "render/chart.h"
#include "render/findings.h"
#include "render/table.h"

#include <stdio.h>

static Formatted figure(double value) {
    Formatted text;
    snprintf(text.text, sizeof text.text, "%.*f", value < 9.995 ? 2 : value < 99.95, value);
    return text;
}

/* "12.5 (12.1-14.0)" */
static Formatted with_spread(const Measured *measured, double scale) {
    Formatted text = {"-"};
    if (!isnan(measured->value))
        snprintf(text.text, sizeof text.text, "%.11s (%.11s-%.11s)", figure(measured->value * scale).text,
                 figure(measured->low * scale).text, figure(measured->high * scale).text);
    return text;
}

static void render_heading(const Terminal *terminal, const char *heading) {
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_print(terminal, STYLE_BOLD, "%s\n", heading);
}

static void render_verdict(const Terminal *terminal, const Run *run) {
    const Calibration *calibration = run->calibration;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const MemoryLevel, level, calibration->levels) {
        const char *joint = !level_index                                 ? "A load takes "
                            : level_index + 1 < calibration->levels->len ? ", "
                                                                         : " and ";
        g_string_append_printf(text, "%s%s ns from %s", joint, figure(level->ns.value).text, level->name);
    }
    if (!text->len) g_string_append(text, "No level of the caches stands out");
    const Bandwidth *one = calibration_bandwidth(calibration, "load", "DRAM", false);
    const Bandwidth *all = calibration_bandwidth(calibration, "load", "DRAM", true);
    if (one)
        g_string_append_printf(text, ". One thread reads %s GB/s from DRAM", figure(one->bytes_per_s.value / 1e9).text);
    if (one && all)
        g_string_append_printf(text, ", and all %d read %s", (int)all->threads,
                               figure(all->bytes_per_s.value / 1e9).text);
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s.", text->str);
}

static const Chart *chart_named(const Run *run, const char *name) {
    FOR_EACH (const Chart, chart, run->charts)
        if (g_str_equal(chart->name, name)) return chart;
    return NULL;
}

static void render_chart_named(const Terminal *terminal, const Run *run, const char *name) {
    const Chart *chart = chart_named(run, name);
    if (!chart) return;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    render_chart(terminal, chart);
}

static void render_levels(const Terminal *terminal, const Calibration *calibration) {
    Table *table = table_create("Level|>Holds|>Advertised|>Latency, ns|>Core cycles");
    FOR_EACH (const MemoryLevel, level, calibration->levels) {
        table_cell(table, STYLE_PLAIN, "%s", level->name);
        if (level->bytes > 0)
            table_cell(table, STYLE_PLAIN, "%s (under %s)", format_bytes(level->bytes).text,
                       format_bytes(level->exceeded_bytes).text);
        else
            table_cell(table, STYLE_PLAIN, "-");
        table_cell(table, STYLE_PLAIN, "%s",
                   level->advertised_bytes > 0 ? format_bytes(level->advertised_bytes).text : "-");
        table_cell(table, STYLE_PLAIN, "%s", with_spread(&level->ns, 1).text);
        table_cell(table, STYLE_PLAIN, "%s", with_spread(&level->cycles, 1).text);
    }
    terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(table, terminal, 2);
}

static void render_level_bandwidths(const Terminal *terminal, const Run *run, bool all_threads) {
    const Calibration *calibration = run->calibration;
    const Chart *chart = chart_named(run, all_threads ? "bandwidth_all_threads" : "bandwidth_one_thread");
    if (chart && terminal_draw(terminal, PICTURE_CHART, chart)) return;
    static const char *const kernels[] = {"load", "store", "copy", "triad"};
    Table *table = table_create("|>Load|>Store|>Copy|>Triad");
    int64_t threads = 0;
    const Bandwidth *missing = NULL;
    FOR_EACH (const Bandwidth, bandwidth, calibration->bandwidths) {
        if ((bandwidth->threads > 1) != all_threads || !g_str_equal(bandwidth->kernel, kernels[0])) continue;
        threads = bandwidth->threads;
        if (bandwidth->bytes_per_s.reason) missing = bandwidth;
        table_cell(table, STYLE_PLAIN, "%s", bandwidth->level ?: "");
        for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
            const Bandwidth *cell = calibration_bandwidth(calibration, kernels[i], bandwidth->level, all_threads);
            table_cell(table, STYLE_PLAIN, "%s", cell ? with_spread(&cell->bytes_per_s, 1e-9).text : "-");
        }
    }
    g_autofree char *heading = all_threads ? g_strdup_printf("Bandwidth of all %d threads, GB/s", (int)threads)
                                           : g_strdup("Bandwidth of one thread, GB/s");
    if (threads) render_heading(terminal, heading);
    table_finish(table, terminal, 2);
    if (missing)
        terminal_paragraph(terminal, STYLE_DIM, 2, "%s: %s.", missing->level ?: "", missing->bytes_per_s.reason);
}

static void render_port_share(const Terminal *terminal, const Calibration *calibration) {
    const Bandwidth *l1 = calibration_bandwidth(calibration, "load", "L1", false);
    const double limit = calibration->load_port_bytes_per_cycle;
    if (!l1) return;
    const Measured *rate = &l1->bytes_per_cycle;
    g_autofree char *share = limit > 0
                                 ? g_strdup_printf(": %.0f%% of the %.0f that its load ports allow, and %.0f%% at best",
                                                   100 * rate->value / limit, limit, 100 * rate->best / limit)
                                 : g_strdup("; the limit of this core's load ports is not known");
    terminal_paragraph(terminal, STYLE_PLAIN, 2, "From L1 it reads %s bytes a cycle%s.", with_spread(rate, 1).text,
                       share);
}

static void render_kernels(const Terminal *terminal, const GPtrArray *bandwidths) {
    Table *table = table_create("Kernel|>Threads|>Size|>GB/s|>Best|>Bytes a cycle|Fastest form");
    FOR_EACH (const Bandwidth, bandwidth, bandwidths) {
        if (isnan(bandwidth->bytes_per_s.value)) continue;
        table_cell(table, STYLE_PLAIN, "%s", bandwidth->kernel);
        table_cell(table, STYLE_PLAIN, "%d", (int)bandwidth->threads);
        table_cell(table, STYLE_PLAIN, "%s", format_bytes(bandwidth->bytes).text);
        table_cell(table, STYLE_PLAIN, "%s", with_spread(&bandwidth->bytes_per_s, 1e-9).text);
        table_cell(table, STYLE_PLAIN, "%s", figure(bandwidth->bytes_per_s.best / 1e9).text);
        table_cell(table, STYLE_PLAIN, "%s", figure(bandwidth->bytes_per_cycle.value).text);
        table_cell(table, STYLE_PLAIN, "%s", bandwidth->method ?: "");
    }
    table_finish(table, terminal, 2);
}

static void add_figure(Table *table, const char *label, const Measured *measured, const char *unit) {
    table_cell(table, STYLE_PLAIN, "%s", label);
    if (isnan(measured->value))
        table_cell(table, STYLE_DIM, "not measured: %s", measured->reason ?: "no reason was saved");
    else
        table_cell(table, STYLE_PLAIN, "%s %s", with_spread(measured, 1).text, unit);
}

static void render_other_limits(const Terminal *terminal, const Calibration *calibration) {
    g_autofree char *walk = g_strdup_printf("ns, or %s cycles", with_spread(&calibration->tlb_miss_cycles, 1).text);
    Table *table = table_create("|");
    add_figure(table, "Core-to-core latency", &calibration->transfer_ns, "ns for a modified line");
    add_figure(table, "Cost of a TLB miss", &calibration->tlb_miss_ns, walk);
    add_figure(table, "Memory-level parallelism", &calibration->parallelism, "misses to DRAM at once, from one core");
    render_heading(terminal, "Other limits");
    table_finish(table, terminal, 2);
}

static void render_method(const Terminal *terminal, const char *cpus, const char *pages) {
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0,
                       "Timed on CPUs %s, in %s. Each figure is the median of many trials, with the 10th to 90th "
                       "percentiles. Cycles are estimated from a chain of instructions timed beside each trial.",
                       cpus ?: "?", pages ?: "?");
}

static void render_survey(const Terminal *terminal, const Run *run) {
    const Calibration *calibration = run->calibration;
    render_verdict(terminal, run);
    render_chart_named(terminal, run, "latency_by_size");
    render_levels(terminal, calibration);
    render_level_bandwidths(terminal, run, false);
    render_port_share(terminal, calibration);
    render_level_bandwidths(terminal, run, true);
    if (terminal->verbose) {
        render_heading(terminal, "Kernels");
        render_kernels(terminal, calibration->bandwidths);
    }
    render_chart_named(terminal, run, "loaded_latency");
    if (terminal->verbose || (run->machine && run->machine->cores > 2))
        render_chart_named(terminal, run, "core_to_core");
    render_other_limits(terminal, calibration);
    if (terminal->verbose) render_chart_named(terminal, run, "tlb");
    if (terminal->verbose) render_chart_named(terminal, run, "parallelism");
    render_method(terminal, calibration->cpus, calibration->pages);
    render_warnings(terminal, run);
}

static void render_kernel_test(const Terminal *terminal, const MemoryTest *test) {
    terminal_print(terminal, STYLE_BOLD, "Bandwidth of all threads together; sizes and cycles are for each\n");
    render_kernels(terminal, test->bandwidths);
    render_method(terminal, test->cpus, test->pages);
}

/* It has no version number, which scripts that look for decimals would take for figures. */
static void render_mlc_banner(const Terminal *terminal, const Run *run) {
    terminal_print(terminal, STYLE_PLAIN,
                   "cpuwhy mem, in the format of Intel(R) Memory Latency Checker\nCommand line parameters:");
    FOR_EACH (const char, word, run->command) terminal_print(terminal, STYLE_PLAIN, " %s", word);
    terminal_print(terminal, STYLE_PLAIN, "\n");
}

void render_mem(const Terminal *terminal, const Run *run) {
    if (run->calibration) render_survey(terminal, run);
    FOR_EACH (const MemoryTest, test, run->memory_tests) {
        if (test_index == 0 && test->mode != TEST_KERNEL) render_mlc_banner(terminal, run);
        if (test_index > 0 || test->mode != TEST_KERNEL) terminal_print(terminal, STYLE_PLAIN, "\n");
        (test->mode == TEST_KERNEL ? render_kernel_test : render_mlc_test)(terminal, test);
    }
}
