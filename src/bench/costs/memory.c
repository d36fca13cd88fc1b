/* The costs of the caches, the TLB and DRAM. Flushed lines stand in for the survey's large buffer. Each figure is the
 * best of a few short trials. */
#include "arch/lab_loops.h"
#include "arch/probes.h"
#include "bench/buffer.h"
#include "bench/chain.h"
#include "bench/costs/measure.h"
#include "bench/mixes.h"
#include "bench/stream.h"
#include "linux/clock.h"

#include <unistd.h>

#define LARGEST_BYTES (64 * MIB)
#define FLUSHED_BYTES MIB
#define NOTABLY_SLOWER 3.0
#define HARDLY_FASTER 0.75
#define MOSTLY_HUGE 0.9

enum {
    TRIALS = 3,
    SPARSE_STRIDE = 1024 + LINE_BYTES, /* too far for a prefetcher, and through all the sets */
    SPARSE_WINDOW = 512,
    SPARSE_LINKS = 2048,
    CURSORS = 32,
    FEWEST_PAGES = 256, /* more than any first level of a TLB holds, and fewer than any second */
    MOST_STREAMS = 64,
    STREAM_LINES = 64,
    NON_TEMPORAL_BYTES = 16,
};

typedef struct {
    Costs *costs;
    Geometry geometry;
    Buffer *buffer;
    double clock_hz;
} Bench;

static size_t page_stride(void) {
    return getpagesize() + LINE_BYTES;
}

static double ring_cycles(char *memory, size_t links, size_t stride) {
    Chain chain = chain_build(memory, (ChainShape){links * stride, stride, SIZE_MAX});
    g_autoptr(Trials) trials = trials_create();
    chain_warm(&chain, 0.01);
    chain_time(&chain, trials, 0.01, 2 * TRIALS * (double)links);
    return trials_timing(trials).best_cycles;
}

static void flush(const char *memory, size_t bytes, size_t stride) {
    for (size_t at = 0; at < bytes; at += stride) kernel_flush_line(memory + at);
}

/* Reads the bytes in order, as a plain loop would. Returns the seconds that it took. */
static double sweep(const char *memory, size_t bytes) {
    const Kernel kernel = kernel_find((KernelShape){MIN(kernel_widest_bytes(), 32), named_kernels[0].mix});
    const double start_s = now_s();
    kernel(&(Sweep){.from = {memory}, .rows = 1, .lines = (int64_t)(bytes / LINE_BYTES / BURST_LINES * BURST_LINES)});
    return now_s() - start_s;
}

static Chain sparse_chain(const Bench *bench, size_t bytes) {
    return chain_build(bench->buffer->bytes, (ChainShape){bytes, SPARSE_STRIDE, SPARSE_WINDOW});
}

static double seconds_for_a_link(Chain *chain, int cursors) {
    const double start_s = now_s(), links = MIN(chain->links, SPARSE_LINKS);
    const double followed = cursors > 1 ? chain_follow_several(chain, cursors, links / 2) : chain_follow(chain, links);
    return (now_s() - start_s) / followed;
}

static double flushed_link_s(const Bench *bench, int cursors) {
    double best_s = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        Chain chain = sparse_chain(bench, (size_t)SPARSE_LINKS * SPARSE_STRIDE);
        flush(bench->buffer->bytes, (size_t)SPARSE_LINKS * SPARSE_STRIDE, SPARSE_STRIDE);
        best_s = fmin(best_s, seconds_for_a_link(&chain, cursors));
    }
    return best_s;
}

static void measure_dram(const Bench *bench) {
    const double latency_s = flushed_link_s(bench, 1);
    double sweep_s = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        flush(bench->buffer->bytes, FLUSHED_BYTES, LINE_BYTES);
        sweep_s = fmin(sweep_s, sweep(bench->buffer->bytes, FLUSHED_BYTES));
    }
    costs_set_measured(bench->costs, "dram_ns", latency_s * 1e9);
    costs_set_measured(bench->costs, "miss_buffers", ceil(latency_s / flushed_link_s(bench, CURSORS)));
    costs_set_measured(bench->costs, "dram_bytes_per_ns", FLUSHED_BYTES / sweep_s * 1e-9);
}

/* The latency of the lines that a sweep over so many bytes read first. Another guest's burst can make it suspect. */
static double cycles_after_sweep(const Bench *bench, size_t bytes, double suspect_cycles, double *sweep_s) {
    Chain chain = sparse_chain(bench, bytes);
    double best_s = *sweep_s = INFINITY;
    sweep(bench->buffer->bytes, bytes);
    for (int trial = 0; trial < (best_s * bench->clock_hz > suspect_cycles ? 2 * TRIALS : TRIALS) - 1; trial++) {
        *sweep_s = fmin(*sweep_s, sweep(bench->buffer->bytes, bytes));
        best_s = fmin(best_s, seconds_for_a_link(&chain, 1));
    }
    return best_s * bench->clock_hz;
}

/* A guest is told of all the host's L3, of which it may get little. It ends where half of the loads miss. */
static void measure_l3(const Bench *bench) {
    Costs *costs = bench->costs;
    size_t bytes = 3 * (size_t)bench->geometry.l2_bytes;
    if (bytes > bench->buffer->size) return;
    double sweep_s;
    const double dram = costs->dram_ns * 1e-9 * bench->clock_hz;
    const double near = cycles_after_sweep(bench, bytes, dram / 2, &sweep_s), half = (near + dram) / 2;
    if (near > HARDLY_FASTER * dram) {
        costs_set_measured(costs, "l3_bytes", bench->geometry.l2_bytes);
        return;
    }
    if (near > 2 * costs->l2) costs_set_measured(costs, "l3", near); /* or else L2 kept many of the lines */
    costs_set_measured(costs, "l3_bytes_per_cycle", bytes / sweep_s / bench->clock_hz);
    for (size_t larger; (larger = MIN(bytes * 8 / 5, bench->buffer->size)) > bytes; bytes = larger)
        if (cycles_after_sweep(bench, larger, half, &sweep_s) > half) break;
    if (bytes < LARGEST_BYTES) costs_set_measured(costs, "l3_bytes", bytes);
}

/* The same number of lines, spread over pages and packed, meet the same caches: the rest is the TLB's doing. */
static double walk_cycles(const Bench *bench, const Buffer *spread, size_t pages) {
    return ring_cycles(spread->bytes, pages, page_stride()) - ring_cycles(bench->buffer->bytes, pages, LINE_BYTES);
}

/* A hypervisor may tell of a smaller TLB than there is. */
static size_t tlb_reach_bytes(const Geometry *geometry) {
    return (size_t)fmax(geometry->tlb_entries, USUAL_TLB_ENTRIES) * page_stride();
}

static void measure_tlb(const Bench *bench) {
    const size_t reach = tlb_reach_bytes(&bench->geometry);
    if (2 * reach > LARGEST_BYTES) return; /* with large base pages */
    g_autoptr(Buffer) small = buffer_create(MIN(3 * reach, LARGEST_BYTES), PAGES_SMALL, ANY_NODE, NULL);
    if (!small) return;
    size_t pages = small->size / page_stride();
    const double walk = walk_cycles(bench, small, pages);
    costs_set_measured(bench->costs, "page_walk", walk);
    costs_set_measured(bench->costs, "second_tlb", walk_cycles(bench, small, FEWEST_PAGES));
    if (bench->buffer->huge_share > MOSTLY_HUGE) {
        const double left = walk_cycles(bench, bench->buffer, MIN(pages, bench->buffer->size / page_stride()));
        costs_set_measured(bench->costs, "huge_page_walk", left > walk / NOTABLY_SLOWER ? fmin(left, walk) : 0);
    }
    for (pages /= 2; pages >= FEWEST_PAGES; pages = pages * 2 / 3)
        if (walk_cycles(bench, small, pages) < walk / 2) {
            costs_set_measured(bench->costs, "tlb_entries", pages);
            return;
        }
}

/* For each store, when so many lines are filled side by side. */
static double interleaved_cycles(const Bench *bench, size_t streams) {
    const size_t length = STREAM_LINES * LINE_BYTES * MOST_STREAMS / streams / LINE_BYTES * LINE_BYTES;
    double best_s = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start_s = now_s();
        for (size_t at = 0; at < length; at += NON_TEMPORAL_BYTES)
            loop_store_around(
                &(Packets){.out = bench->buffer->bytes + at, .stride = length + LINE_BYTES, .count = streams});
        best_s = fmin(best_s, now_s() - start_s);
    }
    return best_s * bench->clock_hz * NON_TEMPORAL_BYTES / (double)(length * streams);
}

static void measure_write_combining(const Bench *bench) {
    const double combined = interleaved_cycles(bench, 2), partial = interleaved_cycles(bench, MOST_STREAMS);
    size_t streams = MOST_STREAMS;
    while (partial > NOTABLY_SLOWER * combined && streams > 4 &&
           interleaved_cycles(bench, streams) > sqrt(combined * partial))
        streams = streams * 3 / 4;
    costs_set_measured(bench->costs, "write_buffers", streams);
    costs_set_measured(bench->costs, "partial_write", partial);
}

void measure_memory(Costs *costs, const Machine *machine) {
    const Geometry geometry = geometry_of(machine);
    const double bytes = fmax(geometry.l3_bytes, 2.0 * tlb_reach_bytes(&geometry));
    g_autoptr(Buffer) buffer = buffer_create(CLAMP(bytes, 8 * MIB, LARGEST_BYTES), PAGES_HUGE, ANY_NODE, NULL);
    if (!buffer) return;
    const Bench bench = {costs, geometry, buffer, probe_steady_clock_hz()};
    const double l2_bytes = fmin(fmin(4 * geometry.l1_bytes, geometry.l2_bytes / 2), buffer->size);
    costs_set_measured(costs, "load", ring_cycles(buffer->bytes, 4 * KIB / LINE_BYTES, LINE_BYTES));
    costs_set_measured(costs, "l2", ring_cycles(buffer->bytes, MAX(l2_bytes / LINE_BYTES, 1), LINE_BYTES));
    measure_dram(&bench);
    measure_l3(&bench);
    measure_tlb(&bench);
    measure_write_combining(&bench);
}
