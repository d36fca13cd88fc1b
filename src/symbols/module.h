/* The inside of a Module, for this layer alone. */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/frame_rules.h"
#include "symbols/go_table.h"
#include "symbols/kernel_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/recorded.h"
#include "symbols/source_code.h"
#include "symbols/source_file.h"

struct Module {
    const char *path;  /* interned */
    ElfFile *file;     /* NULL for generated code, and when the file could not be had; offsets are then the file's */
    PerfMap *perf_map; /* for generated code alone */
    KernelSymbols *kernel;    /* for the kernel and what it has loaded; not owned */
    Symbol sole_function;     /* of code that the kernel generated */
    const char *problem;      /* why there is no file */
    const char *build_id;     /* interned: the one that a recording asks for, or NULL */
    const Modules *source_of; /* for a runtime's frames alone: whose table the offsets index */
    const SourceRoot *root;   /* of the container that it is mapped in, or NULL */
    bool is_runtime, is_recorded;

    /* Each of the rest is loaded on first need. */
    bool sought_debug_file, sought_debug_info, sought_go_table;
    ElfFile *debug_file;
    ElfFile *embedded_symbols; /* opened with `functions`, where there is no debug file */
    DebugInfo *debug_info;
    GoTable *go_table;
    GArray *functions, *variables; /* symbol tables */
    GArray *function_bounds;
    Range text; /* read with `functions` */
    FrameTable *frame_table;
    GHashTable *source_frames; /* offset -> GArray of SourceFrame */
    GHashTable *tail_calls;    /* see tail_calls.c */
    bool knows_traits;
    unsigned tracing_traits;
};

struct Modules {
    GPtrArray *all;
    GHashTable *by_identity;      /* "inode path" -> Module. A mapped file's inode number cannot be given to another. */
    const RecordedOrigin *origin; /* NULL when the processes are live */
    GPtrArray *roots;             /* SourceRoot */
    KernelSymbols *kernel;
    GPtrArray *source_frames; /* SourceCode, by number */
    GHashTable *source_set;
    size_t regions_held, regions_made; /* in all spaces */
};

Module *modules_add(Modules *modules, const char *path);
void module_set_file(Module *module, ElfFile *file);
bool elf_file_has_inode(const ElfFile *file, uint64_t inode);

/* The same as modules_open, for a mapping in a recording. */
Module *modules_open_recorded(Modules *modules, const Mapping *mapping, RecordedFile recorded);

/* Adds a mapping whose module is already known. */
void space_map_module(Space *space, const Mapping *mapping, Module *module);

/* The module of a mapping that is not generated code. Never NULL. */
Module *modules_open(Modules *modules, const Mapping *mapping, pid_t pid);

Module *modules_add_generated(Modules *modules, pid_t pid);

/* The frame's line, tidied and shortened, or NULL. The caller frees it. */
char *source_line_text(const Module *module, const SourceFrame *frame);

/* The separate debug file if it is on this machine, or else the module's own; NULL when that is not fit to read. */
ElfFile *module_debug_file(Module *module);

/* A line of a runtime's language, which stands in stacks as native code does. */
typedef struct {
    const char *language; /* interned, as are the frame's names */
    SourceFrame frame;
    Module *module;
    uint64_t number, function; /* the second is the number of the same function with no line */
} SourceCode;

const SourceCode *source_code_at(const Module *module, uint64_t offset);
CodeAddress source_code_address(const Modules *modules, uint64_t address);
