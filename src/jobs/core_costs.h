/* The costs of the kind of core that runs a program. A hybrid CPU's scheduler may keep it on its slower cores. */
#pragma once

#include "model/costs.h"

typedef struct {
    Costs *costs; /* changed in place, so that others may hold it */
    const Machine *machine;
    GPtrArray *cpus;  /* Cpus, for each of the machine's kinds */
    const char *kind; /* that the costs are for */
    int32_t votes;
} CoreCosts;

/* Starts with a copy of the costs of the machine's allowed kind. */
void core_costs_init(CoreCosts *core, const Machine *machine, const Costs *costs);
void core_costs_deinit(CoreCosts *core);

/* Notes the CPU of a sample. The costs end as those of the kind that most samples were on. */
void core_costs_follow(CoreCosts *core, int cpu);
