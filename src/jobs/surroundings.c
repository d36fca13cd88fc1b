#include "jobs/surroundings.h"

#include "machine/activity.h"
#include "machine/describe.h"

struct Surroundings {
    Activity *activity;
};

Surroundings *surroundings_begin(Run *run, pid_t program) {
    record_destroy(&machine_schema, run->machine);
    run->machine = machine_describe(program, DETAIL_BRIEF, NULL);
    Surroundings *surroundings = g_new(Surroundings, 1);
    surroundings->activity = activity_begin(run->machine, program);
    return surroundings;
}

void surroundings_end(Surroundings *surroundings, Run *run) {
    activity_end(surroundings->activity, run->machine);
    g_free(surroundings);
}
