/* A process's memory mappings. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, end;
    uint64_t file_offset;
    uint64_t inode; /* 0 when no file backs it */
    int protection; /* PROT_ bits */
    bool shared;
    const char *path; /* interned: a file, a name such as [heap], or "" */
} Mapping;

/* An array of Mapping in address order, or NULL when the process is gone or may not be read. Any of its threads' ids
 * will do. */
GArray *maps_read(pid_t pid);

/* The mapping that holds an address, or NULL. */
const Mapping *maps_find(const GArray *mappings, uint64_t address);
