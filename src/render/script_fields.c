#include "render/script_fields.h"

static const struct {
    const char *name;
    unsigned bit;
    uint64_t needs; /* any of these PERF_SAMPLE_ bits */
    const char *flag;
} known[] = {
    {"comm", SHOW_COMM},
    {"pid", SHOW_PID},
    {"tid", SHOW_TID},
    {"cpu", SHOW_CPU, PERF_SAMPLE_CPU, "--sample-cpu"},
    {"time", SHOW_TIME, PERF_SAMPLE_TIME, "-T"},
    {"period", SHOW_PERIOD},
    {"event", SHOW_EVENT},
    {"trace", SHOW_TRACE},
    {"addr", SHOW_ADDR, PERF_SAMPLE_ADDR, "-d"},
    {"weight", SHOW_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {"ip", SHOW_IP},
    {"sym", SHOW_SYM},
    {"symoff", SHOW_SYMOFF},
    {"dso", SHOW_DSO},
    {"srcline", SHOW_SRCLINE},
    {"brstack", SHOW_BRSTACK, PERF_SAMPLE_BRANCH_STACK, "-b"},
    {"phys_addr", SHOW_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "--phys-data"},
};

static bool add_field(const char *word, ScriptFields *fields, GError **error) {
    unsigned *set = *word == '+' ? &fields->added : *word == '-' ? &fields->removed : &fields->only;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(known[i].name, word + (set != &fields->only))) return *set |= known[i].bit;
        g_string_append_printf(names, "%s%s", i ? ", " : "", known[i].name);
    }
    return fail(error, "'%s' is not a field that cpuwhy prints: it has %s", word, names->str);
}

bool script_fields_parse(const char *text, ScriptFields *fields, GError **error) {
    if (strchr(text, ':')) return fail(error, "the fields apply to all events: leave out the kind before the colon");
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word) && !add_field(*word, fields, error)) return false;
    return true;
}

bool script_shows_stacks(const ScriptStyle *style, const PerfEvent *event) {
    return !style->no_stacks && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

bool script_fields_of(const ScriptStyle *style, const PerfEvent *event, unsigned *fields, GError **error) {
    const bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
    const unsigned code =
        !is_tracepoint || script_shows_stacks(style, event) ? SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO : 0;
    const unsigned usual =
        SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT | code | (is_tracepoint ? SHOW_TRACE : SHOW_PERIOD);
    const unsigned named = style->fields.only | style->fields.added;
    *fields = ((style->fields.only ?: usual) | named) & ~style->fields.removed & ~(is_tracepoint ? 0U : SHOW_TRACE);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!known[i].needs || event->attr.sample_type & known[i].needs) continue;
        if (*fields & named & known[i].bit)
            return fail(error, "the samples of %s have no %s: perf records it with %s", event->name, known[i].name,
                        known[i].flag);
        *fields &= ~known[i].bit;
    }
    return true;
}
