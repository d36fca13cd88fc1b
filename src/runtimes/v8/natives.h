/* What is known of the addresses in files that a Node program's stacks have held. */
#pragma once

#include "runtimes/v8/names.h"
#include "symbols/ranges.h"
#include "symbols/symbols.h"

typedef struct {
    Module *module;
    Range range;
    V8NativeKind kind;
    V8Signs signs;
    bool is_named;
    uint64_t own_name;        /* as a frame, for a builtin that has no symbol; or 0 */
    uint64_t javascript_name; /* the same */
} V8Native;

typedef struct {
    Module *engine; /* which holds the builtins */
    GArray *builtins;
    GTree *functions;
    GHashTable *addresses;
} V8Natives;

V8Natives v8_natives_init(Module *engine);
void v8_natives_deinit(V8Natives *natives);

/* Forgets them all if there are too many. Until then, each V8Native stays where it is. */
void v8_natives_trim(V8Natives *natives);

V8Native *v8_native_at(V8Natives *natives, Modules *modules, CodeAddress code);

/* A frame with a name and no file; 0 for NULL. */
uint64_t v8_label(Modules *modules, const char *name);
