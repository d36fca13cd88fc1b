#include "model/costs.h"

#include "base/data.h"
#include "model/processors.h"

#define COST(member) REQUIRED(Costs, member)

SCHEMA(costs_schema, Costs, COST(name), COST(width), COST(window), COST(integer_units), COST(vector_units),
       COST(loads_per_cycle), COST(stores_per_cycle), COST(load), COST(vector_load), COST(forward),
       COST(vector_forward), COST(renamed_forward), COST(multiply), COST(float_add), COST(float_multiply),
       COST(float_fused), COST(divide), COST(divide_interval), COST(wide_divide), COST(wide_divide_interval),
       COST(float_divide), COST(float_divide_interval), COST(atomic), COST(mispredict), COST(failed_forward),
       COST(split_store), COST(page_split_store), COST(page_split_load), COST(alias), COST(denormal_add),
       COST(denormal_multiply), COST(denormal_divide), COST(branch_targets), COST(l2), COST(l3), COST(dram_ns),
       COST(page_walk), COST(miss_buffers), COST(l3_bytes_per_cycle), COST(dram_bytes_per_ns), COST(transfer_ns),
       MAYBE(Costs, write_buffers), MAYBE(Costs, partial_write), MAYBE(Costs, l3_bytes), MAYBE(Costs, tlb_entries),
       MAYBE(Costs, huge_page_walk), MAYBE(Costs, second_tlb), MAYBE(Costs, steady_forward),
       MAYBE(Costs, loads_of_32_bytes), MAYBE(Costs, loads_of_64_bytes), FIELD(Costs, calibrated),
       FIELD(Costs, generic));

void costs_destroy(Costs *costs) {
    schema_destroy(&costs_schema, costs);
}

Costs *costs_of_kind(const Machine *machine, const char *kind) {
    const CoreDesign design = machine ? processor_core(machine, kind) : (CoreDesign){0};
    json_auto_t *cores = json_loads(data_text("cores.json"), 0, NULL), *merged = json_object();
    json_t *own = json_object_get(cores, design.costs);
    for (json_t *core = own ?: json_object_get(cores, "generic"); core;
         core = json_object_get(cores, json_string_value(json_object_get(core, "like"))))
        json_object_update_missing(merged, core);
    Costs *costs = schema_from_json(&costs_schema, merged, NULL);
    costs->generic = !own;
    if (design.width) costs->width = design.width;
    return costs;
}

Costs *costs_for(const Machine *machine) {
    return costs_of_kind(machine, machine ? machine->allowed_kind : NULL);
}

/* No machine is this far from its family; a damaged file or an emulator can be. */
#define PLAUSIBLE_FACTOR 16
#define LONGEST_ASSIST 400 /* cycles, of the slow cases that some cores do not have at all */

static double *cost_named(const Costs *costs, const char *name) {
    for (const Field *field = costs_schema.fields; field->name; field++)
        if (field->kind == FIELD_REAL && g_str_equal(field->name, name))
            return (double *)(void *)((char *)costs + field->offset);
    return NULL;
}

static bool is_plausible(const char *name, double usual, double measured) {
    if (g_str_has_prefix(name, "denormal_") || g_str_equal(name, "alias") || g_str_has_prefix(name, "page_split_") ||
        g_str_equal(name, "huge_page_walk"))
        return measured >= 0 && measured <= LONGEST_ASSIST;
    if (isnan(usual)) return measured >= 1;
    return measured >= usual / PLAUSIBLE_FACTOR && measured <= usual * PLAUSIBLE_FACTOR;
}

void costs_set_measured(Costs *costs, const char *name, double measured) {
    double *cost = cost_named(costs, name);
    if (!cost || !is_plausible(name, *cost, measured)) return;
    *cost = measured;
    if (!cost_is_calibrated(costs, name)) texts_add(costs->calibrated, "%s", name);
}

void costs_adopt(Costs *costs, const Costs *other) {
    FOR_EACH (const char, name, other->calibrated)
        if (cost_named(other, name)) costs_set_measured(costs, name, *cost_named(other, name));
}

void costs_calibrate(Costs *costs, const Calibration *calibration, bool in_vm) {
    if (!calibration) return;
    const MemoryLevel *l2 = calibration_level(calibration, "L2"), *l3 = calibration_level(calibration, "L3");
    const MemoryLevel *dram = calibration_level(calibration, "DRAM");
    const Bandwidth *l3_reads = calibration_bandwidth(calibration, "load", "L3", false);
    const Bandwidth *dram_reads = calibration_bandwidth(calibration, "load", "DRAM", false);
    if (l2) costs_set_measured(costs, "l2", l2->cycles.value);
    if (l3) costs_set_measured(costs, "l3", l3->cycles.value);
    if (dram) costs_set_measured(costs, "dram_ns", dram->ns.value);
    if (l3_reads) costs_set_measured(costs, "l3_bytes_per_cycle", l3_reads->bytes_per_cycle.value);
    if (dram_reads) costs_set_measured(costs, "dram_bytes_per_ns", dram_reads->bytes_per_s.value / 1e9);
    if (l3 && l3->bytes != UNKNOWN) costs_set_measured(costs, "l3_bytes", l3->bytes);
    costs_set_measured(costs, "page_walk", calibration->tlb_miss_cycles.value);
    costs_set_measured(costs, "miss_buffers", ceil(calibration->parallelism.value));
    /* A host moves virtual CPUs about: two that were near each other then may be far apart now. */
    if (!in_vm || calibration->transfer_ns.value > costs->transfer_ns)
        costs_set_measured(costs, "transfer_ns", calibration->transfer_ns.value);
}

bool cost_is_calibrated(const Costs *costs, const char *name) {
    return g_ptr_array_find_with_equal_func(costs->calibrated, name, g_str_equal, NULL);
}

bool costs_are_guessed(const Costs *costs) {
    return costs->generic && !(cost_is_calibrated(costs, "mispredict") && cost_is_calibrated(costs, "dram_ns"));
}

DivisionCost costs_of_division(const Costs *costs, Operation operation) {
    return operation == OP_DIVIDE        ? (DivisionCost){costs->divide_interval, costs->divide}
           : operation == OP_WIDE_DIVIDE ? (DivisionCost){costs->wide_divide_interval, costs->wide_divide}
                                         : (DivisionCost){costs->float_divide_interval, costs->float_divide};
}

double costs_of_denormal(const Costs *costs, Operation operation) {
    return operation == OP_FLOAT_ADD      ? costs->denormal_add
           : operation == OP_FLOAT_DIVIDE ? costs->denormal_divide
                                          : costs->denormal_multiply;
}

static double cache_bytes(const Machine *machine, const char *name, double usual) {
    const Cache *cache = machine ? machine_cache(machine, name) : NULL;
    return cache && cache->bytes > 0 ? cache->bytes : usual;
}

Geometry geometry_of(const Machine *machine) {
    const Cache *l1 = machine ? machine_cache(machine, "L1d") : NULL;
    return (Geometry){.l1_bytes = cache_bytes(machine, "L1d", 32 * KIB),
                      .l1_ways = l1 && l1->ways > 0 ? l1->ways : 8,
                      .l1_code_bytes = cache_bytes(machine, "L1i", 32 * KIB),
                      .l2_bytes = cache_bytes(machine, "L2", MIB),
                      .l3_bytes = cache_bytes(machine, "L3", 16 * MIB),
                      .tlb_entries = machine && machine->stlb_entries > 0 ? machine->stlb_entries : USUAL_TLB_ENTRIES};
}
