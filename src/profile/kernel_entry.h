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
 * of the stack. `call_numbers` is as in an Aggregator, or NULL. */
bool kernel_entry_find(const Sample *sample, unsigned roles, GHashTable *call_numbers, KernelEntry *entry);

/* The registers are as just after the call's instruction. */
KernelEntry kernel_entry_of_call(Thread *thread, int64_t number, const Registers *registers, unsigned roles);
