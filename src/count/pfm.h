/* Vendors' event names, through libpfm4. Its tables take 2 ms to relocate, so it is loaded on first use. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t type;
    uint64_t config, config1, config2;
    bool in_core;
} PfmEncoding;

bool pfm_encode(const char *name, PfmEncoding *encoding);

/* Calls `visit` with each event of this machine's cores, as event.umask in lower case. */
void pfm_each_event(void (*visit)(void *context, const char *name, const char *meaning), void *context);
