/* What the names of Node's own functions mean for a stack, and what a JavaScript programmer calls them. */
#pragma once

#include "base/base.h"

#define V8_LANGUAGE "[javascript]" /* the module of its frames */

typedef enum {
    V8_COMPILED,    /* C or C++, with unwind tables */
    V8_BUILTIN,     /* from V8's own assembler: it has no unwind tables, and may have no frame */
    V8_TRAMPOLINE,  /* a builtin that only makes a call */
    V8_INTERPRETER, /* a builtin whose frame is that of the function being interpreted */
    V8_HANDLER,     /* a builtin that carries out one bytecode */
} V8NativeKind;

/* What its being on a stack says of the thread. */
typedef enum {
    V8_COLLECTS = 1 << 0,
    V8_COMPILES = 1 << 1,
    V8_WAITS_FOR_WORK = 1 << 2, /* if the thread is blocked, and runs no JavaScript */
    V8_RUNS_JAVASCRIPT = 1 << 3,
    V8_SERVES_PLATFORM = 1 << 4,
} V8Signs;

V8NativeKind v8_native_kind(const char *name);
V8Signs v8_native_signs(const char *name);

/* What a JavaScript programmer calls it, such as Array.prototype.includes; or NULL. Interned. */
const char *v8_javascript_name(const char *name);

/* A function of one of Node's public modules gets that module's name: fs.writeSync. Interned if `function` is. */
const char *v8_qualified_name(const char *function, const char *file);
