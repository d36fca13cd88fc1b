#include "model/contention.h"

static const char *const sharing_names[] = {"unknown", "false-sharing", "true-sharing", "lock-contention", NULL};

SCHEMA(line_access_schema, LineAccess, FIELD(LineAccess, offset), MAYBE(LineAccess, bytes), FIELD(LineAccess, data),
       FIELD(LineAccess, process), FIELD(LineAccess, thread), FIELD(LineAccess, name), FIELD(LineAccess, reads),
       FIELD(LineAccess, writes), FIELD(LineAccess, samples), FIELD(LineAccess, contended),
       OPTIONAL(LineAccess, where, place_schema));

SCHEMA(contended_line_schema, ContendedLine, FIELD(ContendedLine, address), FIELD(ContendedLine, data),
       CHOICE(ContendedLine, sharing, sharing_names), FIELD(ContendedLine, contended), FIELD(ContendedLine, share),
       MAYBE(ContendedLine, latency_cycles), FIELD(ContendedLine, threads),
       LIST(ContendedLine, accesses, line_access_schema, FEW));

SCHEMA(contention_schema, Contention, CHOICE(Contention, source, source_names), FIELD(Contention, from_hardware),
       FIELD(Contention, by_latency), FIELD(Contention, false_share), FIELD(Contention, true_share),
       FIELD(Contention, lock_share), FIELD(Contention, unknown_share), FIELD(Contention, samples),
       FIELD(Contention, contended), MAYBE(Contention, parallel), FIELD(Contention, line_count),
       LIST(Contention, lines, contended_line_schema));

const char *sharing_cause(SharingKind kind) {
    return kind == SHARING_UNKNOWN ? NULL : sharing_names[kind];
}
