#include "bench/costs/measure.h"

#include "bench/team.h"

#include <sched.h>

typedef struct {
    Costs *costs;
    const Machine *machine;
} Errand;

static void measure_memory_there(void *context) {
    const Errand *errand = context;
    measure_memory(errand->costs, errand->machine);
}

/* The scheduler has just found the caller's own CPU to be free. */
void costs_measure(Costs *costs, const Machine *machine, const char *kind) {
    g_autoptr(Cpus) cpus = team_usable_cpus(), own = cpus_only(sched_getcpu());
    FOR_EACH (const CoreKind, each, machine->core_kinds) {
        g_autoptr(Cpus) alike = cpus_from_list(each->cpus);
        if (g_strcmp0(each->name, kind) == 0) cpus_keep(cpus, alike);
    }
    if (cpus_is_empty(cpus)) return;
    cpus_prefer(cpus, own);
    measure_execution(costs, machine, cpus);
    cpus_call_on(cpus_first(cpus), measure_memory_there, &(Errand){costs, machine});
}
