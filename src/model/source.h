/* How a figure was obtained. */
#pragma once

typedef enum {
    SOURCE_COUNTED,
    SOURCE_SCALED, /* counted for part of the time, and scaled up */
    SOURCE_SAMPLED,
    SOURCE_TRACED,
    SOURCE_SIMULATED,
    SOURCE_ESTIMATED,
    SOURCE_IMPORTED,
} Source;

extern const char *const source_names[];
