/* The machine that a Run was made on. */
#pragma once

#include "model/schema.h"

typedef struct {
    char *name;    /* L1d, L1i, L2, L3 */
    int64_t bytes; /* of one instance */
    int64_t ways;
    int64_t line_bytes;
} Cache;

typedef struct {
    char *vendor; /* as the CPU gives it: GenuineIntel, AuthenticAMD */
    char *model_name;
    int64_t family, model;
    char *hypervisor; /* NULL on bare metal */
    int64_t sockets, cores, threads, numa_nodes;
    GPtrArray *caches; /* Cache; those of the first CPU's kind first */
} Machine;

extern const Schema cache_schema, machine_schema;

/* NULL when the machine has no such cache, or hides it. */
const Cache *machine_cache(const Machine *machine, const char *name);
