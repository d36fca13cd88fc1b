#include "count/generic_events.h"

#include <string.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct {
    const char *name, *other_name;
    uint32_t type;
    uint64_t config;
    const char *meaning;
    EventTimer timer;
} named[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock ticks while running."},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions that completed."},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Ticks at the nominal clock while running."},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Ticks of the bus or crystal clock."},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches, calls and returns."},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches."},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "Accesses to the last level on Intel, L2 on AMD, L1d on Arm."},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses of the last level on Intel, L2 on AMD, L1d on Arm."},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles with nothing fetched."},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles with nothing accepted."},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time on a CPU."},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "The same, by each CPU's own timer."},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a thread left its CPU."},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Times that a thread moved to another CPU."},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches to a thread of another cgroup."},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Accesses that needed the kernel to map a page."},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory."},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage."},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel fixed up."},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated."},
    {"dummy", NULL, SOFTWARE(DUMMY), "Counts nothing."},
    {"duration_time", NULL, SOFTWARE(DUMMY), "Elapsed time.", TIMER_ELAPSED},
    {"user_time", NULL, SOFTWARE(DUMMY), "The command's CPU time in user space.", TIMER_USER},
    {"system_time", NULL, SOFTWARE(DUMMY), "The command's CPU time in the kernel.", TIMER_KERNEL},
};

/* In the order of the kernel's numbers, each with the other spellings that perf takes. */
enum { SPELLINGS = 4 };
static const char *const caches[][SPELLINGS] = {{"L1-dcache", "l1d", "l1-d", "L1-data"},
                                                {"L1-icache", "l1i", "l1-i", "L1-instruction"},
                                                {"LLC"},
                                                {"dTLB", "d-tlb", "Data-TLB"},
                                                {"iTLB", "i-tlb", "Instruction-TLB"},
                                                {"branch", "bpu", "btb"},
                                                {"node"}};
static const char *const operations[][SPELLINGS] = {
    {"loads", "load", "read"}, {"stores", "store", "write"}, {"prefetches", "prefetch"}};
static const char *const results[][SPELLINGS] = {{"refs", "access", "ops"}, {"misses", "miss"}};

/* Steps over a word from the table and the hyphen after it, and returns its row; or -1. */
static int take_word(const char **text, const char *const (*table)[SPELLINGS], size_t rows) {
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < SPELLINGS && table[row][i]; i++) {
            const size_t length = strlen(table[row][i]);
            if (g_ascii_strncasecmp(*text, table[row][i], length) != 0 || !strchr("-", (*text)[length])) continue;
            *text += length + ((*text)[length] == '-');
            return (int)row;
        }
    return -1;
}

static bool encode_cache_event(const char *name, Event *event) {
    const int cache = take_word(&name, caches, G_N_ELEMENTS(caches));
    const int operation = take_word(&name, operations, G_N_ELEMENTS(operations));
    const int result = take_word(&name, results, G_N_ELEMENTS(results));
    if (cache < 0 || (operation < 0 && result < 0) || *name) return false;
    event->attr.type = PERF_TYPE_HW_CACHE;
    event->attr.config = cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
    return true;
}

static bool encode_raw_event(const char *name, Event *event) {
    guint64 config;
    if (*name != 'r' ||
        !g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0, G_MAXUINT64, &config, NULL))
        return false;
    event->attr.type = PERF_TYPE_RAW;
    event->attr.config = config;
    return true;
}

bool generic_event_encode(const char *name, Event *event) {
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (g_ascii_strcasecmp(name, named[i].name) != 0 &&
            g_ascii_strcasecmp(name, named[i].other_name ?: named[i].name) != 0)
            continue;
        event->attr.type = named[i].type;
        event->attr.config = named[i].config;
        event->timer = named[i].timer;
        const bool clock = g_str_has_suffix(named[i].name, "-clock");
        event->unit = g_strdup(clock ? "msec" : event->timer ? "ns" : NULL);
        event->scale = clock ? 1e-6 : 1;
        return true;
    }
    return encode_cache_event(name, event) || encode_raw_event(name, event);
}

Countable *countable_add(GPtrArray *countables, const char *name, const char *kind, const char *meaning) {
    Countable *countable = schema_append(countables, &countable_schema);
    countable->name = g_strdup(name);
    countable->kind = g_strdup(kind);
    countable->meaning = g_strdup(meaning);
    return countable;
}

void generic_events_list(GPtrArray *countables) {
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        countable_add(countables, named[i].name, named[i].type == PERF_TYPE_HARDWARE ? "hardware" : "software",
                      named[i].meaning);
    for (size_t cache = 0; cache < G_N_ELEMENTS(caches); cache++)
        for (size_t operation = 0; operation < G_N_ELEMENTS(operations); operation++) {
            const bool fetches = cache == PERF_COUNT_HW_CACHE_L1I || cache == PERF_COUNT_HW_CACHE_ITLB ||
                                 cache == PERF_COUNT_HW_CACHE_BPU;
            if (fetches && operation != PERF_COUNT_HW_CACHE_OP_READ) continue;
            g_autofree char *accesses = g_strjoin("-", caches[cache][0], operations[operation][0], NULL);
            g_autofree char *misses = g_strjoin("-", caches[cache][0], operations[operation][1], "misses", NULL);
            countable_add(countables, accesses, "cache", NULL);
            countable_add(countables, misses, "cache", NULL);
        }
}
