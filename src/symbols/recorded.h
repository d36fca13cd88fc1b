/* Symbols for a recording. Its processes are gone and its files may have changed, so a file is used only where it can
 * be shown to be the one that ran. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
    bool same_host, other_host; /* which machine the recording names, if any */
    bool other_release;         /* it names another release of the kernel than the running one */

    /* By the wall clock, a moment no earlier than the one that the recording has got to; NAN if none is known. */
    double (*latest_s)(void *context);
    void *context;
} RecordedOrigin;

/* Before the first mapping. The origin must last as long as the Modules. */
void modules_set_origin(Modules *modules, const RecordedOrigin *origin);

/* What a recording says of a mapping's file, beside its path and inode. */
typedef struct {
    const char *build_id; /* in hex, or NULL */
    uint64_t generation;  /* of the inode, or 0 */
} RecordedFile;

void space_map_recorded(Space *space, const Mapping *mapping, RecordedFile recorded);

/* The kernel itself, whose path is [kernel.SOMETHING]. The file offset is `symbol`'s address, which tells where that
 * boot put it. */
void space_map_kernel(Modules *modules, Space *space, const Mapping *mapping, const char *build_id, const char *symbol);

/* Something that the kernel loaded, by its file's path or as [name]. */
void space_map_kernel_module(Modules *modules, Space *space, const Mapping *mapping);

/* A function that the kernel generated, such as a BPF program, whose name stands in place of the path. */
void space_map_kernel_function(Modules *modules, Space *space, const Mapping *mapping);

/* A module that a saved Run names. Never NULL; it has a file only if one has that build id. */
Module *modules_open_saved(Modules *modules, const char *path, const char *build_id);

/* About how many bytes the modules and spaces hold, and a little for each mapping that they have ever copied. */
uint64_t modules_burden(const Modules *modules);
