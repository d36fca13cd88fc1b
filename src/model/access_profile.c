#include "model/access_profile.h"

const char *const served_names[] = {"unknown",    "l1",         "fill-buffer",  "l2",      "l3",
                                    "l4",         "other-core", "remote-cache", "dram",    "remote-dram",
                                    "far-memory", "uncached",   "past-l1",      "past-l3", NULL};

const char *const served_titles[] = {"unknown",    "L1",         "fill buffer",  "L2",      "L3",
                                     "L4",         "other core", "remote cache", "DRAM",    "remote DRAM",
                                     "far memory", "uncached",   "past L1",      "past L3", NULL};

SCHEMA(level_use_schema, LevelUse, CHOICE(LevelUse, level, served_names), FIELD(LevelUse, samples),
       MAYBE(LevelUse, latency_cycles));

SCHEMA(access_line_schema, AccessLine, OPTIONAL(AccessLine, where, place_schema), FIELD(AccessLine, data),
       FIELD(AccessLine, share), FIELD(AccessLine, loads), FIELD(AccessLine, stores), FIELD(AccessLine, tlb_misses),
       FIELD(AccessLine, locked), MAYBE(AccessLine, latency_cycles), LIST(AccessLine, levels, level_use_schema));

SCHEMA(access_profile_schema, AccessProfile, CHOICE(AccessProfile, source, source_names),
       RECORD(AccessProfile, total, access_line_schema), LIST(AccessProfile, lines, access_line_schema));
