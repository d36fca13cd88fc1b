#include "replay/data_placement.h"

#include "linux/clock.h"
#include "linux/memory.h"
#include "linux/sysroot.h"

#define DESCRIPTION_LASTS_S 0.25

enum { MANY_PAGES = 64, NODE_LOOKUPS = 16 };

/* Reading smaps walks the program's page tables under a lock that its mmap calls need, so it is done sparingly. */
static const char *smaps_of(DataPlacement *placement, const Thread *thread) {
    const double start_s = now_s();
    if (placement->image == thread->process->image && start_s < placement->stale_at_s) return placement->smaps;
    g_free(placement->smaps);
    placement->smaps = sysroot_read("/proc/%d/smaps", thread->tid);
    placement->image = thread->process->image;
    placement->stale_at_s = start_s + DESCRIPTION_LASTS_S + 200 * (now_s() - start_s);
    return placement->smaps;
}

static void describe(const Trace *trace, const Thread *thread, DataPlacement *placement, AccessTally *tally) {
    tally->described_s = trace->time_s;
    tally->data = process_describe_data(thread->process, tally->low, false) ?: tally->data;
    const bool many_pages = tally->pages.most_in_replay >= MANY_PAGES || tally->high - tally->low > 4 * MIB;
    tally->huge_share =
        many_pages ? memory_huge_share(smaps_of(placement, thread), tally->low / 2 + tally->high / 2) : NAN;
}

static void look_up_nodes(const Trace *trace, const Thread *thread) {
    const int home = memory_node_of_cpu(thread->cpu);
    for (int i = 0, found = 0; home >= 0 && i < 64 * NODE_LOOKUPS && found < NODE_LOOKUPS; i++) {
        const TraceStep *step = &trace->steps[g_random_int_range(trace->warm, trace->count)];
        AccessTally *tally = step->stats->access;
        if (!tally || !tally->first_touches) continue;
        const int node = memory_node_of_page(thread->tid, step->addresses[0]);
        tally->pages_placed += node >= 0;
        tally->pages_remote += node >= 0 && node != home;
        found++;
    }
}

void find_placement(const Trace *trace, const Thread *thread, DataPlacement *placement) {
    for (const TraceStep *step = trace->steps + trace->warm; step < trace->steps + trace->count; step++) {
        AccessTally *tally = step->stats->access;
        const bool notable = tally && tally->first_touches + tally->repeats + tally->failed_forwards +
                                          tally->line_splits + tally->page_splits;
        if (notable && trace->time_s - tally->described_s > DESCRIPTION_LASTS_S)
            describe(trace, thread, placement, tally);
    }
    if (placement->several_nodes) look_up_nodes(trace, thread);
}

void placement_deinit(DataPlacement *placement) {
    g_free(placement->smaps);
}
