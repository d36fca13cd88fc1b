/* How a recording says what one of a runtime's frames is (see symbols/source_code.h): as a mapping of one byte at the
 * frame's address, whose path describes it. perf shows that path where it would show a library's. */
#pragma once

#include "formats/perf_data/record.h"
#include "symbols/symbols.h"

/* `language` is as for modules_add_source. The caller frees the path. */
char *source_mapping_path(const char *language, const SourceFrame *frame);

/* The frame's address among these Modules; 0 if the path describes none, or their table is full. */
uint64_t source_mapping_add(Modules *modules, const char *path);
