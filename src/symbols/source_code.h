/* Lines of interpreted and just-in-time compiled code, as addresses. Each distinct line gets an address that no
 * mapping can have, so it goes into a call chain, and comes out of space_code and module_frames, as native code does.
 */
#pragma once

#include "symbols/symbols.h"

#define SOURCE_CODE_BASE (UINT64_C(0x7e) << 56) /* not canonical on any architecture */

enum { MOST_SOURCE_FRAMES = 1 << 20 };

static inline bool address_is_source(uint64_t address) {
    return address - SOURCE_CODE_BASE < MOST_SOURCE_FRAMES;
}

/* `language` names the module: "[python]". The frame's names are copied. Returns 0 once the table is full. */
uint64_t modules_add_source(Modules *modules, const char *language, const SourceFrame *frame);
