#include "profile/company.h"

#include "profile/aggregator.h"

#define PERIODS_APART 2.5 /* another thread that is working has been sampled within this many */

enum { NEARBY_CODE_BYTES = 256, FRAMES_COMPARED = 48 };

static bool is_the_programs(CodeAddress code) {
    if (!code.module || module_is_runtime(code.module)) return false;
    return !module_is_source(code.module) || module_line(code.module, code.offset)->users_own;
}

/* A stack's outermost frame is the same for all threads of some runtimes. */
static bool run_the_same_code(const Stack *a, const Stack *b) {
    const size_t depth_a = MIN(a->depth, FRAMES_COMPARED), depth_b = MIN(b->depth, FRAMES_COMPARED);
    for (size_t i = 0; i < depth_a && (!i || i + 1 < a->depth); i++)
        for (size_t j = 0; j < depth_b && is_the_programs(a->frames[i]); j++) {
            const uint64_t slack = i + j || module_is_source(a->frames[i].module) ? 0 : NEARBY_CODE_BYTES;
            if (a->frames[i].module == b->frames[j].module &&
                a->frames[i].offset - b->frames[j].offset + slack <= 2 * slack)
                return true;
        }
    return false;
}

/* A goroutine that moves to another thread is no twin of itself: the other must have run while this one did. */
void company_note(Company *company, const Worker *worker, Stack *stack, double seconds) {
    if (stack->roles & (ROLE_RUNTIME | ROLE_BARRIER)) return;
    if (company->latest.tid != worker->tid) company->other = company->latest;
    company->latest = *worker;
    const Worker *other = &company->other;
    if (!other->stack || worker->time_s - other->time_s > PERIODS_APART * seconds) stack->alone_s += seconds;
    if (!other->stack || !worker->unbroken || worker->time_s - other->time_s > seconds || other->cpu == worker->cpu)
        return;
    if (run_the_same_code(stack, other->stack)) {
        stack->twin_s += seconds;
    } else {
        stack->beside_s += seconds;
        stack->beside = other->stack;
    }
}

static const SourceFrame *users_line(const Stack *stack) {
    const CodeAddress code = stack->depth ? stack->frames[stack_owner(stack->frames, stack->depth)] : (CodeAddress){0};
    const SourceFrame *frame = is_the_programs(code) ? module_line(code.module, code.offset) : NULL;
    return frame && frame->users_own ? frame : NULL;
}

double twin_seconds(const Stack *stack) {
    const SourceFrame *own = stack->beside ? users_line(stack) : NULL, *other = own ? users_line(stack->beside) : NULL;
    const bool same_line = other && own->line == other->line && g_strcmp0(own->file, other->file) == 0;
    return stack->twin_s + (same_line ? stack->beside_s : 0);
}
