/* The values that a scan gives to its parameters, and their place in commands: 'sort -S {size}M'. */
#pragma once

#include "model/comparison.h"

enum { MOST_COMMANDS = 500 }; /* once a scan is spelt out */

typedef struct {
    char *name;
    GPtrArray *values; /* texts */
} ScanAxis;

/* A list of ScanAxis. */
GPtrArray *scan_create(void);

/* `values` are separated by commas; "\," is a comma. */
bool scan_add_list(GPtrArray *scan, const char *name, const char *values, GError **error);

/* `step` is NULL for 1. */
bool scan_add_range(GPtrArray *scan, const char *name, const char *least, const char *most, const char *step,
                    GError **error);

/* How many combinations there are; anything past MOST_COMMANDS is just past it. */
guint scan_size(const GPtrArray *scan);

/* Adds one combination to a list of Parameter. The first parameter changes fastest. */
void scan_pick(const GPtrArray *scan, guint combination, GPtrArray *parameters);

/* NULL for NULL. The caller frees it. */
char *scan_fill(const char *text, const GPtrArray *parameters);
