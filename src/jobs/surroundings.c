#include "jobs/surroundings.h"

#include "linux/sysroot.h"
#include "machine/activity.h"
#include "machine/describe.h"
#include "machine/trial.h"

struct Surroundings {
    Activity *activity;
    double nops_per_cycle;
};

static double read_issue_width(void) {
    return sysroot_is_host() ? trial_read_core().nops_per_cycle : NAN;
}

void surroundings_describe(Run *run, pid_t program) {
    schema_destroy(&machine_schema, run->machine);
    run->machine = machine_describe(program, DETAIL_BRIEF, NULL);
}

Surroundings *surroundings_begin(Run *run, pid_t program) {
    Surroundings *surroundings = g_new(Surroundings, 1);
    g_autoptr(Cpus) allowed = cpus_from_list(run->machine->allowed_cpus);
    surroundings->nops_per_cycle = read_issue_width();
    surroundings->activity = activity_begin(run->machine, program, allowed);
    return surroundings;
}

void surroundings_end(Surroundings *surroundings, Run *run) {
    activity_end(surroundings->activity, run->machine);
    run->machine->during.nops_per_cycle = fmax(surroundings->nops_per_cycle, read_issue_width());
    g_free(surroundings);
}

void surroundings_warn_of_quota(Run *run, const Cpus *used) {
    if (run->machine->cpu_quota < cpus_count(used))
        texts_add(run->warnings, "The cgroup allows only %g CPUs' worth of time, so threads were stopped now and then.",
                  run->machine->cpu_quota);
}
