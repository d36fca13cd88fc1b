#include "process/process_table.h"

#include "base/units.h"
#include "linux/clock.h"

#include <inttypes.h>
#include <sys/mman.h>

#define LARGEST_STACK_GUARD (64 * KIB)

struct State {
    const StateKind *kind;
    State *next;
    max_align_t bytes[];
};

static void *state_among(State **states, const StateKind *kind) {
    while (*states && (*states)->kind != kind) states = &(*states)->next;
    if (!*states) (*states = g_malloc0(sizeof(State) + kind->size))->kind = kind;
    return (*states)->bytes;
}

static void drop_states(State **states) {
    for (State *state; (state = *states); g_free(state)) {
        *states = state->next;
        if (state->kind->clear) state->kind->clear(state->bytes);
    }
}

void *process_state(Process *process, const StateKind *kind) {
    return state_among(&process->states, kind);
}

void *thread_state(Thread *thread, const StateKind *kind) {
    return state_among(&thread->states, kind);
}

static void process_destroy(void *item) {
    Process *process = item;
    drop_states(&process->states);
    space_destroy(process->space);
    g_free(process);
}

static void thread_destroy(void *item) {
    Thread *thread = item;
    drop_states(&thread->states);
    thread->process->live_threads--;
    g_free(thread);
}

void program_init(Program *program) {
    *program = (Program){.modules = modules_create(),
                         .processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy),
                         .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy)};
}

void program_deinit(Program *program) {
    g_hash_table_unref(program->threads);
    g_hash_table_unref(program->processes);
    modules_destroy(program->modules);
}

Process *program_find_process(const Program *program, pid_t pid) {
    return g_hash_table_lookup(program->processes, GINT_TO_POINTER(pid));
}

Thread *program_find_thread(const Program *program, pid_t tid) {
    return g_hash_table_lookup(program->threads, GINT_TO_POINTER(tid));
}

const char *process_name(const Process *process) {
    const Thread *first = program_find_thread(process->program, process->pid);
    return first ? first->name : "";
}

Process *program_process(Program *program, pid_t pid) {
    Process *process = program_find_process(program, pid);
    if (process) return process;
    process = g_new(Process, 1);
    *process = (Process){
        .pid = pid, .program = program, .space = space_create(program->modules, pid), .image = ++program->images};
    g_hash_table_insert(program->processes, GINT_TO_POINTER(pid), process);
    program->process_count++;
    return process;
}

Thread *program_thread(Program *program, pid_t pid, pid_t tid) {
    Thread *thread = program_find_thread(program, tid);
    if (thread && thread->process->pid == pid) return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){.tid = tid, .process = program_process(program, pid), .cpu = -1};
    thread->process->live_threads++;
    g_hash_table_insert(program->threads, GINT_TO_POINTER(tid), thread);
    program->thread_count++;
    return thread;
}

static void replace_space(Program *program, Process *process, Space *space) {
    drop_states(&process->states);
    space_destroy(process->space);
    process->space = space;
    process->image = ++program->images;
    process->mapped_s = 0;
}

void program_note_fork(Program *program, pid_t parent, pid_t child) {
    replace_space(program, program_process(program, child), space_fork(program_process(program, parent)->space, child));
    program_process(program, child)->parent = parent;
    program_process(program, child)->only_forked = true;
}

void program_note_exec(Program *program, pid_t pid) {
    replace_space(program, program_process(program, pid), space_create(program->modules, pid));
    program_process(program, pid)->only_forked = false;
}

void program_note_exit(Program *program, pid_t pid, pid_t tid) {
    g_hash_table_remove(program->threads, GINT_TO_POINTER(tid));
    const Process *process = program_find_process(program, pid);
    if (process && !process->live_threads) g_hash_table_remove(program->processes, GINT_TO_POINTER(pid));
}

static void note_mapping(Program *program, const PerfMapping *record) {
    const Mapping mapping = {.start = record->start,
                             .end = record->start + record->length,
                             .file_offset = record->file_offset,
                             .inode = record->inode,
                             .protection = record->protection,
                             .shared = record->flags & MAP_SHARED,
                             .path = record->path};
    space_map(program_process(program, record->pid)->space, &mapping);
}

static void note_task(Program *program, const PerfRecord *record) {
    const Thread *parent = program_find_thread(program, record->task.parent_tid);
    if (record->task.pid != record->task.parent_pid && program_find_process(program, record->task.parent_pid))
        program_note_fork(program, record->task.parent_pid, record->task.pid);
    Thread *thread = program_thread(program, record->task.pid, record->task.tid);
    if (parent && parent != thread) g_strlcpy(thread->name, parent->name, sizeof thread->name);
}

static gboolean is_sibling(void *tid G_GNUC_UNUSED, void *other, void *thread) {
    return other != thread && ((Thread *)other)->process == ((Thread *)thread)->process;
}

/* Whichever thread made an exec has the first one's id from then on, and is the only one. */
static void note_name(Program *program, const PerfRecord *record) {
    Thread *thread = program_thread(program, record->name.pid, record->name.tid);
    g_strlcpy(thread->name, record->name.text, sizeof thread->name);
    if (!record->name.by_exec) return;
    if (thread->process->live_threads > 1) g_hash_table_foreach_remove(program->threads, is_sibling, thread);
    program_note_exec(program, record->name.pid);
}

void program_follow(Program *program, const PerfRecord *record) {
    const bool drops = record->type == PERF_RECORD_EXIT || (record->type == PERF_RECORD_COMM && record->name.by_exec);
    if (drops && program->listener) program->listener(program->listener_context, record);
    if (record->type == PERF_RECORD_MMAP2) note_mapping(program, &record->mapping);
    if (record->type == PERF_RECORD_FORK) note_task(program, record);
    if (record->type == PERF_RECORD_COMM) note_name(program, record);
    if (record->type == PERF_RECORD_EXIT) program_note_exit(program, record->task.pid, record->task.tid);
    if (!drops && program->listener) program->listener(program->listener_context, record);
}

static bool is_known(const Process *process, const Mapping *mapping, const char *path) {
    const Mapping *known = space_mapping(process->space, mapping->start);
    return known && known->start == mapping->start && known->end == mapping->end && known->inode == mapping->inode &&
           (!mapping->inode || known->file_offset == mapping->file_offset) &&
           known->protection == mapping->protection && g_str_equal(known->path, path);
}

static void follow_mapping(Process *process, pid_t tid, const Mapping *mapping) {
    const char *path = *mapping->path ? mapping->path : "//anon";
    if (is_known(process, mapping, path)) return;
    const uint16_t misc = PERF_RECORD_MISC_USER | (mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
    PerfRecord record = {PERF_RECORD_MMAP2, misc, .pid = process->pid, .tid = tid};
    record.mapping = (PerfMapping){.pid = process->pid,
                                   .tid = tid,
                                   .start = mapping->start,
                                   .length = mapping->end - mapping->start,
                                   .file_offset = mapping->file_offset,
                                   .inode = mapping->inode,
                                   .protection = mapping->protection,
                                   .flags = mapping->shared ? MAP_SHARED : MAP_PRIVATE,
                                   .path = path};
    program_follow(process->program, &record);
}

void process_refresh(Process *process, pid_t tid, double max_age_s) {
    const double now = now_s();
    if (now - process->mapped_s <= max_age_s) return;
    g_autoptr(GArray) mappings = maps_read(tid);
    for (guint i = 0; mappings && i < mappings->len; i++)
        follow_mapping(process, tid, &g_array_index(mappings, Mapping, i));
    process->mapped_s = now;
}

static char *describe_data(Process *process, uint64_t address, bool with_offset) {
    const CodeAddress global = space_data(process->space, address);
    Symbol variable;
    if (global.module && module_variable(global.module, global.offset, &variable) && variable.name) {
        const uint64_t offset = with_offset ? global.offset - variable.start : 0;
        return offset ? g_strdup_printf("%s+%" PRIu64, variable.name, offset) : g_strdup(variable.name);
    }
    if (global.module) return g_strdup_printf("the static data of %s", module_path(global.module));
    const Mapping *mapping = space_mapping(process->space, address);
    if (!mapping) return NULL;
    if (g_str_equal(mapping->path, "[heap]")) return g_strdup("the heap");
    if (g_str_equal(mapping->path, "[stack]")) return g_strdup("the stack");
    if (mapping->inode) return g_strdup_printf("a mapping of %s", mapping->path);
    const Mapping *below = space_mapping(process->space, mapping->start - 1);
    if (below && !below->protection && below->end - below->start <= LARGEST_STACK_GUARD)
        return g_strdup("a thread's stack");
    return g_strdup_printf("a heap mapping of %s", format_bytes(mapping->end - mapping->start).text);
}

const char *process_describe_data(Process *process, uint64_t address, bool with_offset) {
    g_autofree char *text = describe_data(process, address, with_offset);
    return g_intern_string(text);
}
