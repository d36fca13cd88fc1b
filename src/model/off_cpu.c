#include "model/off_cpu.h"

const char *const wait_kind_names[] = {"unattributed", "sleep",     "lock",      "disk",  "pipe",
                                       "socket",       "run-queue", "condition", "child", "terminal",
                                       "events",       "stopped",   "other",     "idle",  NULL};

SCHEMA(wait_total_schema, WaitTotal, CHOICE(WaitTotal, kind, wait_kind_names), FIELD(WaitTotal, seconds));

SCHEMA(wall_time_schema, WallTime, MAYBE(WallTime, wall_s), MAYBE(WallTime, on_cpu_s),
       LIST(WallTime, kinds, wait_total_schema, FEW));

SCHEMA(thread_time_schema, ThreadTime, FIELD(ThreadTime, process), FIELD(ThreadTime, id), FIELD(ThreadTime, name),
       RECORD(ThreadTime, time, wall_time_schema));

SCHEMA(wait_place_schema, WaitPlace, CHOICE(WaitPlace, kind, wait_kind_names), FIELD(WaitPlace, call),
       FIELD(WaitPlace, target), FIELD(WaitPlace, state), OPTIONAL(WaitPlace, where, place_schema),
       FIELD(WaitPlace, stack), FIELD(WaitPlace, seconds), FIELD(WaitPlace, estimated_s), MAYBE(WaitPlace, count));

SCHEMA(stuck_socket_schema, StuckSocket, FIELD(StuckSocket, process), REQUIRED(StuckSocket, local),
       REQUIRED(StuckSocket, peer), REQUIRED(StuckSocket, state), FIELD(StuckSocket, seconds));

SCHEMA(off_cpu_schema, OffCpu, CHOICE(OffCpu, source, source_names), RECORD(OffCpu, time, wall_time_schema),
       FIELD(OffCpu, thread_count), FIELD(OffCpu, stuck_socket_count), LIST(OffCpu, threads, thread_time_schema),
       LIST(OffCpu, waits, wait_place_schema), LIST(OffCpu, stuck_sockets, stuck_socket_schema));

double wall_time_in(const WallTime *time, WaitKind kind) {
    FOR_EACH (const WaitTotal, total, time->kinds)
        if (total->kind == kind) return total->seconds;
    return 0;
}

double wall_time_off_cpu(const WallTime *time) {
    double seconds = 0;
    FOR_EACH (const WaitTotal, total, time->kinds) seconds += total->seconds;
    return seconds;
}
