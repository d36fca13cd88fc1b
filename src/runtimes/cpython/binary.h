/* Recognises a file that holds CPython: a program, or libpython. */
#pragma once

#include "runtimes/cpython/layout.h"
#include "symbols/symbols.h"

typedef struct {
    Module *module;
    uint64_t runtime; /* _PyRuntime, as an address in the file */
    PythonLayout layout;
} PythonBinary;

/* As a Runtime's `recognise`; it leaves `problem` alone for a file that is not CPython. */
bool python_binary_read(Module *module, PythonBinary *binary, char **problem);
