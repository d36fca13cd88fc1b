#include "sampling/ptrace/stop_safety.h"

#include "symbols/ownership.h"

#include <string.h>

#define LIBRARIES_TRUSTED_S 0.5

typedef struct {
    uint64_t version; /* of the mappings */
    bool inspected, sanitized, narrow, traces, looks_for_tracer;
} Hazards;

static const StateKind hazards_kind = {sizeof(Hazards)};

/* The C library defines ptrace, and a sanitizer's library intercepts it, whether or not the program calls it. */
static void inspect_module(void *context, Module *module, uint64_t bias G_GNUC_UNUSED) {
    Hazards *hazards = context;
    const unsigned traits = library_is_c_runtime(module_path(module)) ? 0 : module_tracing_traits(module);
    hazards->narrow |= module_file(module) && !module_is_native(module);
    hazards->sanitized |= (traits & TRAIT_SANITIZED) != 0;
    hazards->traces |= (traits & (TRAIT_TRACES | TRAIT_SANITIZED)) == TRAIT_TRACES;
    hazards->looks_for_tracer |= (traits & TRAIT_LOOKS_FOR_TRACER) != 0;
}

static const Hazards *hazards_of(Process *process) {
    Hazards *hazards = process_state(process, &hazards_kind);
    if (!hazards->inspected) process_refresh(process, process->pid, LIBRARIES_TRUSTED_S);
    if (hazards->inspected && hazards->version == space_version(process->space)) return hazards;
    *hazards = (Hazards){space_version(process->space), true};
    space_visit_modules(process->space, inspect_module, hazards);
    return hazards;
}

const char *reason_to_leave_alone(Process *process) {
    const Hazards *hazards = hazards_of(process);
    if (hazards->sanitized) return "a sanitized program fails under ptrace";
    if (hazards->narrow) return "it is a 32-bit program";
    return hazards->looks_for_tracer ? "it checks whether it is being traced" : NULL;
}

const char *reason_to_leave_all_alone(Program *program) {
    FOR_EACH_VALUE (Process, process, program->processes)
        if (hazards_of(process)->traces) return "the program uses ptrace itself";
    return NULL;
}
