#include "count/regions.h"

#include "../../lib/shared_table.h"
#include "metrics/metrics.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct Regions {
    int table;
    const RegionEvent *events;
    size_t event_count;
};

/* The tallies of one region, from all threads and processes. */
typedef struct {
    Region *region;
    int depth;
    unsigned events; /* that every thread counted */
    double enabled_ns, running_ns, counts[TABLE_EVENTS];
} Sum;

/* Past the limit on file size, growing a memfd raises SIGXFSZ. */
static int create_table(const TableHeader *header) {
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) != 0 || size.rlim_cur < sizeof(SharedTable)) return -1;
    const int file = memfd_create(TABLE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) return -1;
    const bool ready = ftruncate(file, sizeof(SharedTable)) == 0 &&
                       write(file, header, sizeof *header) == sizeof *header &&
                       fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    const int table = ready ? fcntl(file, F_DUPFD_CLOEXEC, TABLE_FIRST_DESCRIPTOR) : -1;
    close(file);
    return table;
}

Regions *regions_open_counting(const RegionEvent *events, size_t count) {
    TableHeader header = {.event_count = MIN(count, TABLE_EVENTS)};
    for (size_t i = 0; i < header.event_count; i++) header.events[i] = (TableEvent){events[i].type, events[i].config};
    const Regions regions = {create_table(&header), events, header.event_count};
    return regions.table < 0 ? NULL : g_memdup2(&regions, sizeof regions);
}

Regions *regions_open(void) {
    static const RegionEvent usual[] = {{"cycles:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                                        {"instructions:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
                                        {"branch-misses:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
                                        {"cache-misses:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}};
    return regions_open_counting(usual, G_N_ELEMENTS(usual));
}

static Sum *sum_for(GHashTable *sums, const Sum *parent, const TableTally *tally) {
    g_autofree char *bytes = g_strndup(tally->name, sizeof tally->name), *name = g_utf8_make_valid(bytes, -1);
    g_autofree char *key = g_strdup_printf("%p %s", (void *)parent, name);
    Sum *sum = g_hash_table_lookup(sums, key);
    if (sum) return sum;
    sum = g_new(Sum, 1);
    *sum = (Sum){schema_append(parent->region->regions, &region_schema), parent->depth + 1, .events = ~0U};
    sum->region->name = g_steal_pointer(&name);
    sum->region->calls = 0;
    sum->region->read_in_user_space = true;
    g_hash_table_insert(sums, g_steal_pointer(&key), sum);
    return sum;
}

static void add_tally(Sum *sum, const TableTally *tally, double runs) {
    Region *region = sum->region;
    if (tally->begun > tally->ended) region->unfinished += (double)(tally->begun - tally->ended) / runs;
    if (!tally->ended) return;
    region->calls += tally->ended / runs;
    region->threads += 1 / runs;
    region->seconds += tally->total.ns * 1e-9 / runs;
    region->read_in_user_space &= tally->read_in_user_space != 0;
    sum->events &= tally->events;
    sum->enabled_ns += tally->total.enabled_ns;
    sum->running_ns += tally->total.running_ns;
    for (size_t i = 0; i < TABLE_EVENTS; i++) sum->counts[i] += tally->total.counts[i] / runs;
}

/* Cycles that stay at 0 come from a hypervisor that only pretends to have counters. */
static void add_counts(const Regions *regions, const Sum *sum) {
    Region *region = sum->region;
    const bool dead = regions->event_count && regions->events->type == PERF_TYPE_HARDWARE && !sum->counts[0];
    for (size_t i = 0; i < regions->event_count && sum->running_ns > 0 && !dead; i++) {
        if (!(sum->events >> i & 1)) continue;
        Count *count = schema_append(region->counts, &count_schema);
        count->name = g_strdup(regions->events[i].name);
        count->coverage = sum->running_ns < 0.999 * sum->enabled_ns ? sum->running_ns / sum->enabled_ns : 1;
        count->value = round(sum->counts[i] / count->coverage);
        count->source = count->coverage < 1 ? SOURCE_SCALED : SOURCE_COUNTED;
    }
    const MetricContext context = {.constants = CONSTANTS_UNKNOWN, .user_s = NAN, .kernel_s = NAN};
    if (region->counts->len) metrics_compute(&context, region->counts, region->metrics);
    region->read_in_user_space &= region->counts->len > 0;
}

/* A tally comes after its parent's. One with no name was claimed by a thread that then died. */
static void read_tallies(const Regions *regions, size_t count, Counting *counting) {
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree Sum **sum_of = g_new0(Sum *, count + 1);
    Sum root = {&(Region){.regions = counting->regions}};
    sum_of[0] = &root;
    for (size_t i = 0; i < count; i++) {
        TableTally tally;
        if (pread(regions->table, &tally, sizeof tally, offsetof(SharedTable, tallies[i])) != sizeof tally) break;
        const Sum *parent = tally.parent <= i ? sum_of[tally.parent] : NULL;
        if (!parent || parent->depth == TABLE_DEPTH || !*tally.name) continue;
        sum_of[i + 1] = sum_for(sums, parent, &tally);
        add_tally(sum_of[i + 1], &tally, fmax((double)counting->repeats * counting->passes, 1));
    }
    FOR_EACH_VALUE (const Sum, sum, sums) add_counts(regions, sum);
}

void regions_finish(Regions *regions, Run *run) {
    if (!regions) return;
    TableHeader header;
    if (pread(regions->table, &header, sizeof header, 0) == sizeof header &&
        (header.tallies_claimed || header.stray_ends)) {
        if (!run->counting) run->counting = schema_create(&counting_schema);
        run->counting->region_calls_lost = (int64_t)MIN(header.calls_without_room, INT64_MAX);
        run->counting->region_stray_ends = (int64_t)MIN(header.stray_ends, INT64_MAX);
        read_tallies(regions, MIN(header.tallies_claimed, TABLE_TALLIES), run->counting);
    }
    close(regions->table);
    g_free(regions);
}
