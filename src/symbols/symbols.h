/* From an address in a process to a function, a line, a variable and a stack. Everything is loaded on first need, so
 * that a lookup while the program runs costs no more than it must: only module_frames reads DWARF's debug entries. */
#pragma once

#include "arch/registers.h"
#include "linux/maps.h"
#include "model/code_address.h"
#include "model/finding.h"
#include "symbols/elf_file.h"

/* A Module is a file of code, shared by every process that maps it; or the generated code of one process. It lives as
 * long as its Modules, and works after the process has ended and the file has been deleted or replaced. */
typedef struct Modules Modules;

/* The mappings of one process between two execs. */
typedef struct Space Space;

Modules *modules_create(void);
void modules_destroy(Modules *modules);

Space *space_create(Modules *modules, pid_t pid);
Space *space_fork(const Space *parent, pid_t pid);
void space_destroy(Space *space);

/* Adds a mapping in place of whatever it overlaps. */
void space_map(Space *space, const Mapping *mapping);

/* Takes the mappings from /proc, by the id of any live thread. If that fails it keeps those that it has. */
bool space_reload(Space *space, pid_t tid);

/* Valid until the space next changes; NULL when nothing is mapped there. */
const Mapping *space_mapping(const Space *space, uint64_t address);

CodeAddress space_code(Space *space, uint64_t address);

/* The global that holds an address, in .data or .bss, as a CodeAddress for module_variable; no module if there is none.
 */
CodeAddress space_data(Space *space, uint64_t address);

/* Fills `frames` with the pc and then its callers, and returns how many. A caller's address lies inside its call
 * instruction. `stack` is a copy of the memory from the stack pointer up. */
size_t space_unwind(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes,
                    CodeAddress *frames, size_t capacity);

/* The modules whose code is mapped, each with the difference between its addresses here and in its file. */
typedef void (*MappedModuleVisitor)(void *context, Module *module, uint64_t bias);
void space_visit_modules(Space *space, MappedModuleVisitor visit, void *context);

/* A number that changes whenever a mapping does. */
uint64_t space_version(const Space *space);

const char *module_path(const Module *module); /* or [vdso], [jit] */
const char *module_build_id(Module *module);   /* in hex, or NULL */
bool module_is_generated(const Module *module);
bool module_is_kernel(const Module *module); /* its offsets are addresses */

bool module_is_source(const Module *module); /* it holds a runtime's frames: see symbols/source_code.h */

/* Whether it has a file, of 64-bit code for this machine's architecture. */
bool module_is_native(const Module *module);

/* Why it has no file or no names, as the end of a sentence that starts with its path; or NULL. */
const char *module_problem(Module *module);

/* Whether it is one of the system's or a language's libraries, as opposed to a program or a library of the user's. */
bool module_is_runtime(Module *module);

bool module_has_lines(Module *module);

enum {
    TRAIT_SANITIZED = 1,        /* built with, or the runtime of, a sanitizer that fails under ptrace */
    TRAIT_TRACES = 2,           /* it calls ptrace */
    TRAIT_LOOKS_FOR_TRACER = 4, /* in /proc */
};

unsigned module_tracing_traits(Module *module);

/* Its file, or NULL if there is none that is fit to read. */
const ElfFile *module_file(Module *module);

/* Copies code from the file, and returns how many bytes there were. */
size_t module_read(Module *module, uint64_t offset, uint8_t *bytes, size_t capacity);

typedef struct {
    const char *name; /* demangled, without parameters; NULL when stripped; lives as long as the module */
    uint64_t start, size;
    const char *linker_name; /* for precise_name; NULL unless it is from a symbol table */
} Symbol;

/* From the symbol tables or a JIT's perf map. A stripped function still has its bounds, from the unwind tables. */
bool module_function(Module *module, uint64_t offset, Symbol *function);
bool module_variable(Module *module, uint64_t offset, Symbol *variable);

typedef struct {
    const char *function; /* these live as long as the module */
    const char *file;     /* NULL without debug information */
    int line;
    bool users_own; /* not a system header, a standard library, a fetched package or an inlined accessor */
    bool implicit;  /* the compiler wrote it, as a copy constructor: its line is only its class's */
    bool opening;   /* the line is among its function's first */
} SourceFrame;

/* An array of SourceFrame: the innermost inlined function first, the real one last. Never empty; owned by the module.
 */
const GArray *module_frames(Module *module, uint64_t offset);

/* Whether the compiler's own note says that this code was built without optimisation. */
bool module_is_unoptimised_at(Module *module, uint64_t offset);

/* The innermost frame in the user's own source, or else the innermost of all. */
const SourceFrame *module_line(Module *module, uint64_t offset);

/* Where that frame is, even in the C library. */
Place *place_of_line(CodeAddress code);

/* Where one of the code's frames is. */
Place *place_of_frame(CodeAddress code, const SourceFrame *frame);

/* The lines of one of the module's source files, or NULL unless it is at hand and unchanged. The caller frees them. */
char **source_lines(const Module *module, const char *path);

/* Where the code is, with inlined library code credited to the user's line that it was inlined into. */
Place *place_of_code(CodeAddress code);

/* The frame that a stack's time belongs to: the innermost line of the user's own source. Without one it is the
 * innermost line of an interpreted program, or else the program's own innermost function; but where that has no name, a
 * function of a library below it that has one says more. `depth` is not 0. */
size_t stack_owner(const CodeAddress *frames, size_t depth);

/* That frame's place, or NULL for no frames. Places have their line's text when the source is at hand. */
Place *place_of_stack(const CodeAddress *frames, size_t depth);
