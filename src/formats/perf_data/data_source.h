/* A memory sample's perf_mem_data_src, which Intel's PEBS, AMD's IBS and Arm's SPE each fill in their own way. */
#pragma once

#include "model/access_profile.h"

typedef struct {
    bool loads, stores; /* neither, for a sample that is not of a memory access */
    bool locked, missed_tlb;
    bool snooped;   /* the hardware says whether other cores had the line */
    bool contended; /* the line came from another core: modified (HITM), or on Arm from a peer */
    ServedBy level;
} DataSource;

DataSource data_source_decode(uint64_t bits);
