/* Runs a copy of a thread, one recorded instruction at a time, in a sandbox. The thread itself is never touched. */
#pragma once

#include "arch/instruction.h"
#include "arch/sandbox.h"

typedef struct Stepper Stepper;

typedef struct {
    const Instruction *instruction;
    uint64_t pc;
    const uint64_t *general; /* the registers before it ran */
    bool after_denormal;     /* the step before this one took or made a denormal number */
} Step;

typedef struct {
    const Registers *registers;
    const ThreadExtras *extras; /* with no vector state, the vector registers start as zeroes */
    uint64_t thread_pointer;
    bool same_code;      /* as in the last replay: the same process, and nothing generated */
    size_t enough_steps; /* it ends at the next stop after these, or after the deadline */
    double deadline_s;
    MemorySource memory;
    bool (*visit)(void *context, const Step *step); /* false ends the replay */
    void *context;
} StepperJob;

/* About how long one step takes. */
extern const double stepper_step_s;

Stepper *stepper_create(GError **error);
void stepper_destroy(Stepper *stepper);
Sandbox *stepper_sandbox(Stepper *stepper);

/* Ends at the first system call, which is visited but not made, or at a fault. When `visit` ends it the
 * copy may have run further. False means that the sandbox is lost. */
bool stepper_run(Stepper *stepper, const StepperJob *job);
