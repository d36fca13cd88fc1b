#include "formats/perf_data/wait_note.h"

SCHEMA(wait_note_schema, WaitNote, CHOICE(WaitNote, kind, wait_kind_names), FIELD(WaitNote, call),
       FIELD(WaitNote, target), FIELD(WaitNote, state), MAYBE(WaitNote, count), FIELD(WaitNote, estimated_ns),
       REQUIRED(WaitNote, running_ns), OPTIONAL(WaitNote, stuck, stuck_socket_schema), FIELD(WaitNote, idle_ns),
       FIELD(WaitNote, for_work), FIELD(WaitNote, least_count), FIELD(WaitNote, delayed_acks));

char *wait_note_to_text(const WaitNote *note) {
    json_auto_t *json = schema_to_json(&wait_note_schema, note);
    return json_dumps(json, JSON_COMPACT);
}

WaitNote *wait_note_read(PerfBytes raw) {
    json_auto_t *json = raw.size ? json_loadb((const char *)raw.bytes, raw.size, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    return json ? schema_from_json(&wait_note_schema, json, NULL) : NULL;
}
