/* Of a function's aliases, perf shows another than cpuwhy does: __GI___libc_free for free. Scripts that read perf's
 * output may look for its choice. */
#pragma once

#include "symbols/symbols.h"

typedef struct PerfNames PerfNames;

PerfNames *perf_names_create(void);
void perf_names_destroy(PerfNames *names);

/* Demangled, without parameters; NULL for code with no name. Sets where the symbol starts. The caller frees it. */
char *perf_name_of(PerfNames *names, CodeAddress code, uint64_t *start);
