#include "jobs/lab.h"

#include "bench/lab/entry.h"
#include "bench/lab/protocol.h"
#include "diagnose/machine/settings.h"
#include "jobs/surroundings.h"
#include "machine/describe.h"

/* Left to itself it keeps to the fastest kind of core, so that the conditions are comparable. */
static Cpus *cpus_to_use(const LabRequest *request, const Machine *machine, GError **error) {
    if (!request->cpus) {
        Cpus *usable = team_usable_cpus();
        g_autoptr(Cpus) fastest = cpus_of_fastest_kind(machine);
        cpus_prefer(usable, fastest);
        return usable;
    }
    g_autoptr(Cpus) online = cpus_online();
    g_autoptr(Cpus) chosen = cpus_parse(request->cpus, online, error);
    return chosen && team_check_cpus(chosen, error) ? g_steal_pointer(&chosen) : NULL;
}

static Experiment *add_experiment(const Protocol *protocol, const LabRequest *request, const Cpus *cpus, Run *run) {
    Experiment *experiment = protocol_describe(protocol, run);
    if (protocol->obstacle) experiment->obstacle = protocol->obstacle(run->machine, cpus, request->cpus);
    return experiment;
}

static Run *lab_run_create(void) {
    Run *run = run_create("lab");
    run->machine = machine_describe(0, DETAIL_BRIEF, NULL);
    return run;
}

Run *lab_list(const LabRequest *request, GError **error) {
    g_autoptr(Run) run = lab_run_create();
    g_autoptr(Cpus) cpus = cpus_to_use(request, run->machine, error);
    if (!cpus) return NULL;
    for (const Protocol *const *protocol = protocols; *protocol; protocol++)
        add_experiment(*protocol, request, cpus, run);
    return g_steal_pointer(&run);
}

static bool refuse_name(const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Protocol *const *protocol = protocols; *protocol; protocol++)
        g_string_append_printf(names, "%s%s", names->len == 0 ? "" : protocol[1] ? ", " : " and ", (*protocol)->name);
    return fail(error, "there is no experiment '%s', only %s", name, names->str);
}

static void warn_of_surroundings(const Experiment *experiment, Run *run) {
    if (core_is_shared(run->machine, experiment->nops_per_cycle))
        texts_add(run->warnings,
                  "The core's other thread seems to have been busy throughout (%.1f instructions a cycle, of %d), so "
                  "these are the figures of a shared core.",
                  experiment->nops_per_cycle, (int)run->machine->issue_width);
    g_autoptr(Cpus) used = cpus_from_list(experiment->cpus);
    surroundings_warn_of_quota(run, used);
}

Run *lab_job(const char *name, const LabRequest *request, GError **error) {
    const Protocol *protocol = protocol_named(name);
    if (!protocol) return refuse_name(name, error), NULL;
    g_autoptr(Run) run = lab_run_create();
    g_autoptr(Cpus) cpus = cpus_to_use(request, run->machine, error);
    if (!cpus) return NULL;
    Experiment *experiment = add_experiment(protocol, request, cpus, run);
    if (experiment->obstacle) return fail(error, "%s cannot run here: %s", protocol->name, experiment->obstacle), NULL;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_destroy);
    Lab lab = {experiment,       run->machine,      cpus,          request->budget_s ?: LAB_BUDGET_S,
               protocol->events, request->progress, run->warnings, .entries = entries};
    if (!protocol->measure(&lab, error)) return NULL;
    protocol->conclude(experiment, run);
    warn_of_surroundings(experiment, run);
    return g_steal_pointer(&run);
}
