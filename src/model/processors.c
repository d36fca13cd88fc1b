#include "model/processors.h"

#include "base/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char vendor[16], models[64], widths[8], costs[32], name[32];
    unsigned family, stlb_entries;
} Processor;

static const GArray *processors(void) {
    static GArray *table;
    if (table) return table;
    table = g_array_new(false, false, sizeof(Processor));
    g_auto(GStrv) lines = g_strsplit(data_text("processors.txt"), "\n", -1);
    for (char **line = lines; *line; line++) {
        Processor row;
        if (**line != '#' && sscanf(*line, "%15s %x %63s %7s %u %31s %31[^\n]", row.vendor, &row.family, row.models,
                                    row.widths, &row.stlb_entries, row.costs, row.name) == 7)
            g_array_append_val(table, row);
    }
    return table;
}

static bool is_listed(const char *models, int64_t model, int64_t stepping) {
    for (char *at = (char *)models; g_ascii_isxdigit(*at); at += *at == ',') {
        const long first = strtol(at, &at, 16);
        const long last = *at == '-' ? strtol(at + 1, &at, 16) : first;
        const bool stepping_fits = *at != '.' || strtol(at + 1, &at, 16) == stepping;
        if (model >= first && model <= last && stepping_fits) return true;
    }
    return false;
}

static const Processor *find(const char *vendor, int64_t family, int64_t model, int64_t stepping) {
    for (guint i = 0; i < processors()->len; i++) {
        const Processor *row = &g_array_index(processors(), Processor, i);
        if (!g_strcmp0(vendor, row->vendor) && row->family == family && is_listed(row->models, model, stepping))
            return row;
    }
    return NULL;
}

/* Of "P/E", or of one value for both. */
static const char *side_of(const char *pair, bool efficient) {
    return efficient && strchr(pair, '/') ? strchr(pair, '/') + 1 : pair;
}

static int width_of(const Processor *row, bool efficient) {
    return (int)strtol(side_of(row->widths, efficient), NULL, 10);
}

static const Processor *find_named(const char *name) {
    for (guint i = 0; i < processors()->len; i++)
        if (g_str_equal(g_array_index(processors(), Processor, i).name, name))
            return &g_array_index(processors(), Processor, i);
    return NULL;
}

/* Intel's kinds are P and E, and share a model number. Each of Arm's has a row, and is named after it. */
CoreDesign processor_core(const Machine *machine, const char *kind) {
    const bool efficient = g_strcmp0(kind, "E") == 0, is_named = kind && !efficient && !g_str_equal(kind, "P");
    const Processor *row =
        is_named ? find_named(kind) : find(machine->vendor, machine->family, machine->model, machine->stepping);
    if (!row) return (CoreDesign){0};
    CoreDesign design = {.width = width_of(row, efficient)};
    sscanf(side_of(row->costs, efficient), "%31[^/]", design.costs);
    return design;
}

void processor_look_up(Machine *machine) {
    const Processor *row = find(machine->vendor, machine->family, machine->model, machine->stepping);
    if (!row) return;
    machine->microarchitecture = g_strdup(row->name);
    if (width_of(row, true)) machine->issue_width = width_of(row, true);
    if (row->stlb_entries && machine->stlb_entries == UNKNOWN) machine->stlb_entries = row->stlb_entries;
}

char *processor_arm_vendor(int64_t implementer) {
    enum { FIRST_IMPLEMENTER = 'A' }; /* they began as initials; x86 families are all lower */
    for (guint i = 0; i < processors()->len && implementer >= FIRST_IMPLEMENTER; i++) {
        const Processor *row = &g_array_index(processors(), Processor, i);
        if (row->family == implementer) return g_strdup(row->vendor);
    }
    return g_strdup_printf("implementer 0x%02x", (unsigned)implementer);
}

char *processor_arm_name(int64_t implementer, int64_t part) {
    g_autofree char *vendor = processor_arm_vendor(implementer);
    const Processor *row = find(vendor, implementer, part, UNKNOWN);
    return row ? g_strdup(row->name) : g_strdup_printf("part 0x%03x", (unsigned)part);
}
