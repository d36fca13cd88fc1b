#include "replay/spin_detector.h"

#include <string.h>

enum { LONGEST_LAP = 96, ENOUGH_LAPS = 24 };

/* Progress that the general registers would not show. */
static bool makes_hidden_progress(const Instruction *instruction) {
    const MemoryAccess *access = &instruction->accesses[0];
    if (instruction->operation == OP_SWAP) return false;
    return (instruction->writes & VECTOR_SLOTS) || (access->stores && access->loads) ||
           (access->stores && access->base != register_roles.stack_pointer &&
            access->base != register_roles.frame_pointer);
}

bool spin_watch_step(SpinWatch *watch, const Step *step) {
    const size_t bytes = register_roles.count * sizeof(uint64_t);
    watch->steps++;
    if (makes_hidden_progress(step->instruction)) watch->pc = 0;
    if (step->pc == watch->pc && memcmp(watch->general, step->general, bytes) == 0) {
        watch->lap_steps = watch->steps;
        watch->steps = 0;
        return ++watch->laps >= ENOUGH_LAPS;
    }
    if (watch->steps < LONGEST_LAP) return false;
    *watch = (SpinWatch){.pc = step->pc};
    memcpy(watch->general, step->general, bytes);
    return false;
}
