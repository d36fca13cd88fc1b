#include "render/machine.h"

#include "base/units.h"
#include "render/table.h"

#include <inttypes.h>
#include <string.h>

/* A labelled line, whose parts are joined by commas. One with no parts is left out. */
typedef struct {
    const Terminal *terminal;
    GString *text;
} Line;

G_GNUC_PRINTF(3, 4) static void part(Line *line, bool known, const char *format, ...) {
    if (!known) return;
    if (line->text->len) g_string_append(line->text, ", ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(line->text, format, arguments);
    va_end(arguments);
}

static void text_part(Line *line, const char *prefix, const char *text) {
    if (text) part(line, true, "%s%s", prefix, text);
}

static void count_part(Line *line, int64_t count, const char *noun) {
    part(line, count > 0, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void finish(Line *line, const char *label) {
    if (!line->text->len) return;
    terminal_fact(line->terminal, label, line->text->str);
    g_string_truncate(line->text, 0);
}

static void render_processor(Line *line, const Machine *machine) {
    const bool arm = g_strcmp0(machine->architecture, "aarch64") == 0 || g_strcmp0(machine->architecture, "arm") == 0;
    text_part(line, "", machine->model_name ?: "unknown");
    if (machine->microarchitecture && !strstr(line->text->str, machine->microarchitecture))
        text_part(line, "", machine->microarchitecture);
    finish(line, "Processor");
    text_part(line, "", machine->architecture);
    text_part(line, "", machine->vendor);
    part(line, arm && machine->model >= 0, "part %#" PRIx64, machine->model);
    part(line, !arm && machine->model >= 0, "family %" PRId64 ", model %" PRId64, machine->family, machine->model);
    part(line, arm && machine->stepping >= 0, "r%" PRId64 "p%" PRId64, machine->stepping / 16, machine->stepping % 16);
    part(line, !arm && machine->stepping >= 0, "stepping %" PRId64, machine->stepping);
    text_part(line, "microcode ", machine->microcode);
    finish(line, "");
    FOR_EACH (const char, name, machine->extensions)
        g_string_append_printf(line->text, name_index ? " %s" : "%s", name);
    finish(line, "Vectors");
    part(line, machine->nominal_hz > 0, "%.2f GHz nominal", machine->nominal_hz / 1e9);
    part(line, machine->max_hz > 0, "%.2f GHz at most", machine->max_hz / 1e9);
    part(line, machine->measured_hz > 0, "%.2f GHz measured", machine->measured_hz / 1e9);
    part(line, machine->timer_hz > 0, "%s at %.0f MHz", arm ? "timer" : "TSC", machine->timer_hz / 1e6);
    finish(line, "Clock");
}

static void render_topology(Line *line, const Machine *machine) {
    count_part(line, machine->sockets, "socket");
    if (machine->dies > machine->sockets) count_part(line, machine->dies, "die");
    count_part(line, machine->cores, "core");
    count_part(line, machine->threads, "thread");
    part(line, machine->cores > 0, "%s",
         machine_has_smt(machine) ? "SMT on"
         : machine->hypervisor    ? "any SMT hidden by the host"
                                  : "no SMT");
    finish(line, "Topology");
    FOR_EACH (const CoreKind, kind, machine->core_kinds) {
        g_autofree char *noun = g_strconcat(kind->name, " core", NULL);
        count_part(line, kind->cores, noun);
        text_part(line, "CPUs ", kind->cpus);
        part(line, kind->max_hz > 0, "%.2f GHz at most", kind->max_hz / 1e9);
        finish(line, "");
    }
    part(line, machine->memory_bytes > 0, "%s", format_bytes(machine->memory_bytes).text);
    count_part(line, machine->numa_nodes, "NUMA node");
    text_part(line, "transparent huge pages: ", machine->huge_pages);
    finish(line, "Memory");
}

static void render_system(Line *line, const Machine *machine) {
    text_part(line, "Linux ", machine->kernel);
    text_part(line, "", machine->libc);
    finish(line, "Software");
    text_part(line, "hypervisor: ", machine->hypervisor);
    text_part(line, "container: ", machine->container);
    finish(line, "Runs under");
    if (machine->allowed_threads < machine->threads) text_part(line, "CPUs ", machine->allowed_cpus);
    part(line, machine->cpu_quota > 0, "%.3g CPUs' worth of time", machine->cpu_quota);
    part(line, machine->memory_limit_bytes > 0, "%s of memory", format_bytes(machine->memory_limit_bytes).text);
    finish(line, "Limited to");
    FOR_EACH (const Sensor, sensor, machine->sensors) part(line, true, "%s %.0f C", sensor->name, sensor->celsius);
    finish(line, "Temperature");
}

static void count_cell(Table *table, int64_t count) {
    table_cell(table, STYLE_PLAIN, "%s", count >= 0 ? format_count(count).text : "?");
}

static void name_cell(Table *table, const char *name, const char *core_kind) {
    if (core_kind)
        table_cell(table, STYLE_PLAIN, "%s (%s)", name, core_kind);
    else
        table_cell(table, STYLE_PLAIN, "%s", name);
}

static void section(Table *table, const Terminal *terminal, const GPtrArray *rows) {
    if (rows->len) terminal_print(terminal, STYLE_PLAIN, "\n");
    table_finish(table, terminal, 0);
}

/* Exactly, since 1.25 MiB and 27.5 MiB are sizes that people look for. */
static void size_cell(Table *table, int64_t bytes) {
    const bool whole_mib = bytes % MIB == 0;
    if (bytes > 0)
        table_cell(table, STYLE_PLAIN, "%s %s", format_count((double)bytes / (whole_mib ? MIB : KIB)).text,
                   whole_mib ? "MiB" : "KiB");
    else
        count_cell(table, UNKNOWN);
}

/* Where sockets take turns in the numbering, the list is long. */
static void cpus_cell(Table *table, const char *list, bool whole) {
    enum { LONGEST = 20 };
    const char *cut = whole || strlen(list) <= LONGEST ? NULL : g_strrstr_len(list, LONGEST, ",");
    if (cut)
        table_cell(table, STYLE_PLAIN, "%.*s,...", (int)(cut - list), list);
    else
        table_cell(table, STYLE_PLAIN, "%s", list);
}

static void render_caches(const Terminal *terminal, const Machine *machine) {
    Table *table = table_create("Cache|>Size of each|>Ways|>Sets|>Line|>How many|First one's CPUs|");
    FOR_EACH (const Cache, cache, machine->caches) {
        name_cell(table, cache->name, cache->core_kind);
        size_cell(table, cache->bytes);
        count_cell(table, cache->ways);
        count_cell(table, cache->sets);
        count_cell(table, cache->line_bytes);
        count_cell(table, cache->instances);
        cpus_cell(table, cache->cpus ?: "?", terminal->verbose);
        table_cell(table, STYLE_PLAIN, "%s", cache->inclusion ?: "");
    }
    section(table, terminal, machine->caches);
}

static void render_tlbs(const Terminal *terminal, const Machine *machine) {
    Table *table = table_create("TLB|Pages|>Entries|>Ways");
    FOR_EACH (const Tlb, tlb, machine->tlbs) {
        g_autofree char *name = g_strdup_printf("L%" PRId64 " %s", tlb->level, tlb->holds);
        name_cell(table, name, tlb->core_kind);
        table_cell(table, STYLE_PLAIN, "%s", tlb->pages);
        count_cell(table, tlb->entries);
        if (tlb->ways == tlb->entries)
            table_cell(table, STYLE_PLAIN, "full");
        else
            count_cell(table, tlb->ways);
    }
    section(table, terminal, machine->tlbs);
    if (!machine->tlbs->len && machine->stlb_entries > 0)
        terminal_print(terminal, STYLE_PLAIN,
                       "\nThe TLBs were not read; the second level is published as %s entries.\n",
                       format_count(machine->stlb_entries).text);
}

static void render_idle_states(const Terminal *terminal, const Machine *machine) {
    double idle_s = 0;
    FOR_EACH (const IdleState, state, machine->idle_states) idle_s += fmax(state->since_boot_s, 0);
    Table *table = table_create("Idle state|>Exit latency|>Of idle time since boot|");
    FOR_EACH (const IdleState, state, machine->idle_states) {
        table_cell(table, STYLE_PLAIN, "%s", state->name);
        table_cell(table, STYLE_PLAIN, "%s us",
                   state->exit_latency_us >= 0 ? format_count(state->exit_latency_us).text : "?");
        if (idle_s > 0 && state->since_boot_s >= 0)
            table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * state->since_boot_s / idle_s);
        else
            count_cell(table, UNKNOWN);
        table_cell(table, STYLE_PLAIN, "%s", state->disabled ? "disabled" : "");
    }
    section(table, terminal, machine->idle_states);
}

static void render_pmus(Line *line, const Machine *machine) {
    bool has_counters = false, listed = false; /* every kernel has the software PMU, but not every snapshot */
    if (machine->pmus->len) terminal_print(line->terminal, STYLE_PLAIN, "\n");
    FOR_EACH (const PmuDescription, pmu, machine->pmus) {
        listed |= g_str_equal(pmu->name, "software");
        FOR_EACH (const char, offer, pmu->offers) {
            text_part(line, "", offer);
            has_counters |= g_str_equal(offer, "core counters");
        }
        part(line, pmu->counters > 0, "%" PRId64 " general counters", pmu->counters);
        part(line, pmu->fixed_counters > 0, "%" PRId64 " fixed", pmu->fixed_counters);
        finish(line, pmu->name);
    }
    FOR_EACH (const PmuDescription, pmu, machine->pmus)
        if (!pmu->offers->len) part(line, true, pmu->instances > 1 ? "%s x%" PRId64 : "%s", pmu->name, pmu->instances);
    finish(line, has_counters ? "Other PMUs" : "PMUs");
    part(line, listed && !has_counters, "no hardware counters%s", machine->hypervisor ? ": the host hides them" : "");
    finish(line, "");
}

void render_machine(const Terminal *terminal, const Run *run) {
    const Machine *machine = run->machine;
    g_autoptr(GString) text = g_string_new(NULL);
    Line line = {terminal, text};
    terminal_draw(terminal, PICTURE_TOPOLOGY, machine);
    render_processor(&line, machine);
    render_topology(&line, machine);
    render_system(&line, machine);
    render_caches(terminal, machine);
    render_tlbs(terminal, machine);
    render_idle_states(terminal, machine);
    render_pmus(&line, machine);
    if (terminal->verbose) render_settings(terminal, machine);
}
