#include "render/counter_check.h"

#include "base/units.h"
#include "model/counter_check.h"
#include "render/findings.h"
#include "render/table.h"

static char *label_of(const CounterReading *reading) {
    return reading->core_type ? g_strdup_printf("%s on %s", reading->name, reading->core_type)
                              : g_strdup(reading->name);
}

/* A counter is as good as its worst reading. One that is right only in reading next to nothing may just be dead. */
static Trust trust_in(const CounterCheck *check, const CounterReading *first) {
    Trust trust = TRUST_MISSING;
    FOR_EACH (const CounterReading, reading, check->readings)
        if (g_str_equal(reading->name, first->name) && g_strcmp0(reading->core_type, first->core_type) == 0 &&
            (reading->trust == TRUST_WRONG || reading->value > 0))
            trust = MAX(trust, reading->trust);
    return trust;
}

static void print_names(const Terminal *terminal, const CounterCheck *check, Trust trust, Style style,
                        const char *lead) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const CounterReading, reading, check->readings) {
        g_autofree char *label = label_of(reading);
        if (trust_in(check, reading) == trust && !g_ptr_array_find_with_equal_func(names, label, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&label));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    if (*list) terminal_paragraph(terminal, style, 2, "%s: %s.", lead, list);
}

static Formatted format_figure(double value) {
    Formatted result = {"-"};
    if (!isnan(value))
        g_snprintf(result.text, sizeof result.text, fabs(value) < 1000 ? "%.4g" : "%.0f", round(value * 1000) / 1000);
    return result;
}

static void print_readings(const Terminal *terminal, const CounterCheck *check) {
    terminal_print(terminal, STYLE_PLAIN, "\n");
    Table *table = table_create("loop|counter|>each step|must be|");
    FOR_EACH (const CounterReading, reading, check->readings) {
        if (reading->trust == TRUST_MISSING && !terminal->verbose) continue;
        const Style style = reading->trust == TRUST_WRONG ? STYLE_BAD : STYLE_PLAIN;
        g_autofree char *label = label_of(reading);
        table_cell(table, style, "%s", reading->loop);
        table_cell(table, style, "%s", terminal->verbose && reading->event ? reading->event : label);
        table_cell(table, style, "%s", format_figure(reading->value).text);
        table_cell(table, style, "%g to %g", reading->least, reading->most);
        table_cell(table, style, "%s", reading->reason ?: reading->trust == TRUST_WRONG ? "<- wrong" : "");
    }
    table_finish(table, terminal, 2);
}

static void print_estimates(const Terminal *terminal, const CounterCheck *check) {
    if (!check->estimates->len) return;
    terminal_print(terminal, STYLE_BOLD, "\nWhat cpuwhy would have said without counters\n");
    Table *table = table_create("loop|metric|>counted|>without|");
    FOR_EACH (const EstimateCheck, estimate, check->estimates) {
        table_cell(table, STYLE_PLAIN, "%s", estimate->loop);
        table_cell(table, STYLE_PLAIN, "%s", estimate->metric);
        table_cell(table, STYLE_PLAIN, "%s", format_figure(estimate->counted).text);
        table_cell(table, STYLE_PLAIN, "%s", format_figure(estimate->estimated).text);
        table_cell(table, STYLE_PLAIN, "%s",
                   isnan(estimate->estimated) ? "it gave none" : source_names[estimate->source]);
    }
    table_finish(table, terminal, 2);
}

void render_counter_check(const Terminal *terminal, const Run *run) {
    const CounterCheck *check = run->counter_check;
    if (check->obstacle) {
        terminal_paragraph(terminal, STYLE_BOLD, 0, "There are no hardware counters to check: %s.", check->obstacle);
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "`cpuwhy -- CMD` needs none.");
    } else {
        terminal_paragraph(terminal, STYLE_BOLD, 0, "%s",
                           counter_check_count(check, TRUST_WRONG)
                               ? "Some of this machine's counters cannot be trusted."
                           : counter_check_count(check, TRUST_RIGHT) ? "This machine's counters count what they should."
                                                                     : "No counter could be tried.");
        print_names(terminal, check, TRUST_WRONG, STYLE_BAD, "Wrong");
        print_names(terminal, check, TRUST_RIGHT, STYLE_GOOD, "Right");
        print_names(terminal, check, TRUST_MISSING, STYLE_DIM, "Not counted here");
        print_readings(terminal, check);
        print_estimates(terminal, check);
    }
    render_warnings(terminal, run);
}
