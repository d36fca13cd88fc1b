#include "process/process_table.h"

#include "base/units.h"
#include "linux/clock.h"
#include "model/profile.h"

#include <inttypes.h>
#include <sys/mman.h>

#define LARGEST_STACK_GUARD (64 * KIB)

enum { THREADS_KEPT = 64 };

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
    if (process->shared_lines) g_hash_table_unref(process->shared_lines);
    if (process->transcribed) g_array_unref(process->transcribed);
    g_free(process);
}

static void thread_destroy(void *item) {
    Thread *thread = item;
    drop_states(&thread->states);
    thread->process->live_threads--;
    g_free(thread->history);
    g_free(thread);
}

void program_init(Program *program) {
    *program = (Program){.modules = modules_create(),
                         .processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy),
                         .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy),
                         .ended = g_ptr_array_new_with_free_func(thread_use_schema.destroy)};
}

void program_deinit(Program *program) {
    g_hash_table_unref(program->threads);
    g_hash_table_unref(program->processes);
    g_ptr_array_unref(program->ended);
    modules_destroy(program->modules);
}

Process *program_process(Program *program, pid_t pid) {
    Process *process = g_hash_table_lookup(program->processes, GINT_TO_POINTER(pid));
    if (process) return process;
    process = g_new(Process, 1);
    *process = (Process){
        .pid = pid, .space = space_create(program->modules, pid), .image = ++program->images, .seen_s = now_s()};
    g_hash_table_insert(program->processes, GINT_TO_POINTER(pid), process);
    program->process_count++;
    return process;
}

Thread *program_thread(Program *program, pid_t pid, pid_t tid) {
    Thread *thread = g_hash_table_lookup(program->threads, GINT_TO_POINTER(tid));
    if (thread && thread->process->pid == pid) return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){.tid = tid, .process = program_process(program, pid), .seen_s = now_s(), .cpu = -1};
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
    process->mapped_s = process->transcribed_s = 0;
    g_clear_pointer(&process->transcribed, g_array_unref);
    g_clear_pointer(&process->shared_lines, g_hash_table_unref);
    Thread *leader = g_hash_table_lookup(program->threads, GINT_TO_POINTER(process->pid));
    if (leader) leader->pointer = 0;
}

void program_note_fork(Program *program, pid_t parent, pid_t child) {
    replace_space(program, program_process(program, child), space_fork(program_process(program, parent)->space, child));
}

void program_note_exec(Program *program, pid_t pid) {
    replace_space(program, program_process(program, pid), space_create(program->modules, pid));
}

void program_note_exit(Program *program, pid_t pid, pid_t tid) {
    g_hash_table_remove(program->threads, GINT_TO_POINTER(tid));
    const Process *process = g_hash_table_lookup(program->processes, GINT_TO_POINTER(pid));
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

void program_follow(Program *program, const PerfRecord *record) {
    if (record->type == PERF_RECORD_MMAP2) note_mapping(program, &record->mapping);
    if (record->type == PERF_RECORD_COMM && record->name.by_exec) program_note_exec(program, record->name.pid);
    if (record->type == PERF_RECORD_FORK && record->task.pid != record->task.parent_pid)
        program_note_fork(program, record->task.parent_pid, record->task.pid);
}

static int busier_first(const void *a, const void *b) {
    return larger_first((*(ThreadUse *const *)a)->cpu_s, (*(ThreadUse *const *)b)->cpu_s);
}

static void keep_times(Program *program, const Thread *thread) {
    ThreadUse *use = schema_append(program->ended, &thread_use_schema);
    *use = (ThreadUse){.process = thread->process->pid,
                       .id = thread->tid,
                       .name = *thread->name ? g_strdup(thread->name) : NULL,
                       .cpu_s = thread->last.running_s - thread->first.running_s,
                       .ready_s = thread->last.ready_s - thread->first.ready_s};
    program->ended_cpu_s += use->cpu_s;
    program->ended_ready_s += use->ready_s;
}

void program_forget(Program *program, double unseen_since_s) {
    GHashTableIter each;
    Thread *thread;
    for (g_hash_table_iter_init(&each, program->threads); g_hash_table_iter_next(&each, NULL, (void **)&thread);) {
        if (thread->seen_s >= unseen_since_s) continue;
        keep_times(program, thread);
        g_hash_table_iter_remove(&each);
    }
    g_ptr_array_sort(program->ended, busier_first);
    g_ptr_array_set_size(program->ended, MIN(program->ended->len, THREADS_KEPT));
    Process *process;
    for (g_hash_table_iter_init(&each, program->processes); g_hash_table_iter_next(&each, NULL, (void **)&process);)
        if (process->seen_s < unseen_since_s && process->live_threads == 0) g_hash_table_iter_remove(&each);
}

cpu_set_t program_busy_cpus(const Program *program) {
    cpu_set_t busy;
    CPU_ZERO(&busy);
    FOR_EACH_VALUE (const Thread, thread, program->threads)
        if (thread->running && thread->cpu >= 0 && thread->cpu < CPU_SETSIZE) CPU_SET(thread->cpu, &busy);
    return busy;
}

void process_refresh(Process *process, pid_t tid, double max_age_s) {
    const double now = now_s();
    if (now - process->mapped_s <= max_age_s) return;
    space_reload(process->space, tid);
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
