/* Reads CPython's basic objects from a process. Each reader gives 0 or NULL for what is not there or not of its kind.
 */
#pragma once

#include "runtimes/cpython/layout.h"
#include "runtimes/runtime.h"

#include <string.h>

typedef struct {
    const PythonLayout *layout;
    const RuntimeProcess *process;
    uint64_t runtime; /* _PyRuntime */
} PythonProcess;

static inline uint64_t word_in(const uint8_t *bytes, size_t offset) {
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static inline int32_t int_in(const uint8_t *bytes, size_t offset) {
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

uint64_t python_word(const PythonProcess *python, uint64_t address);

bool python_has_type(const PythonProcess *python, uint64_t object, const char *name);

/* A str as UTF-8, but for the bytes of a file's name that were not. The caller frees it. */
char *python_text(const PythonProcess *python, uint64_t object);

GBytes *python_bytes(const PythonProcess *python, uint64_t object);
