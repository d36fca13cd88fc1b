/* The formats of a recording's tracepoints, which say what their raw samples hold. */
#pragma once

#include "formats/perf_data/record.h"

typedef struct {
    char *name;
    uint32_t offset, size;
    uint32_t element_size; /* of an array; otherwise 0 */
    bool is_signed, is_text;
    bool is_elsewhere; /* __data_loc: it holds the offset and the length of the data */
    bool is_relative;  /* __rel_loc: that offset counts from the field's end */
} TraceField;

typedef struct {
    GArray *fields; /* TraceField */
    char *print;    /* C: a format string and its arguments; or NULL */
} Tracepoint;

/* From an event's `config` to its Tracepoint. What is damaged is left out. */
GHashTable *tracepoints_read(PerfBytes tracing_data);

/* Appends the kernel's function at an address, with the offset into it if asked; or returns false. */
typedef bool (*KernelNamer)(void *context, GString *text, uint64_t address, bool with_offset);

/* Appends what the kernel would print; or, where its format needs the kernel's own code, each field as name=value. */
void tracepoint_print(const Tracepoint *tracepoint, PerfBytes raw, GString *text, KernelNamer namer, void *context);
