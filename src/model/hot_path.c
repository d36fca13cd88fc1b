#include "model/hot_path.h"

SCHEMA(callee_schema, Callee, REQUIRED(Callee, name), FIELD(Callee, seconds), FIELD(Callee, own_s));

SCHEMA(trends_schema, Trends, MAYBE(Trends, scan), MAYBE(Trends, pace), MAYBE(Trends, beside));

SCHEMA(source_loop_schema, SourceLoop, RECORD(SourceLoop, growth, trends_schema),
       OPTIONAL(SourceLoop, where, place_schema), OPTIONAL(SourceLoop, outer_where, place_schema),
       FIELD(SourceLoop, line), REQUIRED(SourceLoop, header), REQUIRED(SourceLoop, body),
       FIELD(SourceLoop, outer, FEW));

SCHEMA(hot_path_schema, HotPath, MAYBE(HotPath, share), FIELD(HotPath, under), OPTIONAL(HotPath, where, place_schema),
       OPTIONAL(HotPath, caller, place_schema), FIELD(HotPath, seconds), FIELD(HotPath, kernel_s),
       FIELD(HotPath, waiting_s), FIELD(HotPath, brief_s), FIELD(HotPath, command), FIELD(HotPath, call),
       FIELD(HotPath, target), FIELD(HotPath, state), LIST(HotPath, callees, callee_schema, FEW),
       LIST(HotPath, through, callee_schema, FEW), OPTIONAL(HotPath, loop, source_loop_schema),
       OPTIONAL(HotPath, root, place_schema), FIELD(HotPath, definitions, FEW), RECORD(HotPath, growth, trends_schema),
       FIELD(HotPath, same_call), OPTIONAL(HotPath, same_call_at, place_schema), FIELD(HotPath, same_result),
       FIELD(HotPath, alone_s), FIELD(HotPath, twin_s), FIELD(HotPath, on_worker));

SCHEMA(process_use_schema, ProcessUse, REQUIRED(ProcessUse, command), FIELD(ProcessUse, count),
       FIELD(ProcessUse, cpu_s), MAYBE(ProcessUse, elapsed_s), FIELD(ProcessUse, pipe_s), FIELD(ProcessUse, executed));

double hot_path_seconds_in(const HotPath *path, const char *pattern) {
    FOR_EACH (const Callee, callee, path->callees)
        if (g_utf8_validate(callee->name, -1, NULL) && g_pattern_match_simple(pattern, callee->name))
            return callee->seconds;
    return 0;
}

bool hot_paths_share_loop(const HotPath *a, const HotPath *b) {
    return a->loop && b->loop && a->loop->where && b->loop->where && a->loop->line == b->loop->line &&
           g_strcmp0(a->loop->where->file, b->loop->where->file) == 0;
}
