#include "bench/lab/protocol.h"

extern const Protocol stride_protocol, locks_protocol, sharing_protocol, branch_protocol, smt_protocol,
    hazards_protocol, syscall_protocol;

const Protocol *const protocols[] = {&stride_protocol, &locks_protocol,   &sharing_protocol, &branch_protocol,
                                     &smt_protocol,    &hazards_protocol, &syscall_protocol, NULL};

const Protocol *protocol_named(const char *name) {
    const Protocol *const *protocol = protocols;
    while (*protocol && g_ascii_strcasecmp(name, (*protocol)->name) != 0) protocol++;
    return *protocol;
}

Experiment *protocol_describe(const Protocol *protocol, Run *run) {
    Experiment *experiment = schema_append(run->experiments, &experiment_schema);
    experiment->name = g_strdup(protocol->name);
    experiment->summary = g_strdup(protocol->summary);
    experiment->unit = g_strdup(protocol->unit);
    experiment->varies = g_strdup(protocol->varies);
    return experiment;
}

char *lacks_two_cores(const Machine *machine G_GNUC_UNUSED, const Cpus *cpus, bool chosen) {
    g_autoptr(Cpus) cores = team_one_per_core(cpus);
    if (cpus_count(cores) > 1 || (chosen && cpus_count(cpus) > 1)) return NULL;
    g_autofree char *list = cpus_to_list(cpus);
    if (cpus_count(cpus) == 1) return g_strdup_printf("it needs two cores, and may use only CPU %s", list);
    return g_strdup_printf("it needs two cores, and CPUs %s are threads of one", list);
}
