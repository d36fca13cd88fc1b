#include "record/perf_data_sink.h"

#include "linux/clock.h"
#include "linux/kernel_image.h"
#include "linux/sysroot.h"
#include "symbols/kernel_symbols.h"

#include <sys/mman.h>

#define FRESH_MAPPINGS_S 0.002

void sink_init(PerfDataSink *sink, PerfWriter *writer, bool data_mappings) {
    *sink = (PerfDataSink){writer, .data_mappings = data_mappings, .sampled = g_hash_table_new(NULL, NULL)};
    aggregator_init(&sink->aggregator, NULL);
}

void sink_deinit(PerfDataSink *sink) {
    g_hash_table_unref(sink->sampled);
    aggregator_deinit(&sink->aggregator);
    perf_writer_destroy(sink->writer);
}

/* Empty for an id that the format has no room for. */
static PerfBytes build_id_from_hex(const char *hex, uint8_t id[PERF_BUILD_ID_BYTES]) {
    const size_t size = hex && strlen(hex) / 2 <= PERF_BUILD_ID_BYTES ? strlen(hex) / 2 : 0;
    for (size_t i = 0; i < size; i++)
        id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    return (PerfBytes){id, size};
}

/* The kernel could give the build id itself, but only since 5.12, and only while the file's first page is in memory. */
static void write_mapping(PerfDataSink *sink, PerfRecord record) {
    PerfMapping *mapping = &record.mapping;
    const Process *process = program_process(&sink->aggregator.program, mapping->pid);
    Module *module = space_code(process->space, mapping->start).module;
    uint8_t id[PERF_BUILD_ID_BYTES];
    mapping->build_id = build_id_from_hex(module ? module_build_id(module) : NULL, id);
    if (mapping->build_id.size) perf_writer_add_build_id(sink->writer, mapping->path, mapping->build_id, false);
    perf_writer_add(sink->writer, 0, &record);
}

void sink_follow(PerfDataSink *sink, const PerfRecord *record) {
    Program *program = &sink->aggregator.program;
    sink->time_ns = MAX(sink->time_ns, record->time);
    program_follow(program, record);
    if (record->type == PERF_RECORD_MMAP2)
        write_mapping(sink, *record);
    else
        perf_writer_add(sink->writer, 0, record);
    if (record->type == PERF_RECORD_FORK) program_thread(program, record->task.pid, record->task.tid);
    if (record->type == PERF_RECORD_COMM) program_thread(program, record->name.pid, record->name.tid);
    if (record->type == PERF_RECORD_EXIT) program_note_exit(program, record->task.pid, record->task.tid);
}

static void note_modules(PerfDataSink *sink, const PerfRecord *record) {
    const Process *process = g_hash_table_lookup(sink->aggregator.program.processes, GINT_TO_POINTER(record->pid));
    const PerfWords chain = record->sample.chain;
    for (size_t i = 0; process && i <= chain.count; i++) {
        Module *module = space_code(process->space, i ? perf_word(chain, i - 1) : record->sample.ip).module;
        if (module) g_hash_table_add(sink->sampled, module);
    }
}

void sink_add_sample(PerfDataSink *sink, guint event, const PerfRecord *record) {
    note_modules(sink, record);
    sink->time_ns = MAX(sink->time_ns, record->time);
    perf_writer_add(sink->writer, event, record);
}

/* The kernel's own mapping is named after its first symbol, by whose address a reader undoes the relocation. */
void sink_add_kernel(PerfDataSink *sink) {
    g_autoptr(GArray) mappings = kernel_mappings();
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *code = &g_array_index(mappings, Mapping, i);
        g_autofree char *path = g_strdup_printf(i ? "[%s]" : PERF_KERNEL_PATH "%s", code->path);
        const PerfMapping mapping = {-1, 0, code->start, code->end - code->start, i ? 0 : code->start, .path = path};
        const PerfRecord record = {PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, .mapping = mapping};
        perf_writer_add(sink->writer, 0, &record);
    }
    g_autofree char *hex = kernel_build_id();
    uint8_t id[PERF_BUILD_ID_BYTES];
    const PerfBytes build_id = build_id_from_hex(hex, id);
    if (build_id.size) perf_writer_add_build_id(sink->writer, PERF_KERNEL_PATH, build_id, true);
}

static PerfRecord record_for(const PerfDataSink *sink, const Thread *thread, uint32_t type, uint16_t misc) {
    return (PerfRecord){type, misc, .pid = thread->process->pid, .tid = thread->tid, .time = sink->time_ns};
}

void sink_add_name(PerfDataSink *sink, const Thread *thread, const char *name, bool by_exec) {
    PerfRecord record = record_for(sink, thread, PERF_RECORD_COMM, by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    record.name = (typeof(record.name)){record.pid, record.tid, name, by_exec};
    perf_writer_add(sink->writer, 0, &record);
}

static void add_mapping(PerfDataSink *sink, const Thread *thread, const Mapping *mapping) {
    const bool code = mapping->protection & PROT_EXEC;
    if (!code && !sink->data_mappings) return;
    PerfRecord record =
        record_for(sink, thread, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (code ? 0 : PERF_RECORD_MISC_MMAP_DATA));
    record.mapping = (PerfMapping){.pid = record.pid,
                                   .tid = record.tid,
                                   .start = mapping->start,
                                   .length = mapping->end - mapping->start,
                                   .file_offset = mapping->file_offset,
                                   .inode = mapping->inode,
                                   .protection = mapping->protection,
                                   .flags = mapping->shared ? MAP_SHARED : MAP_PRIVATE,
                                   .path = *mapping->path ? mapping->path : "//anon"};
    sink_follow(sink, &record);
}

static bool is_same_mapping(const Mapping *a, const Mapping *b) {
    return a && a->start == b->start && a->end == b->end && a->file_offset == b->file_offset && a->inode == b->inode &&
           a->protection == b->protection && a->path == b->path;
}

void sink_add_mappings(PerfDataSink *sink, Thread *thread, double max_age_s) {
    Process *process = thread->process;
    if (process->transcribed_s > 0 && now_s() - process->transcribed_s < max_age_s) return;
    GArray *mappings = maps_read(thread->tid);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (!is_same_mapping(maps_find(process->transcribed, mapping->start), mapping))
            add_mapping(sink, thread, mapping);
    }
    g_clear_pointer(&process->transcribed, g_array_unref);
    process->transcribed = mappings;
    process->transcribed_s = now_s();
}

Thread *sink_adopt(PerfDataSink *sink, pid_t tid) {
    g_autofree char *status = sysroot_read("/proc/%d/status", tid), *name = sysroot_read("/proc/%d/comm", tid);
    const int64_t pid = keyed_integer(status, "Tgid");
    if (pid == UNKNOWN || !name) return NULL;
    Thread *thread = program_thread(&sink->aggregator.program, (pid_t)pid, tid);
    g_strlcpy(thread->name, name, sizeof thread->name);
    sink_add_name(sink, thread, thread->name, false);
    if (!thread->process->transcribed) sink_add_mappings(sink, thread, 0);
    return thread;
}

void sink_cover(PerfDataSink *sink, Thread *thread, uint64_t pc) {
    if (!space_mapping(thread->process->space, pc)) sink_add_mappings(sink, thread, FRESH_MAPPINGS_S);
}
