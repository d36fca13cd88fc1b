/* What a system call is for, from its name and arguments. */
#pragma once

#include "model/off_cpu.h"
#include "process/process_table.h"

typedef struct {
    const char *name;   /* interned, or NULL */
    const char *target; /* what its descriptor is open on, or the lock; interned, or NULL */
    int descriptor;     /* or -1 */
    double bytes;       /* that it asks to move, or NAN */
    WaitKind wait;      /* what blocking in it is */
} Call;

/* `arguments` may be NULL, and `number` -1. `roles` are those of the thread's stack. */
Call call_describe(Thread *thread, int64_t number, const uint64_t *arguments, unsigned roles);

/* Makes it a wait on this descriptor. */
void call_describe_descriptor(Call *call, pid_t tid, int descriptor);

/* A sample is read some time after its call was made, when the descriptor may be open on the next file. So where one is
 * seen to be reused, its file is named only if it was there already at that time. */
void call_drop_later_file(Call *call, Process *process, double made_s);

/* Whether a blocked thread is in a system call that call_describe can read. */
bool call_is_native(const TaskCall *call);

/* The two registers that a blocked thread shows. */
Registers call_registers(const TaskCall *call);
