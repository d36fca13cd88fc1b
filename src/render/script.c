#include "render/script.h"

#include "formats/perf_data/tracepoints.h"
#include "render/perf_header.h"
#include "render/script_fields.h"
#include "symbols/perf_names.h"

#include <inttypes.h>

enum { NS_IN_S = 1000000000, MOST_KEPT_FRAMES = 1 << 16 };

typedef struct {
    const Terminal *terminal;
    Recording *recording;
    const ScriptStyle *style;
    PerfNames *names;
    GHashTable *frames;      /* FrameKey -> its text */
    GHashTable *tracepoints; /* NULL until the first sample */
    GString *text;
    int event_width;
    uint64_t first_ns, last_ns;
    const Thread *thread; /* of the sample in hand */
    bool lacked_format;
    GError *error;
} Script;

/* All that a frame's text depends on. */
typedef struct {
    CodeAddress code;
    uint64_t shown; /* the address that is printed */
    uint32_t fields;
    uint16_t in_stack, with_inlines;
} FrameKey;

static guint frame_hash(const void *key) {
    return g_int64_hash(&((const FrameKey *)key)->shown);
}

static gboolean frame_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(FrameKey)) == 0;
}

/* A name from the file must not be able to start a line of its own. */
static void add_name(GString *text, int width, const char *name) {
    g_autofree char *safe = g_strdelimit(terminal_printable(name), "\n", '?');
    g_string_append_printf(text, "%*s", width, safe);
}

static void add_symbol(GString *text, unsigned fields, const char *name, uint64_t offset) {
    if (!(fields & SHOW_SYM)) return;
    add_name(g_string_append_c(text, ' '), 0, name ?: "[unknown]");
    if (name && fields & SHOW_SYMOFF) g_string_append_printf(text, "+0x%" PRIx64, offset);
}

static void add_library(GString *text, unsigned fields, const char *path) {
    if (!(fields & SHOW_DSO)) return;
    add_name(g_string_append(text, " ("), 0, path);
    g_string_append_c(text, ')');
}

static const char *library_of(CodeAddress code) {
    return code.module ? module_path(code.module) : "[unknown]";
}

static void add_source_line(const Script *script, GString *text, const FrameKey *key, const SourceFrame *frame) {
    add_name(g_string_append(text, "\n  "), 0,
             !frame->file                ? basename(library_of(key->code))
             : script->style->full_paths ? frame->file
                                         : basename(frame->file));
    if (frame->file) g_string_append_printf(text, ":%d", frame->line);
    if (!frame->file) g_string_append_printf(text, "[%" PRIx64 "]", key->code.offset);
}

static char *frame_text(const Script *script, const FrameKey *key) {
    Module *module = key->code.module;
    uint64_t start;
    g_autofree char *real_name = perf_name_of(script->names, key->code, &start);
    const bool with_lines = module && key->fields & SHOW_SRCLINE;
    const GArray *frames = with_lines || (module && key->with_inlines) ? module_frames(module, key->code.offset) : NULL;
    const uint64_t offset = module && module_is_source(module) ? 0 : key->code.offset - start;
    GString *text = g_string_new(NULL);
    for (guint i = 0, count = frames && key->with_inlines ? frames->len : 1; i < count; i++) {
        const SourceFrame *frame = frames ? &g_array_index(frames, SourceFrame, i) : NULL;
        const bool is_inlined = frame && i + 1 < count;
        g_string_append_printf(text, "%c%16" PRIx64, key->in_stack ? '\t' : ' ', key->shown);
        add_symbol(text, key->fields, is_inlined ? frame->function : real_name, offset);
        if (!is_inlined) add_library(text, key->fields, library_of(key->code));
        if (with_lines) add_source_line(script, text, key, frame);
        g_string_append(text, is_inlined ? " (inlined)\n" : key->in_stack ? "\n" : "");
    }
    return g_string_free(text, false);
}

static void add_frame(Script *script, FrameKey key) {
    if (g_hash_table_size(script->frames) == MOST_KEPT_FRAMES) g_hash_table_remove_all(script->frames);
    char *text = g_hash_table_lookup(script->frames, &key);
    if (!text) g_hash_table_insert(script->frames, g_memdup2(&key, sizeof key), text = frame_text(script, &key));
    g_string_append(script->text, text);
}

/* In a stack, perf gives a place in a file by its offset there. */
static uint64_t shown_in_stack(CodeAddress code) {
    const ElfFile *file = code.module ? module_file(code.module) : NULL;
    const GElf_Phdr *segment = file ? elf_file_segment_at(file, code.offset) : NULL;
    return segment ? code.offset - segment->p_vaddr + segment->p_offset : code.offset;
}

static void add_stack(Script *script, const RecordedSample *sample, unsigned fields) {
    const ScriptStyle *style = script->style;
    CodeAddress frames[RECORDING_MOST_FRAMES];
    size_t unwound_from;
    const size_t depth = recording_raw_stack(script->recording, sample, frames, &unwound_from);
    g_string_append_c(script->text, '\n');
    for (size_t i = 0; i < MIN(depth, (size_t)(style->most_frames ?: G_MAXINT)); i++) {
        const bool with_inlines = !style->no_inlines && (style->inlines || i >= unwound_from);
        add_frame(script, (FrameKey){frames[i], shown_in_stack(frames[i]), fields, true, with_inlines});
    }
}

static void add_data_address(Script *script, const RecordedSample *sample, unsigned fields) {
    const uint64_t address = sample->record->sample.address;
    g_string_append_printf(script->text, "%16" PRIx64, address);
    if (sample->event->attr.type != PERF_TYPE_SOFTWARE) return;
    Space *space = sample->thread->process->space;
    const CodeAddress code = space_code(space, address), data = space_data(space, address);
    Symbol variable = {0};
    if (!code.module && data.module) module_variable(data.module, data.offset, &variable);
    uint64_t start;
    g_autofree char *function = perf_name_of(script->names, code, &start);
    add_symbol(script->text, fields, function ?: variable.name,
               function ? code.offset - start : data.offset - variable.start);
    const Mapping *mapping = space_mapping(space, address);
    add_library(script->text, fields, mapping ? mapping->path : "[unknown]");
}

static void add_branches(GString *text, const PerfSample *sample) {
    for (size_t i = 0; i < sample->branch_count; i++) {
        const struct perf_branch_entry branch = perf_sample_branch(sample, i);
        g_string_append_printf(text, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/%c/%c/%d ", (uint64_t)branch.from,
                               (uint64_t)branch.to,
                               branch.mispred     ? 'M'
                               : branch.predicted ? 'P'
                                                  : '-',
                               branch.in_tx ? 'X' : '-', branch.abort ? 'A' : '-', (int)branch.cycles);
    }
}

static bool name_kernel_code(void *context, GString *text, uint64_t address, bool with_offset) {
    const Script *script = context;
    const CodeAddress code = recording_code(script->recording, script->thread, address);
    Symbol function;
    if (!code.module || !module_is_kernel(code.module) || !module_function(code.module, code.offset, &function) ||
        !function.name)
        return false;
    g_string_append(text, function.linker_name ?: function.name);
    if (with_offset) g_string_append_printf(text, "+0x%" PRIx64, code.offset - function.start);
    return true;
}

static void add_trace(Script *script, const RecordedSample *sample) {
    const Tracepoint *format = g_hash_table_lookup(script->tracepoints, GSIZE_TO_POINTER(sample->event->attr.config));
    script->lacked_format |= !format;
    script->thread = sample->thread;
    g_autoptr(GString) trace = g_string_new(NULL);
    if (format && sample->record->sample.raw.size)
        tracepoint_print(format, sample->record->sample.raw, trace, name_kernel_code, script);
    add_name(script->text, 0, trace->str);
}

static void add_time(Script *script, uint64_t time) {
    const ScriptStyle *style = script->style;
    script->first_ns = script->first_ns ?: time;
    const uint64_t origin = style->since_first ? script->first_ns : style->since_last ? script->last_ns ?: time : 0;
    const uint64_t shown = time - MIN(time, origin);
    script->last_ns = time;
    g_string_append_printf(script->text, "%5" PRIu64 ".%0*" PRIu64 ": ", shown / NS_IN_S, style->nanoseconds ? 9 : 6,
                           shown % NS_IN_S / (style->nanoseconds ? 1 : 1000));
}

static void add_origin(Script *script, const RecordedSample *sample, unsigned fields, bool with_stack) {
    const PerfRecord *record = sample->record;
    GString *text = script->text;
    char unnamed[16];
    g_snprintf(unnamed, sizeof unnamed, ":%d", record->tid);
    if (fields & SHOW_COMM)
        add_name(text, with_stack ? 0 : 16, *sample->thread->name ? sample->thread->name : unnamed),
            g_string_append_c(text, ' ');
    if (fields & SHOW_PID && fields & SHOW_TID)
        g_string_append_printf(text, "%5d/%-5d ", record->pid, record->tid);
    else if (fields & (SHOW_PID | SHOW_TID))
        g_string_append_printf(text, "%5d ", fields & SHOW_PID ? record->pid : record->tid);
    if (fields & SHOW_CPU) g_string_append_printf(text, "[%03d] ", record->cpu);
    if (fields & SHOW_TIME) add_time(script, record->time);
    if (fields & SHOW_PERIOD) g_string_append_printf(text, "%10" PRIu64 " ", sample->period);
    if (fields & SHOW_EVENT) add_name(text, script->event_width, sample->event->name), g_string_append(text, ": ");
}

/* A piped file describes itself only as it is read. */
static void begin(Script *script) {
    const PerfFile *file = recording_file(script->recording);
    if (script->style->header) render_perf_header(script->terminal, file);
    script->tracepoints = tracepoints_read((PerfBytes){file->tracing->data, file->tracing->len});
    FOR_EACH (const PerfEvent, event, file->events)
        script->event_width = MAX(script->event_width, (int)strnlen(event->name, KIB));
}

static void print_sample(void *state, const RecordedSample *sample) {
    Script *script = state;
    unsigned fields;
    if (script->error || !script_fields_of(script->style, sample->event, &fields, &script->error)) return;
    if (!script->tracepoints) begin(script);
    const PerfSample *values = &sample->record->sample;
    const bool with_stack = fields & SHOW_IP && script_shows_stacks(script->style, sample->event);
    GString *text = g_string_truncate(script->text, 0);
    add_origin(script, sample, fields, with_stack);
    if (fields & SHOW_TRACE) add_trace(script, sample);
    if (fields & SHOW_ADDR) add_data_address(script, sample, fields);
    if (fields & SHOW_WEIGHT) g_string_append_printf(text, "%16" PRIu64, values->weight);
    if (with_stack) add_stack(script, sample, fields);
    if (fields & SHOW_IP && !with_stack) add_frame(script, (FrameKey){sample->code, values->ip, fields});
    if (fields & SHOW_BRSTACK) add_branches(text, values);
    if (fields & SHOW_PHYS_ADDR) g_string_append_printf(text, "%16" PRIx64, values->physical_address);
    g_string_append_c(text, '\n');
    fwrite(text->str, 1, text->len, script->terminal->stream);
}

bool render_script(const Terminal *terminal, Recording *recording, const ScriptStyle *style, GPtrArray *warnings,
                   GError **error) {
    static const RecordingVisitor visitor = {.sample = print_sample};
    g_autoptr(GHashTable) frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    Script script = {terminal, recording, style, perf_names_create(), frames, .text = text};
    const bool whole = recording_walk(recording, &(RecordingVisit){&visitor, &script}, 1, error);
    if (whole && !script.error && !script.tracepoints) begin(&script);
    if (script.tracepoints) g_hash_table_unref(script.tracepoints);
    perf_names_destroy(script.names);
    if (script.lacked_format)
        texts_add(warnings, "The recording does not give the format of its tracepoints, so their fields are left out.");
    const bool printed = !script.error;
    if (script.error) g_propagate_error(whole ? error : NULL, script.error);
    return whole && printed;
}
