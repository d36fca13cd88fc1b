/* The cache lines that threads fought for in a recording. */
#pragma once

#include "model/finding.h"

/* What one thread did to some bytes of a line, from one place. */
typedef struct {
    int64_t offset; /* in the line */
    int64_t bytes;  /* UNKNOWN when the instruction could not be decoded */
    char *data;     /* the variable or mapping, or NULL */
    int64_t process, thread;
    char *name;
    bool reads, writes;
    int64_t samples;   /* that saw it */
    int64_t contended; /* of those, that waited for the line */
    Place *where;
} LineAccess;

typedef enum {
    SHARING_UNKNOWN, /* the samples do not show both a writer and another thread */
    SHARING_FALSE,
    SHARING_TRUE,
    SHARING_LOCK, /* the same bytes, in a lock's own code */
    SHARING_KINDS,
} SharingKind;

typedef struct {
    uint64_t address;
    char *data; /* or NULL */
    SharingKind sharing;
    int64_t contended; /* samples */
    double share;
    double latency_cycles; /* of a contended load, on average; or NAN */
    int64_t threads;
    GPtrArray *accesses; /* LineAccess, by offset */
} ContendedLine;

typedef struct Contention Contention;
struct Contention {
    Source source;
    bool from_hardware; /* or else from the registers in other samples */
    bool by_latency;    /* shares are of all the sampled latency, or else of the samples */
    double false_share, true_share, lock_share, unknown_share; /* of all lines, listed or not */
    int64_t samples;                                           /* of the kind that was used */
    int64_t contended;
    int64_t parallel; /* samples taken while another thread ran; UNKNOWN from hardware */
    int64_t line_count;
    GPtrArray *lines; /* ContendedLine: the worst, in falling order */
};

extern const Schema line_access_schema, contended_line_schema, contention_schema;

/* The id in data/causes.ini; NULL for SHARING_UNKNOWN. */
const char *sharing_cause(SharingKind kind);
