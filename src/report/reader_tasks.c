/* What a recording's side records do to its processes, threads and mappings. */
#include "report/reader_state.h"

#include "formats/perf_data/cursor.h"
#include "formats/perf_data/source_mapping.h"
#include "symbols/elf_file.h"
#include "symbols/source_code.h"

#include <sys/mman.h>

enum { BYTES_A_SOURCE_FRAME = 512 };

static void map_in_kernel(Recording *recording, Mapping *mapping, const char *build_id) {
    Modules *modules = recording->program.modules;
    mapping->protection = PROT_EXEC;
    if (!g_str_has_prefix(mapping->path, PERF_KERNEL_PATH))
        return space_map_kernel_module(modules, recording->kernel, mapping);
    const char *symbol = mapping->path + strlen(PERF_KERNEL_PATH);
    mapping->path = recording->file->has_kernel_image ? "[kernel.vmlinux]" : PERF_KERNEL_PATH; /* as perf calls it */
    space_map_kernel(modules, recording->kernel, mapping,
                     build_id ?: g_hash_table_lookup(recording->file->build_ids, PERF_KERNEL_PATH), symbol);
}

static uint64_t end_of(uint64_t start, uint64_t length) {
    return start + MIN(length, UINT64_MAX - start);
}

/* A frame has one number in all processes, and each of them that has it describes it again. */
static void map_source_frame(Recording *recording, const PerfMapping *mapped) {
    const guint number = mapped->start - SOURCE_CODE_BASE;
    if (number >= recording->sources->len) g_array_set_size(recording->sources, number + 1);
    uint64_t *address = &g_array_index(recording->sources, uint64_t, number);
    if (*address) return;
    *address = source_mapping_add(recording->program.modules, mapped->path);
    if (*address) recording_spend(recording, BYTES_A_SOURCE_FRAME + 2 * strlen(mapped->path));
}

static void apply_mapping(Recording *recording, const PerfRecord *record) {
    const PerfMapping *mapped = &record->mapping;
    if (address_is_source(mapped->start)) return map_source_frame(recording, mapped);
    const int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    Mapping mapping = {.start = mapped->start,
                       .end = end_of(mapped->start, mapped->length),
                       .file_offset = mapped->file_offset,
                       .inode = mapped->inode,
                       .protection = mapped->protection,
                       .shared = mapped->flags & MAP_SHARED,
                       .path = recording_intern(recording, mapped->path)};
    g_autofree char *build_id =
        mapped->build_id.size ? build_id_in_hex(mapped->build_id.bytes, mapped->build_id.size) : NULL;
    recording_intern(recording, build_id);
    if (mode == PERF_RECORD_MISC_KERNEL) return map_in_kernel(recording, &mapping, build_id);
    if (mode >= PERF_RECORD_MISC_HYPERVISOR) return;
    const RecordedFile file = {build_id ?: g_hash_table_lookup(recording->file->build_ids, mapped->path),
                               mapped->generation};
    space_map_recorded(program_process(&recording->program, mapped->pid)->space, &mapping, file);
}

static void apply_kernel_symbol(Recording *recording, const PerfRecord *record) {
    PerfCursor cursor = cursor_over(record->body);
    Mapping mapping = {.start = cursor_u64(&cursor, "address"), .protection = PROT_EXEC};
    mapping.end = end_of(mapping.start, cursor_u32(&cursor, "length"));
    const uint16_t flags = cursor_u32(&cursor, "flags") >> 16;
    mapping.path = cursor_text(&cursor, "name");
    if (cursor.overrun || flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) return;
    mapping.path = recording_intern(recording, mapping.path);
    space_map_kernel_function(recording->program.modules, recording->kernel, &mapping);
}

/* A thread that execs takes over the id of its process's first thread, which has just exited. */
static void apply_name(Recording *recording, const PerfRecord *record) {
    Thread *thread = program_thread(&recording->program, record->name.pid, record->name.tid);
    g_strlcpy(thread->name, record->name.text, sizeof thread->name);
    if (!record->name.by_exec) return;
    g_hash_table_remove(recording->exited, GINT_TO_POINTER(thread->tid));
    program_note_exec(&recording->program, record->name.pid);
}

/* perf makes up a fork for each process that was already running, and marks it: its mappings follow. */
static void apply_fork(Recording *recording, const PerfRecord *record) {
    Program *program = &recording->program;
    const Thread *parent = g_hash_table_lookup(program->threads, GINT_TO_POINTER(record->task.parent_tid));
    g_autofree char *name = parent ? g_strdup(parent->name) : NULL;
    Thread *thread = program_thread(program, record->task.pid, record->task.tid);
    if (name) g_strlcpy(thread->name, name, sizeof thread->name);
    g_hash_table_remove(recording->exited, GINT_TO_POINTER(thread->tid));
    if (record->task.pid != record->task.parent_pid && record->task.pid == record->task.tid &&
        !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        program_note_fork(program, record->task.parent_pid, record->task.pid);
}

static void forget_thread(Program *program, pid_t tid) {
    const Thread *thread = g_hash_table_lookup(program->threads, GINT_TO_POINTER(tid));
    if (!thread) return;
    const Process *process = thread->process;
    g_hash_table_remove(program->threads, GINT_TO_POINTER(tid));
    if (!process->live_threads) g_hash_table_remove(program->processes, GINT_TO_POINTER(process->pid));
}

/* A thread still runs in the kernel for a while after the record of its exit. */
static void apply_exit(Recording *recording, const PerfRecord *record) {
    if (!g_hash_table_add(recording->exited, GINT_TO_POINTER(record->task.tid))) return;
    pid_t *slot = &recording->exits[recording->exit_count++ % RECENT_EXITS];
    if (recording->exit_count > RECENT_EXITS && g_hash_table_remove(recording->exited, GINT_TO_POINTER(*slot)))
        forget_thread(&recording->program, *slot);
    *slot = record->task.tid;
}

void recording_apply(Recording *recording, const PerfRecord *record) {
    const int64_t lost = MIN(record->lost, UINT32_MAX);
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: apply_mapping(recording, record); break;
    case PERF_RECORD_KSYMBOL: apply_kernel_symbol(recording, record); break;
    case PERF_RECORD_COMM: apply_name(recording, record); break;
    case PERF_RECORD_FORK: apply_fork(recording, record); break;
    case PERF_RECORD_EXIT: apply_exit(recording, record); break;
    case PERF_RECORD_LOST: recording->lost_records += lost; break;
    case PERF_RECORD_LOST_SAMPLES: recording->lost_samples += lost; break;
    case PERF_RECORD_THROTTLE: recording->totals.throttles++; break;
    default: break;
    }
}
