/* Two threads on two cores, each adding to a counter. Only the distance between the counters changes. */
#include "arch/lab_loops.h"
#include "bench/buffer.h"
#include "bench/lab/protocol.h"
#include "bench/lab/reasoning.h"

#define ATOMIC "atomic"
#define PLAIN "plain"

enum { BURST = 64 };

/* Some CPUs fetch lines in pairs, and some have lines of 128 bytes, so "none" keeps well away. */
enum { NONE, FALSE_SHARING, TRUE_SHARING, KINDS };
static const struct {
    const char *name;
    size_t distance;
} kinds[KINDS] = {{"no sharing", 1024}, {"false sharing", sizeof(uint64_t)}, {"true sharing", 0}};

typedef struct {
    Team *team;
    TeamWork work;
    char *line;
    size_t distance;
    uint64_t additions[2];
} Setup;

/* Left to the compiler, which on Arm picks the kind of atomic at run time. */
HOT_LOOP static void add_atomically(const Member *member, void *context) {
    Setup *setup = context;
    uint64_t *counter = (uint64_t *)(setup->line + member->index * setup->distance), additions = 0;
    for (; !member_must_stop(member); additions += BURST)
        for (int i = 0; i < BURST; i++) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    setup->additions[member->index] = additions;
}

/* A load and a store, which lose updates when the counter is shared. Only their cost matters here. */
HOT_LOOP static void add_plainly(const Member *member, void *context) {
    Setup *setup = context;
    uint64_t *counter = (uint64_t *)(setup->line + member->index * setup->distance), additions = 0;
    for (; !member_must_stop(member); additions += BURST) loop_forward_whole(counter, BURST / CHAIN_UNROLL);
    setup->additions[member->index] = additions;
}

static Effort contest(void *context, double seconds) {
    Setup *setup = context;
    const double taken = team_run_for(setup->team, seconds, setup->work, setup);
    return (Effort){setup->additions[0] + setup->additions[1], 2 * taken};
}

static char *condition_name(const char *addition, int kind) {
    return g_strdup_printf("%s, %s", addition, kinds[kind].name);
}

static bool measure(Lab *lab, GError **error) {
    g_autoptr(Cpus) cores = team_one_per_core(lab->cpus);
    const Cpus *choice = cpus_count(cores) > 1 ? cores : lab->cpus;
    const int first = cpus_first(choice), pair[] = {first, cpus_next(choice, first)};
    g_autoptr(Team) team = team_create(pair, 2, error);
    g_autoptr(Buffer) buffer = team ? buffer_create(SMALL_PAGE_BYTES, PAGES_SMALL, ANY_NODE, error) : NULL;
    if (!buffer) return false;
    lab->experiment->cpus = g_strdup_printf("%d,%d", pair[0], pair[1]);
    for (int i = 0; i < 2 * KINDS; i++) {
        g_autofree char *name = condition_name(i < KINDS ? ATOMIC : PLAIN, i % KINDS);
        const Setup setup = {team, i < KINDS ? add_atomically : add_plainly, buffer->bytes, kinds[i % KINDS].distance};
        lab_add_contest(lab, name, NAN, contest, &setup, sizeof setup);
    }
    return lab_measure(lab, error);
}

static void say_addition(GString *text, const Experiment *experiment, const char *addition) {
    Quantity ns[KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        g_autofree char *name = condition_name(addition, kind);
        ns[kind] = ns_of(experiment, name, NAN);
    }
    g_string_append_printf(text, "With %s additions, false sharing ", addition);
    say_contrast(text, ns[FALSE_SHARING], ns[NONE], "none");
    g_string_append(text, ", and true sharing ");
    say_contrast(text, ns[TRUE_SHARING], ns[NONE], "none");
    g_string_append(text, ".\n");
}

static void conclude(const Experiment *experiment, Run *run) {
    Chart *chart =
        lab_chart(experiment, run, CHART_BARS, "sharing", "Counters in two lines, in one line, and in one word");
    chart_add_bars(chart, experiment);
    GString *text = g_string_new(NULL);
    say_addition(text, experiment, ATOMIC);
    say_addition(text, experiment, PLAIN);
    chart_conclude(chart, text);
}

const Protocol sharing_protocol = {
    .name = "sharing",
    .summary = "two threads that write one line: false sharing, true sharing and none",
    .unit = "addition",
    .events = "L1-dcache-load-misses",
    .obstacle = lacks_two_cores,
    .measure = measure,
    .conclude = conclude,
};
