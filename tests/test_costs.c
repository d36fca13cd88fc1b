#include "base/data.h"
#include "jobs/core_costs.h"

#include <stdio.h>
#include <string.h>

static const struct {
    char *vendor;
    int family, model;
    char *kind;
    const char *name; /* or NULL for the generic costs */
    int width;
} cpus[] = {
    {"GenuineIntel", 6, 0x55, NULL, "Skylake", 4},
    {"GenuineIntel", 6, 0x97, "P", "Golden", 6},
    {"GenuineIntel", 6, 0x97, NULL, "Golden", 6},
    {"GenuineIntel", 6, 0x97, "E", "Gracemont", 5},
    {"GenuineIntel", 6, 0xaf, NULL, "Crestmont", 6},
    {"GenuineIntel", 6, 0xb5, "P", "Redwood", 6},
    {"GenuineIntel", 6, 0xc6, "P", "Lion Cove", 8},
    {"GenuineIntel", 6, 0xc6, "E", "Skymont", 8},
    {"GenuineIntel", 6, 0xcc, "P", NULL, 8},
    {"GenuineIntel", 6, 0xfe, NULL, NULL, 4},
    {"GenuineIntel", 19, 1, NULL, NULL, 4},
    {"AuthenticAMD", 0x15, 1, NULL, NULL, 4},
    {"AuthenticAMD", 0x19, 0x11, NULL, "Zen 4", 6},
    {"AuthenticAMD", 0x1a, 0x50, NULL, NULL, 4},
    {"AuthenticAMD", 0x1b, 1, NULL, NULL, 4},
    {"ARM", 0x41, 0xd4f, NULL, "Neoverse V2", 8},
    {"ARM", 0x41, 0xd05, "Cortex-A76", "Cortex-A76", 4},
    {"ARM", 0x41, 0xd0b, "Cortex-A55", NULL, 4},
    {"ARM", 0x41, 0xd0b, "part 0xfff", NULL, 4},
    {NULL, UNKNOWN, UNKNOWN, NULL, NULL, 4},
};

static void a_table_serves_only_the_cores_that_it_names(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
        Costs *costs = costs_for(&(Machine){
            .vendor = cpus[i].vendor, .family = cpus[i].family, .model = cpus[i].model, .allowed_kind = cpus[i].kind});
        g_test_message("%s %x %x: %s", cpus[i].vendor, cpus[i].family, cpus[i].model, costs->name);
        g_assert_nonnull(strstr(costs->name, cpus[i].name ?: "generic"));
        g_assert_cmpint(costs->generic, ==, !cpus[i].name);
        g_assert_cmpfloat(costs->width, ==, cpus[i].width);
        schema_destroy(&costs_schema, costs);
    }
}

static void every_name_in_the_tables_leads_somewhere(void) {
    json_auto_t *cores = json_loads(data_text("cores.json"), 0, NULL);
    g_auto(GStrv) lines = g_strsplit(data_text("processors.txt"), "\n", -1);
    for (char **line = lines, names[32]; *line; line++) {
        if (**line == '#' || sscanf(*line, "%*s %*s %*s %*s %*s %31s", names) != 1 || *names == '-') continue;
        for (char *rest = names; rest;) g_assert_nonnull(json_object_get(cores, strsep(&rest, "/")));
    }
    const char *key;
    json_t *core;
    json_object_foreach (cores, key, core)
        g_assert_true(g_str_equal(key, "generic") ||
                      json_object_get(cores, json_string_value(json_object_get(core, "like"))));
}

static void a_measurement_replaces_a_cost_unless_it_cannot_be_right(void) {
    g_autoptr(Costs) costs = costs_for(NULL);
    const double usual = costs->mispredict;
    for (double *wrong = (double[]){NAN, 0, -3, 1e4, INFINITY, usual}; *wrong != usual; wrong++)
        costs_set_measured(costs, "mispredict", *wrong);
    g_assert_cmpfloat(costs->mispredict, ==, usual);
    g_assert_true(costs_are_guessed(costs));
    costs_set_measured(costs, "mispredict", 21);
    g_assert_true(costs_are_guessed(costs));
    costs_set_measured(costs, "dram_ns", 80);
    costs_set_measured(costs, "huge_page_walk", 0);
    g_assert_cmpfloat(costs->mispredict, ==, 21);
    g_assert_cmpfloat(costs->huge_page_walk, ==, 0);
    g_assert_false(costs_are_guessed(costs));
}

static void the_costs_follow_the_cores_that_most_samples_are_on(void) {
    Machine *machine = schema_create(&machine_schema);
    machine->vendor = g_strdup("GenuineIntel"), machine->family = 6, machine->model = 0x97;
    machine->allowed_kind = g_strdup("P");
    *(CoreKind *)schema_append(machine->core_kinds, &core_kind_schema) = (CoreKind){g_strdup("P"), g_strdup("0-3")};
    *(CoreKind *)schema_append(machine->core_kinds, &core_kind_schema) = (CoreKind){g_strdup("E"), g_strdup("4-7")};
    g_autoptr(Costs) fastest = costs_for(machine);
    CoreCosts core;
    core_costs_init(&core, machine, fastest);
    const Costs *held = core.costs;
    for (const char *cpu = "0123456"; *cpu; cpu++) core_costs_follow(&core, *cpu - '0');
    g_assert_nonnull(strstr(held->name, "Golden"));
    for (const char *cpu = "77"; *cpu; cpu++) core_costs_follow(&core, *cpu - '0');
    g_assert_nonnull(strstr(held->name, "Gracemont"));
    core_costs_deinit(&core);
    schema_destroy(&machine_schema, machine);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/costs/named", a_table_serves_only_the_cores_that_it_names);
    g_test_add_func("/costs/tables", every_name_in_the_tables_leads_somewhere);
    g_test_add_func("/costs/measured", a_measurement_replaces_a_cost_unless_it_cannot_be_right);
    g_test_add_func("/costs/hybrid", the_costs_follow_the_cores_that_most_samples_are_on);
    return g_test_run();
}
