/* Linked into a copy of cpuwhy with --wrap=stack_walk. It appends each stack, as it was walked, to the file $WALK_LOG:
 * a line of JSON for each, with the frames from the innermost outwards. */
#include "runtimes/stack_walk.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

void __real_stack_walk(StackWalker *walker, Thread *thread, StackWalk *walk);
void __wrap_stack_walk(StackWalker *walker, Thread *thread, StackWalk *walk);

static void append_frame(json_t *frames, const SourceFrame *frame) {
    json_array_append_new(frames, json_pack("[s?s?ib]", frame->function, frame->file, frame->line, frame->users_own));
}

/* Reading a library's debug information would hold up the sampling. */
static void append_frames(json_t *frames, CodeAddress code) {
    Symbol function = {0};
    /* A short run would be over before a large library's debug information had been read. */
    if (!code.module || module_is_runtime(code.module) || strstr(module_path(code.module), ".so")) {
        if (code.module) module_function(code.module, code.offset, &function);
        return append_frame(frames, &(SourceFrame){function.name});
    }
    const GArray *inlined = module_frames(code.module, code.offset);
    for (guint i = 0; i < inlined->len; i++) append_frame(frames, &g_array_index(inlined, SourceFrame, i));
}

void __wrap_stack_walk(StackWalker *walker, Thread *thread, StackWalk *walk) {
    static const char *const roles[] = {[THREAD_OF_PROGRAM] = "program",  [THREAD_COLLECTING] = "collecting",
                                        [THREAD_COMPILING] = "compiling", [THREAD_OF_RUNTIME] = "runtime",
                                        [THREAD_IDLE] = "idle",           [THREAD_UNREAD] = "unread"};
    static const char *const locks[] = {
        [LOCK_UNKNOWN] = "unknown", [LOCK_HELD] = "held", [LOCK_RELEASED] = "released", [LOCK_AWAITED] = "awaited"};
    static FILE *file;
    __real_stack_walk(walker, thread, walk);
    if (!file && !(file = fopen(g_getenv("WALK_LOG"), "ae"))) g_error("WALK_LOG names no file that can be written");
    json_t *frames = json_array();
    for (size_t i = 0; i < walk->depth; i++) append_frames(frames, space_code(thread->process->space, walk->frames[i]));
    json_t *entry = json_pack("{si ss ss sb sb sb so}", "pid", thread->process->pid, "role", roles[walk->role], "lock",
                              locks[walk->lock], "still", walk->still, "blocked", walk->blocked, "whole", walk->whole,
                              "frames", frames);
    json_object_set_new(entry, "copied_bytes", json_integer((json_int_t)walk->unwinder.stack.size));
    json_object_set_new(entry, "at_us", json_integer(g_get_monotonic_time()));
    json_dumpf(entry, file, JSON_COMPACT);
    fputc('\n', file);
    fflush(file);
    json_decref(entry);
}
