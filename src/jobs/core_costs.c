#include "jobs/core_costs.h"

#include "jobs/calibration_cache.h"
#include "linux/cpu_set.h"
#include "sim/instruction_stats.h"

void core_costs_init(CoreCosts *core, const Machine *machine, const Costs *costs) {
    *core = (CoreCosts){schema_copy(&costs_schema, costs), machine, g_ptr_array_new_with_free_func(g_free),
                        machine->allowed_kind};
    FOR_EACH (const CoreKind, kind, machine->core_kinds) g_ptr_array_add(core->cpus, cpus_from_list(kind->cpus));
}

void core_costs_deinit(CoreCosts *core) {
    costs_destroy(core->costs);
    g_ptr_array_unref(core->cpus);
}

void core_costs_follow(CoreCosts *core, int cpu) {
    FOR_EACH (const CoreKind, kind, core->machine->core_kinds) {
        if (!cpus_has(core->cpus->pdata[kind_index], cpu) || !vote(&core->votes, !g_strcmp0(kind->name, core->kind)))
            continue;
        core->kind = kind->name;
        g_autoptr(Costs) other = costs_at_hand(core->machine, core->kind, false);
        const Costs former = *core->costs;
        *core->costs = *other;
        *other = former;
    }
}
