/* The memory of a CPython process, made up for any layout. */
#pragma once

#include "runtimes/cpython/cpython.h"

enum { PYTHON_IMAGE_BYTES = 96 * KIB, PYTHON_TID = 4242 };

#define PYTHON_IMAGE_START UINT64_C(0x7f0000000000)

typedef struct {
    PythonBinary binary;
    RuntimeProcess process;
    void *learnt, *state;
    Space *space;
    uint8_t bytes[PYTHON_IMAGE_BYTES];
    size_t used, reads;
    uint64_t interpreter, thread, cframe, gil, collecting, code_type;
    uint64_t frame; /* the innermost */
    StackWalk walk; /* the last; `still` and `blocked` are kept for the next */
    char *text;
} PythonImage;

/* By number: every layout that has a row, and then those of the tables below. */
enum { PYTHON_LAYOUTS = 8 };

/* What real builds of 3.13, free-threaded 3.14, and 3.15 begin _PyRuntime with. */
extern const uint64_t python_tables[3][DEBUG_OFFSETS_WORDS];

/* It has one thread, which holds the GIL and has no frames. */
PythonImage *python_image_create(int layout);
void python_image_destroy(PythonImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonImage, python_image_destroy)

void python_image_set(PythonImage *image, uint64_t address, uint64_t value, size_t bytes);
uint64_t python_image_get(const PythonImage *image, uint64_t address);

uint64_t python_image_text(PythonImage *image, const char *text);

/* It has three instructions, on its first line and the two after it. */
uint64_t python_image_code(PythonImage *image, const char *file, const char *name, int first_line);

/* Adds an innermost frame at one of those instructions, and returns it. */
uint64_t python_image_call(PythonImage *image, uint64_t code, int instruction);

/* Puts another thread, with no frames, first in the interpreter's list. */
uint64_t python_image_add_thread(PythonImage *image, pid_t tid);

/* "native, inner file:2, outer* file:7", with a star for the user's own. It lasts until the next walk. */
const char *python_image_walk(PythonImage *image, pid_t tid);
