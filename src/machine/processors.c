#include "machine/processors.h"

#include "base/data.h"
#include "machine/text.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char vendor[16], models[64], name[32];
    unsigned family, width, stlb_entries;
} Processor;

static const GArray *processors(void) {
    static GArray *table;
    if (table) return table;
    table = g_array_new(false, false, sizeof(Processor));
    g_auto(GStrv) lines = text_lines(data_text("processors.txt"));
    for (char **line = lines; *line; line++) {
        Processor row;
        if (**line != '#' && sscanf(*line, "%15s %x %63s %u %u %31[^\n]", row.vendor, &row.family, row.models,
                                    &row.width, &row.stlb_entries, row.name) == 6)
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

void processor_look_up(Machine *machine) {
    const Processor *row = find(machine->vendor, machine->family, machine->model, machine->stepping);
    if (!row) return;
    machine->microarchitecture = g_strdup(row->name);
    if (row->width) machine->issue_width = row->width;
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
