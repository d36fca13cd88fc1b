#include "bench/levels.h"

#include "base/units.h"

#define FLAT 1.2         /* latency rises by less along a plateau */
#define PLATEAU_SPAN 1.9 /* of sizes */
#define NEW_LEVEL 1.8    /* levels differ by more; the steps that the TLBs make, by less */
#define HELD_MISSES 0.33 /* a level holds a size at which fewer of the loads go further */
#define SMALLER 0.7      /* than advertised, beyond what the steps of the curve and the placing of pages explain */
#define LARGER 1.6

typedef struct {
    int first, last;
} Plateau;

/* Disturbance only adds time, and a smaller buffer is never slower than a larger. */
static double *envelope_of(const CurvePoint *points, int count) {
    double *ns = g_new(double, count);
    for (int i = count - 1; i >= 0; i--) ns[i] = fmin(points[i].timing.ns.low, i + 1 < count ? ns[i + 1] : INFINITY);
    return ns;
}

static int middle_of(Plateau plateau) {
    return (plateau.first + plateau.last) / 2;
}

/* For the first level only: the start of any other is helped by the level before. */
static int least_disturbed(const CurvePoint *points, Plateau plateau) {
    int best = plateau.first;
    for (int i = plateau.first; i <= plateau.last; i++)
        if (points[i].timing.ns.median < points[best].timing.ns.median) best = i;
    return best;
}

static void add_plateau(GArray *plateaus, Plateau plateau, const double *ns) {
    const Plateau *last = plateaus->len ? &g_array_index(plateaus, Plateau, plateaus->len - 1) : NULL;
    if (!last || ns[middle_of(plateau)] >= NEW_LEVEL * ns[middle_of(*last)]) g_array_append_val(plateaus, plateau);
}

static GArray *plateaus_of(const CurvePoint *points, const double *ns, int count, bool ends_in_dram) {
    GArray *plateaus = g_array_new(false, false, sizeof(Plateau));
    for (int first = 0, last; first < count; first++) {
        for (last = first; last + 1 < count && ns[last + 1] <= FLAT * ns[first];) last++;
        if (points[last].bytes < PLATEAU_SPAN * points[first].bytes) continue;
        add_plateau(plateaus, (Plateau){first, last}, ns);
        first = last;
    }
    if (!ends_in_dram) return plateaus;
    /* The caches help least at the largest size, so that alone stands for DRAM. */
    const Plateau end = {count - 1, count - 1};
    add_plateau(plateaus, end, ns);
    g_array_index(plateaus, Plateau, plateaus->len - 1) = end;
    return plateaus;
}

static int64_t advertised_bytes(const Machine *machine, guint level) {
    g_autofree char *name = g_strdup_printf(level == 1 ? "L%ud" : "L%u", level);
    const Cache *cache = machine_cache(machine, name);
    return cache ? cache->bytes : UNKNOWN;
}

/* A cache that showed no plateau must not lend its name to the next. */
static guint number_of_level(const Machine *machine, guint least, int64_t first_bytes) {
    while (advertised_bytes(machine, least) > 0 && advertised_bytes(machine, least) < first_bytes) least++;
    return least;
}

void levels_find(const CurvePoint *points, int count, bool ends_in_dram, const Machine *machine, GPtrArray *levels) {
    g_autofree double *ns = envelope_of(points, count);
    g_autoptr(GArray) found = plateaus_of(points, ns, count, ends_in_dram);
    const Plateau *plateaus = (const Plateau *)found->data;
    for (guint i = 0, number = 0; i < found->len; i++) {
        number = number_of_level(machine, number + 1, points[plateaus[i].first].bytes);
        const bool is_last = i + 1 == found->len, is_dram = is_last && ends_in_dram;
        const int middle = i ? middle_of(plateaus[i]) : least_disturbed(points, plateaus[i]);
        MemoryLevel *level = schema_append(levels, &memory_level_schema);
        level->name = is_dram ? g_strdup("DRAM") : g_strdup_printf("L%u", number);
        level->ns = measured_cost(points[middle].timing.ns, SOURCE_COUNTED);
        level->cycles = timing_cycles(&points[middle].timing);
        if (!is_dram) level->advertised_bytes = advertised_bytes(machine, number);
        if (is_last) break;
        /* Where the next level showed no plateau, its latency is known only to be a new level's. */
        const bool skips = number_of_level(machine, number + 1, points[plateaus[i + 1].first].bytes) > number + 1;
        const double limit =
            skips ? NEW_LEVEL * ns[middle] : ns[middle] + HELD_MISSES * (ns[middle_of(plateaus[i + 1])] - ns[middle]);
        int held = plateaus[i].last;
        while (ns[held + 1] <= limit) held++;
        level->bytes = points[held].bytes;
        level->exceeded_bytes = points[held + 1].bytes;
    }
}

static void describe_size(GString *text, const MemoryLevel *level, const Machine *machine) {
    if (level->bytes <= 0 || level->advertised_bytes <= 0) return;
    const double share = (double)level->bytes / level->advertised_bytes;
    if (share >= SMALLER && share <= LARGER) return;
    const char *reason = !machine->hypervisor ? (share < 1 ? ": other work may be using it" : "")
                         : share < 1          ? ": in a VM, other guests may be using it"
                                              : ": a hypervisor need not report the real size";
    g_string_append_printf(text, "%s holds about %s here, and not the %s advertised%s. ", level->name,
                           format_bytes(level->bytes).text, format_bytes(level->advertised_bytes).text, reason);
}

char *levels_discrepancies(const GPtrArray *levels, const Machine *machine) {
    GString *text = g_string_new(NULL);
    guint next = 1;
    FOR_EACH (const MemoryLevel, level, levels) {
        const guint number = level->name[0] == 'L' ? (guint)g_ascii_digit_value(level->name[1]) : G_MAXUINT;
        for (; next < number && advertised_bytes(machine, next) > 0; next++)
            g_string_append_printf(text, "The %s of L%u that is advertised shows no plateau. ",
                                   format_bytes(advertised_bytes(machine, next)).text, next);
        next++;
        describe_size(text, level, machine);
    }
    g_strchomp(text->str);
    return g_string_free(text, text->len == 0);
}
