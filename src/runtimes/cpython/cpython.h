/* CPython's frames. */
#pragma once

#include "runtimes/cpython/binary.h"
#include "runtimes/runtime.h"

extern const Runtime cpython_runtime;

/* What its `recognise` gives for such a binary. */
void *cpython_describe(const PythonBinary *binary);
