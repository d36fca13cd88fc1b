/* The loads and stores that the hardware sampled: how long they took, and where their data was found. */
#pragma once

#include "model/finding.h"

typedef enum {
    SERVED_UNKNOWN,
    SERVED_L1,
    SERVED_FILL_BUFFER, /* the line was already on its way */
    SERVED_L2,
    SERVED_L3,
    SERVED_L4,
    SERVED_OTHER_CORE,
    SERVED_REMOTE_CACHE,
    SERVED_DRAM,
    SERVED_REMOTE_DRAM,
    SERVED_FAR_MEMORY, /* CXL or persistent */
    SERVED_UNCACHED,
    SERVED_PAST_L1, /* this and the next say only where it was not */
    SERVED_PAST_L3,
    SERVED_COUNT,
} ServedBy;

extern const char *const served_names[], *const served_titles[];

typedef struct {
    ServedBy level;
    int64_t samples;
    double latency_cycles; /* the mean of those that have one, or NAN */
} LevelUse;

typedef struct {
    Place *where; /* NULL for the total */
    char *data;   /* the variable or mapping that most of them went to, or NULL */
    double share; /* of all the latency, or of the samples if none has one */
    int64_t loads, stores, tlb_misses, locked;
    double latency_cycles;
    GPtrArray *levels; /* LevelUse, the commonest first */
} AccessLine;

typedef struct AccessProfile AccessProfile;
struct AccessProfile {
    Source source;
    AccessLine total;
    GPtrArray *lines; /* AccessLine, the largest share first */
};

extern const Schema level_use_schema, access_line_schema, access_profile_schema;
