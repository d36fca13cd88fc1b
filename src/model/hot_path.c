#include "model/hot_path.h"

SCHEMA(callee_schema, Callee, REQUIRED(Callee, name), FIELD(Callee, seconds), FIELD(Callee, own_s));

SCHEMA(hot_path_schema, HotPath, MAYBE(HotPath, share), FIELD(HotPath, under), OPTIONAL(HotPath, where, place_schema),
       OPTIONAL(HotPath, caller, place_schema), FIELD(HotPath, seconds), FIELD(HotPath, kernel_s),
       FIELD(HotPath, waiting_s), FIELD(HotPath, brief_s), FIELD(HotPath, command), FIELD(HotPath, call),
       FIELD(HotPath, target), FIELD(HotPath, state), LIST(HotPath, callees, callee_schema, FEW));

SCHEMA(process_use_schema, ProcessUse, REQUIRED(ProcessUse, command), FIELD(ProcessUse, count),
       FIELD(ProcessUse, cpu_s), MAYBE(ProcessUse, elapsed_s), FIELD(ProcessUse, pipe_s), FIELD(ProcessUse, executed));

double hot_path_seconds_in(const HotPath *path, const char *pattern) {
    FOR_EACH (const Callee, callee, path->callees)
        if (g_pattern_match_simple(pattern, callee->name)) return callee->seconds;
    return 0;
}
