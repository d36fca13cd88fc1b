#include "jobs/counter_check.h"

#include "bench/counter_trials.h"
#include "jobs/run.h"
#include "linux/signal_forwarding.h"
#include "machine/describe.h"

static double estimate_of(const Loop *loop, const char *metric) {
    if (g_str_equal(metric, "ipc")) return loop->instructions / loop->cycles;
    double events = 0;
    FOR_EACH (const Site, site, loop->sites) {
        if (site->branch && g_str_equal(metric, "branch_mpki"))
            events += site->per_iteration * site->branch->mispredicted;
        if (site->access && g_str_equal(metric, "l1d_mpki"))
            events += site->per_iteration * (site->access->first_touches + site->access->repeats);
    }
    return loop->instructions > 0 ? 1000 * events / loop->instructions : NAN;
}

/* A loop's figures come from samples and replays alone, even where there are counters. */
static Run *profile_loop(const char *name, GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    char option[] = "--" KNOWN_LOOP_OPTION, *words[] = {self, "check", option, (char *)name, NULL};
    int status;
    g_autoptr(Run) run =
        self ? run_job_command(words, &(RunOptions){.runs_again = true, .no_call_tree = true}, &status, error) : NULL;
    if (run && (status != 0 || !run->profile->loops->len)) return fail(error, "the main job found no loop"), NULL;
    return g_steal_pointer(&run);
}

static void add_estimates(Run *run, const char *name) {
    const GPtrArray *estimates = run->counter_check->estimates;
    bool wanted = false;
    FOR_EACH (const EstimateCheck, estimate, estimates) wanted |= g_str_equal(estimate->loop, name);
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) profiled = wanted && !signals_interrupted() ? profile_loop(name, &error) : NULL;
    if (error) texts_add(run->warnings, "There are no estimates for the loop \"%s\": %s.", name, error->message);
    FOR_EACH (EstimateCheck, estimate, estimates) {
        if (!g_str_equal(estimate->loop, name)) continue;
        estimate->source = g_str_equal(estimate->metric, "ipc") ? SOURCE_ESTIMATED : SOURCE_SIMULATED;
        if (profiled) estimate->estimated = estimate_of(profiled->profile->loops->pdata[0], estimate->metric);
    }
}

Run *counter_check_job(GError **error) {
    g_autoptr(Run) run = run_create("check");
    run->machine = machine_describe(0, DETAIL_FULL, NULL);
    CounterCheck *check = run->counter_check = schema_create(&counter_check_schema);
    if (!counter_trials_run(known_loops, run, error)) return NULL;
    /* Counts that are wrong say nothing about an estimate. */
    FOR_EACH (const CounterReading, reading, check->readings)
        if (reading->trust == TRUST_WRONG && reading->event) g_ptr_array_set_size(check->estimates, 0);
    for (const KnownLoop *loop = known_loops; loop->name; loop++) add_estimates(run, loop->name);
    return g_steal_pointer(&run);
}
