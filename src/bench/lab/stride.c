/* Copies the first 8 bytes of each of 512 packets, at every distance between packets from 8 to 4,096 bytes. */
#include "bench/lab/stride.h"

#include "arch/lab_loops.h"
#include "bench/buffer.h"
#include "bench/lab/reasoning.h"
#include "model/costs.h"

#include <unistd.h>

/* Room for one buffer, in whole pages of any size up to 64 KiB. Each batch starts further on, in other physical pages:
 * the outer caches choose a set by those. */
#define BATCH_SHIFT_BYTES (192 * KIB)
#define SPAN_BYTES (PACKETS * (LONGEST_STRIDE + 2 * LINE_BYTES) + BATCHES * BATCH_SHIFT_BYTES)

typedef struct {
    void (*loop)(const Packets *packets, uint64_t passes);
    Packets packets;
} Setup;

static double run_passes(void *context, int batch, uint64_t passes) {
    const Setup *setup = context;
    Packets packets = setup->packets;
    packets.in += batch * BATCH_SHIFT_BYTES;
    packets.out += batch * BATCH_SHIFT_BYTES;
    setup->loop(&packets, passes);
    return (double)passes * packets.count;
}

static Condition *add(Lab *lab, const char *name, size_t stride, Setup setup) {
    return lab_add_loop(lab, name, stride, run_passes, &setup, sizeof setup);
}

static void add_stride(Lab *lab, size_t stride, const Buffer *small, const Buffer *huge) {
    const char *in = small->bytes;
    char *out = small->bytes + SPAN_BYTES;
    const Packets plain = {in, out, stride, PACKETS};
    add(lab, STRIDE_COPY, stride, (Setup){loop_copy, plain})->featured = true;
    add(lab, STRIDE_LOADS, stride, (Setup){loop_load, plain});
    add(lab, STRIDE_STORES, stride, (Setup){loop_store, plain});
    if (stride > sizeof(uint64_t))
        add(lab, STRIDE_SHIFTED, stride, (Setup){loop_copy, {in, out + MIN(stride, LINE_BYTES) / 2, stride, PACKETS}});
    if (stride > LINE_BYTES)
        add(lab, STRIDE_PADDED, stride, (Setup){loop_copy, {in, out, stride + LINE_BYTES, PACKETS}});
    if (huge)
        add(lab, STRIDE_HUGE, stride, (Setup){loop_copy, {huge->bytes, huge->bytes + SPAN_BYTES, stride, PACKETS}});
    add(lab, STRIDE_FEWER, stride, (Setup){loop_copy, {in, out, stride, FEW_PACKETS}});
}

/* How many of `places` places, each `bytes` long and used in rotation, the packets of one buffer start in. */
static double places_used(int64_t stride, int64_t packets, int64_t bytes, int64_t places) {
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (int64_t i = 0; i < packets; i++) g_hash_table_add(used, GSIZE_TO_POINTER(i * stride / bytes % places));
    return g_hash_table_size(used);
}

static void add_exact(Condition *condition, const char *name, double value) {
    quantity_add(condition->figures, name, value, value, value, SOURCE_COUNTED);
}

void stride_add_footprint(Condition *condition, const Machine *machine, int64_t stride, int64_t packets,
                          int64_t page_bytes) {
    const Cache *l1 = machine_cache(machine, "L1d");
    const int64_t line = l1 && l1->line_bytes > 0 ? l1->line_bytes : LINE_BYTES;
    const int64_t sets = l1 && l1->ways > 0 ? l1->bytes / l1->ways / line : UNKNOWN;
    add_exact(condition, "lines", 2 * places_used(stride, packets, line, INT64_MAX));
    add_exact(condition, "sets", sets > 0 ? places_used(stride, packets, line, sets) : NAN);
    add_exact(condition, "pages", 2 * places_used(stride, packets, page_bytes, INT64_MAX));
}

static void add_footprints(const Lab *lab) {
    FOR_EACH (Condition, condition, lab->experiment->conditions) {
        const bool padded = g_str_equal(condition->name, STRIDE_PADDED),
                   few = g_str_equal(condition->name, STRIDE_FEWER);
        if (padded || few || condition->featured)
            stride_add_footprint(condition, lab->machine, (int64_t)condition->x + (padded ? LINE_BYTES : 0),
                                 few ? FEW_PACKETS : PACKETS, getpagesize());
    }
}

static bool measure(Lab *lab, GError **error) {
    g_autoptr(Buffer) small = buffer_create(2 * SPAN_BYTES, PAGES_SMALL, ANY_NODE, error);
    g_autoptr(Buffer) huge = small ? buffer_create(2 * SPAN_BYTES, PAGES_HUGE, ANY_NODE, error) : NULL;
    if (!huge) return false;
    const bool granted = huge->huge_share > 0.99;
    if (!granted)
        texts_add(lab->warnings, "The kernel gave too few huge pages, so the control for the TLB is missing.");
    for (size_t stride = SHORTEST_STRIDE; stride <= LONGEST_STRIDE; stride *= 2)
        add_stride(lab, stride, small, granted ? huge : NULL);
    if (!lab_measure(lab, error)) return false;
    add_footprints(lab);
    return true;
}

static void chart_controls(const Experiment *experiment, Run *run) {
    static const struct {
        const char *name, *label;
    } columns[] = {{STRIDE_COPY, "copy"},       {STRIDE_LOADS, "loads"},   {STRIDE_STORES, "stores"},
                   {STRIDE_SHIFTED, "shifted"}, {STRIDE_PADDED, "padded"}, {STRIDE_HUGE, "huge pages"},
                   {STRIDE_FEWER, "64 packets"}};
    Chart *chart = lab_chart(experiment, run, CHART_HEAT, "stride-controls", "The copy and its controls, by stride");
    g_clear_pointer(&chart->x.name, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) texts_add(chart->labels, "%s", columns[i].label);
    for (int stride = SHORTEST_STRIDE; stride <= LONGEST_STRIDE; stride *= 2) {
        Series *row = chart_add_series(chart, format_count(stride).text);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            series_add_quantity(row, NAN, ns_of(experiment, columns[i].name, stride));
    }
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *curve = lab_chart(experiment, run, CHART_LINES, "stride", "Copying 8 bytes from each of 512 packets");
    curve->x.unit = g_strdup("bytes");
    curve->y.logarithmic = true;
    chart_add_conditions(curve, experiment, STRIDE_COPY, "ns");
    chart_add_conditions(curve, experiment, STRIDE_PADDED, "ns");
    chart_add_conditions(curve, experiment, STRIDE_FEWER, "ns");
    chart_conclude(curve, stride_explain(experiment, run->machine));
    chart_controls(experiment, run);
}

const Protocol stride_protocol = {
    .name = "stride",
    .summary = "what the distance between packets costs a copy, and why",
    .unit = "copy",
    .varies = "stride",
    .events = "L1-dcache-load-misses,dTLB-load-misses",
    .measure = measure,
    .conclude = conclude,
};
