/* Where one build of CPython keeps what a stack walk reads. Offsets are in bytes, on any 64-bit Linux. */
#pragma once

#include "base/base.h"

enum {
    CPYTHON_OLDEST = 8, /* minor versions of Python 3 */
    CPYTHON_NEWEST = 15,
    MOST_FRAME_BYTES = 128,    /* up to the last field that is read */
    MOST_THREAD_BYTES = 256,   /* likewise */
    CODE_IDENTITY_BYTES = 96,  /* from a code object's first line to its line table, which never change */
    DEBUG_OFFSETS_WORDS = 128, /* of the table at the start of _PyRuntime */
    REFERENCE_TAGS = 3,        /* the bits of a frame's reference that are no part of the address */
    BYTECODE_UNIT_BYTES = 2,
    MOST_INSTRUCTION_BYTES = 24, /* with its inline cache */
};

typedef enum {
    FRAMES_OBJECTS,     /* to 3.10: each is an object, with a call of the evaluation loop to itself */
    FRAMES_ENTRY_FLAG,  /* 3.11: one call runs many, and the outermost of them has a flag */
    FRAMES_ENTRY_FRAME, /* later: each call links in a frame of its own, which lies on the native stack */
} FrameStyle;

typedef enum { LINES_LNOTAB, LINES_RANGES, LINES_LOCATIONS } LineFormat;

/* A field that a version lacks is 0, where no field of its kind can be. */
typedef struct {
    int minor;
    bool free_threaded;
    FrameStyle frame_style;
    LineFormat line_format;
    struct {
        uint32_t interpreters, gil, collecting;
    } runtime;
    struct {
        uint32_t next, threads, gil_pointer, collecting;
    } interpreter;
    struct {
        uint32_t next, interpreter, frame, cframe, pthread, tid;
    } thread;
    struct {
        uint32_t frame, previous;
    } cframe;
    struct {
        uint32_t previous, code, instruction, entry, bytecode_copy;
        uint32_t index_bytes; /* `instruction` is an index in units of so many bytes; 0 for a pointer */
        uint32_t locals;
    } frame;
    struct {
        uint32_t first_line, file, name, qualified_name, lines, bytecode, bytecode_copies;
    } code;
    struct {
        uint32_t type, type_name, size, bytes;
    } object;
    struct {
        uint32_t length, state, kind_bit, ascii_bytes, compact_bytes;
    } text;
    struct {
        uint32_t holder, locked;
    } gil;
} PythonLayout;

/* For the versions that do not describe themselves; NULL for any other. */
const PythonLayout *python_layout_of(int minor);

/* From the table with which _PyRuntime begins since 3.13. Fails if that is not in a known order. */
bool python_layout_read(const uint64_t table[DEBUG_OFFSETS_WORDS], PythonLayout *layout);

/* The release that wrote such a table, as PY_VERSION_HEX; 0 if it is none. */
uint32_t python_table_version(const uint64_t table[DEBUG_OFFSETS_WORDS]);
