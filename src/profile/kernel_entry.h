/* Why a sampled thread was in the kernel, or had just come back from it. */
#pragma once

#include "model/profile.h"
#include "sampling/sample.h"

typedef struct {
    ActivityKind kind;
    const char *name, *target; /* interned, or NULL */
    double bytes;              /* that the call asks to move, or NAN */
    bool is_sighting;          /* see Activity */
} KernelEntry;

/* For a live thread. False for the program's own code, and for an interrupt, which is not its doing. `roles` are those
 * of the stack. `known_number` is the call that it is known to make, or UNKNOWN. */
bool kernel_entry_find(const Sample *sample, unsigned roles, int64_t known_number, KernelEntry *entry);

/* The registers are as just after the call's instruction. */
KernelEntry kernel_entry_of_call(Thread *thread, int64_t number, const Registers *registers, unsigned roles,
                                 double made_s);
