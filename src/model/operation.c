#include "model/operation.h"

#include <stddef.h>

const char *const operation_names[] = {
    "simple",     "move",           "nothing",     "multiply",     "divide", "wide-divide", "vector",    "convert",
    "float-add",  "float-multiply", "float-fused", "float-divide", "atomic", "swap",        "pause",     "prefetch",
    "microcoded", "branch",         "jump",        "call",         "return", "system-call", "forbidden", NULL};
