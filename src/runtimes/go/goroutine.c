#include "runtimes/go/goroutine.h"

#include <string.h>

enum { G_STACK_START = 0, G_STACK_END = 8, G_THREAD = 48, G_SP = 56, G_PC = 64, G_SELF = 72, G_BYTES = 320 };
enum { M_BYTES = 200, STATUS_BEING_SCANNED = 0x1000 };

static uint64_t word_at(const uint8_t *bytes, size_t offset) {
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

bool goroutine_read(const GoProcess *go, uint64_t address, Goroutine *goroutine) {
    const GoLayout *layout = go->binary->layout;
    uint8_t g[G_BYTES];
    if (!address || !remote_read(&go->process->memory, address, g, sizeof g) || word_at(g, G_SELF) != address)
        return false;
    *goroutine = (Goroutine){.address = address,
                             .thread = word_at(g, G_THREAD),
                             .stack_start = word_at(g, G_STACK_START),
                             .stack_end = word_at(g, G_STACK_END),
                             .pc = word_at(g, G_PC),
                             .stack_pointer = word_at(g, G_SP),
                             .link = word_at(g, layout->g_link_register),
                             .function = word_at(g, layout->g_function),
                             .status = (uint32_t)word_at(g, layout->g_status) & ~STATUS_BEING_SCANNED,
                             .run_count = g[layout->g_run_count]};
    return true;
}

bool goroutine_of_thread(const GoProcess *go, uint64_t thread, pid_t tid, Goroutine *goroutine) {
    const GoLayout *layout = go->binary->layout;
    uint8_t m[M_BYTES];
    return thread && remote_read(&go->process->memory, thread, m, sizeof m) &&
           word_at(m, layout->m_tid) == (uint64_t)tid &&
           goroutine_read(go, word_at(m, layout->m_goroutine), goroutine) && goroutine->thread == thread;
}

bool goroutine_unwinder(GoProcess *go, Space *space, const Goroutine *goroutine, Unwinder *unwinder) {
    const uint64_t top = goroutine->stack_pointer;
    if (top < goroutine->stack_start || top >= goroutine->stack_end) return false;
    Registers registers = {.pc = goroutine->pc};
    register_set(&registers, register_roles.stack_pointer, top);
    if (register_roles.link >= 0) register_set(&registers, register_roles.link, goroutine->link);
    const size_t bytes = MIN(goroutine->stack_end - top, sizeof go->stack);
    if (!go_code_kind(go->binary, space_code(space, goroutine->pc)) ||
        !remote_read(&go->process->memory, top, go->stack, bytes))
        return false;
    *unwinder = unwinder_begin(space, &registers, go->stack, bytes);
    return true;
}
