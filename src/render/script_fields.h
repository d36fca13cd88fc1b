/* The fields of `perf script -F`. */
#pragma once

#include "render/script.h"

enum {
    SHOW_COMM = 1 << 0,
    SHOW_PID = 1 << 1,
    SHOW_TID = 1 << 2,
    SHOW_CPU = 1 << 3,
    SHOW_TIME = 1 << 4,
    SHOW_PERIOD = 1 << 5,
    SHOW_EVENT = 1 << 6,
    SHOW_TRACE = 1 << 7,
    SHOW_ADDR = 1 << 8,
    SHOW_WEIGHT = 1 << 9,
    SHOW_IP = 1 << 10,
    SHOW_SYM = 1 << 11,
    SHOW_SYMOFF = 1 << 12,
    SHOW_DSO = 1 << 13,
    SHOW_SRCLINE = 1 << 14,
    SHOW_BRSTACK = 1 << 15,
    SHOW_PHYS_ADDR = 1 << 16,
};

/* Those to print for an event. Fails if one was named that its samples do not hold. */
bool script_fields_of(const ScriptStyle *style, const PerfEvent *event, unsigned *fields, GError **error);

bool script_shows_stacks(const ScriptStyle *style, const PerfEvent *event);
