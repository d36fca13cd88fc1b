/* Finds the cache lines that threads fight for, by holding the replays of different threads against each other. */
#pragma once

#include "process/process_table.h"
#include "sim/trace.h"

void find_sharing(const Trace *trace, const Thread *thread, Program *program);

/* What one thread does with a line: a bit for each byte. */
typedef struct {
    uint64_t read, written;
} ByteUse;

/* Whether an access to these bytes suffers from true sharing between the two threads, as opposed to false. */
bool shares_bytes(ByteUse one, ByteUse other, uint64_t accessed);
