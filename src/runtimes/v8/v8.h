/* JavaScript frames in Node's V8. */
#pragma once

#include "runtimes/runtime.h"
#include "runtimes/v8/layout.h"

extern const Runtime v8_runtime;

/* What its `recognise` gives for a module that holds V8's builtins and has this layout. */
void *v8_binary_create(Module *module, const V8Layout *layout);
