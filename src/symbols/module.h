/* The inside of a Module, for this layer alone. */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/frame_rules.h"
#include "symbols/perf_map.h"
#include "symbols/symbols.h"

struct Module {
    const char *path;  /* interned */
    ElfFile *file;     /* NULL for generated code, and when the file could not be had; offsets are then the file's */
    PerfMap *perf_map; /* for generated code alone */
    bool is_runtime;

    /* Each of the rest is loaded on first need. */
    bool sought_debug_file, sought_debug_info;
    ElfFile *debug_file;
    DebugInfo *debug_info;
    GArray *functions, *variables; /* symbol tables */
    GArray *function_bounds;
    FrameTable *frame_table;
    GHashTable *source_frames; /* offset -> GArray of SourceFrame */
};

/* The module of a mapping that is not generated code. Never NULL. */
Module *modules_open(Modules *modules, const Mapping *mapping, pid_t pid);

Module *modules_add_generated(Modules *modules, pid_t pid);

/* The separate debug file if it is on this machine, or else the module's own; NULL when that is not fit to read. */
ElfFile *module_debug_file(Module *module);
